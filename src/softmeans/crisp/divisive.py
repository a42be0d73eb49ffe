"""DIANA: a hierarchy built from the top down."""

from dataclasses import field
from typing import Self

from numpy.typing import ArrayLike

from softmeans._methods.base import parameters
from softmeans._methods.crisp.diana import divide, divisive_coefficient
from softmeans._pairwise import check_pairwise_size
from softmeans._validation import check_n_clusters
from softmeans.crisp._exemplars import ExemplarClusterer


@parameters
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
    metric, p, categorical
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

    n_clusters: int = field(default=3, kw_only=False)

    def fit(self, X: ArrayLike, y: None = None) -> Self:  # type: ignore[override]
        """Build the whole hierarchy of the rows of ``X``, and cut it."""
        X = self._rows(X, reset=True)
        k = check_n_clusters(self.n_clusters, len(X))
        if not self._precomputed:
            check_pairwise_size(len(X), "DivisiveClustering", "bisecting k-means ('bisecting')")
        self.linkage_ = divide(self._all_distances(X))
        self.divisive_coefficient_ = divisive_coefficient(self.linkage_)
        self._store_cut(X, self.linkage_, k)
        return self
