"""Noise clustering."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from softmeans._backends.rows import Rows
from softmeans._engine.method import Method, Step
from softmeans._engine.survey import Survey
from softmeans._kernels.compiler import stage
from softmeans._kernels.constants import Constants
from softmeans._kernels.fused import Stages
from softmeans._kernels.lanes import Lanes, constant, minimum, select
from softmeans._kernels.powers import power
from softmeans._kernels.rules import closeness, nearest_center, share_out, smallest
from softmeans._kernels.strips import Strip
from softmeans._validation import check_number
from softmeans.fuzzy._base import BaseCMeans


@stage
def fuzzy_with_noise(d: Strip, table: Any, constants: Constants, u: Strip, w: Strip) -> Lanes:
    """The fuzzy rule with one more cluster, at the distance that ends each row of the table."""
    noise = constant(d[0], table[0, table.shape[1] - 1])
    nearest = minimum(smallest(d), noise)
    taken = power(closeness(noise, nearest), constants.exponent)
    return share_out(d, nearest, taken, constants, u, w)


@stage
def nearest_or_noise(d: Strip, table: Any, constants: Constants, spare: Strip) -> Lanes:
    label = nearest_center(d, table, constants, spare)
    return select(smallest(d) > table[0, table.shape[1] - 1], -1, label)


_STAGES = Stages(fuzzy_with_noise, label=nearest_or_noise)


class _Noise(Method):
    """The state ends in delta^2: the given one, or the mean squared distance to the centres."""

    def __init__(self, m: float, delta: float | None, facts: Survey) -> None:
        fixed = delta is not None
        super().__init__(_STAGES, Constants.of(m), "gradient" if fixed else "extrapolation", fixed)
        self._delta, self._facts = delta, facts

    def begin(self, rows: Rows, centers: np.ndarray) -> np.ndarray:
        if self._delta is None:
            offsets = np.square(centers - self._facts.mean).sum(axis=1)
            squared = (self._facts.spread + offsets.mean()) or 1.0
        else:
            squared = self._delta**2
        return np.column_stack([centers, np.full(len(centers), squared)])

    def step(self, rows: Rows, state: np.ndarray) -> Step:
        step = super().step(rows, self.begin(rows, state[:, :-1]))
        return step._replace(state=self.begin(rows, step.state[:, :-1]))

    def movement(self, old: np.ndarray, new: np.ndarray) -> float:
        return super().movement(old[:, :-1], new[:, :-1])


class NoiseClustering(BaseCMeans):
    """Fuzzy c-means with a noise cluster, which takes the rows that are far from every centre.

    It minimises the sum of ``u^m d``, with one more cluster at distance ``delta`` from every row.
    Choose it to set outliers aside: they get the label -1, and hardly move the centres. Rows of
    ``predict_proba`` add up to 1 less the membership in the noise cluster.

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

    Notes
    -----
    The other parameters and attributes are those of :class:`FuzzyCMeans`.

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

    delta: float | None

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        m: float | str = "auto",
        delta: float | None = None,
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
        if self.delta is not None:
            check_number("delta", self.delta)

    def _method(self, m: float) -> Method:
        return Method(_STAGES, Constants.of(m))

    def _method_to_fit(self, m: float, facts: Survey) -> Method:
        return _Noise(m, self.delta, facts)

    def _store(self, extras: np.ndarray) -> None:
        self.delta_ = math.sqrt(extras[0, 0])

    def _extras(self) -> np.ndarray:
        return np.full((len(self.cluster_centers_), 1), self.delta_**2)
