import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score

from softmeans import HesitantKMeans, TableModel, cluster_table
from softmeans.methods import METHODS, make_estimator

IRIS = pl.DataFrame(load_iris().data, ["a", "b", "c", "d"])
# Four objects with two attributes each, rated from 1 to 5.
RATINGS = [[[1, 2], [1]], [[2], [1, 2]], [[4, 5], [5]], [[5, 4], [4, 4]]]


@pytest.mark.parametrize("method", sorted(METHODS.keys() - {"hesitant", "variables"}))
def test_every_method_finds_the_groups_and_its_saved_model_repeats_them(
    customers, method, tmp_path
):
    k = 3 if "n_clusters" in make_estimator(method).get_params() else None
    result = cluster_table(customers.frame, k, method=method)
    placed = result.labels >= 0
    assert placed.mean() > 0.5
    assert adjusted_rand_score(customers.truth[placed], result.labels[placed]) > 0.9
    result.model.save(tmp_path / "model.json")
    reordered = customers.frame[:, ::-1]
    assert TableModel.load(tmp_path / "model.json").predict(reordered).equals(result.columns)


def test_parameters_and_the_metric_reach_the_estimator(run):
    options = ["--method", "PAM", "--metric", "minkowski", "--set", "p=3", "--scale", "none"]
    result = run("cluster", IRIS, "-k", 3, *options)
    distances = cdist(IRIS, result.csv("centers").drop("cluster"), "minkowski", p=3)
    np.testing.assert_allclose(result.csv()["distance"], distances.min(axis=1), atol=1e-12)
    np.testing.assert_array_equal(result.csv()["membership_2"], distances.argmin(axis=1) == 1)


def test_centres_are_in_original_units_even_for_directions(customers):
    result = cluster_table(customers.frame, 3, metric="cosine")
    incomes = [customers.frame["income"].filter(customers.truth == j).mean() for j in range(3)]
    np.testing.assert_allclose(result.centers["income"], incomes)


def test_spss_from_given_centres(run):
    start = IRIS[[0, 50, 100]]
    shuffled = start.with_row_index("CLUSTER_", 1).rename({"a": "A"})[::-1, ::-1]
    result = run("cluster", IRIS, "--spss", "--init", shuffled)
    expected = KMeans(3, init=start.to_numpy(), n_init=1, tol=0).fit(IRIS.to_numpy())
    rows, tables = result.csv(), result.summary()["tables"]
    np.testing.assert_array_equal(rows["cluster"], expected.labels_ + 1)
    np.testing.assert_allclose(rows["distance"], expected.transform(IRIS.to_numpy()).min(axis=1))
    np.testing.assert_allclose(rows.select("^posterior_.*$").sum_horizontal(), 1)
    between = np.array(tables["Distances between final centres"][1:])[:, 1:]
    np.testing.assert_allclose(between, cdist(*[expected.cluster_centers_] * 2), atol=1e-12)
    for title in [*tables, "Analysis of variance", "Initial cluster centres"]:
        assert title in result.stdout


def test_classifying_keeps_the_centres_of_an_earlier_run(run, customers):
    first = run("cluster", customers.frame, "-k", 3, out="first")
    start = ["--init", first.folder / "centers.csv", "--classify-only"]
    again = run("cluster", customers.frame.head(40), *start)
    assert again.csv()["cluster"].equals(first.csv()["cluster"].head(40))
    np.testing.assert_allclose(again.csv("centers"), first.csv("centers"), atol=1e-12)


def test_one_case_can_be_classified():
    result = cluster_table(IRIS[120], spss=True, classify_only=True, init=IRIS[[0, 50, 100]])
    distances = cdist(IRIS[120], IRIS[[0, 50, 100]])[0]
    assert result.columns["cluster", "distance"].row(0) == pytest.approx((3, distances[2]))


@pytest.mark.parametrize("spelling", [" ".join, ";".join, lambda cell: f"{{{', '.join(cell)}}}"])
def test_hesitant_cells(run, spelling):
    cells = [[spelling(map(str, cell)) for cell in row] for row in RATINGS]
    frame = pl.DataFrame(cells, ["price", "comfort"], orient="row")
    frame = frame.with_columns(car=pl.Series(list("ABCD")))
    result = run("cluster", frame, "-k", 2, "--method", "hesitant", "--rating-scale", 1, 5)
    expected = HesitantKMeans(2, scale=(1, 5)).fit(RATINGS)
    np.testing.assert_array_equal(result.csv()["cluster"], expected.labels_ + 1)
    np.testing.assert_allclose(result.csv()["distance"], expected.transform(RATINGS).min(axis=1))
    assert result.csv("centers")["price"].str.starts_with("{").all()
    assert run("predict", result.folder, frame, out="new").csv().equals(result.csv())


def test_hesitant_with_a_row_for_each_rater(refusal):
    rows = [
        (f"car {i}", rater + 1, *(cell[rater] if rater < len(cell) else None for cell in row))
        for rater in range(2)
        for i, row in enumerate(RATINGS)
    ]
    frame = pl.DataFrame(rows, ["car", "expert", "price", "comfort"], orient="row")
    result = cluster_table(frame, 2, method="hesitant", rating_scale=(1, 5))
    expected = HesitantKMeans(2, scale=(1, 5)).fit(RATINGS).transform(RATINGS).min(axis=1)
    assert result.columns_used == ["price", "comfort"]
    np.testing.assert_allclose(result.columns["distance"], np.tile(expected, 2))
    assert "--rating-scale" in refusal("cluster", frame, "-k", 2, "--method", "hesitant")


def test_variables_are_grouped_and_cannot_predict(run, refusal):
    result = run("cluster", IRIS, "-k", 2, "--method", "variables")
    assert result.csv().rows() == [("a", 1, "c"), ("b", 2, "b"), ("c", 1, "c"), ("d", 1, "c")]
    assert "cannot assign new rows" in refusal("predict", result.folder, IRIS)
