"""DIANA: a hierarchy built from the top down."""

import heapq
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from softmeans._kernels.compiler import compiled
from softmeans._pairwise import MetricLike, check_pairwise_size
from softmeans._validation import check_n_clusters
from softmeans.crisp._exemplars import ExemplarClusterer
from softmeans.crisp._partition import cut

# Differences below this share of a cluster's diameter are rounding error, and count as ties.
_TIE = 1e-11


class DivisiveClustering(ExemplarClusterer):
    """DIANA (Kaufman and Rousseeuw 1990): splits the widest cluster until all are single rows.

    Prefer it to agglomerative linkage when the few large divisions matter most, since those are
    made first and with all the data in view. The most remote row starts a splinter group, which
    others join while they are on average nearer to it than to the rest.

    It holds all n x n distances, and refuses more than 20,000 rows. A new row gets the label of
    its nearest training row, so the fitted model contains those rows.

    Parameters
    ----------
    n_clusters : int, default=3
        Where the hierarchy is cut for ``labels_``.
    metric, p
        As in ``KMedoids``.

    Attributes
    ----------
    linkage_ : ndarray of shape (n_samples - 1, 4)
        The hierarchy in SciPy's format. A split's height is the diameter of the cluster.
    divisive_coefficient_ : float
        From 0 to 1. Higher means stronger structure, though it also grows with the rows.
    cluster_centers_, labels_, objective_, n_iter_
        The centres are the clusters' means, and the objective the squared distances to them.

    Examples
    --------
    >>> DivisiveClustering(2).fit_predict([[0], [1], [2], [9], [11]]).tolist()
    [0, 0, 0, 1, 1]
    """

    def __init__(
        self, n_clusters: int = 3, *, metric: MetricLike = "euclidean", p: float = 2
    ) -> None:
        self.n_clusters, self.metric, self.p = n_clusters, metric, p

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Build the whole hierarchy of the rows of ``X``, and cut it."""
        X = self._rows(X, reset=True)
        k = check_n_clusters(self.n_clusters, len(X))
        if not self._precomputed:
            check_pairwise_size(len(X), "DivisiveClustering", "bisecting k-means ('bisecting')")
        self.linkage_ = _divide(self._all_distances(X))
        self.divisive_coefficient_ = _coefficient(self.linkage_)
        self._store(X, cut(self.linkage_, k))
        return self


def _coefficient(linkage: np.ndarray) -> float:
    """1 minus the mean height at which a row is split off alone, as a share of the top height."""
    heights = linkage[np.nonzero(linkage[:, :2] <= len(linkage))[0], 2]
    return float(1 - heights.mean() / linkage[-1, 2]) if linkage[:, 2].any() else 0.0


class _Cluster(NamedTuple):
    """In a heap, the widest comes first, and of those the one with the lowest row."""

    minus_diameter: float
    lowest_row: int
    members: np.ndarray
    summed_at: float
    parent: int


def _divide(matrix: np.ndarray) -> np.ndarray:
    """The linkage matrix, filled from its last row to its first.

    Each row's total distance within its cluster is carried from split to split, and its largest
    distance serves as a bound. Splitting off one outlier then takes linear time, not quadratic.
    """
    n = len(matrix)
    linkage, children = np.zeros((n - 1, 4)), np.zeros(n, np.intp)
    totals, reaches = np.zeros(n), np.full(n, np.inf)
    heap: list[_Cluster] = []

    def attach(node: int, parent: int) -> None:
        if parent < n - 1:
            linkage[parent, children[parent]] = node
            children[parent] += 1

    def add(members: np.ndarray, summed_at: float, parent: int) -> None:
        if len(members) == 1:
            attach(members[0], parent)
            return
        diameter = _diameter(matrix, members, reaches)
        # Totals that have lost much larger terms have lost their digits too.
        if diameter < summed_at / 16:
            _add_up(matrix, members, totals)
            summed_at = diameter
        heapq.heappush(heap, _Cluster(-diameter, members[0], members, summed_at, parent))

    add(np.arange(n), np.inf, n - 1)
    for row in reversed(range(n - 1)):
        minus_diameter, _, members, summed_at, parent = heapq.heappop(heap)
        linkage[row, 2:] = abs(minus_diameter), len(members)
        attach(n + row, parent)
        moved = _splinter(matrix, members, totals, -minus_diameter * _TIE)
        add(members[moved], summed_at, row)
        add(members[~moved], summed_at, row)
    linkage[:, :2].sort(axis=1)
    return linkage


@compiled
def _add_up(matrix: np.ndarray, members: np.ndarray, totals: np.ndarray) -> None:
    for i in members:
        total = 0.0
        for j in members:
            total += matrix[i, j]
        totals[i] = total


@compiled
def _diameter(matrix: np.ndarray, members: np.ndarray, reaches: np.ndarray) -> float:
    """Only rows whose bound in ``reaches`` could beat the widest pair so far are scanned."""
    diameter = 0.0
    for i in members:
        if reaches[i] > diameter:
            reach = 0.0
            for j in members:
                reach = max(reach, float(matrix[i, j]))
            reaches[i], diameter = reach, max(diameter, reach)
    return diameter


@compiled
def _splinter(
    matrix: np.ndarray, members: np.ndarray, totals: np.ndarray, tie: float
) -> np.ndarray:
    """Which members leave. ``totals`` become those within each member's new cluster."""
    size = len(members)
    moved, to_splinter = np.zeros(size, np.bool_), np.zeros(size)
    for n_moved in range(size - 1):
        # The first to go is simply the most remote. Later ones must gain by going.
        chosen, best = -1, 0.0 if n_moved else -np.inf
        for a in range(size):
            to_rest = (totals[members[a]] - to_splinter[a]) / (size - n_moved - 1)
            gain = to_rest - to_splinter[a] / max(n_moved, 1)
            if gain > best + tie and not moved[a]:
                chosen, best = a, gain
        if chosen < 0:
            break
        moved[chosen] = True
        for a in range(size):
            to_splinter[a] += matrix[members[chosen], members[a]]
    for a in range(size):
        totals[members[a]] = to_splinter[a] if moved[a] else totals[members[a]] - to_splinter[a]
    return moved
