"""Columns as businesses, surveys and laboratories really have them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

from softmeans import TableModel, cluster_table

ROWS = np.arange(150)


@pytest.fixture
def purchases():
    rng = np.random.default_rng(0)
    truth = rng.choice(3, 900, p=[0.55, 0.33, 0.12])
    medians = np.array([[2, 60, 15], [10, 700, 90], [50, 9000, 600]])
    amounts = rng.lognormal(np.log(medians[truth]), 0.5)
    return pl.DataFrame(amounts, ["orders", "spend", "margin"]), truth


def test_long_tails_do_not_take_all_the_clusters(purchases):
    frame, truth = purchases
    result = cluster_table(frame)
    assert adjusted_rand_score(truth, result.labels) > 0.95
    np.testing.assert_allclose(result.centers["spend"], [60, 700, 9000], rtol=0.15)
    assert adjusted_rand_score(truth, cluster_table(frame, 3, scale="standard").labels) < 0.7


def test_a_log_scale_survives_saving_and_takes_any_value(purchases, tmp_path):
    frame, _ = purchases
    result = cluster_table(frame, 3, out=tmp_path)
    model = TableModel.load(tmp_path / "model.json")
    assert model.predict(frame).equals(result.columns)
    refund = pl.DataFrame({"orders": [0.0], "spend": [-20.0], "margin": [0.0]})
    assert model.predict(refund)["cluster"].item() == 1
    again = cluster_table(frame, init=tmp_path / "centers.csv", classify_only=True)
    np.testing.assert_allclose(again.centers, result.centers, rtol=1e-6)


def test_clusters_are_described_by_their_own_rows(purchases):
    frame, _ = purchases
    noise = np.random.default_rng(1).normal(size=(len(frame), 2))
    frame = frame.hstack(pl.DataFrame(noise, list("ab")))
    result = cluster_table(frame, 3, keep_wild=True)
    (row,) = [row for row in result.findings.centers.rows if row[0] == "spend"]
    means = [frame["spend"].filter(result.labels == j).mean() for j in range(3)]
    assert row[1:] == [f"{mean:,.0f}" for mean in [*means, frame["spend"].mean()]]
    assert any(line.startswith("Much alike in all clusters: a, b.") for line in result.notes)


@pytest.mark.parametrize(("code", "count"), [(999, 1), (999, 20), (-999, 20)])
def test_codes_for_no_answer_are_gaps(customers, code, count):
    coded, open_ = (
        cluster_table(
            customers.frame.with_columns(age=customers.frame["age"].scatter(range(count), value)), 3
        )
        for value in (code, None)
    )
    np.testing.assert_allclose(coded.memberships, open_.memberships, atol=1e-6)
    assert any(f"{code} in age" in line for line in coded.notes)


@pytest.mark.parametrize("values", [[9, 19, 29, 9, 99], [0, 0, 0, 0, 99], [40, 60, 70, 80, 99]])
def test_an_amount_of_99_is_no_gap(customers, values):
    result = cluster_table(customers.frame.with_columns(x=np.resize(values, 150)), 3)
    assert not any("gap" in line for line in result.notes)


def test_a_far_negative_code_is_a_gap_among_losses_too(customers):
    coded = customers.frame.with_columns(customers.frame["balance"].scatter(range(9), -9999))
    assert cluster_table(coded, 3).table.values["balance"].null_count() == 9


def test_numbered_categories_however_a_new_file_writes_them(run, customers):
    frame = customers.frame.with_columns(plan_code=np.array([101, 422, 205])[customers.truth])
    trained = run("cluster", frame, "-k", 3, "--ignore", "channel")
    assert trained.csv("centers")["plan_code=101"][0] > 0.99
    scored = run("predict", "out", frame.cast({"plan_code": float}), out="scored")
    assert scored.csv()["distance"].equals(trained.csv()["distance"])


def test_serial_numbers_are_ids_but_a_sorted_measure_is_not(customers):
    serial = np.sort(np.random.default_rng(0).choice(5000, 150, replace=False))
    result = cluster_table(customers.frame.with_columns(id=serial).rename({"id": "resp"}), 3)
    assert result.summary["columns_not_used"] == {"resp": "ids"}
    assert result.assignments["resp"].dtype == pl.Int64
    incomes = customers.frame.select(pl.col("income").round(), "age").unique("income")
    assert "income" in cluster_table(incomes.sort("income"), 3).columns_used


def test_the_report_leaves_out_contact_details(customers):
    emails = pl.Series([f"u{i}@example.com" for i in ROWS])
    page = cluster_table(customers.frame.with_columns(phone=ROWS + 5550001000, email=emails), 3)
    assert "5550001" not in page.report()
    assert "@example.com" not in page.report()


def test_annotations_are_no_part_of_a_profile():
    rng, truth = np.random.default_rng(0), ROWS % 3
    courses = np.sin(np.arange(8) + 2 * truth[:, None]) + rng.normal(8, 0.1, (150, 8))
    names = ["control", *(f"{hour}h" for hour in range(1, 8))]
    frame = pl.DataFrame(courses, names).with_columns(
        length=rng.integers(300, 9000, 150), padj=rng.random(150), log2FoldChange=rng.random(150)
    )
    result = cluster_table(frame, 3, profiles=True)
    assert result.columns_used == names
    assert adjusted_rand_score(truth, result.labels) == 1


def test_every_method_is_compared_despite_gaps(run, customers):
    frame = customers.frame.with_columns(customers.frame["age"].scatter([3, 9], None))
    scores = run("compare", frame, "-k", 3, "--methods", "fcm,gmm").csv("comparison")
    assert scores["n_clusters"].to_list() == [3, 3]


def test_ratings_taken_for_categories_get_a_hint():
    frame = pl.DataFrame({"price": ["1, 2", "4 5", "3"] * 9, "size": ["S", "M", "X L"] * 9})
    assert "If the cells of price are several" in cluster_table(frame, 2).notes[1]


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_durations_are_days(make):
    frame = make({"recency": np.array([24, 48, 72, 2400, 2424, 2448], "m8[h]").astype("m8[us]")})
    centers = cluster_table(frame, 2, method="kmeans").centers
    assert sorted(centers["recency"]) == pytest.approx([2, 101])


@pytest.mark.parametrize(
    ("income", "remark"),
    [(pl.col("income") / 1000, "is mostly outside"), (pl.lit(None, float), "has no values")],
)
def test_a_column_that_has_changed_is_reported(customers, income, remark):
    result = cluster_table(customers.frame, 3)
    assert not any("Unlike" in line for line in result.notes)
    with pytest.warns(UserWarning, match=f"income {remark}"):
        result.model.predict(customers.frame.with_columns(income=income))


def test_vectors_keep_their_shape_and_an_index_is_no_feature():
    rng, truth = np.random.default_rng(0), ROWS % 3
    vectors = rng.normal(np.eye(3, 20)[truth] * 9, np.geomspace(1, 0.01, 20))
    frame = pd.DataFrame(
        {"e": list(vectors)}, index=pd.Index(rng.permutation(900)[:150], name="at")
    )
    result = cluster_table(frame, 3, method="kmeans")
    assert result.summary["columns_not_used"] == {"at": "ids"}
    distances = np.linalg.norm(vectors - result.centers[:, 1:].to_numpy()[result.labels], axis=1)
    np.testing.assert_allclose(
        result.columns["distance"] / distances, vectors.var(0).mean() ** -0.5
    )
