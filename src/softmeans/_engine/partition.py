"""Sums, means and numbering for rows that already have labels. A label of -1 counts nowhere."""

import functools
from typing import NamedTuple

import numpy as np

from softmeans._backends.arrays import ArrayRows, split_rows
from softmeans._kernels.centers import fill_neighbours
from softmeans._kernels.compiler import compiled_in_place
from softmeans.exceptions import warn


def skew_direction(n_features: int) -> np.ndarray:
    """A fixed direction along which different rows all but never tie."""
    return 1 / np.sqrt(np.arange(n_features) + np.pi)


def order_by_size(sizes: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """Clusters from the largest to the smallest, so that equal solutions are numbered alike.

    Ties go by position along a skew direction, which symmetric layouts do not tie on.
    """
    direction = skew_direction(centers.shape[1])
    return np.lexsort((np.einsum("kd,d->k", centers, direction), -sizes))


def nearest_others(centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each centre's nearest other, and the squared distance to it."""
    neighbours, gaps = np.empty(k := len(centers), np.intp), np.empty(k)
    fill_neighbours(np.ascontiguousarray(centers.T, np.float64), neighbours, gaps, np.empty(k))
    return neighbours, gaps


def cluster_sizes(labels: np.ndarray, k: int, weights: np.ndarray | None = None) -> np.ndarray:
    return np.bincount(labels + 1, weights, k + 1)[1:]


def cluster_means(rows: ArrayRows, labels: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Weighted means of the observed values, NaN where there are none, and their weights."""
    sums, weights = cluster_sums(rows, labels, k)
    return np.divide(sums, weights, out=np.full_like(sums, np.nan), where=weights > 0), weights


def cluster_sums(rows: ArrayRows, labels: np.ndarray, k: int) -> np.ndarray:
    """For each cluster and feature, the weighted sum of the observed values, then their weight."""

    def add_up(block: slice) -> np.ndarray:
        part, totals = rows.subset(block), np.zeros((2, k, rows.shape[1]))
        values = np.ascontiguousarray(part.X, np.float64)
        _add_rows(values, labels[block].astype(np.int32, copy=False), part.row_weights(), *totals)
        return totals

    return functools.reduce(np.add, rows.workers.map(add_up, split_rows(*rows.shape)))


def squared_errors(rows: ArrayRows, labels: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """Each cluster's weighted sum of squared deviations from its centre, per feature."""
    errors = np.zeros(centers.shape)
    for block in split_rows(*rows.shape):
        part = rows.subset(block)
        part = ArrayRows(np.square(part.X - centers[labels[block]]), part.weights)
        errors += np.nan_to_num(np.multiply(*cluster_means(part, labels[block], len(centers))))
    return errors


class Summary(NamedTuple):
    """Labels that count from the largest cluster without holes, means, and the squared error."""

    labels: np.ndarray
    centers: np.ndarray
    objective: float


def summarise(rows: ArrayRows, labels: np.ndarray) -> Summary:
    k = max(labels.max() + 1, 1)
    means, sizes = cluster_means(rows, labels, k)[0], cluster_sizes(labels, k, rows.weights)
    order = order_by_size(sizes, means)[: np.count_nonzero(sizes)]
    error = float(squared_errors(rows, labels, means).sum())
    return Summary(relabelled(labels, order, k), means[order], error)


def relabelled(labels: np.ndarray, order: np.ndarray, k: int) -> np.ndarray:
    """Cluster ``order[j]`` becomes cluster j, and any that is left out becomes -1."""
    ranks = np.full(k + 1, -1, np.int32)
    ranks[order] = np.arange(len(order))
    return ranks.take(labels)


def cut(linkage: np.ndarray, n_clusters: int) -> np.ndarray:
    """The labels after all but ``n_clusters - 1`` merges, whether or not their heights rise."""
    n_rows = len(linkage) + 1
    merges, roots = linkage[: n_rows - n_clusters, :2].astype(np.intp), np.arange(2 * n_rows - 1)
    roots[merges] = n_rows + np.arange(len(merges))[:, None]
    for _ in range(n_rows.bit_length()):
        roots = roots[roots]
    return np.unique(roots[:n_rows], return_inverse=True)[1].astype(np.int32)


def warn_of_empty_clusters(sizes: np.ndarray) -> None:
    if not sizes.all():
        warn(
            f"Only {np.count_nonzero(sizes)} of the n_clusters={len(sizes)} clusters have rows, "
            "since X has too few distinct rows. Ask for fewer clusters."
        )


@compiled_in_place
def _add_rows(
    X: np.ndarray, labels: np.ndarray, weights: np.ndarray, sums: np.ndarray, totals: np.ndarray
) -> None:
    for i in range(len(X)):
        label, weight = labels[i], weights[i]
        if label >= 0 and weight > 0:
            for f in range(X.shape[1]):
                value = X[i, f]
                sums[label, f] += weight * value if value == value else 0.0
                totals[label, f] += weight if value == value else 0.0
