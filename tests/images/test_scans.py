"""MRI as it leaves the scanner: whole heads, DICOM, MGZ, and several scans in one call."""

import csv
import gzip
import tracemalloc
from pathlib import Path

import imagecodecs
import nibabel
import numpy as np
import pydicom
import pytest
from pydicom import uid
from scipy import ndimage
from support import data_file

from softmeans import segment_image
from softmeans.io.images import as_image
from softmeans.validity import dice

TEMPLATES = Path("/usr/share/mricron/templates")
T1, T2 = [40, 95, 135], [2500, 1100, 700]


def phantom(levels=T1, skull=True):
    """Folded tissues in a skull, with a bridge to the scalp. The truth is 0 outside the brain."""
    x, y, z = np.mgrid[-1:1:50j, -1:1:58j, -1:1:54j]
    radius, rng = np.sqrt(x**2 + y**2 + z**2), np.random.default_rng(0)
    folds = ndimage.gaussian_filter(rng.normal(size=radius.shape), 2)
    truth = (1 + np.digitize(folds, np.quantile(folds, [0.08, 0.55]))) * (radius < 0.72)
    scalp = (radius > 0.82) | (np.hypot(x, y) < 0.06)
    volume = np.array([0, *levels])[truth] + skull * 150 * (scalp & (radius < 0.92) & (truth == 0))
    return np.abs(volume + rng.normal(0, 4, volume.shape) * (skull | (truth > 0))).astype(
        "i2"
    ), truth


def save(name, volume, size=3.0):
    Path(name).parent.mkdir(exist_ok=True)
    nibabel.Nifti1Image(volume, np.diag([size, size, size, 1])).to_filename(name)


def test_a_head_is_stripped_and_says_so(segment, capfd):
    volume, truth = phantom()
    save("head.nii.gz", volume)
    assert segment("head.nii.gz")["brain_found"]
    assert "whole head" in capfd.readouterr().err
    mask, labels = (
        np.asarray(nibabel.load(f"out/{n}.nii.gz").dataobj) for n in ("brain_mask", "labels")
    )
    np.testing.assert_array_equal(mask, labels > 0)
    assert dice(truth.ravel(), labels.ravel())[2:].min() > 0.97
    assert segment("head.nii.gz", "--keep-background")["pixels_in_mask"] == volume.size


def test_other_things_are_not_taken_for_heads():
    volume, truth = phantom()
    save("tiny.nii", volume, size=0.1)
    ball_in_a_shell = np.where(truth > 0, 100, volume // 100 * 200)
    for image in "tiny.nii", phantom(skull=False)[0], phantom(T2, skull=False)[0], ball_in_a_shell:
        assert not segment_image(image, 2).brain_found


def test_the_brainweb_head():
    arrays = np.load(data_file("brainweb_t1_2mm.npz"))
    fractions = np.stack([arrays[name].astype(int) for name in ("csf", "gm", "wm")], axis=-1)
    truth = (fractions.argmax(axis=-1) + 1) * (fractions.sum(axis=-1) >= 128)
    assert dice(truth.ravel(), segment_image(arrays["t1"]).labels.ravel() + 1)[2:].min() > 0.89
    assert not segment_image(arrays["t1"] * (truth > 0)).brain_found


@pytest.mark.skipif(not TEMPLATES.exists(), reason="Debian's mricron-data is not installed")
def test_a_real_head_gives_the_volumes_of_its_stripped_brain():
    head, brain = (segment_image(TEMPLATES / f"{name}.nii.gz") for name in ("ch2", "ch2bet"))
    assert (head.brain_found, brain.brain_found) == (True, False)
    np.testing.assert_allclose(head.volumes_ml[1:], brain.volumes_ml[1:], rtol=0.05)
    with_skull = np.asarray(head.image.pixels[::2, ::2, ::2])
    assert segment_image(with_skull, 4, mask=True).bias_degree == 0


def test_contrasts_are_one_image_and_subjects_are_rows_of_a_table(segment):
    (t1, truth), (t2, _) = phantom(skull=False), phantom(T2, skull=False)
    names = [f"{subject}/scan_{contrast}.nii" for subject in "ab" for contrast in ("T1w", "T2w")]
    for name, volume, size in zip(names, [t1, t2] * 2, [1, 1, 2, 2], strict=True):
        save(name, volume, size)
    result = segment_image(names[:2], 3)
    np.testing.assert_allclose(result.centers, np.transpose([T1, T2]), rtol=0.02)
    np.testing.assert_array_equal(
        result.memberships.argmax(-1)[result.mask], result.labels[result.mask]
    )
    segment(*names)
    rows = list(csv.DictReader(Path("out/volumes.csv").read_text("utf-8-sig").splitlines()))
    assert [row["image"] for row in rows] == ["a/scan.nii", "b/scan.nii"]
    volumes = [[float(row[f"volume_ml_{j}"]) for j in (1, 2, 3)] for row in rows]
    np.testing.assert_allclose(
        volumes, np.outer([1e-3, 8e-3], np.bincount(truth.ravel())[1:]), rtol=0.01
    )


def test_an_error_among_several_images_names_its_image(refusal):
    save("good.nii", phantom(skull=False)[0])
    save("flat.nii", np.ones((9, 9, 9), "u1"))
    assert "flat: The image has only 1 distinct" in refusal("segment", "good.nii", "flat.nii")


def test_voxel_volumes_come_from_the_affine(cases):
    assert as_image(cases / "sform_only.nii").voxel_ml == pytest.approx(0.012)
    sheared = np.diag([2.0, 2, 3, 1]) + 2 * np.eye(4, k=1)
    assert as_image(nibabel.Nifti1Image(np.ones((4, 4, 4)), sheared)).voxel_ml == pytest.approx(
        0.012
    )


def test_an_affine_that_all_but_flattens_the_volume_still_gets_a_preview(segment):
    header = nibabel.Nifti1Header()
    header.set_sform(np.array([[1, 0, 1, 0], [0, 1, 0, 0], [0, 0, 1e-30, 0], [0, 0, 0, 1]]), 1)
    nibabel.Nifti1Image(phantom(skull=False)[0], None, header).to_filename("a.nii")
    segment("a.nii")
    assert Path("out/preview.png").exists()


@pytest.mark.parametrize("name", ["a.mgz", "a.mgh", "a.img", "A.NII.GZ"])
def test_other_formats_keep_their_place(name, segment):
    affine = np.array([[-2, 0, 0, 9], [0, 0, 3, -7], [0, -1, 0, 5], [0, 0, 0, 1.0]])
    volume, truth = phantom(skull=False)
    nibabel.save(nibabel.Nifti1Image(volume, affine), name)
    assert segment(name)["classes"][2]["volume_ml"] == pytest.approx(
        np.sum(truth == 3) * 0.006, 0.01
    )
    np.testing.assert_allclose(nibabel.load("out/labels.nii.gz").affine, affine, atol=1e-5)


@pytest.mark.parametrize("unpacked", [False, True])
def test_a_volume_that_is_cut_short_costs_no_memory(cases, unpacked, refusal):
    path = cases / "cut_short.nii.gz"
    if unpacked:
        Path("a.nii").write_bytes(gzip.decompress(path.read_bytes()))
    tracemalloc.start()
    try:
        assert "is damaged" in refusal("segment", "a.nii" if unpacked else path)
        assert tracemalloc.get_traced_memory()[1] < 5e7
    finally:
        tracemalloc.stop()


SLICES = np.random.default_rng(0).integers(-500, 500, (6, 8, 10), np.int16)
# Sagittal: rows run to the back, columns to the feet, and slices to the right.
GEOMETRY = {"ImageOrientationPatient": [0, 1, 0, 0, 0, -1], "PixelSpacing": [2, 1]}
AFFINE = [[0, 0, 3, -20], [-1, 0, 0, 30], [0, -2, 0, 40], [0, 0, 0, 1]]


def dataset(**attributes):
    made = pydicom.Dataset()
    made.update(attributes)
    return made


def save_dicom(path, pixels, syntax=None, **attributes):
    file = dataset(SOPClassUID=uid.MRImageStorage, **{"SeriesInstanceUID": "1.2", **attributes})
    file.set_pixel_data(pixels, "MONOCHROME2", 16)
    if syntax == uid.RLELossless:
        file.compress(syntax)
    elif syntax:
        unsigned = pixels.view(np.uint16)
        if syntax == uid.JPEGLSLossless:
            packed = imagecodecs.jpegls_encode(unsigned)
        else:
            packed = imagecodecs.jpeg8_encode(unsigned, lossless=True, bitspersample=16)
        file.PixelData = pydicom.encaps.encapsulate([packed])
        file["PixelData"].VR = "OB"
        file.file_meta.TransferSyntaxUID = syntax
    path.parent.mkdir(parents=True, exist_ok=True)
    file.save_as(path, enforce_file_format=True)


def save_series(folder, numbers=range(6), values=SLICES, **attributes):
    """The files' names and numbers do not follow their places."""
    for z in numbers:
        place = {"ImagePositionPatient": [20 - 3 * z, -30, 40], "InstanceNumber": z * 5 % 7}
        save_dicom(Path(folder, f"IM{z * 3 % 7}"), values[z], **GEOMETRY, **place, **attributes)


@pytest.mark.parametrize("syntax", [None, uid.RLELossless, uid.JPEGLosslessSV1, uid.JPEGLSLossless])
def test_a_dicom_series_is_put_in_order_and_in_place(syntax):
    save_series("scan", syntax=syntax, RescaleSlope=2, RescaleIntercept=-10, SliceThickness=1)
    Path("scan/notes.txt").write_text("not DICOM")
    image = as_image("scan")
    np.testing.assert_array_equal(image.pixels[..., 0], 2 * SLICES.T - 10)
    np.testing.assert_allclose(image.header.get_best_affine(), AFFINE, atol=1e-6)
    assert image.voxel_ml == pytest.approx(0.006)


def test_an_enhanced_file_is_a_series():
    shared = dataset(
        PlaneOrientationSequence=[dataset(ImageOrientationPatient=[0, 1, 0, 0, 0, -1])],
        PixelMeasuresSequence=[dataset(PixelSpacing=[2, 1])],
    )
    frames = [
        dataset(PlanePositionSequence=[dataset(ImagePositionPatient=[20 - 3 * z, -30, 40])])
        for z in range(5, -1, -1)
    ]
    groups = {
        "SharedFunctionalGroupsSequence": [shared],
        "PerFrameFunctionalGroupsSequence": frames,
    }
    save_dicom(Path("a.dcm"), SLICES[::-1], **groups)
    image = as_image("a.dcm")
    np.testing.assert_array_equal(image.pixels[..., 0], SLICES.T)
    np.testing.assert_allclose(image.header.get_best_affine(), AFFINE, atol=1e-6)


def test_echoes_are_channels():
    save_series("scan/late", values=SLICES // 2, EchoNumbers=2)
    save_series("scan/soon", EchoNumbers=1)
    np.testing.assert_array_equal(as_image("scan").pixels, np.stack([SLICES.T, SLICES.T // 2], -1))


def test_a_study_gives_each_series_and_no_patient(segment, tmp_path):
    for number, kind in enumerate(["LOCALIZER", "M", "M"], 1):
        attributes = {"SeriesNumber": number, "ImageType": ["ORIGINAL", "PRIMARY", kind]}
        save_series(
            f"study/{number}", SeriesInstanceUID=f"1.{number}", PatientName="Secret", **attributes
        )
    segment("study")
    assert sorted(path.parent.name for path in tmp_path.rglob("labels.nii.gz")) == ["2", "3"]
    written = [path.read_bytes() for path in Path("out").rglob("*") if path.is_file()]
    assert not any(
        b"Secret" in (gzip.decompress(c) if c[:2] == b"\x1f\x8b" else c) for c in written
    )
    assert segment(*Path("study/2").iterdir())["shape"] == [10, 8, 6]


def test_a_missing_or_broken_slice_is_named(refusal):
    save_series("gap", [0, 1, 2, 4, 5])
    assert "lacks slices" in refusal("segment", "gap")
    save_series("cut")
    content = Path("cut/IM3").read_bytes()
    for kept in 400, len(content) - 20:
        Path("cut/IM3").write_bytes(content[:kept])
        assert "IM3 is damaged" in refusal("segment", "cut")
    Path("empty").mkdir()
    assert "without DICOM files" in refusal("segment", "empty")


def test_an_old_file_without_a_preamble():
    save_series("scan")
    for path in Path("scan").iterdir():
        file = pydicom.dcmread(path)
        file.preamble, file.file_meta = None, pydicom.dataset.FileMetaDataset()
        pydicom.dcmwrite(path, file, implicit_vr=True)
    np.testing.assert_array_equal(as_image("scan").pixels[..., 0], SLICES.T)
