"""Attribute means clustering: AMC, FAMC and KFAMC."""

import math
from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from softmeans._backends.rows import Rows
from softmeans._engine.method import Method
from softmeans._engine.survey import Survey
from softmeans._kernels.compiler import named_stage, stage
from softmeans._kernels.constants import Constants
from softmeans._kernels.fused import Stages
from softmeans._kernels.lanes import Lanes, constant, select
from softmeans._kernels.powers import LN2, exp2, exp2m1, log2
from softmeans._kernels.products import lane_total
from softmeans._kernels.rules import fuzzy
from softmeans._kernels.strips import Strip
from softmeans._validation import check_choice, check_number
from softmeans.fuzzy._kernel_base import KernelCMeans

_MAX_ROUNDS = 50
_APPLIED_TOLERANCE = 1e-12


@stage
def cauchy(q: Lanes) -> tuple[Lanes, Lanes]:
    """A stable function of a cost in units of tau, and its slope."""
    return LN2 * log2(1 + q), 1 / (1 + q)


@stage
def exponential(q: Lanes) -> tuple[Lanes, Lanes]:
    return -exp2m1(q * (-1 / LN2)), exp2(q * (-1 / LN2))


def _attribute_rule(stable: Callable[[Lanes], tuple[Lanes, Lanes]]) -> Callable[..., Lanes]:
    def rule(d: Strip, table: Any, constants: Constants, u: Strip, w: Strip) -> Lanes:
        """u = F(slope * d), where the slope depends on u^m d; repeated until it settles."""
        tau, tolerance = constants.own[0], constants.own[1]
        per_tau = 1 / tau
        level = fuzzy(d, table, constants, u, w)
        for _ in range(_MAX_ROUNDS):
            for j in range(len(d)):
                w[j] = select(d[j] < math.inf, d[j] * stable(w[j] * d[j] * per_tau)[1], d[j])
            before, level = level, fuzzy(w, table, constants, u, w)
            unsettled = select(abs(level - before) > tolerance * level, 1, constant(level, 0))
            if lane_total(unsettled) == 0:
                break
        cost = constant(level, 0)
        for j in range(len(d)):
            part, slope = stable(w[j] * d[j] * per_tau)
            cost += part
            w[j] *= slope
        return tau * cost

    return named_stage(rule, f"{stable.__name__}_rule")


_RULES = {
    "cauchy": _attribute_rule(cauchy),
    "exponential": _attribute_rule(exponential),
    "squared": fuzzy,
}


class AttributeCMeans(KernelCMeans):
    """Attribute means: fuzzy c-means in which large costs count for less.

    It minimises the sum of ``rho(u^m d)`` for a concave stable function ``rho``, so outliers lose
    weight without a label of their own. It is AMC at ``m=2``, FAMC at any ``m``, and KFAMC with a
    kernel. Each row is solved by a short iteration, so a pass costs several of fuzzy c-means.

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

    Notes
    -----
    The other parameters and attributes are those of :class:`FuzzyCMeans`.

    References
    ----------
    Liu and Xu, Fuzzy Sets and Systems 159 (2008). Reconstructed from the abstract.

    Examples
    --------
    >>> from softmeans import AttributeCMeans
    >>> AttributeCMeans(2).fit_predict([[0], [1], [2], [9], [10]]).tolist()
    [0, 0, 0, 1, 1]
    """

    stable_function: str
    tau: float | None

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        m: float | str = "auto",
        stable_function: str = "cauchy",
        tau: float | None = None,
        kernel: str | None = None,
        sigma: float | None = None,
        rbf_a: float = 1.0,
        rbf_b: float = 2.0,
        init: str | ArrayLike = "density",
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
        super()._check_parameters()
        check_choice("stable_function", self.stable_function, _RULES)
        if self.tau is not None:
            check_number("tau", self.tau)

    def _prepare(self, rows: Rows, facts: Survey) -> None:
        super()._prepare(rows, facts)
        self.tau_ = float(self.tau or (1 if self.kernel else facts.spread) or 1)

    def _plain_method(self, m: float) -> Method:
        constants = Constants.of(m, self.tau_ / self._in_kernel_units(1), _APPLIED_TOLERANCE)
        return Method(Stages(_RULES[self.stable_function]), constants)

    def _method_to_fit(self, m: float, facts: Survey) -> Method:
        # While fitting, rows need settle no further than the centres will.
        method = super()._method_to_fit(m, facts)
        tolerance = max(min(self.tol, 1e-4), _APPLIED_TOLERANCE) if self.tol else 1e-5
        own = method.constants.own[0], tolerance, 0, 0
        method.constants = method.constants._replace(own=own)
        return method
