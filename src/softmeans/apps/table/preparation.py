"""What turns a table's rows into vectors. It is learned once, and applies to any batch of rows."""

import datetime
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import msgspec
import numpy as np
import polars as pl

from softmeans.apps.table.scaling import bent
from softmeans.io.tables import Table, words

EPOCH = datetime.datetime(1970, 1, 1)


class Feature(NamedTuple):
    """One column of the vectors. In original units it is ``value * scale + offset``.

    One with a ``knee`` is on a log scale, and must be straightened first.
    """

    column: str
    offset: float = 0
    scale: float = 1
    level: str | None = None
    date: bool = False
    knee: float | None = None

    @property
    def name(self) -> str:
        return self.column if self.level is None else f"{self.column}={self.level}"

    def original(self, value: float) -> float | datetime.date | None:
        if np.isnan(value):
            return None
        value = float(value) * self.scale + self.offset
        return EPOCH.date() + datetime.timedelta(days=round(value)) if self.date else value


class Prepared(NamedTuple):
    """The samples in a batch of rows. A sample is one row, or all the rows about one object.

    ``vectors`` has a column for each feature, with NaN for gaps. ``samples`` is the same in the
    form that the estimator takes. ``owners`` gives each row's sample, or -1 if it is set aside.
    """

    vectors: np.ndarray
    samples: np.ndarray
    owners: np.ndarray
    notes: list[str]

    @classmethod
    def keeping(cls, vectors: np.ndarray, keep: np.ndarray, notes: list[str]) -> "Prepared":
        if not keep.all():
            vectors = vectors[keep]
        return cls(vectors, vectors, np.where(keep, keep.cumsum() - 1, -1), notes)

    def by_row(self, values: np.ndarray, otherwise: float) -> np.ndarray:
        """Values for each sample, spread over the rows."""
        if len(values) == len(self.owners):
            return values
        last = np.full((1, *values.shape[1:]), otherwise, values.dtype)
        return np.concatenate([values, last])[self.owners]


class Preparation(msgspec.Struct, tag_field="kind", frozen=True):
    """The interface of the preparations. Their fields are what model.json stores."""

    units_caption: ClassVar[str] = "In the table's own units."

    @property
    def features(self) -> list[Feature]:
        raise NotImplementedError

    @property
    def names(self) -> list[str]:
        """The table's columns that are clustered."""
        return list(dict.fromkeys(feature.column for feature in self.features))

    @property
    def needs(self) -> dict[str, str]:
        """Each column that ``apply`` reads, and whether as "numbers", "dates" or "text"."""
        return dict.fromkeys(self.names, "numbers")

    @property
    def parameters(self) -> dict[str, Any]:
        """What the estimator must be told in order to read the samples."""
        return {}

    def units(self) -> np.ndarray:
        """The features' offsets, then their scales."""
        return np.array([(feature.offset, feature.scale) for feature in self.features], float).T

    def vectors_of(self, originals: np.ndarray) -> np.ndarray:
        """Points given feature by feature in original units, as vectors."""
        columns = zip(self.features, originals.T, strict=True)
        return np.column_stack([(bent(x, f.knee) - f.offset) / f.scale for f, x in columns])

    def straightened(self, vectors: np.ndarray) -> np.ndarray:
        """``vectors`` without log scales, so that their means are those of the table's values."""
        knees = {j: (f.knee, f.offset, f.scale) for j, f in enumerate(self.features) if f.knee}
        straight = vectors.copy("K") if knees else vectors
        for j, (knee, offset, scale) in knees.items():
            originals = knee * np.sinh((vectors[:, j] * scale + offset) / knee)
            straight[:, j] = (originals - offset) / scale
        return straight

    def apply(self, values: pl.DataFrame) -> Prepared:
        raise NotImplementedError

    def centers_table(self, centers: np.ndarray, estimator: Any) -> dict[str, list[Any]]:
        """The centres in original units, by feature name."""
        return {
            feature.name: [feature.original(value) for value in column]
            for feature, column in zip(self.features, self.straightened(centers).T, strict=True)
        }


def as_numbers(series: pl.Series) -> np.ndarray:
    """A column of numbers, or of dates as days since 1970, with NaN for its gaps."""
    if series.dtype.is_temporal():
        series = (series - EPOCH).dt.total_seconds() / 86_400
    return np.asarray(series.to_numpy(), np.float64)


def known_numbers(series: pl.Series) -> np.ndarray:
    """The same, without the gaps."""
    numbers = as_numbers(series)
    return numbers[~np.isnan(numbers)] if series.has_nulls() else numbers


def as_text(cell: object) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else "" if cell is None else str(cell)


def column_of(values: pl.DataFrame, name: str) -> pl.Series:
    """The column without its name, since Polars takes a name such as "*" for a pattern."""
    return values.get_column(name).alias("values")


def own_columns(table: Table, names: Sequence[str]) -> pl.DataFrame:
    """The columns that are clustered. A date that could be misread matters only in those."""
    for name in table.doubts.keys() & names:
        raise ValueError(table.doubts[name])
    return pl.DataFrame([table.values.get_column(name) for name in names])


def listed(names: Sequence[object], most: int = 8) -> str:
    """Names for a line of text, which stays short however many there are."""
    return words.listed([shortened(name) for name in names], most)


def shortened(text: object, most: int = 60) -> str:
    whole = str(text)
    return whole if len(whole) <= most else f"{whole[: most - 1]}…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
