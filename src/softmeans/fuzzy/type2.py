"""Type-2 fuzzy c-means."""

from typing import Any

from numpy.typing import ArrayLike

from softmeans._engine.method import Method
from softmeans._kernels.compiler import stage
from softmeans._kernels.constants import Constants
from softmeans._kernels.fused import Stages
from softmeans._kernels.lanes import Lanes, maximum
from softmeans._kernels.powers import power_each
from softmeans._kernels.rules import fuzzy
from softmeans._kernels.strips import Strip
from softmeans.fuzzy._kernel_base import KernelCMeans


@stage
def type2(d: Strip, table: Any, constants: Constants, u: Strip, w: Strip) -> Lanes:
    """w = (u - (1 - u) / 2)^m. The paper's form goes negative below u = 1/3, so it is clipped."""
    cost = fuzzy(d, table, constants, u, w)
    for j in range(len(d)):
        w[j] = maximum(1.5 * u[j] - 0.5, 0)
    power_each(w, constants.m, w)
    return cost


class Type2FuzzyCMeans(KernelCMeans):
    """Type-2 fuzzy c-means: only a cluster's clear members move its centre.

    Memberships are those of fuzzy c-means, but a row weighs ``max(0, (3 u - 1) / 2)^m`` in a
    centre. That is a heuristic, which minimises nothing; ``objective_`` is the sum of ``u^m d``.

    Parameters
    ----------
    kernel : {None, "gaussian", "tanh", "rbf"}, default=None
        With a kernel this is KT2FCM, reconstructed from its description.
        ``sigma``, ``rbf_a`` and ``rbf_b`` are as in :class:`KernelFuzzyCMeans`.
    init : str or array, default="auto"
        "auto" is "density" with a kernel, and otherwise "k-means++".

    Notes
    -----
    The other parameters and attributes are those of :class:`FuzzyCMeans`.

    References
    ----------
    Rhee and Hwang (2001), with negative weights clipped to 0.

    Examples
    --------
    >>> from softmeans import Type2FuzzyCMeans
    >>> Type2FuzzyCMeans(2, random_state=0).fit_predict([[0], [1], [2], [9], [10]]).tolist()
    [0, 0, 0, 1, 1]
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        m: float | str = "auto",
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

    def _plain_method(self, m: float) -> Method:
        return Method(Stages(type2), Constants.of(m), "extrapolation", descends=False)
