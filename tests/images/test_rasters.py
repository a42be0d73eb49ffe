"""Georeferenced rasters: nodata, the grid of the outputs, areas, and bands in separate files."""

from pathlib import Path

import numpy as np
import pytest
import rasterio
from PIL import Image as Picture
from rasterio.control import GroundControlPoint
from rasterio.transform import Affine
from support import DATA

from softmeans import segment_image
from softmeans.cli import main

ROWS, COLUMNS = np.mgrid[:40, :60]
HELD = ROWS + COLUMNS > 25
TRUTH = np.where(HELD, 1 + COLUMNS // 30, 0)
SCENE = np.random.default_rng(0).normal(50 * (1 + COLUMNS // 30), 2, (5, 40, 60)).round()


def from_origin(west, north, width, height):
    return Affine(width, 0, west, 0, -height, north)


UTM = {"crs": "EPSG:32631", "transform": from_origin(500_000, 5_000_000, 30, 30)}


def save(name, bands, mask=None, driver="GTiff", **profile):
    count, height, width = bands.shape
    profile = profile if "gcps" in profile else UTM | profile
    with rasterio.open(
        name, "w", driver, width, height, count, dtype=bands.dtype, **profile
    ) as file:
        file.write(bands)
        if mask is not None:
            file.write_mask(mask)


def labels():
    with rasterio.open("out/labels.tif") as file:
        return file.read(1)


@pytest.mark.parametrize(
    ("dtype", "nodata"),
    [
        ("u1", 255),
        ("u2", 0),
        ("i2", -9999),
        ("f4", np.nan),
        ("f4", -3.4028234663852886e38),
        ("f4", 0.1),
    ],
)
def test_nodata_is_left_out_and_the_outputs_lie_on_the_grid(dtype, nodata, segment):
    bands = SCENE.astype(dtype)
    bands[3, ~HELD] = nodata
    save("a.tif", bands, nodata=nodata, compress="lzw", tiled=True, photometric="minisblack")
    summary = segment("a.tif", "-k", 2)
    np.testing.assert_array_equal(labels(), TRUTH)
    assert summary["bias_degree"] is None
    for entry in summary["classes"]:
        assert entry["area_km2"] == pytest.approx(np.sum(entry["class"] == TRUTH) * 0.0009)
    for name in "labels", "membership_2":
        with rasterio.open(f"out/{name}.tif") as file:
            assert (file.crs, file.transform) == (UTM["crs"], UTM["transform"])
            np.testing.assert_array_equal(file.read_masks(1) > 0, HELD)


@pytest.mark.parametrize(
    "how", ["internal mask", "mask file", "alpha", "collar", "overviews", "jp2"]
)
def test_other_marks_of_missing_data(how, segment):
    bands, name = (SCENE * HELD).astype(np.uint8), "a.jp2" if how == "jp2" else "a.tif"
    if how == "alpha":
        save(
            name,
            np.vstack([SCENE[:3], 255 * HELD[None]]).astype("u1"),
            photometric="rgb",
            alpha="yes",
        )
    elif how == "jp2":
        save(name, bands, driver="JP2OpenJPEG", reversible="yes", quality=100)
    elif how == "collar":
        save(name, bands)
    else:
        with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=how != "mask file"):
            save(name, SCENE.astype(np.uint16), HELD)
            if how == "overviews":
                with rasterio.open(name, "r+") as file:
                    file.build_overviews([2, 4])
    segment(name, "-k", 2)
    np.testing.assert_array_equal(labels(), TRUTH)


def test_a_saturated_colour_is_not_nodata():
    bands = (SCENE[:3] * HELD).astype(np.uint8)
    bands[2, 30:] = 0
    save("a.tif", bands, nodata=0, photometric="rgb")
    np.testing.assert_array_equal(segment_image("a.tif", 2).mask, HELD)


def test_nodata_without_a_georeference(cases):
    result = segment_image(cases / "nodata2.tif", 2)
    np.testing.assert_array_equal(result.mask, result.image.pixels[..., 0] != -9999)


def test_a_world_file_places_a_picture(segment):
    Picture.fromarray(SCENE[0].astype(np.uint8)).save("a.png")
    Path("a.pgw").write_text("2\n0\n0\n-2\n101\n199\n")
    segment("a.png", "-k", 2)
    with rasterio.open("out/labels.tif") as file:
        assert file.transform == from_origin(100, 200, 2, 2)


def test_control_points_are_kept(segment):
    points = [GroundControlPoint(r, c, 5 + c / 100, 45 - r / 100) for r in (0, 40) for c in (0, 60)]
    save("a.tif", SCENE.astype(np.uint16), gcps=points, crs="EPSG:4326")
    segment("a.tif", "-k", 2)
    with rasterio.open("out/labels.tif") as file:
        assert [point.x for point in file.gcps[0]] == [point.x for point in points]


@pytest.mark.parametrize(
    ("crs", "transform", "km2"),
    [
        ("EPSG:4326", from_origin(0, 90, 6, 4.5), 510_065_622),
        ("EPSG:2263", from_origin(1e6, 2e5, 100, 100), 2400 * 0.03048006**2),
        # At 60 degrees north, Web Mercator doubles lengths.
        ("EPSG:3857", from_origin(0, 8_399_738, 100, 100), 2400 * 0.05**2),
        ("EPSG:32631", Affine(24, 18, 500_000, 18, -24, 5_000_000), 2400 * 0.0009),
    ],
    ids=["the world", "feet", "mercator", "turned"],
)
def test_areas_are_those_on_the_ground(crs, transform, km2):
    save("a.tif", SCENE.astype(np.uint16), crs=crs, transform=transform)
    assert segment_image("a.tif", 2).areas_km2.sum() == pytest.approx(km2, rel=0.005)


def test_bands_in_separate_files_are_one_image(segment, refusal, capfd):
    bands = SCENE.astype(np.uint16)
    bands[1, ~HELD] = 0
    names = [f"scene_B{number}.TIF" for number in range(5)]
    for name, band in zip(names, bands, strict=True):
        save(name, band[None], nodata=0)
    save("moved.tif", bands[:1], transform=from_origin(500_300, 5_000_000, 30, 30))
    save("other.tif", bands[:1], crs="EPSG:32632")
    assert "moved is on another grid" in refusal("segment", names[0], "moved.tif", "--stack")
    assert "coordinate system" in refusal("segment", names[0], "--mask", "other.tif")

    assert len(segment(*names, "-k", 2)["classes"][0]["center"]) == 5
    assert "channels of one image" in capfd.readouterr().err
    np.testing.assert_array_equal(labels(), TRUTH)
    np.testing.assert_array_equal(segment_image(names, 2).labels + 1, TRUTH)
    segment(*names[:2], "-k", 2, "--no-stack")
    assert "area_km2_2" in Path("out/volumes.csv").read_text()


def test_a_product_is_its_bands_without_its_flags(capfd):
    for number, band in enumerate(SCENE):
        save(f"LC08_T1_B{number}.TIF", band[None])
    save("LC08_T1_QA_PIXEL.TIF", 4096.0 * (ROWS[None] % 2))
    assert main(["segment", *map(str, sorted(Path().glob("*.TIF"))), "-k", "2"]) == 0
    notes = " ".join(capfd.readouterr().err.split())
    assert "B0, B1, B2, B3, B4 are the channels" in notes
    assert "left out: LC08_T1_QA_PIXEL" in notes
    with rasterio.open("LC08_T1-segments/labels.tif") as file:
        np.testing.assert_array_equal(file.read(1), 1 + COLUMNS // 30)


@pytest.mark.parametrize(("options", "side"), [([], 30), (["--blocks"], 120)])
def test_quantize_spends_no_code_on_nodata(options, side):
    save("a.tif", np.where(HELD, SCENE, np.nan).astype(np.float32), nodata=np.nan)
    assert main(["quantize", "a.tif", "-k", "4", *options]) == 0
    with rasterio.open("a-quantized/quantized.tif") as file:
        rebuilt = file.read(masked=True)
    np.testing.assert_array_equal(~rebuilt.mask[0], HELD)
    assert np.abs(rebuilt - SCENE).mean() < 3
    with rasterio.open("a-quantized/codes.tif") as file:
        assert (file.res, file.bounds.left, file.read(1)[0, 0]) == ((side, side), 500_000, 0)


def test_a_landsat_scene(segment):
    path = DATA.parent / "real" / "littoral.tif"
    if not path.exists():
        pytest.skip("littoral.tif is not available")
    summary = segment(path, "-k", 4)
    with rasterio.open(path) as scene, rasterio.open("out/labels.tif") as file:
        assert (file.crs, file.transform, file.nodata) == (scene.crs, scene.transform, 0)
        np.testing.assert_array_equal(file.read(1) > 0, scene.read_masks().all(axis=0))
    assert min(min(entry["center"]) for entry in summary["classes"]) > 7000
    assert min(entry["pixels"] for entry in summary["classes"]) > 2000
