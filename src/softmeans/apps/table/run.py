"""A finished fit, with all that is needed to describe it."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from softmeans.apps.table.assignments import Assignments
from softmeans.apps.table.model import TableModel
from softmeans.apps.table.preparation import Prepared
from softmeans.apps.table.roles import Roles
from softmeans.crisp.anova import Anova, anova
from softmeans.io.tables import Table
from softmeans.selection.number import Selection
from softmeans.validity import silhouette

DESCRIBED_ROWS = 100_000
_SILHOUETTE_ROWS = 2_000
_ANGULAR = ("cosine", "pearson", "correlation")


def cluster_means(vectors: np.ndarray, labels: np.ndarray, n_clusters: int) -> np.ndarray:
    """Those of the first ``n_clusters``, with NaN where a cluster has no value."""
    means = [np.ma.masked_invalid(vectors[labels == j]).mean(0) for j in range(n_clusters)]
    return np.ma.array(means).filled(np.nan)


@dataclass
class Run:
    table: Table
    roles: Roles
    model: TableModel
    prepared: Prepared
    assigned: Assignments
    selection: Selection | None
    # Where the table is a sample, each of its rows' position in the input.
    positions: np.ndarray | None = None

    @property
    def n_clusters(self) -> int:
        return self.assigned.n_clusters

    @functools.cached_property
    def sizes(self) -> np.ndarray:
        """Rows in cluster 0, which is no cluster, then in each of the others."""
        labels = self.prepared.by_row(self.assigned.labels, -1)
        return np.bincount(labels + 1, minlength=self.n_clusters + 1)

    @functools.cached_property
    def first_rows(self) -> np.ndarray:
        """For each sample, the first of its rows in the table."""
        owners, rows = self.prepared.owners, np.empty(len(self.prepared.vectors) + 1, int)
        rows[owners[::-1]] = np.arange(len(owners))[::-1]
        return rows[:-1]

    @functools.cached_property
    def described(self) -> Any:
        """An index of the samples on which statistics and plots are based."""
        n_samples = len(self.prepared.vectors)
        if n_samples <= DESCRIBED_ROWS:
            return slice(None)
        return np.sort(np.random.default_rng(0).choice(n_samples, DESCRIBED_ROWS, replace=False))

    @functools.cached_property
    def vectors(self) -> np.ndarray:
        return self.prepared.vectors[self.described]

    @property
    def labels(self) -> np.ndarray:
        return self.assigned.labels[self.described]

    @functools.cached_property
    def straight(self) -> np.ndarray:
        return self.model.preparation.straightened(self.vectors)

    @functools.cached_property
    def centers(self) -> np.ndarray:
        """The centres as vectors. Where the estimator's are something else, its clusters' means."""
        vectors, labels = self.prepared.vectors, self.assigned.labels
        is_direction = getattr(self.model.estimator, "metric", None) in _ANGULAR
        if self.prepared.samples is vectors and not is_direction:
            return np.asarray(self.model.estimator.cluster_centers_, np.float64)
        return cluster_means(vectors, labels, self.n_clusters)

    @functools.cached_property
    def anova(self) -> Anova:
        """In original units."""
        table = anova(self.straight, self.labels)
        with np.errstate(over="ignore", invalid="ignore"):
            squares = np.square(self.model.preparation.units()[1])
            return table._replace(
                cluster_mean_square=table.cluster_mean_square * squares,
                error_mean_square=table.error_mean_square * squares,
            )

    @functools.cached_property
    def silhouette(self) -> float | None:
        try:
            return silhouette(self.vectors, self.labels, sample_size=_SILHOUETTE_ROWS)
        except ValueError:
            # There is one cluster, or one for each row.
            return None
