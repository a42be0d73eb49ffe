"""A method as the driver sees it: a state, and the step that improves it."""

import math
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

import numpy as np

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.rows import Model, Rows, Sums
from softmeans._kernels.compiler import compiled_in_place
from softmeans._kernels.constants import Constants
from softmeans._kernels.pipeline import Stages

# "gradient": the step is a scaled gradient step on a smooth objective of the state.
# "extrapolation": it is a smooth fixed-point map. None: only the plain step is safe.
Acceleration = Literal["gradient", "extrapolation"] | None


class Step(NamedTuple):
    """The objective at the old state, the plain update, and the total weights behind it."""

    objective: float
    state: np.ndarray
    weights: np.ndarray


class Iteration:
    """Centres that are weighted means. Subclasses override only what differs.

    The state has a row per cluster: its centre, relative to the rows' origin, then its ``blocks``.
    ``descends`` says that the plain step never raises the objective.
    """

    # The name and the shape of each further parameter of a cluster.
    blocks: Mapping[str, tuple[int, ...]] = MappingProxyType({})
    # If there is one, the starts are its, and this iteration begins at its best result.
    warm_up: "Iteration | None" = None
    # Whether it tends to k-means as m falls, so that a k-means start shows where centres belong.
    softens_k_means = False
    # Whether it has finitely many states, so that it comes to rest exactly, or cycles.
    discrete = False
    # If it has a noise cluster: that cluster's dissimilarity from every row, given the others.
    noise: Callable[[Model], float] | None = None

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

    def extra_starts(self, sample: ArrayRows, k: int, rng: np.random.Generator) -> list[np.ndarray]:
        """First states of the method's own, to be tried beside each random start."""
        return []

    def model(self, state: np.ndarray) -> Model:
        return self.with_noise(Model(self.stages, state, self.constants))

    def with_noise(self, model: Model) -> Model:
        if self.noise is None:
            return model
        constants = model.constants._replace(noise=self.noise(model))
        return Model(model.stages._replace(noise=True), model.table, constants)

    def collapse_model(self, state: np.ndarray) -> Model:
        """The model whose degrees are alike for two clusters that have run together."""
        return self.model(state)

    def step(self, rows: Rows, state: np.ndarray) -> Step:
        sums = rows.sums(self.model(state))
        return Step(sums.objective, self.update(state, sums), sums.weights)

    def update(self, state: np.ndarray, sums: Sums) -> np.ndarray:
        """Weighted means, in the leading columns. A centre without weight stays where it is."""
        updated = state.copy()
        _fill_means(sums.terms, sums.weights, updated)
        return updated

    def movement(self, old: np.ndarray, new: np.ndarray) -> float:
        """The largest squared shift of a cluster, in the data's units."""
        return _largest_shift(np.ascontiguousarray(old), np.ascontiguousarray(new))

    def unrest(self, state: np.ndarray, step: Step, spread: float) -> float:
        """What ``tol`` bounds: the largest shift, as a share of the data's RMS radius."""
        movement = self.movement(state, step.state)
        return math.sqrt(movement / spread) if spread else math.inf if movement else 0.0

    def unpack(self, state: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The centres, and the blocks by name."""
        named, end = {}, state.shape[1]
        for name, shape in reversed(list(self.blocks.items())):
            start = end - math.prod(shape)
            named[name], end = state[:, start:end].reshape(len(state), *shape), start
        return state[:, :end], named

    def pack(self, centers: np.ndarray, fitted: Any) -> np.ndarray:
        """The state of ``centers``, with the blocks that are attributes of ``fitted``."""
        blocks = [getattr(fitted, name).reshape(len(centers), -1) for name in self.blocks]
        return np.hstack([centers, *blocks]) if blocks else centers


# These two are compiled, since on small data NumPy's calls would cost as much as the pass.


@compiled_in_place
def _fill_means(terms: np.ndarray, weights: np.ndarray, means: np.ndarray) -> None:
    for j in range(terms.shape[0]):
        for f in range(terms.shape[1]):
            weight = weights[j, f if weights.shape[1] > 1 else 0]
            if weight > 0:
                means[j, f] = terms[j, f] / weight


@compiled_in_place
def _largest_shift(old: np.ndarray, new: np.ndarray) -> float:
    largest = 0.0
    for j in range(len(old)):
        shift = 0.0
        for f in range(old.shape[1]):
            shift += (new[j, f] - old[j, f]) * (new[j, f] - old[j, f])
        if shift != shift:
            return shift
        largest = max(largest, shift)
    return largest


def fuzzy_c_means(m: float) -> Iteration:
    iteration = Iteration(Stages(), Constants.of(m))
    iteration.softens_k_means = True
    return iteration
