"""ISODATA: k-means that splits wide clusters and merges close ones."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.utils import check_array

from softmeans._backends.arrays import split_rows
from softmeans._validation import (
    as_generator,
    check_centers,
    check_integer,
    check_n_clusters,
    check_number,
)
from softmeans.crisp._centers import EuclideanClusterer, Starts
from softmeans.crisp._partition import cluster_sizes, squared_errors
from softmeans.crisp._spaces import Euclidean


class _Clusters(NamedTuple):
    centers: np.ndarray
    sizes: np.ndarray
    labels: np.ndarray


class ISODATA(EuclideanClusterer):
    """ISODATA (Ball and Hall 1965): k-means that adjusts its number of clusters.

    Use it when that number is known only roughly. Each round assigns the rows, drops small
    clusters, and then either splits wide clusters or merges close ones. A round takes O(n k d)
    time. The objective, the sum of squared distances, is reported but not minimised.

    Parameters
    ----------
    n_clusters : int, default=3
        The number wanted. Splitting is forced at half of it, and stops at twice it.
    min_size : float, default=5
        A cluster with fewer rows, or less weight, is dropped.
    split_threshold : float, default=None
        A cluster may split if its standard deviation along a feature is above this. By default,
        half the largest standard deviation of a feature of ``X``.
    merge_distance : float, default=None
        Centres nearer than this may merge. By default, ``split_threshold``.
    max_merges : int, default=2
        In each round.
    init : str or array of shape (any number, n_features), default="k-means++"
        A start of ``FuzzyCMeans``, or centres.
    n_initial : int, default=None
        How many centres a named start gives. By default, ``n_clusters``.
    max_iter : int, default=30
        Rounds.
    random_state : int, Generator or None, default=None

    Attributes
    ----------
    n_clusters_ : int
        The number found. They are numbered by decreasing size, whatever the start.
    cluster_centers_, labels_, objective_, n_iter_

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> X, _ = make_blobs(500, centers=[(0, 0), (8, 0), (0, 8), (8, 8), (16, 4)], random_state=0)
    >>> ISODATA(3, random_state=0).fit(X).n_clusters_
    5
    """

    def __init__(
        self,
        n_clusters: int = 3,
        *,
        min_size: float = 5,
        split_threshold: float | None = None,
        merge_distance: float | None = None,
        max_merges: int = 2,
        init: str | ArrayLike = "k-means++",
        n_initial: int | None = None,
        max_iter: int = 30,
        random_state: Any = None,
    ) -> None:
        self.n_clusters, self.min_size, self.split_threshold = n_clusters, min_size, split_threshold
        self.merge_distance, self.max_merges, self.init = merge_distance, max_merges, init
        self.n_initial, self.max_iter, self.random_state = n_initial, max_iter, random_state

    def fit(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the clusters of ``X``, one row per sample. A weight of 2 acts as a repeated row."""
        max_iter = check_integer("max_iter", self.max_iter)
        check_integer("max_merges", self.max_merges, minimum=0)
        check_number("min_size", self.min_size, allow_low=True)
        with self._euclidean(X, sample_weight, reset=True) as space:
            wanted = check_n_clusters(self.n_clusters, space.rows.shape[0])
            centers = self._start(space)
            recent: list[bytes] = []
            widest, closest = self._thresholds(space)
            for round_number in range(1, max_iter + 1):
                clusters = self._settled(space, centers)
                centers, count = clusters.centers, len(clusters.centers)
                recent = [*recent[-2:], centers.tobytes()]
                # Odd and even rounds differ, so it rests only once one of each has changed nothing.
                if round_number == max_iter or recent.count(recent[0]) == 3:
                    break
                if count <= wanted / 2 or (round_number % 2 and count < 2 * wanted):
                    centers = self._split(space, clusters, widest, forced=count <= wanted / 2)
                if len(centers) == count:
                    centers = self._merged(clusters, closest)
            # The last assignment can shrink a cluster once more.
            centers = centers[self._large_enough(space.sizes(centers))]
            self._store(space, centers[space.size_order(centers)])
        self.n_clusters_, self.n_iter_ = len(centers), round_number
        return self

    def _start(self, space: Euclidean) -> np.ndarray:
        count = self.n_clusters if self.n_initial is None else self.n_initial
        check_n_clusters(count, space.rows.shape[0], "n_initial")
        starts = Starts(space.rows, count, as_generator(self.random_state))
        if isinstance(self.init, str):
            return starts.draw(self.init)
        return check_centers(self.init, len(check_array(self.init)), self.n_features_in_)

    def _thresholds(self, space: Euclidean) -> tuple[float, float]:
        widest = self.split_threshold
        if widest is None:
            labels = np.zeros(len(space.weights), np.int32)
            whole = _Clusters(space.centers(labels, 1), space.weights.sum(keepdims=True), labels)
            widest = float(_deviations(space, whole).max() / 2)
        closest = widest if self.merge_distance is None else self.merge_distance
        return (
            check_number("split_threshold", widest, allow_low=True),
            check_number("merge_distance", closest, allow_low=True),
        )

    def _large_enough(self, sizes: np.ndarray) -> np.ndarray:
        kept = (sizes >= self.min_size) & (sizes > 0)
        kept[sizes.argmax()] = True
        return kept

    def _settled(self, space: Euclidean, centers: np.ndarray) -> _Clusters:
        """Assign the rows, drop small clusters, and move the centres to the means."""
        labels = space.labels(centers)
        sizes = cluster_sizes(labels, len(centers), space.weights)
        kept = self._large_enough(sizes)
        if not kept.all():
            return self._settled(space, centers[kept])
        means = space.centers(labels, len(centers))
        return _Clusters(np.where(np.isnan(means), centers, means), sizes, labels)

    def _split(
        self, space: Euclidean, clusters: _Clusters, threshold: float, forced: bool
    ) -> np.ndarray:
        centers, sizes, labels = clusters
        deviations = _deviations(space, clusters)
        splits = (deviations.max(axis=1) > threshold) & (sizes > 2 * (self.min_size + 1))
        if splits.any() and not forced:
            gaps = np.concatenate(
                [
                    np.sqrt(
                        np.nansum(np.square(space.rows.X[block] - centers[labels[block]]), axis=1)
                    )
                    for block in split_rows(*space.rows.shape)
                ]
            )
            totals = cluster_sizes(labels, len(centers), gaps * space.weights)
            splits &= totals / sizes >= totals.sum() / sizes.sum()
        along = np.arange(centers.shape[1]) == deviations.argmax(axis=1, keepdims=True)
        steps = (along * deviations / 2)[splits]
        return np.concatenate([centers[~splits], centers[splits] + steps, centers[splits] - steps])

    def _merged(self, clusters: _Clusters, threshold: float) -> np.ndarray:
        centers, sizes = clusters.centers.copy(), clusters.sizes
        gaps, kept = cdist(centers, centers), np.ones(len(centers), bool)
        np.fill_diagonal(gaps, np.inf)
        for _ in range(self.max_merges):
            if not gaps.min() < threshold:
                break
            pair = list(divmod(gaps.argmin(), len(gaps)))
            centers[pair[0]] = np.average(centers[pair], axis=0, weights=sizes[pair])
            kept[pair[1]] = False
            gaps[pair] = gaps[:, pair] = np.inf
        return centers[kept]


def _deviations(space: Euclidean, clusters: _Clusters) -> np.ndarray:
    errors = squared_errors(space.rows, clusters.labels, clusters.centers)
    return np.sqrt(errors / clusters.sizes[:, None])
