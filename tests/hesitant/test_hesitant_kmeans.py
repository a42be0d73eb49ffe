import itertools

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.cluster.hierarchy import is_valid_linkage
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from softmeans import HesitantKMeans
from softmeans._backends.arrays import ArrayRows
from softmeans._engine.driver import Settings, converge
from softmeans._engine.iteration import Step
from softmeans._engine.lloyd import Lloyd
from softmeans.hesitant import average, distance, format_element, read_ratings

A, B = [0.2, 0.6], [0.3, 0.5, 0.9]
OBJECTS = [
    [[0.6, 0.7], [0.4, 0.5]],
    [[0.1, 0.2], [0.4]],
    [[0.3], [0.3]],
    [[0.2, 0.3], [0.6]],
    [[0.3, 0.4], [0.8, 0.9]],
    [[0.3], [0.2]],
    [[0.6, 0.8], [0.8, 0.9]],
]


def extended(element, length, theta):
    filler = min(element) + theta * (max(element) - min(element))
    return np.sort([*element, *[filler] * (length - len(element))])


def plain_fit(objects, k, order, hausdorff, theta, hfa, weights):
    lengths = [max(len(x[j]) for x in objects) for j in range(len(weights))]
    X = np.array([np.concatenate(list(map(extended, x, lengths, [theta] * 9))) for x in objects])

    def center(members):
        return 1 - np.exp(np.log(1 - X[members]).mean(axis=0)) if hfa else X[members].mean(axis=0)

    def cost(a, b):
        parts = np.split(abs(a - b) ** order, np.cumsum(lengths)[:-1])
        return np.average([x.max() if hausdorff else x.mean() for x in parts], weights=weights)

    clusters, heights = [[i] for i in range(len(X))], []
    while len(clusters) > 1:
        centers = [center(members) for members in clusters]
        if len(clusters) == k:
            final = centers
        pairs = itertools.combinations(range(len(clusters)), 2)
        least, a, b = min((cost(centers[a], centers[b]), a, b) for a, b in pairs)
        clusters[a] += clusters.pop(b)
        heights.append(least ** (1 / order))
    for _ in range(10):
        costs = np.array([[cost(x, v) for v in final] for x in X])
        final = [center(costs.argmin(axis=1) == j) for j in range(k)]
    return heights, costs


@pytest.mark.parametrize(
    ("padding", "expected"),
    [("pessimistic", [0.2333, 0.2517, 0.3]), ("optimistic", [0.1667, 0.1915, 0.3])],
)
def test_known_distances(padding, expected):
    for a, b in (A, B), (B, A), ([A, B], [B, A]), ("0.6 0.2", set(B)):
        found = [distance(a, b, m, padding=padding) for m in ("hamming", "euclidean", "hausdorff")]
        np.testing.assert_allclose(found, expected, atol=1e-4)


def test_known_averages():
    exact = [0.2517, 0.3675, 0.4708, 0.5528, 0.7172, 0.8]
    np.testing.assert_allclose(average([A, B], "exact"), exact, atol=1e-4)
    np.testing.assert_allclose(average([A, B]), [0.2517, 0.3675, 0.8], atol=1e-4)
    np.testing.assert_allclose(average([A, B], "mean", padding=1), [0.25, 0.55, 0.75])
    assert average([[0, 1], [0, 0.5]]).tolist() == [0, 1]
    assert len(average([[0.2, 0.5, 0.8]] * 8, "exact")) == 6561
    with pytest.raises(ValueError, match="100,000"):
        average([B] * 11, "exact")


@pytest.mark.parametrize(
    "X",
    [
        OBJECTS,
        read_ratings(OBJECTS).values[:, :, ::-1],
        pd.DataFrame(OBJECTS, columns=["a", "b"]),
        pl.DataFrame(OBJECTS, orient="row"),
        [[format_element(element) for element in x] for x in OBJECTS],
    ],
)
def test_known_run(X):
    model = HesitantKMeans(2).fit(X)
    assert model.linkage_[:, :2].tolist() == [[2, 5], [1, 7], [3, 4], [0, 6], [9, 10], [8, 11]]
    heights = [0.0707, 0.1533, 0.1936, 0.2872, 0.2685, 0.3664]
    np.testing.assert_allclose(model.linkage_[:, 2], heights, atol=1e-4)
    assert model.initial_labels_.tolist() == [1, 0, 0, 1, 1, 0, 1]
    assert model.labels_.tolist() == model.predict(X).tolist() == [1, 0, 0, 0, 1, 0, 1]
    assert model.objective_ == pytest.approx(0.1489, abs=1e-4) == -model.score(X)
    centers = [[[0.2293, 0.2762], [0.3945, 0.3945]], [[0.5180, 0.6698], [0.7116, 0.8290]]]
    np.testing.assert_allclose(model.cluster_centers_, centers, atol=1e-4)
    assert HesitantKMeans(2, average="mean").fit(X).labels_.tolist() == [0, 1, 1, 0, 0, 1, 0]


@pytest.mark.parametrize(
    ("seed", "metric", "p", "theta", "kind"),
    [
        (0, "euclidean", 2, 0, "hfa"),
        (1, "hamming", 1, 1, "hfa"),
        (2, "minkowski", 3.5, 0.4, "mean"),
        (3, "hausdorff", 2, 0.7, "hfa"),
        (4, "hausdorff", 1, 0, "mean"),
    ],
)
def test_against_the_equations(seed, metric, p, theta, kind):
    rng, weights = np.random.default_rng(seed), [2, 0, 1]
    objects = [[rng.random(rng.integers(1, 3 + j)) for j in range(3)] for _ in range(24)]
    heights, costs = plain_fit(objects, 3, p, metric == "hausdorff", theta, kind == "hfa", weights)
    model = HesitantKMeans(3, metric=metric, p=p, padding=theta, average=kind)
    model.set_params(attribute_weights=weights).fit(objects)
    assert is_valid_linkage(model.linkage_)
    np.testing.assert_allclose(model.linkage_[:, 2], heights)
    np.testing.assert_allclose(np.sort(model.transform(objects)) ** p, np.sort(costs), atol=1e-20)
    assert model.objective_ == pytest.approx(costs.min(axis=1).sum())


def test_with_means_it_is_k_means_and_large_data_is_sampled():
    X = np.sort(np.random.default_rng(0).random((3000, 2, 3)), axis=2)
    model = HesitantKMeans(4, average="mean", sample_size=300, random_state=0).fit(X)
    assert len(model.hierarchy_indices_) == len(model.linkage_) + 1 == 300
    peer = KMeans(4, init=model.cluster_centers_.reshape(4, 6), tol=0).fit(X.reshape(-1, 6))
    np.testing.assert_array_equal(model.labels_, peer.labels_)
    assert model.objective_ == pytest.approx(peer.inertia_ / 6)


def test_longer_elements_are_measured_one_object_at_a_time():
    model = HesitantKMeans(2, padding=0.5).fit(OBJECTS)
    new = [[B, A], [A, A], [A, [*B, 0.1]], [B, B]]
    expected = [[distance(x, v, padding=0.5) for v in model.cluster_centers_] for x in new]
    np.testing.assert_allclose(model.transform(new), expected)


def test_a_weight_acts_as_repeated_objects():
    counts = [1, 3, 0, 2, 1, 1, 4]
    repeated = [x for x, count in zip(OBJECTS, counts, strict=True) for _ in range(count)]
    weighted = HesitantKMeans(3).fit(OBJECTS, sample_weight=counts)
    np.testing.assert_allclose(
        weighted.cluster_centers_, clone(weighted).fit(repeated).cluster_centers_
    )


def test_top_ratings_on_a_scale_do_not_swallow_the_centres():
    rng, groups = np.random.default_rng(0), np.arange(200) % 2
    X = np.clip(np.round(rng.normal(2 + 2 * groups[:, None, None], 0.9, (200, 4, 3))), 1, 5)
    model = HesitantKMeans(2, scale=(1, 5)).fit(X)
    assert adjusted_rand_score(groups, model.labels_) == 1
    np.testing.assert_allclose(np.sort(model.cluster_centers_.mean(axis=(1, 2))), [2, 4], atol=0.1)
    forced = model.set_params(average="hfa").fit(X)
    assert forced.cluster_centers_.max() == 5
    assert np.isfinite(forced.linkage_).all()


def test_a_cycle_ends_at_its_best_centres():
    class Circling(Lloyd):
        def step(self, rows, centers):
            return Step(abs(centers.item() - 2.2), centers % 3 + 1, np.ones((1, 1)))

    start = np.zeros((1, 1))
    run = converge(ArrayRows(start), Circling(), start, 1, Settings(1, max_iter=100, tol=0))
    assert (run.state.item(), run.n_passes, run.converged) == (2, 6, True)


def test_by_default_one_top_rating_does_not_pin_a_centre():
    model = HesitantKMeans(1).fit([[[0.2]], [[0.3]], [[1.0]]])
    assert np.ravel(model.cluster_centers_) == pytest.approx([0.5])
