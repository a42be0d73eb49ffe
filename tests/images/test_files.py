"""Reading image files, and the two commands."""

import json
import struct
import subprocess
import sys
import zlib

import nibabel
import numpy as np
import pytest
import tifffile
from PIL import Image as Picture
from skimage import data
from skimage.metrics import peak_signal_noise_ratio

from softmeans import segment_image
from softmeans.apps.quantize import quantize_image
from softmeans.cli import main
from softmeans.io.images import as_image

AFFINE = np.array([[0, -1.5, 0, 10], [2, 0, 0, -20], [0, 0, 3, 5], [0, 0, 0, 1]])
TRUTH = np.pad(np.arange(18)[:, None, None] // 6 + np.ones((18, 14, 10), np.uint8), 3).astype("u1")
VOLUME = (TRUTH * 300.0 + (TRUTH > 0) * np.random.default_rng(0).normal(0, 9, TRUTH.shape)).astype(
    "i2"
)


def save_nifti(name, values, affine=AFFINE):
    nibabel.Nifti1Image(values, affine).to_filename(name)


def random_pixels(shape, dtype=np.uint8):
    return np.random.default_rng(0).integers(np.iinfo(dtype).max, size=shape, dtype=dtype)


@pytest.mark.parametrize(
    ("name", "options"), [("a.png", {}), ("a.TIF", {}), ("a.tif", {"compression": "tiff_lzw"})]
)
@pytest.mark.parametrize(("shape", "dtype"), [((9, 4), "u1"), ((9, 7), "u2"), ((9, 7, 3), "u1")])
def test_pictures_keep_their_values(name, options, shape, dtype):
    pixels = random_pixels(shape, dtype)
    Picture.fromarray(pixels).save(name, **options)
    np.testing.assert_array_equal(as_image(name).pixels, np.atleast_3d(pixels), strict=True)


@pytest.mark.parametrize("writer", ["whole", "appended", "imagej", "ome", "lzw"])
def test_tiff_stacks(writer):
    stack = random_pixels((3, 9, 7), np.uint16)
    spacing = {"imagej": (2, 0.5, 0.25), "ome": (2, 0.5, 0.25)}.get(writer, (1, 1, 1))
    if writer == "appended":
        for page in stack:
            tifffile.imwrite("a.tif", page, append=True)
    elif writer == "lzw":
        first, *others = map(Picture.fromarray, stack)
        first.save("a.tif", save_all=True, append_images=others, compression="tiff_lzw")
    else:
        sizes = dict(zip([f"PhysicalSize{axis}" for axis in "ZYX"], spacing, strict=True))
        options = {
            "whole": {},
            "imagej": {
                "imagej": True,
                "resolution": (4, 2),
                "metadata": {"axes": "ZYX", "spacing": 2},
            },
            "ome": {"ome": True, "metadata": {"axes": "ZYX", **sizes}},
        }[writer]
        tifffile.imwrite("a.tif", stack, photometric="minisblack", **options)
    image = as_image("a.tif")
    np.testing.assert_array_equal(image.pixels, stack[..., None])
    assert (image.spacing or (1, 1, 1)) == spacing


def test_tiff_channels_go_last():
    stack = random_pixels((5, 2, 9, 7), np.uint16)
    tifffile.imwrite("a.tif", stack, imagej=True, metadata={"axes": "ZCYX"})
    np.testing.assert_array_equal(as_image("a.tif").pixels, np.moveaxis(stack, 1, -1))


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_exif_rotation(name):
    pixels, exif = np.zeros((16, 32), np.uint8), Picture.Exif()
    pixels[:8, :8], exif[0x0112] = 255, 6
    Picture.fromarray(pixels).save(name, exif=exif)
    np.testing.assert_allclose(as_image(name).pixels[..., 0], np.rot90(pixels, -1), atol=3)


@pytest.mark.parametrize(
    ("mode", "name"), [("RGBA", "a.png"), ("LA", "a.png"), ("P", "a.png"), ("RGBA", "a.tif")]
)
def test_transparency_is_the_mask(mode, name):
    pixels = random_pixels((12, 12, 4))
    pixels[..., 3] = 255 * np.tri(12)
    Picture.fromarray(pixels).convert(mode).save(name)
    np.testing.assert_array_equal(segment_image(name, 2).labels >= 0, np.tri(12))


def test_nifti_outputs_keep_the_geometry_but_not_the_type(tmp_path, capsys):
    volume = nibabel.Nifti1Image(VOLUME, None)
    volume.set_qform(AFFINE, 1)
    volume.set_sform(AFFINE + np.eye(4, k=3), 4)
    volume.header.set_xyzt_units("mm", "sec")
    volume.header.set_slope_inter(0.5, 0)
    volume.header["cal_max"] = 900
    volume.to_filename("t1.nii.gz")
    save_nifti("truth.nii", TRUTH * 10, volume.affine)
    assert main(["segment", "t1.nii.gz", "--truth", "truth.nii"]) == 0
    assert "Dice" in capsys.readouterr().out

    folder = tmp_path / "t1-segments"
    outputs = {path.name.split(".")[0]: nibabel.load(path) for path in folder.glob("*.nii.gz")}
    assert len(outputs) == 6
    for name, output in outputs.items():
        assert output.get_data_dtype() == ("uint8" if name == "labels" else "float32")
        assert (output.dataobj.slope, output.dataobj.inter, output.header["cal_max"]) == (1, 0, 0)
        assert (output.header["qform_code"], output.header["sform_code"]) == (1, 4)
        assert output.header.get_xyzt_units() == ("mm", "sec")
        np.testing.assert_array_equal(output.get_sform(), volume.get_sform())
        np.testing.assert_array_equal(output.get_qform(), volume.get_qform())
    np.testing.assert_array_equal(outputs["labels"].dataobj, TRUTH)
    np.testing.assert_allclose(outputs["corrected"].get_fdata(), VOLUME / 2)
    summary = json.loads((folder / "summary.json").read_text())
    assert [entry["volume_ml"] for entry in summary["classes"]] == pytest.approx([840 * 0.009] * 3)
    assert summary["truth"] == [{"value": 10 * j, "dice": 1, "jaccard": 1} for j in (1, 2, 3)]
    assert Picture.open(folder / "preview.png").width > 500


def test_nifti_channels_and_units():
    volume = nibabel.Nifti2Image(np.stack([VOLUME, 2 * VOLUME], axis=-1), AFFINE)
    volume.header.set_xyzt_units("micron")
    volume.to_filename("a.nii")
    for source in volume, "a.nii":
        result = segment_image(source, 3)
        np.testing.assert_allclose(result.centers / [300, 600], [[1, 1], [2, 2], [3, 3]], rtol=0.01)
        np.testing.assert_allclose(result.volumes_ml, 840 * 9e-12)
    np.testing.assert_allclose(segment_image(volume, spacing=(1, 1, 2)).volumes_ml, 840 * 2e-12)


def test_a_picture_with_a_mask_and_a_truth(tmp_path):
    truth = np.tri(40, 50, dtype=np.uint8)
    Picture.fromarray(truth * 100 + random_pixels(truth.shape) // 8).save("a.png")
    Picture.fromarray(truth * 255).save("truth.png")
    assert main(["segment", "a.png", "-k", "2", "--truth", "truth.png", "--out", "out"]) == 0
    np.testing.assert_array_equal(Picture.open("out/labels.png"), truth + 1)
    assert tifffile.imread("out/membership_2.tif").dtype == np.float32
    assert len(json.loads((tmp_path / "out/summary.json").read_text())["truth"]) == 2
    assert main(["segment", "a.png", "-k", "1", "--mask", "truth.png", "--out", "out"]) == 0
    np.testing.assert_array_equal(Picture.open("out/labels.png"), truth)
    assert not (tmp_path / "out/membership_2.tif").exists()


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "a.nii", "a.nii.gz", "stack.tif"])
@pytest.mark.parametrize("kept", [0, 0.02, 0.6])
def test_a_truncated_file_gets_one_line(name, kept, refusal, tmp_path):
    if ".nii" in name:
        save_nifti(name, VOLUME)
    else:
        picture = Picture.fromarray(random_pixels((64, 64)))
        picture.save(
            name, **({"save_all": True, "append_images": [picture] * 4} if "stack" in name else {})
        )
    content = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(content[: int(kept * len(content))])
    assert "is damaged" in refusal("segment", name)


def test_a_wrong_checksum_gets_one_line(refusal, tmp_path):
    save_nifti("a.nii.gz", VOLUME)
    content = bytearray((tmp_path / "a.nii.gz").read_bytes())
    content[-6] ^= 1
    (tmp_path / "a.nii.gz").write_bytes(content)
    assert "is damaged" in refusal("segment", "a.nii.gz")


@pytest.mark.parametrize("option", ["--mask", "--truth"])
@pytest.mark.parametrize(
    ("values", "affine"), [(TRUTH[1:], AFFINE), (TRUTH, AFFINE + np.eye(4, k=3))]
)
def test_another_grid_gets_one_line(option, values, affine, refusal):
    save_nifti("a.nii", VOLUME)
    save_nifti("b.nii", values, affine)
    assert "another grid" in refusal("segment", "a.nii", option, "b.nii")


@pytest.mark.parametrize("command", ["segment", "quantize"])
@pytest.mark.parametrize("side", [13_300, 50_000])
def test_a_vast_picture_is_refused_from_its_header(command, side, refusal, tmp_path):
    Picture.new("L", (1, 1)).save("a.png")
    content = bytearray((tmp_path / "a.png").read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "a.png").write_bytes(content)
    assert "175,000,000 pixels" in refusal(command, "a.png")


def test_a_vast_volume_is_refused_from_its_header(refusal, tmp_path):
    header = nibabel.Nifti1Header()
    header.set_data_shape((2000, 2000, 2000))
    (tmp_path / "a.nii").write_bytes(header.binaryblock + bytes(8))
    assert "175,000,000 pixels" in refusal("segment", "a.nii")


@pytest.mark.parametrize(
    ("options", "vectors", "values"), [([], 101 * 150, 3), (["--blocks"], 26 * 38, 48)]
)
def test_quantize_reports_what_it_wrote(options, vectors, values, tmp_path):
    pixels = data.astronaut()[50:151, 150:300]
    Picture.fromarray(pixels).save("a.png")
    assert main(["quantize", "a.png", "-k", "12", *options]) == 0
    folder = tmp_path / "a-quantized"
    rebuilt, codes = (np.asarray(Picture.open(folder / f"{n}.png")) for n in ("quantized", "codes"))
    codebook = np.loadtxt(folder / "codebook.csv", delimiter=",", skiprows=1)[:, 1:]
    summary = json.loads((folder / "summary.json").read_text())
    assert (codes.size, codebook.shape) == (vectors, (12, values))
    side = 4 if options else 1
    np.testing.assert_array_equal(rebuilt[::side, ::side], codebook[codes - 1, :3])
    assert 20 < summary["psnr"] == pytest.approx(peak_signal_noise_ratio(pixels, rebuilt))
    assert summary["bits_per_pixel"] == pytest.approx(4 * vectors / (101 * 150))


def test_few_colours_are_kept_exactly():
    pixels = np.zeros((600, 600, 3), np.uint8)
    pixels[300:], pixels[5, 5] = 200, (255, 0, 0)
    result = quantize_image(pixels, 16)
    np.testing.assert_array_equal(result.rebuilt, pixels)
    assert (len(result.codebook), result.summary()["psnr"]) == (3, None)


def test_quantize_keeps_transparency_and_spends_no_colour_on_it(tmp_path):
    pixels = random_pixels((20, 20, 4))
    pixels[:10, :, :3], pixels[:10, :, 3], pixels[10:, :, 3] = (1, 2, 3), 255, 0
    Picture.fromarray(pixels).save("a.png")
    assert main(["quantize", "a.png", "-k", "1"]) == 0
    rebuilt = np.asarray(Picture.open("a-quantized/quantized.png"))
    np.testing.assert_array_equal(rebuilt[:10], pixels[:10])
    np.testing.assert_array_equal(rebuilt[..., 3], pixels[..., 3])


@pytest.mark.parametrize("shape", [(6, 20, 24), (6, 20, 24, 2), (20, 24, 3)])
def test_tiff_outputs_read_back_on_the_same_grid(shape):
    axes = {(6, 20, 24): "ZYX", (20, 24, 3): "YXS"}.get(shape, "ZYXC")
    colors = "rgb" if "S" in axes else "minisblack"
    pixels = random_pixels(shape, np.uint16)
    tifffile.imwrite("a.tif", pixels, photometric=colors, metadata={"axes": axes})
    assert main(["segment", "a.tif", "--bias", "--keep-background"]) == 0
    source = as_image("a.tif")
    assert as_image("a-segments/membership_1.tif").shape == source.shape
    np.testing.assert_array_equal(as_image("a-segments/corrected.tif").pixels, source.pixels)


def test_the_commands_load_only_what_they_need():
    Picture.fromarray(data.astronaut()[:64, :64]).save("a.png")
    save_nifti("a.nii", VOLUME)
    program = (
        "import sys; from softmeans.cli import main\n"
        "assert not main(['segment', 'a.png']) and not main(['quantize', 'a.png'])\n"
        "assert not {'nibabel', 'polars', 'rasterio', 'scipy.ndimage'} & {*sys.modules}\n"
        "assert not main(['segment', 'a.nii'])\n"
        "assert not {'sklearn', 'matplotlib'} & {*sys.modules}"
    )
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
