"""The other descriptors, the baselines and the scores."""

import numpy as np
import pandas as pd
import pytest
from clips import montage, pan, scenes_hit
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist

from softmeans import extract_keyframes
from softmeans.apps.keyframes import appearance
from softmeans.apps.keyframes.descriptors import perceptual_hash
from softmeans.apps.keyframes.sources import ArrayPicture


def test_the_histogram_shares_a_colour_between_its_neighbouring_bins():
    for red, green, blue in np.random.default_rng(0).integers(256, size=(20, 3)):
        luma = 0.299 * red + 0.587 * green + 0.114 * blue
        chroma = np.array([(blue - luma) / 0.886, (red - luma) / 0.701])
        places = [24 * luma / (luma + 255), *3 + 3 * chroma / (abs(chroma) + 50) * 305 / 255]
        shares = [
            np.maximum(1 - abs(np.arange(n) - place), 0)
            for n, place in zip((13, 7, 7), places, strict=True)
        ]
        frame = np.full((1, 36, 48, 3), (red, green, blue), np.uint8)
        histogram, cells = appearance.measure(frame)
        np.testing.assert_allclose(histogram[0], np.einsum("i,j,k", *shares).ravel(), atol=0.02)
        np.testing.assert_allclose(cells, luma, rtol=1e-5)


def test_the_hash_follows_its_definition():
    grey = np.random.default_rng(0).integers(256, size=(32, 32), dtype=np.uint8)
    basis = np.cos(np.pi * np.outer(np.arange(8), np.arange(32) + 0.5) / 32)
    basis[0] /= np.sqrt(2)
    low = (basis @ grey @ basis.T).ravel()[1:]
    np.testing.assert_array_equal(perceptual_hash(ArrayPicture(grey)), low > np.median(low))


@pytest.mark.parametrize("descriptor", ["hash", "bag"])
def test_each_descriptor_gives_one_frame_for_each_scene(descriptor):
    assert scenes_hit(extract_keyframes(montage(), descriptor=descriptor)) == "ABCD"


def test_frames_without_local_features_are_judged_by_colour():
    colours = np.array([(200, 0, 0), (0, 200, 0), (200, 0, 0)], np.uint8).repeat(10, axis=0)
    frames = np.broadcast_to(colours[:, None, None], (30, 16, 16, 3))
    assert extract_keyframes(frames, descriptor="bag").indices.tolist() == [0, 10]


def test_an_embedding_sees_whole_frames_and_decides_alone():
    frames = montage("AB")
    frames[:, 0, 0] = np.eye(3, dtype=np.uint8)[np.arange(60) // 10 % 3] * 255
    result = extract_keyframes(frames, descriptor=lambda frame: frame[0, 0])
    assert result.indices.tolist() == [0, 10, 20]
    np.testing.assert_array_equal(result.labels, np.arange(60) // 10 % 3)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame])
def test_a_feature_matrix_gives_the_medoids_of_average_linkage(seed, wrap):
    random = np.random.default_rng(seed)
    X = random.normal(size=(6, 40))[random.integers(6, size=90)] + random.normal(0, 0.2, (90, 40))
    labels = fcluster(linkage(X, "average", "cosine"), 0.25, "distance")
    groups = [np.flatnonzero(labels == label) for label in set(labels)]
    medoids = sorted(g[cdist(X[g], X[g], "cosine").sum(axis=1).argmin()] for g in groups)
    result = extract_keyframes(wrap(X))
    assert result.indices.tolist() == medoids
    nearest = cdist(X, X[medoids], "cosine").min(axis=1)
    assert result.mean_distance == pytest.approx(nearest.mean(), abs=1e-5)
    assert result.max_distance == pytest.approx(nearest.max(), abs=1e-5)


@pytest.mark.parametrize(
    ("embed", "message"),
    [(lambda frame: [np.nan], "finite"), (lambda frame: np.unique(frame[0]), "same number")],
)
def test_a_bad_embedding_is_refused(embed, message):
    with pytest.raises(ValueError, match=message):
        extract_keyframes(pan("A"), descriptor=embed)


def test_sampling_takes_one_frame_from_each_interval():
    frames = montage()
    assert extract_keyframes(frames, 3, method="uniform").indices.tolist() == [25, 75, 125]
    assert len(extract_keyframes(frames, method="uniform").indices) == 4
    first, again, other = (
        extract_keyframes(frames, 5, method="random", random_state=seed).indices.tolist()
        for seed in (1, 1, 2)
    )
    assert first == again != other
    assert [index // 30 for index in first] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("count", [None, 5])
def test_colour_difference_keeps_the_first_frame_of_each_shot(count):
    result = extract_keyframes(montage(), count, method="difference")
    assert result.indices.tolist() == [0, 30, 60, 90, 120]
    assert result.scores(np.repeat(list("ABCAD"), 30))["redundancy"] == 0.2


def test_only_drift_catches_a_slow_change():
    frames = [np.full((8, 8), level, np.uint8) for level in range(60, 160)]
    assert extract_keyframes(frames, method="difference").indices.tolist() == [0]
    assert len(extract_keyframes(frames, method="drift").indices) > 3


def test_motion_minima_are_the_middles_of_the_pauses():
    steps = np.ones(80, int)
    steps[15:26] = steps[50:61] = 0
    frames = [np.roll(pan("A")[0], 2 * shift, axis=1) for shift in steps.cumsum()]
    assert extract_keyframes(frames, method="motion").indices.tolist() == [20, 55]
    assert extract_keyframes(frames[:1], method="motion").indices.tolist() == [0]


def test_scores_by_scene_and_by_shot():
    result = extract_keyframes(montage())
    scenes, shots = result.scores(np.repeat(list("ABCAD"), 30)), result.scores(np.arange(150) // 30)
    assert [scenes[name] for name in ("recall", "precision", "f1", "redundancy")] == [1, 1, 1, 0]
    assert [shots[name] for name in ("recall", "precision", "f1")] == [0.8, 1, 8 / 9]
    assert result.scores()["compression"] == 1 - 4 / 150
    with pytest.raises(ValueError, match="each of the 150 frames"):
        result.scores([0, 30, 60])
