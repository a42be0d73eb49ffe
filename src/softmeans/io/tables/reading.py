"""`read_table`: the steps from a source to a table."""

from collections.abc import Collection
from typing import Any

import polars as pl

from softmeans.io.tables.columns import Kind, Survey
from softmeans.io.tables.decisions import Decisions, decimals_shown
from softmeans.io.tables.formats import read_grid, source_name
from softmeans.io.tables.gathering import gather, with_text
from softmeans.io.tables.grid import TableError
from softmeans.io.tables.layout import ROW, Layout
from softmeans.io.tables.options import ReadOptions
from softmeans.io.tables.summaries import summary_rows
from softmeans.io.tables.table import Table
from softmeans.io.tables.words import fold, quoted, rows_named, trim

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
        return _read(name, layout, kinds, options, usual)
    except TableError as error:
        raise ValueError(f"Cannot read {name}. {error}") from error


def _read(
    name: str,
    layout: Layout,
    kinds: dict[str, Kind | None],
    options: ReadOptions,
    usual: ReadOptions,
) -> Table:
    cells = gather(layout, {key for key, kind in kinds.items() if kind in ("text", "dates")})
    if cells.is_empty():
        raise TableError("It has no rows of data.")
    cells, decisions = _decide(cells, layout, kinds, options, usual)
    summaries = [] if layout.grid.names else summary_rows(cells, decisions.values)
    if summaries:
        # Deciding again gives exactly what the table would have given without them.
        layout.left_out = [row for row, _ in summaries]
        cells = cells.filter(~pl.col(ROW).is_in(layout.left_out))
        cells, decisions = _decide(cells, layout, kinds, options, usual)
    notes = layout.notes(cells[ROW])
    if summaries:
        notes.append(
            f"Left out {rows_named(layout.left_out)} ({quoted(summaries[0][1])}): "
            "totals or footnotes, not data."
        )
    names = decisions.names
    return Table(
        name=name,
        values=pl.DataFrame({names[column.name]: column for column in decisions.values}),
        types={names[key]: column for key, column in decisions.types.items()},
        notes=notes + decisions.notes(),
        doubts=decisions.doubts,
        units={names[key]: unit for key, unit in layout.units.items() if key in names},
        has_header=any(layout.names.values()),
        options=decisions.settled,
        _layout=layout,
        _gathered=cells[list(names)],
    )


def _decide(
    cells: pl.DataFrame,
    layout: Layout,
    kinds: dict[str, Kind | None],
    options: ReadOptions,
    usual: ReadOptions,
) -> tuple[pl.DataFrame, Decisions]:
    keys = [key for key, name in layout.names.items() if name or not _is_blank(cells[key])]
    if not keys:
        raise TableError("It has no rows of data.")
    surveys = {key: Survey(cells[key], kinds[key]) for key in keys}
    hints = {options.decimal, usual.decimal, *decimals_shown(surveys)}
    if not layout.grid.names and ("comma" in hints or "." not in layout.grid.point_implied_by):
        # Where the comma may be the decimal mark, 1.234 is not plain after all.
        floats = [key for key in keys if cells[key].dtype == pl.Float64]
        cells = with_text(cells, layout, floats)
        surveys |= {key: Survey(cells[key], kinds[key]) for key in floats}
    names = layout.unique_names(keys)
    return cells, Decisions(cells, names, surveys, options, usual, layout.grid.point_implied_by)


def _is_blank(cells: pl.Series) -> bool:
    return not (trim(cells) if cells.dtype == pl.String else cells).count()
