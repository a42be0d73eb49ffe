import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from support import DATA_SETS, five_blobs, reference, reference_input, reference_names

from softmeans import KMedoids

METHODS = ["fasterpam", "pam", "clara", "clarans"]


def best_exchange(D, medoids, weights):
    """The lowest cost that replacing one medoid can reach."""
    return min(
        (
            weights
            @ np.minimum(D, D[:, np.delete(medoids, j)].min(axis=1, initial=np.inf)[:, None])
        ).min()
        for j in range(len(medoids))
    )


@pytest.mark.parametrize("name", reference_names("pam_*"))
def test_matches_r(name):
    case = reference(name)
    X = reference_input(case)
    model = KMedoids(method="pam", **case["params"]).fit(X)
    assert sorted(model.medoid_indices_) == sorted(case["medoid_indices"])
    assert model.objective_ == pytest.approx(case["objective"], rel=1e-12)
    assert adjusted_rand_score(case["labels"], model.labels_) == 1
    built = KMedoids(method="pam", max_iter=0, **case["params"]).fit(X)
    assert sorted(built.medoid_indices_) == sorted(case["build_medoid_indices"])


@pytest.mark.parametrize("method", METHODS)
def test_iris(method):
    model = KMedoids(3, method=method, random_state=0).fit(DATA_SETS["iris"]())
    assert round(model.objective_, 4) in (98.1312, 98.8686)


@pytest.mark.parametrize("method", ["fasterpam", "pam"])
@pytest.mark.parametrize("seed", range(6))
def test_no_exchange_helps_on_weighted_asymmetric_dissimilarities(method, seed):
    rng = np.random.default_rng(seed)
    n, k = rng.integers(20, 600), 1 + 2 * seed
    D, weights = rng.random((n, n)) * (1 - np.eye(n)), rng.random(n)
    model = KMedoids(k, method=method, metric="precomputed", random_state=seed)
    medoids = model.fit(D, sample_weight=weights).medoid_indices_
    assert model.objective_ == pytest.approx(weights @ D[:, medoids].min(axis=1))
    assert best_exchange(D, medoids, weights) > model.objective_ * (1 - 1e-9)
    np.testing.assert_array_equal(model.predict(D[:7]), model.labels_[:7])


@pytest.mark.parametrize(
    ("metric", "scipy_metric", "options"),
    [
        ("Manhattan", "cityblock", {}),
        ("minkowski", "minkowski", {"p": 3}),
        ("pearson", "correlation", {}),
        ("cosine", "cosine", {}),
        ("mahalanobis", "mahalanobis", {}),
        ("seuclidean", "seuclidean", {}),
        (lambda a, b: abs(a - b).max(), "chebyshev", {}),
    ],
)
def test_metrics_and_rows_predicted_alone(metric, scipy_metric, options):
    X = DATA_SETS["wine"]()[::3]
    model = KMedoids(3, metric=metric, random_state=0, **options).fit(X)
    expected = cdist(X, model.cluster_centers_, scipy_metric, **model.metric_params_)
    np.testing.assert_allclose(model.transform(X), expected, atol=1e-12)
    np.testing.assert_allclose(model.transform(X[:1]), expected[:1], atol=1e-12)
    assert model.objective_ == pytest.approx(expected.min(axis=1).sum())


@pytest.mark.parametrize("method", METHODS)
def test_given_starts_keep_their_order_and_weightless_rows_are_not_medoids(method):
    X, groups = five_blobs()
    firsts = [np.argmax(groups == j) for j in range(5)]
    weights = np.arange(500) % 2 + np.isin(np.arange(500), firsts)
    for init in firsts, X[firsts] + 0.01:
        model = KMedoids(5, method=method, init=init, random_state=0).fit(X, sample_weight=weights)
        np.testing.assert_array_equal(model.labels_, groups)
        assert weights[model.medoid_indices_].all()


@pytest.mark.parametrize("method", METHODS)
def test_medoids_are_different_rows_even_when_the_rows_are_equal(method):
    with pytest.warns(ConvergenceWarning, match="distinct"):
        model = KMedoids(4, method=method).fit([[0], [0], [0], [1], [1]])
    assert len(set(model.medoid_indices_)) == 4
    assert model.objective_ == 0


@pytest.mark.parametrize(("method", "n"), [("clara", 60_000), ("clarans", 21_000)])
def test_sampling_methods_hold_no_square_matrix(method, n):
    rng = np.random.default_rng(0)
    groups = rng.integers(3, size=n)
    X = rng.normal(size=(n, 2)) + 20 * groups[:, None]
    tracemalloc.start()
    labels = KMedoids(3, method=method, random_state=0).fit(X).labels_
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert adjusted_rand_score(groups, labels) == 1
    assert peak < 100e6


@pytest.mark.parametrize(
    ("parameters", "X", "message"),
    [
        ({}, np.zeros((20_001, 1)), "20,000.*clara"),
        ({"metric": "precomputed"}, np.ones((4, 5)), "square"),
        ({"metric": "precomputed"}, -np.ones((4, 4)), "Negative"),
        ({"metric": "euclidian"}, np.eye(4), "no metric 'euclidian'"),
        ({"metric": "braycurtis"}, np.zeros((4, 2)), "undefined"),
        ({"init": [0, 0, 1]}, np.eye(4), "different row numbers"),
    ],
)
def test_refusals(parameters, X, message):
    with pytest.raises(ValueError, match=message):
        KMedoids(**parameters).fit(X)
