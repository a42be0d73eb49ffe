"""Spaces in which a method's distance becomes the Euclidean one."""

import copy
import operator
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.preprocessing import normalize

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.rows import Rows
from softmeans._backends.threads import one_blas_thread
from softmeans._engine.survey import survey


class Space:
    """The data's own space, and the interface of the others."""

    def embed(self, X: Any) -> Any:
        return X

    def restore(self, centers: np.ndarray) -> np.ndarray:
        """Centres in the data's own units."""
        return centers

    def rows(self, rows: Rows) -> Rows:
        return rows if type(self) is Space else rows.transformed(self.embed)


class Whitened(Space):
    """(x - mean) A. ``whitening`` is A or its diagonal, and ``coloring`` undoes it."""

    def __init__(self, mean: np.ndarray, whitening: np.ndarray, coloring: np.ndarray) -> None:
        self.mean, self.whitening, self.coloring = mean, whitening, coloring
        self._apply = operator.mul if whitening.ndim == 1 else operator.matmul

    @classmethod
    def of(cls, rows: Rows, diagonal: bool) -> Self:
        """Unit variances, or unit covariance. Directions without variance count for nothing."""
        facts = survey(rows := copy.copy(rows), 1)

        def scatter(block: ArrayRows) -> np.ndarray:
            centered, weights = block.X - block.origin - facts.mean, block.row_weights()
            if not diagonal:
                return (centered.T * weights) @ centered
            squares = np.nan_to_num(centered**2)
            return np.array([weights @ squares, weights @ ~np.isnan(centered)])

        mean = rows.origin + facts.mean
        with one_blas_thread():
            total = rows.reduce(scatter, 0)
            deviations = np.sqrt(total[0] / total[1] if diagonal else total.diagonal())
            inverse = (deviations > 0) / np.where(deviations > 0, deviations, 1)
            if diagonal:
                return cls(mean, inverse, deviations)
            # The rank is judged on correlations, so that the features' units do not decide it.
            values, vectors = np.linalg.eigh(total * inverse * inverse[:, None])
        kept = values >= values[-1] * max(1e-12, 100 * np.finfo(rows.dtype).eps ** 2)
        roots = np.sqrt(np.where(values > 0, values, 1)[kept] / facts.total_weight)
        vectors = vectors[:, kept]
        return cls(mean, inverse[:, None] * vectors / roots, (vectors * roots).T * deviations)

    def embed(self, X: Any) -> Any:
        return self._apply(X - self.mean, self.whitening)

    def restore(self, centers: np.ndarray) -> np.ndarray:
        return self._apply(centers, self.coloring) + self.mean


class Directions(Space):
    """Unit rows, between which the squared distance is twice the cosine distance."""

    def embed(self, X: Any) -> Any:
        if issparse(X):
            return normalize(X)
        # Scaling first keeps the squares of tiny and huge values in range.
        largest = np.abs(X := X.astype(np.float64)).max(axis=1, keepdims=True)
        X /= np.where(largest > 0, largest, 1)
        return X / np.maximum(np.linalg.norm(X, axis=1, keepdims=True), 1)

    def restore(self, centers: np.ndarray) -> np.ndarray:
        return self.embed(centers)


class Powers(Space):
    """x^a, in which the generalised RBF kernel measures differences."""

    def __init__(self, exponent: float) -> None:
        self.exponent = exponent

    def embed(self, X: Any) -> Any:
        if (X < 0).any():
            raise ValueError(
                f"Negative values in data: kernel='rbf' with rbf_a={self.exponent:g} takes powers "
                "of X. Shift X to be at least 0, or use rbf_a=1."
            )
        return X.astype(np.float64) ** self.exponent

    def restore(self, centers: np.ndarray) -> np.ndarray:
        return np.maximum(centers, 0) ** (1 / self.exponent)
