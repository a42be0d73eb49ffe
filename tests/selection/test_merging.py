import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from support import DATA_SETS, five_blobs

from softmeans import AgglomerativeFuzzyKMeans, ClusterMerging, validity

BLOBS, GROUPS = five_blobs()
BOTH = pytest.mark.parametrize("kind", [AgglomerativeFuzzyKMeans, ClusterMerging])


@pytest.mark.parametrize(
    ("kind", "answers"), [(AgglomerativeFuzzyKMeans, [5, 3, 2]), (ClusterMerging, [5, 2, 3])]
)
@pytest.mark.parametrize("seed", range(3))
def test_blobs_wine_and_iris(kind, answers, seed):
    sets = BLOBS, DATA_SETS["wine"](), DATA_SETS["iris"]()
    assert [kind(random_state=seed).fit(X).n_clusters_ for X in sets] == answers


def test_the_agglomerative_path_follows_its_equations():
    model = AgglomerativeFuzzyKMeans(random_state=0).fit(BLOBS)
    counts = [step["n_clusters"] for step in model.path_]
    critical = 2 * np.linalg.eigvalsh(np.cov(BLOBS.T, ddof=0))[-1]
    np.testing.assert_allclose(
        [step["temperature"] for step in model.path_],
        critical / 1000 * 1.15 ** np.arange(len(counts)),
    )
    assert counts == sorted(counts, reverse=True)
    assert counts[-1] == 1
    assert model.temperature_ == model.path_[counts.index(5)]["temperature"]
    u = softmax(-cdist(BLOBS, model.cluster_centers_, "sqeuclidean") / model.temperature_, axis=1)
    np.testing.assert_allclose(model.predict_proba(BLOBS), u, atol=1e-9)
    np.testing.assert_allclose(model.cluster_centers_, (BLOBS.T @ u / u.sum(0)).T, atol=1e-3)


@pytest.mark.parametrize("criterion", ["silhouette", "xie_beni"])
def test_an_index_can_choose(criterion):
    assert AgglomerativeFuzzyKMeans(criterion=criterion, random_state=0).fit(BLOBS).n_clusters_ == 5


def test_one_cluster_when_no_other_number_lasts():
    with pytest.warns(ConvergenceWarning, match="one cluster"):
        assert AgglomerativeFuzzyKMeans(2).fit(BLOBS).n_clusters_ == 1


def test_the_merging_path_follows_its_equations():
    path = ClusterMerging(m=2, random_state=0).fit(BLOBS).path_
    assert [step["n_clusters"] for step in path] == [10, 9, 8, 7, 6, 5]
    for step in path:
        u = 1 / cdist(step["centers"], BLOBS, "sqeuclidean")
        u /= u.sum(axis=0)
        pairs = [(a, b) for i, a in enumerate(u) for b in u[:i]]
        largest = max(np.minimum(a, b).sum() / min(a.sum(), b.sum()) for a, b in pairs)
        assert step["similarity"] == pytest.approx(largest)
        assert (largest > 1 / (len(u) - 1)) == (step is not path[-1])


def test_merging_ellipsoids():
    X = BLOBS @ [[1, 3], [0, 0.5]]
    model = ClusterMerging(method="gk", random_state=0).fit(X)
    assert validity.accuracy_rate(GROUPS, model.predict(X)) > 0.99
    assert model.covariances_.shape == (5, 2, 2)


@BOTH
def test_large_data_with_gaps(kind):
    X, groups = make_blobs(17_000, centers=9 * np.eye(3), random_state=0)
    X[::20, 0] = np.nan
    model = kind(6, random_state=0).fit(X)
    assert validity.accuracy_rate(groups, model.labels_) > 0.999
    np.testing.assert_array_equal(model.predict(X), model.labels_)


@BOTH
def test_fewer_distinct_rows_than_starting_centres(kind):
    X = np.repeat([[0, 0], [9, 0], [0, 9]], 10, axis=0)
    assert kind(random_state=0).fit(X).n_clusters_ == 3


@BOTH
def test_rows_without_weight_make_no_cluster(kind):
    assert kind(random_state=0).fit(BLOBS, sample_weight=GROUPS < 4).n_clusters_ == 4
