"""The usual preparation: scaled numbers, and categories weighted as in k-prototypes."""

from collections.abc import Callable, Iterator
from typing import Any

import msgspec
import numpy as np
import polars as pl

from softmeans._backends.places import LazyArray
from softmeans.apps.table.prepare import scaling
from softmeans.apps.table.prepare.base import (
    Feature,
    Observed,
    Preparation,
    Prepared,
    as_numbers,
    as_text,
    column_of,
)
from softmeans.io.tables import Note, fold
from softmeans.io.tables.cells.words import NO_ANSWER
from softmeans.io.tables.notes import quoted

_PROBED_ROWS, _MIN_PROBED_ROWS = 1_000, 10
# Past this many cells, vectors that are mostly categories are made a block at a time.
_STORED_CELLS = 1 << 25
_UNFAMILIAR = "Unlike the rows that the model learned from"


class Number(msgspec.Struct, tag="number", tag_field="kind", frozen=True):
    """A value is held between ``low`` and ``high``, bent at ``knee``, shifted and scaled.

    ``seen`` is the range that it learned from. Answers in words count as their rank in ``steps``.
    A ``two_valued`` one is a category to a method that takes those.
    """

    name: str
    offset: float
    scale: float
    low: float | None = None
    high: float | None = None
    date: bool = False
    knee: float | None = None
    seen: tuple[float, float] = (0, 0)
    steps: dict[str, float] | None = None
    two_valued: bool = False

    @property
    def features(self) -> list[Feature]:
        kind = self.date, self.knee, self.steps, self.seen if self.two_valued else None
        return [Feature(self.name, self.offset, self.scale, None, *kind)]

    def read(self, series: pl.Series) -> np.ndarray:
        if self.steps is None:
            return as_numbers(series)
        ranks = {fold(word): rank for word, rank in self.steps.items()}
        return _looked_up(series, lambda text: ranks.get(fold(text)))

    def scaled(self, values: np.ndarray) -> np.ndarray:
        tamed = scaling.capped(values, self.low, self.high)
        return (scaling.bent(tamed, self.knee) - self.offset) / self.scale


class Category(msgspec.Struct, tag="category", tag_field="kind", frozen=True):
    """A feature for each level: ``weight`` where the row has that level, and otherwise 0."""

    name: str
    levels: list[str]
    weight: float

    @property
    def features(self) -> list[Feature]:
        return [Feature(self.name, 0, 1 / self.weight, level) for level in self.levels]

    def read(self, series: pl.Series) -> np.ndarray:
        """Each row's position in ``levels``. Any other category counts as a gap."""
        codes = {key(level): at for key in (fold, str) for at, level in enumerate(self.levels)}
        return _looked_up(series, lambda text: codes.get(text, codes.get(fold(text))))


class TickBox(msgspec.Struct, tag="tick box", tag_field="kind", frozen=True):
    """``weight`` where a cell is ``option``, or lists it between ``separator``s. A blank is 0."""

    name: str
    option: str
    separator: str | None
    weight: float

    @property
    def features(self) -> list[Feature]:
        return [Feature(self.name, 0, 1 / self.weight, self.separator and self.option)]

    def read(self, series: pl.Series) -> np.ndarray:
        def is_ticked(text: str) -> float:
            options = text.split(self.separator) if self.separator else [text]
            return float(fold(self.option) in map(fold, options))

        return np.nan_to_num(_looked_up(series, is_ticked))


Column = Number | Category | TickBox


def observe(column: Column, values: pl.DataFrame) -> Observed:
    cells = column.read(column_of(values, column.name))
    return Observed(cells, column.features, isinstance(column, Category))


class Columns(Preparation, tag="columns", frozen=True):
    """``fill`` replaces each feature's gaps. ``coded`` gives the method one code a category.

    Packed, each column is one number: scaled, or a code if it is among the ``categorical``.
    """

    columns: list[Number | Category | TickBox]
    fill: list[float] | None = None
    coded: bool = False

    @property
    def features(self) -> list[Feature]:
        return [feature for column in self.columns for feature in column.features]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(column.name for column in self.columns))

    @property
    def categorical(self) -> list[int]:
        return [at for at, column in enumerate(self.columns) if self._is_coded(column)]

    @property
    def parameters(self) -> dict[str, Any]:
        return {"categorical": self.categorical} if self.coded else {}

    def apply(self, values: pl.DataFrame) -> Prepared:
        packed = np.empty((len(values), len(self.columns)), order="F")
        notes: list[Note] = []
        n_gaps = np.zeros(len(values), np.int32)
        for column, out in zip(self.columns, packed.T, strict=True):
            series = column_of(values, column.name)
            out[:] = self._packed(column, cells := column.read(series))
            n_gaps += np.isnan(cells)
            notes += _remarks(column, series, cells)
        keep = n_gaps < len(self.columns)
        if total := int(n_gaps[keep].sum()):
            fate = "left open, so a row is placed by the values that it has"
            fate = "filled with the column's mean" if self.fill else fate
            notes.append(Note(f"$count gap$s: {fate}.", count=total))
            self._fill(packed)
        if n_empty := int(np.sum(~keep)):
            notes.append(Note("Set aside as cluster 0: $count row$s with no values.", (), n_empty))
        prepared = Prepared.keeping(packed, keep, notes)
        vectors = self._vectors(prepared.packed)
        return prepared._replace(
            vectors=vectors, samples=prepared.packed if self.coded else vectors
        )

    def unpacked(self, packed: Any) -> Any:
        return packed if self.coded else self._vectors(packed)

    def with_own_numbers(self, means: np.ndarray, centers: np.ndarray) -> np.ndarray:
        """The features' ``means``, with each number taken from a coded method's ``centers``."""
        vectors, is_number = np.zeros(means.shape), np.zeros(means.shape[1], bool)
        for (column, block), own in zip(self._blocks(), centers.T, strict=True):
            if not self._is_coded(column):
                vectors[:, block.start], is_number[block] = own, True
        return np.where(is_number, self.originals(vectors), means)

    def observed(self, values: pl.DataFrame, prepared: Prepared) -> Iterator[Observed]:
        return (observe(column, values) for column in self.columns)

    def _is_coded(self, column: Column) -> bool:
        return not isinstance(column, Number) or (self.coded and column.two_valued)

    def _packed(self, column: Column, cells: np.ndarray) -> np.ndarray:
        if not isinstance(column, Number):
            return cells
        if not self._is_coded(column):
            return column.scaled(cells)
        low, high = column.seen
        return np.clip(np.round((cells - low) / (high - low)), 0, 1)

    def _blocks(self) -> Iterator[tuple[Column, slice]]:
        """Each column, and where its features are."""
        start = 0
        for column in self.columns:
            stop = start + (len(column.levels) if isinstance(column, Category) else 1)
            yield column, slice(start, stop)
            start = stop

    def _fill(self, packed: np.ndarray) -> None:
        """A category gets its shares only in `expanded`. As a code, it gets the usual one."""
        if self.fill is None:
            return
        for (column, block), out in zip(self._blocks(), packed.T, strict=True):
            means = np.array(self.fill[block])
            if isinstance(column, Number):
                mean = column.offset + means * column.scale
                out[np.isnan(out)] = self._packed(column, mean) if self._is_coded(column) else means
            elif self.coded:
                out[np.isnan(out)] = means.argmax()

    def _vectors(self, packed: Any) -> Any:
        if not self.categorical:
            return packed
        vectors = _Expanded(packed, self)
        is_large = vectors.shape[0] * vectors.shape[1] > _STORED_CELLS
        is_lazy = is_large and (self.coded or vectors.shape[1] > 2 * len(self.columns))
        return vectors if is_lazy or isinstance(packed, LazyArray) else vectors[:]

    def expanded(self, packed: np.ndarray, n_features: int) -> np.ndarray:
        """Packed rows as vectors."""
        vectors = np.zeros((len(packed), n_features), order="F")
        for (column, block), cells in zip(self._blocks(), packed.T, strict=True):
            if isinstance(column, Category):
                gaps = np.isnan(cells)
                rows = np.flatnonzero(~gaps)
                vectors[rows, block.start + cells[rows].astype(np.intp)] = column.weight
                vectors[gaps, block] = self.fill[block] if self.fill else np.nan
            elif isinstance(column, TickBox):
                vectors[:, block.start] = cells * column.weight
            elif self._is_coded(column):
                vectors[:, block.start] = column.scaled(np.interp(cells, (0, 1), column.seen))
            else:
                vectors[:, block.start] = cells
        return vectors


class _Expanded(LazyArray):
    def __init__(self, packed: Any, preparation: Columns) -> None:
        self._packed, self._preparation = packed, preparation
        self.shape, self.dtype = (packed.shape[0], len(preparation.features)), np.dtype(float)

    def __getitem__(self, index: Any) -> np.ndarray:
        return self._preparation.expanded(self._packed[index], self.shape[1])


def _looked_up(series: pl.Series, number: Callable[[str], float | None]) -> np.ndarray:
    found = series.drop_nulls().unique()
    numbers = pl.Series([number(as_text(cell)) for cell in found], dtype=pl.Float64, strict=False)
    return as_numbers(series.replace_strict(found, numbers, default=None, return_dtype=pl.Float64))


def _remarks(column: Column, series: pl.Series, cells: np.ndarray) -> Iterator[Note]:
    """What was tamed or not understood, and what suggests that the column has changed."""
    if isinstance(column, TickBox):
        return
    name = column.name
    if series.null_count() == len(series) >= _MIN_PROBED_ROWS:
        yield Note(f"{_UNFAMILIAR}: $name has no values.", column=name, warns=True)
    if isinstance(column, Category) or column.steps:
        unseen = series.filter(np.isnan(cells)).drop_nulls()
        if isinstance(column, Number):
            unseen = unseen.filter(~unseen.str.contains(NO_ANSWER))
        if len(unseen):
            words = [quoted(as_text(cell)) for cell in unseen.unique(maintain_order=True)[:20]]
            text = "Unseen categories count as gaps in $name: $items ($count row$s)."
            yield Note(text, words, len(unseen), name, warns=True)
        return
    tamed = scaling.capped(cells, column.low, column.high)
    if n_lone := 0 if tamed is cells else int(np.sum(np.abs(tamed - cells) > 0)):
        text = (
            "For the fit alone, lone values count as the nearest ordinary one in: $tally. "
            "Override with --keep-wild."
        )
        yield Note(text, count=n_lone, column=name)
    probed, (low, high) = cells[:: len(cells) // _PROBED_ROWS + 1], column.seen
    n_known, n_outside = map(
        np.count_nonzero, (~np.isnan(probed), (probed < low) | (probed > high))
    )
    # Dates move on.
    if not column.date and n_known >= _MIN_PROBED_ROWS and 2 * n_outside > n_known:
        text = f"{_UNFAMILIAR}: $name is mostly outside {low:g} to {high:g}. Check its units."
        yield Note(text, column=name, warns=True)
