"""Indices of hard labels, through scikit-learn. They leave out noise, and take gaps."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn import metrics

from softmeans._validation import as_generator, check_integer
from softmeans.validity._inputs import check_data, check_labels, check_memberships, is_assigned

SILHOUETTE_ROWS = 5000


def silhouette(
    X: ArrayLike, labels: ArrayLike, *, sample_size: int = SILHOUETTE_ROWS, random_state: Any = 0
) -> float:
    """How much nearer rows are to their own cluster than to the next, from -1 to 1.

    High is good (Rousseeuw 1987). Past ``sample_size`` rows it uses a seeded sample of that many.
    """
    return float(silhouettes(X, labels, sample_size, random_state)[1].mean())


def fuzzy_silhouette(
    X: ArrayLike,
    memberships: ArrayLike,
    *,
    sample_size: int = SILHOUETTE_ROWS,
    random_state: Any = 0,
) -> float:
    """The silhouette, weighing each row by its largest membership minus its second largest.

    High is good (Campello and Hruschka 2006). It samples as ``silhouette`` does.
    """
    u = check_memberships(memberships)
    labels = u.argmax(axis=1)
    if labels.min() == labels.max():
        return 0.0
    chosen, widths = silhouettes(X, labels, sample_size, random_state)
    return weigh_by_certainty(widths, u[chosen])


def calinski_harabasz(X: ArrayLike, labels: ArrayLike) -> float:
    """The variance between clusters over that within (Calinski and Harabasz 1974). High is good."""
    return float(metrics.calinski_harabasz_score(*_complete_rows(X, labels)))


def davies_bouldin(X: ArrayLike, labels: ArrayLike) -> float:
    """The mean likeness of each cluster to its nearest (Davies and Bouldin 1979). Low is good."""
    return float(metrics.davies_bouldin_score(*_complete_rows(X, labels)))


def silhouettes(
    X: ArrayLike, labels: ArrayLike, sample_size: int, random_state: Any
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the sampled rows, and the silhouette of each."""
    labels = check_labels(labels)
    data, chosen = check_data(X, len(labels)), np.flatnonzero(is_assigned(labels))
    if len(chosen) > check_integer("sample_size", sample_size, minimum=3):
        sample = as_generator(random_state).choice(chosen, sample_size, replace=False)
        # Were a small cluster missed, its neighbours would be compared with a farther one.
        firsts = chosen[np.unique(labels[chosen], return_index=True)[1]]
        chosen = np.union1d(sample, firsts[~np.isin(labels[firsts], labels[sample])])
    return chosen, metrics.silhouette_samples(*_complete_rows(data[chosen], labels[chosen], True))


def weigh_by_certainty(widths: np.ndarray, memberships: np.ndarray) -> float:
    second, first = np.sort(memberships, axis=1)[:, -2:].T
    margins = first - second
    return float(np.average(widths, weights=margins)) if margins.any() else 0.0


def _complete_rows(
    X: ArrayLike, labels: ArrayLike, keep_sparse: bool = False
) -> tuple[Any, np.ndarray]:
    """The rows that are in a cluster, with their cluster's mean in each gap."""
    labels = check_labels(labels)
    data, assigned = check_data(X, len(labels)), is_assigned(labels)
    if not assigned.all():
        data, labels = data[assigned], labels[assigned]
    names, codes = np.unique(labels, return_inverse=True)
    if not 2 <= len(names) < len(labels):
        raise ValueError(
            f"An index needs at least 2 clusters and more rows than clusters, but there are "
            f"{len(names)} among {len(labels)} rows."
        )
    if sparse.issparse(data):
        return data if keep_sparse else data.toarray(), codes
    gaps = np.isnan(data)
    if not gaps.any():
        return data, codes
    members = sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))
    data = np.where(gaps, 0, data)
    sums, counts = members @ data, members @ ~gaps
    overall = sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    means = np.where(counts > 0, sums / np.maximum(counts, 1), overall)
    rows, columns = gaps.nonzero()
    data[rows, columns] = means[codes[rows], columns]
    return data, codes
