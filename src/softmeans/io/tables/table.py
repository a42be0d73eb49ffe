"""A table that has been read: its typed columns, and the way back to its own cells."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from os import PathLike

import polars as pl

from softmeans.io.outputs import write_csv
from softmeans.io.tables.columns import ColumnType
from softmeans.io.tables.layout import Layout, numbered
from softmeans.io.tables.options import ReadOptions
from softmeans.io.tables.words import fold, listed, quoted


@dataclass
class Table:
    """The data rows of a table.

    Attributes
    ----------
    name
        The name of the file, for messages.
    values
        A Float64, Datetime or String column for each of the table's. Every gap is null.
    types
        For each column, how `columns.convert` turns further cells into such values.
    notes
        What was decided, a line each.
    doubts
        For each column of dates that may be misread, the message to raise if it is used.
    options
        The options given, with the decimal mark and the date order that the cells showed.
    """

    name: str
    values: pl.DataFrame
    types: dict[str, ColumnType]
    notes: list[str]
    doubts: dict[str, str]
    options: ReadOptions
    _layout: Layout
    # Each column's key in the layout, and whether its cells are known to be bare numbers.
    _keys: dict[str, bool]

    @cached_property
    def _by_spelling(self) -> dict[str, str]:
        names = self.values.columns
        return {fold(name): name for name in reversed(names)} | {name: name for name in names}

    def find(self, name: str) -> str:
        """The column that a user means by ``name``."""
        known = self._by_spelling
        if found := known.get(name) or known.get(fold(name)):
            return found
        close = difflib.get_close_matches(fold(name), known, 1)
        names = listed([quoted(column) for column in self.values.columns], 12)
        hint = f"Did you mean {quoted(known[close[0]])}?" if close else f"It has {names}."
        raise ValueError(f"There is no column {quoted(name)} in {self.name}. {hint}")

    def write_csv(self, path: str | PathLike[str], added: pl.DataFrame) -> None:
        """Write each row's own cells, then its row of ``added``, whose names take precedence."""
        harmless = compress(self._names_beside(added), self._keys.values())
        write_csv(path, self.joined(added), harmless)

    def _names_beside(self, added: pl.DataFrame) -> list[str]:
        taken = set(map(fold, added.columns))
        own = [f"{name}_input" if fold(name) in taken else name for name in self.values.columns]
        return numbered([*added.columns, *own])[added.width :]

    def joined(self, added: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """The batches that ``write_csv`` writes."""
        names, done = self._names_beside(added), 0
        for batch in self._layout.batches():
            batch = batch[list(self._keys)]
            batch.columns = names
            done += batch.height
            if done <= added.height:
                yield batch.hstack(added[done - batch.height : done])
        if done != added.height:
            raise ValueError(f"{self.name} changed while it was being read. Run this again.")
