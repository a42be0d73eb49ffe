"""Bisecting k-means."""

from dataclasses import field
from typing import Any

import numpy as np

from softmeans._backends.rows import hard_model
from softmeans._engine.partition import warn_of_empty_clusters
from softmeans._methods.base import Capabilities, CenterMethod, Fitted, parameters
from softmeans._methods.kmeans import KMeans
from softmeans._validation import as_generator, check_integer, check_n_clusters


@parameters
class BisectingKMeans(CenterMethod):
    n_clusters: int = field(default=3, kw_only=False)
    n_init: int = 5
    random_state: Any = None

    @property
    def capabilities(self) -> Capabilities:
        return Capabilities(distances=True)

    def _learn(self, given: Any) -> Fitted:
        k, rows = check_n_clusters(self.n_clusters, given.shape[0]), given.astype(np.float64)
        n_init, rng = check_integer("n_init", self.n_init), as_generator(self.random_state)
        halving = KMeans(2, n_init=n_init, random_state=rng)
        whole = KMeans(1, random_state=rng)._learn(rows)
        parts = [(whole.objective_, whole.cluster_centers_[0], rows)]
        while len(parts) < k and parts[-1][0] > 0:
            _, center, part = parts.pop()
            # A cluster of equal rows can have an error, from the rounding of their mean.
            weighty = part.X[part.row_weights() > 0]
            if (weighty == weighty[0]).all():
                parts.insert(0, (0, center, part))
                continue
            split = halving._learn(part)
            for j, center in enumerate(split.cluster_centers_):
                half = part.subset(split.labels_ == j)
                parts.append((half.tally(hard_model(center[None])).objective, center, half))
            parts.sort(key=lambda found: found[0])
        centers = np.resize([center for _, center, _ in parts], (k, rows.shape[1]))
        self._conclude(rows, fitted := Fitted(n_iter_=k), {"cluster_centers_": centers}, centers)
        warn_of_empty_clusters(fitted._sizes)
        return fitted
