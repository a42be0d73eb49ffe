"""How each column is to be prepared, learned from its values, with a note on each decision."""

import math
from collections import defaultdict

import numpy as np
import polars as pl
from msgspec.structs import replace

from softmeans.apps.table.options import Options
from softmeans.apps.table.prepare import scaling
from softmeans.apps.table.prepare.answers import ordered_answers
from softmeans.apps.table.prepare.base import as_text
from softmeans.apps.table.prepare.columns import Category, Column, Columns, Number, TickBox
from softmeans.apps.table.prepare.roles import Roles, is_category
from softmeans.io.tables import Note, Table
from softmeans.io.tables.cells.private import is_private
from softmeans.io.tables.notes import quoted

MAX_CATEGORIES = 1_000
_MAX_CODES, _MIN_ROWS_FOR_CODES = 4, 30

_LINES = {
    "ordered": "Answers in order, counted by their rank: $items. Override with --categorical.",
    "log": "Put on a log scale, for their long tails: $items. Override with --scale standard.",
    "standard": "Scaled to mean 0 and deviation 1: $items.",
    "robust": "Scaled by median and quartiles: $items.",
    "range": "Scaled to run from 0 to 1: $items.",
    "none": "Left in their own units: $items.",
    "vector": "Vectors, with one scale for all their coordinates: $items.",
    "flag": "Weighted like a category (two values, or nearly always the same): $items.",
    "ticks": "Tick boxes, where a blank means no: $items.",
    "category": "Categories, weighted as in k-prototypes: $items.",
    "weighted": "Counted more or less than once: $items.",
    "codes": "Taken as amounts: $items. If they are codes, use --categorical.",
    "ratings": "If the cells of $items are several ratings each, use --method hesitant.",
}


def unscaled_columns(table: Table, roles: Roles, names: list[str]) -> list[Column]:
    """What each column is: a number, answers in order, a category, or one or more tick boxes."""
    free = [name for name in names if name not in roles.categorical and name not in roles.ticks]
    steps = ordered_answers(table, free)
    columns: list[Column] = []
    for name in names:
        series = table.column(name)
        if name in roles.ticks:
            separator, options = roles.ticks[name]
            columns += [TickBox(name, option, separator, 1) for option in options]
        elif name not in steps and is_category(table, name):
            columns.append(Category(name, _levels(name, series), 1))
        else:
            columns.append(
                Number(name, 0, 1, date=series.dtype.is_temporal(), steps=steps.get(name))
            )
    return columns


class ColumnLearner:
    """Learns the `Columns` of a table. ``weights`` are those of its rows, if it has any."""

    def __init__(self, table: Table, options: Options, weights: np.ndarray | None) -> None:
        self._table, self._options, self._weights = table, options, weights
        self._decided: dict[str, list[str]] = defaultdict(list)
        # As prepared. A flag has no say in the categories' weight.
        self._deviations: list[float] = []

    def learn(self, columns: list[Column], *, fill_gaps: bool, coded: bool) -> Columns:
        """Give the `unscaled_columns` their scales and weights."""
        columns = [self._number(c) if isinstance(c, Number) else c for c in columns]
        columns = self._counted(self._with_vectors([self._weighted(c) for c in columns]))
        fill = [mean for column in columns for mean in self._means(column)] if fill_gaps else None
        return Columns(columns, fill, coded)

    def notes(self) -> list[Note]:
        decided = {how: list(dict.fromkeys(names)) for how, names in self._decided.items()}
        return [Note(line, decided[how]) for how, line in _LINES.items() if how in decided]

    def _known(self, column: Column) -> tuple[np.ndarray, np.ndarray | None]:
        """The column's values, and their weights, in the rows that have both."""
        values, weights = column.read(self._table.column(column.name)), self._weights
        is_known = ~np.isnan(values)
        if weights is not None and (counts := is_known & (weights > 0)).any():
            return values[counts], weights[counts]
        return values if is_known.all() else values[is_known], None

    def _number(self, column: Number) -> Number:
        options, name, decided = self._options, column.name, self._decided
        how: str = options.scale or "standard"
        values, weights = self._known(column)
        ordered = scaling.ordered_sample(values, weights)
        vector = None if options.scale else self._table.declared.vectors.get(name)
        may_cap = not (options.keep_wild or how == "none" or vector)
        low, high = scaling.caps(values, weights, ordered) if may_cap else (None, None)
        may_bend = not (options.scale or column.date or vector)
        if knee := scaling.knee(scaling.capped(ordered, low, high)) if may_bend else None:
            decided["log"].append(name)
            if low is not None or high is not None:
                low, high = scaling.caps_when_bent(values, weights, ordered, knee)
        values, ordered = (scaling.capped(x, low, high) for x in (values, ordered))
        seen = float(values.min()), float(values.max())
        values, ordered = (scaling.bent(x, knee) for x in (values, ordered))
        is_flag = not vector and scaling.is_flag(ordered)
        if is_flag and how in ("standard", "robust"):
            how = "flag"
        decided["vector" if vector else how].append(vector or name)
        if column.steps:
            decided["ordered"].append(name)
        elif how not in ("flag", "none") and _looks_coded(ordered):
            decided["codes"].append(name)
        offset, scale = scaling.offset_and_scale(values, weights, ordered, how)
        if how in ("range", "none"):
            self._deviations.append(float(((ordered - offset) / scale).std()))
        two_valued = is_flag and low is None and high is None and scaling.is_two_valued(values)
        learned = {"low": low, "high": high, "knee": knee, "seen": seen, "two_valued": two_valued}
        return replace(column, offset=offset, scale=scale, **learned)

    def _weighted(self, column: Column) -> Column:
        """A mismatch costs the same in a category, where it shows in two features, and a tick."""
        mismatch = (float(np.mean(self._deviations or 1)) or 1) * scaling.MISMATCH_COST**0.5
        if isinstance(column, TickBox):
            self._decided["ticks"].append(column.name)
            return replace(column, weight=mismatch)
        if isinstance(column, Category):
            self._decided["category"].append(f"{column.name} ({len(column.levels)})")
            if _may_be_ratings(column.levels):
                self._decided["ratings"].append(column.name)
            return replace(column, weight=mismatch / 2**0.5)
        return column

    def _with_vectors(self, columns: list[Column]) -> list[Column]:
        """A scale for each coordinate would change the distances between vectors."""
        vectors = {} if self._options.scale else self._table.declared.vectors
        groups: dict[str, dict[int, Number]] = defaultdict(dict)
        for at, column in enumerate(columns):
            if isinstance(column, Number) and column.name in vectors:
                groups[vectors[column.name]][at] = column
        for group in groups.values():
            scale = math.hypot(*(column.scale for column in group.values())) / len(group) ** 0.5
            for at, column in group.items():
                columns[at] = replace(column, scale=scale)
        return columns

    def _counted(self, columns: list[Column]) -> list[Column]:
        """A column with the weight 2 counts as if it were there twice."""
        roots: dict[str, float] = {}
        for entry, weight in self._options.weights_of_columns.items():
            roots |= dict.fromkeys(self._table.names.select([entry]), weight**0.5)
            self._decided["weighted"].append(f"{entry} ({weight:g})")
        return [
            replace(column, scale=column.scale / roots.get(column.name, 1))
            if isinstance(column, Number)
            else replace(column, weight=column.weight * roots.get(column.name, 1))
            for column in columns
        ]

    def _means(self, column: Column) -> list[float]:
        values, weights = self._known(column)
        if isinstance(column, Category):
            totals = np.bincount(values.astype(np.intp), weights, len(column.levels))
            return (column.weight * totals / totals.sum()).tolist()
        vectors = column.scaled(values) if isinstance(column, Number) else column.weight * values
        return [float(np.average(vectors, weights=weights))]


def _levels(name: str, series: pl.Series) -> list[str]:
    """In order of appearance, which no spelling or language changes. Stray contacts are none."""
    levels = series.drop_nulls().unique(maintain_order=True)
    if len(levels) > MAX_CATEGORIES:
        raise ValueError(
            f"The column {quoted(name)} has {len(levels):,} categories, and the limit is "
            f"{MAX_CATEGORIES:,}. Merge the rare ones, or leave it out with --ignore."
        )
    return [level for level in map(as_text, levels) if not is_private(level)]


def _may_be_ratings(levels: list[str]) -> bool:
    if not any(level[-1].isdigit() and {" ", ",", ";"} & set(level) for level in levels):
        return False
    from softmeans import hesitant

    return hesitant.holds_ratings(levels)


def _looks_coded(ordered: np.ndarray) -> bool:
    n_distinct = int(np.count_nonzero(ordered[1:] != ordered[:-1])) + 1
    return (
        len(ordered) >= _MIN_ROWS_FOR_CODES
        and 2 < n_distinct <= _MAX_CODES
        and not (ordered % 1).any()
    )
