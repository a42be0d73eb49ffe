"""How each column is to be prepared, learned from its values, with a line for each decision."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import polars as pl

from softmeans import hesitant
from softmeans.apps.table import scaling
from softmeans.apps.table.columns import Category, Columns, Number
from softmeans.apps.table.options import Options
from softmeans.apps.table.preparation import as_text, column_of, known_numbers, listed
from softmeans.apps.table.roles import is_category

MAX_CATEGORIES = 1_000
MAX_CATEGORY_CELLS = 500_000_000
_SAMPLE_ROWS = 50_000
_MAX_CODES, _MIN_ROWS_FOR_CODES = 4, 30

_LINES = {
    "missing": "Codes that count as gaps: {}. Override with --keep-wild.",
    "log": "Put on a log scale, for their long tails: {}. Override with --scale standard.",
    "standard": "Scaled to mean 0 and deviation 1: {}.",
    "robust": "Scaled by median and quartiles: {}.",
    "range": "Scaled to run from 0 to 1: {}.",
    "none": "Left in their own units: {}.",
    "flag": "Weighted like a category (0 or 1, or nearly always the same): {}.",
    "category": "Categories, weighted as in k-prototypes: {}.",
    "codes": "Taken as amounts: {}. If they are codes, use --categorical.",
    "ratings": "If the cells of {} are several ratings each, use --method hesitant.",
}


class _Learned(NamedTuple):
    """A column's mean and deviation as prepared. A flag has no say in the categories' weight."""

    column: Number
    mean: float
    deviation: float | None


def learn_columns(
    values: pl.DataFrame, options: Options, *, fill_gaps: bool, coded: bool
) -> tuple[Columns, list[str]]:
    """The preparation for all the columns of ``values``, and a line for each decision."""
    named = {name: column_of(values, name) for name in values.columns}
    counts = _count_categories({n: s for n, s in named.items() if is_category(n, s)})
    decided: dict[str, list[str]] = defaultdict(list)
    numbers = [_learn_number(n, s, options, decided) for n, s in named.items() if n not in counts]
    columns: dict[str, Number | Category] = {column.name: column for column, _, _ in numbers}
    means = {column.name: [mean] for column, mean, _ in numbers}

    deviations = [number.deviation for number in numbers if number.deviation is not None]
    unit = float(np.mean(deviations)) if options.scale in ("range", "none") and deviations else 1
    # Two rows that differ in a category differ in two of its features.
    weight = (unit or 1) * (scaling.MISMATCH_COST / 2) ** 0.5
    for name, tally in counts.items():
        columns[name] = Category(name, list(tally), weight, named[name].dtype != pl.String)
        means[name] = [weight * count / sum(tally.values()) for count in tally.values()]
        decided["category"].append(f"{name} ({len(tally)})")
        if any({" ", ",", ";"} & set(level) for level in tally) and hesitant.holds_ratings(tally):
            decided["ratings"].append(name)

    notes = [line.format(listed(decided[how])) for how, line in _LINES.items() if how in decided]
    fill = [mean for name in named for mean in means[name]] if fill_gaps else None
    return Columns([columns[name] for name in named], fill, coded), notes


def _learn_number(
    name: str, series: pl.Series, options: Options, decided: dict[str, list[str]]
) -> _Learned:
    """The column's name joins the lists in ``decided`` that apply to it."""
    scale, is_date = options.scale or "standard", series.dtype.is_temporal()
    numbers = known_numbers(series)
    ordered = np.sort(_sample(numbers))
    tames = not options.keep_wild and scale != "none"
    if missing := scaling.missing_codes(ordered) if tames else []:
        numbers, ordered = (x[~np.isin(x, missing)] for x in (numbers, ordered))
        decided["missing"].append(f"{' and '.join(map(as_text, missing))} in {name}")
    low, high = scaling.caps(ordered) if tames else (None, None)
    numbers, ordered = (scaling.capped(x, low, high) for x in (numbers, ordered))
    seen = float(numbers.min()), float(numbers.max())
    if knee := None if options.scale or is_date else scaling.knee(ordered):
        numbers, ordered = (scaling.bent(x, knee) for x in (numbers, ordered))
        decided["log"].append(name)
    how = "flag" if scale in ("standard", "robust") and scaling.is_flag(ordered) else scale
    decided[how].append(name)
    if how not in ("flag", "none") and _looks_coded(ordered):
        decided["codes"].append(name)
    offset, unit = scaling.offset_and_scale(numbers, how)
    return _Learned(
        Number(name, offset, unit, low, high, is_date, knee, missing, seen),
        (float(numbers.mean()) - offset) / unit,
        None if how == "flag" else float(((ordered - offset) / unit).std()),
    )


def _count_categories(texts: dict[str, pl.Series]) -> dict[str, dict[str, int]]:
    """Each column's levels in order of appearance, which no spelling or language changes."""
    counts = {}
    for name, series in texts.items():
        series = series.drop_nulls()
        levels = series.unique(maintain_order=True)
        if len(levels) > MAX_CATEGORIES:
            raise ValueError(
                f"The column {name!r} has {len(levels):,} categories, and the limit is "
                f"{MAX_CATEGORIES:,}. Merge the rare ones, or leave it out with --ignore."
            )
        counts[name] = dict(zip(map(as_text, levels), series.unique_counts(), strict=True))
    n_levels = sum(map(len, counts.values()))
    n_rows = max(map(len, texts.values()), default=0)
    if n_levels * n_rows > MAX_CATEGORY_CELLS:
        raise ValueError(
            f"{n_rows:,} rows times {n_levels:,} categories is past the limit of "
            f"{MAX_CATEGORY_CELLS:,}. Leave some text columns out with --ignore."
        )
    return counts


def _sample(numbers: np.ndarray) -> np.ndarray:
    if len(numbers) <= _SAMPLE_ROWS:
        return numbers
    return numbers[np.random.default_rng(0).integers(len(numbers), size=_SAMPLE_ROWS)]


def _looks_coded(ordered: np.ndarray) -> bool:
    n_distinct = int(np.count_nonzero(ordered[1:] != ordered[:-1])) + 1
    return (
        len(ordered) >= _MIN_ROWS_FOR_CODES
        and 2 < n_distinct <= _MAX_CODES
        and not (ordered % 1).any()
    )
