"""Kernel fuzzy c-means, with centres in the data's space or in the kernel's."""

import copy
import math
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.rows import Rows
from softmeans._engine.method import Method, fuzzy_c_means
from softmeans._engine.survey import survey
from softmeans._kernels.fused import Stages
from softmeans._validation import check_choice, check_integer, check_number
from softmeans.fuzzy._feature_space import FeatureSpace, Kernel
from softmeans.fuzzy._kernel_base import KernelCMeans
from softmeans.fuzzy._spaces import Space

_FEATURE_KERNELS = ("gaussian", "polynomial", "precomputed")


class KernelFuzzyCMeans(KernelCMeans):
    """Kernel fuzzy c-means: distances measured through a kernel ``K``.

    In input space it minimises the sum of ``u^m 2 (1 - K(x, v))``. Far rows lose their pull, so the
    centres resist outliers, but the boundaries stay straight. In feature space the centres are
    means of the rows' images, and boundaries bend: that form can separate rings. It is exact up to
    3,000 rows, and beyond that uses up to 512 Nystroem features a row. It refuses NaN.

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

    Notes
    -----
    The other parameters and attributes are those of :class:`FuzzyCMeans`.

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

    _kernels = ("gaussian", "tanh", "rbf", "polynomial", "precomputed")
    kernel: str
    space: str
    degree: int
    coef0: float

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        m: float | str = "auto",
        kernel: str = "gaussian",
        sigma: float | None = None,
        space: str = "auto",
        rbf_a: float = 1.0,
        rbf_b: float = 2.0,
        degree: int = 2,
        coef0: float = 1.0,
        init: str | ArrayLike = "auto",
        n_init: int = 3,
        max_iter: int = 300,
        tol: float = 1e-4,
        algorithm: str = "auto",
        random_state: Any = None,
        verbose: bool = False,
        device: str = "auto",
    ) -> None:
        self._keep(locals())

    @property
    def _input_kernel(self) -> str | None:
        in_features = self.space == "feature" or self.kernel in ("polynomial", "precomputed")
        return None if in_features else self.kernel

    @property
    def _has_free_centers(self) -> bool:  # type: ignore[override]
        return self._input_kernel is not None

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_integer("degree", self.degree)
        check_number("coef0", self.coef0, allow_low=True)
        if check_choice("space", self.space, ("auto", "input", "feature")) == "feature":
            check_choice("kernel, in feature space,", self.kernel, _FEATURE_KERNELS)
        elif self.space == "input" and not self._input_kernel:
            raise ValueError(
                f"kernel={self.kernel!r} has no input-space form. Use space='feature'."
            )

    def _plain_method(self, m: float) -> Method:
        return fuzzy_c_means(m)

    def _kernel(self) -> Kernel:
        return Kernel(self.kernel, self.sigma_, self.degree, self.coef0)

    def _learn_space(self, rows: Rows) -> None:
        if self._input_kernel:
            return
        rows = rows.in_memory("The feature-space kernel", "space='input'")
        if self.kernel == "precomputed" and rows.shape[0] != rows.shape[1]:
            raise ValueError(f"kernel='precomputed' needs a square matrix, not shape {rows.shape}.")
        spread = survey(copy.copy(rows), 1).spread
        self.sigma_ = float(self.sigma or math.sqrt(spread) / 2 or 1)
        space = FeatureSpace.of(rows, self._kernel())
        self.landmarks_, self.projection_, self.exact_ = (
            space.landmarks,
            space.projection,
            space.exact,
        )

    def _space(self) -> Space:
        if self._input_kernel:
            return super()._space()
        return FeatureSpace(self._kernel(), self.landmarks_, self.projection_, self.exact_)

    def _store_centers(self, centers: np.ndarray, dtype: np.dtype) -> None:
        if self._input_kernel:
            super()._store_centers(centers, dtype)
        else:
            self.feature_centers_ = centers.astype(dtype)

    def _embedded_centers(self) -> np.ndarray:
        return super()._embedded_centers() if self._input_kernel else self.feature_centers_

    def _conclude(self, raw: Rows, rows: Rows) -> None:
        if not self._input_kernel:
            method, model = self._fitted_method(), self._model()
            measured = cast(ArrayRows, raw).with_distances(rows.output(model, "distances"))
            sums = measured.sums(model._replace(stages=Stages(distance=None)))
            means = method.update(np.zeros((self.n_clusters, raw.shape[1])), sums)
            self.cluster_centers_ = means.astype(rows.dtype)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        if not self._input_kernel:
            tags.input_tags.allow_nan = tags.input_tags.sparse = False
        return tags
