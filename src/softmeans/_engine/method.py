"""A method as the driver sees it: a state, and the step that improves it."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from softmeans._backends.rows import Model, Rows, Sums
from softmeans._kernels.constants import Constants
from softmeans._kernels.fused import Stages

# "gradient": the step is a scaled gradient step on a smooth objective of the state.
# "extrapolation": it is a smooth fixed-point map. None: only the plain step is safe.
Acceleration = Literal["gradient", "extrapolation"] | None


class Step(NamedTuple):
    """The objective at the old state, the plain update, and the total weights behind it."""

    objective: float
    state: np.ndarray
    weights: np.ndarray


class Method:
    """Centres that are weighted means. Subclasses override only what differs.

    The state has a row per cluster: its centre, relative to the rows' origin, then any other
    parameters. ``descends`` says that the plain step never raises the objective.
    """

    def __init__(
        self,
        stages: Stages,
        constants: Constants,
        acceleration: Acceleration = "gradient",
        descends: bool = True,
    ) -> None:
        self.stages, self.constants = stages, constants
        self.acceleration, self.descends = acceleration, descends

    def begin(self, rows: Rows, centers: np.ndarray, solve: "Solver") -> np.ndarray:
        """The first state. ``solve`` converges another method on the same rows."""
        return centers

    def model(self, state: np.ndarray) -> Model:
        return Model(self.stages, state, self.constants)

    def step(self, rows: Rows, state: np.ndarray) -> Step:
        sums = rows.sums(self.model(state))
        return Step(sums.objective, self.update(state, sums), sums.weights)

    def update(self, state: np.ndarray, sums: Sums) -> np.ndarray:
        """Weighted means, in the leading columns. A centre without weight stays where it is."""
        updated = state.copy()
        means = updated[:, : sums.terms.shape[1]]
        np.divide(sums.terms, sums.weights, out=means, where=sums.weights > 0)
        return updated

    def movement(self, old: np.ndarray, new: np.ndarray) -> float:
        """The largest squared shift of a cluster, in the data's units."""
        shift = new - old
        return float(np.einsum("ij,ij->i", shift, shift).max())


Solver = Callable[[Method, np.ndarray], np.ndarray]

# Hard k-means shares the fuzzy pass, which saves compiling a second one.
HARD = Method(Stages(), Constants.of(1), acceleration=None)


def fuzzy_c_means(m: float) -> Method:
    return Method(Stages(), Constants.of(m))
