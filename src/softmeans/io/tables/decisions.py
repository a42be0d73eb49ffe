"""Deciding the type of every column of a table, and saying what was decided."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import polars as pl

from softmeans.io.tables.columns import ColumnType, Survey, convert
from softmeans.io.tables.dates import parse_dates
from softmeans.io.tables.grid import TableError
from softmeans.io.tables.layout import ROW
from softmeans.io.tables.numbers import NumberStyle, NumberSurvey, first_ambiguous
from softmeans.io.tables.options import DateOrder, Decimal, ReadOptions
from softmeans.io.tables.words import listed, quoted, rows_named, trim

_NOTES_OF_A_KIND = 6
_DECIMAL_COMMA = "with a decimal comma"


class Decisions:
    """The ``types`` of the columns of ``cells``, and their converted ``values``.

    What a column's cells leave open is settled by ``options``, then by the other columns, then
    by ``usual``. ``doubts`` holds a message for each column of dates that is still ambiguous.
    """

    def __init__(
        self,
        cells: pl.DataFrame,
        names: dict[str, str],
        surveys: dict[str, Survey],
        options: ReadOptions,
        usual: ReadOptions,
        point_implied_by: str,
    ) -> None:
        self.names = names
        self._cells, self._options, self._usual = cells, options, usual
        self._point_implied_by = point_implied_by
        self._notes: dict[str, list[str]] = defaultdict(list)
        self._dressed: dict[str, list[str]] = defaultdict(list)
        self.doubts: dict[str, str] = {}
        self._decimals = {survey.decimal for survey in surveys.values()} - {None}
        orders = {
            key: _order_shown(trim(cells[key]))
            for key, survey in surveys.items()
            if survey.kind == "dates" and cells[key].dtype == pl.String
        }
        self.settled = replace(
            options,
            decimal=options.decimal or _only(self._decimals),
            date_order=options.date_order or _only({order for order, _ in orders.values()}),
        )
        self.types = {key: ColumnType(survey.kind) for key, survey in surveys.items()}
        for key, survey in surveys.items():
            if survey.kind == "numbers" and survey.numbers:
                self.types[key] = ColumnType("numbers", self._style(key, survey.numbers))
            elif survey.kind == "dates" and cells[key].dtype.is_numeric():
                self._dressed["as dates, not as amounts"].append(key)
            elif survey.decimal == "comma":
                self.types[key] = ColumnType("numbers", NumberStyle("comma"))
                self._dressed[_DECIMAL_COMMA].append(key)
            elif key in orders:
                self.types[key] = ColumnType("dates", date_order=self._order(key, *orders[key]))
            elif survey.mixed:
                self._note("mixed", key, "mixes numbers with much else, so it is read as text.")
        self.values = pl.DataFrame({key: self._convert(key) for key in surveys})

    def _style(self, key: str, numbers: NumberSurvey) -> NumberStyle:
        decimal = self._options.decimal or numbers.decimal or self.settled.decimal
        if decimal is None and numbers.ambiguous:
            decimal = self._last_resort(key)
        if decimal == "comma" and (numbers.decimal or numbers.ambiguous):
            self._dressed[_DECIMAL_COMMA].append(key)
        if numbers.signs:
            self._dressed[f"as numbers, without {listed(numbers.signs)}"].append(key)
        if len(numbers.signs) > 1:
            self._note("signs", key, f"mixes {listed(numbers.signs)}; nothing was converted.")
        return NumberStyle(decimal or "point", numbers.unit, numbers.fractions)

    def _last_resort(self, key: str) -> Decimal:
        """The mark of an earlier file or the one that the format implies, unless they differ."""
        cells = trim(self._cells[key])
        position = first_ambiguous(cells)
        mark = "," if "," in cells[position] else "."
        implied = "point" if mark in self._point_implied_by else None
        if not self._decimals and (decimal := _only({self._usual.decimal, implied})):
            if decimal == "point" and mark == ",":
                self._dressed["with commas as thousands marks (see --decimal)"].append(key)
            return decimal
        raise TableError(
            f"{self._cell(key, position)} could have a decimal mark or a thousands mark. "
            "Use --decimal point or --decimal comma."
        )

    def _order(self, key: str, shown: DateOrder | None, open_at: int | None) -> DateOrder:
        order = self._options.date_order or shown or self.settled.date_order
        order = order or self._usual.date_order
        if order is None and open_at is not None:
            self.doubts[self.names[key]] = (
                f"{self._cell(key, open_at)} could have its day or its month first. "
                "Use --date-order dmy or --date-order mdy."
            )
        return order or "dmy"

    def _convert(self, key: str) -> pl.Series:
        values, unreadable, merged = convert(self._cells[key], self.types[key])
        if len(unreadable):
            rows = rows_named(self._cells[ROW].gather(unreadable).to_list())
            example = quoted(self._cells[key][unreadable[0]])
            kind = self.types[key].kind
            self._note("gaps", key, f"holds {kind}, so {example} in {rows} is read as a gap.")
        if merged:
            example = listed([quoted(word) for word in merged[0]])
            self._note("spellings", key, f"has spellings, like {example}, that are read as one.")
        return values

    def _cell(self, key: str, position: int) -> str:
        place = f"In row {self._cells[ROW][position]}, column {quoted(self.names[key])}"
        return f"{place}, {quoted(self._cells[key][position])}"

    def _note(self, topic: str, key: str, text: str) -> None:
        self._notes[topic].append(f"Column {quoted(self.names[key])} {text}")

    def notes(self) -> list[str]:
        lines = [
            f"Read {listed([quoted(self.names[key]) for key in keys])} {how}."
            for how, keys in self._dressed.items()
        ]
        for notes in [*self._notes.values(), list(self.doubts.values())]:
            lines += notes[:_NOTES_OF_A_KIND]
            if len(notes) > _NOTES_OF_A_KIND:
                lines.append(f"The like holds for {len(notes) - _NOTES_OF_A_KIND:,} more columns.")
        return lines


def _only(choices: Iterable[Any]) -> Any:
    found = [choice for choice in choices if choice is not None]
    return found[0] if len(found) == 1 else None


def _order_shown(cells: pl.Series) -> tuple[DateOrder | None, int | None]:
    """The order that reads more of the cells, and the first cell whose date depends on it."""
    distinct = cells.unique(maintain_order=True)
    distinct = distinct.filter(distinct.str.contains(r"^\D*\d\d?[-/ ]\d"))
    day_first, month_first = parse_dates(distinct, "dmy"), parse_dates(distinct, "mdy")
    if day_first.count() != month_first.count():
        return ("dmy" if day_first.count() > month_first.count() else "mdy"), None
    differing = distinct.filter(day_first != month_first)
    return None, (cells.index_of(differing[0]) if len(differing) else None)
