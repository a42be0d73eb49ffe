"""What the methods that find their own number of clusters share."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.rows import Rows
from softmeans._engine import driver, starts
from softmeans._engine.survey import Survey, survey
from softmeans._validation import as_generator, check_integer, check_number
from softmeans.fuzzy._base import BaseCMeans


class BaseMerging(BaseCMeans):
    """Starts with too many clusters and merges them on a sample, then fits the rest to all rows."""

    init = "k-means++"
    max_clusters: int
    path_: list[dict[str, Any]]

    def _merge(
        self, sample: ArrayRows, facts: Survey, seeds: np.ndarray, settings: driver.Settings
    ) -> tuple[float, np.ndarray]:
        """Set ``path_``, and return the fuzzifier and the state to keep."""
        raise NotImplementedError

    def _survey(self, rows: Rows) -> Survey:
        return survey(rows, self.max_clusters)

    def fit(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the clusters of ``X``, and their number. A weight of 2 acts as a repeated row."""
        self._check_parameters()
        rng, most = (
            as_generator(self.random_state),
            check_integer("max_clusters", self.max_clusters),
        )
        max_iter = check_integer("max_iter", self.max_iter)
        tol = check_number("tol", self.tol, allow_low=True)
        with self._open(X, sample_weight, reset=True) as rows:
            facts = self._survey(rows)
            sample = starts.covering_sample(rows, facts, most, rng)
            seeds = starts.greedy_seeds(sample, most, rng)
            settings = driver.Settings(len(seeds), max_iter=max_iter, tol=tol)
            m, state = self._merge(sample, facts, seeds, settings)
            run = driver.converge(
                rows, self._method_to_fit(m, facts), state, facts.spread, settings
            )
            self.n_clusters_ = len(state)
            self._finish(rows, rows, driver.Fit(run, m, False, len(state)))
        if not run.converged:
            message = f"The centres were still moving after max_iter={max_iter} passes. Raise it."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self


def path_entry(sample: ArrayRows, state: np.ndarray, **figures: float) -> dict[str, Any]:
    centers = state[:, : sample.shape[1]] + sample.origin
    return {"n_clusters": len(state), **figures, "centers": centers}


def merged(state: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """One row of the state for each group: the weighted mean of its rows."""
    shares = (groups == np.unique(groups)[:, None]) * np.maximum(weights.mean(axis=1), 1e-300)
    return shares / shares.sum(axis=1, keepdims=True) @ state
