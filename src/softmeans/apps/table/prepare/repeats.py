"""Columns that would make the clusters without telling anything new about a row.

One repeats another column: the same amount in other units, the same answer in other words, or
brackets of a number. Or it says only when the row was collected.
"""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from softmeans._backends.sampling import choose
from softmeans.apps.table.prepare.base import as_numbers
from softmeans.apps.table.prepare.columns import Category, Column, TickBox
from softmeans.apps.table.prepare.identity import words_of
from softmeans.apps.table.prepare.roles import DATE, OCCASION, REPEAT, Roles
from softmeans.io.tables import Table

# Among more columns, a repeat counts for little and the search takes long.
_MAX_COLUMNS, _SAMPLE_ROWS, _SCREENED_ROWS = 200, 5_000, 200
# Fewer rows, or fewer outside a column's usual value, could agree by chance.
_MIN_ROWS, _MIN_UNUSUAL_ROWS = 100, 15
_MANY_VALUES = 20
_YEAR = re.compile(r"((survey|study|fiscal|calendar|data) )?(year|yr|jahr|année|año|年份)")
_WAVE = re.compile(r"((survey|study|panel) )?wave")
_CALENDAR = {"date", "year", "quarter", "month", "week"}


class _Values(NamedTuple):
    """A column in the sample: numbers, ranks or the codes of categories, with NaN for gaps."""

    name: str
    values: np.ndarray
    is_category: bool
    n_distinct: int

    @classmethod
    def of(cls, name: str, values: np.ndarray, is_category: bool = False) -> "_Values":
        return cls(name, values, is_category, len(np.unique(values[~np.isnan(values)])))

    def is_named_after(self, other: "_Values") -> bool:
        stem = words_of(other.name)
        return len(stem) > 2 and stem in words_of(self.name)


def without_repeats(table: Table, roles: Roles, columns: list[Column]) -> Roles:
    """Of two ``columns`` that say the same, the finer stays, and any that the user asked for."""
    if len(columns) > _MAX_COLUMNS or len(table.values) < _MIN_ROWS:
        return roles
    rows = pl.Series(choose(len(table.values), _SAMPLE_ROWS), dtype=pl.get_index_type())
    own = [
        _Values.of(c.name, c.read(table.column(c.name)[rows]), isinstance(c, Category))
        for c in columns
        if not isinstance(c, TickBox) and c.name not in table.declared.vectors
    ]
    dates = [as_numbers(table.column(name)[rows]) for name in roles.carried.get(DATE, [])]
    free = [column for column in own if column.name not in roles.asked]
    occasions = [c.name for c in free if _names_occasions(c) or any(_dates(c, d) for d in dates)]
    if len(occasions) < len(roles.used):
        roles = roles.without(occasions, OCCASION)

    # A number has an order, which a category with as many values lacks.
    own = [column for column in own if column.name in roles.used]
    own.sort(key=lambda c: (-c.n_distinct, c.is_category and c.n_distinct > 2))
    originals: dict[str, str] = {}
    screened = np.array([column.values[:_SCREENED_ROWS] for column in own])
    are_categories = np.array([column.is_category for column in own])
    for at, original in enumerate(own):
        if original.name in originals:
            continue
        for j in at + 1 + _suspects(original, screened[at + 1 :], are_categories[at + 1 :]):
            if own[j].name not in roles.asked and _repeats(own[j], original):
                originals.setdefault(own[j].name, original.name)
    return replace(roles.without(originals, REPEAT), originals=originals)


def _suspects(original: _Values, others: np.ndarray, are_categories: np.ndarray) -> np.ndarray:
    """The positions of the ``others`` whose first rows do not rule out that they repeat it."""
    first = original.values[:_SCREENED_ROWS]
    order = np.argsort(first)[: np.count_nonzero(~np.isnan(first))]
    steps = np.diff(others[:, order])
    rises, falls = steps > 0, steps < 0
    varies_within = (rises | falls)[:, np.diff(first[order]) == 0].any(axis=1)
    is_monotone = ~(rises.any(axis=1) & falls.any(axis=1))
    return np.flatnonzero(~varies_within & (is_monotone | are_categories | original.is_category))


def _repeats(column: _Values, original: _Values) -> bool:
    if np.isnan(original.values[~np.isnan(column.values)]).any():
        return False
    if (walk := _Walk.along(original.values, column)) is None:
        return False
    is_one_to_one = walk.n_values == np.count_nonzero(walk.steps) + 1
    is_alike = column.is_category == original.is_category or walk.n_values == 2
    # Rounding makes a few values of an amount alike.
    is_rounded = not (column.is_category or original.is_category) and walk.n_values > _MANY_VALUES
    if (is_one_to_one and is_alike) or is_rounded:
        return walk.is_in_runs
    # A plan has its price and a product its maker, and those say more. Age_band only repeats age.
    are_namesakes = column.is_named_after(original) or original.is_named_after(column)
    return are_namesakes and (column.is_category if original.is_category else walk.is_in_runs)


def _dates(column: _Values, dates: np.ndarray) -> bool:
    """Whether it names the bursts in which the dates come, or is the date in another form."""
    if not column.is_category and _CALENDAR.isdisjoint(words_of(column.name).split()):
        return False
    if (walk := _Walk.along(dates, column)) is None or not walk.is_in_runs:
        return False
    if column.is_category:
        between, within = walk.steps[walk.changes != 0], walk.steps[walk.changes == 0]
        return bool(between.min() > 2 * within.max() > 0)
    # An age or a tenure falls as its date rises.
    return bool(walk.changes.min() >= 0)


def _names_occasions(column: _Values) -> bool:
    """A survey's years or waves have rows in like numbers, and cars' years do not."""
    words = words_of(column.name)
    if not (_YEAR.fullmatch(words) or _WAVE.fullmatch(words)):
        return False
    values, counts = np.unique(column.values[~np.isnan(column.values)], return_counts=True)
    if not len(values) or (values % 1).any() or 4 * counts.min() < counts.mean():
        return False
    return bool(_WAVE.fullmatch(words) or 1900 <= values[0] <= values[-1] <= 2100)


class _Walk(NamedTuple):
    """The rows in the order of one column: its ``steps``, and the ``changes`` of a second."""

    steps: np.ndarray
    changes: np.ndarray
    n_values: int
    is_in_runs: bool

    @classmethod
    def along(cls, first: np.ndarray, second: _Values) -> "_Walk | None":
        """None unless there is evidence that the first column determines the second."""
        known = np.flatnonzero(~np.isnan(first) & ~np.isnan(second.values))
        order = known[np.argsort(first[known])]
        steps, changes = np.diff(first[order]), np.diff(second.values[order])
        counts = np.unique(second.values[order], return_counts=True)[1]
        if len(order) - counts.max(initial=0) < _MIN_UNUSUAL_ROWS or changes[steps == 0].any():
            return None
        if second.is_category:
            is_in_runs = np.count_nonzero(changes) == len(counts) - 1 < len(order) / 2
        else:
            is_in_runs = changes.min() >= 0 or changes.max() <= 0
        return cls(steps, changes, len(counts), bool(is_in_runs))
