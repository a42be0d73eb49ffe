"""`read_table`: the steps from a source to a table."""

from collections.abc import Collection
from typing import Any

import polars as pl

from softmeans.io.tables.columns import Kind, Survey
from softmeans.io.tables.dates import are_numbered_dates
from softmeans.io.tables.decisions import Decisions
from softmeans.io.tables.formats import read_grid, source_name
from softmeans.io.tables.gathering import gather, with_text
from softmeans.io.tables.grid import TableError
from softmeans.io.tables.layout import ROW, Layout
from softmeans.io.tables.options import ReadOptions
from softmeans.io.tables.summaries import summary_rows
from softmeans.io.tables.table import Table
from softmeans.io.tables.words import fold, trim

_NOTHING_SAID = ReadOptions()


def read_table(
    source: Any,
    options: ReadOptions = _NOTHING_SAID,
    *,
    text: Collection[str] | bool = (),
    numbers: Collection[str] = (),
    dates: Collection[str] = (),
    usual: ReadOptions = _NOTHING_SAID,
) -> Table:
    """Find the table in ``source`` and give each of its columns a type.

    Parameters
    ----------
    source
        A path, ``"-"`` for standard input, a pandas or Polars frame, or an array.
    options
        What the user has said about the file.
    text, numbers, dates
        Columns to read as that, whatever they hold. Names that the table lacks are ignored.
        ``text=True`` reads all the others as text.
    usual
        The ``options`` of an earlier table, for whatever this one's cells leave open.
    """
    name = source_name(source)
    named: dict[Kind, Collection[str]] = {
        "text": () if isinstance(text, bool) else text,
        "numbers": numbers,
        "dates": dates,
    }
    wanted = {fold(column): kind for kind, columns in named.items() for column in columns}
    try:
        layout = Layout(read_grid(source, options), options.header_row)
        kinds = {
            key: wanted.get(fold(column), "text" if text is True else None)
            for key, column in layout.unique_names(list(layout.names)).items()
        }
        return _Reading(layout, kinds, options, usual).table(name)
    except TableError as error:
        raise ValueError(f"Cannot read {name}. {error}") from error


class _Reading:
    """A table's ``cells`` on their way to having types. ``kinds`` are those that the caller set."""

    def __init__(
        self,
        layout: Layout,
        kinds: dict[str, Kind | None],
        options: ReadOptions,
        usual: ReadOptions,
    ) -> None:
        self.layout, self.kinds, self.options, self.usual = layout, kinds, options, usual
        as_text = {key for key, kind in kinds.items() if kind in ("text", "dates")}
        self.cells, self.plain = gather(layout, as_text)

    def table(self, name: str) -> Table:
        layout, decisions = self.layout, self._decide()
        summaries = {} if layout.grid.names else summary_rows(self.cells, decisions.values)
        if summaries:
            # Deciding again gives exactly what the table would have given without them.
            layout.leave_out(summaries)
            self.cells = self.cells.filter(~pl.col(ROW).is_in(list(summaries)))
            decisions = self._decide()
        names = decisions.names
        return Table(
            name=name,
            values=pl.DataFrame({names[column.name]: column for column in decisions.values}),
            types={names[key]: column for key, column in decisions.types.items()},
            notes=layout.notes(self.cells[ROW]) + decisions.notes(),
            doubts=decisions.doubts,
            options=decisions.settled,
            _layout=layout,
            _keys={key: key in self.plain for key in names},
        )

    def _decide(self) -> Decisions:
        layout, point_implied_by = self.layout, self.layout.grid.point_implied_by
        keys = [key for key, name in layout.names.items() if name or not self._is_blank(key)]
        if not keys or self.cells.is_empty():
            raise TableError("It has no rows of data.")
        surveys = {key: self._survey(key) for key in keys}
        # Where the comma may be the decimal mark, or the user has a say, 1.234 is not plain.
        given = self.options.decimal
        hints = {given, self.usual.decimal, *(survey.decimal for survey in surveys.values())}
        in_doubt = "comma" in hints or "." not in point_implied_by
        again = [
            key
            for key, mark in self.plain.items()
            if key in surveys and (given not in (None, mark) if mark else in_doubt)
        ]
        self.cells = with_text(self.cells, layout, again)
        for key in again:
            del self.plain[key]
            surveys[key] = self._survey(key)
        names = layout.unique_names(keys)
        return Decisions(self.cells, names, surveys, self.options, self.usual, point_implied_by)

    def _survey(self, key: str) -> Survey:
        cells, kind = self.cells[key], self.kinds[key]
        if kind is None and are_numbered_dates(self.layout.names[key], cells):
            kind = "dates"
        return Survey(cells, kind, self.plain.get(key))

    def _is_blank(self, key: str) -> bool:
        cells = self.cells[key]
        return not (trim(cells) if cells.dtype == pl.String else cells).count()
