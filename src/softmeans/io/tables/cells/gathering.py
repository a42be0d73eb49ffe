"""Collecting a table's rows, with plain numbers stored as floats as soon as they are read."""

import polars as pl

from softmeans.io.tables.cells.numbers import EITHER_MARK, finite, with_points
from softmeans.io.tables.cells.words import GAP, PADDING
from softmeans.io.tables.formats.sheet import spread
from softmeans.io.tables.locate.rows import ROW, DataRows
from softmeans.io.tables.options import Decimal

Marks = dict[str, Decimal | None]

# Codes such as 00123 and +4930123456, and digits past a float's precision, need a closer look.
CODE = r"^\s*(0\d+|\+\d{9,}|\d{16,})\s*$"


def gather(rows: DataRows, as_text: set[str]) -> tuple[pl.DataFrame, Marks]:
    """All the data rows, and the columns of text that were turned into floats on the way.

    These hold nothing but bare numbers and gaps. Floats take half the memory of text or less,
    and need no more work. Each comes with the decimal mark that it showed; one that showed none
    was read with a point. Columns in ``as_text`` stay as they are.
    """
    parts: list[pl.DataFrame] = []
    plain: Marks = {}
    # Columns that stopped being plain after their first cells had been converted.
    spoiled: list[str] = []
    for batch in rows.batches():
        if not parts:
            plain = _marks(batch.drop(as_text).select(pl.col(pl.String)))
        floats = _plain_floats(batch, plain)
        if parts:
            spoiled += [key for key in plain if key not in floats]
        plain = {key: plain[key] for key in floats}
        parts.append(pl.DataFrame([floats.get(cells.name, cells) for cells in batch]))
    gathered = pl.concat([part.drop(spoiled) for part in parts])
    return with_text(gathered, rows, spoiled), plain


def with_text(gathered: pl.DataFrame, rows: DataRows, keys: list[str]) -> pl.DataFrame:
    """``gathered`` with the columns ``keys`` read again, as text."""
    if not keys:
        return gathered
    return gathered.with_columns(pl.concat(batch[[ROW, *keys]] for batch in rows.batches()))


def _marks(cells: pl.DataFrame) -> Marks:
    """The columns that may be plain, judged by a sample."""
    if cells.is_empty():
        return {}
    sample = pl.concat(cells[spread(cells.height, 200)].get_columns(), rechunk=True).fill_null("")

    def count(pattern: str) -> list[int]:
        return sample.str.contains(pattern).to_numpy().reshape(cells.width, -1).sum(axis=1).tolist()

    counts = map(count, [CODE, r"\.\d", r",\d", EITHER_MARK.replace("^", r"^\s*[+-]?", 1)])
    marks: Marks = {}
    for key, codes, points, commas, either in zip(cells.columns, *counts, strict=True):
        shown = 5 * either < 4 * (points + commas)
        if not codes:
            marks[key] = None if not shown else "comma" if commas > points else "point"
    return marks


def _plain_floats(batch: pl.DataFrame, marks: Marks) -> dict[str, pl.Series]:
    if not marks:
        return {}
    cells = batch[list(marks)]
    commas = pl.col([key for key, mark in marks.items() if mark == "comma"])
    pointed = cells.with_columns(with_points(commas))
    converted = pointed.select(pl.all().cast(pl.Float64, strict=False))
    plain = {}
    for text, floats in zip(pointed, converted, strict=True):
        if finite(floats).null_count() > text.null_count():
            floats = finite(text.str.strip_chars(PADDING).cast(pl.Float64, strict=False))
            others = cells[text.name].filter(floats.is_null())
            if not floats.count() or not others.str.strip_chars(PADDING).str.contains(GAP).all():
                continue
        plain[floats.name] = floats
    return plain
