"""What the cloud says for and against each number of clusters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from softmeans.selection._partitions import Path, kmeans_path
from softmeans.selection._reference import structureless
from softmeans.selection._valleys import Valleys, find_valleys
from softmeans.validity import jaccard

_REFERENCES = 6
_RESAMPLES = 3
_RESAMPLED_SHARE = 0.7
# An elbow is measured against the gains of this many further clusters.
LOOK_AHEAD = 2


class Evidence(NamedTuple):
    """For one number of clusters. Sums of squared errors are shares of the total."""

    k: int
    sse: float
    elbow: float
    valleys: Valleys
    reference_sse: float = np.nan
    gap: float = np.nan
    gap_error: float = np.nan
    stability: float = np.nan
    kurtosis: float = np.nan
    beyond_kmeans: bool = False  # the valleys are another method's, whose groups k-means misses


def elbow_sharpness(path: Path, k: int) -> float:
    gains = np.maximum(-np.diff(path.sse[k - 2 : k + LOOK_AHEAD]), 1e-12 * path.sse[0])
    return float(gains[0] / gains[1:].max())


def first_look(points: np.ndarray, path: Path, k: int) -> Evidence:
    """The quick part of the evidence: the elbow and the valleys."""
    valleys = find_valleys(points, path.labels(points, k), k)
    return Evidence(k, path.sse[k - 1] / path.sse[0], elbow_sharpness(path, k), valleys)


def completed(
    evidence: Sequence[Evidence], points: np.ndarray, path: Path, rng: np.random.Generator
) -> list[Evidence]:
    """``evidence`` with its slow part, for which other data sets are clustered."""
    top, size = evidence[-1].k, int(np.ceil(_RESAMPLED_SHARE * len(points)))
    draws = structureless(points, _REFERENCES, rng)
    references = np.array([kmeans_path(draw, top, rng).sse for draw in draws]) / path.sse[0]
    references = np.log(np.maximum(references, 1e-12))
    resamples = [kmeans_path(rng.permutation(points)[:size], top, rng) for _ in range(_RESAMPLES)]

    def complete(entry: Evidence) -> Evidence:
        logs, labels = references[:, entry.k - 1], path.labels(points, entry.k)
        agreements = [jaccard(labels, other.labels(points, entry.k)).mean() for other in resamples]
        return entry._replace(
            reference_sse=np.exp(logs.mean()),
            gap=logs.mean() - np.log(max(entry.sse, 1e-12)),
            gap_error=logs.std(ddof=1),
            stability=np.mean(agreements),
            kurtosis=_excess_kurtosis(points - path.centers[entry.k - 1][labels]),
        )

    return [complete(entry) for entry in evidence]


def _excess_kurtosis(residuals: np.ndarray) -> float:
    """Mardia's (1970), per dimension: 0 for normal clusters, and -1.2 for boxes at any angle."""
    variances, axes = np.linalg.eigh(residuals.T @ residuals / len(residuals))
    used = variances > 1e-9 * variances[-1]
    n, d = len(residuals), max(used.sum(), 1)
    squares = np.square(residuals @ axes[:, used]) @ (1 / variances[used])
    return float(np.square(squares).mean() / d - (d + 2) * (n - 1) / (n + 1))
