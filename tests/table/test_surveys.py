"""Weights, answers in words, tick boxes, and a survey tool's own columns."""

import csv
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from softmeans import TableModel, cluster_table

TRUTH = np.arange(240) % 3
ITEMS = [f"q{j}" for j in range(1, 7)]
MEANS = np.where(np.arange(6) % 3 == TRUTH[:, None], 4.4, 1.8)
ANSWERS = np.clip(np.random.default_rng(0).normal(MEANS, 0.7).round(), 1, 5).astype(int)
SURVEY = pl.DataFrame(ANSWERS, ITEMS)
TICKED = np.random.default_rng(0).random((240, 6)) < np.where(MEANS > 3, 0.9, 0.1)
AGREEMENT = [
    "Strongly disagree",
    "Disagree",
    "Neither agree nor disagree",
    "Agree",
    "Strongly agree",
]


def in_words(scale):
    return pl.DataFrame(np.array(scale)[ANSWERS - 1], ITEMS)


@pytest.mark.parametrize(
    "options", [{}, {"method": "kmeans", "scale": "robust", "fill_gaps": True}]
)
def test_whole_weights_act_as_repeated_rows(customers, options):
    rng = np.random.default_rng(0)
    frame = customers.frame.drop("id").with_columns(
        customers.frame["age"].scatter([5, 6], None),
        spend=rng.lognormal(3 + customers.truth, 1),
        w=rng.integers(0, 4, 150) * (1 + (customers.truth == 2)),
    )
    repeated = frame[np.repeat(np.arange(150), frame["w"])].drop("w")
    found = cluster_table(frame, 3, weights="w", parameters={"tol": 1e-9}, **options)
    expected = cluster_table(repeated, 3, parameters={"tol": 1e-9}, **options)
    same = {"check_column_order": False, "check_dtypes": False, "abs_tol": 1e-6}
    assert_frame_equal(found.centers, expected.centers, **same)
    assert_frame_equal(found.averages, expected.averages, **same)
    assert found.summary["cluster_sizes"] == expected.summary["cluster_sizes"]
    assert found.summary["n_rows"] == 150


@pytest.mark.parametrize(
    ("weights", "options", "cause"),
    [
        ([-1, 1], [], "below 0"),
        (["a", "b"], [], "numbers"),
        ([0, 0], [], "above 0"),
        ([1, 2], ["--method", "ward"], "cannot weight"),
    ],
)
def test_unusable_weights_are_refused(refusal, weights, options, cause):
    frame = SURVEY.with_columns(w=pl.Series(weights * 120))
    assert cause in refusal("cluster", frame, "-k", 3, "--weights", "w", *options)


@pytest.mark.parametrize(
    ("name", "mean", "reason"),
    [
        ("weight", 1, "survey weights"),
        ("WT_FINAL", 1, "survey weights"),
        ("pspwght", 3, "survey weights"),
        ("Sampling weight", 2500, "survey weights"),
        ("weight", 75, None),
        ("Body weight (kg)", 75, None),
        ("birth_weight", 3.4, None),
    ],
)
def test_survey_weights_are_carried_and_body_weights_are_clustered(name, mean, reason):
    values = np.random.default_rng(0).lognormal(0, 0.2, 240)
    frame = SURVEY.with_columns(pl.Series(name, mean * values / values.mean()), stratum=TRUTH + 11)
    not_used = cluster_table(frame, 3).summary["columns_not_used"]
    assert (not_used.get(name), not_used["stratum"]) == (reason, "strata")


def test_a_tools_export_is_clustered_by_its_answers(tmp_path):
    rng = np.random.default_rng(0)
    records = ["Progress", "Duration (in seconds)", "LocationLatitude", "UserLanguage"]
    header = [*records, *ITEMS]
    rows = [
        header,
        [*records, *(f"How about {q}?" for q in ITEMS)],
        [f'{{"Id":"{n}"}}' for n in header],
    ]
    for answers in in_words(AGREEMENT).rows():
        rows.append(
            [
                rng.choice([70, 100]),
                rng.integers(900),
                rng.normal(),
                rng.choice(["EN", "DE"]),
                *answers,
            ]
        )
    with (tmp_path / "export.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    result = cluster_table(tmp_path / "export.csv", 3)
    assert_frame_equal(result.columns, cluster_table(SURVEY, 3).columns)
    alone = SURVEY.with_columns(pl.Series("Duration (in seconds)", rng.integers(900, size=240)))
    assert cluster_table(alone, 3).columns_used == alone.columns


@pytest.mark.parametrize(
    "frame",
    [
        in_words(AGREEMENT),
        in_words(["never", "rarely", "sometimes", "often", "always"]),
        in_words(
            [
                "Very dissatisfied",
                "Somewhat dissatisfied",
                "Neutral",
                "Somewhat satisfied",
                "Very satisfied",
            ]
        ),
        in_words(
            [
                f"{how} important"
                for how in ("Not at all", "Slightly", "Moderately", "Very", "Extremely")
            ]
        ),
        in_words(["Poor", "Fair", "Good", "Very good", "Excellent"]),
        in_words(["1 - Hate it", "2", "3", "4", "5 - Love it"]),
        in_words(list("vwxyz")[::-1]).cast(pl.Enum(list("vwxyz")[::-1])),
        pd.DataFrame(
            {
                q: pd.Categorical.from_codes(SURVEY[q].to_numpy() - 1, list("edcba"), True)
                for q in ITEMS
            }
        ),
    ],
    ids=[
        "agreement",
        "frequency",
        "satisfaction",
        "importance",
        "quality",
        "ends",
        "enum",
        "pandas",
    ],
)
def test_answers_in_order_count_as_their_ranks(frame, tmp_path):
    result, expected = cluster_table(frame, 3, out=tmp_path), cluster_table(SURVEY, 3)
    assert_frame_equal(result.columns, expected.columns)
    assert_frame_equal(result.averages[expected.averages.columns], expected.averages)
    assert_frame_equal(
        TableModel.load(tmp_path / "model.json").predict(frame[:2]), result.columns[:2]
    )


def test_items_share_a_scale_and_no_opinion_is_a_gap():
    words = in_words(AGREEMENT).with_columns(pl.col("q1").replace({AGREEMENT[0]: "Don't know"}))
    numbers = SURVEY.with_columns(pl.col("q1").replace(1, None))
    result = cluster_table(words, 3)
    assert_frame_equal(result.columns, cluster_table(numbers, 3).columns)
    assert not any("Unseen" in line for line in result.notes)
    unsure = (words["q1"] == "Don't know").filter(result.labels == 0).mean()
    assert result.averages["q1=Don't know"][0] == pytest.approx(unsure)
    assert "q1=Agree" in cluster_table(words, 3, categorical="q*").centers.columns


@pytest.mark.parametrize(
    "frame",
    [
        pl.DataFrame(np.where(TICKED, 1, np.nan), ITEMS),
        pl.DataFrame(np.where(TICKED, "x", ""), ITEMS),
        pl.DataFrame(np.where(TICKED, [f"Brand {q}" for q in ITEMS], ""), ITEMS),
        *(
            pl.DataFrame({"owns": [mark.join(np.array(ITEMS)[row]) for row in TICKED]})
            for mark in (";", ", ", "|")
        ),
    ],
    ids=["1", "x", "own words", "semicolons", "commas", "pipes"],
)
def test_tick_boxes_are_as_ones_and_zeros(frame):
    result = cluster_table(frame, 3)
    # Joined options come in the order of their first tick, and that decides ties.
    order = [ITEMS.index(re.search(r"q\d", name)[0]) for name in result.centers.columns[1:]]
    assert sorted(order) == list(range(6))
    expected = cluster_table(TICKED[:, order].astype(int), 3)
    np.testing.assert_allclose(result.columns["distance"], expected.columns["distance"], atol=1e-3)
    assert_frame_equal(result.model.predict(frame[5:6]), result.columns[5:6])


def test_places_with_a_comma_are_no_tick_boxes():
    places = ["Leeds, UK", "York, UK", "Lyon, France", "Nice, France"] * 60
    assert (
        "home=York, UK"
        in cluster_table(SURVEY.with_columns(home=pl.Series(places)), 3).centers.columns
    )


@pytest.mark.parametrize(
    ("options", "used"),
    [
        ({"columns": "Q*"}, ITEMS),
        ({"columns": "q2:q4, age"}, ["q2", "q3", "q4", "age"]),
        ({"columns": "q*", "ignore": "q3"}, ["q1", "q2", "q4", "q5", "q6"]),
        ({"ignore": "q2:q6"}, ["q1", "age"]),
    ],
)
def test_columns_are_chosen_by_pattern_or_range(options, used):
    frame = SURVEY.with_columns(
        q_other=pl.format("said {}", pl.int_range(240)), age=20 + TRUTH * 9.5
    )
    assert cluster_table(frame, 3, **options).columns_used == used


def test_a_column_with_the_weight_2_counts_twice(run, customers, refusal):
    frame = customers.frame
    twice = frame.with_columns(age2="age", channel2="channel")
    weighted = run("cluster", frame, "-k", 3, "--method", "kmeans", "--column-weights", "age,ch*=2")
    expected = cluster_table(twice, 3, method="kmeans", columns=twice.columns[1:]).columns[
        "distance"
    ]
    np.testing.assert_allclose(weighted.csv()["distance"], expected)
    from_python = cluster_table(frame, 3, method="kmeans", column_weights={"age": 2, "channel": 2})
    np.testing.assert_allclose(from_python.columns["distance"], expected)
    assert "NAME=WEIGHT" in refusal("cluster", frame, "--column-weights", "age")
