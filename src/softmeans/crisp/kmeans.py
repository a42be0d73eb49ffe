"""K-means, and the methods built on its step."""

from softmeans._base import CenterEstimator
from softmeans._batches import BatchEstimator
from softmeans._methods import kmeans
from softmeans._methods.crisp import bisecting, density, isodata, prototypes


class KMeans(BatchEstimator, kmeans.KMeans):
    """K-means (Lloyd 1982): minimises the sum of squared distances to the nearest centre.

    It takes the place of scikit-learn's ``KMeans``, and also takes NaN, memory maps, Dask and GPU
    arrays. Starts are drawn on a sample, with spare seeds that are merged away, so that few passes
    over all rows are needed. A pass takes time in proportion to rows x clusters x features, less
    the rows whose labels cannot have changed. float32 stays float32.

    Parameters
    ----------
    n_clusters : int, default=8
    metric : {"euclidean", "cosine"}, default="euclidean"
        "cosine" compares directions: it minimises the sum of ``1 - cos``, with unit centres.
    init : str, callable or array of shape (n_clusters, n_features), default="k-means++"
        As in :class:`FuzzyCMeans`, or ``init(X, n_clusters, random_state)``, which returns centres.
        From given centres, the steps are exactly Lloyd's.
    n_init : int or "auto", default="auto"
        The starts, which are compared on a sample. "auto" is 4 up to 16 clusters, 2 up to 40 and
        then 1, and 10 for random rows.
    tol : float or "auto", default="auto"
        Stop when further passes are expected to lower the error by less than this share. "auto" is
        0.003, or 0.00001 from given centres. With 0 it runs until no label changes. scikit-learn's
        ``tol`` bounds the centres' shift instead.
    classify_only : bool, default=False
        Keep the centres given as ``init``, and only assign the rows to them.
    max_iter, random_state, verbose, device
        As in :class:`FuzzyCMeans`.
    copy_x, algorithm
        Accepted as scikit-learn names them. They change nothing: X is never modified, and "lloyd"
        and "elkan" both skip what they safely can.

    Attributes
    ----------
    cluster_centers_ : array of shape (n_clusters, n_features)
    labels_ : array of shape (n_samples,)
        Each row's nearest centre, counted from 0. A row with no values gets -1.
    inertia_, objective_ : float
        The weighted sum of squared distances, under two names.
    n_iter_ : int
        The passes over all rows that moved the centres.
    initial_centers_ : array of shape (n_clusters, n_features)
        Where the first of those began.
    movements_ : array of shape (n_iter_, n_clusters)
        How far each centre moved in each.

    References
    ----------
    Seeds: Arthur and Vassilvitskii (2007). Skipping rows: Hamerly (2010).

    Examples
    --------
    >>> from softmeans import KMeans
    >>> model = KMeans(2, random_state=0).fit([[0], [1], [2], [9], [10]])
    >>> model.labels_.tolist(), model.inertia_
    ([0, 0, 0, 1, 1], 2.5)
    """


class BisectingKMeans(CenterEstimator, bisecting.BisectingKMeans):
    """Halves the cluster with the largest squared error, by k-means, until there are enough.

    Each row then goes to the nearest centre. ``n_init`` is the number of starts for each split.

    Examples
    --------
    >>> BisectingKMeans(3, random_state=0).fit_predict([[0], [1], [2], [9], [10], [30]]).tolist()
    [0, 0, 0, 1, 1, 2]
    """


class DensityKMeans(CenterEstimator, density.DensityKMeans):
    """K-means that starts among the dense rows and leaves isolated ones out of the means.

    Prefer it to k-means when stray rows would claim a centre or drag one away. A row's radius is
    its mean distance to its q nearest others, q being sqrt(n) held between 2 and 20. With Q1 and
    Q3 the quartiles of the radii, a row is core up to Q3, isolated beyond Q3 + 3 (Q3 - Q1), and
    low-density between. A real cluster much smaller than q can be taken for isolated rows.

    Nothing is random. Beyond 5,000 rows, radii are measured to a fixed sample, so time and memory
    are linear. The method is reconstructed from the abstract of Yang, He and Li (2021); the
    thresholds are ours.

    Parameters
    ----------
    n_clusters, max_iter, tol
        As in ``FuzzyCMeans``. With ``tol=0`` it runs until no label changes.
    random_state : ignored

    Attributes
    ----------
    density_classes_ : ndarray of shape (n_samples,)
        0 for a core row, 1 for a low-density one and 2 for an isolated one.
    isolated_ : Boolean ndarray of shape (n_samples,)
        Isolated rows still get the label of their nearest centre, and count in ``objective_``.
    cluster_centers_, labels_, objective_, n_iter_

    Examples
    --------
    >>> X = [[0], [1], [2], [10], [11], [12], [13], [500]]
    >>> DensityKMeans(2).fit(X).cluster_centers_.tolist()
    [[11.5], [1.0]]
    """


class ISODATA(CenterEstimator, isodata.ISODATA):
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


class KPrototypes(CenterEstimator, prototypes.KPrototypes):
    """K-prototypes (Huang 1998): k-means for tables of numbers and categories.

    A row's cost is its squared distance to the prototype on the numeric columns, plus ``gamma``
    for each category that differs. Prototypes are means and modes, so with no numeric column this
    is k-modes. A missing value (NaN or None) costs nothing and counts in no prototype; an unseen
    category differs from all. Standardise numeric columns that have different units.

    A pass takes O(n k d) time, however many categories there are.

    Parameters
    ----------
    n_clusters : int, default=3
    categorical : column names, positions or a Boolean mask, default=None
        By default, the columns of text, categorical or Boolean type.
    gamma : float, default=None
        By default, half the mean standard deviation of the numeric columns, or 1 without any.
    init : {"k-means++", "random"}, row numbers or prototypes, default="k-means++"
    n_init : int, default=10
        On large tables the starts are compared on a sample.
    max_iter : int, default=300
    random_state : int, Generator or None, default=None

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The prototypes in the columns of ``X``: floats, or objects if any mode is not a number.
    categorical_ : ndarray
        The positions of the categorical columns.
    gamma_, labels_, objective_, n_iter_

    Examples
    --------
    >>> X = [[1.0, "red"], [1.5, "red"], [2.0, None], [9.0, "blue"]]
    >>> KPrototypes(2, random_state=0).fit(X).cluster_centers_.tolist()
    [[1.5, 'red'], [9.0, 'blue']]
    """
