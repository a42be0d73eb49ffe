"""A method as the driver sees it: a state, and the step that improves it."""

from typing import Literal, NamedTuple

import numpy as np

from softmeans._backends.arrays import ArrayRows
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
    parameters. ``descends`` says that the plain step never raises the objective. If there is a
    ``forerunner``, the starts are its, and this method begins at its best result.
    """

    forerunner: "Method | None" = None
    # Whether it tends to k-means as m falls, so that a k-means start shows where centres belong.
    softens_k_means = False

    def __init__(
        self,
        stages: Stages,
        constants: Constants,
        acceleration: Acceleration = "gradient",
        descends: bool = True,
    ) -> None:
        self.stages, self.constants = stages, constants
        self.acceleration, self.descends = acceleration, descends

    def begin(self, rows: Rows, centers: np.ndarray) -> np.ndarray:
        """The first state."""
        return centers

    def rivals(self, sample: ArrayRows, k: int, rng: np.random.Generator) -> list[np.ndarray]:
        """First states of the method's own, to be tried beside each random start."""
        return []

    def model(self, state: np.ndarray) -> Model:
        return Model(self.stages, state, self.constants)

    def membership_model(self, state: np.ndarray) -> Model:
        """The model whose memberships are reported, where the rule's own degrees are not those."""
        return self.model(state)

    def collapse_model(self, state: np.ndarray) -> Model:
        """The model whose degrees are alike for two clusters that have run together."""
        return self.model(state)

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


# Hard k-means shares the fuzzy pass, which saves compiling a second one.
HARD = Method(Stages(), Constants.of(1), acceleration=None)


def fuzzy_c_means(m: float) -> Method:
    method = Method(Stages(), Constants.of(m))
    method.softens_k_means = True
    return method
