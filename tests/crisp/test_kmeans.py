"""KMeans in the place of scikit-learn's, and the short cuts that make it fast."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import adjusted_rand_score

from softmeans import FuzzyCMeans, KMeans
from softmeans._backends import threads
from softmeans._backends.arrays import ArrayRows
from softmeans._kernels import dot_distances

DIGITS = load_digits().data


def plain_lloyd(X, centers, weights):
    """The centres after each step, until they rest."""
    path = [centers]
    while len(path) < 2 or (path[-1] != path[-2]).any():
        labels = cdist(X, path[-1], "sqeuclidean").argmin(axis=1)
        members = (labels == np.arange(len(centers))[:, None]) * weights
        path.append(members @ X / members.sum(axis=1, keepdims=True))
    return np.array(path)


def test_it_takes_every_parameter_of_scikit_learn():
    parameters = cluster.KMeans(4, random_state=0).get_params()
    ours, theirs = KMeans(**parameters).fit(DIGITS), cluster.KMeans(**parameters).fit(DIGITS)
    assert ours.inertia_ == pytest.approx(-ours.score(DIGITS))
    assert ours.inertia_ < 1.01 * theirs.inertia_


def test_a_function_can_give_the_start():
    model = KMeans(4, init=lambda X, k, random_state: X[:k]).fit(DIGITS)
    assert_array_equal(model.initial_centers_, DIGITS[:4])


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_too_few_distinct_rows_come_to_rest_at_once(dtype):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, 16)).astype(dtype)[rng.integers(30, size=20_000)]
    with pytest.warns(UserWarning, match="Only 30 of"):
        assert KMeans(60, random_state=0).fit(X).n_iter_ <= 3


@pytest.mark.parametrize("weighted", [False, True])
def test_skipping_rows_changes_no_step(weighted, monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12_000, 2)) @ rng.normal(size=(2, 20)) + 1e4
    weights = rng.random(len(X)) if weighted else np.ones(len(X))
    measured, margins = [], ArrayRows.margins
    monkeypatch.setattr(
        ArrayRows, "margins", lambda rows, c: measured.append(rows.shape[0]) or margins(rows, c)
    )
    model = KMeans(40, init=X[:40], tol=0).fit(X, sample_weight=weights if weighted else None)
    path = plain_lloyd(X, X[:40], weights)
    assert_allclose(model.cluster_centers_, path[-1], 1e-12)
    assert_allclose(model.movements_, np.linalg.norm(np.diff(path, axis=0), axis=2), atol=1e-8)
    assert np.mean(measured) < len(X) / 2


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("reach", [1, 1e3, 1e6])
def test_dot_products_keep_labels_and_small_distances_exact(dtype, reach):
    rng = np.random.default_rng(0)
    centers = np.round(rng.normal(size=(40, 32)) * reach)
    centers[1::2] = centers[::2] + 2 * np.eye(32)[:20]
    # Whole numbers, so that many rows are tied exactly, and the first ones are the centres.
    X = np.vstack([centers, centers[rng.integers(40, size=4200)] + rng.integers(-1, 2, (4200, 32))])
    assert dot_distances.pays(*X.shape, 40)
    rows, exact = ArrayRows(X.astype(dtype)), cdist(X, centers, "sqeuclidean")
    assert_array_equal(rows.labels(centers), exact.argmin(axis=1))
    assert_allclose(rows.distances(centers), exact, 5e-5 if dtype == "f4" else 1e-11)


def test_a_wide_fuzzy_pass_agrees_with_the_equations():
    X, _, centers = make_blobs(4200, 64, centers=20, random_state=0, return_centers=True)
    assert dot_distances.pays(*X.shape, 20)
    model = FuzzyCMeans(20, m=2, init=centers + 1, max_iter=1, tol=0).fit(X)
    shares = 1 / cdist(X, centers + 1, "sqeuclidean")
    weights = (shares / shares.sum(axis=1, keepdims=True)) ** 2
    assert_allclose(model.cluster_centers_, weights.T @ X / weights.sum(axis=0)[:, None], 1e-9)


@pytest.mark.parametrize("k", [3, 10, 60, 200])
def test_float32_error_is_near_scikit_learns_and_labels_are_the_nearest(k):
    X = DIGITS.astype("f4")
    model = KMeans(k, random_state=0).fit(X)
    assert model.cluster_centers_.dtype == model.transform(X).dtype == np.float32
    assert model.inertia_ < 1.01 * cluster.KMeans(k, random_state=0).fit(X).inertia_
    squares = cdist(X, model.cluster_centers_, "sqeuclidean")
    assert_allclose(squares[np.arange(len(X)), model.labels_], squares.min(axis=1), 1e-6)
    assert model.inertia_ == pytest.approx(squares.min(axis=1).sum(), 1e-5)
    assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize(("k", "seed"), [(30, 0), (30, 1), (150, 0), (150, 1)])
def test_every_group_gets_a_centre_however_unequal(k, seed):
    sizes = 5 + np.random.default_rng(seed).lognormal(4, 1.2, k).astype(int)
    X, groups = make_blobs(sizes, 20, random_state=seed)
    assert adjusted_rand_score(groups, KMeans(k, random_state=seed).fit_predict(X)) == 1


@pytest.mark.parametrize("k", [3, 50])
def test_a_distant_group_that_the_sample_misses(k):
    X = np.random.default_rng(0).normal(size=(200_000, 2))
    X[[7, 90_000]] += 1e4
    labels = KMeans(k, random_state=0).fit_predict(X)
    assert np.flatnonzero(labels == labels[7]).tolist() == [7, 90_000]


def test_memory_is_linear_in_k():
    X = np.random.default_rng(0).random((12_000, 4), np.float32)
    KMeans(100, random_state=0).fit(X)
    tracemalloc.start()
    try:
        model = KMeans(4000, random_state=0).fit(X)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()
    assert len(set(model.labels_)) == 4000


@pytest.mark.parametrize("k", [6, 80])
def test_any_thread_count_gives_the_same_bits(k, monkeypatch):
    X, results = np.random.default_rng(0).random((30_000, 16), np.float32), set()
    for count in (1, 3):
        monkeypatch.setattr(threads, "thread_count", lambda count=count: count)
        results.add(KMeans(k, random_state=0).fit(X).cluster_centers_.tobytes())
    assert len(results) == 1


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_cosine_compares_directions(form):
    rng, groups = np.random.default_rng(0), np.arange(300) % 3
    X = (np.eye(6)[groups] + rng.random((300, 6)) / 5) * rng.lognormal(0, 2, (300, 1))
    model = KMeans(3, metric="cosine", tol=0, random_state=0).fit(form(X))
    assert adjusted_rand_score(groups, model.labels_) == 1
    units = X / np.linalg.norm(X, axis=1, keepdims=True)
    sums = (model.labels_ == np.arange(3)[:, None]) @ units
    assert_allclose(model.cluster_centers_, sums / np.linalg.norm(sums, axis=1, keepdims=True))
    assert_allclose(model.transform(form(X)), cdist(X, sums, "cosine"), atol=1e-12)
    assert model.inertia_ == pytest.approx(cdist(X, sums, "cosine").min(axis=1).sum())


def test_sparse_rows_take_the_same_steps():
    model = KMeans(10, init=DIGITS[:10], tol=0)
    expected = model.fit(DIGITS).cluster_centers_
    assert_allclose(model.fit(sparse.csr_array(DIGITS)).cluster_centers_, expected, atol=1e-9)


def test_sorted_batches_find_every_group():
    X, groups = make_blobs(3000, 4, centers=5, shuffle=False, random_state=1)
    model = KMeans(5, random_state=0)
    for batch in np.array_split(X, 10):
        model.partial_fit(batch)
    assert adjusted_rand_score(groups, model.predict(X)) > 0.99
    assert model.inertia_ == pytest.approx(-model.score(X))
