"""Fuzzy c-medoids."""

import copy
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment
from sklearn.utils import Tags, check_array

from softmeans._backends.arrays import ArrayRows, split_rows
from softmeans._backends.rows import Model, Rows
from softmeans._backends.threads import Workers
from softmeans._engine.method import HARD, Method, Step
from softmeans._engine.survey import Survey, survey
from softmeans._kernels.constants import Constants
from softmeans._kernels.distances import LOOKED_UP
from softmeans._kernels.fused import Stages
from softmeans._pairwise import (
    check_pairwise_size,
    check_precomputed,
    distances,
    metric_options,
    scipy_name,
)
from softmeans.fuzzy._base import BaseCMeans
from softmeans.fuzzy._spaces import Space


def _nearest_rows(rows: ArrayRows, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A different row for each target, with the least weighted sum of squared distances."""
    model, k = HARD.model(targets), len(targets)

    def search(count: int) -> tuple[np.ndarray, np.ndarray]:
        """The ``count`` rows of each block that are nearest to each target, and their distances."""

        def best_of(block: slice) -> tuple[np.ndarray, np.ndarray]:
            part = rows.subset(block)
            part.workers = Workers(1)
            squares = part.output(model, "distances", order="F").T
            if part.weights is not None:
                squares[:, part.weights == 0] = np.finfo(squares.dtype).max / k
            if count == 1:
                best = squares.argmin(axis=1)
            else:
                best = np.unique(squares.argpartition(min(count, part.shape[0]) - 1)[:, :count])
            return best + block.start, squares[:, best]

        found = list(rows.workers.map(best_of, split_rows(*rows.shape, k)))
        return np.concatenate([f[0] for f in found]), np.hstack([f[1] for f in found])

    positions, squares = search(1)
    chosen = positions[squares.argmin(axis=1)]
    if len(set(chosen)) == k:
        return chosen
    positions, squares = search(k)
    return positions[linear_sum_assignment(squares * (weights / (weights.max() or 1)))[1]]


class _NearestToMeans(Method):
    """The row with the least weighted sum of squared distances is the one nearest to the mean."""

    def step(self, rows: Rows, state: np.ndarray) -> Step:
        step = super().step(rows, state)
        array = cast(ArrayRows, rows)
        return step._replace(state=array.points(_nearest_rows(array, step.state, step.weights)))


class _Columns(Method):
    """Rows hold their squared distances to every candidate, so a cluster's sums are the
    candidates' costs. The state is the mean of such rows, in which the medoid is the least.
    """

    eligible: np.ndarray | None = None

    def medoids(self, state: np.ndarray) -> np.ndarray:
        costs = state if self.eligible is None else np.where(self.eligible, state, state.max() * 2)
        chosen = costs.argmin(axis=1)
        return chosen if len(set(chosen)) == len(state) else linear_sum_assignment(costs)[1]

    def model(self, state: np.ndarray) -> Model:
        return super().model(self.medoids(state)[:, None].astype(np.float64))


class _SquaredDistances(Space):
    """Each row as its squared distances to ``references``: rows, or columns if precomputed."""

    def __init__(self, references: np.ndarray, metric: Any, options: dict[str, Any]) -> None:
        self.references, self.metric, self.options = references, metric, options

    def embed(self, X: Any) -> Any:
        X = check_array(X, dtype=np.float64, input_name="X")
        if self.metric == "precomputed":
            return check_precomputed(X, square=False)[:, self.references] ** 2
        return distances(X, self.references, self.metric, **self.options) ** 2


class FuzzyCMedoids(BaseCMeans):
    """Fuzzy c-medoids: fuzzy clusters whose centres are rows of the data.

    It minimises the sum of ``u^m d``, with ``d`` the squared distance to a medoid. Choose it when
    a centre must be a real example, or when there are only distances. The Euclidean metric takes
    linear time and memory. Any other holds all pairs of rows, and takes at most 20,000.

    Parameters
    ----------
    metric : str or callable, default="euclidean"
        Any metric of ``scipy.spatial.distance.cdist``, "manhattan", "pearson" or "precomputed",
        for which X holds each row's distances to the training rows.
    p : float, default=2
        The order of the "minkowski" metric.

    Attributes
    ----------
    medoid_indices_ : array of shape (n_clusters,)
        The rows that are the centres.

    Notes
    -----
    The other parameters and attributes are those of :class:`FuzzyCMeans`.

    References
    ----------
    The Euclidean form is that of ``FKM.med`` in R's fclust, whose results it reproduces.

    Examples
    --------
    >>> from softmeans import FuzzyCMedoids
    >>> model = FuzzyCMedoids(2, random_state=0).fit([[0], [1], [2], [3], [4], [20], [21], [22]])
    >>> model.medoid_indices_.tolist()
    [2, 6]
    """

    metric: Any
    p: float

    _sums_over_rows = _has_free_centers = False

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        m: float | str = "auto",
        metric: Any = "euclidean",
        p: float = 2,
        init: str | ArrayLike = "k-means++",
        n_init: int = 3,
        max_iter: int = 300,
        tol: float = 1e-4,
        algorithm: str = "auto",
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self._keep(locals())

    def fit(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the medoids of ``X``, one row per sample. Rows of weight 0 are never chosen."""
        try:
            return super().fit(X, y, sample_weight)
        finally:
            if hasattr(self, "_candidates"):
                del self._candidates

    @property
    def _euclidean(self) -> bool:
        return scipy_name(self.metric) == "euclidean"

    def _learn_space(self, rows: Rows) -> None:
        rows = rows.in_memory("FuzzyCMedoids", "FuzzyCMeans")
        if not self._euclidean:
            check_pairwise_size(rows.shape[0], "FuzzyCMedoids with this metric", "'euclidean'")
            survey(copy.copy(rows), 1)
            if self.metric == "precomputed":
                check_precomputed(rows.X)
            self.metric_params_ = metric_options(self.metric, rows.X, self.p)
        self._candidates = rows

    def _space(self) -> Space:
        if self._euclidean:
            return Space()
        # While fitting every row is a candidate. Afterwards only the medoids are.
        if hasattr(self, "_candidates"):
            points, positions = self._candidates.X, np.arange(self._candidates.shape[0])
        else:
            points, positions = self.cluster_centers_, self.medoid_indices_
        references = positions if self.metric == "precomputed" else points
        return _SquaredDistances(references, self.metric, self.metric_params_)

    def _survey(self, rows: Rows) -> Survey:
        return survey(rows, self.n_clusters, center=self._euclidean)

    def _method(self, m: float) -> Method:
        if self._euclidean:
            return _NearestToMeans(Stages(), Constants.of(m), acceleration=None)
        return Method(Stages(distance=LOOKED_UP), Constants.of(m))

    def _method_to_fit(self, m: float, facts: Survey) -> Method:
        return self._method(m) if self._euclidean else self._columns(m)

    def _columns(self, m: float) -> _Columns:
        method = _Columns(Stages(distance=LOOKED_UP), Constants.of(m), acceleration=None)
        method.eligible = self._candidates.row_weights() > 0
        return method

    def _store_centers(self, centers: np.ndarray, dtype: np.dtype) -> None:
        rows = copy.copy(self._candidates)
        rows.origin = np.zeros_like(rows.origin)
        if self._euclidean:
            self.medoid_indices_ = _nearest_rows(rows, centers, np.ones((len(centers), 1)))
        else:
            self.medoid_indices_ = self._columns(2).medoids(centers)
        self.cluster_centers_ = rows.X[self.medoid_indices_].astype(dtype)

    def _embedded_centers(self) -> np.ndarray:
        if self._euclidean:
            return super()._embedded_centers()
        fitting = hasattr(self, "_candidates")
        columns = self.medoid_indices_ if fitting else np.arange(len(self.medoid_indices_))
        return columns[:, None].astype(np.float64)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = False
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags
