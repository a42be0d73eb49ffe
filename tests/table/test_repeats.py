"""Columns that repeat another, or say when a row was collected, do not make the clusters."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from softmeans import cluster_table
from softmeans.apps.table.options import Job, Options
from softmeans.apps.table.prepare.brackets import bracket_ranks
from softmeans.apps.table.prepare.choosing import Demands, make_plan
from softmeans.io.tables import read_table

RNG = np.random.default_rng(0)
AGE, MINUTES = RNG.integers(18, 80, 300), RNG.normal(180, 40, 300).round(1)
SEX, GRADE, SEASON = RNG.integers(2, size=300), RNG.integers(9, size=300), RNG.integers(3, size=300)
DAYS = 365 * SEASON + RNG.integers(30, size=300)
BASE = pl.DataFrame(
    {
        "age": AGE,
        "minutes": MINUTES,
        "sex": np.array(["m", "f"])[SEX],
        "sub_grade": [f"{'ABC'[g // 3]}{g % 3}" for g in GRADE],
        "visited": [date(2020, 3, 1) + timedelta(int(days)) for days in DAYS],
    }
)
REPEAT, OCCASION = "repeats of other columns", "when the rows were collected"


def roles_of(frame, **options):
    job = Job(frame, options=Options(**options))
    return make_plan(read_table(frame), job, Demands(), len(frame)).roles


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("charge", (0.17 * MINUTES).round(1), REPEAT),
        ("born", 2024 - AGE, REPEAT),
        ("log minutes", np.log(MINUTES).round(1), REPEAT),
        ("female", SEX, REPEAT),
        ("Geschlecht", np.array(["Mann", "Frau"])[SEX], REPEAT),
        ("AgeBand", np.array(["young", "middle", "old"])[(AGE - 18) // 21], REPEAT),
        ("age2", np.array(["<30", "30-59", "60+"])[AGE // 30], REPEAT),
        ("grade", np.array(list("ABC"))[GRADE // 3], REPEAT),
        ("study", np.array(["first", "second", "third"])[SEASON], OCCASION),
        ("Year", 2001 + RNG.integers(3, size=300), OCCASION),
        ("wave", 1 + RNG.integers(4, size=300), OCCASION),
        ("week of visit", DAYS // 7, OCCASION),
        ("minutes billed", (MINUTES + RNG.normal(0, 2, 300)).round(1), None),
        ("interest", GRADE**2 % 11 + 0.5, None),
        ("maker", np.array(list("ABC"))[GRADE // 3], None),
        ("months of tenure", (900 - DAYS) // 30, None),
        ("year", 2024 - RNG.geometric(0.3, 300), None),
        ("year", 1 + RNG.integers(4, size=300), None),
        ("age over 78", AGE > 78, None),
    ],
)
def test_what_adds_nothing_is_carried_along(name, values, reason):
    roles = roles_of(BASE.with_columns(pl.Series(name, values)))
    assert roles.reasons.get(name) == reason
    assert roles.used[:4] == ["age", "minutes", "sex", "sub_grade"]


def test_a_repeat_changes_no_cluster_and_is_still_averaged():
    doubled = BASE.with_columns(hours=MINUTES / 60, female=SEX)
    result = cluster_table(doubled, 3)
    np.testing.assert_array_equal(result.labels, cluster_table(BASE, 3).labels)
    np.testing.assert_allclose(result.averages["hours"], result.averages["minutes"] / 60)
    assert any("hours (of minutes), female (of sex)" in note for note in result.notes)


def test_a_repeat_stays_if_it_is_asked_for_or_fills_gaps():
    doubled = BASE.with_columns(hours=MINUTES / 60)
    assert "hours" in roles_of(doubled, columns=["minutes", "hours"]).used
    assert "hours" in roles_of(doubled, scale="none").used
    halves = doubled.with_columns(
        doubled["hours"].scatter(range(9), None), doubled["minutes"].scatter(range(9, 18), None)
    )
    assert {"hours", "minutes"} <= set(roles_of(halves).used)


@pytest.mark.parametrize(
    "answers",
    [
        ["Under 18", "18-29", "30 - 44", "45 to 60", "> 60"],
        ["Less than $30,000", "$30,001 to $60,000", "$60,001 to $90,000", "more than $90,001"],
        ["<30k", "30-60k", "60k-90k", ">90k"],
        ["bis 1.000 €", "1.000 \N{EN DASH} 2.500 €", "über 2.500 €"],
        ["0", "1-2", "3-5", "6-9", "10+"],
        ["<1 year", "1-2 years", "3 years", "4 years or more"],
        ["(0, 2.5]", "(2.5, 10]", "(10, 20]"],
    ],
)
def test_brackets_are_in_order(answers):
    assert list(bracket_ranks(sorted(answers)[::-1])) == answers


@pytest.mark.parametrize(
    "answers",
    [
        ["store 1", "store 2", "store 3"],
        ["1-0", "2-1", "1-2"],
        ["1-6 months", "7-9 years", "10+ years"],
        ["1-5", "3-8", "9-12"],
        ["0", "1-2", "did not drive"],
        ["201-3344", "5551-7788", "7790-9123"],
    ],
)
def test_other_numbered_answers_are_no_brackets(answers):
    assert bracket_ranks(answers) is None


@pytest.mark.parametrize("top", ["10+", "10 +", "10 or more", "10 or less", "10\x1a"])
def test_a_last_choice_is_its_number_and_no_gap(top):
    hours = [top if hour == 10 else str(hour) for hour in [*range(4, 10)] * 9 + [10]]
    assert read_table(pl.DataFrame({"sleep": hours})).values["sleep"][-1] == 10


def test_weights_that_strata_share_are_no_measure():
    shared = np.array([4287.85, 9230.78, 6153.85, 3430.0])[GRADE % 4]
    assert roles_of(BASE.with_columns(weight=shared)).reasons["weight"] == "survey weights"
    assert "dwt" in roles_of(BASE.with_columns(dwt=RNG.normal(170, 22, 300))).used
    assert "weight" in roles_of(BASE.with_columns(weight=RNG.normal(3e3, 400, 300))).used


def test_traits_are_in_words_that_people_use():
    group = np.arange(300) % 2
    frame = pl.DataFrame(
        {
            "built": (1930 + 60 * group + RNG.normal(0, 9, 300)).round(),
            "channel": 1 + group,
            "roof": np.where(np.arange(300) < 20, np.array(["slate", "tin"])[group], "tile"),
            "gene": [f"ENSG{at * 7919:011}" for at in range(300)],
        }
    )
    result = cluster_table(frame, 2)
    traits = {t.label: t.value for cluster in result.findings.clusters for t in cluster.traits}
    assert traits.keys() == {"built", "channel=1", "channel=2"}
    assert traits["channel=2"] == "100%"
    assert "," not in traits["built"]
    assert not any("private" in note for note in result.notes)


def test_a_full_stop_or_an_underscore_makes_no_other_name():
    model = cluster_table(BASE, 2).model
    typed = BASE.with_columns(pl.col("sex") + ".").rename({"sub_grade": "Sub Grade"})
    assert model.predict(typed).equals(model.predict(BASE))
