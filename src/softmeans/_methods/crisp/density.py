"""Density-optimised k-means."""

from dataclasses import field
from typing import Any

import numpy as np

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.rows import Rows
from softmeans._engine import density
from softmeans._engine.counts import weight_of_a_row
from softmeans._engine.driver import Settings, converge
from softmeans._engine.lloyd import LLOYD
from softmeans._engine.partition import warn_of_empty_clusters
from softmeans._engine.survey import survey
from softmeans._methods.base import CenterMethod, Fitted, parameters
from softmeans._validation import check_integer, check_n_clusters, check_number


@parameters
class DensityKMeans(CenterMethod):
    n_clusters: int = field(default=3, kw_only=False)
    max_iter: int = 300
    tol: float = 1e-4
    random_state: Any = None

    def _learn(self, given: Rows) -> Fitted:
        k = check_n_clusters(self.n_clusters, given.shape[0])
        max_iter = check_integer("max_iter", self.max_iter)
        settings = Settings(k, max_iter=max_iter, tol=check_number("tol", self.tol, allow_low=True))
        # The survey moves the origin to the median, which then stands in for missing values.
        rows: Any = survey(given.astype(np.float64), k).rows
        sample, radii = density.usable_rows(_written_out(rows))
        limits = density.density_limits(radii)
        classes = np.searchsorted(limits, _radii(rows, sample, radii)).astype(np.int8)
        isolated = classes == density.ISOLATED

        start = density.spread_over_core(sample, radii, k)
        spread = sample.points(radii <= limits[1]).var(axis=0).sum()
        run = converge(
            rows.weighted(rows.row_weights() * ~isolated), LLOYD, start, spread, settings
        )
        fitted = Fitted(density_classes_=classes, isolated_=isolated, n_iter_=run.n_passes)
        centers = run.state + rows.origin
        self._conclude(rows, fitted, {"cluster_centers_": centers}, centers)
        run.warn_if_unfinished()
        warn_of_empty_clusters(fitted._sizes)
        return fitted


def _written_out(rows: ArrayRows) -> ArrayRows:
    """Whole weights as repeated rows, since the radii count neighbours and not their weights."""
    if rows.weights is None:
        return rows
    weights = (rows.weights / weight_of_a_row(rows.weights)).round(6)
    if weights.sum() > density.SAMPLE_ROWS or (weights % 1).any():
        return rows
    return rows.subset(np.repeat(np.arange(len(weights)), weights.astype(np.intp))).weighted(None)


def _radii(rows: ArrayRows, sample: ArrayRows, sample_radii: np.ndarray) -> np.ndarray:
    """Each row leaves out its nearest in the sample, which for a sampled row is itself."""
    if rows.weights is None and sample.shape == rows.shape:
        return sample_radii
    radii = np.full(rows.shape[0], np.inf)
    seen = ~np.isnan(rows.X).all(axis=1) if rows.gaps else slice(None)
    radii[seen] = density.neighbour_radii(rows.subset(seen), sample)
    return radii
