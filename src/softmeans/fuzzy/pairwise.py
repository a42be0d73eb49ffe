"""The c-means methods that need only the distances between rows, under any metric."""

from softmeans._batches import BatchEstimator
from softmeans._methods.fuzzy import medoids
from softmeans._methods.fuzzy.relational import method as relational


class FuzzyCMedoids(BatchEstimator, medoids.FuzzyCMedoids):
    """Fuzzy c-medoids: fuzzy clusters whose centres are rows of the data.

    It minimises the sum of ``u^m d``, with ``d`` the squared distance to a medoid. Choose it when
    a centre must be a real example, or when there are only distances. The Euclidean metric takes
    linear time and memory. Any other holds all pairs of rows, and takes at most 20,000.
    Other parameters and attributes are those of :class:`FuzzyCMeans`.

    Parameters
    ----------
    metric : str or callable, default="euclidean"
        Any that :class:`KMedoids` takes. With "precomputed", X holds each row's distances to the
        training rows.
    p, categorical
        As in :class:`KMedoids`.

    Attributes
    ----------
    medoid_indices_ : array of shape (n_clusters,)
        The rows that are the centres.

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


class RelationalFuzzyCMeans(BatchEstimator, relational.RelationalFuzzyCMeans):
    """Relational fuzzy c-means (NERFCM): fuzzy clusters from dissimilarities alone.

    It minimises, over the clusters, the sum of ``u_i^m u_j^m R_ij / (2 sum u^m)`` over all pairs of
    rows. The dissimilarities ``R`` count as they are, so "sqeuclidean" gives fuzzy c-means. Unlike
    :class:`FuzzyCMedoids`, a cluster is a blend of all its members, and need have no central one.
    It holds 2 bytes for each pair of rows, and takes at most 20,000 unless ``R`` is given.
    Other parameters and attributes are those of :class:`FuzzyCMeans`.

    Parameters
    ----------
    metric : str or callable, default="euclidean"
        Any that :class:`KMedoids` takes. With "precomputed", X is a symmetric matrix with zeros on
        its diagonal, and ``predict`` takes the dissimilarities from new rows to the training rows.
    p, categorical
        As in :class:`KMedoids`.
    delta : float or None, default=None
        The distance of the noise cluster, in the units of ``R``.

    Attributes
    ----------
    coefficients_ : array of shape (n_clusters, n_samples)
        Each row's part in each cluster. A cluster's add up to 1.
    scatters_ : array of shape (n_clusters,)
        Half the mean dissimilarity within each cluster. ``transform`` gives a row's mean
        dissimilarity from the members, less this.
    spread_ : float
        What was added to the dissimilarities to keep those distances from going negative: the
        paper's beta. It is 0 for any true metric.
    medoid_indices_, cluster_centers_
        The most central row of each cluster. They only describe it.
    exemplars_ : array of shape (n_samples, n_features)
        The training rows, unless ``R`` was given.

    References
    ----------
    Hathaway and Bezdek, Pattern Recognition 27 (1994). The objective is that of ``fanny`` in R's
    cluster, whose results it reproduces.

    Examples
    --------
    >>> from softmeans import RelationalFuzzyCMeans
    >>> R = [[0, 1, 2, 9, 9], [1, 0, 1, 8, 9], [2, 1, 0, 9, 7], [9, 8, 9, 0, 1], [9, 9, 7, 1, 0]]
    >>> RelationalFuzzyCMeans(2, metric="precomputed", random_state=0).fit_predict(R).tolist()
    [0, 0, 0, 1, 1]
    """
