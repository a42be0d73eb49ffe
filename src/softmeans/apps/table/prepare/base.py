"""What turns a table's rows into vectors. It is learned once, and applies to any batch of rows."""

import datetime
import math
from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple

import msgspec
import numpy as np
import polars as pl

from softmeans._backends.sampling import choose
from softmeans.apps.table.prepare.scaling import bent
from softmeans.io.tables import Note

EPOCH = datetime.datetime(1970, 1, 1)
_DESCRIBED_ROWS, _DESCRIBED_CELLS, _LEAST_DESCRIBED = 100_000, 10_000_000, 5_000


class Feature(NamedTuple):
    """One column of the vectors. In original units it is ``value * scale + offset``.

    One with a ``knee`` is on a log scale, and must be straightened first. One with a ``level`` is
    the share of rows that have it. ``steps`` give the ranks of answers in words. One that
    has only two values has them as ``pair``.
    """

    column: str
    offset: float = 0
    scale: float = 1
    level: str | None = None
    date: bool = False
    knee: float | None = None
    steps: dict[str, float] | None = None
    pair: tuple[float, float] | None = None

    @property
    def name(self) -> str:
        return self.column if self.level is None else f"{self.column}={self.level}"

    @property
    def is_flag(self) -> bool:
        return self.pair is not None and not (self.date or self.steps)

    def share_of(self, is_higher: bool, mean: float) -> tuple[str, float]:
        """The higher or the lower value of a flag, and its share of rows that have this mean."""
        assert self.pair
        other, value = self.pair if is_higher else self.pair[::-1]
        return as_text(value), (mean - other) / (value - other)

    def answer(self, rank: float) -> str:
        """The one of ``steps`` that is nearest to a mean rank."""
        steps = self.steps or {}
        return min(steps, key=lambda word: abs(steps[word] - rank))

    def cell(self, original: float) -> float | datetime.date | None:
        """A value in original units, for a file."""
        if math.isnan(original):
            return None
        return EPOCH.date() + datetime.timedelta(round(original)) if self.date else float(original)


class Observed(NamedTuple):
    """Each row's true value of one feature, or its position among several ``features``, or NaN."""

    values: np.ndarray
    features: list[Feature]
    are_positions: bool = False


class Prepared(NamedTuple):
    """The samples in a batch of rows. A sample is one row, or all the rows about one object.

    ``vectors`` has a column for each feature, with NaN for gaps. If it would be large it is made
    on demand, so index it, if only with ``[:]``. ``samples`` is what the method takes, and
    ``packed`` the same in the least room. ``owners`` gives each row's sample, or -1 for none.
    """

    vectors: Any
    samples: Any
    packed: np.ndarray
    owners: np.ndarray
    notes: list[Note]

    @classmethod
    def keeping(cls, vectors: np.ndarray, keep: np.ndarray, notes: list[Note]) -> "Prepared":
        if not keep.all():
            vectors = vectors[keep]
        return cls(vectors, vectors, vectors, np.where(keep, keep.cumsum() - 1, -1), notes)

    @property
    def n_samples(self) -> int:
        return len(self.packed)

    @property
    def described(self) -> Any:
        """An index of the samples that are drawn and tested: all, or a seeded choice of them."""
        size = max(
            min(_DESCRIBED_ROWS, _DESCRIBED_CELLS // self.vectors.shape[1]), _LEAST_DESCRIBED
        )
        return slice(None) if self.n_samples <= size else choose(self.n_samples, size)

    def by_row(self, values: np.ndarray, otherwise: float) -> np.ndarray:
        """Values for each sample, spread over the rows."""
        if len(values) == len(self.owners):
            return values
        last = np.full((1, *values.shape[1:]), otherwise, values.dtype)
        return np.concatenate([values, last])[self.owners]

    def first_rows(self) -> np.ndarray:
        """For each sample, the first of its rows."""
        rows = np.empty(self.n_samples + 1, int)
        rows[self.owners[::-1]] = np.arange(len(self.owners))[::-1]
        return rows[:-1]


class Preparation(msgspec.Struct, tag_field="kind", frozen=True):
    """The interface of the preparations. Their fields are what model.json stores."""

    units_caption: ClassVar[str] = "In the table's own units."
    # Whether a feature's average is that of the table's column of the same name.
    keeps_units: ClassVar[bool] = True

    @property
    def features(self) -> list[Feature]:
        raise NotImplementedError

    @property
    def names(self) -> list[str]:
        """The table's columns that are clustered."""
        return list(dict.fromkeys(feature.column for feature in self.features))

    @property
    def needs(self) -> list[str]:
        """The columns that ``apply`` reads."""
        return self.names

    @property
    def is_row_by_row(self) -> bool:
        """Whether new rows give the same in pieces as in one batch."""
        return True

    @property
    def parameters(self) -> dict[str, Any]:
        """What the method must be told in order to read the samples."""
        return {}

    def apply(self, values: pl.DataFrame) -> Prepared:
        raise NotImplementedError

    def unpacked(self, packed: Any) -> Any:
        """The samples, given the packed ones of any number of batches."""
        return packed

    def observed(self, values: pl.DataFrame, prepared: Prepared) -> Iterator[Observed]:
        """What the clusters' averages are taken of, for all the features in order."""
        for feature, column in zip(self.features, prepared.vectors.T, strict=True):
            yield Observed(prepared.by_row(column, np.nan), [feature])

    def vectors_of(self, originals: np.ndarray) -> np.ndarray:
        """Points given feature by feature in original units, as vectors."""
        columns = zip(self.features, originals.T, strict=True)
        return np.column_stack([(bent(x, f.knee) - f.offset) / f.scale for f, x in columns])

    def originals(self, vectors: np.ndarray) -> np.ndarray:
        """The way back."""
        originals = np.empty(vectors.shape)
        for j, feature in enumerate(self.features):
            values, knee = vectors[:, j] * feature.scale + feature.offset, feature.knee
            originals[:, j] = knee * np.sinh(values / knee) if knee else values
        return originals

    def centers_table(self, originals: np.ndarray, fitted: Any) -> dict[str, list[Any]]:
        """The centres by feature name, given them in original units."""
        columns = zip(self.features, originals.T, strict=True)
        return {feature.name: list(map(feature.cell, column)) for feature, column in columns}


def as_numbers(series: pl.Series) -> np.ndarray:
    """A column of numbers, or of dates as days since 1970, with NaN for its gaps."""
    if series.dtype.is_temporal():
        series = (series - EPOCH).dt.total_seconds() / 86_400
    return np.asarray(series.to_numpy(), np.float64)


def known_numbers(series: pl.Series) -> np.ndarray:
    """The same, without the gaps."""
    numbers = as_numbers(series)
    return numbers[~np.isnan(numbers)] if series.has_nulls() else numbers


def whole_numbers(series: pl.Series) -> np.ndarray | None:
    """The same, if the column has some and all are whole."""
    if not series.dtype.is_numeric() or not series.count() or (series[0] or 0) % 1:
        return None
    numbers = known_numbers(series)
    return numbers if (numbers == np.floor(numbers)).all() else None


def as_ids(series: pl.Series) -> pl.Series:
    """Numbers are read as floats, which would not join with the ids of the user's other tables."""
    return series if whole_numbers(series) is None else series.cast(pl.Int64, strict=False)


def as_text(cell: object) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else "" if cell is None else str(cell)


def column_of(values: pl.DataFrame, name: str) -> pl.Series:
    """The column without its name, since Polars takes a name such as "*" for a pattern."""
    return values.get_column(name).alias("values")
