import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist
from sklearn.cluster import BisectingKMeans
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score
from support import DATA_SETS, reference, reference_input, reference_names

from softmeans import DivisiveClustering, VariableClustering
from softmeans.methods import make_estimator


def plain_diana_heights(D, members):
    if len(members) < 2:
        return []
    rest, splinter = list(members), []
    while len(rest) > 1:
        gains = D[np.ix_(rest, rest)].sum(axis=1) / (len(rest) - 1)
        if splinter:
            gains -= D[np.ix_(rest, splinter)].mean(axis=1)
            if gains.max() <= 0:
                break
        splinter.append(rest.pop(gains.argmax()))
    parts = plain_diana_heights(D, rest) + plain_diana_heights(D, splinter)
    return [D[np.ix_(members, members)].max(), *parts]


@pytest.mark.parametrize("name", reference_names("diana_*"))
def test_diana_matches_r(name):
    case = reference(name)
    for k, labels in case["labels_by_k"].items():
        model = DivisiveClustering(int(k)).fit(reference_input(case))
        assert adjusted_rand_score(labels, model.labels_) == 1
    np.testing.assert_allclose(model.linkage_[::-1, 2], case["heights"])
    assert model.divisive_coefficient_ == pytest.approx(case["divisive_coefficient"])


@pytest.mark.parametrize("seed", range(4))
def test_diana_against_the_equations_with_a_wild_outlier(seed):
    X = np.random.default_rng(seed).standard_t(2, size=(60, 1 + 3 * seed))
    X[7] *= 1e6**seed
    D = cdist(X, X)
    model = DivisiveClustering(metric="precomputed").fit(D)
    assert hierarchy.is_valid_linkage(model.linkage_)
    np.testing.assert_allclose(model.linkage_[:, 2], sorted(plain_diana_heights(D, range(60))))
    np.testing.assert_array_equal(model.predict(D), model.labels_)


def test_the_direct_method_strikes_nothing_out():
    model = make_estimator("direct", n_clusters=2).fit([[0], [1], [2.1], [3.5]])
    assert model.labels_.tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize("name", ["ward", "average", "complete", "single", "centroid"])
def test_linkages_are_scipys(name):
    X = DATA_SETS["wine"]()
    model = make_estimator(name, n_clusters=7).fit(X)
    np.testing.assert_allclose(model.linkage_, hierarchy.linkage(X, name))
    assert model.labels_.max() == 6


@pytest.mark.parametrize("name", ["divisive", "ward"])
def test_too_many_rows_are_refused(name):
    with pytest.raises(ValueError, match=r"20,000.*bisecting"):
        make_estimator(name).fit(np.zeros((20_001, 1)))


def test_variables_of_iris():
    X = np.column_stack([DATA_SETS["iris"](), np.full(150, 0.1)])
    model = VariableClustering(3).fit(X)
    np.testing.assert_allclose(model.linkage_[:, 2], [0.0371, 0.1552, 0.6960, 1], atol=1e-4)
    assert model.labels_.tolist() == [0, 1, 0, 0, 2]
    assert model.representatives_.tolist() == [2, 1, 4]
    np.testing.assert_array_equal(model.transform(X), X[:, [1, 2, 4]])


@pytest.mark.parametrize("absolute", [True, False])
def test_variables_with_gaps_use_pairwise_correlations(absolute):
    X = DATA_SETS["wine"]() + 1e4
    X[np.random.default_rng(0).random(X.shape) < 0.2] = np.nan
    given = X.copy()
    r = pd.DataFrame(X).corr().to_numpy()[np.triu_indices(13, 1)]
    expected = hierarchy.linkage(1 - (abs(r) if absolute else r), "average")
    np.testing.assert_allclose(VariableClustering(absolute=absolute).fit(X).linkage_, expected)
    np.testing.assert_array_equal(X, given)


def test_too_many_variables_are_refused():
    with pytest.raises(ValueError, match=r"columns.*20,000"):
        VariableClustering().fit(np.zeros((2, 20_001)))


@pytest.mark.parametrize("k", [2, 4, 7])
def test_bisecting_is_as_good_as_scikit_learns(k):
    X = load_digits().data
    ours = make_estimator("bisecting", n_clusters=k, random_state=0).fit(X)
    theirs = BisectingKMeans(k, init="k-means++", n_init=5, random_state=0).fit(X)
    assert ours.objective_ <= 1.001 * theirs.inertia_
    assert len(set(ours.labels_)) == k
