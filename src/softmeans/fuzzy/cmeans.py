"""Fuzzy c-means, and its forms with other shapes and memberships."""

from softmeans._batches import BatchEstimator
from softmeans._methods import cmeans
from softmeans._methods.fuzzy import entropy, gustafson_kessel, polynomial


class FuzzyCMeans(BatchEstimator, cmeans.FuzzyCMeans):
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
    noise : bool, default=False
        Add a noise cluster, at the distance ``delta`` from every row. Rows that are nearer to it
        than to any centre get the label -1, and hardly move the centres. Rows of ``predict_proba``
        then add up to 1 less the membership in the noise cluster.
    delta : float or None, default=None
        That distance, in the units of ``transform``. Giving it turns ``noise`` on. None takes the
        typical distance between rows and centres, and ``delta_`` tells what that was.
    init : str or array of shape (n_clusters, n_features), default="auto"
        "auto" is "k-means++", or "density" with a noise cluster. "density" starts among dense rows
        and ignores outliers. "random" takes random rows.
        "subsets" (CCEA) first converges on 5% of the rows. Given centres mean one start, and keep
        their order. Otherwise clusters are numbered from the largest to the smallest.
    n_init : int or "auto", default="auto"
        The number of random starts. On large data they are compared on a sample. "auto" draws
        several, and runs only the most promising unless the others add little to the cost. For the
        other methods the default is 3.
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


class GustafsonKessel(BatchEstimator, gustafson_kessel.GustafsonKessel):
    """Gustafson-Kessel: fuzzy c-means in which each cluster learns its own ellipsoid.

    It minimises the sum of ``u^m d``, where ``d`` is the Mahalanobis distance under the cluster's
    fuzzy covariance, scaled to unit volume. Choose it for elongated or tilted clusters, given many
    more rows than features. A pass takes time in proportion to rows x clusters x features^2. It
    takes at most 256 features, works in float64, and refuses NaN.
    Each random start also has a twin from nearly even memberships.
    Other parameters and attributes are those of :class:`FuzzyCMeans`.

    Attributes
    ----------
    covariances_ : array of shape (n_clusters, n_features, n_features)
        The fuzzy covariance of each cluster.

    References
    ----------
    Gustafson and Kessel (1979), with the eigenvalue floor of Babuska, van der Veen and Kaymak
    (2002).

    Examples
    --------
    >>> from softmeans import GustafsonKessel
    >>> lines = [[x, y + x % 2 / 10] for y in (0, 2) for x in range(20)]
    >>> labels = GustafsonKessel(2, random_state=0).fit_predict(lines)
    >>> len(set(labels[:20])), len(set(labels[20:]))
    (1, 1)
    """


class EntropyCMeans(BatchEstimator, entropy.EntropyCMeans):
    """Entropy c-means: memberships that fall off like a Gaussian.

    It minimises the sum of ``u d + temperature * u ln u``. Unlike fuzzy c-means, a distant row
    has almost no pull on a centre that is not its nearest, and is not shared out evenly.
    Other parameters and attributes are those of :class:`FuzzyCMeans`.

    Parameters
    ----------
    temperature : float or "auto", default="auto"
        A squared distance: larger is softer. Clusters with variance ``v`` in each feature suit
        ``2 v``. "auto" draws it from the data's spread, and halves it after a collapse.

    Attributes
    ----------
    temperature_ : float
        The temperature used.

    References
    ----------
    The form is that of ``FKM.ent`` in R's fclust, whose results it reproduces.

    Examples
    --------
    >>> from softmeans import EntropyCMeans
    >>> EntropyCMeans(2, random_state=0).fit_predict([[0], [1], [2], [9], [10]]).tolist()
    [0, 0, 0, 1, 1]
    """


class PolynomialCMeans(BatchEstimator, polynomial.PolynomialCMeans):
    """C-means with the polynomial fuzzifier: crisp cores, and fuzzy borders between them.

    It minimises the sum of ``g(u) d``, with ``g(u) = ((1 - beta) u^2 + 2 beta u) / (1 + beta)``. A
    row has no membership at all in a cluster whose ``d`` is over ``1 / beta`` times the nearest
    one's. So clear members have exactly 1, and a large group does not pull at a small one's centre.
    Other parameters and attributes are those of :class:`FuzzyCMeans`.

    Parameters
    ----------
    beta : float or "auto", default="auto"
        From 0, which is fuzzy c-means at m = 2, to just below 1, which is k-means. "auto" takes
        0.5, or more where the data's geometry says that the centres would run together, and raises
        it further if they do.

    Attributes
    ----------
    beta_ : float
        The value used.

    References
    ----------
    Klawonn and Hoeppner, What is fuzzy about fuzzy clustering? (2003). ``FKM.pf`` in R's fclust.

    Examples
    --------
    >>> from softmeans import PolynomialCMeans
    >>> model = PolynomialCMeans(2, random_state=0).fit([[0], [1], [2], [9], [10]])
    >>> model.predict_proba([[3], [5]]).round(2).tolist()
    [[1.0, 0.0], [0.68, 0.32]]
    """
