"""Agglomerative linkage."""

from dataclasses import field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from softmeans._methods.base import parameters
from softmeans._pairwise import check_pairwise_size, scipy_name
from softmeans._validation import check_choice, check_n_clusters
from softmeans.crisp._exemplars import ExemplarClusterer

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
