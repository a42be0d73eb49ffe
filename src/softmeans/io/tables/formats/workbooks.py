"""Sheets of Excel and OpenDocument workbooks."""

import fastexcel
import numpy as np
import polars as pl

from softmeans.io.tables.cells.numbers import EITHER_MARK
from softmeans.io.tables.cells.words import fold
from softmeans.io.tables.formats.sheet import Sheet, TableError, keyed
from softmeans.io.tables.formats.xlsx import Outline, outlines
from softmeans.io.tables.notes import Note, listed, on_rows, quoted

MAX_CELLS = 100_000_000
# A sheet may span this many cells. A larger one must be mostly rows and columns that are in use.
_FREE_AREA, _AREA_PER_USED, _AREA_PER_CELL = 2_000_000, 3, 50
_EITHER_MARK = EITHER_MARK.replace("^", "^-?")


def read_workbook(data: bytes, wanted: str | None) -> Sheet:
    book = fastexcel.read_excel(data)
    names = book.sheet_names if wanted is None else [_named(str(wanted), book.sheet_names)]
    found = outlines(data, names)
    name = _likeliest(book, names, found)
    if outline := found.get(name):
        _check_size(outline)

    def load(dtype: fastexcel.DType) -> fastexcel.ExcelSheet:
        return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)

    text = load("string")
    cells = keyed(pl.DataFrame(list(map(_exact, load("float").to_polars(), text.to_polars()))))
    sheet = Sheet(lambda: [cells])
    if any(column.str.contains(_EITHER_MARK).any() for column in cells):
        # Only a cell that stores a number converts to a truth value.
        cells, sheet.pointed = _unmistakable(cells, load("boolean").to_polars())
    if len(names) > 1:
        others = [quoted(other) for other in names if other != name]
        sheet.notes.append(
            Note("Read the sheet $example. For $items, use --sheet.", others, 0, "", name)
        )
    if outline and cells.width:
        first_column = text.selected_columns[0].absolute_index + 1
        cells = _unmerged(cells, outline, first_column)
        sheet.notes += _hidden(cells, outline, first_column)
    return sheet


def _check_size(outline: Outline) -> None:
    """fastexcel sets aside memory for every cell up to the farthest, and aborts if it cannot."""
    earned = min(_AREA_PER_USED * outline.used_area, _AREA_PER_CELL * outline.n_cells, MAX_CELLS)
    if outline.area > max(_FREE_AREA, earned):
        raise TableError(
            f"The sheet spans {outline.area:,} cells, out to {outline.farthest}, and "
            f"{outline.n_cells:,} of them are filled. Delete any stray cell far from the table, or "
            "save the table as CSV."
        )


def _unmerged(cells: pl.DataFrame, outline: Outline, first_column: int) -> pl.DataFrame:
    """A merged cell's value in each of its rows."""
    origins: dict[int, np.ndarray] = {}
    for column, top, bottom in outline.merged:
        if 0 <= (at := column - first_column) < cells.width and top < min(bottom, cells.height):
            if at not in origins:
                origins[at] = np.arange(cells.height)
            origins[at][top:bottom] = top - 1
    return cells.with_columns(cells[:, at].gather(rows) for at, rows in origins.items())


def _hidden(cells: pl.DataFrame, outline: Outline, first_column: int) -> list[Note]:
    notes = []
    if rows := [row for row in outline.hidden_rows if row <= cells.height]:
        notes.append(on_rows("The sheet hides $rows. They are read like the others.", rows))
    columns = (cells[:, at - first_column] for at in outline.hidden_columns if at >= first_column)
    if names := [quoted(column.drop_nulls()[0]) for column in columns if column.count()]:
        notes.append(Note("Hidden columns are read like the others (see --ignore): $items.", names))
    return notes


def _exact(floats: pl.Series, text: pl.Series) -> pl.Series:
    """fastexcel spells numbers with nine decimals, which loses small ones, and dates with times."""
    spelled = text.cast(pl.Float64, strict=False)
    inexact = (spelled != floats) | ((spelled == floats) & text.str.contains(r"\.\d{9}$"))
    exact = floats.cast(pl.String).zip_with(inexact.fill_null(False), text)
    return exact.str.strip_suffix(" 00:00:00")


def _unmistakable(cells: pl.DataFrame, truths: pl.DataFrame) -> tuple[pl.DataFrame, set[str]]:
    """Keep a stored 1.234 from being taken for thousands, as the text 1.234 may be.

    A column that has no such text is returned by name. In any other, the stored ones gain a 0.
    """
    pointed, mixed = set(), []
    for text, truth in zip(cells, truths, strict=True):
        stored = text.str.contains(_EITHER_MARK).fill_null(False) & truth.is_not_null()
        if text.filter(truth.is_null()).str.contains(r"\d[.,]\d{3}\b").any():
            mixed.append((text + "0").zip_with(stored, text))
        elif stored.any():
            pointed.add(text.name)
    return cells.with_columns(mixed), pointed


def _likeliest(book: fastexcel.ExcelReader, names: list[str], found: dict[str, Outline]) -> str:
    """The first visible sheet that is not much smaller than the largest, as notes are."""
    if len(names) == 1:
        return names[0]
    sizes = {}
    for name in names:
        if name in found:
            sizes[name] = found[name].n_cells * found[name].is_visible
        else:
            sheet = book.load_sheet(name, header_row=None, dtypes="string")
            sizes[name] = sheet.width * sheet.total_height * (sheet.visible == "visible")
    return next(name for name, size in sizes.items() if 4 * size >= max(sizes.values()))


def _named(sheet: str, names: list[str]) -> str:
    known = {str(number): name for number, name in enumerate(names, 1)}
    known |= {fold(name): name for name in names}
    if fold(sheet) not in known:
        choices = listed([quoted(name) for name in names], 12)
        raise TableError(f"It has no sheet {quoted(sheet)}. Give --sheet one of {choices}.")
    return known[fold(sheet)]
