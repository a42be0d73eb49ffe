"""Agglomerative linkage and bisecting k-means."""

from dataclasses import field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from sklearn import cluster

from softmeans._base import CenterEstimator
from softmeans._engine.partition import warn_of_empty_clusters
from softmeans._engine.starts import distinct_rows
from softmeans._engine.survey import survey
from softmeans._methods.base import Capabilities, Fitted, parameters
from softmeans._pairwise import check_pairwise_size, scipy_name
from softmeans._validation import check_choice, check_integer, check_n_clusters
from softmeans.crisp._exemplars import ExemplarClusterer
from softmeans.crisp.library._calls import library_seed, threads_for

_EUCLIDEAN_LINKAGES = ("ward", "centroid", "median")
_LINKAGES = ("average", "complete", "single", "weighted", *_EUCLIDEAN_LINKAGES)


@parameters
class Agglomerative(ExemplarClusterer):
    """SciPy's ``linkage``, kept as ``linkage_`` and cut into exactly ``n_clusters``."""

    n_clusters: int = field(default=3, kw_only=False)
    linkage: str = "ward"

    def fit(self, X: ArrayLike, y: None = None) -> Self:  # type: ignore[override]
        """Build the whole hierarchy of the rows of ``X``, and cut it."""
        check_choice("linkage", self.linkage, _LINKAGES)
        if self.linkage in _EUCLIDEAN_LINKAGES and scipy_name(self.metric) != "euclidean":
            raise ValueError(
                f"The {self.linkage} linkage is defined only for Euclidean distances, not "
                f"{self.metric!r}. Use average, complete or single linkage."
            )
        X = self._rows(X, reset=True)
        k = check_n_clusters(self.n_clusters, len(X))
        if not self._precomputed:
            check_pairwise_size(len(X), "Agglomerative linkage", "bisecting k-means ('bisecting')")
        pairs = squareform(self._all_distances(X), checks=False)
        self.linkage_ = hierarchy.linkage(pairs, self.linkage) if len(pairs) else np.empty((0, 4))
        self._store_cut(X, self.linkage_, k)
        return self


class BisectingKMeans(CenterEstimator):
    """scikit-learn's ``BisectingKMeans``. Each row then goes to the nearest of its centres."""

    def __init__(self, n_clusters: int = 3, *, n_init: int = 5, random_state: Any = None) -> None:
        self.n_clusters, self.n_init, self.random_state = n_clusters, n_init, random_state

    @property
    def capabilities(self) -> Capabilities:
        return Capabilities(distances=True)

    def _learn(self, given: Any) -> Fitted:
        k = check_n_clusters(self.n_clusters, given.shape[0])
        # The survey refuses NaN and infinity in our words, before a library does in its own.
        rows: Any = survey(given.astype(np.float64), k, center=False).rows
        distinct = distinct_rows(rows)
        model = cluster.BisectingKMeans(
            min(k, distinct.shape[0]),
            init="k-means++",
            n_init=check_integer("n_init", self.n_init),
            random_state=library_seed(self.random_state),
        )
        with threads_for(distinct.X):
            model.fit(distinct.points(), sample_weight=distinct.weights)
        centers, fitted = np.resize(model.cluster_centers_, (k, rows.shape[1])), Fitted(n_iter_=k)
        self._conclude(rows, fitted, {"cluster_centers_": centers}, centers)
        warn_of_empty_clusters(fitted._sizes)
        return fitted
