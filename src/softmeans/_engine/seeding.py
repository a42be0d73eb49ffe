"""K-means++ with spare seeds, which are merged away between a few steps of k-means.

With exactly k seeds, two often share one group while another group has none, and no iteration mends
that. The spare seeds cover every group, and the doubles merge.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.rows import hard_model
from softmeans._backends.sampling import draw
from softmeans._engine.lloyd import LLOYD
from softmeans._engine.precision import float32_holds_spread, float32_pays, float32_resolves
from softmeans._kernels import seeding
from softmeans._kernels.centers import merge_by_ward
from softmeans._kernels.fused import lanes_memory
from softmeans._kernels.lanes import LANES_BYTES
from softmeans._kernels.strips import GROUP

# Past this many seeds, the rows are first divided into cells, and a seed sees its own cell alone.
_FLAT_SEEDS = 64
_MERGED_AT_ONCE = 4096
_ROWS_PER_CLUSTER = 128
_SPARE_STEPS, _CELL_STEPS = 2, 5
_SETTLING_STEPS, _SETTLED = 20, 1e-3
# Ward's criterion divides by sizes, which are shares of the whole.
_LEAST_SIZE = 1e-30
# Rows x clusters x features from which a start is worth a thread.
_THREADED_WORK = 200_000


class Start(NamedTuple):
    """Centres, with the sample's weight in each, and its squared error."""

    error: float
    centers: np.ndarray
    sizes: np.ndarray


def seeding_size(n_rows: int, k: int) -> int:
    """The rows to seed on. Without cells a start costs about 16 passes over them."""
    most = _ROWS_PER_CLUSTER * k
    if _n_seeds(k) > _FLAT_SEEDS:
        return most
    return min(max(n_rows // 16, most // 4, 512), 2 * most + 512)


def _n_seeds(k: int) -> int:
    return k + 1 + k // 2


def kmeans_starts(sample: ArrayRows, k: int, count: int, rng: np.random.Generator) -> list[Start]:
    """``count`` starts. Each costs a few passes over the sample, whatever ``k`` is."""
    if sample.sparse or sample.gaps:
        return [_by_passes(sample, k, rng) for _ in range(count)]
    X = np.subtract(sample.X, sample.origin.astype(sample.dtype), dtype=sample.dtype)
    reach = float(max(X.max(), -X.min()))
    if X.dtype == np.float64 and float32_holds_spread(reach * reach):
        # float32 takes half the time, and serves unless the clusters are tiny beside their gaps.
        rough = ArrayRows(X.astype(np.float32), sample.weights, sample.workers)
        rough = rough if float32_pays(sample, k) else rough.astype(np.float64)
        starts = dense_starts(rough, k, count, rng)
        if all(
            float32_resolves(start.error / start.sizes.sum(), reach * reach) for start in starts
        ):
            return starts
    return dense_starts(ArrayRows(X, sample.weights, sample.workers), k, count, rng)


def dense_starts(sample: ArrayRows, k: int, count: int, rng: np.random.Generator) -> list[Start]:
    """The same for centred rows without gaps, in their own precision."""
    X, n_seeds = sample.X, _n_seeds(k)
    if n_seeds > _FLAT_SEEDS:
        return [_by_cells(sample, k, rng) for _ in range(count)]
    packed = _Packed.of(X, sample.weights)

    def start(shares: np.ndarray) -> Start:
        spare = packed.X.take(packed.seeds(shares), axis=0)
        seeding.settle(*packed[:3], spare, sizes := np.empty(len(spare)), _SPARE_STEPS, _SETTLED)
        return packed.settled(merge_cheapest(spare, sizes, k), _SETTLING_STEPS)

    draws = list(rng.random((count, n_seeds, seeding.TRIALS)))
    threaded = math.prod(sample.shape) * k >= _THREADED_WORK
    return list((sample.workers.map if threaded else map)(start, draws))


class _Packed(NamedTuple):
    """Dense rows as ``_kernels.seeding`` takes them. The weights are shares of ``total``."""

    X: np.ndarray
    strips: np.ndarray
    weights: np.ndarray
    total: float

    @classmethod
    def of(cls, X: np.ndarray, weights: np.ndarray | None) -> "_Packed":
        X, width = np.ascontiguousarray(X), LANES_BYTES // X.itemsize
        n_strips = -(-len(X) // width)
        strips = lanes_memory(n_strips * X.shape[1] + GROUP, X.dtype)
        seeding.fill_strips(X, strips)
        shares = np.zeros(n_strips * width, X.dtype)
        total = len(X) if weights is None else weights.sum()
        shares[: len(X)] = (1 if weights is None else weights) / total
        return cls(X, strips, shares.reshape(n_strips, width), float(total))

    def part(self, first: int, last: int) -> "_Packed":
        """The rows of those strips."""
        n_features, width = self.X.shape[1], self.weights.shape[1]
        X, strips = self.X[first * width : last * width], self.strips[first * n_features :]
        return _Packed(X, strips, self.weights[first:last], self.total)

    def seeds(self, shares: np.ndarray, edges: np.ndarray | None = None) -> np.ndarray:
        edges = np.array([0, len(self.weights)]) if edges is None else edges
        return seeding.pick_seeds(*self[:3], edges, shares)

    def settled(self, centers: np.ndarray, n_steps: int) -> Start:
        centers, sizes = centers.astype(self.X.dtype, order="C"), np.empty(len(centers))
        error = seeding.settle(*self[:3], centers, sizes, n_steps, _SETTLED)
        return Start(error * self.total, centers.astype(np.float64), sizes * self.total)


def _by_cells(sample: ArrayRows, k: int, rng: np.random.Generator) -> Start:
    """Two levels of k-means. Groups that a cell's border cuts are joined again by the merging."""
    n_cells, width = round(2 * math.sqrt(k)), LANES_BYTES // sample.X.itemsize
    few = sample.sample(_ROWS_PER_CLUSTER * n_cells, rng)
    packed = _Packed.of(few.X, few.weights)
    seeds = packed.X[packed.seeds(rng.random((n_cells, seeding.TRIALS)))]
    cells = sample.labels(stepped(few, seeds.astype(np.float64), _CELL_STEPS).centers)
    weights = sample.row_weights()
    order = np.argsort(cells.astype(np.uint16), kind="stable")
    order = order[weights[order] > 0]
    # Each cell is padded to whole strips, with copies of a row that weigh nothing.
    counts = np.bincount(cells[order])
    counts = counts[counts > 0]
    ends, padding = counts.cumsum(), -counts % width
    edges = np.append(0, (counts + padding).cumsum() // width)
    at = ends.repeat(padding)
    packed = _Packed.of(
        sample.X[np.insert(order, at, order[at - 1])], np.insert(weights[order], at, 0)
    )
    seeds = np.sort(packed.seeds(rng.random((2 * k, seeding.TRIALS)), edges))
    cell_seeds = np.split(seeds, seeds.searchsorted(edges[1:-1] * width))

    def settle(cell: int) -> Start:
        part = packed.part(edges[cell], edges[cell + 1])
        return part.settled(packed.X[cell_seeds[cell]], _CELL_STEPS)

    _, centers, sizes = zip(*sample.workers.map(settle, range(len(counts))), strict=True)
    spare, weights = np.concatenate(centers), np.concatenate(sizes)
    # Merging compares all pairs. With only a few rows to a centre that would cost many passes, so
    # runs of cells then merge separately.
    n_runs = -(-len(spare) // max(_MERGED_AT_ONCE, sample.shape[0] // 10))

    def merge(run: int) -> np.ndarray:
        part = slice(run * len(spare) // n_runs, (run + 1) * len(spare) // n_runs)
        count = (run + 1) * k // n_runs - run * k // n_runs
        return merge_cheapest(spare[part].astype(sample.X.dtype), weights[part], count)

    merged = list(sample.workers.map(merge, range(n_runs)))
    return stepped(sample, np.concatenate(merged, dtype=np.float64), 1)


def _by_passes(sample: ArrayRows, k: int, rng: np.random.Generator) -> Start:
    """For rows with gaps, and sparse ones, which only the engine's pass can measure."""
    spare = stepped(sample, greedy_seeds(sample, _n_seeds(k), rng, seeding.TRIALS), _SPARE_STEPS)
    return stepped(sample, merge_cheapest(spare.centers, spare.sizes, k), _SPARE_STEPS)


def stepped(sample: ArrayRows, centers: np.ndarray, n_steps: int) -> Start:
    for _ in range(n_steps):
        sums = sample.sums(hard_model(centers))
        centers = LLOYD.update(centers, sums)
    return Start(sums.objective, centers, sums.weights.mean(axis=1))


def merge_cheapest(centers: np.ndarray, sizes: np.ndarray, count: int) -> np.ndarray:
    """Merge by Ward's criterion, the rise in squared error, until ``count`` centres are left.

    If there are too few, they repeat.
    """
    if len(centers) <= count:
        return np.resize(centers, (count, centers.shape[1]))
    columns = centers.T.copy()
    merge_by_ward(columns, np.maximum(sizes / sizes.sum(), _LEAST_SIZE), count)
    return columns.T[:count].copy()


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
        return sample.distances(sample.points(chosen), order="F").T

    return sample.points(spread_rows(squares, sample.row_weights(), count, rng, n_trials))
