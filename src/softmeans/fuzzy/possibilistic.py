"""Possibilistic c-means, alone and combined with fuzzy c-means."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from softmeans._backends.rows import Model, Rows
from softmeans._engine.method import Method, fuzzy_c_means
from softmeans._engine.survey import Survey
from softmeans._kernels.compiler import stage
from softmeans._kernels.constants import Constants, fuzzy_exponent
from softmeans._kernels.fused import Stages
from softmeans._kernels.lanes import Lanes, constant, maximum, minimum, select
from softmeans._kernels.powers import power
from softmeans._kernels.rules import fuzzy, nearest_center
from softmeans._kernels.strips import Strip
from softmeans._validation import check_number
from softmeans.fuzzy._base import BaseCMeans

# A cluster of equal rows has no width. Its scale is at least this share of the data's spread.
_SMALLEST_SCALE = 1e-12


@stage
def _typicality(d: Lanes, scale: float, m: float, exponent: float) -> tuple[Lanes, Lanes, Lanes]:
    """t = 1 / (1 + (d / scale)^exponent), then t^m, then t^m d + scale (1 - t)^m.

    It is the fuzzy rule between a cluster and a rival at distance ``scale``, in the same form
    that cannot overflow.
    """
    nearer = minimum(d, scale)
    ratio = nearer / maximum(d, scale)
    share = power(ratio, exponent)
    to_degree = 1 / (1 + share)
    to_weight = power(to_degree, m)
    degree = select(d < scale, to_degree, share * to_degree)
    weight = select(d < scale, to_weight, share * ratio * to_weight)
    return degree, weight, nearer * (1 + share) * to_weight


@stage
def possibilistic(d: Strip, table: Any, constants: Constants, u: Strip, w: Strip) -> Lanes:
    """u is the typicality t, and w = t^m. Each row of the table ends in its cluster's scale."""
    cost = constant(d[0], 0)
    for j in range(len(d)):
        scale = table[j, table.shape[1] - 1]
        u[j], w[j], part = _typicality(d[j], scale, constants.m, constants.exponent)
        cost += part
    return cost


@stage
def possibilistic_fuzzy(d: Strip, table: Any, constants: Constants, u: Strip, w: Strip) -> Lanes:
    """w = a u^m + b t^eta."""
    a, b, eta, exponent = constants.own
    cost = a * fuzzy(d, table, constants, u, w)
    for j in range(len(d)):
        _, weight, part = _typicality(b * d[j], table[j, table.shape[1] - 1], eta, exponent)
        w[j] = a * w[j] + b * weight
        cost += part
    return cost


@stage
def _in_scales(d: Strip, table: Any, out: Strip) -> Strip:
    for j in range(len(d)):
        out[j] = d[j] * (1 / table[j, table.shape[1] - 1])
    return out


@stage
def most_typical(d: Strip, table: Any, constants: Constants, spare: Strip) -> Lanes:
    return nearest_center(_in_scales(d, table, spare), table, constants, spare)


@stage
def fuzzy_in_scales(d: Strip, table: Any, constants: Constants, u: Strip, w: Strip) -> Lanes:
    return fuzzy(_in_scales(d, table, w), table, constants, u, w)


@stage
def scatter(d: Strip, table: Any, constants: Constants, u: Strip, w: Strip) -> Lanes:
    """w = u^m d, so that a cluster's total weight is its part of the fuzzy objective."""
    cost = fuzzy(d, table, constants, u, w)
    for j in range(len(d)):
        w[j] *= d[j]
    return cost


class _Scaled(Method):
    """The state ends in each cluster's scale, which is set once."""

    scales: np.ndarray | None
    smallest_scale: float

    def begin(self, rows: Rows, centers: np.ndarray) -> np.ndarray:
        scales = self.scales
        if scales is None:
            costs, sizes = (
                rows.sums(Model(Stages(rule), centers, self.constants)).weights.sum(axis=1)
                for rule in (scatter, fuzzy)
            )
            scales = np.maximum(costs / np.where(sizes > 0, sizes, 1), self.smallest_scale)
        return np.column_stack([centers, scales])


class _Possibilistic(_Scaled):
    def membership_model(self, state: np.ndarray) -> Model:
        return Model(Stages(fuzzy_in_scales), state, self.constants)

    def collapse_model(self, state: np.ndarray) -> Model:
        # Typicalities would differ even on one centre, if the scales do.
        return Model(Stages(), state, self.constants)


class _WithScales(BaseCMeans):
    """What the two possibilistic methods share: scales, and a start from fuzzy c-means."""

    scales: ArrayLike | None

    def typicality(self, X: ArrayLike) -> np.ndarray:
        """How typical each row is of each cluster, from 0 to 1. Rows need not add up to 1."""
        check_is_fitted(self, "cluster_centers_")
        return self._output(X, "memberships", self._typicality_model())

    def _typicality_model(self) -> Model:
        return self._model()

    def _method(self, m: float) -> _Scaled:
        raise NotImplementedError

    def _method_to_fit(self, m: float, facts: Survey) -> Method:
        method = self._method(m)
        method.scales = self._given_scales()
        method.smallest_scale = _SMALLEST_SCALE * facts.spread or 1.0
        if self.scales is None or isinstance(self.init, str):
            method.forerunner = fuzzy_c_means(m)
        return method

    def _given_scales(self) -> np.ndarray | None:
        if self.scales is None:
            return None
        scales = np.array([check_number("scales", s) for s in np.ravel(self.scales).tolist()])
        if len(scales) not in (1, self.n_clusters):
            raise ValueError(
                f"scales has {len(scales)} values. Give one, or one for each of the "
                f"{self.n_clusters} clusters."
            )
        return np.resize(scales, self.n_clusters)

    def _store(self, extras: np.ndarray) -> None:
        self.scales_ = extras[:, 0].copy()

    def _extras(self) -> np.ndarray:
        return self.scales_[:, None]


class PossibilisticCMeans(_WithScales):
    """Possibilistic c-means: how typical each row is of each cluster, whatever the other clusters.

    It minimises the sum of ``t^m d + scale (1 - t)^m``, starting from fuzzy c-means. Outliers are
    typical of nothing. Clusters do not repel each other, so overlapping ones end on the same
    centre, which raises :class:`CollapseWarning`; :class:`PossibilisticFuzzyCMeans` avoids that.
    ``typicality`` gives ``t``. ``predict_proba`` gives fuzzy memberships of ``d / scale``, which
    add up to 1 and rank the clusters as ``t`` does.

    Parameters
    ----------
    scales : float, array of shape (n_clusters,) or None, default=None
        The squared distance at which typicality is 1/2. None takes each fuzzy cluster's mean
        squared radius. With both ``scales`` and centres given, no fuzzy fit comes first.

    Attributes
    ----------
    scales_ : array of shape (n_clusters,)
        The scales used.

    Notes
    -----
    The other parameters and attributes are those of :class:`FuzzyCMeans`.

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

    _mends_collapse = False

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        m: float | str = "auto",
        scales: ArrayLike | None = None,
        init: str | ArrayLike = "k-means++",
        n_init: int = 3,
        max_iter: int = 300,
        tol: float = 1e-4,
        algorithm: str = "auto",
        random_state: Any = None,
        verbose: bool = False,
        device: str = "auto",
    ) -> None:
        self._keep(locals())

    def _method(self, m: float) -> _Scaled:
        return _Possibilistic(Stages(possibilistic, label=most_typical), Constants.of(m))

    def _collapse_message(self, m: float, facts: Survey) -> str:
        return (
            "Some clusters have ended on the same centre, as possibilistic c-means allows where "
            "groups overlap. Use PossibilisticFuzzyCMeans, smaller scales or fewer clusters."
        )


class PossibilisticFuzzyCMeans(_WithScales):
    """Possibilistic fuzzy c-means: memberships and typicalities together.

    It minimises the sum of ``(a u^m + b t^eta) d + scale (1 - t)^eta``, starting from fuzzy
    c-means. The memberships keep the clusters apart, and the typicalities mark outliers.
    ``predict_proba`` gives ``u`` and ``typicality`` gives ``t``.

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

    Notes
    -----
    The other parameters and attributes are those of :class:`FuzzyCMeans`.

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

    eta: float | str
    a: float
    b: float

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        m: float | str = "auto",
        eta: float | str = "auto",
        a: float = 1.0,
        b: float = 1.0,
        scales: ArrayLike | None = None,
        init: str | ArrayLike = "k-means++",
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
        self._eta(2)
        if not check_number("a", self.a, allow_low=True) + check_number(
            "b", self.b, allow_low=True
        ):
            raise ValueError("a and b cannot both be 0.")

    def _eta(self, m: float) -> float:
        if self.eta == "auto":
            # In many dimensions, eta = 2 would draw the centres together as m = 2 does.
            return m if self._given_m() is None else 2.0
        return check_number("eta, unless it is 'auto',", self.eta, low=1)

    def _method(self, m: float) -> _Scaled:
        eta = self._eta(m)
        constants = Constants.of(m, self.a, self.b, eta, fuzzy_exponent(eta))
        return _Scaled(Stages(possibilistic_fuzzy), constants)

    def _typicality_model(self) -> Model:
        state = self._state()
        state[:, -1] = self.scales_ / self.b if self.b else np.inf
        return Model(Stages(possibilistic), state, Constants.of(self._eta(self.m_)))
