"""The c-means methods that set outliers aside, or play them down."""

from softmeans._batches import BatchEstimator
from softmeans._methods.fuzzy import attribute, fuzzy_possibilistic, noise, possibilistic


class NoiseClustering(BatchEstimator, noise.NoiseClustering):
    """Fuzzy c-means with a noise cluster, which takes the rows that are far from every centre.

    It minimises the sum of ``u^m d``, with one more cluster at distance ``delta`` from every row.
    Choose it to set outliers aside: they get the label -1, and hardly move the centres. Rows of
    ``predict_proba`` add up to 1 less the membership in the noise cluster. The other c-means
    methods have the same with ``noise=True``.
    Other parameters and attributes are those of :class:`FuzzyCMeans`.

    Parameters
    ----------
    delta : float or None, default=None
        Rows farther than this from every centre are noise. None takes the root mean square
        distance between rows and centres.
    init : str or array, default="density"
        k-means++ would put centres on the outliers.

    Attributes
    ----------
    delta_ : float
        The noise distance used.

    References
    ----------
    Dave (1991).

    Examples
    --------
    >>> from softmeans import NoiseClustering
    >>> X = [[0], [1], [2], [3], [10], [11], [12], [90]]
    >>> NoiseClustering(2, delta=5).fit_predict(X).tolist()
    [0, 0, 0, 0, 1, 1, 1, -1]
    """


class PossibilisticCMeans(BatchEstimator, possibilistic.PossibilisticCMeans):
    """Possibilistic c-means: how typical each row is of each cluster, whatever the other clusters.

    It minimises the sum of ``t^m d + scale (1 - t)^m``, starting from fuzzy c-means. Outliers are
    typical of nothing. Clusters do not repel each other, so overlapping ones end on the same
    centre, which raises :class:`CollapseWarning`; :class:`PossibilisticFuzzyCMeans` avoids that.
    ``typicality`` gives ``t``. ``predict_proba`` gives fuzzy memberships of ``d / scale``, which
    add up to 1 and rank the clusters as ``t`` does. With a noise cluster, the memberships and
    the labels are those of :class:`NoiseClustering` at these centres.
    Other parameters and attributes are those of :class:`FuzzyCMeans`.

    Parameters
    ----------
    scales : float, array of shape (n_clusters,) or None, default=None
        The squared distance at which typicality is 1/2. None takes each fuzzy cluster's mean
        squared radius. With both ``scales`` and centres given, no fuzzy fit comes first.

    Attributes
    ----------
    scales_ : array of shape (n_clusters,)
        The scales used.

    References
    ----------
    Krishnapuram and Keller (1993).

    Examples
    --------
    >>> from softmeans import PossibilisticCMeans
    >>> model = PossibilisticCMeans(2, random_state=0).fit([[0], [1], [2], [9], [10]])
    >>> bool(model.typicality([[50]]).max() < 0.01)
    True
    """


class PossibilisticFuzzyCMeans(BatchEstimator, possibilistic.PossibilisticFuzzyCMeans):
    """Possibilistic fuzzy c-means: memberships and typicalities together.

    It minimises the sum of ``(a u^m + b t^eta) d + scale (1 - t)^eta``, starting from fuzzy
    c-means. The memberships keep the clusters apart, and the typicalities mark outliers.
    ``predict_proba`` gives ``u`` and ``typicality`` gives ``t``.
    Other parameters and attributes are those of :class:`FuzzyCMeans`.

    Parameters
    ----------
    eta : float or "auto", default="auto"
        The exponent of the typicalities, above 1. "auto" follows ``m`` where that is chosen from
        the data, and is otherwise 2.
    a, b : float, default=1.0
        The weights of memberships and of typicalities. ``b=0`` is fuzzy c-means.
    scales : float, array of shape (n_clusters,) or None, default=None
        As in :class:`PossibilisticCMeans`.

    Attributes
    ----------
    scales_ : array of shape (n_clusters,)
        The scales used.

    References
    ----------
    Pal, Pal, Keller and Bezdek, IEEE Transactions on Fuzzy Systems 13 (2005).

    Examples
    --------
    >>> from softmeans import PossibilisticFuzzyCMeans
    >>> X = [[0], [1], [2], [9], [10]]
    >>> PossibilisticFuzzyCMeans(2, random_state=0).fit_predict(X).tolist()
    [0, 0, 0, 1, 1]
    """


class FuzzyPossibilisticCMeans(BatchEstimator, fuzzy_possibilistic.FuzzyPossibilisticCMeans):
    """FPCM: memberships that share out each row, and typicalities that share out each cluster.

    It minimises the sum of ``(u^m + t^eta) d``, where ``t`` adds up to 1 over a cluster's rows.
    So ``typicality`` ranks the rows of a cluster, with no scale to choose. With many rows every
    ``t`` is tiny and the centres are those of fuzzy c-means; :class:`PossibilisticFuzzyCMeans`
    mends that. Among sample weights, the lightest row counts as one.
    Other parameters and attributes are those of :class:`FuzzyCMeans`.

    Parameters
    ----------
    eta : float, default=2.0
        The exponent of the typicalities, from 1.05 to 20.

    Attributes
    ----------
    scales_ : array of shape (n_clusters,)
        ``t`` is ``(scale / d)^(1 / (eta - 1))``, for new rows too, and at most 1.

    References
    ----------
    Pal, Pal and Bezdek, A mixed c-means clustering model (1997). ``fpcm`` in R's ppclust, whose
    results it reproduces.

    Examples
    --------
    >>> from softmeans import FuzzyPossibilisticCMeans
    >>> X = [[0], [1], [3], [9], [10]]
    >>> model = FuzzyPossibilisticCMeans(2, random_state=0).fit(X)
    >>> model.typicality(X).sum(axis=0).round(6).tolist()
    [1.0, 1.0]
    """


class AttributeCMeans(BatchEstimator, attribute.AttributeCMeans):
    """Attribute means: fuzzy c-means in which large costs count for less.

    It minimises the sum of ``rho(u^m d)`` for a concave stable function ``rho``, so outliers lose
    weight without a label of their own. It is AMC at ``m=2``, FAMC at any ``m``, and KFAMC with a
    kernel. Each row is solved by a short iteration, so a pass costs several of fuzzy c-means.
    Other parameters and attributes are those of :class:`FuzzyCMeans`.

    Parameters
    ----------
    stable_function : {"cauchy", "exponential", "squared"}, default="cauchy"
        ``tau ln(1 + q / tau)``, ``tau (1 - exp(-q / tau))``, or ``q``, which is fuzzy c-means.
    tau : float or None, default=None
        The cost past which a row loses weight. None takes the mean squared distance to the data's
        mean, or 1 with a kernel.
    kernel : {None, "gaussian", "tanh", "rbf"}, default=None
        With a kernel this is KFAMC.
        ``sigma``, ``rbf_a`` and ``rbf_b`` are as in :class:`KernelFuzzyCMeans`.
    init : str or array, default="density"
        k-means++ would put centres on the outliers.

    Attributes
    ----------
    tau_ : float
        The value of ``tau`` used.

    References
    ----------
    Liu and Xu, Fuzzy Sets and Systems 159 (2008). Reconstructed from the abstract.

    Examples
    --------
    >>> from softmeans import AttributeCMeans
    >>> AttributeCMeans(2).fit_predict([[0], [1], [2], [9], [10]]).tolist()
    [0, 0, 0, 1, 1]
    """
