"""What every estimator shares: scikit-learn's interface, and the numbering of clusters."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import get_tags

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.mapped import MappedRows
from softmeans._backends.places import LazyArray, is_dask, is_on_gpu, to_host
from softmeans._backends.rows import Rows
from softmeans._backends.sparse import SparseRows
from softmeans._backends.threads import Workers
from softmeans._validation import check_rows, check_weights


class Clusterer(ClusterMixin, BaseEstimator):
    """The base of all estimators. Its tags say which inputs an estimator takes."""

    # Whether the estimator reaches the data only through ``Rows``, and so runs on every back end.
    _sums_over_rows = False
    device = "auto"

    def _keep(self, parameters: dict[str, Any]) -> None:
        """Store the arguments of ``__init__``, which scikit-learn wants spelled out in each."""
        for name, value in parameters.items():
            if name != "self":
                setattr(self, name, value)

    @contextmanager
    def _open(self, X: Any, sample_weight: Any = None, *, reset: bool) -> Iterator[Rows]:
        """Check ``X``, and yield it on the back end that suits it."""
        takes = get_tags(self).input_tags
        if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device := str(self.device)):
            raise ValueError(f"device must be 'auto', 'cpu', 'cuda' or 'cuda:1', not {device!r}.")
        X, sample_weight = to_host(X) if device == "cpu" else X, to_host(sample_weight)
        on_gpu = device.startswith("cuda") or is_on_gpu(X)
        with Workers() as workers:
            rows: Rows
            if self._sums_over_rows and is_dask(X) and not on_gpu:
                rows = self._on_dask(X, sample_weight, reset)
            elif self._sums_over_rows and on_gpu:
                rows = self._on_cuda(X, sample_weight, reset, workers)
            else:
                kind = MappedRows if isinstance(X, np.memmap | LazyArray) else ArrayRows
                X = self._checked(X, reset, accept_sparse="csr" if takes.sparse else False)
                kind = SparseRows if issparse(X) else kind
                rows = kind(X, check_weights(sample_weight, X.shape[0]), workers)
            rows.allow_gaps = takes.allow_nan
            yield rows

    def _checked(self, X: Any, reset: bool, **options: Any) -> Any:
        if isinstance(X, LazyArray) and self._sums_over_rows:
            check_rows(self, X[:1], reset=reset)
            return X
        return check_rows(self, X, reset=reset, **options)

    def _on_dask(self, X: Any, sample_weight: Any, reset: bool) -> Rows:
        from softmeans._backends import partitions

        example = check_rows(self, partitions.example_rows(X), reset=reset)
        rows = partitions.DaskRows(partitions.as_array(X, example.dtype))
        if reset or sample_weight is not None:
            rows.settle()
            check_rows(BaseEstimator(), example[: rows.shape[0]], reset=True)
            rows.weigh(sample_weight, check_weights)
        return rows

    def _on_cuda(self, X: Any, sample_weight: Any, reset: bool, workers: Workers) -> Rows:
        if is_dask(X) or issparse(X):
            raise ValueError("Dask and sparse inputs do not run on a GPU. Use device='auto'.")
        from softmeans._backends.cuda.rows import CudaRows, OnGpu

        X = self._checked(OnGpu(X) if is_on_gpu(X) else X, reset)
        rows = CudaRows(X, check_weights(sample_weight, X.shape[0]), workers)
        rows.choose_gpu(str(self.device))
        return rows


def order_by_size(sizes: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """Clusters from the largest to the smallest, so that equal solutions are numbered alike.

    Ties go by position along a skew direction, which symmetric layouts do not tie on.
    """
    direction = 1 / np.sqrt(np.arange(centers.shape[1]) + np.pi)
    return np.lexsort((np.einsum("kd,d->k", centers, direction), -sizes))
