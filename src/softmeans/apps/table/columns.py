"""The usual preparation: scaled numbers, and categories weighted as in k-prototypes."""

from collections.abc import Iterator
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
    as_text,
    column_of,
    counted,
    known_numbers,
    listed,
    shortened,
)
from softmeans.io.tables import fold

UNSEEN = "Unseen categories count as gaps"
UNFAMILIAR = "Unlike the rows that the model learned from"
_PROBED_ROWS, _MIN_PROBED_ROWS = 1_000, 10


class Number(msgspec.Struct, tag="number", tag_field="kind", frozen=True):
    """A value is held between ``low`` and ``high``, bent at ``knee``, shifted and scaled.

    The values in ``missing`` are codes for a gap. ``seen`` is the range that it learned from.
    """

    name: str
    offset: float
    scale: float
    low: float | None = None
    high: float | None = None
    date: bool = False
    knee: float | None = None
    missing: list[float] = []
    seen: tuple[float, float] = (0, 0)

    @property
    def features(self) -> list[Feature]:
        return [Feature(self.name, self.offset, self.scale, date=self.date, knee=self.knee)]

    @property
    def read_as(self) -> str:
        return "dates" if self.date else "numbers"

    def is_unfamiliar(self, series: pl.Series) -> bool:
        """Whether most values lie outside ``seen``, as after a change of units. Dates move on."""
        values = known_numbers(series)[:: len(series) // _PROBED_ROWS + 1]
        if self.date or len(values) < _MIN_PROBED_ROWS:
            return False
        n_outside = np.count_nonzero((values < self.seen[0]) | (values > self.seen[1]))
        return bool(2 * n_outside > len(values))

    def write(self, series: pl.Series, out: np.ndarray) -> str | None:
        """Fill ``out``, and say what was capped."""
        values = as_numbers(series)
        if self.missing:
            values = np.where(np.isin(values, self.missing), np.nan, values)
        capped = scaling.capped(values, self.low, self.high)
        np.subtract(scaling.bent(capped, self.knee), self.offset, out=out[:, 0])
        out /= self.scale
        n_wild = 0 if capped is values else np.count_nonzero(np.abs(capped - values) > 0)
        return f"{self.name} ({n_wild:,})" if n_wild else None


class Category(msgspec.Struct, tag="category", tag_field="kind", frozen=True):
    """A feature for each level: ``weight`` where the row has that level, and otherwise 0.

    A ``numbered`` category is read as numbers, so that 7, 7.0 and 07 are one level.
    """

    name: str
    levels: list[str]
    weight: float
    numbered: bool = False

    @property
    def features(self) -> list[Feature]:
        return [Feature(self.name, 0, 1 / self.weight, level) for level in self.levels]

    @property
    def read_as(self) -> str:
        return "numbers" if self.numbered else "text"

    def write(self, series: pl.Series, out: np.ndarray) -> str | None:
        """Fill ``out``, and say which categories were unseen. They count as gaps."""
        known = {fold(level): code for code, level in enumerate(self.levels)}
        found = series.drop_nulls().unique(maintain_order=True).to_list()
        mapping = {text: known.get(fold(as_text(text))) for text in found}
        codes = as_numbers(series.replace_strict(mapping, default=None, return_dtype=pl.Int32))
        np.multiply(codes[:, None] == np.arange(len(self.levels)), self.weight, out=out)
        out[np.isnan(codes)] = np.nan
        unseen = [repr(as_text(text)) for text in found if mapping[text] is None]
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
        return {column.name: column.read_as for column in self.columns}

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
        notes += [f"{UNFAMILIAR}: {remark}." for remark in self._surprises(values)]
        if wild:
            notes.append(
                f"Wild values count as the nearest ordinary one in: {listed(wild)}. "
                "To keep them, cluster with --keep-wild."
            )
        if total := int(n_gaps[keep].sum()):
            notes.append(f"{counted(total, 'gap')}: {self._fill_gaps(vectors)}.")
        if not keep.all():
            notes.append(f"Set aside as cluster 0: {counted((~keep).sum(), 'row')} with no values.")
        prepared = Prepared.keeping(vectors, keep, notes)
        return prepared._replace(samples=self._codes(blocks)[keep]) if self.coded else prepared

    def _surprises(self, values: pl.DataFrame) -> Iterator[str]:
        for column in self.columns:
            series, name = column_of(values, column.name), shortened(column.name)
            if series.null_count() == len(series) >= _MIN_PROBED_ROWS:
                yield f"{name} has no values"
            elif isinstance(column, Number) and column.is_unfamiliar(series):
                low, high = column.seen
                yield f"{name} is mostly outside {low:g} to {high:g}. Check its units"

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
