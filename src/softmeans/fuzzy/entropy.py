"""Entropy-regularised c-means."""

from typing import Any

from numpy.typing import ArrayLike

from softmeans._engine.fuzzifier import TEMPERATURE
from softmeans._engine.method import Method
from softmeans._kernels.compiler import stage
from softmeans._kernels.constants import Constants
from softmeans._kernels.fused import Stages
from softmeans._kernels.lanes import Lanes, constant, select
from softmeans._kernels.powers import LN2, exp2, log2
from softmeans._kernels.rules import smallest
from softmeans._kernels.strips import Strip
from softmeans.fuzzy._base import BaseCMeans


@stage
def softmax(d: Strip, table: Any, constants: Constants, u: Strip, w: Strip) -> Lanes:
    """u = w is proportional to exp(-d / temperature)."""
    temperature = constants.own[0]
    nearest = smallest(d)
    total = constant(nearest, 0)
    for j in range(len(d)):
        u[j] = select(d[j] > nearest, exp2((nearest - d[j]) * (1 / (LN2 * temperature))), 1)
        total += u[j]
    to_membership = 1 / total
    for j in range(len(d)):
        u[j] *= to_membership
        w[j] = u[j]
    return nearest - log2(total) * (LN2 * temperature)


def entropy_c_means(temperature: float) -> Method:
    return Method(Stages(softmax), Constants.of(1, temperature))


class EntropyCMeans(BaseCMeans):
    """Entropy c-means: memberships that fall off like a Gaussian.

    It minimises the sum of ``u d + temperature * u ln u``. Unlike fuzzy c-means, a distant row
    has almost no pull on a centre that is not its nearest, and is not shared out evenly.

    Parameters
    ----------
    temperature : float or "auto", default="auto"
        A squared distance: larger is softer. Clusters with variance ``v`` in each feature suit
        ``2 v``. "auto" draws it from the data's spread, and halves it after a collapse.

    Attributes
    ----------
    temperature_ : float
        The temperature used.

    Notes
    -----
    The other parameters and attributes are those of :class:`FuzzyCMeans`.

    References
    ----------
    The form is that of ``FKM.ent`` in R's fclust, whose results it reproduces.

    Examples
    --------
    >>> from softmeans import EntropyCMeans
    >>> EntropyCMeans(2, random_state=0).fit_predict([[0], [1], [2], [9], [10]]).tolist()
    [0, 0, 0, 1, 1]
    """

    _fuzzifier = TEMPERATURE
    temperature: float | str
    temperature_: float

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        temperature: float | str = "auto",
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

    def _method(self, m: float) -> Method:
        return entropy_c_means(m)
