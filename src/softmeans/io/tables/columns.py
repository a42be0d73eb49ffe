"""What a column holds (numbers, dates or text), and converting its cells to that."""

from typing import Literal, NamedTuple

import polars as pl

from softmeans.io.tables.dates import DATE, DATE_TYPE, parse_dates
from softmeans.io.tables.grid import spread
from softmeans.io.tables.numbers import NumberStyle, NumberSurvey, finite, parse_numbers
from softmeans.io.tables.options import DateOrder, Decimal
from softmeans.io.tables.words import ERROR, GAP, parse_words, trim

Kind = Literal["numbers", "dates", "text"]

_SAMPLE = 2000
_EXACT_INTEGERS = 2**53
# Several degrees in one cell, as hesitant data has them.
_DEGREES = r"^[{\[(]? *[01]?\.?\d+([ ,;|/]+[01]?\.\d+)+|^[{\[] *[01]?\.?\d+"


class ColumnType(NamedTuple):
    """All that it takes to convert any batch of a column's cells in the same way."""

    kind: Kind
    style: NumberStyle = NumberStyle()
    date_order: DateOrder = "dmy"


class Survey:
    """The kind of a column, judged by a sample of its cells unless the caller knows it.

    For a column of text cells, ``numbers`` tells how they spell numbers, and ``mixed`` that most
    are numbers but too many are not. ``decimal`` is the mark that the column shows, or that it
    showed before it was turned into floats.
    """

    def __init__(self, cells: pl.Series, kind: Kind | None, decimal: Decimal | None = None) -> None:
        self.decimal = decimal
        self.numbers: NumberSurvey | None = None
        self.mixed = False
        if cells.dtype != pl.String or kind in ("text", "dates"):
            self.kind = kind or _kind_of_type(cells)
            return
        cells = cells.drop_nulls()
        sample = trim(cells[spread(len(cells), _SAMPLE)])
        sample = sample.filter(~sample.str.contains(f"{GAP}|{ERROR}"))
        self.numbers = NumberSurvey(sample)
        self.kind = kind or self._kind_of_text(sample, self.numbers.readable)
        self.decimal = self.numbers.decimal if self.kind == "numbers" else None

    def _kind_of_text(self, sample: pl.Series, readable: pl.Series) -> Kind:
        good, bad = sample.filter(readable), sample.filter(~readable)
        if len(good) < len(bad):
            dated = sample.filter(sample.str.contains(DATE))
            valid = parse_dates(dated, "dmy").fill_null(parse_dates(dated, "mdy")).count()
            return "dates" if valid >= min(0.8 * len(sample), max(1, len(sample) - 2)) else "text"
        if _are_codes(good) or bad.str.contains(_DEGREES).sum() > 1:
            return "text"
        # Many bad cells are still no categories if they are a few remarks among varied numbers.
        few = len(bad) <= max(2, len(sample) / 10)
        self.mixed = not few and good.n_unique() < max(10, 5 * bad.n_unique())
        return "text" if self.mixed else "numbers"


def _kind_of_type(cells: pl.Series) -> Kind:
    if cells.dtype in (pl.Date, pl.Datetime):
        return "dates"
    if cells.dtype.is_integer() and (cells.cast(pl.Float64).abs() > _EXACT_INTEGERS).any():
        return "text"
    return "numbers" if cells.dtype.is_numeric() else "text"


def _are_codes(numbers: pl.Series) -> bool:
    """Whether digits are ids or postcodes: padded with zeros, or too long for a float."""
    if numbers.is_empty() or not numbers.str.contains(r"^\d+$").all():
        return False
    lengths = numbers.str.len_chars()
    padded = numbers.str.contains(r"^0\d\d").sum()
    one_length = lengths.n_unique() == 1
    return 2 * max(padded, (lengths > 15).sum()) > len(numbers) or (one_length and padded > 1)


class Converted(NamedTuple):
    """``unreadable`` holds the positions of cells that became gaps without being marked as such."""

    values: pl.Series
    unreadable: pl.Series
    merged_spellings: list[list[str]]


_NOWHERE = pl.Series(dtype=pl.UInt32)


def convert(cells: pl.Series, column: ColumnType) -> Converted:
    """Cells of any type, from a whole column or a batch of it, as Float64, Datetime or String."""
    if column.kind == "numbers" and (cells.dtype.is_numeric() or cells.dtype == pl.Boolean):
        floats = cells.cast(pl.Float64)
        values = finite(floats)
        wild = values.null_count() > floats.null_count()
        return Converted(values, floats.is_infinite().arg_true() if wild else _NOWHERE, [])
    if column.kind == "dates" and cells.dtype in (pl.Date, pl.Datetime):
        local = cells if cells.dtype == pl.Date else cells.dt.replace_time_zone(None)
        return Converted(local.cast(DATE_TYPE), _NOWHERE, [])
    text = trim(_spelled(cells))
    if column.kind == "text":
        values, merged = parse_words(text)
        return Converted(values, _NOWHERE, merged)
    if column.kind == "numbers":
        values = parse_numbers(text, column.style)
    else:
        values = parse_dates(text, column.date_order)
    lost = (values.is_null() & text.is_not_null()).arg_true()
    return Converted(values, lost.filter(~text.gather(lost).str.contains(GAP)), [])


def _spelled(cells: pl.Series) -> pl.Series:
    """Cells as text. A code is the same whether a file stores it as 3, 3.0 or "3"."""
    text = cells.cast(pl.String)
    return text.str.strip_suffix(".0") if cells.dtype.is_float() else text
