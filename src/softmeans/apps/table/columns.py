"""The usual preparation: scaled numbers, and categories weighted as in k-prototypes."""

from collections import defaultdict
from typing import Any

import msgspec
import numpy as np
import polars as pl

from softmeans.apps.table import scaling
from softmeans.apps.table.preparation import (
    Feature,
    Preparation,
    Prepared,
    as_numbers,
    column_of,
    counted,
    known_numbers,
    listed,
)
from softmeans.io.tables import fold

MAX_CATEGORIES = 1_000
MAX_CATEGORY_CELLS = 500_000_000
UNSEEN = "Unseen categories count as gaps"
_SAMPLE_ROWS = 50_000
_MAX_CODES, _MIN_ROWS_FOR_CODES = 4, 30

_SCALED = {
    "standard": "Scaled to mean 0 and deviation 1",
    "robust": "Scaled by median and quartiles",
    "range": "Scaled to run from 0 to 1",
    "none": "Left in their own units",
    "flag": "Weighted like a category (0 or 1, or nearly always the same)",
}


class Number(msgspec.Struct, tag="number", tag_field="kind", frozen=True):
    """A value is held between ``low`` and ``high``, and becomes ``(value - offset) / scale``."""

    name: str
    offset: float
    scale: float
    low: float | None = None
    high: float | None = None
    date: bool = False

    @property
    def features(self) -> list[Feature]:
        return [Feature(self.name, self.offset, self.scale, date=self.date)]

    def write(self, series: pl.Series, out: np.ndarray) -> str | None:
        """Fill ``out``, and say what was capped."""
        values = as_numbers(series)
        capped = scaling.capped(values, self.low, self.high)
        np.subtract(capped, self.offset, out=out[:, 0])
        out /= self.scale
        n_wild = 0 if capped is values else np.count_nonzero(np.abs(capped - values) > 0)
        return f"{self.name} ({n_wild:,})" if n_wild else None


class Category(msgspec.Struct, tag="category", tag_field="kind", frozen=True):
    """A feature for each level: ``weight`` where the row has that level, and otherwise 0."""

    name: str
    levels: list[str]
    weight: float

    @property
    def features(self) -> list[Feature]:
        return [Feature(self.name, 0, 1 / self.weight, level) for level in self.levels]

    def write(self, series: pl.Series, out: np.ndarray) -> str | None:
        """Fill ``out``, and say which categories were unseen. They count as gaps."""
        known = {fold(level): code for code, level in enumerate(self.levels)}
        found = series.drop_nulls().unique(maintain_order=True).to_list()
        mapping = {text: known.get(fold(text)) for text in found}
        codes = as_numbers(series.replace_strict(mapping, default=None, return_dtype=pl.Int32))
        np.multiply(codes[:, None] == np.arange(len(self.levels)), self.weight, out=out)
        out[np.isnan(codes)] = np.nan
        unseen = [repr(text) for text in found if mapping[text] is None]
        n_rows = np.isnan(codes).sum() - series.null_count()
        return f"{self.name}: {listed(unseen, 5)} ({counted(n_rows, 'row')})" if unseen else None


class Columns(Preparation, tag="columns", frozen=True):
    """``fill`` replaces the vectors' gaps. ``coded`` gives the estimator one code a category."""

    columns: list[Number | Category]
    fill: list[float] | None = None
    coded: bool = False

    @property
    def features(self) -> list[Feature]:
        return [feature for column in self.columns for feature in column.features]

    @property
    def needs(self) -> dict[str, str]:
        return {
            c.name: "text" if isinstance(c, Category) else "dates" if c.date else "numbers"
            for c in self.columns
        }

    @property
    def parameters(self) -> dict[str, Any]:
        positions = [i for i, column in enumerate(self.columns) if isinstance(column, Category)]
        return {"categorical": positions} if self.coded else {}

    def apply(self, values: pl.DataFrame) -> Prepared:
        vectors = np.empty((len(values), len(self.features)), order="F")
        blocks = np.hsplit(vectors, np.cumsum([len(c.features) for c in self.columns])[:-1])
        wild: list[str] = []
        unseen: list[str] = []
        n_gaps = np.zeros(len(values), np.int32)
        for column, block in zip(self.columns, blocks, strict=True):
            if remark := column.write(column_of(values, column.name), block):
                (wild if isinstance(column, Number) else unseen).append(remark)
            n_gaps += np.isnan(block[:, 0])
        keep = n_gaps < len(self.columns)
        notes = [f"{UNSEEN} in {remark}." for remark in unseen]
        if wild:
            notes.append(
                f"Wild values count as the nearest ordinary one in: {listed(wild)}. "
                "Override with --keep-wild."
            )
        if total := int(n_gaps[keep].sum()):
            notes.append(f"{counted(total, 'gap')}: {self._fill_gaps(vectors)}.")
        if not keep.all():
            notes.append(f"Set aside as cluster 0: {counted((~keep).sum(), 'row')} with no values.")
        prepared = Prepared.keeping(vectors, keep, notes)
        return prepared._replace(samples=self._codes(blocks)[keep]) if self.coded else prepared

    def _fill_gaps(self, vectors: np.ndarray) -> str:
        if self.fill is None:
            return "left open, so a row is placed by the values that it has"
        np.copyto(vectors, self.fill, where=np.isnan(vectors))
        return "filled with the column's mean"

    def _codes(self, blocks: list[np.ndarray]) -> np.ndarray:
        return np.column_stack(
            [
                block[:, 0]
                if isinstance(column, Number)
                else np.where(np.isnan(block[:, 0]), np.nan, block.argmax(axis=1))
                for column, block in zip(self.columns, blocks, strict=True)
            ]
        )


def learn_columns(
    values: pl.DataFrame, scale: str, *, keep_wild: bool, fill_gaps: bool, coded: bool
) -> tuple[Columns, list[str]]:
    """The preparation for all the columns of ``values``, and a line for each decision."""
    named = {name: column_of(values, name) for name in values.columns}
    counts = _count_categories({n: s for n, s in named.items() if s.dtype == pl.String})
    columns: dict[str, Number | Category] = {}
    means: dict[str, list[float]] = {}
    scaled, deviations, codes = defaultdict(list), [], []
    for name, series in named.items():
        if name in counts:
            continue
        numbers = known_numbers(series)
        ordered = np.sort(_sample(numbers))
        low, high = (None, None) if keep_wild or scale == "none" else scaling.caps(ordered)
        numbers, ordered = scaling.capped(numbers, low, high), scaling.capped(ordered, low, high)
        how = "flag" if scale in ("standard", "robust") and scaling.is_flag(ordered) else scale
        offset, unit = scaling.offset_and_scale(numbers, how)
        columns[name] = Number(name, offset, unit, low, high, series.dtype.is_temporal())
        means[name] = [(float(numbers.mean()) - offset) / unit]
        scaled[how].append(name)
        if how != "flag":
            deviations.append(((ordered - offset) / unit).std())
            codes += [name] if _looks_coded(ordered) else []

    # Two rows that differ in a category differ in two of its features.
    deviation = float(np.mean(deviations)) if scale in ("range", "none") and deviations else 1
    weight = (deviation or 1) * (scaling.MISMATCH_COST / 2) ** 0.5
    for name, tally in counts.items():
        columns[name] = Category(name, list(tally), weight)
        means[name] = [weight * count / sum(tally.values()) for count in tally.values()]

    notes = [f"{_SCALED[how]}: {listed(names)}." for how, names in scaled.items()]
    if counts:
        names = [f"{name} ({len(tally)})" for name, tally in counts.items()]
        notes.append(f"Categories, weighted as in k-prototypes: {listed(names)}.")
    if codes and scale != "none":
        notes.append(f"Taken as amounts: {listed(codes)}. If they are codes, use --categorical.")
    fill = [mean for name in values.columns for mean in means[name]] if fill_gaps else None
    return Columns([columns[name] for name in values.columns], fill, coded), notes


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
        counts[name] = dict(zip(levels, series.unique_counts(), strict=True))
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
