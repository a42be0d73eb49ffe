"""Mixture models, and the automatic choice that is built on them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from softmeans._base import Estimator
from softmeans._methods.auto import model as auto
from softmeans._methods.mixed_table import MixedTable
from softmeans._methods.mixture import model as mixture
from softmeans._methods.mixture.base import Mixed


class MixedEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator, Mixed):
    """It also takes frames with columns of text, whose values become codes."""

    # Repeated here, since set_output wraps only what a scikit-learn class itself defines.
    def transform(self, X: ArrayLike) -> np.ndarray:
        """The Euclidean distance from each row to each centre.

        A category adds, to the square, the chance that a member has another level than the row.
        """
        return super().transform(X)

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def _as_matrix(self, X: Any, reset: bool, **options: Any) -> Any:
        if reset:
            self.categories_: dict[int, list[Any]] = {}
        if isinstance(X, list | tuple) and np.ndim(X) == 2:
            X = np.array(X, object)
        is_table = isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "OUS"
        if not (is_table or hasattr(X, "columns")):
            return super()._as_matrix(X, reset, **options)
        table = MixedTable(X)
        if reset:
            self.categories_ = {int(f): table.categories(f) for f in table.categorical(None)}
        if not (categories := getattr(self, "categories_", None)):
            return super()._as_matrix(X, reset, **options)
        self._check_columns(X if table.names else np.empty((0, table.shape[1])), reset)
        return table.encode(categories).T

    def _categorical(self, n_columns: int) -> np.ndarray:
        table = MixedTable(np.zeros((1, n_columns)))
        table.names = list(getattr(self, "feature_names_in_", ()))
        return np.union1d(table.categorical(self.categorical), [*self.categories_]).astype(np.intp)


class AutoCluster(MixedEstimator, auto.AutoCluster):
    """Finds the kind of cluster that the rows have, and their number unless it is given.

    It is the one to try first. It fits mixtures of many sizes and forms, traces groups of other
    shapes where the rows have few dimensions, and looks for valleys of density between the groups.
    Columns need no scaling. NaN is a missing value, and text columns are categories. Sparse rows,
    and rows of unit length, are compared by direction. The choice is made on at most 10,000 rows,
    so time and memory grow only in step with the rest. The fitted model holds no rows.

    Parameters
    ----------
    n_clusters : int, optional
        Without it the number is chosen, from 2 to 100. More than that are found by k-means.
    categorical : list of positions or names, optional
        Numeric columns whose values are codes. Columns with two values, and runs of one-hot
        columns, are taken as categories anyway.
    random_state : int, Generator or None, default=None

    Attributes
    ----------
    labels_ : array of shape (n_samples,)
        Clusters count from the largest. A row with no values gets -1.
    n_clusters_ : int
    confidence_ : {"clear", "weak", "none"}
        With "none" the rows form one cloud, and the clusters are only a practical division of it.
    reason_ : str
        Why, in a sentence or two.
    kind_ : {"mixture", "shapes", "cut"}
        A component for each cluster, a chain of small ones along each shape, or k-means' division.
    cluster_centers_ : array of shape (n_clusters, n_features)
        Each cluster's plain means, and its most common level of each category.
    scores_ : dict of arrays
        The evidence for each number of clusters that was tried, as in :func:`select_n_clusters`.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from softmeans import AutoCluster
    >>> model = AutoCluster(random_state=0).fit(make_moons(500, noise=0.05, random_state=0)[0])
    >>> model.n_clusters_, model.confidence_, model.kind_
    (2, 'clear', 'shapes')
    """


class MixtureModel(MixedEstimator, mixture.MixtureModel):
    """A mixture of normal distributions over numbers, and of latent classes over categories.

    Clusters may differ in size, spread and tilt, and memberships are probabilities. It maximises
    the likelihood by EM, in passes that need no memory beyond the input, on every back end. NaN is
    a missing value, and is integrated out. A row far from every cluster gets memberships, but
    moves nothing. No variance falls below what its column's rounding and ties allow.

    Parameters
    ----------
    n_clusters : int, default=2
    covariance : str, default="auto"
        "spherical", "diag", "tied" or "full", as in scikit-learn, or "tied-spherical" or
        "tied-diag". These give the maximum of the likelihood. "auto" chooses among them by BIC, and
        keeps each covariance somewhat toward the pooled one, which finds real groups more often.
    categorical : list of positions or names, optional
        Numeric columns whose values are codes. Text columns are categories anyway. Of each, the 200
        most common levels count, and any other is a gap.
    init : str or array of shape (n_clusters, n_features), default="k-means++"
        "k-means++" runs k-means on the rows, on their neighbour graph and on their principal
        components by turns, and also tries the sizes on either side. The other choices are those
        of :class:`FuzzyCMeans`. From given centres, each row starts in its nearest.
    n_init : int, default=3
        The starts are compared on a sample of 2,000 rows.
    max_iter : int, default=300
    tol : float, default=0.001
        The fit stops when no cluster moves by more than this many of its own deviations.
    algorithm : {"auto", "plain"}, default="auto"
        "auto" extrapolates along the steps of EM, and reaches the same result in fewer passes.
    random_state, device, verbose
        As in :class:`FuzzyCMeans`.

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features)
        The means, and the likeliest level of each category.
    weights_ : array of shape (n_clusters,)
    covariance_ : str
        The form that was used.
    covariances_ : array
        Over the numeric columns, without the axes along which the form repeats itself.
    categorical_, levels_, probabilities_
        The categories' positions, the values of each, and for each an array of clusters by levels.
    categories_ : dict
        For the position of each text column, the values that its codes stand for.
    labels_, n_iter_
    objective_ : float
        Minus the log-likelihood.

    References
    ----------
    Dempster, Laird and Rubin (1977) for EM, and Ghahramani and Jordan (1994) for missing values.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from softmeans import MixtureModel
    >>> model = MixtureModel(3, covariance="full", random_state=0).fit(X := load_iris().data)
    >>> model.weights_.round(2).tolist(), round(model.bic(X))
    ([0.37, 0.33, 0.3], 581)
    """


class GathGeva(MixedEstimator, mixture.GathGeva):
    """Fuzzy maximum likelihood: clusters of any size and tilt, with a softness that you set.

    Memberships are in proportion to each cluster's weighted normal density, to the power
    ``1 / (m - 1)``. Centres, covariances and weights are averages under ``u^m``. It starts from a
    :class:`MixtureModel`, whose other parameters and attributes it has.

    Parameters
    ----------
    m : float, default=2.0
        The fuzzifier, above 1: larger is softer.
    covariance : str, default="full"

    References
    ----------
    Gath and Geva (1989). The paper weighs covariances by ``u``, and has m = 2 alone.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from softmeans import GathGeva
    >>> GathGeva(3, random_state=0).fit(load_iris().data).weights_.shape
    (3,)
    """
