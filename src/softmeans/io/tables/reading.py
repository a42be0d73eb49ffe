"""`read_table`: the steps from a source to a table."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from softmeans.io.tables.cells.dates import are_numbered_dates
from softmeans.io.tables.cells.evidence import Evidence
from softmeans.io.tables.cells.gathering import gather, with_text
from softmeans.io.tables.cells.learning import TypedColumns
from softmeans.io.tables.cells.words import trim
from softmeans.io.tables.formats.opening import read_sheet, source_name
from softmeans.io.tables.formats.sheet import TableError
from softmeans.io.tables.locate.rows import ROW, DataRows
from softmeans.io.tables.locate.summaries import summary_rows
from softmeans.io.tables.names import Names
from softmeans.io.tables.notes import Note
from softmeans.io.tables.options import ReadOptions
from softmeans.io.tables.schema import ColumnType, Schema
from softmeans.io.tables.table import Table

_NOTHING_SAID, _NOTHING_KNOWN = ReadOptions(), Schema()
# Of numbers with three decimals, one in a thousand is whole by chance.
_MANY_WHOLE = 0.003
_DOUBTS_NOTED = 3


def read_table(
    source: Any,
    options: ReadOptions = _NOTHING_SAID,
    *,
    schema: Schema = _NOTHING_KNOWN,
    text: Collection[str] | bool = (),
    name: str | None = None,
    first_row: int = 1,
) -> Table:
    """Find the table in ``source`` and give each of its columns a type.

    Parameters
    ----------
    source
        A path, ``"-"`` for standard input, a pandas or Polars frame, or an array.
    options
        What the user has said about the file.
    schema
        How to read the columns that it names, whatever they hold. The table may lack some.
    text
        Columns to read as text, as `Names.select` takes them, or True for all.
    name, first_row
        What messages call the source and its first row, if it is a piece of a larger one.
    """
    name = name or source_name(source)
    try:
        sheet = read_sheet(source, options)
        rows = DataRows(sheet, options.header_row, list(schema.columns), first_row)
        return _Reading(rows, name, options, schema, text).table()
    except TableError as error:
        raise ValueError(f"Cannot read {name}. {error}") from error


class _Reading:
    """A table's ``cells`` on their way to having types. ``known`` types and codes go by key."""

    def __init__(
        self,
        rows: DataRows,
        name: str,
        options: ReadOptions,
        schema: Schema,
        text: Collection[str] | bool,
    ) -> None:
        self.rows, self.name, self.options = rows, name, options
        keys = {column: key for key, column in rows.unique_names(rows.used_keys).items()}
        names = Names(list(keys), name)
        as_text = keys if text is True else names.select(text or ())
        types = {keys[column]: ColumnType("text") for column in as_text}
        types |= {keys[at]: t for column, t in schema.columns.items() if (at := names.get(column))}
        self.known = Schema(types, schema.separator)
        self.missing = {key: types[key].missing if key in types else () for key in rows.names}
        for entry in options.missing:
            columns, _, codes = entry.rpartition("=")
            for key in map(keys.__getitem__, names.select([columns])) if columns else rows.names:
                self.missing[key] += tuple(filter(None, map(str.strip, codes.split(","))))
        self.cells, self.plain = gather(rows, {k for k, t in types.items() if t.kind != "numbers"})

    def table(self) -> Table:
        rows, typed = self.rows, self._typed()
        sheet = rows.sheet
        if summaries := {} if sheet.names else summary_rows(self.cells, typed.values):
            # Deciding again gives exactly what the table would have given without them.
            rows.summaries = summaries
            self.cells = self.cells.filter(~pl.col(ROW).is_in(list(summaries)))
            typed = self._typed()
        names, declared = typed.names, sheet.declared
        first = next(iter(names))
        if rows.has_header and not rows.names[first]:
            declared = replace(declared, index=[*declared.index, names[first]])
        doubts = [Note(doubt) for doubt in list(typed.doubts.values())[:_DOUBTS_NOTED]]
        return Table(
            name=self.name,
            values=pl.DataFrame({names[column.name]: column for column in typed.values}),
            schema=Schema({names[key]: t for key, t in typed.types.items()}, sheet.separator),
            declared=declared,
            notes=[*rows.notes(self.cells[ROW]), *typed.notes, *doubts],
            doubts=typed.doubts,
            _rows=rows,
            _keys={key: key in self.plain for key in names},
        )

    def _typed(self) -> TypedColumns:
        rows = self.rows
        keys = [key for key, name in rows.names.items() if name or not self._is_blank(key)]
        if not keys or self.cells.is_empty():
            raise TableError("It has no rows of data.")
        evidence = {key: self._evidence(key) for key in keys}
        marks = {column.decimal for column in evidence.values()}
        marks |= {column.decimal for column in self.known.columns.values()}
        may_be_comma = "comma" in {*marks, self.options.decimal} or rows.sheet.separator == ";"
        again = [key for key in keys if key in self.plain and self._is_open(key, may_be_comma)]
        self.cells = with_text(self.cells, rows, again)
        for key in again:
            del self.plain[key]
            evidence[key] = self._evidence(key)
        names = rows.unique_names(keys)
        return TypedColumns(self.cells, names, evidence, rows.sheet, self.options, self.known)

    def _is_open(self, key: str, may_be_comma: bool) -> bool:
        """Whether a column that was turned into floats on the way needs a look at its text."""
        if mark := self.plain[key]:
            known = self.known.columns.get(key)
            return (self.options.decimal or (known and known.decimal)) not in (None, mark)
        if may_be_comma:
            return True
        floats = self.cells[key].to_numpy()
        fractions = floats > np.floor(floats)
        return bool(fractions.any() and (~fractions & (abs(floats) >= 1)).mean() > _MANY_WHOLE)

    def _evidence(self, key: str) -> Evidence:
        cells, known = self.cells[key], self.known.columns.get(key)
        kind = known.kind if known else None
        if kind is None and are_numbered_dates(self.rows.names[key], cells):
            kind = "dates"
        return Evidence(cells, kind, self.plain.get(key), self.missing[key])

    def _is_blank(self, key: str) -> bool:
        cells = self.cells[key]
        return not (trim(cells) if cells.dtype == pl.String else cells).count()
