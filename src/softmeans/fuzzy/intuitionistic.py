"""Intuitionistic fuzzy c-means."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.rows import Model, Rows
from softmeans._engine.method import Method
from softmeans._kernels.compiler import stage
from softmeans._kernels.constants import Constants
from softmeans._kernels.fused import Stages
from softmeans._kernels.lanes import Lanes, constant, maximum
from softmeans._kernels.powers import power, power_each
from softmeans._kernels.rules import fuzzy
from softmeans._kernels.strips import Strip
from softmeans._validation import check_number
from softmeans.fuzzy._kernel_base import KernelCMeans


@stage
def intuitionistic(d: Strip, table: Any, constants: Constants, u: Strip, w: Strip) -> Lanes:
    """w = (u + hesitation)^m. The paper's update leaves out the m that its objective has.

    When ``reporting``, u becomes the hesitation, and the cost that of the raised memberships.
    """
    alpha, reporting = constants.own[0], constants.own[1]
    cost = fuzzy(d, table, constants, u, w)
    power_each(u, alpha, w)
    for j in range(len(d)):
        w[j] = 1 - w[j]
    power_each(w, 1 / alpha, w)
    for j in range(len(d)):
        w[j] = maximum(1 - w[j], u[j])
    if reporting:
        cost = constant(cost, 0)
        for j in range(len(d)):
            u[j] = w[j] - u[j]
            cost += power(w[j], constants.m) * d[j]
    power_each(w, constants.m, w)
    return cost


class IntuitionisticFuzzyCMeans(KernelCMeans):
    """Intuitionistic fuzzy c-means: memberships with a degree of hesitation.

    The hesitation is ``1 - u - (1 - u^alpha)^(1/alpha)``, and a row weighs ``(u + hesitation)^m``
    in a centre. That is a heuristic, and it does not resist outliers unless it has a kernel.
    ``objective_`` is the paper's: the sum of those weights times ``d``, plus ``h exp(1 - h)`` for
    each cluster's mean hesitation ``h``.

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

    Notes
    -----
    The other parameters and attributes are those of :class:`FuzzyCMeans`.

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

    alpha: float

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        m: float | str = "auto",
        alpha: float = 0.85,
        kernel: str | None = None,
        sigma: float | None = None,
        rbf_a: float = 1.0,
        rbf_b: float = 2.0,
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

    def hesitation(self, X: ArrayLike) -> np.ndarray:
        """The doubt about each membership, of shape (n_samples, n_clusters)."""
        check_is_fitted(self, "cluster_centers_")
        return self._output(X, "memberships", self._reporting_model())

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("alpha", self.alpha, high=1)

    def _plain_method(self, m: float) -> Method:
        constants = Constants.of(m, self.alpha)
        return Method(Stages(intuitionistic), constants, "extrapolation", descends=False)

    def _reporting_model(self) -> Model:
        model = self._model()
        return model._replace(constants=model.constants._replace(own=(self.alpha, 1, 0, 0)))

    def _tally(self, rows: Rows) -> tuple[float, np.ndarray]:
        model = self._reporting_model()
        cost, sizes = rows.tally(model)

        def total_hesitation(block: ArrayRows) -> np.ndarray:
            weights = block.row_weights() * (block.output(model, "labels") >= 0)
            return np.einsum("n,nk->k", weights, block.output(model, "memberships", order="F"))

        mean = rows.reduce(total_hesitation, len(sizes)) / (sizes.sum() or 1)
        return self._in_kernel_units(cost) + float((mean * np.exp(1 - mean)).sum()), sizes
