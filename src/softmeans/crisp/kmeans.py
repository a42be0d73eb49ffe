"""K-means, with the record of its iterations that the SPSS workflow reports."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from softmeans._backends.places import to_host
from softmeans._engine import driver
from softmeans._engine.method import HARD
from softmeans._validation import (
    as_generator,
    check_centers,
    check_integer,
    check_n_clusters,
    check_number,
)
from softmeans.crisp._centers import EuclideanClusterer, Starts
from softmeans.crisp._lloyd import lloyd
from softmeans.crisp._partition import warn_of_empty_clusters


class KMeans(EuclideanClusterer):
    """K-means (Lloyd 1982): minimises the sum of squared distances to the nearest centre.

    ``n_init`` starts are tried on a sample, and the best is then run on all rows. Unlike
    scikit-learn's ``KMeans``, it takes NaN and reports how the centres moved.

    Parameters
    ----------
    n_clusters, init, n_init, max_iter, tol, random_state, device
        As in ``FuzzyCMeans``. With ``tol=0`` it runs until no label changes.
    classify_only : bool, default=False
        Keep the centres given as ``init``, and only assign the rows to them.

    Attributes
    ----------
    cluster_centers_, initial_centers_ : ndarray of shape (n_clusters, n_features)
    movements_ : ndarray of shape (n_iter_, n_clusters)
        How far each centre moved in each pass.
    labels_, objective_, n_iter_
    """

    _sums_over_rows = True

    def __init__(
        self,
        n_clusters: int = 3,
        *,
        init: str | ArrayLike = "k-means++",
        n_init: int = 10,
        max_iter: int = 300,
        tol: float = 1e-4,
        classify_only: bool = False,
        random_state: Any = None,
        device: str = "auto",
    ) -> None:
        self.n_clusters, self.init, self.n_init = n_clusters, init, n_init
        self.max_iter, self.tol, self.classify_only = max_iter, tol, classify_only
        self.random_state, self.device = random_state, device

    def fit(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the clusters of ``X``, one row per sample. A weight of 2 acts as a repeated row."""
        max_iter = check_integer("max_iter", self.max_iter)
        tol = check_number("tol", self.tol, allow_low=True)
        with self._euclidean(X, sample_weight, reset=True) as space:
            if self.classify_only:
                path = np.array([self._given_centers()])
            else:
                k = check_n_clusters(self.n_clusters, space.rows.shape[0])
                starts = Starts(space.rows, k, as_generator(self.random_state))
                run = lloyd(space, self._start(starts), max_iter, tol * starts.radius)
                run.warn_if_unfinished()
                path = np.array(run.path)
            if isinstance(self.init, str):
                path = path[:, space.size_order(path[-1])]
            self._store(space, path[-1].copy())
            if not self.classify_only:
                in_memory = isinstance(self.labels_, np.ndarray)
                found = self.labels_ if in_memory else np.flatnonzero(space.sizes(path[-1]))
                warn_of_empty_clusters(found, self.n_clusters)
        self.initial_centers_, self.n_iter_ = path[0].copy(), len(path) - 1
        self.movements_ = np.linalg.norm(np.diff(path, axis=0), axis=2)
        return self

    def _given_centers(self) -> np.ndarray:
        if isinstance(self.init, str):
            raise ValueError("Classifying only needs centres to classify by. Give them as init.")
        return check_centers(to_host(self.init), self.n_clusters, self.n_features_in_)

    def _start(self, starts: Starts) -> np.ndarray:
        if not isinstance(self.init, str):
            return self._given_centers()
        n_init, sample = check_integer("n_init", self.n_init), starts.sample
        if n_init == 1 or self.init == "density" or sample.shape[0] <= self.n_clusters:
            return starts.draw(self.init)
        trial = driver.Settings(self.n_clusters, tol=driver.TRIAL_TOL)

        def final_error(centers: np.ndarray) -> float:
            start = centers - sample.origin
            return driver.converge(sample, HARD, start, starts.radius**2, trial).objective

        candidates = [starts.draw(self.init) for _ in range(n_init)]
        return min(candidates, key=final_error)
