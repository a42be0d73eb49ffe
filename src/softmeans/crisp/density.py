"""Density-optimised k-means."""

import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from softmeans._backends.arrays import ArrayRows
from softmeans._engine import density
from softmeans._engine.survey import survey
from softmeans._validation import check_integer, check_n_clusters, check_number
from softmeans.crisp._centers import EuclideanClusterer
from softmeans.crisp._lloyd import lloyd
from softmeans.crisp._partition import warn_of_empty_clusters
from softmeans.crisp._spaces import Euclidean


class DensityKMeans(EuclideanClusterer):
    """K-means that starts among the dense rows and leaves isolated ones out of the means.

    Prefer it to k-means when stray rows would claim a centre or drag one away. A row's radius is
    its mean distance to its q nearest others, q being sqrt(n) held between 2 and 20. With Q1 and
    Q3 the quartiles of the radii, a row is core up to Q3, isolated beyond Q3 + 3 (Q3 - Q1), and
    low-density between. A real cluster much smaller than q can be taken for isolated rows.

    Nothing is random. Beyond 5,000 rows, radii are measured to a fixed sample, so time and memory
    are linear. The method is reconstructed from the abstract of Yang, He and Li (2021); the
    thresholds are ours.

    Parameters
    ----------
    n_clusters, max_iter, tol
        As in ``FuzzyCMeans``. With ``tol=0`` it runs until no label changes.
    random_state : ignored

    Attributes
    ----------
    density_classes_ : ndarray of shape (n_samples,)
        0 for a core row, 1 for a low-density one and 2 for an isolated one.
    isolated_ : Boolean ndarray of shape (n_samples,)
        Isolated rows still get the label of their nearest centre, and count in ``objective_``.
    cluster_centers_, labels_, objective_, n_iter_

    Examples
    --------
    >>> X = [[0], [1], [2], [10], [11], [12], [13], [500]]
    >>> DensityKMeans(2).fit(X).cluster_centers_.tolist()
    [[11.5], [1.0]]
    """

    def __init__(
        self,
        n_clusters: int = 3,
        *,
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: Any = None,
    ) -> None:
        self.n_clusters, self.max_iter, self.tol = n_clusters, max_iter, tol
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the clusters of ``X``, one row per sample. A weight of 2 acts as a repeated row."""
        max_iter = check_integer("max_iter", self.max_iter)
        tol = check_number("tol", self.tol, allow_low=True)
        with self._euclidean(X, sample_weight, reset=True) as space:
            k = check_n_clusters(self.n_clusters, space.rows.shape[0])
            # The survey moves the origin to the median, which then stands in for missing values.
            rows = copy.copy(space.rows)
            survey(rows, k)
            sample, radii = density.usable_rows(_written_out(rows))
            limits = density.density_limits(radii)
            classes = np.searchsorted(limits, _radii(rows, sample, radii)).astype(np.int8)
            self.density_classes_, self.isolated_ = classes, classes == density.ISOLATED

            start = density.spread_over_core(sample, radii, k) + rows.origin
            radius = np.sqrt(sample.points(radii <= limits[1]).var(axis=0).sum())
            kept = copy.copy(space.rows)
            kept.weights = space.weights * ~self.isolated_
            run = lloyd(Euclidean(kept), start, max_iter, tol * radius)
            self._store(space, run.centers[space.size_order(run.centers)])
        self.n_iter_ = run.n_passes
        run.warn_if_unfinished()
        warn_of_empty_clusters(self.labels_, k)
        return self


def _written_out(rows: ArrayRows) -> ArrayRows:
    """Whole weights as repeated rows, since the radii count neighbours and not their weights."""
    weights = rows.weights
    if weights is None or weights.sum() > density.SAMPLE_ROWS or (weights % 1).any():
        return rows
    repeated = rows.subset(np.repeat(np.arange(len(weights)), weights.astype(np.intp)))
    repeated.weights = None
    return repeated


def _radii(rows: ArrayRows, sample: ArrayRows, sample_radii: np.ndarray) -> np.ndarray:
    """Each row leaves out its nearest in the sample, which for a sampled row is itself."""
    if rows.weights is None and sample.shape == rows.shape:
        return sample_radii
    radii, count = np.full(rows.shape[0], np.inf), density.neighbour_count(sample.shape[0])
    seen = ~np.isnan(rows.X).all(axis=1) if rows.gaps else slice(None)
    radii[seen] = density.neighbour_radii(rows.subset(seen), sample, count, own=True)
    return radii
