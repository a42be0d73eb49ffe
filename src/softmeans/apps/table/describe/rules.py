"""A short rule for each cluster, in the table's own terms, and how well it fits."""

import datetime
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
import polars as pl

from softmeans._charts.names import one_line, shortened
from softmeans.apps.table.describe.clustering import Clustering
from softmeans.apps.table.describe.conditions import Conditions, Search, meeting
from softmeans.apps.table.describe.descriptions import joined
from softmeans.apps.table.describe.resampling import Draw
from softmeans.apps.table.prepare.base import EPOCH
from softmeans.apps.table.prepare.choosing import row_weights
from softmeans.apps.table.prepare.columns import Category, Column, Columns, Number, TickBox, observe
from softmeans.report.findings import Rule

_SEARCHED_ROWS, _SEARCHED_FEATURES, _KEPT_COLUMNS = 2_000, 24, 8
_LONGEST_NAME, _MAX_LEVELS = 80, 4
# The effect from which a level counts as common in a cluster.
_COMMON = 0.1


class _Term(NamedTuple):
    """What a condition is about: a column's value, or whether it is among some ``levels``."""

    column: Column
    levels: tuple[int, ...] = ()


def find_rules(found: Clustering, effects: np.ndarray) -> list[Rule | None]:
    """One for each row of ``effects``. It is found on a sample, and tried on the whole table."""
    preparation, table = found.model.preparation, found.table
    if not isinstance(preparation, Columns):
        return [None] * len(effects)
    terms = _terms(preparation, effects)
    draw = Draw.of(found, _SEARCHED_ROWS)
    needed = pl.DataFrame({column.name: table.column(column.name) for column, _ in terms})
    drawn = partial(_values, terms, needed[found.first_rows[draw.positions]])
    dates = [isinstance(column, Number) and column.date for column, _ in terms]
    search = Search(np.array([drawn(j) for j in range(len(terms))]), draw.weights, dates)
    values = lru_cache(_KEPT_COLUMNS)(partial(_values, terms, needed))
    labels = found.prepared.by_row(found.assigned.labels, -1)
    weights = row_weights(table, found.roles.weights)

    def total(rows: np.ndarray) -> float:
        return float(np.count_nonzero(rows) if weights is None else weights[rows].sum())

    def rule_for(cluster: int) -> Rule | None:
        if not (conditions := search.conditions(draw.labels == cluster)):
            return None
        meets, members = meeting(conditions, values, len(labels)), labels == cluster
        both = total(meets & members)
        return Rule(_text(conditions, terms), both / total(members), both / total(meets))

    return list(map(rule_for, range(len(effects))))


def _terms(preparation: Columns, effects: np.ndarray) -> list[_Term]:
    """The features in which the clusters stand out most, and the levels that are common in each."""
    terms, unions = [], []
    for column in preparation.columns:
        if not isinstance(column, Category):
            terms.append(_Term(column))
            continue
        own = effects[:, len(terms) : len(terms) + len(column.levels)]
        terms += [_Term(column, (level,)) for level in range(len(column.levels))]
        for common in {tuple(np.flatnonzero(row > _COMMON).tolist()) for row in own}:
            if 1 < len(common) <= min(_MAX_LEVELS, len(column.levels) - 2):
                unions.append((own[:, common].sum(axis=1).max(), _Term(column, common)))
    # The clusters take turns to choose, each its largest effect first.
    turns = dict.fromkeys((-np.abs(effects)).argsort(axis=1, kind="stable").T.ravel().tolist())
    chosen = [terms[j] for j in turns][: max(_SEARCHED_FEATURES, len(effects))]
    unions.sort(key=lambda union: -union[0])
    return chosen + [term for _, term in unions[: 2 * len(effects)]]


def _values(terms: list[_Term], frame: pl.DataFrame, position: int) -> np.ndarray:
    """Those of one term, as they were read. Being among some levels is 1 or 0."""
    column, levels = terms[position]
    values = observe(column, frame).values
    return np.where(np.isnan(values), np.nan, np.isin(values, levels)) if levels else values


def _text(conditions: Conditions, terms: list[_Term]) -> str:
    return ", and ".join(
        _worded(*terms[j], conditions.get((j, True)), conditions.get((j, False)))
        for j in dict.fromkeys(j for j, _ in conditions)
    )


def _worded(column: Column, levels: tuple[int, ...], low: float | None, high: float | None) -> str:
    """That a term is at least ``low`` and under ``high``, where those are given."""
    name, holds = one_line(column.name, _LONGEST_NAME), low is not None
    if isinstance(column, TickBox):
        if column.separator:
            return f"{name} {'includes' if holds else 'lacks'} {shortened(column.option)}"
        return f"{name} is {'ticked' if holds else 'not ticked'}"
    if isinstance(column, Category):
        return f"{name} is {_among(column.levels, levels, holds)}"
    if column.steps:
        return f"{name} is {_answers(column.steps, low, high)}"
    shown = _date if column.date else _number
    if column.two_valued:
        return f"{name} is {shown(column.seen[holds])}"
    above, below = ("on or after", "before") if column.date else ("at least", "under")
    limits = [f"{word} {shown(x)}" for word, x in ((above, low), (below, high)) if x is not None]
    return f"{name} is {' but '.join(limits)}"


def _among(words: list[str], levels: tuple[int, ...], holds: bool) -> str:
    named = [shortened(words[level]) for level in levels]
    others = [shortened(word) for level, word in enumerate(words) if level not in levels]
    if holds or len(others) <= max(len(named), 2):
        return joined(named if holds else others, "or")
    return f"not {joined(named, 'or')}"


def _answers(steps: dict[str, float], low: float | None, high: float | None) -> str:
    words = [
        shortened(word)
        for word, rank in sorted(steps.items(), key=lambda step: step[1])
        if (low is None or rank >= low) and (high is None or rank < high)
    ]
    if len(words) < 3:
        return joined(words, "or")
    if low is None:
        return f"{words[-1]} or lower"
    return f"{words[0]} or higher" if high is None else f"from {words[0]} to {words[-1]}"


def _number(value: float) -> str:
    # A year has no separator.
    return f"{value:z,.15g}" if abs(value) >= 10_000 else f"{value:z.15g}"


def _date(days: float) -> str:
    return str(EPOCH + datetime.timedelta(seconds=round(days * 86_400))).removesuffix(" 00:00:00")
