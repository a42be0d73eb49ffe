"""A sample made ready for a search: no gaps in its numbers, no wild rows, and its neighbours."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from softmeans._backends.arrays import ArrayRows
from softmeans._engine.starts import distinct_rows
from softmeans._kernels.compiler import compiled_in_place
from softmeans._methods.embeddings import Directions
from softmeans._methods.mixture.components import Components, one_hot, per_category
from softmeans._methods.mixture.covariances import FORMS, Regularisation
from softmeans._methods.mixture.iteration import Moments, Prior

FEWEST_ROWS = 3
_NEIGHBOURS, _DONORS = 12, 32
_MOST_DIMENSIONS = 64
# Columns whose deviations are within this ratio are taken to share their unit.
_SAME_UNIT = 10
# A row is wild if its neighbours are this many times farther than nine rows in ten have theirs,
# unless they are this near for its distance from the middle: then it is in a small, loose group.
_WILD, _HUDDLED = 3, 0.15
# Lone rows are a group after all if their radius is this share of their distance.
_LOOSE = 0.35


class Cloud:
    """``X`` holds numbers, less ``origin``, then codes.

    ``points`` are the same rows in a Euclidean space, for starts and ``neighbours``.
    """

    def __init__(
        self,
        sample: np.ndarray,
        levels: tuple[int, ...],
        fewest: int,
        rng: np.random.Generator,
        inner: float = 0,
    ) -> None:
        """Rows are left out only while ``fewest`` remain. None is wild that is within ``inner``
        times as far from the middle as nine rows in ten are.
        """
        self.levels, self.rng = levels, rng
        self.p = p = sample.shape[1] - len(levels)
        known = np.count_nonzero(~np.isnan(sample), axis=1)
        filled = known >= min(sample.shape[1] / 2, max(np.median(known), 1))
        self.X = sample[filled | (filled.sum() < fewest)]
        self.X[:, :p] = _filled(self.X[:, :p], rng)
        self.origin = np.r_[np.median(self.X[:, :p], axis=0), np.zeros(len(levels))]
        self.X -= self.origin
        self._locate()
        if fewest <= (kept := self._have_company(inner)).sum() < len(kept):
            self.X = self.X[kept]
            del self.neighbours
            self._locate()
        self.rows = ArrayRows(self.X)
        self._eigenvectors = np.empty((len(self.X), 0))

    def __len__(self) -> int:
        return len(self.X)

    @property
    def numbers(self) -> np.ndarray:
        return self.X[:, : self.p]

    def prior(self, cautious: bool) -> Prior:
        regularisation = Regularisation.of(self.numbers, cautious)
        ranges = np.ptp(self.numbers, axis=0) + np.sqrt(2 * math.pi * regularisation.rounding)
        return Prior(self.levels, self._shares, regularisation, ranges, len(self))

    def moments(self, labels: np.ndarray, k: int, pairs: bool) -> Moments:
        return moments_of(self.numbers, self.flags, labels, k, pairs)

    def equal_balls(self, prior: Prior, labels: np.ndarray, k: int) -> Components:
        """The mixture that stands for a k-means partition of the ``points``."""
        components = prior.components(FORMS["tied-diag"], self.moments(labels, k, pairs=False))
        variance = (components.covariances / self.units**2).sum() / max(self.p, 1)
        return components._replace(
            weights=np.full(k, 1 / k), covariances=variance * self.units[None] ** 2
        )

    def restored(self, components: Components) -> Components:
        """``components`` of these rows, for rows that have not lost the origin."""
        return components._replace(means=components.means + self.origin[: self.p])

    @cached_property
    def neighbours(self) -> np.ndarray:
        count = min(max(len(self) // 10, FEWEST_ROWS), _NEIGHBOURS, len(self) - 1)
        return _nearest(self.points, np.arange(len(self)), self.points, count)

    @cached_property
    def n_distinct(self) -> int:
        return distinct_rows(self.rows).shape[0]

    @cached_property
    def whitened(self) -> np.ndarray:
        """The principal components, each with the same variance."""
        lengths, axes = principal_axes(self.points, self.points.shape[1], self.rng)
        used = lengths > 1e-6 * lengths[0]
        return self.points @ axes[:, used] / lengths[used]

    def spectral(self, count: int) -> np.ndarray:
        """The neighbour graph's slowest modes, as unit rows (Ng, Jordan and Weiss 2002)."""
        if self._eigenvectors.shape[1] < min(count, len(self)):
            self._eigenvectors = _slowest_modes(self.neighbours, 3 * count // 2 + 8, self.rng)
        return Directions().embed(self._eigenvectors[:, :count])

    def _locate(self) -> None:
        self.flags = one_hot(self.X[:, self.p :], self.levels).astype(np.float64)
        counts = self.flags.sum(axis=0) + 1e-9
        self._shares = counts / per_category(counts, self.levels)
        answers = self.flags - self._shares * per_category(self.flags, self.levels)
        self.units = column_units(self.numbers, shared=not self.levels)
        self.points = narrowed(np.hstack([self.numbers / self.units, answers]), self.rng)

    def _have_company(self, inner: float) -> np.ndarray:
        """A wild row would take a cluster for itself."""
        points = self.points - np.median(self.points, axis=0)
        reach = np.linalg.norm(points, axis=1)
        inside = reach <= inner * np.quantile(reach, 0.9)
        if len(self) <= _NEIGHBOURS or inside.all():
            return np.ones(len(self), bool)
        radii = np.linalg.norm(points - points[self.neighbours[:, FEWEST_ROWS - 1]], axis=1)
        # Rows that repeat say nothing of the spacing, and one different answer is never wild.
        spacing = np.quantile(radii[radii > 0], 0.9) if radii.any() else 0
        usual = radii <= _WILD * max(spacing, bool(self.levels))
        kept = inside | usual | (radii <= _HUDDLED * reach)
        kept[~kept] = _in_loose_groups(points, self.neighbours[:, :FEWEST_ROWS], ~kept)
        return kept


def _in_loose_groups(points: np.ndarray, neighbours: np.ndarray, is_lone: np.ndarray) -> np.ndarray:
    """Which lone rows have only each other for neighbours, and lie together on one side."""
    lone = np.flatnonzero(is_lone)
    linked = np.zeros((len(lone), len(points)), bool)
    np.put_along_axis(linked, np.c_[lone, neighbours[lone]], True, axis=1)
    reaches = linked[:, lone]
    for _ in range(len(lone).bit_length()):
        reaches = reaches.astype(np.float32) @ reaches > 0
    company = reaches.astype(np.float32) @ linked > 0
    shares = company / company.sum(axis=1, keepdims=True)
    distances = ((shares @ points) ** 2).sum(axis=1)
    return shares @ (points**2).sum(axis=1) - distances < _LOOSE**2 * distances


def moments_of(
    numbers: np.ndarray, flags: np.ndarray, labels: np.ndarray, k: int, pairs: bool
) -> Moments:
    """Of a hard partition. ``pairs`` asks for covariances, and not only variances."""
    members = (labels == np.arange(k)[:, None]).astype(np.float64)
    sizes = members.sum(axis=1)
    shares = members / np.maximum(sizes, 1)[:, None]
    means = shares @ numbers
    residuals = numbers - means[labels]
    if pairs:
        own = (residuals[labels == j] for j in range(k))
        scatters = np.array([rows.T @ rows / max(len(rows), 1) for rows in own])
    else:
        scatters = shares @ residuals**2
    return Moments(sizes, means, scatters, members @ flags)


def narrowed(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Centred, and if there are many columns, as their first principal components."""
    points = points - points.mean(axis=0)
    if points.shape[1] <= _MOST_DIMENSIONS:
        return points
    return points @ principal_axes(points, _MOST_DIMENSIONS, rng)[1]


def column_units(numbers: np.ndarray, shared: bool = True) -> np.ndarray:
    """What to divide each column by: one number for all if they seem to share a unit."""
    deviations = np.sqrt(np.nanvar(numbers, axis=0))
    varying = deviations[deviations > 0]
    if shared and len(varying) and varying.max() < _SAME_UNIT * varying.min():
        return np.full(len(deviations), np.sqrt(np.mean(varying**2)))
    return np.where(deviations > 0, deviations, 1)


def principal_axes(X: Any, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The largest singular values of a dense or sparse ``X``, and their axes as columns.

    A wide one is first narrowed by random projections (Halko, Martinsson and Tropp 2011).
    """
    basis = None
    if not isinstance(X, np.ndarray) or X.shape[1] > 4 * count:
        sketch = rng.standard_normal((X.shape[0], min(count + 10, *X.shape)))
        for _ in range(4):
            sketch = np.linalg.qr(X @ (X.T @ sketch))[0]
        basis = np.linalg.qr(X.T @ sketch)[0]
        X = X @ basis
    squares, axes = np.linalg.eigh(X.T @ X)
    lengths, axes = np.sqrt(np.maximum(squares[::-1][:count], 0)), axes[:, ::-1][:, :count]
    return lengths, axes if basis is None else basis @ axes


def _filled(numbers: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each gap taken from the nearest row that has the value. Means would form a false cluster."""
    gaps = np.isnan(numbers)
    holed = np.flatnonzero(gaps.any(axis=1))
    if not len(holed):
        return numbers
    numbers = np.where(gaps.all(axis=0), 0, numbers)
    gaps = np.isnan(numbers)
    scaled = np.nan_to_num((numbers - np.nanmean(numbers, axis=0)) / column_units(numbers, False))
    count = min(_DONORS, len(numbers) - 1)
    donors = _nearest(scaled[holed], holed, scaled, count, ~gaps[holed], gaps)
    for f in np.flatnonzero(gaps.any(axis=0)):
        near = donors[gaps[holed, f]]
        near = np.c_[near, rng.choice(np.flatnonzero(~gaps[:, f]), len(near))]
        numbers[gaps[:, f], f] = numbers[near[np.arange(len(near)), gaps[near, f].argmin(1)], f]
    return numbers


def _nearest(
    queries: np.ndarray,
    own: np.ndarray,
    points: np.ndarray,
    count: int,
    known: np.ndarray | None = None,
    unknown: np.ndarray | None = None,
) -> np.ndarray:
    """The nearest ``points`` to each query, in order, other than its ``own``.

    With gaps, only a query's ``known`` columns count, and a point's ``unknown`` ones are far.
    """
    if known is None:
        queries = np.c_[queries, np.ones(len(queries))]
        points = np.c_[-2 * points, (points**2).sum(axis=1)]
    else:
        queries, points = np.c_[queries, known], np.c_[-2 * points, points**2 + unknown]
    nearest, least = np.empty((len(queries), count), np.intp), np.empty(count)
    for start in range(0, len(queries) if count else 0, 128):
        block = slice(start, start + 128)
        _keep_least(queries[block] @ points.T, own[block], least, nearest[block])
    return nearest


@compiled_in_place
def _keep_least(
    values: np.ndarray, own: np.ndarray, least: np.ndarray, positions: np.ndarray
) -> None:
    last = positions.shape[1] - 1
    for i in range(len(values)):
        for place in range(last + 1):
            least[place], positions[i, place] = np.inf, own[i]
        for j in range(values.shape[1]):
            if values[i, j] < least[last] and j != own[i]:
                place = last
                while place and values[i, j] < least[place - 1]:
                    least[place], positions[i, place] = least[place - 1], positions[i, place - 1]
                    place -= 1
                least[place], positions[i, place] = values[i, j], j


def _slowest_modes(neighbours: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Leading eigenvectors of the graph's normalised adjacency, by subspace iteration."""
    n = len(neighbours)
    scale = (np.bincount(neighbours.ravel(), minlength=n) + max(neighbours.shape[1], 1)) ** -0.5

    def spread(modes: np.ndarray) -> np.ndarray:
        # The lazy part keeps negative eigenvalues from winning.
        result = np.multiply(modes, 0.3, order="C")
        _add_neighbours(np.ascontiguousarray(modes), neighbours, scale, result)
        return result

    modes = rng.standard_normal((n, min(count + 4, n)))
    for step in range(1, 41):
        modes = spread(modes) if step % 10 else np.linalg.qr(spread(modes))[0]
    return modes @ np.linalg.eigh(modes.T @ spread(modes))[1][:, ::-1][:, :count]


@compiled_in_place
def _add_neighbours(
    values: np.ndarray, neighbours: np.ndarray, scale: np.ndarray, sums: np.ndarray
) -> None:
    for i in range(len(values)):
        for j in neighbours[i]:
            weight = scale[i] * scale[j]
            for f in range(values.shape[1]):
                sums[i, f] += weight * values[j, f]
            for f in range(values.shape[1]):
                sums[j, f] += weight * values[i, f]
