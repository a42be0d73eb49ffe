"""Applying a column's type to its cells. No cell's value depends on any other cell."""

from contextlib import suppress
from typing import NamedTuple

import polars as pl

from softmeans.io.tables.cells.dates import DATE_TYPE, parse_dates
from softmeans.io.tables.cells.numbers import finite, parse_numbers
from softmeans.io.tables.cells.words import GAP, parse_words, trim, without
from softmeans.io.tables.schema import ColumnType

_NOWHERE = pl.Series(dtype=pl.UInt32)


class Converted(NamedTuple):
    """``unreadable`` holds the positions of cells that became gaps without being marked as such."""

    values: pl.Series
    unreadable: pl.Series
    merged_spellings: list[list[str]]


def convert(cells: pl.Series, column: ColumnType) -> Converted:
    """Cells of any type, from a whole column or a batch of it, as Float64, Datetime or String."""
    if column.kind == "numbers" and (cells.dtype.is_numeric() or cells.dtype == pl.Boolean):
        floats = cells.cast(pl.Float64)
        values = finite(floats)
        wild = values.null_count() > floats.null_count()
        unreadable = (values.is_null() & floats.is_not_nan()).arg_true() if wild else _NOWHERE
        return Converted(_without_codes(values, column.missing), unreadable, [])
    if column.kind == "dates" and cells.dtype in (pl.Date, pl.Datetime):
        local = cells if cells.dtype == pl.Date else cells.dt.replace_time_zone(None)
        return Converted(local.cast(DATE_TYPE), _NOWHERE, [])
    text = without(spelled(cells), column.missing)
    if column.kind == "text":
        values, merged = parse_words(text, column.words or ())
        return Converted(values, _NOWHERE, merged)
    if column.kind == "numbers":
        values = parse_numbers(text, column)
    else:
        values = parse_dates(text, column.date_order or "dmy")
    lost = (values.is_null() & text.is_not_null()).arg_true()
    values = _without_codes(values, column.missing) if column.kind == "numbers" else values
    return Converted(values, lost.filter(~text.gather(lost).str.contains(GAP)), [])


def spelled(cells: pl.Series) -> pl.Series:
    """Cells as trimmed text. A code is the same whether a file stores it as 3, 3.0 or "3"."""
    text = cells.cast(pl.String)
    return text.str.strip_suffix(".0") if cells.dtype.is_float() else trim(text)


def _without_codes(values: pl.Series, missing: tuple[str, ...]) -> pl.Series:
    for code in missing:
        with suppress(ValueError):
            values = values.set((values == float(code)).fill_null(False), None)
    return values
