"""The sample as a plain cloud of points: no gaps, no grid, no wild rows, few dimensions."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.impute import KNNImputer
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize, scale

from softmeans._pairwise import ANGULAR, directions, scipy_name
from softmeans.selection._discrete import continuous
from softmeans.selection._valleys import MIN_CLUSTER_ROWS

_MAX_DIMENSIONS = 64
_ENOUGH_COMPLETE = 0.25
# A row is wild if its neighbours are this many times farther than nine rows in ten have theirs.
_WILD = 3
# Unless they are this near, for its distance from the middle: then it is in a small, loose group.
_HUDDLED = 0.15
_NEIGHBOURS = 15


class Cloud(NamedTuple):
    """``points`` are centred, with an RMS radius of 1. ``radius`` is that in the data's units.

    ``rows`` and ``neighbours`` are positions in the sample, of each point and its nearest.
    """

    points: np.ndarray
    rows: np.ndarray
    neighbours: np.ndarray
    radius: float


def make_cloud(numbers: Any, metric: Any, rng: np.random.Generator) -> Cloud:
    """The cloud in which the Euclidean distance stands for ``metric``."""
    metric = scipy_name(metric)
    if sparse.issparse(numbers) and min(numbers.shape) > 2 * _MAX_DIMENSIONS:
        rows = np.arange(numbers.shape[0])
        points = _principal(normalize(numbers) if metric in ANGULAR else numbers)
    else:
        points, rows = _filled(numbers.toarray() if sparse.issparse(numbers) else numbers)
        points = _in_metric(continuous(points, rng), metric)
        if min(points.shape) > _MAX_DIMENSIONS or points.shape[1] > len(points):
            points = _principal(points)
    points = points - np.median(points, axis=0)
    if len(points) <= _NEIGHBOURS:
        neighbours = np.tile(rows, (len(rows), 1))
    else:
        search = NearestNeighbors(n_neighbors=_NEIGHBOURS, algorithm="brute").fit(points)
        distances, nearest = search.kneighbors()
        tame = _tame(points, distances[:, MIN_CLUSTER_ROWS - 1])
        points, rows, neighbours = points[tame], rows[tame], rows[nearest[tame]]
    radius = float(np.sqrt(points.var(axis=0).sum()))
    return Cloud((points - points.mean(axis=0)) / (radius or 1), rows, neighbours, radius)


def _tame(points: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Which rows have company. A wild one would take a centre for itself."""
    usual = radii <= _WILD * np.quantile(radii, 0.9)
    return usual | (radii <= _HUDDLED * np.linalg.norm(points, axis=1))


def _filled(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The better-filled rows, with each gap taken from the nearest row that has the value.

    A column's mean would pile the gaps up into a cluster of their own.
    """
    known = np.count_nonzero(~np.isnan(numbers), axis=1)
    rows = np.flatnonzero(known >= min(numbers.shape[1] // 2 + 1, max(np.median(known), 1)))
    complete = known == numbers.shape[1]
    if complete.all():
        return numbers, rows
    # A donor with gaps of its own can look near on the few columns that the two rows share.
    donors = numbers[complete if complete.mean() >= _ENOUGH_COMPLETE else rows]
    return KNNImputer(n_neighbors=1).fit(donors).transform(numbers[rows]), rows


def _in_metric(points: np.ndarray, metric: Any) -> np.ndarray:
    if metric in ANGULAR:
        return directions(points, center=metric == "correlation")
    if metric in ("diagonal", "seuclidean"):
        return scale(points)
    if metric == "mahalanobis":
        axes, lengths, _ = np.linalg.svd(scale(points), full_matrices=False)
        return axes * (lengths > 1e-8 * lengths[0])
    return points


def _principal(points: Any) -> np.ndarray:
    solver = "arpack" if sparse.issparse(points) else "auto"
    count = min(_MAX_DIMENSIONS, *points.shape)
    with np.errstate(invalid="ignore"):
        return PCA(count, svd_solver=solver, random_state=0).fit_transform(points)
