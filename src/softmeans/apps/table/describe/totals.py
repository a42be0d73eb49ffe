"""Each cluster's size, means and spreads, over any number of batches of rows."""

from collections.abc import Iterable
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from softmeans.apps.table.prepare.base import Observed

_BLOCK_CELLS = 1 << 15


class Totals(NamedTuple):
    """Row 0 of each array is about the rows in no cluster. ``sizes`` are ``rows`` with weights.

    The others have a column for each feature: the weight of the rows that have a value, their sum,
    and their squared deviations from the cluster's mean, in units of the feature's scale.
    """

    rows: np.ndarray
    sizes: np.ndarray
    counts: np.ndarray
    sums: np.ndarray
    squares: np.ndarray
    scales: np.ndarray

    @property
    def means(self) -> np.ndarray:
        return _ratio(self.sums, self.counts)

    def plus(self, other: "Totals") -> "Totals":
        """By the update of Chan, Golub and LeVeque, in which no large squares cancel."""
        shift = np.nan_to_num(self.means - other.means) / self.scales
        pairs = np.nan_to_num(_ratio(self.counts * other.counts, self.counts + other.counts))
        rows, sizes, counts, sums, squares = map(np.add, self[:-1], other[:-1])
        return Totals(rows, sizes, counts, sums, squares + pairs * shift**2, self.scales)

    def between(self, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        """The mean of some clusters together, and the squares by which theirs differ from it."""
        counts = self.counts[rows]
        mean = _ratio(self.sums[rows].sum(axis=0), counts.sum(axis=0))
        with np.errstate(over="ignore"):
            return mean, np.nansum(counts * ((self.means[rows] - mean) / self.scales) ** 2, axis=0)

    def spread(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The mean and deviation of all rows, and the share of their variance between clusters."""
        mean, between = self.between(slice(None))
        squares = between + self.squares.sum(axis=0)
        deviations = np.sqrt(np.nan_to_num(_ratio(squares, self.counts.sum(axis=0)))) * self.scales
        with np.errstate(invalid="ignore"):
            return mean, deviations, np.nan_to_num(_ratio(between, squares))


def standardised(values: np.ndarray, mean: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """0 for a gap, and for a constant, whose deviation is only rounding."""
    return np.nan_to_num(_ratio(values - mean, deviations * (deviations > 1e-11 * np.abs(mean))))


def tally(
    observations: Iterable[Observed], clusters: np.ndarray, weights: np.ndarray | None, k: int
) -> Totals:
    """The totals of one batch. ``clusters`` gives each row's, from 1 to ``k``, or 0 for none."""
    rows, sizes = (np.bincount(clusters, w, k + 1) for w in (None, weights))
    parts: list[tuple[np.ndarray, ...]] = []
    for are_positions, run in groupby(observations, lambda observed: observed.are_positions):
        if are_positions:
            parts += (_of_levels(observed, clusters, weights, k) for observed in run)
        # In a short table, a call for each column would cost more than its sums.
        while block := list(islice(run, _BLOCK_CELLS // len(clusters) + 1)):
            parts.append(_of_numbers(block, clusters, weights, sizes))
    return Totals(rows, sizes, *map(np.hstack, zip(*parts, strict=True)))


def _of_levels(
    observed: Observed, clusters: np.ndarray, weights: np.ndarray | None, k: int
) -> tuple[np.ndarray, ...]:
    n_levels, known = len(observed.features), ~np.isnan(observed.values)
    cells = clusters[known] * n_levels + observed.values[known].astype(np.intp)
    sums = np.bincount(cells, None if weights is None else weights[known], (k + 1) * n_levels)
    sums = sums.reshape(k + 1, n_levels)
    counts = np.repeat(sums.sum(axis=1, keepdims=True), n_levels, axis=1)
    return counts, sums, sums * (1 - np.nan_to_num(_ratio(sums, counts))), np.ones(n_levels)


def _of_numbers(
    block: list[Observed], clusters: np.ndarray, weights: np.ndarray | None, sizes: np.ndarray
) -> tuple[np.ndarray, ...]:
    values = np.array([observed.values for observed in block])
    scales = np.array([observed.features[0].scale for observed in block], float)
    cells = clusters + len(sizes) * np.arange(len(block))[:, None] if block[1:] else clusters[None]

    def added(terms: np.ndarray) -> np.ndarray:
        terms = terms if weights is None else terms * weights
        totals = np.bincount(cells.ravel(), terms.ravel(), len(sizes) * len(block))
        return totals.reshape(len(block), -1)

    gaps = np.isnan(values)
    counts = added(~gaps) if gaps.any() else np.tile(sizes, (len(block), 1))
    values[gaps] = 0
    sums = added(values)
    values -= np.nan_to_num(_ratio(sums, counts)).take(cells)
    values[gaps] = 0
    values /= scales[:, None]
    with np.errstate(over="ignore"):
        return counts.T, sums.T, added(np.square(values, out=values)).T, scales


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return above / np.where(below > 0, below, np.nan)
