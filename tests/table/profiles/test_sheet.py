import polars as pl
import pytest

from softmeans.apps.table.prepare.profiles.sheet import Sheet

POINTS = [f"{strain} {hour} h" for strain in ("wt", "ko") for hour in (0, 1, 2, 4, 8, 24)]


def points(sheet, columns, time=None, conditions=()):
    """The name of each column's point."""
    used, design, _ = Sheet(sheet, columns, "counts").samples(columns, columns, time, conditions)
    assert used == columns
    return [design.points[j].name for j in design.point_of]


SAME = {
    "as it is": lambda s: s,
    "in another order": lambda s: s.sort("time").select(reversed(s.columns)),
    "with other names": lambda s: s.rename({"sample": "a", "strain": "b", "time": "c"}),
    "with the unit in the name": lambda s: s.with_columns(pl.col("time").str.head(-1)).rename(
        {"time": "Hours"}
    ),
    "with mixed units": lambda s: s.with_columns(pl.col("time").replace("1h", "60 min")),
    "with two lanes a sample": lambda s: pl.concat([s.with_columns(lane=j) for j in (1, 2)]),
    "with files for names": lambda s: s.with_columns(sample="bam/" + pl.col("sample") + ".bam"),
    "in capitals": lambda s: s.with_columns(pl.col("sample").str.to_uppercase()),
    "with two spellings": lambda s: s.with_columns(s["strain"].clone().scatter(13, "WT ")),
    "with more columns": lambda s: s.with_columns(
        group=pl.col("strain") + pl.col("time"),
        genotype=pl.col("strain") + "/",
        batch="b" + pl.col("replicate").cast(str),
        operator=pl.col("replicate").replace_strict({1: "Ann", 2: "Bo"}),
        RIN=pl.int_range(24) % 5 + 5.5,
    ),
}


@pytest.mark.parametrize("change", SAME)
def test_a_sheet_as_people_write_it(experiment, change):
    assert points(SAME[change](experiment.sheet), experiment.names) == 2 * POINTS


@pytest.mark.parametrize("spelling", ["/data/{}/Aligned.out.bam", "{}.sorted.bam", "X1.{}"])
def test_columns_may_be_named_after_files(experiment, spelling):
    assert points(experiment.sheet, list(map(spelling.format, experiment.names))) == 2 * POINTS


def test_columns_can_be_named(experiment):
    sheet, names = experiment.sheet, experiment.names
    assert points(sheet, names, "TIME", ["none"])[5:7] == ["24 h", "0 h"]
    assert points(sheet, names, None, ["strain,replicate"])[-1] == "ko 2 24 h"


def test_what_else_divides_the_replicates_is_named(experiment):
    sheet, names = experiment.sheet.rename({"replicate": "pH"}), experiment.names
    notes = Sheet(sheet, names, "counts").samples(names, names, None, ()).notes
    assert str(notes[-1]) == "Averaged over: pH. To keep one apart, use --condition."


def test_none_may_be_a_treatment(experiment):
    sheet = experiment.sheet.with_columns(pl.col("strain").replace("wt", "None"))
    assert points(sheet, experiment.names)[5:7] == ["None 24 h", "ko 0 h"]


def test_stages_keep_the_sheets_order():
    sheet = pl.DataFrame({"id": ["c", "a", "b"], "stage": ["egg", "larva", "adult"]})
    _, design, _ = Sheet(sheet, [*"abc"], "counts").samples([*"abc"], [*"abc"], None, ())
    assert (design.timeline.labels, design.point_of) == (("egg", "larva", "adult"), [1, 2, 0])


FAULTS = {
    "no column of numbers for wt_9h_r1, and table3.csv has no row for wt_1h_r1": lambda s: (
        s.with_columns(pl.col("sample").replace("wt_1h_r1", "wt_9h_r1"))
    ),
    "has no row for ko_8h_r2, ko_24h_r2. To leave columns out": lambda s: s.head(-2),
    "holds the names of table1.csv's samples, which are: wt_0h_r1": lambda s: s.select(
        sample="GSM" + pl.int_range(24).cast(str), x=7
    ),
    "gives no 'time' for wt_2h_r1": lambda s: s.with_columns(s["time"].clone().scatter(2, None)),
    "gives more than one 'time' for wt_0h_r1": lambda s: s.vstack(
        s.head(1).with_columns(time=pl.lit("3h"))
    ),
    "the time is not to be found": lambda s: s.drop("time"),
    "the time could be any of time, day": lambda s: s.with_columns(day="replicate"),
    "the condition could be any of a, b": lambda s: s.rename({"strain": "a"}).with_columns(
        b=pl.col("replicate").replace_strict({1: "Ann", 2: "Bo"})
    ),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_sheet_at_fault_is_refused_by_name(refusal, experiment, message):
    sheet = FAULTS[message](experiment.sheet)
    assert message in refusal("cluster", experiment.counts, "--samples", sheet)


def test_ignored_samples_may_be_in_the_sheet_or_not(run, experiment):
    words = "--samples", experiment.sheet.head(-1), "--ignore", "ko*", "-k", 4
    assert run("cluster", experiment.counts, *words).csv("centers").columns[1:3] == ["0 h", "1 h"]


def test_tissues_stand_in_for_times():
    columns, tissues = [f"s{j}" for j in range(6)], ["liver", "brain", "kidney"] * 2
    sheet = pl.DataFrame({"sample": columns, "Tissue": tissues, "lane": [1, 1, 1, 2, 2, 2]})
    assert points(sheet, columns) == tissues
