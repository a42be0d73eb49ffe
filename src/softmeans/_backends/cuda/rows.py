"""Rows on a GPU. Passes run there; samples and ``reduce`` read copies of blocks in main memory."""

import sys
from typing import Any, Self

import numpy as np

from softmeans._backends.arrays import ArrayRows, split_rows
from softmeans._backends.cuda import narrow, wide
from softmeans._backends.cuda.row import Job, Operands
from softmeans._backends.cuda.runtime import array_library, check_gpu, using
from softmeans._backends.mapped import MappedRows
from softmeans._backends.places import LazyArray, is_tensor, to_host
from softmeans._backends.rows import Model, Output, Request, Rows, Totals
from softmeans._backends.threads import Workers


class OnGpu(LazyArray):
    """A CuPy array, a PyTorch tensor or another CUDA array. ``array`` shares its memory."""

    def __init__(self, X: Any) -> None:
        xp, self.is_tensor = array_library(), is_tensor(X)
        if self.is_tensor:
            # NumPy and CuPy lack some of PyTorch's short floats.
            short = X.is_floating_point() and X.element_size() < 4
            # PyTorch exports only from the current GPU.
            with using(X.device.index):
                X = xp.from_dlpack((X.float() if short else X).detach())
        self.array = X if isinstance(X, xp.ndarray) else xp.asarray(X)
        if self.array.ndim != 2:
            raise ValueError(f"X must have a row per sample and 2 dimensions, not shape {X.shape}.")
        self.shape, self.dtype, self.gpu = self.array.shape, self.array.dtype, self.array.device.id
        self.array.device.synchronize()

    def __getitem__(self, index: Any) -> np.ndarray:
        with self.array.device:
            return to_host(self.array[index])


class CudaRows(MappedRows):
    """``X`` is ``OnGpu``, or is copied there by the first pass. Outputs go where it came from."""

    def __init__(
        self, X: Any, weights: np.ndarray | None = None, workers: Workers | None = None
    ) -> None:
        super().__init__(X, weights, workers)
        self._source = X if isinstance(X, OnGpu) else None
        self._gpu = X.gpu if isinstance(X, OnGpu) else 0
        # Shared with copies, which may be the first to run a pass.
        self._uploaded: dict[Any, Any] = {}

    def choose_gpu(self, device: str) -> None:
        """``device`` may end in the GPU's number, as in "cuda:1"."""
        number = int(device.partition(":")[2] or self._gpu)
        if self._source and number != self._gpu:
            raise ValueError(f"X is on GPU {self._gpu}, not on {device!r}. Use device='auto'.")
        check_gpu(number)
        self._gpu = number

    def output(self, model: Model, name: Output, order: Any = "C") -> Any:
        out = super().output(model, name, order)
        if not self._source:
            return to_host(out)
        # A widened pass comes through here twice, and its result is a tensor already.
        if not self._source.is_tensor or is_tensor(out):
            return out
        with using(self._gpu):
            return sys.modules["torch"].from_dlpack(out)

    def sample(self, size: int, rng: np.random.Generator) -> ArrayRows:
        return self.subset(slice(None)) if self.shape[0] <= size else super().sample(size, rng)

    def in_memory(self, what: str, alternative: str) -> ArrayRows:
        return Rows.in_memory(self, what, alternative)

    def _holding(self, X: Any) -> Self:
        rows = super()._holding(X)
        rows._source, rows._gpu = self._source, self._gpu
        return rows

    def _allocate(self, model: Model, name: Output, order: Any) -> Any:
        n_columns, dtype = self._output_form(model, name)
        with using(self._gpu) as xp:
            return xp.empty((self.shape[0], n_columns), dtype, order)

    def _pass(self, model: Model, request: Request) -> Totals:
        k, output, out = len(model.table), request.output, request.out
        if request.sizes:
            output, out = "labels", self._allocate(model, "labels", "C")
        costing = request.sums or request.sizes
        job = Job(self._stages(model), self.dtype, self.gaps, request.sums, costing, output)
        numbers = np.concatenate([model.constants.flat(), self.origin, model.table.ravel()])
        # A table beyond float32 becomes infinite, and the probe then widens the pass.
        with using(self._gpu) as xp, np.errstate(over="ignore"):
            X, weights = self._on_gpu(xp)
            out = xp.empty((0, 1), self.dtype) if out is None else out
            sent = xp.asarray(numbers.astype(self.dtype))
            operands = Operands(X, weights, sent, out, model.table.shape)
            if tiling := narrow.Tiling.plan(job, self.shape[1], model.table.shape):
                objective, probe, sums = narrow.sweep(xp, job, tiling, operands)
            else:
                objective, probe, sums = wide.sweep(xp, job, operands)
            sizes = np.empty(0)
            if request.sizes:
                counts = xp.bincount(out[:, 0] + 1, weights if len(weights) else None, k + 1)
                sizes = np.roll(to_host(counts), -1).astype(np.float64)
        return Totals(float(objective), float(probe), sums, sizes)

    def _on_gpu(self, xp: Any) -> tuple[Any, Any]:
        """The rows, and the weights in the precision of the pass."""
        if "X" not in self._uploaded:
            self._uploaded["X"] = self._upload(xp)
        if self.dtype not in self._uploaded:
            weights = () if self.weights is None else self.weights
            self._uploaded[self.dtype] = xp.asarray(np.asarray(weights, self.dtype))
        return self._uploaded["X"], self._uploaded[self.dtype]

    def _upload(self, xp: Any) -> Any:
        stored_as = np.result_type(self.X.dtype, np.float32)
        if isinstance(self.X, OnGpu):
            return self.X.array.astype(stored_as, copy=False)
        X = xp.empty(self.shape, stored_as)
        for block in split_rows(*self.shape):
            X[block] = xp.asarray(self.X[block])
        return X
