"""What every estimator shares: scikit-learn's interface, and the numbering of clusters."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import get_tags

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.rows import Rows
from softmeans._backends.sparse import SparseRows
from softmeans._backends.threads import Workers
from softmeans._validation import check_rows, check_weights


class Clusterer(ClusterMixin, BaseEstimator):
    """The base of all estimators. Its tags say which inputs an estimator takes."""

    def _keep(self, parameters: dict[str, Any]) -> None:
        """Store the arguments of ``__init__``, which scikit-learn wants spelled out in each."""
        vars(self).update({name: value for name, value in parameters.items() if name != "self"})

    @contextmanager
    def _open(self, X: Any, sample_weight: Any = None, *, reset: bool) -> Iterator[Rows]:
        """Check ``X``, and yield it on the back end that suits it."""
        takes = get_tags(self).input_tags
        X = check_rows(self, X, reset=reset, accept_sparse="csr" if takes.sparse else False)
        with Workers() as workers:
            kind = SparseRows if issparse(X) else ArrayRows
            rows = kind(X, check_weights(sample_weight, X.shape[0]), workers)
            rows.allow_gaps = takes.allow_nan
            yield rows


def order_by_size(sizes: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """Clusters from the largest to the smallest, so that equal solutions are numbered alike.

    Ties go by position along a skew direction, which symmetric layouts do not tie on.
    """
    direction = 1 / np.sqrt(np.arange(centers.shape[1]) + np.pi)
    return np.lexsort((np.einsum("kd,d->k", centers, direction), -sizes))
