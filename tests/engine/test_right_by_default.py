"""Inputs on which fuzzy c-means is easily, and silently, wrong."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_digits, make_blobs, make_circles
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from support import DATA_SETS, data_file, standardised

from softmeans import (
    CollapseWarning,
    FuzzyCMeans,
    GustafsonKessel,
    KernelFuzzyCMeans,
    PossibilisticCMeans,
)

X, GROUPS = make_blobs([120, 100, 80], centers=[[0, 0, 0], [9, 1, 0], [0, 9, 3]], random_state=0)


@pytest.mark.parametrize("seed", range(8))
def test_25_blobs_are_all_found(seed):
    data, groups = make_blobs(2500, 8, centers=25, random_state=seed)
    assert adjusted_rand_score(groups, FuzzyCMeans(25, random_state=seed).fit_predict(data)) >= 0.99


def test_digits():
    data, digits = load_digits(return_X_y=True)
    model = FuzzyCMeans(10, random_state=0).fit(data)
    assert model.m_ == pytest.approx(1.213, abs=1e-3)
    assert adjusted_rand_score(digits, model.labels_) >= 0.6


def test_a_given_m_that_collapses_is_kept_and_the_warning_names_one_that_works():
    data, digits = load_digits(return_X_y=True)
    with pytest.warns(CollapseWarning) as caught:
        assert FuzzyCMeans(10, m=2, random_state=0).fit(data).m_ == 2
    suggested = float(re.search(r"Use m=([\d.]+),", str(caught[0].message))[1])
    labels = FuzzyCMeans(10, m=suggested, random_state=0).fit_predict(data)
    assert adjusted_rand_score(digits, labels) >= 0.6


def test_unequal_groups_beside_irrelevant_columns():
    def is_found(n_irrelevant, seed):
        rng = np.random.default_rng(seed)
        groups = rng.choice(3, 900, p=[0.55, 0.33, 0.12])
        signal = rng.normal(np.array([0, 2, 4.2])[groups, None], 0.5, (900, 3))
        data = standardised(np.hstack([signal, rng.normal(size=(900, n_irrelevant))]))
        return adjusted_rand_score(groups, FuzzyCMeans(3, random_state=0).fit_predict(data)) > 0.85

    # Without the check for crowded centres, most of these go wrong.
    assert np.mean([is_found(n, seed) for n in (4, 6, 10) for seed in range(10)]) >= 0.8


def test_a_collapse_that_the_bound_misses_is_mended():
    assert FuzzyCMeans(32, random_state=0).fit(DATA_SETS["landsat"]()[::4]).m_ < 2


@pytest.mark.parametrize(
    ("data", "m"),
    [
        pytest.param(X + 1e9, "auto", id="offset"),
        *(pytest.param(X * s, "auto", id=f"times {s}") for s in (1e-12, 1e12, 1e-100, 1e100)),
        *(
            pytest.param((X * s).astype("f4"), "auto", id=f"float32 times {s}")
            for s in (1e-30, 1e-12, 1e12, 1e30)
        ),
        pytest.param((X + 1e4).astype("f4"), "auto", id="float32 offset"),
        pytest.param((X * 14 + 60).astype("u1"), "auto", id="uint8"),
        pytest.param(X * 100, 1.01, id="nearly hard"),
        pytest.param((X * 100).astype("f4"), 1.01, id="nearly hard float32"),
        pytest.param(np.column_stack([X, np.full(len(X), 7.7)]), "auto", id="constant column"),
        pytest.param(np.eye(3)[GROUPS], "auto", id="rows on the centres"),
        pytest.param(np.eye(3)[GROUPS], 10, id="rows on the centres, soft"),
        pytest.param(np.round(X / 2), "auto", id="duplicates"),
        pytest.param(X.astype(">f8"), "auto", id="big-endian"),
        pytest.param(X.astype("f2"), "auto", id="float16"),
    ],
)
def test_awkward_numbers(data, m):
    model = FuzzyCMeans(3, m=m, random_state=0).fit(data)
    assert_array_equal(model.labels_, GROUPS)
    assert np.isfinite(model.objective_)
    assert_allclose(model.predict_proba(data).sum(axis=1), 1, rtol=1e-5)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_m_10(dtype):
    assert_array_equal(FuzzyCMeans(3, m=10, random_state=0).fit_predict(X.astype(dtype)), GROUPS)


def test_a_row_on_a_center_belongs_to_it_alone():
    model = FuzzyCMeans(3, m=10, random_state=0).fit(X)
    assert_array_equal(model.predict_proba(model.cluster_centers_), np.eye(3))


def test_a_small_distant_group_is_found_in_large_data():
    data, groups = make_blobs(
        [150_000, 50_000, 6], centers=[[0, 0], [9, 0], [0, 9e3]], random_state=0
    )
    assert adjusted_rand_score(groups, FuzzyCMeans(3, random_state=0).fit_predict(data)) > 0.999


def test_rare_distinct_rows_get_centers():
    data = np.zeros((100_000, 2))
    data[[5, 70_000]] = [[1, 0], [0, 1]]
    assert len(set(FuzzyCMeans(3, random_state=0).fit_predict(data))) == 3


def test_equal_starting_centers_are_parted():
    labels = FuzzyCMeans(3, init=np.zeros((3, 3))).fit_predict(X)
    assert adjusted_rand_score(GROUPS, labels) == 1


def test_a_center_without_weight_stays_and_warns():
    with pytest.warns(ConvergenceWarning, match="attract no rows"):
        model = FuzzyCMeans(2, m=1.01, init=[[0, 0, 0], [1e6, 0, 0]]).fit(X)
    assert_allclose(model.cluster_centers_, [X.mean(axis=0), [1e6, 0, 0]], atol=1e-9)


def test_possibilistic_centers_that_meet_warn_whatever_their_scales():
    with pytest.warns(CollapseWarning, match="same centre"):
        PossibilisticCMeans(2, m=2, init=X[GROUPS == 0][:2], scales=[1, 9]).fit(X)


def test_running_out_of_passes_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter=1 "):
        FuzzyCMeans(3, init=X[:3], max_iter=1).fit(X)


def with_cell(value):
    data = X.copy()
    data[7, 1] = value
    return data


@pytest.mark.parametrize(
    ("data", "advice"),
    [
        (with_cell(np.inf), "infinity.*Replace"),
        (sparse.csr_array(with_cell(np.inf)), "infinity"),
        (sparse.csr_array(with_cell(np.nan)), "dense array"),
        (with_cell(1e300), "overflow.*Divide"),
        (X * 1e-200, "Multiply"),
        (np.empty((0, 3)), "no rows"),
        ([["a", "b"]] * 4, "only numbers"),
        (pd.DataFrame({"x": [1, 2, 3], "name": list("abc")}), "only numbers"),
        (pd.DataFrame({"x": [1, 2, 3], "day": pd.date_range("2020", periods=3)}), "only numbers"),
        (X[:, 0], "Reshape"),
        (X[:2], "at most 2"),
        (X * [1, np.nan, 1], "Column 1 of X has no values"),
    ],
)
def test_bad_data_is_told_what_to_do(data, advice):
    with pytest.raises(ValueError, match=advice):
        FuzzyCMeans(3).fit(data)


@pytest.mark.parametrize(
    "parameter",
    [
        *({"m": m} for m in (1, np.nan, "fuzzy")),
        {"n_clusters": 2.5},
        {"init": "best"},
        {"init": [[0, 0, 0]]},
        {"tol": -1},
        {"max_iter": 0},
        {"n_init": 0},
        {"algorithm": "fast"},
        {"metric": "taxi"},
        {"random_state": "seed"},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(parameter):
    with pytest.raises(ValueError, match=f"^{next(iter(parameter))}"):
        FuzzyCMeans(**parameter).fit(X)


def test_masked_values_are_gaps():
    masked = np.ma.masked_equal(with_cell(-9999), -9999)
    assert_array_equal(FuzzyCMeans(3, random_state=0).fit_predict(masked), GROUPS)


def test_yeast_clusters_with_its_gaps():
    data = pd.read_csv(data_file("yeast_cell_cycle.csv"), index_col="gene")
    model = FuzzyCMeans(8, random_state=0).fit(data)
    assert_array_equal(model.labels_ == -1, data.isna().all(axis=1))
    assert np.isfinite(model.cluster_centers_).all()


@pytest.mark.parametrize("n_rows", [400, 4000])
def test_feature_space_separates_rings(n_rows):
    data, rings = make_circles(n_rows, factor=0.3, noise=0.05, random_state=0)
    labels = KernelFuzzyCMeans(2, space="feature", random_state=0).fit_predict(data)
    assert adjusted_rand_score(rings, labels) == 1


@pytest.mark.parametrize("seed", range(4))
def test_gustafson_kessel_separates_long_parallel_lines(seed):
    lines = np.repeat([0, 1], 41)
    noise = np.random.default_rng(seed).normal(scale=0.1, size=82)
    data = np.column_stack([np.tile(np.linspace(-20, 20, 41), 2), 2 * lines + noise])
    assert adjusted_rand_score(lines, GustafsonKessel(2, random_state=seed).fit_predict(data)) == 1
