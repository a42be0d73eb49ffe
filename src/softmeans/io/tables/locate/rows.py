"""The data rows of a sheet, without its titles, its header and its empty rows."""

from collections.abc import Iterator, Sequence
from itertools import chain

import polars as pl

from softmeans.io.tables.cells.words import PADDING, tidy
from softmeans.io.tables.formats.sheet import Sheet, TableError
from softmeans.io.tables.locate.header import HEAD_ROWS, find_header
from softmeans.io.tables.names import numbered
from softmeans.io.tables.notes import Note, on_rows

# The column in which a batch carries each row's number, as a spreadsheet would show it.
ROW = "row"
_COLUMNS_PROBED = 8


class DataRows:
    """Where the table lies in a sheet.

    ``names`` go by column key; a column without a name has "". ``used_keys`` are the columns that
    have a name or begin with cells. Empty rows and repeats of the header are skipped, and so are
    ``summaries``, which are labels by row number.
    """

    def __init__(
        self, sheet: Sheet, header_row: int | None, expected: Sequence[str], first_row: int
    ) -> None:
        self.sheet, self._first_row = sheet, first_row
        self._header_notes: list[Note] = []
        self._header: dict[str, str] = {}
        self.summaries: dict[int, str] = {}
        self._empty_rows: list[int] = []
        self._repeats: list[int] = []
        self._start = 0
        rest = iter(sheet.batches())
        head = next(rest, pl.DataFrame())
        # The first walk over the rows carries on from here.
        self._begun: Iterator[pl.DataFrame] | None = chain([head], rest)
        if not head.width:
            raise TableError("It is empty.")
        names = sheet.names or self._read_header(head, header_row, expected)
        self.has_header = bool(names)
        self.names = dict(zip(head.columns, map(tidy, names or [""] * head.width), strict=True))
        data = head.slice(self._start)
        self.used_keys = [key for key, name in self.names.items() if name or data[key].count()]

    def _read_header(
        self, head: pl.DataFrame, header_row: int | None, expected: Sequence[str]
    ) -> Sequence[str]:
        is_filled = head[:, :_COLUMNS_PROBED].select(pl.any_horizontal(pl.all().is_not_null()))
        head = head.head(HEAD_ROWS + (header_row or is_filled.to_series().arg_max() or 0))
        row, self._start, names = find_header(head, header_row, expected)
        notes = self._header_notes
        above = head.head(self._start if row is None else row)
        titles = [cell for cells in above.iter_rows() for cell in cells if cell and cell.strip()]
        if row is None and header_row is None:
            text = (
                "Row $count looks like data, so the columns are called column_1, column_2 and so "
                "on. If it holds their names, use --header-row."
            )
            notes.append(Note(text, count=self._start + 1))
        if titles and not header_row:
            text = (
                "Skipped $example and all else above row $count. If the table starts elsewhere, "
                "use --header-row."
            )
            notes.append(Note(text, count=above.height + 1, example=titles[0]))
        if row is not None:
            self._header = _filled_cells(head, row)
        if row is not None and self._start > row + 1:
            text = "Skipped $rows under the header: units or descriptions, not data."
            notes.append(on_rows(text, range(row + 2, self._start + 1)))
        return names

    def batches(self) -> Iterator[pl.DataFrame]:
        """The cells of the data rows, and their numbers in the column `ROW`."""
        batches, self._begun = self._begun or self.sheet.batches(), None
        self._empty_rows, self._repeats = [], []
        first_row = self._first_row
        for batch in batches:
            batch = batch.with_row_index(ROW, first_row)
            skip = max(0, self._start + 1 - first_row)
            first_row += batch.height
            yield batch if self.sheet.names else self._without_filler(batch.slice(skip))

    def _without_filler(self, batch: pl.DataFrame) -> pl.DataFrame:
        # One column is enough to clear nearly every row.
        key, name = next(iter(self._header.items()), ("c0", ""))
        suspects = batch.filter(_stripped(pl.col(key)).is_in(["", name]))
        empty, repeats = [], []
        if suspects.height:
            blank = pl.all_horizontal(_stripped(pl.exclude(ROW)) == "")
            empty = suspects.filter(blank)[ROW].to_list()
            named = suspects.filter(_stripped(pl.col(key)) != "")
            rows = range(named.height if len(self._header) > 1 and named.height < 1000 else 0)
            repeats = [named[ROW][at] for at in rows if _filled_cells(named, at) == self._header]
        self._empty_rows += empty
        self._repeats += repeats
        dropped = [*empty, *repeats, *self.summaries]
        return batch.filter(~pl.col(ROW).is_in(dropped)) if dropped else batch

    def notes(self, rows: pl.Series) -> list[Note]:
        """What was skipped on the way to ``rows``. Raises if the last of them is cut short."""
        short = rows.filter(rows.is_in(list(self.sheet.short_rows))).to_list()
        if short == [rows[-1]] and self.sheet.ends_abruptly:
            raise TableError(f"It ends in the middle of row {rows[-1]}, so it is cut short.")
        first, last = rows[0], rows[-1]
        found = {
            "Skipped the empty $rows.": [at for at in self._empty_rows if first < at < last],
            "Skipped the header where it is repeated, in $rows.": self._repeats,
            "Left out $rows ($example): totals or footnotes, not data.": list(self.summaries),
            "Cells are missing in $rows; the last columns got gaps.": short,
        }
        label = next(iter(self.summaries.values()), "")
        notes = [
            on_rows(text, numbers, example=label) for text, numbers in found.items() if numbers
        ]
        return [*self.sheet.notes, *self._header_notes, *notes]

    def unique_names(self, keys: list[str]) -> dict[str, str]:
        """A name for each of ``keys``: its own, numbered if it is repeated, or column_1."""
        names = [self.names[key] or f"column_{at}" for at, key in enumerate(keys, 1)]
        return dict(zip(keys, numbered(names), strict=True))


def _stripped(cells: pl.Expr) -> pl.Expr:
    return cells.fill_null("").str.strip_chars(PADDING)


def _filled_cells(frame: pl.DataFrame, row: int) -> dict[str, str]:
    cells = zip(frame.columns, frame.row(row), strict=True)
    texts = ((key, cell.strip(PADDING)) for key, cell in cells if isinstance(cell, str))
    return {key: text for key, text in texts if text}
