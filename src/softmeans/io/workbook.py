"""Writing an xlsx workbook, in which text stays text: no cell becomes a formula, link or number.

XlsxWriter lays out the workbook. It takes microseconds for each cell, which is longer than all the
rest of a run, so Polars spells the cells in bulk, and they are set into its sheets.
"""

import datetime
import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from softmeans._backends.threads import Workers

MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384

Style = Literal[
    "plain", "title", "header", "wrapped", "percent", "decimals", "fine", "date", "time"
]
_FORMATS: dict[Style, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 14},
    "header": {"bold": True, "text_wrap": True, "bottom": 1, "align": "center"},
    "wrapped": {"text_wrap": True, "indent": 1},
    "percent": {"num_format": "0%"},
    "decimals": {"num_format": "0.00"},
    "fine": {"num_format": "0.0000"},
    "date": {"num_format": "yyyy-mm-dd"},
    "time": {"num_format": "yyyy-mm-dd hh:mm:ss"},
}
_SCALE = {"min_color": "#67a9cf", "mid_color": "#f7f7f7", "max_color": "#ef8a62"}
_LONGEST_TEXT, _BATCH_CELLS, _LINE_POINTS = 32_767, 80_000, 15
# Spreadsheets count days from here, and disagree with each other before the first day.
_DAY_ZERO, _FIRST_DAY = datetime.datetime(1899, 12, 30), 61
_ESCAPED = "(_x[0-9a-fA-F]{4}_)"
_EXTENT = re.compile(rb'(?<=<dimension ref=")[^"]*')
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {
    chr(code): f"_x{code:04X}_" for code in (*range(32), 0xFFFE, 0xFFFF) if chr(code) not in "\t\n"
}


class Line(NamedTuple):
    """One row of text."""

    texts: Sequence[str] = ()
    style: Style = "plain"


class Block(NamedTuple):
    """Rows, without their header. ``styles`` and ``otherwise`` go by the name of a column.

    ``otherwise`` has text for the cells that lack a value, or whose value a sheet cannot hold.
    ``lines`` of text fit in a row.
    """

    frame: pl.DataFrame
    styles: Mapping[str, Style] = {}
    otherwise: Mapping[str, pl.Series] = {}
    lines: int = 1


class Sheet(NamedTuple):
    """The first row of a table stays in view. The ``shaded`` columns each get a colour scale."""

    title: str
    parts: Sequence[Line | Block]
    widths: Sequence[float] = ()
    is_table: bool = False
    shaded: Iterable[int] = ()

    @property
    def shape(self) -> tuple[int, int]:
        shapes = [(1, len(p.texts)) if isinstance(p, Line) else p.frame.shape for p in self.parts]
        return sum(height for height, _ in shapes), max(width for _, width in shapes)


def write_workbook(path: Path, sheets: Sequence[Sheet]) -> None:
    from xlsxwriter.utility import xl_range

    layout, styles = _layout(sheets)
    members = {f"xl/worksheets/sheet{number}.xml": sheet for number, sheet in enumerate(sheets, 1)}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in layout.namelist():
            xml = layout.read(name)
            with archive.open(name, "w") as file:
                if sheet := members.get(name):
                    extent = xl_range(0, 0, sheet.shape[0] - 1, sheet.shape[1] - 1).encode()
                    file.write(_EXTENT.sub(extent, xml[: xml.index(b"<row ")]))
                    file.writelines(_rows(sheet, styles))
                    xml = xml[xml.index(b"</sheetData>") :]
                file.write(xml)


def _layout(sheets: Sequence[Sheet]) -> tuple[zipfile.ZipFile, dict[Style, int]]:
    """The workbook with placeholders for its rows, and the number that it gives each style."""
    import xlsxwriter

    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        # With the time of writing in it, a repeated run would not give the same file.
        book.set_properties({"created": datetime.datetime(2000, 1, 1)})
        formats = {style: book.add_format(looks) for style, looks in _FORMATS.items()}
        for sheet in sheets:
            page, (height, width) = book.add_worksheet(sheet.title), sheet.shape
            # A style is stored only if a row or a cell has it.
            for row, own in enumerate(formats.values()):
                page.set_row(row, None, own)
            for column, characters in enumerate(sheet.widths):
                page.set_column(column, column, characters)
            for column in sheet.shaded:
                scale = {"type": "3_color_scale", **_SCALE}
                page.conditional_format(1, column, height - 1, column, scale)
            if sheet.is_table:
                page.freeze_panes(1, 1)
                page.autofilter(0, 0, height - 1, width - 1)
    return zipfile.ZipFile(content), {"plain": 0, **{s: f.xf_index for s, f in formats.items()}}


def _rows(sheet: Sheet, styles: dict[Style, int]) -> Iterator[bytes]:
    number = 1
    for part in sheet.parts:
        if isinstance(part, Line):
            # A file's name may hold bytes that are no text.
            texts = [text.encode(errors="replace").decode() for text in part.texts]
            cells = _text_cells(pl.Series(texts, dtype=pl.String), styles[part.style])
            yield f'<row r="{number}">{"".join(cells)}</row>'.encode()
            number += 1
            continue
        starts = range(0, part.frame.height, size := _BATCH_CELLS // part.frame.width)
        batches = [(part, slice(start, start + size), number + start, styles) for start in starts]
        with Workers() as workers:
            yield from workers.map(lambda batch: _batch(*batch), batches)
        number += part.frame.height


def _batch(block: Block, rows: slice, first_number: int, styles: dict[Style, int]) -> bytes:
    """Columns that are written alike are spelled as one, so a wide table costs no more calls."""
    columns = block.frame[rows].get_columns()
    alike: dict[tuple[Any, Style, bool], list[int]] = defaultdict(list)
    for at, column in enumerate(columns):
        style = block.styles.get(column.name) or _usual_style(column)
        alike[column.dtype, style, column.name in block.otherwise].append(at)
    n_rows = len(columns[0])
    height = f' ht="{_LINE_POINTS * block.lines}" customHeight="1"' if block.lines > 1 else ""
    pieces = [_between('<row r="', first_number + pl.int_range(n_rows), f'"{height}>')]
    for (_, style, has_text), positions in alike.items():
        cells = _cells(_stacked(columns[at] for at in positions), styles[style])
        if has_text:
            texts = _stacked(block.otherwise[columns[at].name][rows] for at in positions)
            cells = cells.zip_with(cells.is_not_null(), _text_cells(texts, 0))
        pieces.append(cells.fill_null("<c/>"))
    pieces.append(pl.repeat("</row>", n_rows, eager=True))
    places = np.argsort([-1, *chain(*alike.values()), len(columns)])
    by_row = (places * n_rows + np.arange(n_rows)[:, None]).ravel()
    return _stacked(pieces).gather(by_row).str.join().cast(pl.Binary).item()


def _stacked(columns: Iterable[pl.Series]) -> pl.Series:
    return pl.concat(columns).alias("cells")


def _usual_style(column: pl.Series) -> Style:
    if not isinstance(column.dtype, pl.Date | pl.Datetime):
        return "plain"
    return "time" if (_days(column) % 1).max() else "date"


def _days(dates: pl.Series) -> pl.Series:
    return (dates.alias("days").cast(pl.Datetime) - _DAY_ZERO).dt.total_milliseconds() / 86_400_000


def _cells(values: pl.Series, style: int) -> pl.Series:
    """Null for a gap, and for a value that a sheet cannot hold."""
    if values.dtype in (pl.Date, pl.Datetime):
        values = _days(values)
        fits = values >= _FIRST_DAY
    elif values.dtype.is_numeric():
        fits = values.is_finite() if values.dtype.is_float() else values.is_not_null()
    else:
        return _text_cells(values.cast(pl.String), style)
    start = f'<c s="{style}"><v>' if style else "<c><v>"
    return _between(start, pl.when(fits).then(values), "</v></c>")


def _text_cells(texts: pl.Series, style: int) -> pl.Series:
    # Text that looks like an escape, such as _x000D_, has its first mark escaped.
    literal = pl.lit(texts).str.head(_LONGEST_TEXT).str.replace_all(_ESCAPED, "_x005F${1}")
    start = f'<c s="{style}" t="inlineStr"><is><t xml:space="preserve">'
    return _between(start, literal.str.replace_many(_ESCAPES), "</t></is></c>")


def _between(start: str, middle: pl.Expr, end: str) -> pl.Series:
    return pl.select(pl.concat_str(pl.lit(start), middle, pl.lit(end))).to_series()
