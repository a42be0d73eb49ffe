"""The data rows of a grid, without its titles, its header and its empty rows."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, count

import polars as pl

from softmeans.io.tables.grid import Grid, TableError
from softmeans.io.tables.header import HEAD_ROWS, find_header
from softmeans.io.tables.words import PADDING, quoted, rows_named, tidy

# The column in which a batch carries each row's number, as a spreadsheet would show it.
ROW = "row"


class Layout:
    """Where the table lies in a grid.

    ``names`` go by column key; a column without a name has "". Empty rows and
    repeats of the header are skipped.
    """

    def __init__(self, grid: Grid, header_row: int | None) -> None:
        self.grid = grid
        self._header_notes: list[str] = []
        self._header: dict[str, str] = {}
        self._summaries: dict[int, str] = {}
        self._empty_rows: list[int] = []
        self._repeats: list[int] = []
        self._start = 0
        rest = iter(grid.batches())
        head = next(rest, pl.DataFrame())
        # The first walk over the rows carries on from here.
        self._begun: Iterator[pl.DataFrame] | None = chain([head], rest)
        if not head.width:
            raise TableError("It is empty.")
        if grid.names is None:
            self._read_header(head.head(HEAD_ROWS + (header_row or 0)), header_row)
        names = grid.names or [self._header.get(key, "") for key in head.columns]
        self.names = dict(zip(head.columns, map(tidy, names), strict=True))

    def _read_header(self, head: pl.DataFrame, header_row: int | None) -> None:
        row, self._start = find_header(head, header_row)
        notes = self._header_notes
        above = head.head(self._start if row is None else row)
        titles = [cell for cells in above.iter_rows() for cell in cells if cell and cell.strip()]
        if row is None and header_row is None:
            notes.append(
                f"Row {self._start + 1} looks like data, so the columns are called column_1, "
                "column_2 and so on. If it holds their names, use --header-row."
            )
        if titles and not header_row:
            notes.append(
                f"Skipped {quoted(titles[0])} and all else above row {above.height + 1}. "
                "If the table starts elsewhere, use --header-row."
            )
        if row is not None:
            self._header = _filled_cells(head, row)
        if row is not None and self._start > row + 1:
            skipped = rows_named(range(row + 2, self._start + 1))
            notes.append(f"Skipped {skipped} under the header: units or descriptions, not data.")

    def leave_out(self, summaries: dict[int, str]) -> None:
        """From now on skip these rows too, given as labels by row number."""
        self._summaries = summaries

    def batches(self) -> Iterator[pl.DataFrame]:
        """The cells of the data rows, and their numbers in the column `ROW`."""
        batches, self._begun = self._begun or self.grid.batches(), None
        self._empty_rows, self._repeats = [], []
        first_row = 1
        for batch in batches:
            batch = batch.with_row_index(ROW, first_row)
            skip = max(0, self._start + 1 - first_row)
            first_row += batch.height
            yield batch if self.grid.names else self._without_filler(batch.slice(skip))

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
        dropped = [*empty, *repeats, *self._summaries]
        return batch.filter(~pl.col(ROW).is_in(dropped)) if dropped else batch

    def notes(self, rows: pl.Series) -> list[str]:
        """What was skipped on the way to ``rows``. Raises if the last of them is cut short."""
        notes = [*self.grid.notes, *self._header_notes]
        if empty := [row for row in self._empty_rows if rows[0] < row < rows[-1]]:
            notes.append(f"Skipped the empty {rows_named(empty)}.")
        if self._repeats:
            notes.append(
                f"Skipped the header where it is repeated, in {rows_named(self._repeats)}."
            )
        if self._summaries:
            label = quoted(next(iter(self._summaries.values())))
            numbers = rows_named(list(self._summaries))
            notes.append(f"Left out {numbers} ({label}): totals or footnotes, not data.")
        short = rows.filter(rows.is_in(list(self.grid.short_rows))).to_list()
        if short == [rows[-1]] and self.grid.ends_abruptly:
            raise TableError(f"It ends in the middle of row {rows[-1]}, so it is cut short.")
        if short:
            notes.append(f"Cells are missing in {rows_named(short)}; the last columns got gaps.")
        return notes

    def unique_names(self, keys: list[str]) -> dict[str, str]:
        """A name for each of ``keys``: its own, numbered if it is repeated, or column_1."""
        names = [self.names[key] or f"column_{at}" for at, key in enumerate(keys, 1)]
        return dict(zip(keys, numbered(names), strict=True))


def numbered(names: list[str]) -> list[str]:
    """``names`` with _2, _3 and so on after repeats."""
    taken, seen = set(names), Counter[str]()
    unique = []
    for name in names:
        seen[name] += 1
        if seen[name] > 1:
            seen[name] = next(n for n in count(seen[name]) if f"{name}_{n}" not in taken)
            name = f"{name}_{seen[name]}"
            taken.add(name)
        unique.append(name)
    return unique


def _stripped(cells: pl.Expr) -> pl.Expr:
    return cells.fill_null("").str.strip_chars(PADDING)


def _filled_cells(frame: pl.DataFrame, row: int) -> dict[str, str]:
    cells = frame.drop(ROW, strict=False).row(row, named=True)
    return {key: text for key, cell in cells.items() if (text := (cell or "").strip(PADDING))}
