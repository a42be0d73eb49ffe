"""The k-medoids estimator."""

from dataclasses import field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from softmeans._backends.arrays import ArrayRows, split_rows
from softmeans._backends.threads import Workers
from softmeans._base import CenterEstimator
from softmeans._engine.density import density_start
from softmeans._engine.partition import cluster_sizes, order_by_size, warn_of_empty_clusters
from softmeans._methods.any_metric import measured
from softmeans._methods.base import Capabilities, parameters
from softmeans._methods.crisp.medoids import strategies
from softmeans._methods.crisp.medoids.costs import Computed, Costs, Stored
from softmeans._methods.crisp.medoids.search import Search
from softmeans._pairwise import check_pairwise_size, distances
from softmeans._validation import (
    as_generator,
    check_centers,
    check_choice,
    check_integer,
    check_n_clusters,
    check_row_numbers,
    check_weights,
)
from softmeans.crisp._metric import MetricClusterer
from softmeans.exceptions import warn

_N_STARTS = {"fasterpam": 4, "pam": 1, "clara": 5, "clarans": 2}
_STARTS = ("auto", "k-means++", "build", "density", "random")
_CLARA_ROWS = 1000


@parameters
class KMedoids(MetricClusterer, CenterEstimator):
    """K-medoids: the centres are rows, and the sum of unsquared distances to them is minimised.

    Prefer it to k-means for a distance other than the Euclidean, when outliers would drag means,
    or when each cluster needs a real example.

    Parameters
    ----------
    n_clusters : int, default=3
    method : {"fasterpam", "pam", "clara", "clarans"}, default="fasterpam"
        FasterPAM (Schubert and Rousseeuw 2021) and PAM (Kaufman and Rousseeuw 1990) end where no
        exchange of a medoid helps. They hold all n x n distances, and refuse more than 20,000
        rows. CLARA searches samples and scores them on all rows, in linear time and memory.
        CLARANS (Ng and Han 2002) tries random exchanges, in linear memory but quadratic time.
    metric : str or callable, default="euclidean"
        Any that SciPy's ``cdist`` takes, ``"manhattan"`` or ``"pearson"``. ``"gower"`` takes a
        data frame of numbers, categories and gaps. ``"haversine"`` takes latitude and longitude in
        degrees, and measures in kilometres. With ``"precomputed"``, ``predict`` takes the distances
        from new rows to the training rows.
    p : float, default=2
        The order of the Minkowski metric.
    categorical : list of names or positions, default=None
        The columns that ``"gower"`` takes for categories. By default those that are not numbers.
        In ``cluster_centers_`` a category is its position in its column's list in ``categories_``.
    init : {"auto", "k-means++", "build", "density", "random"} or array, default="auto"
        ``"auto"`` is BUILD for PAM, and otherwise k-means++ under the metric. An array holds row
        numbers, or centres whose nearest rows are taken; its order is kept.
    n_init : int, default=None
        Starts to try: 4 for FasterPAM, 2 for CLARANS, 1 for PAM. For CLARA, samples: 5.
    sample_size : int, default=None
        Rows in each of CLARA's samples: 1,000, or 80 + 4 k if that is more.
    max_iter : int, default=300
        The most sweeps over all candidates. PAM makes one exchange in each.
    random_state : int, Generator or None, default=None

    Attributes
    ----------
    medoid_indices_ : ndarray of shape (n_clusters,)
    cluster_centers_ : ndarray of shape (n_clusters, n_features), or None if precomputed
    labels_, objective_, n_iter_

    Examples
    --------
    >>> X = [[0], [1], [2], [3], [30], [90], [91], [92]]
    >>> KMedoids(2, method="pam").fit(X).medoid_indices_.tolist()
    [2, 6]
    """

    n_clusters: int = field(default=3, kw_only=False)
    method: str = "fasterpam"
    init: str | ArrayLike = "auto"
    n_init: int | None = None
    sample_size: int | None = None
    max_iter: int = 300
    random_state: Any = None

    def fit(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the medoids of ``X``, one row per sample. A weight of 2 acts as a repeated row."""
        check_choice("method", self.method, _N_STARTS)
        check_integer("max_iter", self.max_iter, minimum=0)
        X = self._rows(X, reset=True)
        weights = _weights(X, sample_weight)
        # A row without weight is as good as absent, so it cannot be a medoid.
        usable = np.flatnonzero(weights)
        k = check_n_clusters(self.n_clusters, len(usable))
        medoids = usable[self._search(X, usable, weights)]
        sizes = cluster_sizes(self._nearest(X, self._centers(X, medoids))[0], k, weights)
        if isinstance(self.init, str):
            medoids = medoids[order_by_size(sizes, X[medoids])]
        self.medoid_indices_ = medoids
        self.cluster_centers_ = None if self._precomputed else self._centers(X, medoids)
        self.labels_, costs = self._nearest(X, self._centers(X, medoids))
        self.objective_ = _total(costs, weights)
        warn_of_empty_clusters(sizes)
        return self

    def score(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the objective on ``X``, so that higher is better."""
        costs = self._apply(X, "nearest")
        return -_total(costs, _weights(costs, sample_weight))

    @property
    def capabilities(self) -> Capabilities:
        return super().capabilities._replace(weights=True, distances=True)

    @property
    def _n_features_out(self) -> int:
        return len(self.medoid_indices_)

    def _apply(self, X: Any, name: str) -> Any:
        self._check_fitted()
        X = self._rows(X, reset=False)
        centers = self.medoid_indices_ if self._precomputed else self.cluster_centers_
        if name == "distances":
            return self._measure(X, centers).astype(np.float64, copy=False)
        return self._nearest(X, centers)[name == "nearest"]

    def _centers(self, X: np.ndarray, medoids: np.ndarray) -> np.ndarray:
        return medoids if self._precomputed else X[medoids].astype(np.float64)

    def _measure(self, X: np.ndarray, centers: np.ndarray) -> np.ndarray:
        return measured(X, centers, self.metric, self.metric_params_)

    def _nearest(self, X: np.ndarray, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's nearest medoid, the lowest on a tie, and its distance."""
        labels, costs = np.empty(len(X), np.int32), np.empty(len(X))

        def fill(block: slice) -> None:
            table = self._measure(X[block], centers)
            labels[block] = table.argmin(axis=1)
            costs[block] = table[np.arange(len(table)), labels[block]]

        with Workers() as workers:
            list(workers.map(fill, split_rows(len(labels), centers[0].size, len(centers))))
        return labels, costs

    def _costs(self, X: np.ndarray, usable: np.ndarray) -> Costs:
        everyone = len(usable) == len(X)
        if self._precomputed:
            matrix = Stored(X, symmetric=False)
            return matrix if everyone else matrix.among(usable)
        costs = Computed(X if everyone else X[usable], self.metric, self.metric_params_)
        if self.method in ("clara", "clarans"):
            return costs
        check_pairwise_size(
            len(usable), f"KMedoids(method={self.method!r})", "CLARA (method 'clara')"
        )
        return costs.among(slice(None))

    def _search(self, X: np.ndarray, usable: np.ndarray, all_weights: np.ndarray) -> np.ndarray:
        """The best medoids from all starts, as positions in ``usable``."""
        rng, k, weights = as_generator(self.random_state), self.n_clusters, all_weights[usable]
        n_init = _N_STARTS[self.method] if self.n_init is None else self.n_init
        check_integer("n_init", n_init)
        init, costs = self._init(X, usable, rng), self._costs(X, usable)
        if self.method == "clara":
            size = max(_CLARA_ROWS, 80 + 4 * k) if self.sample_size is None else self.sample_size
            check_pairwise_size(check_integer("sample_size", size, k), "CLARA", "a smaller sample")
            self.n_iter_ = n_init

            def score(medoids: np.ndarray) -> float:
                return _total(self._nearest(X, self._centers(X, usable[medoids]))[1], all_weights)

            return strategies.clara(
                costs, weights, k, init, size, n_init, self.max_iter, score, rng
            )

        search = {
            "pam": strategies.pam,
            "fasterpam": strategies.faster_pam,
            "clarans": strategies.clarans,
        }

        def run(stream: np.random.Generator) -> Search:
            start = strategies.start(init, costs, weights, k, stream)
            return search[self.method](costs, weights, start, self.max_iter, stream)

        random = self.method == "clarans" or (isinstance(init, str) and init != "build")
        with Workers() as workers:
            best = min(workers.map(run, rng.spawn(n_init if random else 1)), key=lambda s: s.cost)
        self.n_iter_ = -(-best.n_tried // len(weights))
        if self.max_iter and not best.finished:
            warn(f"Exchanges still paid after max_iter={self.max_iter} sweeps. Raise it.")
        return best.medoids

    def _init(self, X: np.ndarray, usable: np.ndarray, rng: np.random.Generator) -> Any:
        """The name of a start, or its medoids as positions in ``usable``."""
        k, init = self.n_clusters, self.init
        if isinstance(init, str):
            if check_choice("init, unless it is an array,", init, _STARTS) == "auto":
                return "build" if self.method == "pam" else "k-means++"
            if init != "density":
                return init
        elif np.ndim(init) == 1:
            rows = check_row_numbers(np.asarray(init), k, len(X))
            if not np.isin(rows, usable).all():
                raise ValueError("init names a row whose sample_weight is 0.")
            return np.searchsorted(usable, rows)
        if self._precomputed:
            raise ValueError("With metric='precomputed', init cannot be centres or 'density'.")
        if isinstance(init, str):
            init = density_start(ArrayRows(X[usable]), k, rng)
        centers = check_centers(init, k, X.shape[1])
        medoids: list[int] = []
        for gaps in distances(centers, X[usable], self.metric, **self.metric_params_):
            gaps[medoids] = np.inf
            medoids.append(gaps.argmin())
        return np.array(medoids)


def _weights(X: np.ndarray, sample_weight: Any) -> np.ndarray:
    weights = check_weights(sample_weight, len(X))
    return np.ones(len(X)) if weights is None else weights


def _total(costs: np.ndarray, weights: np.ndarray) -> float:
    return float(np.einsum("n,n->", costs, weights))
