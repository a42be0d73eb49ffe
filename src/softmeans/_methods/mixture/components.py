"""A mixture's parameters, and what the pass needs to apply them."""

import math
from typing import NamedTuple

import numpy as np

from softmeans._backends.places import beside
from softmeans._backends.rows import Model
from softmeans._kernels.constants import Constants
from softmeans._methods.mixture import stages
from softmeans._methods.mixture.covariances import Form, whitening

_LEAST_CHANCE = 1e-300


class Components(NamedTuple):
    """Each array has a row per component, but a shared form may give one covariance for all.

    ``covariances`` are matrices if the form is correlated, and variances if not. ``chances`` are
    those of every level of every category, and ``levels`` counts each category's. With a
    fuzzifier ``m``, memberships are those of Gath and Geva (1989). Without, they are the
    probabilities to the power 1 / ``temperature``.
    """

    form: Form
    levels: tuple[int, ...]
    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray
    chances: np.ndarray
    m: float | None = None
    temperature: float = 1.0

    @property
    def level_costs(self) -> np.ndarray:
        return -np.log(np.maximum(self.chances, _LEAST_CHANCE))

    def n_parameters(self, pooling: float = 0) -> float:
        k, p = self.means.shape
        free = p + sum(self.levels) - len(self.levels)
        return k - 1 + k * free + self.form.n_parameters(k, p, pooling)

    def selected(self, index: np.ndarray) -> "Components":
        shared = len(self.covariances) == 1
        covariances = self.covariances if shared else self.covariances[index]
        arrays = self.weights[index], self.means[index], covariances, self.chances[index]
        return Components(self.form, self.levels, *arrays, self.m, self.temperature)

    def model(self, ceiling: float = math.inf, n_products: int = 0) -> Model:
        """Raises ``LinAlgError`` unless the covariances are positive."""
        k, p = self.means.shape
        centers, own = self.means, self.covariances[: 1 if self.form.shared else k]
        if self.form.correlated:
            kind = stages.SHARED if self.form.shared else stages.FULL
            factors = whitening(2 * own)
            logs = math.log(math.pi) / 2 - np.log(factors.diagonal(axis1=1, axis2=2))
            scales = stages.padded(factors)
            centers = centers @ factors[0].T if self.form.shared else centers
        else:
            if not (own > 0).all():
                raise np.linalg.LinAlgError("A variance is not positive.")
            kind, logs = stages.DIAGONAL, np.log(2 * math.pi * own) / 2
            scales = np.concatenate([0.5 / own, logs], axis=1)
        fixed = logs.sum(axis=1) - np.log(np.maximum(self.weights, _LEAST_CHANCE))
        constants = Constants.of(
            self.m or 1,
            temperature=self.m - 1 if self.m else self.temperature,
            covariance=kind,
            n_numbers=p,
            n_levels=self.chances.shape[1],
            n_products=n_products,
            ceiling=ceiling,
        )
        table = stages.table_of(centers, scales, self.level_costs, self.levels, fixed)
        return Model(stages.FUZZY_POSTERIORS if self.m else stages.POSTERIORS, table, constants)


def one_hot(codes: np.ndarray, levels: tuple[int, ...]) -> np.ndarray:
    """A flag for each level of each column of codes. A gap raises none."""
    own = np.arange(sum(levels)) - np.repeat(np.cumsum((0, *levels))[:-1], levels)
    return codes[:, np.arange(len(levels)).repeat(levels)] == beside(own, codes)


def per_category(values: np.ndarray, levels: tuple[int, ...]) -> np.ndarray:
    """For each level, the sum of ``values`` over its category, along the last axis."""
    if not levels:
        return values
    return np.add.reduceat(values, np.cumsum((0, *levels[:-1])), axis=-1).repeat(levels, axis=-1)
