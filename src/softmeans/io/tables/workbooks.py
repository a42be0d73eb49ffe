"""Sheets of Excel and OpenDocument workbooks."""

import io
import re
import zipfile

import fastexcel
import polars as pl

from softmeans.io.tables.grid import Grid, TableError, keyed
from softmeans.io.tables.numbers import EITHER_MARK
from softmeans.io.tables.words import fold, listed, quoted

MAX_CELLS = 100_000_000


def read_workbook(data: bytes, sheet: str | None) -> Grid:
    if data.startswith(b"PK"):
        _check_size(data)
    book = fastexcel.read_excel(data)
    names = book.sheet_names
    name = _likeliest(book) if sheet is None else _named(str(sheet), names)

    def load(dtype: fastexcel.DType) -> pl.DataFrame:
        return keyed(book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype).to_polars())

    cells = pl.DataFrame(list(map(_exact, load("string"), load("float"))))
    if any(column.str.contains(r"\d,\d").any() for column in cells):
        # Text such as 2,5 must not make thousands of a stored 1.234. Only a cell that stores a
        # number converts to a truth value.
        cells = pl.DataFrame(list(map(_unmistakable, cells, load("boolean"))))
    grid = Grid(lambda: [cells])
    if sheet is None and len(names) > 1:
        others = listed([quoted(other) for other in names if other != name])
        grid.notes.append(f"Read the sheet {quoted(name)}. For {others}, use --sheet.")
    return grid


def _check_size(data: bytes) -> None:
    """fastexcel sets aside memory for every cell up to the farthest, and aborts if it cannot."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name in archive.namelist():
            if not name.startswith("xl/worksheets/sheet"):
                continue
            with archive.open(name) as file:
                declared = re.findall(rb'<dimension ref="\w+:([A-Z]+)(\d+)', file.read(4096))
            # The declared range also covers cells that have only a format, which cost nothing.
            if _area(declared) > MAX_CELLS:
                filled = re.findall(rb'<c r="([A-Z]+)(\d+)"[^/>]*>', archive.read(name))
                if _area(filled) > MAX_CELLS:
                    raise TableError(
                        f"A sheet spans over {MAX_CELLS:,} cells. Delete any stray cell far from "
                        "the table, or save the table as CSV."
                    )


def _area(addresses: list[tuple[bytes, bytes]]) -> int:
    """The number of cells from A1 to the last row and the last column of ``addresses``."""
    last = max((letters.rjust(3, b"@") for letters, _ in addresses), default=b"")
    width = sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(last)))
    return width * max((int(row) for _, row in addresses), default=0)


def _exact(text: pl.Series, floats: pl.Series) -> pl.Series:
    """fastexcel spells numbers with nine decimals, which loses small ones, and dates with times."""
    spelled = text.cast(pl.Float64, strict=False)
    inexact = (spelled != floats) | ((spelled == floats) & text.str.contains(r"\.\d{9}$"))
    exact = floats.cast(pl.String).zip_with(inexact.fill_null(False), text)
    return exact.str.strip_suffix(" 00:00:00")


def _unmistakable(text: pl.Series, truth: pl.Series) -> pl.Series:
    stored = truth.is_not_null() & text.str.strip_prefix("-").str.contains(EITHER_MARK)
    return (text + "0").zip_with(stored.fill_null(False), text)


def _likeliest(book: fastexcel.ExcelReader) -> str:
    """The first visible sheet that is not much smaller than the largest, as notes are."""
    if len(book.sheet_names) == 1:
        return book.sheet_names[0]
    sizes = {}
    for name in book.sheet_names:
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
