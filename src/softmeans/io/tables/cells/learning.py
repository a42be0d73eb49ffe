"""Settling the type of every column of a table, and saying what was settled."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace

from softmeans.io.tables.cells.converting import convert, spelled
from softmeans.io.tables.cells.dates import order_shown
from softmeans.io.tables.cells.evidence import Evidence
from softmeans.io.tables.cells.numbers import NumberEvidence, first_ambiguous
from softmeans.io.tables.cells.words import trim, words_like_gaps
from softmeans.io.tables.formats.sheet import Sheet
from softmeans.io.tables.locate.rows import ROW
from softmeans.io.tables.notes import Note, listed, on_rows, quoted
from softmeans.io.tables.options import DateOrder, Decimal, ReadOptions
from softmeans.io.tables.schema import ColumnType, Schema

_DECIMAL_DOUBT = (
    "could have a decimal mark or a thousands mark. Use --decimal point or --decimal comma."
)
_DATE_DOUBT = "could have its day or its month first. Use --date-order dmy or --date-order mdy."


class TypedColumns:
    """The ``types`` of the columns of ``cells`` and their converted ``values``, by key.

    A type is settled by ``options``, then by the ``known`` schema, the column's own cells, the
    other columns and the format. ``doubts`` has a message for each column that is still ambiguous.
    """

    def __init__(
        self,
        cells: pl.DataFrame,
        names: dict[str, str],
        evidence: dict[str, Evidence],
        sheet: Sheet,
        options: ReadOptions,
        known: Schema,
    ) -> None:
        self.names = names
        self.notes: list[Note] = []
        self.doubts: dict[str, str] = {}
        self._cells, self._sheet, self._options = cells, sheet, options
        self._is_saved_alike = known.separator == sheet.separator
        self._decimals = {column.decimal for column in evidence.values()} - {None}
        self._orders = {
            key: order_shown(trim(cells[key]))
            for key, column in evidence.items()
            if column.kind == "dates" and cells[key].dtype == pl.String
        }
        self.types = {
            key: self._type(key, column, known.columns.get(key) or ColumnType(column.kind))
            for key, column in evidence.items()
        }
        self.values = pl.DataFrame({key: self._convert(key) for key in evidence})

    def _type(self, key: str, evidence: Evidence, known: ColumnType) -> ColumnType:
        known = replace(known, missing=evidence.missing)
        if known.kind == "numbers":
            return self._number_type(key, evidence, known)
        if known.kind == "dates":
            if self._cells[key].dtype.is_numeric():
                self._note_read(key, "as dates, not as amounts")
            return replace(known, date_order=self._date_order(key, known.date_order))
        if evidence.mixed:
            text = "Column $column mixes numbers with much else, so it is read as text."
            self.notes.append(Note(text, column=self.names[key]))
        if known.words is None:
            return replace(known, words=words_like_gaps(spelled(self._cells[key])))
        return known

    def _number_type(self, key: str, evidence: Evidence, known: ColumnType) -> ColumnType:
        if (numbers := evidence.numbers) is None:
            if evidence.decimal == "comma":
                self._note_read(key, "with a decimal comma")
            # The cells are floats already, so this is only for the rows to come.
            decimal = self._options.decimal or evidence.decimal or _only(self._decimals)
            first = self._cells[key].head(100).cast(pl.Float64).to_numpy()
            decimal = decimal or ("point" if (first > np.floor(first)).any() else None)
            return replace(known, decimal=decimal, unit=known.unit or "")
        if numbers.signs:
            self._note_read(key, f"as numbers, without {listed(numbers.signs)}")
        if len(numbers.signs) > 1:
            text = "Column $column mixes $items; nothing was converted."
            self.notes.append(Note(text, numbers.signs, column=self.names[key]))
        if numbers.bounded.any():
            self._note_read(key, "with each limit, such as <0.01 or 10+, as that number")
        shown = numbers.fractions if "%" in numbers.signs else None
        return replace(
            known,
            decimal=self._decimal(key, numbers, known.decimal),
            unit=numbers.unit if known.unit is None else known.unit,
            fractions=shown if known.fractions is None else known.fractions,
        )

    def _decimal(self, key: str, numbers: NumberEvidence, known: Decimal | None) -> Decimal | None:
        """None if no cell has a mark, so that a later file must show its own."""
        if key in self._sheet.pointed:
            return "point"
        shown = numbers.decimal or _only(self._decimals)
        decimal = self._options.decimal or shown or known
        cells = trim(self._cells[key])
        if not self._options.decimal and (position := first_ambiguous(cells)) is not None:
            if known and self._is_saved_alike:
                decimal = known if numbers.decimal in (None, known) else None
            elif not shown:
                decimal = self._by_format(key, "," in cells[position], numbers, known)
            if decimal is None:
                self._doubt(key, position, _DECIMAL_DOUBT)
        if decimal == "comma" and cells.str.contains("[.,]").any():
            self._note_read(key, "with a decimal comma")
        return decimal

    def _by_format(
        self, key: str, has_comma: bool, numbers: NumberEvidence, known: Decimal | None
    ) -> Decimal | None:
        """The mark where no cell tells. Semicolons separate cells where it is usually a comma."""
        separator = self._sheet.separator
        if self._decimals:
            return None
        if separator == ";":
            return None if has_comma and known == "point" else known
        if has_comma and separator != ",":
            return known
        if numbers.hints_at_thousands and known:
            return known
        if numbers.hints_at_thousands or known == "comma":
            return None
        if has_comma:
            self._note_read(key, "with commas as thousands marks (see --decimal)")
        return "point"

    def _date_order(self, key: str, known: DateOrder | None) -> DateOrder | None:
        if self._options.date_order or key not in self._orders:
            return self._options.date_order or known
        shown, position = self._orders[key]
        order = known or shown or _only({order for order, _ in self._orders.values()})
        if position is not None and (order is None or shown not in (None, order)):
            self._doubt(key, position, _DATE_DOUBT)
        return shown or order

    def _convert(self, key: str) -> pl.Series:
        column, name = self.types[key], self.names[key]
        values, unreadable, merged = convert(self._cells[key], column)
        if column.kind == "numbers" and column.fractions is None:
            # No cell had a percent sign. A later one is read on the scale of these.
            largest: Any = values.max()
            self.types[key] = replace(column, fractions=largest is not None and largest <= 1)
        if len(unreadable):
            text = f"Column $column holds {column.kind}, so $example in $rows is read as a gap."
            rows, example = self._cells[ROW].gather(unreadable), self._cells[key][unreadable[0]]
            self.notes.append(on_rows(text, rows.to_list(), name, example, warns=True))
        if merged:
            text = "Column $column has spellings, like $items, that are read as one."
            self.notes.append(Note(text, list(dict.fromkeys(map(quoted, merged[0]))), column=name))
        return values

    def _doubt(self, key: str, position: int, doubt: str) -> None:
        place = f"In row {self._cells[ROW][position]}, column {quoted(self.names[key])}"
        self.doubts[self.names[key]] = f"{place}, {quoted(self._cells[key][position])} {doubt}"

    def _note_read(self, key: str, how: str) -> None:
        self.notes.append(Note(f"Read $items {how}.", [quoted(self.names[key])]))


def _only(choices: Iterable[Any]) -> Any:
    found = [choice for choice in choices if choice is not None]
    return found[0] if len(found) == 1 else None
