"""The base of crisp estimators whose rows belong to the nearest centre."""

import copy
import functools
import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from softmeans._backends.arrays import ArrayRows
from softmeans._base import Clusterer
from softmeans._engine import driver, starts
from softmeans._engine.survey import survey
from softmeans._validation import check_choice
from softmeans.crisp._seeds import distinct_rows
from softmeans.crisp._spaces import Euclidean, Space
from softmeans.crisp._summed import Summed


class CenterClusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Clusterer):
    """Predicts from ``cluster_centers_``, in the space that ``_apply`` puts new rows in."""

    cluster_centers_: np.ndarray

    def _apply(
        self, X: Any, sample_weight: Any = None
    ) -> AbstractContextManager[tuple[Space, np.ndarray]]:
        """New rows, and the fitted centres as their space holds them."""
        raise NotImplementedError

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The nearest centre to each row, counted from 0. A row with no values gets -1."""
        check_is_fitted(self, "cluster_centers_")
        with self._apply(X) as (space, centers):
            return space.labels(centers)

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The distance from each row to each centre, of shape (n_samples, n_clusters)."""
        check_is_fitted(self, "cluster_centers_")
        with self._apply(X) as (space, centers):
            return space.distances(centers)

    def score(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the objective on ``X``, so that higher is better."""
        check_is_fitted(self, "cluster_centers_")
        with self._apply(X, sample_weight) as (space, centers):
            return -space.objective(centers)

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def _assign(self, space: Space, centers: np.ndarray) -> None:
        """The last assignment, which makes ``labels_`` agree with ``predict``."""
        self.labels_, self.objective_ = space.assigned(centers)


class EuclideanClusterer(CenterClusterer):
    """Float64 centres and the Euclidean distance, which skips NaN if ``_takes_gaps``."""

    _takes_gaps = True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self._takes_gaps
        return tags

    @contextmanager
    def _euclidean(self, X: Any, sample_weight: Any, *, reset: bool) -> Iterator[Euclidean]:
        with self._open(X, sample_weight, reset=reset) as rows:
            rows.dtype = np.dtype(np.float64)
            is_summed = self._sums_over_rows and type(rows) is not ArrayRows
            space = (Summed if is_summed else Euclidean)(cast(ArrayRows, rows))
            if reset and not self._takes_gaps:
                # A pass refuses NaN and infinity in our words, before a library does in its own.
                space.labels(np.zeros((1, rows.shape[1])))
            yield space

    @contextmanager
    def _apply(self, X: Any, sample_weight: Any = None) -> Iterator[tuple[Space, np.ndarray]]:
        with self._euclidean(X, sample_weight, reset=False) as space:
            yield space, self.cluster_centers_

    def _store(self, space: Space, centers: np.ndarray) -> None:
        self.cluster_centers_ = centers
        self._assign(space, centers)


class Starts:
    """The fuzzy family's starts, and the data's RMS ``radius``, to which ``tol`` is relative."""

    def __init__(self, rows: ArrayRows, n_clusters: int, rng: np.random.Generator) -> None:
        self.rows, self._n_clusters, self._rng = copy.copy(rows), n_clusters, rng
        self._facts = survey(self.rows, n_clusters)
        self.radius = math.sqrt(self._facts.spread)

    @functools.cached_property
    def sample(self) -> ArrayRows:
        """The rows on which starts are drawn and compared."""
        sample = starts.covering_sample(self.rows, self._facts, self._n_clusters, self._rng)
        return distinct_rows(sample)

    def draw(self, init: str) -> np.ndarray:
        start = driver.STARTS[check_choice("init, unless it holds centres,", init, driver.STARTS)]
        centers = start(self.sample, self._n_clusters, self._rng)
        return starts.separated(centers, self.sample) + self.rows.origin
