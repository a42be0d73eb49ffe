"""Each kind of source, and the files that must be refused."""

import bz2
import csv
import gzip
import io
import lzma
import pickle
from datetime import date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter

from softmeans.io.outputs import write_csv
from softmeans.io.tables import ReadOptions, read_table

FRAME = pl.DataFrame({"id": ["001", "002", "003"], "x": [1.5, None, -3.0], "n": [1, 2, 3]})
ROWS = FRAME.rows()


def saved(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def workbook(**sheets):
    def write(file):
        with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)

    return saved(write)


BINARY = {
    "data.xlsx": workbook(data=[FRAME.columns, *ROWS]),
    "data.parquet": saved(FRAME.write_parquet),
    "data.npy": saved(lambda file: np.save(file, np.eye(30))),
}


@pytest.mark.parametrize("data", [FRAME.write_csv().encode(), *list(BINARY.values())[:2]], ids=len)
def test_files_and_standard_input(read, monkeypatch, data):
    assert read(data, "a [1]*.dat").values.rows() == ROWS
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert read_table("-").values.rows() == ROWS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_an_accent_late_in_the_file_is_read(read, encoding):
    text = "name,x\n" + "plain,1\n" * 50_000 + "Société Générale,2\n"
    values = read(text.encode(encoding)).values
    assert (values.columns[0], values["name"][-1]) == ("name", "Société Générale")


def test_the_encoding_can_be_given(read):
    data = "name,x\nЩит,1\n".encode("cp866")
    assert read(data, encoding="cp866").values["name"][0] == "Щит"
    with pytest.raises(ValueError, match=r"not all utf-8 text.*--encoding"):
        read(data, encoding="utf-8")


def test_workbook_cells_keep_their_values(read):
    rows = [["x", "day", "mixed"], [1.5e-12, date(2024, 2, 1), "2,5"], [1 / 3, None, 1.234]]
    values = read(workbook(data=[[], *rows, [2, None, 4]]), "a.xlsx").values
    assert values["x"].to_list() == [1.5e-12, 1 / 3, 2]
    assert values["day"][0] == datetime(2024, 2, 1)
    assert values["mixed"].to_list() == [2.5, 1.234, 4]


def test_choosing_a_sheet(read):
    data = workbook(Notes=[["Read me"]], Data=[FRAME.columns, *ROWS], Old=[["a"], [1]], Blank=[])
    assert read(data).values.rows() == ROWS
    assert "--sheet" in str(read(data).notes[0])
    assert read(data, sheet="old").values.columns == read(data, sheet="3").values.columns == ["a"]
    with pytest.raises(ValueError, match=r"no sheet 'New'.*'Notes', 'Data'"):
        read(data, sheet="New")
    with pytest.raises(ValueError, match="empty"):
        read(data, sheet="Blank")


def test_a_far_cell_is_refused_unless_it_is_only_a_format(read):
    def with_far_cell(value):
        def write(file):
            with xlsxwriter.Workbook(file) as book:
                sheet = book.add_worksheet()
                sheet.write_column("A1", ["x", 1, 2])
                sheet.write("XFD1048576", value, book.add_format({"bold": True}))

        return saved(write)

    assert read(with_far_cell(None)).values.shape == (2, 1)
    with pytest.raises(ValueError, match="out to XFD1048576"):
        read(with_far_cell("oops"))


def test_spss_labels_and_user_missing_values(tmp_path):
    frame = pd.DataFrame({"sex": [1, 2, 9], "income": [10, 999, 30], "agree": [1, 3, 5.0]})
    pyreadstat.write_sav(
        frame,
        tmp_path / "a.sav",
        variable_value_labels={"sex": {1: "m", 2: "f", 9: "refused"}, "agree": {1: "no", 5: "yes"}},
        missing_ranges={"sex": [9], "income": [999]},
    )
    values = read_table(tmp_path / "a.sav").values
    assert values.rows() == [("m", 10, 1), ("f", None, 3), (None, 30, 5)]


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "u1", ">i4", "U3"])
def test_arrays(read, dtype):
    array = np.arange(6).reshape(3, 2).astype(dtype)
    table = read(saved(lambda file: np.save(file, array)), "a.npy")
    assert table.values.to_dict(as_series=False) == {"column_1": [0, 2, 4], "column_2": [1, 3, 5]}
    assert read_table(array[:, 0]).values.shape == (3, 1)


def test_pandas_types():
    frame = pd.DataFrame(
        {
            "gaps": pd.array([1, None], "Int64"),
            "code": pd.Categorical([1, 2]),
            "flag": [True, False],
            "money": ["$1,200.50", None],
            "when": pd.to_datetime(["2024-02-01", None]).tz_localize("Asia/Tokyo"),
            "big": [2**60 + 1, 2],
            7: [np.inf, np.nan],
        },
        index=pd.Index(["a", "b"], name="gene"),
    )
    table = read_table(frame)
    assert table.values.columns == ["gene", *map(str, frame.columns)]
    assert table.values.rows() == [
        ("a", 1, "1", "true", 1200.5, datetime(2024, 2, 1), str(2**60 + 1), None),
        ("b", None, "2", "false", None, None, "2", None),
    ]


def test_a_frame_keeps_every_row():
    frame = pl.DataFrame({"a": ["x", None, "y", "Total"], "b": [1, None, 2, 3], "c": [[1]] * 4})
    assert read_table(frame.lazy()).values.height == 4


@pytest.mark.parametrize("name", BINARY)
@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: b"a,b\n1,2"])
def test_damaged_files_are_refused(read, name, damage):
    with pytest.raises(ValueError, match=f"Cannot read {name}. It is not a readable"):
        read(damage(BINARY[name]), name)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("\n \n", "empty"),
        ("\ufeff", "empty"),
        (",,\n,,\n", "empty"),
        ("a,b\n", "no rows"),
        ("a,b,c\n1,2,3\n4,5", "middle of row 3"),
        ("a,b,c\nAnn,2,3\nBo,1,1\nC", "middle of row 4"),
        ('a,b\n1,2\n3,"cut', "Row 3 has a quote"),
        ("a,b\n1,2\n3,4\n5,6,7\n8,9\n", "Row 4 has 3 cells"),
        ("name,x\nBo, Al,1\nCy,2\nDi,3\n", "Row 2 has 3 cells"),
        ('[{"a": 1}, {"a": 2}]', "JSON"),
        ("<!DOCTYPE html>\n<p>1,2", "HTML"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table"),
        (pickle.dumps(np.eye(9)), "not a table"),
        (b"$FL2@(#) SPSS DATA FILE", "not a readable SPSS"),
        (saved(lambda file: np.save(file, np.array([{}]))), "not a readable NumPy"),
        (saved(lambda file: np.save(file, np.zeros((2, 2, 2)))), r"\(2, 2, 2\)"),
        (saved(lambda file: np.save(file, np.zeros((2, 100_001), "u1"))), "limit is 100,000"),
        ("1," * 100_001, "limit is 100,000"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_unusable_files_are_refused(read, content, message):
    with pytest.raises(ValueError, match=f"Cannot read data.csv.*{message}"):
        read(content)


@pytest.mark.parametrize(
    "option", [{"header_row": -1}, {"separator": "::"}, {"encoding": "hex"}, {"decimal": ","}]
)
def test_bad_options_are_refused(option):
    with pytest.raises(ValueError, match=next(iter(option)).replace("_", "-")):
        ReadOptions(**option)


def test_the_output_has_the_rows_own_cells(read, tmp_path, small_blocks):
    rows = [[f"{i:05}", "=1+2", "-1.50", f"{i}"] for i in range(9000)]
    body = "".join(";".join(row) + "\n" for row in rows)
    table = read(f"Title\n\nid;@x;y;Cluster\n{body}\nTotal;;-13500;\n")
    write_csv(tmp_path / "out.csv", table.joined(pl.DataFrame({"cluster": range(9000)})))
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        header, *written = csv.reader(file)
    assert header == ["id", "'@x", "y", "Cluster_input", "cluster"]
    assert written == [[code, "'=1+2", y, i, i] for code, _, y, i in rows]


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_compressed_tables_open(read, module):
    data = module.compress(FRAME.write_csv().encode())
    assert read(data, "data.csv.gz").values.rows() == ROWS
    with pytest.raises(ValueError, match="cut short"):
        read(data[:-12], "data.csv.gz")


def test_the_note_on_an_encoding_shows_a_word_as_it_was_read(read):
    table = read(("city,x\n" + "男,1\n女,2\n" * 9).encode("gbk"))
    assert f"'{table.values['city'][0]}'" in str(table.notes[0])


@pytest.mark.parametrize("address", ["CQ1048576", "XFD3000", "E900000"])
def test_a_stray_cell_is_named_and_spoils_only_its_own_sheet(read, address):
    def write(file):
        with xlsxwriter.Workbook(file) as book:
            book.add_worksheet().write_column("A1", ["x", *range(50)])
            book.add_worksheet().write(address, "oops")

    assert read(saved(write)).values.shape == (50, 1)
    with pytest.raises(ValueError, match=f"out to {address}"):
        read(saved(write), sheet="2")


def test_merged_and_hidden_cells(read):
    def write(file):
        with xlsxwriter.Workbook(file) as book:
            sheet = book.add_worksheet()
            sheet.merge_range("B1:D1", "Sales")
            sheet.write_row("B3", ["region", "x", "helper"])
            sheet.merge_range("B4:B6", "north")
            sheet.merge_range("B7:B8", "south")
            sheet.write_column("C4", [612, 21.249, 3, 4, 5])
            sheet.write_column("D4", [5, 4, 3, 2, 1])
            sheet.set_row(4, options={"hidden": True})
            sheet.set_column("D:D", options={"hidden": True})

    table = read(saved(write))
    assert table.values["region"].to_list() == ["north"] * 3 + ["south"] * 2
    assert (table.values["x"][1], table.doubts) == (21.249, {})
    assert all(words in " ".join(map(str, table.notes)) for words in ["hides row 5", "'helper'"])


@pytest.mark.parametrize(("measure", "first"), [("scale", 1), ("ordinal", 1), ("nominal", "no")])
def test_spss_measures_say_what_labelled_codes_are(tmp_path, measure, first):
    about = {
        "variable_value_labels": {"q": {1: "no", 2: "yes"}},
        "variable_measure": {"q": measure},
    }
    pyreadstat.write_sav(pd.DataFrame({"q": [1.0, 2]}), tmp_path / "a.sav", **about)
    assert read_table(tmp_path / "a.sav").values["q"][0] == first


def test_what_pandas_adds_to_parquet(read):
    pytest.importorskip("pyarrow")
    frame = pd.DataFrame(
        {
            "month": pd.period_range("2024-02", periods=2, freq="M"),
            "quarter": pd.period_range("2024Q2", periods=2, freq="Q"),
            "east": pd.to_datetime(["2024-02-01 10:00+05:30", None]),
            "west": pd.to_datetime(["2024-02-01 10:00-03:30", None]),
            "band": pd.interval_range(0, 2),
        },
        index=[7, 3],
    )
    frame = pd.concat([frame, frame])
    table = read(saved(frame.to_parquet), "a.parquet")
    days = [datetime(2024, 2, 1), datetime(2024, 4, 1), *[datetime(2024, 2, 1, 10)] * 2]
    assert list(table.values.row(0)[:4]) == days
    assert table.values["band"].n_unique() == 2
    assert table.declared.index == ["__index_level_0__"]


@pytest.mark.parametrize("form", ["list", "array", "pandas"])
def test_a_column_of_vectors_gives_a_column_for_each_coordinate(read, form):
    vectors = [[1.0, 2, 3], None, [4.0, 5, 6]]
    if form == "pandas":
        table = read_table(pd.DataFrame({"e": [v and np.array(v) for v in vectors]}))
    else:
        dtype = pl.List(pl.Float32) if form == "list" else pl.Array(pl.Float32, 3)
        table = read(saved(pl.Series("e", vectors, dtype).to_frame().write_parquet), "a.parquet")
    assert table.values.rows() == [(1, 2, 3), (None,) * 3, (4, 5, 6)]
    assert table.declared.vectors == dict.fromkeys(["e_1", "e_2", "e_3"], "e")


def test_the_keys_of_folders_stay_as_they_are_written(tmp_path):
    for key in ["007", "010", "a%2Fb", "__HIVE_DEFAULT_PARTITION__"]:
        (tmp_path / f"store={key}").mkdir()
        pl.DataFrame({"x": [1]}).write_parquet(tmp_path / f"store={key}" / "0.parquet")
    assert set(read_table(tmp_path).values["store"]) == {"007", "010", "a/b", None}


def test_the_code_for_no_opinion_on_an_spss_scale_is_a_gap(tmp_path):
    labels = {"q": {1: "low", 5: "high", 6: "Don't know"}}
    about = {"variable_value_labels": labels, "variable_measure": {"q": "ordinal"}}
    pyreadstat.write_sav(pd.DataFrame({"q": [1.0, 6, 5]}), tmp_path / "a.sav", **about)
    assert read_table(tmp_path / "a.sav").values["q"].to_list() == [1, None, 5]


@pytest.mark.parametrize("seed", range(12))
def test_any_cells_read_alike_from_a_workbook_and_from_text(read, seed):
    rng = np.random.default_rng(seed)
    words = ["", "NA", "10+", "<1", "yes", "Total", "2024-02-01", "a b", "12%", "*", "^a$", "_"]
    columns = [rng.choice(words, 3).tolist(), range(100), [0.25, 7.5, -3.125]]
    rows = [[rng.choice(columns[j % 3]).item() for j in range(4)] for _ in range(12)]
    rows = [["kind", "n", "x", "other"]] * (seed % 2) + rows
    text = "".join("\t".join(map(str, row)) + "\n" for row in rows)
    assert read(workbook(only=rows), "a.xlsx").values.equals(read(text).values)


@pytest.mark.parametrize("largest", [1.7976931348623157e308, -1e308, np.inf])
def test_the_largest_float_is_a_gap(read, largest):
    frame = pl.DataFrame({"depth": [*np.arange(30) / 4, largest, largest]})
    for table in (read_table(frame), read(frame.write_csv())):
        assert table.values["depth"].null_count() == 2
        assert "read as a gap" in str(table.notes[0])
