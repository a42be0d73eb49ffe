"""Rows in a NumPy array of any numeric type and layout, swept in blocks by threads."""

import copy
import functools
import math
import operator
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from softmeans._backends.rows import MissingValuesError, Model, Output, Rows, Sums, Tally
from softmeans._backends.threads import Workers, one_blas_thread
from softmeans._kernels.fused import OUTPUTS, Layout, compile_pass

# Work is counted in multiply-adds, about 25 to a nanosecond. A block must be worth handing to a
# thread, yet short enough for a prompt Ctrl-C and small enough to convert in cache.
_MIN_BLOCK_WORK = 3_000_000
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
    size = -(-size // _ROW_STEP) * _ROW_STEP
    return tuple(slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size))


class Request(NamedTuple):
    """What one pass is to produce."""

    sums: bool = False
    sizes: bool = False
    output: str = "nothing"
    out: np.ndarray | None = None


class Totals(NamedTuple):
    objective: float
    probe: float
    sums: np.ndarray
    sizes: np.ndarray

    def add(self, other: "Totals") -> "Totals":
        return Totals(*map(operator.iadd, self, other))


class ArrayRows(Rows):
    """``given`` holds distances (rows by clusters) for stages that have no distance."""

    def __init__(
        self, X: Any, weights: np.ndarray | None = None, workers: Workers | None = None
    ) -> None:
        self.X, self.weights, self.workers = X, weights, workers or Workers(1)
        self.shape = X.shape
        self.dtype = np.dtype(np.float32 if X.dtype == np.float32 else np.float64)
        self.origin = np.zeros(X.shape[1])
        self.work = Counter()
        self.given: np.ndarray | None = None

    def sums(self, model: Model, row_weights: np.ndarray | None = None) -> Sums:
        """``row_weights``, if given, receives each row's weight in each cluster."""
        output = "nothing" if row_weights is None else "weights"
        totals = self._sweep(model, Request(sums=True, output=output, out=row_weights))
        statistics = (model.stages.with_gaps() if self.gaps else model.stages).statistics
        k, n_features = len(model.table), self.shape[1]
        terms = totals.sums[:k, : statistics.n_terms(n_features)]
        if statistics.per_feature:
            return Sums(totals.objective, terms[:, :n_features], terms[:, n_features:])
        return Sums(totals.objective, terms, totals.sums[:k, -1:])

    def tally(self, model: Model) -> Tally:
        totals = self._sweep(model, Request(sizes=True))
        return Tally(totals.objective, totals.sizes[:-1])

    def output(self, model: Model, name: Output, order: Any = "C") -> np.ndarray:
        single = name in ("labels", "nearest")
        shape = self.shape[0], 1 if single else len(model.table)
        dtype = self.dtype
        out = np.empty(shape, np.int32 if name == "labels" else dtype, order)
        self._sweep(model, Request(output=name, out=out))
        if self.dtype != dtype:
            return self.output(model, name, order)
        return out[:, 0] if single else out

    def reduce(self, measure: Callable[["ArrayRows"], Any], n_columns: int) -> Any:
        def run(block: slice) -> tuple[Any, Counter[str]]:
            part = self.subset(block)
            part.workers, part.work = Workers(1), Counter()
            return measure(part), part.work

        def counted(result: tuple[Any, Counter[str]]) -> Any:
            self.work.update(result[1])
            return result[0]

        results = self.workers.map(run, self._blocks(n_columns, 0))
        return functools.reduce(operator.add, map(counted, results))

    def sample(self, size: int, rng: np.random.Generator) -> Self:
        if self.shape[0] <= size:
            return self
        if self.weights is None:
            return self.subset(np.sort(rng.choice(self.shape[0], size, False, shuffle=False)))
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

    def in_memory(self, what: str, alternative: str) -> Self:
        return self

    def subset(self, index: Any) -> Self:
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

    def _stack(self, parts: Sequence[Any]) -> Any:
        return np.concatenate(parts)

    def _blocks(self, n_columns: int, n_clusters: int) -> Sequence[slice]:
        return split_rows(self.shape[0], max(n_columns, self.shape[1]), n_clusters)

    def _sweep(self, model: Model, request: Request) -> Totals:
        blocks = self._blocks(model.stages.statistics.n_terms(self.shape[1]), len(model.table))
        if model.stages.distance:
            self.work["distances"] += self.shape[0] * len(model.table)
        run = self._block_runner(model, request)
        totals = functools.reduce(Totals.add, self.workers.map(run, blocks or [slice(0, 0)]))
        if math.isfinite(totals.probe):
            return totals
        self._adapt_to_values()
        return self._sweep(model, request)

    def _block_runner(self, model: Model, request: Request) -> Callable[[slice], Totals]:
        dtype, k = self.dtype, len(model.table)
        stages = model.stages.with_gaps() if self.gaps else model.stages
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

    def _adapt_to_values(self) -> None:
        """Find out why a pass was not finite, and prepare for that or refuse."""
        infinite, missing = self.reduce(lambda part: part._count_non_finite(), 0)
        if infinite:
            raise ValueError(
                f"X contains infinity in {infinite} of its cells. Replace those values with NaN "
                "to treat them as missing, or drop their rows."
            )
        if missing and not self.allow_gaps:
            raise MissingValuesError
        if missing and not self.gaps:
            self.gaps = True
        elif self.dtype == np.float32:
            self.dtype = np.dtype(np.float64)
        else:
            raise ValueError(
                "X has values so large that their squared distances overflow (about 1e150). "
                "Divide X by a constant, or replace placeholder values with NaN."
            )

    def _count_non_finite(self) -> np.ndarray:
        return np.array([np.isinf(self.X).sum(), np.isnan(self.X).sum()])


def draw(weights: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Positions drawn with replacement, in proportion to ``weights``."""
    cumulative = weights.cumsum()
    chosen = cumulative.searchsorted(rng.random(size) * cumulative[-1], side="right")
    return np.minimum(chosen, len(weights) - 1)
