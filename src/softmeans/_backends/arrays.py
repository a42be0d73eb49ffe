"""Rows in a NumPy array of any numeric type and layout, swept in blocks by threads."""

import functools
import operator
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, Self

import numpy as np

from softmeans._backends.rows import (
    ONE_PER_ROW,
    Model,
    Output,
    Rows,
    Sums,
    Tally,
    Totals,
    Wanted,
    hard_model,
)
from softmeans._backends.sampling import choose, draw
from softmeans._backends.threads import Workers, one_blas_thread
from softmeans._kernels import dot_distances
from softmeans._kernels.distances import SQUARED_EUCLIDEAN
from softmeans._kernels.fused import Workspace, compile_pass
from softmeans._kernels.pipeline import LABELS, OUTPUTS

# Work is counted in multiply-adds, about 25 to a nanosecond. A block must be worth handing to a
# thread, yet short enough for a prompt Ctrl-C and small enough to convert in cache.
_MIN_BLOCK_WORK = 12_000_000
# From this much, two threads gain more than the 0.1 ms that it takes to wake the second.
_SHARED_WORK = 8_000_000
_MAX_BLOCK_WORK = 250_000_000
_MAX_BLOCK_CELLS = 1 << 18
_WANTED_BLOCKS = 64
_ROW_STEP = 256

_NO_SUMS, _NO_SIZES, _NO_LABELS = np.empty((0, 0)), np.empty(0), np.empty(0, np.int32)
# The passes of a run share their constants, and on small data converting them counts.
_as_array = functools.lru_cache(maxsize=8)(np.array)


@functools.lru_cache(maxsize=64)
def split_rows(n_rows: int, n_columns: int, n_clusters: int = 0) -> tuple[slice, ...]:
    """Blocks that depend on the problem alone, so that sums agree at any thread count."""
    work = (n_clusters + 4) * (n_columns + 5)
    largest = min(_MAX_BLOCK_WORK // work, _MAX_BLOCK_CELLS // max(n_columns, 1))
    size = max(min(max(n_rows // _WANTED_BLOCKS, _MIN_BLOCK_WORK // work), largest), 1)
    # An even number of equal blocks leaves no thread waiting for a straggler.
    shared = n_rows > size or n_rows * work > _SHARED_WORK
    n_blocks = 2 * -(-n_rows // (2 * size)) if shared else 1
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

    def output(self, model: Model, name: Output, order: Any = "C") -> np.ndarray:
        out = np.empty(*self._output_form(model, name), order)
        if self._finite_pass(model, Wanted(output=name, out=out)) is None:
            return self._for_their_values().output(model, name, order)
        return out[:, 0] if name in ONE_PER_ROW else out

    def assigned_with_ties(self, model: Model) -> tuple[np.ndarray, Tally, bool]:
        labels, k = np.empty(*self._output_form(model, "labels")), len(model.table)
        totals = self._finite_pass(model, Wanted(False, True, "labels", labels))
        if totals is None:
            return self._for_their_values().assigned_with_ties(model)
        return labels[:, 0], Tally(totals.objective, totals.sizes[:k]), bool(totals.sizes[k])

    def margins(self, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray, Sums]:
        """The labels, how far the centres can move before each could change, and the hard sums.

        The rows must be dense, and set up for their values.
        """
        n_rows, model = self.shape[0], hard_model(centers)
        labels, margins = np.empty((n_rows, 1), np.int32), np.empty((n_rows, 1), self.dtype)
        totals = self._pass(model, Wanted(True, False, "margins", margins, labels))
        return labels[:, 0], margins[:, 0], self._as_sums(model, totals)

    def reduce(self, measure: Callable[["ArrayRows"], Any], n_columns: int) -> Any:
        # Shared, since results may hold on to it, and so to each thread's scratch memory.
        one_thread = Workers(1)

        def run(block: slice) -> tuple[Any, Counter[str]]:
            part = self.subset(block)._with(workers=one_thread, work=Counter())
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
        return self.subset(chosen).weighted(counts.astype(np.float64))

    def transformed(self, function: Callable[[Any], Any]) -> Self:
        def fill(block: slice) -> None:
            # Values that are not finite are for the next pass to report.
            with np.errstate(all="ignore"):
                result[block] = function(self.X[block])

        with one_blas_thread(), np.errstate(all="ignore"):
            n_columns = function(self.X[:1]).shape[1]
            result = np.empty((self.shape[0], n_columns), self.dtype)
            list(self.workers.map(fill, self._blocks(n_columns, 0)))
        return self._with_columns(n_columns, X=result)

    def centred_copy(self) -> Self:
        """A copy that is stored as the pass sees it: in ``dtype``, with the origin subtracted."""
        result = np.empty(self.shape, self.dtype)

        def fill(block: slice) -> None:
            with np.errstate(over="ignore"):
                np.subtract(self.X[block], self.origin, out=result[block])

        list(self.workers.map(fill, self._blocks(self.shape[1], 0)))
        return self._with_columns(self.shape[1], X=result)._with(gaps=self.gaps)

    def in_memory(self, what: str, alternative: str) -> "ArrayRows":
        return self

    def subset(self, index: Any) -> "ArrayRows":
        """Some of the rows, with the same origin and workers."""
        X = self.X[index]
        weights = None if self.weights is None else self.weights[index]
        given = None if self.given is None else self.given[index]
        return self._with(X=X, shape=X.shape, weights=weights, given=given)

    def joined(self, parts: Sequence["ArrayRows"]) -> Self:
        """The rows of ``parts``, with this one's origin and workers."""
        X = self._stack([part.X for part in parts])
        weights = np.concatenate([part.row_weights() for part in parts])
        return self._with(X=X, shape=X.shape, weights=weights)

    def weighted(self, weights: np.ndarray | None) -> Self:
        return self._with(weights=weights)

    def weighing(self, total: float) -> Self:
        """The same rows, with their weights scaled to add up to ``total``."""
        weights = self.row_weights()
        return self.weighted(weights * (max(total, 0) / (weights.sum() or 1)))

    def with_distances(self, given: np.ndarray) -> Self:
        return self._with(given=given)

    def on_one_thread(self) -> Self:
        """The same rows, for use inside a task that is itself on the workers."""
        return self._with(workers=Workers(1))

    def points(self, index: Any = slice(None)) -> np.ndarray:
        """Rows as centres: dense, float64, relative to the origin, with gaps at the origin."""
        points = self.X[index] - self.origin
        points[np.isnan(points)] = 0
        return points

    def row_weights(self) -> np.ndarray:
        return np.ones(self.shape[0]) if self.weights is None else self.weights

    def _stack(self, parts: Sequence[Any]) -> Any:
        return np.concatenate(parts)

    def _blocks(self, n_columns: int, n_clusters: int) -> Sequence[slice]:
        return split_rows(self.shape[0], max(n_columns, self.shape[1]), n_clusters)

    def _pass(self, model: Model, wanted: Wanted) -> Totals:
        stages = model.stages
        # A soft rule weighs each row in every cluster, which costs as much as its distances.
        each = (stages.distance.effort if stages.distance else 1) + (stages.rule is not None)
        effort = len(model.table) * each
        blocks = self._blocks(stages.statistics.n_terms(self.shape[1], model.constants), effort)
        run = self._block_runner(model, wanted)
        if len(blocks) < 2:
            return run(slice(None))
        return functools.reduce(Totals.add, self.workers.map(run, blocks))

    def _block_runner(self, model: Model, wanted: Wanted) -> Callable[[slice], Totals]:
        dtype, k = self.dtype, len(model.table)
        stages = self._stages(model)
        euclidean = stages.distance is SQUARED_EUCLIDEAN and not self.gaps
        dotted = euclidean and dot_distances.pays(*self.shape, k)
        sweep = compile_pass(stages, dtype, self.gaps, dotted)
        n_terms = stages.statistics.n_terms(self.shape[1], model.constants)
        plan = Workspace.plan(n_terms, k + stages.noise)
        factors = unused = np.empty((0, 1), dtype)
        # A table beyond float32 becomes infinite, and the pass then runs again in float64.
        with np.errstate(over="ignore") if dtype == np.float32 else nullcontext():
            origin, table = self.origin.astype(dtype), np.ascontiguousarray(model.table, dtype)
            constants = _as_array(model.constants, dtype)
        if dotted:
            labels_only = stages.rule is None and wanted.output != "distances"
            factors = dot_distances.factors_for(table, self.shape[1], labels_only)
        fixed = origin, table, factors, constants, tuple(plan)
        output = OUTPUTS.index(wanted.output)
        labels, out = (wanted.out, None) if output == LABELS else (wanted.labels, wanted.out)
        weights = None if self.weights is None else self.weights[:, None]

        def run(block: slice) -> Totals:
            sums = np.zeros((plan.n_clusters, plan.n_terms + 1)) if wanted.sums else _NO_SUMS
            sizes = np.zeros(k + 2) if wanted.sizes else _NO_SIZES
            target = unused if out is None else out[block]
            written = target if target.dtype == dtype else np.empty(target.shape, dtype)
            objective, check = sweep(
                self.X[block].astype(dtype, copy=False),
                unused if weights is None else weights[block].astype(dtype, copy=False),
                unused if self.given is None else self.given[block].astype(dtype, copy=False),
                *fixed,
                self.workers.scratch(Workspace.allocate, plan, dtype),
                *(sums, sizes, _NO_LABELS if labels is None else labels[block, 0], output, written),
            )
            if written is not target:
                target[:] = written
            return Totals(objective, check, sums, sizes)

        return run

    def _count_non_finite(self) -> np.ndarray:
        return np.array([np.isinf(self.X).sum(), np.isnan(self.X).sum()])
