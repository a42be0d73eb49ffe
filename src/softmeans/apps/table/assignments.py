"""What a fitted estimator says about each sample, and the columns that it adds to a table."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from softmeans.apps.table.preparation import Prepared

# Past this many crisp clusters, columns of ones and zeros would only fill the disk.
_MAX_INDICATORS = 100
_BLOCK_CELLS = 1 << 20


class Assignments(NamedTuple):
    """``labels`` count from 0, with -1 for noise. ``degrees`` are samples by clusters, by name."""

    labels: np.ndarray
    distances: np.ndarray
    degrees: dict[str, np.ndarray]
    n_clusters: int

    @property
    def memberships(self) -> np.ndarray | None:
        """None for a crisp method."""
        return self.degrees.get("membership")

    def columns(self, prepared: Prepared) -> pl.DataFrame:
        """One row for each of the table's rows. Clusters count from 1, and 0 is unassigned."""
        degrees = self.degrees
        if self.memberships is None and self.n_clusters <= _MAX_INDICATORS:
            indicators = self.labels[:, None] == np.arange(self.n_clusters)
            degrees = {"membership": indicators.astype(np.float32)} | degrees
        numbers = {"distance": self.distances} | {
            f"{name}_{cluster}": column
            for name, matrix in degrees.items()
            for cluster, column in enumerate(matrix.T, 1)
        }
        columns = {name: prepared.by_row(column, np.nan) for name, column in numbers.items()}
        clusters = prepared.by_row(self.labels, -1).astype(np.int64) + 1
        return pl.DataFrame({"cluster": clusters} | columns, nan_to_null=True)


def assign(estimator: Any, samples: np.ndarray, labels: np.ndarray | None = None) -> Assignments:
    """Apply ``estimator`` block by block. ``labels`` stand in for its ``predict``."""
    n_samples, k = len(samples), len(estimator.cluster_centers_)
    methods = {"membership": "predict_proba", "typicality": "typicality"}
    degrees = {
        name: np.empty((n_samples, k), np.float32, order="F")
        for name, method in methods.items()
        if hasattr(estimator, method)
    }
    if labels is None:
        labels = estimator.predict(samples) if n_samples else np.empty(0, int)
    distances = np.empty(n_samples)
    size = max(_BLOCK_CELLS // max(k, 1), 1)
    for start in range(0, n_samples, size):
        block = slice(start, start + size)
        distances[block] = _distances(estimator, samples[block], labels[block])
        for name, matrix in degrees.items():
            matrix[block] = getattr(estimator, methods[name])(samples[block])
    return Assignments(labels, distances, degrees, k)


def _distances(estimator: Any, samples: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """From each sample to its own centre, by the method's own measure if it has one."""
    if labels.max() < 0:
        return np.full(len(labels), np.nan)
    if hasattr(estimator, "transform"):
        own = np.asarray(estimator.transform(samples))[np.arange(len(labels)), labels]
    else:
        own = np.linalg.norm(samples - estimator.cluster_centers_[labels], axis=1)
    return np.where(labels < 0, np.nan, own)
