"""How well the default and the spatial methods find known classes."""

import functools

import numpy as np
import pytest
from scipy import ndimage
from support import data_file

from softmeans import segment_image
from softmeans.validity import dice

SPATIAL = ["adaptive", "fcm_s1", "fcm_s2", "kfcm_s", "kfcm_s2", "flicm"]
HALVES = np.repeat([[0, 1]], 64, axis=0).repeat(32, axis=1)


@functools.cache
def brainweb():
    arrays = np.load(data_file("brainweb_t1_2mm.npz"))
    fractions = np.stack([arrays[name].astype(int) for name in ("csf", "gm", "wm")], axis=-1)
    return arrays["t1"], fractions.sum(axis=-1) >= 128, fractions


def mean_dice(volume, **options):
    _, mask, fractions = brainweb()
    labels = segment_image(volume, 3, mask, **options).labels
    return dice(fractions.argmax(axis=-1)[mask], labels[mask]).mean()


def coordinates(shape):
    return np.meshgrid(*(np.linspace(-1, 1, n) for n in shape), indexing="ij")


def gaussian(image, deviation, seed=0):
    return image + np.random.default_rng(seed).normal(0, deviation, image.shape)


def rician(image, deviation):
    return np.hypot(gaussian(image, deviation), gaussian(0 * image, deviation, 1))


def blobs(shape, width):
    """Three classes in smooth, irregular regions."""
    smooth = ndimage.gaussian_filter(np.random.default_rng(3).normal(size=shape), width)
    return np.digitize(smooth, np.quantile(smooth, [0.25, 0.7]))


def stripped_phantom():
    x, y, z = coordinates((48, 52, 44))
    body = x**2 + y**2 + z**2 < 0.8
    truth = np.where(body, blobs(body.shape, 3), -1)
    return 50.0 * (truth + 1), truth


def test_brainweb_as_given():
    assert mean_dice(brainweb()[0]) >= 0.92


@pytest.mark.parametrize("axis", range(3))
def test_brainweb_with_a_ramp_and_noise(axis):
    t1 = brainweb()[0]
    assert mean_dice(rician(t1 * (1 + 0.2 * coordinates(t1.shape)[axis]), 12)) >= 0.88


def test_brainweb_with_a_curved_field():
    t1 = brainweb()[0]
    x, y, z = coordinates(t1.shape)
    volume = t1 * (0.85 + 0.4 * np.exp(-((x - 0.3) ** 2 + (y + 0.3) ** 2 + z**2) / 0.4))
    assert mean_dice(volume) >= 0.92 > 0.88 > mean_dice(volume, bias=False)


@pytest.mark.parametrize("deviation", [0, 10, 25])
def test_anatomy_is_not_taken_for_a_field(deviation):
    _, mask, fractions = brainweb()
    result = segment_image(gaussian(fractions @ [41, 96, 132] / 255, deviation), 3, mask)
    assert result.bias_degree == 0
    assert (result.bias_field == 1).all()


@pytest.mark.parametrize("method", SPATIAL)
@pytest.mark.parametrize("seed", range(3))
def test_salt_and_pepper(method, seed):
    rng = np.random.default_rng(seed)
    hit = rng.random(HALVES.shape) < 0.15
    image = 255 * np.where(hit, rng.integers(2, size=hit.shape), HALVES).astype(np.uint8)
    assert np.mean(segment_image(image, 2, method=method).labels == HALVES) >= 0.99
    assert np.mean(segment_image(image, 2, method="fcm").labels == HALVES) < 0.94


@pytest.mark.parametrize("method", ["adaptive", "fcm", "flicm"])
def test_a_checkerboard_under_a_ramp(method):
    truth = np.add.outer(np.arange(64) // 8, np.arange(64) // 8) % 2
    gain = np.exp(np.linspace(-0.4, 0.4, 64)) * np.ones((64, 1))
    result = segment_image((100 + 50 * truth) * gain, 2, method=method, bias=True)
    assert np.mean(result.labels == truth) >= (0.95 if method == "flicm" else 1)
    np.testing.assert_allclose(result.bias_field, gain, rtol=0.02)
    np.testing.assert_allclose(result.corrected, 100 + 50 * truth, rtol=0.02)


def test_each_channel_has_its_own_field():
    truth = blobs((32, 36, 30), 2)
    x, y, _ = coordinates(truth.shape)
    gains = np.exp(np.stack([0.3 * x, -0.3 * y], axis=-1))
    result = segment_image(
        gaussian(np.array([[40, 110], [90, 80], [160, 60]])[truth] * gains, 4), 3
    )
    assert np.mean(result.labels == truth) > 0.995
    np.testing.assert_allclose(result.bias_field, gains, rtol=0.04)


@pytest.mark.parametrize(("deviation", "accuracy"), [(0, 1), (5, 1), (15, 0.99), (50, 0.9)])
def test_one_setting_serves_every_noise_level(deviation, accuracy):
    truth = blobs((160, 160), 6)
    result = segment_image(gaussian(50.0 + 50 * truth, deviation), 3)
    assert result.noise[0] == pytest.approx(deviation, rel=0.2)
    assert np.mean(result.labels == truth) >= accuracy
    assert result.bias_degree == 0


def test_the_quick_start_of_a_large_clean_image_ends_at_the_same_centres(monkeypatch):
    image = gaussian(ndimage.gaussian_filter(50.0 * blobs((150, 150), 5), 3), 0.5)
    expected = segment_image(image, 4, bias=False, tol=1e-5).centers
    monkeypatch.setattr("softmeans.apps.image.segment.fitting._LARGE", 2000)
    np.testing.assert_allclose(segment_image(image, 4, bias=False).centers, expected, atol=0.3)


def test_thin_lines_in_a_clean_image_survive():
    drawing = np.eye(64, dtype=np.uint8)
    drawing[20], drawing[5, 50] = 1, 1
    np.testing.assert_array_equal(segment_image(255 * drawing, 2).labels, drawing)


def test_a_small_object_is_found_in_heavy_noise():
    x, y = coordinates((128, 128))
    truth = x**2 + (y - 0.1) ** 2 < 0.05
    labels = segment_image(gaussian(100.0 + 50 * truth, 25), 2).labels
    assert dice(truth.ravel(), labels.ravel()).min() > 0.93


@pytest.mark.parametrize("method", ["adaptive", "fcm", "flicm"])
@pytest.mark.parametrize("clumped", [False, True])
def test_bright_voxels_do_not_merge_classes(method, clumped):
    volume, truth = stripped_phantom()
    volume = gaussian(volume, 4) * (truth >= 0)
    volume[np.s_[20:23, 20:23, 20:24] if clumped else np.s_[12:36:4, 12:40:4, 12:32:4]] = 30_000
    np.testing.assert_allclose(
        segment_image(volume, 3, method=method).centers, [50, 100, 150], atol=6
    )


@pytest.mark.parametrize("deviation", [0, 3])
def test_rare_bright_spots_are_a_class_when_there_is_no_other(deviation):
    truth = np.zeros((200, 200), int)
    truth[50:56, 50:56] = truth[120:125, 30:35] = 1
    labels = segment_image(gaussian(20.0 + 200 * truth, deviation), 2).labels
    np.testing.assert_array_equal(labels, truth)


@pytest.mark.parametrize("noise", ["none", "inside", "rician", "gaussian", "clipped", "nan"])
def test_the_background_is_found(noise):
    volume, truth = stripped_phantom()
    volume = {
        "none": volume,
        "inside": gaussian(volume, 8) * (truth >= 0),
        "rician": rician(volume, 10),
        "gaussian": gaussian(volume, 10),
        "clipped": gaussian(volume, 10).clip(0, 255).astype(np.uint8),
        "nan": np.where(truth < 0, np.nan, volume),
    }[noise]
    result = segment_image(volume, 3)
    assert np.mean(result.labels == truth) > 0.99
    assert not result.memberships[~result.mask].any()


@pytest.mark.parametrize("deviation", [0, 10])
def test_a_plain_ball_keeps_its_surroundings(deviation):
    ball = stripped_phantom()[1] >= 0
    assert np.mean(segment_image(gaussian(100.0 * ball, deviation), 2).labels == ball) > 0.999


def test_the_background_stays_if_it_has_signal_or_is_asked_for():
    volume, truth = stripped_phantom()
    assert np.mean(segment_image(gaussian(volume + 50, 10), 4).labels == truth + 1) > 0.99
    assert np.mean(segment_image(gaussian(volume, 10), 4, True).labels == truth + 1) > 0.99


@pytest.mark.parametrize("method", SPATIAL)
def test_distant_slices_do_not_smooth_each_other(method):
    truth = np.arange(8)[:, None, None] % 2 * np.ones((24, 24), int)
    volume = gaussian(100.0 + 50 * truth, 20)
    labels = segment_image(volume, 2, method=method, spacing=(20, 1, 1), bias=False).labels
    assert np.mean(labels == truth) > 0.98


def test_rounding_errors_from_resampling_are_background():
    volume, truth = stripped_phantom()
    volume = gaussian(volume, 5) * (truth >= 0)
    resampled = ndimage.shift(volume, (1, 0, 0))
    assert np.count_nonzero(resampled) > np.count_nonzero(volume)
    np.testing.assert_array_equal(segment_image(resampled, 3).mask, np.roll(truth >= 0, 1, axis=0))


def cell_with_foci(shape, n_foci, soft=False):
    """A dim cell, and foci of 3 pixels a side that are far brighter. Soft ones vary and blur."""
    rng = np.random.default_rng(1)
    truth = (sum(x**2 for x in coordinates(shape)) < 0.6).astype(int)
    foci = np.zeros(shape)
    for corner in rng.uniform(0.3, 0.65, (n_foci, len(shape))) * shape:
        foci[tuple(slice(int(at), int(at) + 3) for at in corner)] = rng.uniform(1 - soft / 2, 1)
    image = 100 + 60 * truth + 3000 * (ndimage.gaussian_filter(foci, 0.8) if soft else foci)
    return gaussian(image, 8), np.where(foci > 0, 2, truth)


@pytest.mark.parametrize("shape", [(200, 200), (1200, 1200), (40, 64, 64)])
@pytest.mark.parametrize("n_foci", [1, 8])
def test_foci_are_a_class_and_hot_pixels_are_not(shape, n_foci):
    image, truth = cell_with_foci(shape, n_foci)
    image.flat[[7, 777]] = 65_535
    result = segment_image(image, 3, True)
    assert result.n_tamed == 2
    np.testing.assert_array_equal(result.labels == 2, truth == 2)
    np.testing.assert_allclose(result.centers, [100, 160, 3160], rtol=0.02)


def test_a_hot_pixel_does_not_outshine_spots_on_a_bare_ground():
    truth = np.zeros((200, 200), int)
    truth[50:54, 50:54] = truth[120, 30] = 1
    image = gaussian(100.0 + 900 * truth, 5)
    image[9, 9] = 65_535
    np.testing.assert_array_equal(segment_image(image, 2).labels, truth)


@pytest.mark.parametrize("slope", [0, 0.25])
def test_a_slice_on_black_gets_its_own_field_and_no_other(slope):
    t1, mask, fractions = brainweb()
    gain = 1 + slope * coordinates(t1.shape[:2])[0]
    for z in range(22, 66, 5):
        brain, truth = mask[..., z], fractions[..., z, :].argmax(axis=-1)
        result = segment_image(t1[..., z] * brain * gain, 4)
        assert dice(truth[brain], result.labels[brain]).mean() > 0.87
        assert np.ptp(np.log(result.bias_field / gain)[brain]) < 0.3


def test_a_black_ground_does_not_let_the_field_dim_the_objects():
    y, x = np.mgrid[:120, :160]
    cells = np.hypot(y % 40 - 20, x % 40 - 20) < 9
    levels = np.random.default_rng(0).uniform(0.9, 1.1, (3, 4)) * [100, 200, 200, 100]
    image = rician(np.where(cells & (x + y < 200), levels[y // 40, x // 40], 0), 5)
    assert np.abs(np.log(segment_image(image, 3).bias_field)).max() < 0.2


def test_foci_do_not_disturb_the_field():
    image, truth = cell_with_foci((200, 200), 8)
    gain = np.exp(np.linspace(-0.3, 0.3, 200)) * np.ones((200, 1))
    result = segment_image(image * gain, 3)
    assert np.mean(result.labels == truth) > 0.999
    np.testing.assert_allclose(result.bias_field, gain, rtol=0.03)


def test_a_bright_middle_that_mimics_white_matter_is_corrected():
    x, y, z = coordinates((40, 40, 40))
    radius = np.sqrt(x**2 + y**2 + z**2)
    tissue = gaussian(ndimage.gaussian_filter(100.0 + 25 * blobs(radius.shape, 1.5), 0.8), 15)
    result = segment_image(tissue * np.exp(-0.7 * radius**2), 3, radius < 1)
    corrected = result.corrected / tissue
    assert np.std(corrected[radius < 1]) / np.mean(corrected[radius < 1]) < 0.03


@pytest.mark.parametrize("k", [2, 3])
def test_a_smooth_object_is_not_flattened(k):
    x, y = coordinates((96, 96))
    assert segment_image(gaussian(200 * np.exp(-(x**2) - y**2), 3), k).bias_degree == 0


def test_foci_of_varied_brightness_take_only_one_class():
    image, truth = cell_with_foci((400, 400), 12, soft=True)
    labels = segment_image(image, 3).labels
    assert (labels[truth == 2] == 2).all()
    assert np.mean(labels == truth) > 0.99


def test_bright_clumps_in_a_brain_take_no_tissue_class():
    volume = brainweb()[0].astype(np.float32)
    for left in range(25, 65, 8):
        volume[left : left + 3, 50:53, 40:43] = 3000
    assert mean_dice(volume) >= 0.92
