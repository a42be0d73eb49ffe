"""Fuzzy c-means."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from softmeans._backends.rows import Model, Rows, Sums
from softmeans._engine.method import Method, Step, fuzzy_c_means
from softmeans._engine.survey import Survey, survey
from softmeans._kernels.constants import Constants
from softmeans._kernels.fused import Stages
from softmeans._validation import check_choice
from softmeans.fuzzy._base import BaseCMeans
from softmeans.fuzzy._displacement import Displacement
from softmeans.fuzzy._medians import Medians
from softmeans.fuzzy._spaces import Directions, Space, Whitened

_METRICS = ("euclidean", "diagonal", "mahalanobis", "cosine", "manhattan")


class _Spherical(Method):
    """Centres on the unit sphere, among unit rows."""

    def begin(self, rows: Rows, centers: np.ndarray) -> np.ndarray:
        return Directions().embed(centers)

    def model(self, state: np.ndarray) -> Model:
        return super().model(Directions().embed(state))

    def update(self, state: np.ndarray, sums: Sums) -> np.ndarray:
        return Directions().embed(super().update(state, sums))

    def step(self, rows: Rows, state: np.ndarray) -> Step:
        sums = rows.sums(self.model(state))
        # On the sphere, the length of the sum takes the total weight's place in the gradient.
        lengths = np.linalg.norm(sums.terms, axis=1, keepdims=True)
        return Step(sums.objective, self.update(state, sums), lengths)


class FuzzyCMeans(BaseCMeans):
    """Fuzzy c-means: every row belongs to every cluster, to degrees that add up to 1.

    It minimises the sum of ``u^m d`` over rows and clusters, where ``u`` is the membership and
    ``d`` the squared distance to the centre. It suits compact clusters of similar size, and is the
    method to try first. A pass takes time in proportion to rows x clusters x features, and no
    memory beyond the input. NaN is a missing value, and X may be a sparse matrix.

    Parameters
    ----------
    n_clusters : int, default=2
        The number of clusters.
    m : float or "auto", default="auto"
        The fuzzifier, above 1: larger is softer. "auto" takes 2 unless the data's geometry says
        that the centres would run together, and lowers it further if they do. A given value is
        never changed; a collapse then raises :class:`CollapseWarning`.
    metric : str, default="euclidean"
        "diagonal" divides each feature by its deviation, and "mahalanobis" also removes
        correlations. "cosine" compares directions, with ``d = 1 - cos`` and unit centres.
        "manhattan" has ``d`` unsquared and medians for centres, and holds an array of rows x
        clusters. Sparse input needs "euclidean" or "cosine"; NaN rules out "mahalanobis" and
        "cosine".
    init : str or array of shape (n_clusters, n_features), default="k-means++"
        "density" starts among dense rows and ignores outliers. "random" takes random rows.
        "subsets" (CCEA) first converges on 5% of the rows. Given centres mean one start, and keep
        their order. Otherwise clusters are numbered from the largest to the smallest.
    n_init : int, default=3
        The number of random starts. On large data they are compared on a sample.
    max_iter : int, default=300
        The most passes in one run.
    tol : float, default=1e-4
        Stop when no centre moves by more than this share of the data's RMS radius. 0 runs all of
        ``max_iter``.
    algorithm : str, default="auto"
        "auto" accelerates, and "plain" is the textbook iteration. "displacement" (CDFKM) stores
        all distances and reuses those of resting centres.
    random_state : int, Generator, RandomState or None, default=None
        Makes the starts repeatable. NumPy's global state is never used.
    verbose : bool, default=False
        Show a progress bar on standard error.
    device : str, default="auto"
        "auto" works where X is: in memory, in a memory map, on Dask or on a GPU. "cuda" or "cuda:1"
        copies X to a GPU, and "cpu" from one.

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features)
        In the data's own units.
    labels_ : array of shape (n_samples,)
        Each row's cluster, counted from 0. A row with no values gets -1.
    objective_ : float
        The objective, as a sum over rows.
    m_ : float
        The fuzzifier used.
    n_iter_ : int
        The passes over all rows in the run that was kept.
    n_distances_ : int
        The row-to-centre distances computed in the whole fit, with its starts and checks.

    References
    ----------
    Bezdek, Pattern Recognition with Fuzzy Objective Function Algorithms (1981). Missing values:
    Hathaway and Bezdek (2001). CDFKM and CCEA: Chang, Lai and Jeng, Journal of Information Science
    and Engineering 27 (2011).

    Examples
    --------
    >>> from softmeans import FuzzyCMeans
    >>> model = FuzzyCMeans(2, random_state=0).fit([[0], [1], [2], [9], [10]])
    >>> model.labels_.tolist()
    [0, 0, 0, 1, 1]
    >>> model.predict_proba([[4]]).round(2).tolist()
    [[0.77, 0.23]]
    """

    _algorithms = ("auto", "plain", "displacement")
    metric: str

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        m: float | str = "auto",
        metric: str = "euclidean",
        init: str | ArrayLike = "k-means++",
        n_init: int = 3,
        max_iter: int = 300,
        tol: float = 1e-4,
        algorithm: str = "auto",
        random_state: Any = None,
        verbose: bool = False,
        device: str = "auto",
    ) -> None:
        self._keep(locals())

    def _check_parameters(self) -> None:
        check_choice("metric", self.metric, _METRICS)
        if self.metric == "manhattan" and self.algorithm == "displacement":
            raise ValueError("algorithm='displacement' needs mean centres. Use another metric.")

    def _learn_space(self, rows: Rows) -> None:
        if self.metric in ("diagonal", "mahalanobis"):
            space = Whitened.of(rows, diagonal=self.metric == "diagonal")
            self.mean_, self.whitening_, self.coloring_ = (
                space.mean,
                space.whitening,
                space.coloring,
            )

    def _space(self) -> Space:
        if self.metric in ("diagonal", "mahalanobis"):
            return Whitened(self.mean_, self.whitening_, self.coloring_)
        return Directions() if self.metric == "cosine" else Space()

    def _survey(self, rows: Rows) -> Survey:
        return survey(rows, self.n_clusters, center=self.metric != "cosine")

    def _method(self, m: float) -> Method:
        if self.metric == "manhattan":
            return Medians(m)
        return (
            _Spherical(Stages(), Constants.of(m)) if self.metric == "cosine" else fuzzy_c_means(m)
        )

    def _method_to_fit(self, m: float, facts: Survey) -> Method:
        if self.algorithm == "displacement":
            return Displacement(self._method(m), self.tol**2 * facts.spread)
        return self._method(m)

    def _tally(self, rows: Rows) -> tuple[float, np.ndarray]:
        objective, sizes = super()._tally(rows)
        return objective / 2 if self.metric == "cosine" else objective, sizes

    def _conclude(self, raw: Rows, rows: Rows) -> None:
        self.n_distances_ = rows.work["distances"]

    def _as_distances(self, values: Any) -> Any:
        if self.metric == "cosine":
            return values / 2
        return values if self.metric == "manhattan" else super()._as_distances(values)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.metric not in ("mahalanobis", "cosine")
        tags.input_tags.sparse = self.metric in ("euclidean", "cosine")
        return tags
