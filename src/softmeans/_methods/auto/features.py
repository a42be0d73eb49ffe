"""From the user's columns to those on which groups are sought, by a map that a model can store."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.places import beside, is_sparse
from softmeans._backends.rows import Rows
from softmeans._methods.embeddings import Directions
from softmeans._methods.mixture.cloud import column_units, principal_axes
from softmeans._methods.mixture.columns import Columns

# More numbers than this, or than a third of the rows, give way to their principal components.
_MOST_NUMBERS, _ROWS_PER_NUMBER = 64, 3
_MOST_AXES, _FEWEST_AXES, _ROWS_PER_AXIS = 48, 4, 8
# Topics show best in about as many directions as there are topics. The rest is noise.
_DIRECTIONS, _FEWEST_DIRECTIONS = 24, 16


class Features(NamedTuple):
    """In this order:

    1. Columns with two values become categories. ``flags`` are those columns, which are high above
       their ``thresholds``. Those from one of ``flag_starts`` to the next are one category.
    2. ``columns`` sets the numbers before the categories.
    3. Numbers lose their ``middle``, go through asinh where they have a ``bend``, and are divided
       by their ``units``.
    4. Many numbers are projected onto ``axes``.

    ``by_direction`` skips all but the last, and makes rows unit vectors before and after it.
    """

    flags: np.ndarray
    thresholds: np.ndarray
    flag_starts: np.ndarray
    columns: Columns
    middle: np.ndarray
    bend: np.ndarray
    units: np.ndarray
    axes: np.ndarray | None = None
    by_direction: bool = False

    def encode(self, X: Any) -> np.ndarray:
        if self.by_direction:
            X = Directions().embed(X if is_sparse(X) else np.nan_to_num(X, posinf=np.nan))
            return Directions().embed(X @ beside(self.axes, X))
        encoded = self.columns.encode(self._with_flags(X.toarray() if is_sparse(X) else X))
        numbers, bent = encoded[:, : len(self.middle)], np.flatnonzero(self.bend)
        numbers -= beside(self.middle, X)
        bends = beside(self.bend[bent], X)
        numbers[:, bent] = bends * np.arcsinh(numbers[:, bent] / bends)
        numbers /= beside(self.units, X)
        if self.axes is None:
            return encoded
        gaps = np.isnan(numbers)
        projected = np.where(gaps, 0, numbers) @ beside(self.axes, X)
        projected[gaps.all(axis=1)] = np.nan
        return np.hstack([projected, encoded[:, len(self.middle) :]])

    def of_rows(self, rows: Rows) -> Rows:
        if isinstance(rows, ArrayRows) and rows.sparse:
            return ArrayRows(self.encode(rows.X), rows.weights, rows.workers)
        return rows.astype(np.float64).transformed(self.encode)

    def _with_flags(self, X: np.ndarray) -> np.ndarray:
        """A further column for each run of flags, which says which of them is high."""
        if not len(self.flags):
            return X
        high = np.heaviside(X[:, self.flags] - beside(self.thresholds, X), 0)
        places = high * beside(np.arange(1, len(self.flags) + 1), X)
        runs = np.split(places, self.flag_starts[1:].tolist(), axis=1)
        return np.hstack([X, *(run.sum(axis=1, keepdims=True) for run in runs)])

    def plain(self) -> dict[str, Any]:
        return self._asdict() | {"columns": self.columns._asdict()}

    @classmethod
    def of(cls, plain: dict[str, Any]) -> "Features":
        return cls(**plain)._replace(columns=Columns(**plain["columns"]))


def learn_features(
    sample: Any, categorical: np.ndarray, n_clusters: int, rng: np.random.Generator
) -> Features:
    """``n_clusters`` is 0 if it is not known."""
    none, no_positions = np.zeros(0), np.zeros(0, np.intp)
    columns = Columns(no_positions, no_positions, [])
    features = Features(no_positions, none, no_positions, columns, none, none, none)
    if is_sparse(sample) or (not len(categorical) and _are_directions(sample)):
        count = max(_FEWEST_DIRECTIONS, n_clusters + 8) if n_clusters else _DIRECTIONS
        lengths, axes = principal_axes(Directions().embed(sample), count, rng)
        return features._replace(axes=axes[:, lengths >= 1e-6 * lengths[0]], by_direction=True)

    low, high = np.fmin.reduce(sample), np.fmax.reduce(sample)
    varying = np.setdiff1d(np.flatnonzero(low < high), categorical)
    two_valued = ~((sample > low) & (sample < high)).any(axis=0)
    flags, numbers = varying[two_valued[varying]], varying[~two_valued[varying]]
    thresholds = low[flags] / 2 + high[flags] / 2
    starts = np.fromiter(_run_starts(sample[:, flags] > thresholds), np.intp)
    features = features._replace(flags=flags, thresholds=thresholds, flag_starts=starts)
    categories = [*categorical, *range(sample.shape[1], sample.shape[1] + len(starts))]
    # With nothing that varies, a first column still gives the rows something to be alike in.
    columns = Columns.learn(
        features._with_flags(sample), categories if len(numbers) else categories or [0]
    )

    values = sample[:, numbers]
    middle = np.nanmedian(values, axis=0) if len(numbers) else none
    bend = _bends(values - middle)
    columns = columns._replace(numbers=numbers)
    features = features._replace(
        columns=columns, middle=middle, bend=bend, units=np.ones(len(bend))
    )
    values = features.encode(sample)[:, : len(numbers)]
    units = column_units(values, shared=not categories)
    features = features._replace(units=units)
    count = max(min(_MOST_AXES, len(sample) // _ROWS_PER_AXIS), _FEWEST_AXES, n_clusters)
    if len(numbers) <= max(min(_MOST_NUMBERS, len(sample) / _ROWS_PER_NUMBER), count):
        return features
    values = np.nan_to_num(values / units)
    lengths, axes = principal_axes(values - values.mean(axis=0), count, rng)
    used = lengths > 1e-6 * lengths[0]
    spread = np.sqrt(np.mean(lengths[used] ** 2) / len(values))
    return features._replace(axes=axes[:, used] / spread)


def _are_directions(sample: np.ndarray) -> bool:
    """Whether rows have unit length, to the precision of float16. One-hot rows do, by accident."""
    lengths = np.linalg.norm(sample, axis=1)
    is_unit = np.abs(lengths[lengths != 0] - 1) < 0.01
    return bool(sample.shape[1] > 2 and is_unit.all() and (sample % 1).any())


def _run_starts(high: np.ndarray) -> Iterator[int]:
    """Where each run of columns begins in which no row is high twice: a one-hot category."""
    taken = np.ones(len(high), bool)
    for position, column in enumerate(high.T):
        if (column & taken).any():
            yield position
            taken = np.zeros(len(high), bool)
        taken |= column


def _bends(offsets: np.ndarray) -> np.ndarray:
    """Where asinh starts to draw each column's tails in, or 0 if it leaves it no more normal."""
    widths = 2 * np.nanmean(np.abs(offsets), axis=0)
    z = offsets / widths
    narrowing = np.nanvar(z, axis=0) / np.nanvar(np.arcsinh(z), axis=0)
    return widths * (np.log(narrowing) > np.nanmean(np.log1p(z * z), axis=0))
