"""Rows in a NumPy array of any numeric type and layout, swept in blocks by threads."""

import copy
import functools
import operator
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from softmeans._backends.rows import ONE_PER_ROW, Model, Output, Request, Rows, Totals
from softmeans._backends.threads import Workers, one_blas_thread
from softmeans._kernels.fused import OUTPUTS, Layout, compile_pass

# Work is counted in multiply-adds, about 25 to a nanosecond. A block must be worth handing to a
# thread, yet short enough for a prompt Ctrl-C and small enough to convert in cache.
_MIN_BLOCK_WORK = 6_000_000
_MAX_BLOCK_WORK = 250_000_000
_MAX_BLOCK_CELLS = 1 << 18
_WANTED_BLOCKS = 64
_ROW_STEP = 256

_NO_SUMS, _NO_SIZES = np.empty((0, 0)), np.empty(0)


@functools.lru_cache(maxsize=64)
def split_rows(n_rows: int, n_columns: int, n_clusters: int = 0) -> tuple[slice, ...]:
    """Blocks that depend on the problem alone, so that sums agree at any thread count."""
    work = (n_clusters + 4) * (n_columns + 5)
    largest = min(_MAX_BLOCK_WORK // work, _MAX_BLOCK_CELLS // max(n_columns, 1))
    size = max(min(max(n_rows // _WANTED_BLOCKS, _MIN_BLOCK_WORK // work), largest), 1)
    # An even number of equal blocks leaves no thread waiting for a straggler.
    n_blocks = 2 * -(-n_rows // (2 * size)) if n_rows > size else 1
    size = max(-(-n_rows // (n_blocks * _ROW_STEP)), 1) * _ROW_STEP
    return tuple(slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size))


class ArrayRows(Rows):
    """``given`` holds distances (rows by clusters) for stages that have no distance."""

    def __init__(
        self, X: Any, weights: np.ndarray | None = None, workers: Workers | None = None
    ) -> None:
        super().__init__(X.shape, X.dtype)
        self.X, self.weights, self.workers = X, weights, workers or Workers(1)
        self.given: np.ndarray | None = None

    @staticmethod
    def like(
        rows: Rows, X: Any, weights: np.ndarray | None, workers: Workers | None = None
    ) -> "ArrayRows":
        """Some of ``rows``, brought into memory as ``X``, and set up as they are."""
        part = ArrayRows(X, weights, workers)
        part.dtype, part.origin, part.work = rows.dtype, rows.origin, rows.work
        part.gaps, part.allow_gaps = rows.gaps, rows.allow_gaps
        return part

    def output(self, model: Model, name: Output, order: Any = "C") -> np.ndarray:
        dtype = self.dtype
        out = self._allocate(model, name, order)
        self._sweep(model, Request(output=name, out=out))
        if self.dtype != dtype:
            return self.output(model, name, order)
        return out[:, 0] if name in ONE_PER_ROW else out

    def reduce(self, measure: Callable[["ArrayRows"], Any], n_columns: int) -> Any:
        # Shared, since results may hold on to it, and so to each thread's scratch memory.
        one_thread = Workers(1)

        def run(block: slice) -> tuple[Any, Counter[str]]:
            part = self.subset(block)
            part.workers, part.work = one_thread, Counter()
            return measure(part), part.work

        def counted(result: tuple[Any, Counter[str]]) -> Any:
            self.work.update(result[1])
            return result[0]

        results = self.workers.map(run, self._blocks(n_columns, 0))
        return functools.reduce(operator.add, map(counted, results))

    def sample(self, size: int, rng: np.random.Generator) -> "ArrayRows":
        if self.shape[0] <= size:
            return self
        if self.weights is None:
            return self.subset(choose(self.shape[0], size, rng))
        # Drawing in proportion to weight finds the heavy rows, however few they are.
        chosen, counts = np.unique(draw(self.weights, size, rng), return_counts=True)
        sample = self.subset(chosen)
        sample.weights = counts.astype(np.float64)
        return sample

    def transformed(self, function: Callable[[Any], Any]) -> Self:
        def fill(block: slice) -> None:
            # Values that are not finite are for the next pass to report.
            with np.errstate(all="ignore"):
                result[block] = function(self.X[block])

        with one_blas_thread(), np.errstate(all="ignore"):
            n_columns = function(self.X[:1]).shape[1]
            result = np.empty((self.shape[0], n_columns), self.dtype)
            list(self.workers.map(fill, self._blocks(n_columns, 0)))
        return self._holding(result)

    def in_memory(self, what: str, alternative: str) -> "ArrayRows":
        return self

    def subset(self, index: Any) -> "ArrayRows":
        """Some of the rows, with the same origin and workers."""
        part = copy.copy(self)
        part.X = self.X[index]
        part.shape = part.X.shape
        part.weights = None if self.weights is None else self.weights[index]
        part.given = None if self.given is None else self.given[index]
        return part

    def joined(self, parts: Sequence["ArrayRows"]) -> Self:
        """The rows of ``parts``, with this one's origin and workers."""
        whole = copy.copy(self)
        whole.X = self._stack([part.X for part in parts])
        whole.shape = whole.X.shape
        whole.weights = np.concatenate([part.row_weights() for part in parts])
        return whole

    def weighing(self, total: float) -> Self:
        """The same rows, with their weights scaled to add up to ``total``."""
        rows, weights = copy.copy(self), self.row_weights()
        rows.weights = weights * (max(total, 0) / (weights.sum() or 1))
        return rows

    def with_distances(self, given: np.ndarray) -> Self:
        rows = copy.copy(self)
        rows.given = given
        return rows

    def points(self, index: Any = slice(None)) -> np.ndarray:
        """Rows as centres: dense, float64, relative to the origin, with gaps at the origin."""
        points = self.X[index] - self.origin
        points[np.isnan(points)] = 0
        return points

    def row_weights(self) -> np.ndarray:
        return np.ones(self.shape[0]) if self.weights is None else self.weights

    def _holding(self, X: Any) -> Self:
        rows = type(self)(X, self.weights, self.workers)
        rows.allow_gaps, rows.work = self.allow_gaps, self.work
        return rows

    def _allocate(self, model: Model, name: Output, order: Any) -> np.ndarray:
        n_columns, dtype = self._output_form(model, name)
        return np.empty((self.shape[0], n_columns), dtype, order)

    def _stack(self, parts: Sequence[Any]) -> Any:
        return np.concatenate(parts)

    def _blocks(self, n_columns: int, n_clusters: int) -> Sequence[slice]:
        return split_rows(self.shape[0], max(n_columns, self.shape[1]), n_clusters)

    def _pass(self, model: Model, request: Request) -> Totals:
        stages = model.stages
        effort = len(model.table) * (stages.distance.effort if stages.distance else 1)
        blocks = self._blocks(stages.statistics.n_terms(self.shape[1]), effort)
        run = self._block_runner(model, request)
        return functools.reduce(Totals.add, self.workers.map(run, blocks or [slice(0, 0)]))

    def _block_runner(self, model: Model, request: Request) -> Callable[[slice], Totals]:
        dtype, k = self.dtype, len(model.table)
        stages = self._stages(model)
        sweep = compile_pass(stages, dtype, self.gaps)
        layout = Layout.plan(stages.statistics.n_terms(self.shape[1]), k)
        # A table beyond float32 becomes infinite, and the probe then widens the pass.
        with np.errstate(over="ignore"):
            fixed = (
                self.origin.astype(dtype),
                np.ascontiguousarray(model.table, dtype),
                np.array(model.constants.flat(), dtype),
                tuple(layout),
            )
        unused, output, out = np.empty((0, 1), dtype), OUTPUTS.index(request.output), request.out
        weights = None if self.weights is None else self.weights[:, None]

        def run(block: slice) -> Totals:
            sums = np.zeros((layout.n_clusters, layout.n_terms + 1)) if request.sums else _NO_SUMS
            sizes = np.zeros(k + 1) if request.sizes else _NO_SIZES
            direct = out is None or out.dtype == dtype
            target = unused if out is None else out[block]
            written = target if direct else np.empty(target.shape, dtype)
            objective, probe = sweep(
                self.X[block].astype(dtype, copy=False),
                unused if weights is None else weights[block].astype(dtype, copy=False),
                unused if self.given is None else self.given[block].astype(dtype, copy=False),
                *fixed,
                self.workers.scratch(Layout.workspace, layout, dtype),
                *(sums, sizes, output, written),
            )
            if not direct:
                target[:] = written
            return Totals(objective, probe, sums, sizes)

        return run

    def _count_non_finite(self) -> np.ndarray:
        return np.array([np.isinf(self.X).sum(), np.isnan(self.X).sum()])


def choose(n_rows: int, size: int, rng: np.random.Generator) -> np.ndarray:
    """Different positions, in order."""
    return np.sort(rng.choice(n_rows, size, False, shuffle=False))


def draw(weights: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Positions drawn with replacement, in proportion to ``weights``."""
    return locate(weights, rng.random(size))


def locate(weights: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The positions at which the running total of ``weights`` passes each share of the whole."""
    cumulative = weights.cumsum()
    chosen = cumulative.searchsorted(shares * cumulative[-1], side="right")
    return np.minimum(chosen, len(weights) - 1)
