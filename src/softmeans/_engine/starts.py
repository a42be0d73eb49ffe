"""Starting centres, chosen on a sample."""

import math
from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

from softmeans._backends.arrays import ArrayRows, draw
from softmeans._backends.rows import Rows
from softmeans._engine.method import HARD
from softmeans._engine.survey import Survey

_SAMPLE_ROWS = 8192
_SAMPLE_ROWS_PER_CLUSTER = 32
_LARGEST_SUBSET = 1_000_000
_LLOYD_STEPS = 2
# A pass measures four candidates for the price of one. With spare seeds, more gain nothing.
_TRIALS = 4


def start_sample(rows: Rows, n_clusters: int, rng: np.random.Generator) -> ArrayRows:
    size = max(_SAMPLE_ROWS, _SAMPLE_ROWS_PER_CLUSTER * n_clusters)
    # A sample of more than half the rows would save less than it costs.
    return rows.sample(size if rows.shape[0] > 2 * size else 2 * size, rng)


def subset_sample(rows: Rows, n_clusters: int, rng: np.random.Generator) -> ArrayRows:
    """CCEA's subset (Chang, Lai and Jeng 2011): 5% of the rows, if that is 10 for each cluster."""
    size = min(rows.shape[0] // 20, _LARGEST_SUBSET)
    return (
        rows.sample(size, rng) if size >= 10 * n_clusters else start_sample(rows, n_clusters, rng)
    )


def with_remote_rows(
    sample: ArrayRows, rows: Rows, total_weight: float, centers: np.ndarray
) -> ArrayRows:
    """Add the rows that lie farther from ``centers`` than any sampled row does.

    A sample can miss a small, distant group. Those rows join at their own weight, and the
    sample's weights grow to stand for all the others.
    """
    model = HARD.model(centers)
    limit = _nearest(sample, centers).max()

    def remote(block: ArrayRows) -> list[ArrayRows]:
        nearest = block.output(model, "nearest")
        far = np.flatnonzero((nearest > limit) & (nearest < np.inf))
        return [block.subset(far)] if len(far) else []

    parts = rows.reduce(remote, 0)
    if not parts:
        return sample
    extra = sample.joined(parts)
    extra_weight = extra.row_weights().sum()
    extra = extra.sample(sample.shape[0], np.random.default_rng(0)).weighing(extra_weight)
    return sample.joined([sample.weighing(total_weight - extra_weight), extra])


def covering_sample(
    rows: Rows, facts: Survey, n_clusters: int, rng: np.random.Generator
) -> ArrayRows:
    """A sample for k-means++, which has even the smallest distant groups."""
    sample = start_sample(rows, n_clusters, rng)
    if sample is rows:
        return sample
    seeds = greedy_seeds(facts.sample, n_clusters, rng)
    return with_remote_rows(sample, rows, facts.total_weight, seeds)


def spread_rows(
    costs_to: Callable[[np.ndarray], np.ndarray],
    weights: np.ndarray,
    count: int,
    rng: np.random.Generator,
    n_trials: int | None = None,
) -> np.ndarray:
    """Greedy k-means++ (Arthur and Vassilvitskii 2007) under any cost.

    ``costs_to(chosen)`` has a row of costs for each chosen row. It ends early if every row is at
    no cost from a seed.
    """
    seeds = list(draw(weights, 1, rng))
    nearest = costs_to(np.array(seeds))[0]
    # A row with no values is infinitely far, but wants no seed.
    nearest = np.where(nearest < np.inf, nearest, 0)
    nearest[seeds] = 0
    while len(seeds) < count and (potential := nearest * weights).any():
        candidates = draw(potential, n_trials or 2 + int(math.log(count)), rng)
        trials = np.minimum(costs_to(candidates), nearest)
        best = np.einsum("tn,n->t", trials, weights).argmin()
        seeds.append(candidates[best])
        nearest = trials[best]
        nearest[seeds[-1]] = 0
    return np.array(seeds)


def greedy_seeds(
    sample: ArrayRows, count: int, rng: np.random.Generator, n_trials: int | None = None
) -> np.ndarray:
    """The rows that k-means++ picks by squared Euclidean distance, as centres."""

    def squares(chosen: np.ndarray) -> np.ndarray:
        return sample.output(HARD.model(sample.points(chosen)), "distances", order="F").T

    return sample.points(spread_rows(squares, sample.row_weights(), count, rng, n_trials))


def kmeans_plus_plus(sample: ArrayRows, n_clusters: int, rng: np.random.Generator) -> np.ndarray:
    """k-means++ with spare seeds, which are merged away between a few steps of k-means.

    With exactly k seeds, two often share one group while another group has none, and no
    iteration mends that. The spare seeds cover every group, and the doubles merge.
    """
    centers = greedy_seeds(sample, n_clusters + 1 + n_clusters // 2, rng, _TRIALS)
    if len(centers) <= n_clusters:
        return np.resize(centers, (n_clusters, centers.shape[1]))
    centers, sizes = _lloyd(sample, centers)
    return _lloyd(sample, merge_cheapest(centers, sizes, n_clusters))[0]


def shuffled_rows(weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The rows that have weight, drawn without replacement in proportion to it."""
    usable = np.flatnonzero(weights)
    return usable[np.argsort(rng.exponential(size=len(usable)) / weights[usable])]


def random_rows(sample: ArrayRows, n_clusters: int, rng: np.random.Generator) -> np.ndarray:
    return sample.points(np.resize(shuffled_rows(sample.row_weights(), rng), n_clusters))


def duplicates(centers: np.ndarray) -> list[int]:
    """The positions of centres that equal an earlier one."""
    first: dict[bytes, int] = {}
    # Adding zero turns -0.0 into 0.0.
    return [j for j, row in enumerate(centers + 0.0) if first.setdefault(row.tobytes(), j) != j]


def separated(centers: np.ndarray, sample: ArrayRows) -> np.ndarray:
    """Equal centres never part, so move each duplicate to the row farthest from all centres."""
    centers = centers.copy()
    for position in duplicates(centers):
        nearest = _nearest(sample, centers) * (sample.row_weights() > 0)
        if not nearest.any():
            break
        centers[position] = sample.points([nearest.argmax()])[0]
    return centers


def _nearest(sample: ArrayRows, centers: np.ndarray) -> np.ndarray:
    """Squared distances to the nearest centre, with 0 for rows that have no values."""
    nearest = sample.output(HARD.model(centers), "nearest")
    nearest[nearest == np.inf] = 0
    return nearest


def _lloyd(sample: ArrayRows, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    for _ in range(_LLOYD_STEPS):
        _, centers, weights = HARD.step(sample, centers)
    return centers, weights.mean(axis=1)


def merge_cheapest(centers: np.ndarray, sizes: np.ndarray, count: int) -> np.ndarray:
    """Merge by Ward's criterion, the rise in squared error, until ``count`` centres are left."""
    sizes = np.maximum(sizes / sizes.sum(), 1e-100)
    costs = cdist(centers, centers, "sqeuclidean") / (1 / sizes + 1 / sizes[:, None])
    np.fill_diagonal(costs, np.inf)
    alive = np.ones(len(centers), bool)
    # No merge makes another cheaper, so a row's least cost stays a lower bound for it.
    bounds = costs.min(axis=1)
    for _ in range(len(centers) - count):
        kept = bounds.argmin()
        while costs[kept, gone := costs[kept].argmin()] > bounds[kept]:
            bounds[kept] = costs[kept, gone]
            kept = bounds.argmin()
        sizes[kept] += sizes[gone]
        centers[kept] += sizes[gone] / sizes[kept] * (centers[gone] - centers[kept])
        alive[gone] = False
        row = cdist(centers[[kept]], centers, "sqeuclidean")[0] / (1 / sizes + 1 / sizes[kept])
        row[~alive] = row[kept] = np.inf
        costs[kept] = costs[:, kept] = row
        costs[gone] = costs[:, gone] = bounds[gone] = np.inf
    return centers[alive]
