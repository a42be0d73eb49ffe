import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import f_oneway
from sklearn.datasets import load_iris

from softmeans.crisp.anova import anova
from softmeans.crisp.discriminant import discriminant_analysis
from softmeans.crisp.spss import k_means_cluster

X, SPECIES = load_iris(return_X_y=True)


def test_iris_from_given_centers():
    result = k_means_cluster(X, centers=X[[0, 50, 100]])
    assert result.sizes.tolist() == [50, 62, 38]
    assert np.square(result.distances).sum() == pytest.approx(78.8514, abs=1e-4)
    np.testing.assert_allclose(result.anova.f, [190.979, 60.649, 1233.690, 646.184], atol=1e-3)
    assert (result.anova.cluster_df[0], result.anova.error_df[0]) == (2, 147)
    first = cdist(X, result.initial_centers).argmin(axis=1)
    moved = [X[first == j].mean(axis=0) - X[50 * j] for j in range(3)]
    np.testing.assert_allclose(result.movements[0], np.linalg.norm(moved, axis=1))
    assert not result.movements[-1].any()
    assert 150 - discriminant_analysis(X, result.labels).confusion.trace() == 5


@pytest.mark.parametrize(("k", "error"), [(1, 681.3706), (2, 152.3480), (3, 78.8514), (4, 57.2285)])
def test_iris_from_its_own_start(k, error):
    result = k_means_cluster(X, k, random_state=0)
    assert result.estimator.objective_ == pytest.approx(error, abs=1e-4)


def test_classify_only_matches_columns_by_name():
    cases = pd.DataFrame({"age": [20, 31], "net income": [1, 9]})
    centers = pd.DataFrame({"Net  Income": [9, 1, 5], "CLUSTER_": [2, 1, 3], "AGE": [30, 20, 99]})
    result = k_means_cluster(cases, centers=centers, classify_only=True)
    assert result.final_centers.tolist() == [[20, 1], [30, 9], [99, 5]]
    assert (result.distances.tolist(), result.sizes.tolist()) == ([0, 1], [1, 1, 0])
    with pytest.raises(ValueError, match="no column 'age'"):
        k_means_cluster(cases, centers=centers.drop(columns="AGE"))
    with pytest.raises(ValueError, match="needs a number"):
        k_means_cluster(cases, centers=centers.assign(AGE=[1, None, 2]))


def test_anova_skips_gaps_and_noise():
    values = np.column_stack([X + 1e6, np.full(150, 0.1)])
    values[::7, 1] = values[:50, 2] = np.nan
    labels = np.where(np.arange(150) % 11, SPECIES * 2, -1)
    table = anova(values, labels)
    for f in range(4):
        groups = [x[~np.isnan(x)] - 1e6 for x in (values[labels == j, f] for j in (0, 2, 4))]
        expected = f_oneway(*filter(len, groups))
        np.testing.assert_allclose([table.f[f], table.p_value[f]], expected, rtol=1e-6)
    assert np.isnan(table.f[4])


@pytest.mark.parametrize(("rows", "n_errors"), [(slice(None), 3), (slice(50, None), 3)])
def test_discriminant_analysis_against_the_equations(rows, n_errors):
    x, (_, groups, sizes) = X[rows], np.unique(SPECIES[rows], False, True, True)
    result = discriminant_analysis(x, SPECIES[rows])
    means = np.array([x[groups == j].mean(axis=0) for j in range(len(sizes))])
    pooled = np.cov((x - means[groups]).T, ddof=len(sizes))
    coefficients = np.linalg.solve(pooled, means.T).T
    constants = np.log(sizes / len(x)) - (coefficients * means).sum(axis=1) / 2
    odds = np.exp(x @ coefficients.T + constants)
    np.testing.assert_allclose(result.coefficients, coefficients)
    np.testing.assert_allclose(result.constants, constants)
    np.testing.assert_allclose(result.posteriors, odds / odds.sum(axis=1, keepdims=True))
    unit = result.canonical.T @ pooled @ result.canonical
    np.testing.assert_allclose(unit, np.eye(len(sizes) - 1), atol=1e-9)
    np.testing.assert_allclose(result.standardized.T, result.canonical.T * pooled.diagonal() ** 0.5)
    assert len(x) - result.confusion.trace() == n_errors
    assert result.cross_validated_confusion.sum(axis=1).tolist() == sizes.tolist()


def test_discriminant_analysis_with_a_singleton_a_gap_and_a_repeated_column():
    values, labels = np.column_stack([X, X[:, 0], np.ones(150)]), SPECIES.copy()
    values[3, 1], labels[9] = np.nan, 7
    result = discriminant_analysis(values, labels)
    assert result.clusters.tolist() == [0, 1, 2, 7]
    assert np.isnan(result.posteriors).any(axis=1).nonzero()[0].tolist() == [3]
    assert result.cross_validated_confusion.sum() == 149
    with pytest.raises(ValueError, match="two clusters"):
        discriminant_analysis(X, np.zeros(150, int))
