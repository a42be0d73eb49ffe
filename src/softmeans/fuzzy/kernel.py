"""Kernel c-means, and the reweighted methods that can take a kernel."""

from softmeans._batches import BatchEstimator
from softmeans._methods.fuzzy import intuitionistic, kernel, type2


class KernelFuzzyCMeans(BatchEstimator, kernel.KernelFuzzyCMeans):
    """Kernel fuzzy c-means: distances measured through a kernel ``K``.

    In input space it minimises the sum of ``u^m 2 (1 - K(x, v))``. Far rows lose their pull, so the
    centres resist outliers, but the boundaries stay straight. In feature space the centres are
    means of the rows' images, and boundaries bend: that form can separate rings. It is exact up to
    3,000 rows, and beyond that uses up to 512 Nystroem features a row. It refuses NaN.
    Other parameters and attributes are those of :class:`FuzzyCMeans`.

    Parameters
    ----------
    kernel : {"gaussian", "tanh", "rbf", "polynomial", "precomputed"}, default="gaussian"
        With ``d`` the squared distance: ``exp(-d / 2 sigma^2)``; ``1 - tanh(d / 2 sigma^2)``;
        ``exp(-sum |x^a - v^a|^b / 2 sigma^2)``; ``(x.v + coef0)^degree``. For "precomputed", X
        holds each row's kernel values with the training rows. That leaves a new row's value with
        itself unknown, so its label is exact but its memberships can be too sharp.
    sigma : float or None, default=None
        The kernel's width. None takes the data's RMS radius in input space, and half of that in
        feature space.
    space : {"auto", "input", "feature"}, default="auto"
        "gaussian" works in both, and "auto" is input space wherever the kernel allows.
    rbf_a, rbf_b : float, default=1.0 and 2.0
        The exponents of the "rbf" kernel. Unless ``rbf_a`` is 1, X must not be negative.
    degree, coef0 : default=2 and 1.0
        Of the polynomial kernel.
    init : str or array, default="auto"
        "auto" is "density" in input space, and "k-means++" in feature space.

    Attributes
    ----------
    sigma_ : float
        The width used.
    cluster_centers_ : array of shape (n_clusters, n_features)
        In feature space these only describe the clusters, as weighted means of their rows.

    References
    ----------
    Zhang and Chen (2003). The updates for "tanh" and "rbf" correct the ones usually printed, which
    hold only for the Gaussian.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> from softmeans import KernelFuzzyCMeans
    >>> X, ring = make_circles(200, factor=0.3, noise=0.05, random_state=0)
    >>> labels = KernelFuzzyCMeans(2, space="feature", random_state=0).fit_predict(X)
    >>> len(set(zip(ring, labels)))
    2
    """


class Type2FuzzyCMeans(BatchEstimator, type2.Type2FuzzyCMeans):
    """Type-2 fuzzy c-means: only a cluster's clear members move its centre.

    Memberships are those of fuzzy c-means, but a row weighs ``max(0, (3 u - 1) / 2)^m`` in a
    centre. That is a heuristic, which minimises nothing; ``objective_`` is the sum of ``u^m d``.
    Other parameters and attributes are those of :class:`FuzzyCMeans`.

    Parameters
    ----------
    kernel : {None, "gaussian", "tanh", "rbf"}, default=None
        With a kernel this is KT2FCM, reconstructed from its description.
        ``sigma``, ``rbf_a`` and ``rbf_b`` are as in :class:`KernelFuzzyCMeans`.
    init : str or array, default="auto"
        "auto" is "density" with a kernel, and otherwise "k-means++".

    References
    ----------
    Rhee and Hwang (2001), with negative weights clipped to 0.

    Examples
    --------
    >>> from softmeans import Type2FuzzyCMeans
    >>> Type2FuzzyCMeans(2, random_state=0).fit_predict([[0], [1], [2], [9], [10]]).tolist()
    [0, 0, 0, 1, 1]
    """


class IntuitionisticFuzzyCMeans(BatchEstimator, intuitionistic.IntuitionisticFuzzyCMeans):
    """Intuitionistic fuzzy c-means: memberships with a degree of hesitation.

    The hesitation is ``1 - u - (1 - u^alpha)^(1/alpha)``, and a row weighs ``(u + hesitation)^m``
    in a centre. That is a heuristic, and it does not resist outliers unless it has a kernel.
    ``objective_`` is the paper's: the sum of those weights times ``d``, plus ``h exp(1 - h)`` for
    each cluster's mean hesitation ``h``.
    Other parameters and attributes are those of :class:`FuzzyCMeans`.

    Parameters
    ----------
    alpha : float, default=0.85
        Above 0 and at most 1, where there is no hesitation and this is fuzzy c-means.
    kernel : {None, "gaussian", "tanh", "rbf"}, default=None
        With a kernel this is KIFCM. Its paper is retracted, and its equations have no
        hesitation in them, so this form is a reconstruction.
        ``sigma``, ``rbf_a`` and ``rbf_b`` are as in :class:`KernelFuzzyCMeans`.
    init : str or array, default="auto"
        "auto" is "density" with a kernel, and otherwise "k-means++".

    References
    ----------
    Chaira (2011). KIFCM: Kaur, Soni and Gosain, Pattern Recognition Letters 34 (2013), retracted.

    Examples
    --------
    >>> from softmeans import IntuitionisticFuzzyCMeans
    >>> model = IntuitionisticFuzzyCMeans(2, random_state=0).fit([[0], [1], [9], [10]])
    >>> model.hesitation([[5]]).round(3).tolist()
    [[0.114, 0.114]]
    """
