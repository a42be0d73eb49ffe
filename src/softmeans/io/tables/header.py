"""Finding the header, and the titles above it and the units below it, in a grid's first rows."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from softmeans.io.tables.dates import DATE
from softmeans.io.tables.grid import TableError, spread
from softmeans.io.tables.numbers import NumberStyle, looks_numeric, parse_numbers
from softmeans.io.tables.words import ERROR, GAP, trim

HEAD_ROWS = 400
_COLUMNS_EXAMINED = 60
_UNIT = re.compile(
    r"[\[(].*[\])]|\W{1,3}|.{1,5}/.{1,5}|°.|[kcmnµμu]?(m|g|l|s|mol|hz|pa|w|v|j)[23²³]?|units?|text"
    r"|y(ea)?rs?|months?|weeks?|days?|h(ou)?rs?|h|min|sec|lbs?|in|ft|ppm|mmhg|bpm|kwh|kcal|pcs"
    r"|count|number|percent|usd|eur|gbp|chf|cny|jpy",
    re.IGNORECASE,
)
_LABEL = re.compile(
    r"(\w+[ _.])?(id|name|gene|probe|sample|symbol|subject|country|region|time|year)s?",
    re.IGNORECASE,
)


class Header(NamedTuple):
    """Positions from 0. ``row`` is None where the columns have no names."""

    row: int | None
    first_data_row: int


def find_header(head: pl.DataFrame, header_row: int | None) -> Header:
    """``header_row`` is the user's word: a row counted from 1, or 0 for none."""
    sheet = _Sheet(head)
    if not sheet.rows:
        raise TableError("It is empty.")
    if header_row == 0:
        return Header(None, sheet.first_full_row())
    if header_row is not None and header_row > head.height:
        raise TableError(f"--header-row is {header_row}, but there are only {head.height} rows.")
    row = sheet.worded_header() if header_row is None else header_row - 1
    if row is None:
        row = sheet.first_full_row()
        if not sheet.names_columns(row):
            return Header(None, row)
    below = row + 1
    while below < head.height and sheet.describes_columns(below):
        below += 1
    return Header(row, below)


class _Sheet:
    """The first rows, with each cell known as empty, a gap, a value (number or date) or a word."""

    def __init__(self, head: pl.DataFrame) -> None:
        used = [column for column in head if column.null_count() < head.height] or [pl.Series([""])]
        cells = trim(pl.concat([used[at] for at in spread(len(used), _COLUMNS_EXAMINED)]))

        def matrix(series: pl.Series) -> np.ndarray:
            return series.to_numpy().reshape(-1, len(used[0])).T

        self.text = matrix(cells.fill_null(""))
        self.numbers = matrix(parse_numbers(cells, NumberStyle()))
        self.filled = matrix(cells.is_not_null())
        self.date = matrix(cells.str.contains(DATE).fill_null(False))
        self.value = self.date | matrix(looks_numeric(cells))
        gap = matrix(cells.str.contains(f"{GAP}|{ERROR}").fill_null(False))
        self.word = self.filled & ~self.value & ~gap
        self.rows: list[int] = np.flatnonzero(self.filled.any(axis=1)).tolist()
        self.fill = self.filled.sum(axis=1)
        # The table's later rows, less one that may be a footnote, show what the columns hold.
        start = np.argmax(self.fill >= 0.75 * self.fill.max(initial=0)) if self.rows else 0
        body = [row for row in self.rows if row >= start]
        body = body[len(body) // 2 : -1 if len(body) > 4 else None]
        self.numeric = self.value[body].sum(axis=0) > self.word[body].sum(axis=0)
        self.in_use = self.filled[body].any(axis=0)
        self.usual_fill = np.median(self.fill[body]) if body else 0

    def _is_full(self, row: int) -> bool:
        return self.fill[row] > self.usual_fill / 2

    def _excess_of_words(self, row: int) -> int:
        """How many more words than values a row has in the columns of numbers."""
        return int(self.word[row, self.numeric].sum() - self.value[row, self.numeric].sum())

    def _stands_apart(self, row: int) -> bool:
        return row + 1 < len(self.fill) and not self.fill[row + 1]

    def worded_header(self) -> int | None:
        """The row before the data that has the most different words above numbers."""
        candidates, data_rows = [], 0
        for row in filter(self._is_full, self.rows):
            if self._excess_of_words(row) > 0:
                if not (row - 1 in candidates and self._holds_units(row)):
                    candidates.append(row)
                data_rows = 0
            elif self.fill[row] >= self.usual_fill and (data_rows := data_rows + 1) == 3:
                break

        def merit(row: int) -> tuple[bool, int, bool]:
            start = self.text[row, self.filled[row]][0]
            names = set(self.text[row, self.filled[row] & self.in_use])
            remark = start.endswith(":") or start.startswith("# ")
            return not remark, len(names), not self._stands_apart(row)

        best = max(candidates, key=merit, default=None)
        first = self.first_full_row()
        # A title or a bad row must not beat a header of years or times that is fuller.
        if best is not None and self.fill[first] > self.fill[best] - (first < best):
            return (
                first
                if self._excess_of_words(first) <= 0 and self._names_by_values(first)
                else best
            )
        return best

    def first_full_row(self) -> int:
        """The first row that is not a title. A row with a few numbers and many gaps is none."""
        for row in self.rows:
            lacks_only_corner = self.fill[row] > 1 and self.filled[row, 1:].all()
            complete = lacks_only_corner or self.fill[row] >= self.usual_fill
            measured = self.value[row, self.numeric].any() and not self._stands_apart(row)
            if complete or measured or self.fill[row] >= max(3, 0.75 * self.usual_fill):
                return row
        return self.rows[0]

    def names_columns(self, row: int) -> bool:
        """Whether a first row that has no words above numbers is a header all the same."""
        # Row numbers under an empty corner say nothing about the first row.
        if self.numeric[0 if self.filled[row, 0] else 1 :].any():
            return self._names_by_values(row)
        recurs = (self.text[row + 1 :] == self.text[row]).sum(axis=0) > 1
        return bool(recurs.mean() <= 0.5)

    @np.errstate(over="ignore")
    def _names_by_values(self, row: int) -> bool:
        """Whether a row's values are years, times or wavelengths that name their columns."""
        known = self.numeric & ~np.isnan(self.numbers[row])
        own, below = self.numbers[row, known], self.numbers[row + 1 :, known]
        first = self.in_use.argmax()
        corner, *labels = self.text[row:, first]
        # A plain word above ids such as YDR132C is their name.
        ids = [bool(re.search(r"\d", label)) for label in labels if label]
        names_ids = corner.isalpha() and not self.numeric[first] and len(ids) > 4 and all(ids)
        dates_above_numbers = self.date[row] & self.numeric & ~self.date[row + 1 :].any(axis=0)
        if _LABEL.fullmatch(corner) or names_ids or dates_above_numbers.sum() > 1:
            return True
        steps = np.diff(own)
        if len(own) < 2 or not ((steps > 0).all() or (steps < 0).all()):
            return False
        whole = (own % 1 == 0).all()
        worded = self.word[row, self.numeric].any() and (whole or len(own) > 3)
        if worded or (not corner and not self.numeric[first] and all(labels)):
            return True
        below = below[~np.isnan(below).any(axis=1)]
        if not len(below):
            return False
        ordered_too = (np.sign(np.diff(below)) == np.sign(steps)).all(axis=1).mean() > 0.1
        outside = ((own < below.min(axis=0)) | (own > below.max(axis=0))).mean() > 0.5
        years = ((own >= 1800) & (own <= 2200)).all()
        fractions = (below % 1 != 0).mean() > 0.8 and (len(own) > 2 or years or steps[0] == 1)
        unlike = fractions or (outside and (years or len(own) > 3))
        return bool((len(own) > 7 and not ordered_too) or (whole and unlike))

    def _holds_units(self, row: int) -> bool:
        words = self.text[row, self.word[row]]
        return 2 * sum(bool(_UNIT.fullmatch(word)) for word in words) > len(words)

    def describes_columns(self, row: int) -> bool:
        """Whether a row under the header holds units or longer names, and not data."""
        if self.value[row].any() or not self.fill[row]:
            return False
        words = len(set(self.text[row, self.word[row] & self.numeric]))
        only_dashes = not "".join(self.text[row]).strip("-\u2013\u2014")
        return only_dashes or words > 1 or (words == 1 and self._holds_units(row))
