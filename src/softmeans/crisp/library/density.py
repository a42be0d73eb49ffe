"""DBSCAN and OPTICS, which find their own number of clusters."""

import math
from dataclasses import field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import cluster

from softmeans._backends.sampling import choose
from softmeans._methods.base import parameters
from softmeans._methods.crisp.rounding import rounding_steps, unrounded
from softmeans._pairwise import (
    MAX_PAIRWISE_ROWS,
    check_pairwise_size,
    distances,
    scipy_name,
)
from softmeans._validation import check_integer, check_number
from softmeans.crisp._exemplars import ExemplarClusterer

_DBSCAN_ROWS = 10_000
_PROBE_ROWS = 100
_STEEPNESSES = (0.1, 0.05, 0.15, 0.2, 0.3)
# Under these a rounded value may be spread over its step. Others ask if it is 0, or equals another.
_BY_DIFFERENCES = (
    *("euclidean", "sqeuclidean", "seuclidean", "mahalanobis"),
    *("cityblock", "chebyshev", "minkowski", "gower"),
)


@parameters
class _Reachable(ExemplarClusterer):
    """Fits on some of the rows. Every row then goes with its nearest exemplar within ``eps_``."""

    min_samples: int | None = None

    @property
    def _reach(self) -> float:
        return self.eps_  # type: ignore[attr-defined]

    def _training_rows(self, X: ArrayLike) -> np.ndarray:
        if self._precomputed:
            raise ValueError("For metric='precomputed', use scikit-learn's own DBSCAN or OPTICS.")
        return self._rows(X, reset=True)

    def _min_samples(self, n_rows: int) -> int:
        """2 ln n: as n grows, chance gaps widen, and more neighbours are needed to bridge them.

        Along a single column there is no way round a gap, so that takes the root of n.
        """
        if self.min_samples is not None:
            return check_integer("min_samples", self.min_samples)
        count = max(2 * math.log(n_rows), math.sqrt(n_rows) if self.n_features_in_ == 1 else 0, 2)
        return min(round(count), max(n_rows // 3, 2), n_rows)

    def _unrounded(self, X: np.ndarray) -> tuple[np.ndarray, float]:
        """The rows with rounded values spread out, and the distance across the longest step."""
        if scipy_name(self.metric) not in _BY_DIFFERENCES:
            return X, 0.0
        steps = rounding_steps(X)
        steps[self.categorical_ if self._mixed else []] = 0
        longest = np.where(np.arange(len(steps)) == steps.argmax(), steps, 0)[None]
        length = distances(longest, 0 * longest, self.metric, **self.metric_params_)
        return unrounded(X, steps), float(length[0, 0])

    def _label_all(self, X: np.ndarray, exemplars: np.ndarray, labels: np.ndarray) -> None:
        self.exemplars_, self.exemplar_labels_ = X[exemplars], labels
        self._store(X, self._nearest_labels(X), exemplars)
        self.n_clusters_ = len(self.cluster_centers_)


@parameters
class DBSCAN(_Reachable):
    """scikit-learn's ``DBSCAN``. A border row goes with its nearest core row.

    By default ``min_samples`` is 2 ln n, and ``eps`` is Tukey's fence, Q3 + 1.5 (Q3 - Q1), on the
    distances within which rows have that many neighbours. Without ``eps``, more than 10,000 rows
    are clustered through a sample of that size, and rounded values are spread over their step.
    """

    eps: float | None = field(default=None, kw_only=False)

    def fit(self, X: ArrayLike, y: None = None) -> Self:  # type: ignore[override]
        """Find the connected dense regions of ``X``. Other rows get the label -1."""
        X = self._training_rows(X)
        sample = choose(len(X), _DBSCAN_ROWS if self.eps is None else len(X))
        self.min_samples_ = self._min_samples(len(sample))
        if self.eps is None:
            points, step = self._unrounded(X[sample])
            among = self._among(points)
            lower, upper = np.quantile(among.radii(self.min_samples_), [0.25, 0.75])
            # A radius varies as the density's inverse in one column, and as a root of it in more.
            eps = _inclusive(upper + (3 if X.shape[1] == 1 else 1.5) * (upper - lower))
            self.eps_ = max(eps, _inclusive(step))
        else:
            among = self._among(X)
            self.eps_ = eps = self._given_eps(X)
        cores, labels = among.dbscan(eps, self.min_samples_)
        self._label_all(X, sample[cores], labels)
        return self

    def _given_eps(self, X: np.ndarray) -> float:
        eps, probes = check_number("eps", self.eps), X[choose(len(X), _PROBE_ROWS)]
        among = X[choose(len(X), _DBSCAN_ROWS)]
        share = (distances(probes, among, self.metric, **self.metric_params_) <= eps).mean()
        if (share - 1 / len(among)) * len(X) ** 2 > MAX_PAIRWISE_ROWS**2:
            raise ValueError(
                f"At eps={eps:g} about {share:.0%} of all pairs of rows are neighbours, which "
                f"needs {8e-9 * share * len(X) ** 2:,.1f} GB. Lower eps, or leave it to be chosen."
            )
        return eps


@parameters
class OPTICS(_Reachable):
    """OPTICS with scikit-learn's ``cluster_optics_xi``, for clusters of unequal density.

    By default ``min_samples`` is 2 ln n, a cluster holds at least 5% of the rows, and ``xi``
    is the one from 0.05 to 0.3 that finds clusters and leaves the least noise. It takes quadratic
    time, so more than ``sample_size`` rows are clustered through a sample.
    """

    xi: float | None = None
    min_cluster_share: float = 0.05
    sample_size: int = 2000

    def fit(self, X: ArrayLike, y: None = None) -> Self:  # type: ignore[override]
        """Find the valleys in the reachability of the rows of ``X``. Others get the label -1."""
        X = self._training_rows(X)
        sample = choose(len(X), check_integer("sample_size", self.sample_size, minimum=2))
        if len(X) < 2:
            raise ValueError("OPTICS needs at least two rows, but X has one sample.")
        self.min_samples_ = self._min_samples(len(sample))
        if self.min_samples_ > len(sample):
            raise ValueError(
                f"min_samples={self.min_samples_} is more than the {len(sample)} rows."
            )
        share = check_number("min_cluster_share", self.min_cluster_share, high=1)
        check_pairwise_size(len(sample), "OPTICS", "a smaller sample_size")
        sizes = {
            "min_samples": max(self.min_samples_, 2),
            "min_cluster_size": max(self.min_samples_, int(share * len(sample)), 2),
        }
        points, step = self._unrounded(X[sample])
        pairs = self._all_distances(points)
        cores, plot = reachability_plot(pairs, sizes["min_samples"])
        # Equal rows have a reachability of 0, which scikit-learn divides by.
        with np.errstate(divide="ignore", invalid="ignore"):
            choices = _STEEPNESSES if self.xi is None else [check_number("xi", self.xi, high=1)]
            found = {xi: cluster.cluster_optics_xi(xi=xi, **plot, **sizes)[0] for xi in choices}
        # Too low a steepness finds only the floors of the valleys, and too high a one misses some.
        self.xi_ = min(
            found, key=lambda xi: (found[xi].max() < 1, round((found[xi] < 0).mean(), 1))
        )
        labels = _without_strays(found[self.xi_], pairs, cores - step)
        self.eps_ = _inclusive(cores[labels >= 0].max(initial=step))
        self._label_all(X, sample, labels)
        return self


def reachability_plot(pairs: np.ndarray, min_samples: int) -> tuple[np.ndarray, dict[str, Any]]:
    """The core distances, and the walk of Ankerst et al. (1999) as scikit-learn names its parts.

    scikit-learn's own walk checks the whole matrix again at every step.
    """
    n_rows = len(pairs)
    cores = np.array([np.partition(row, min_samples - 1)[min_samples - 1] for row in pairs])
    reach, predecessor = np.full(n_rows, np.inf), np.full(n_rows, -1)
    waiting, ordering = np.arange(n_rows), np.empty(n_rows, int)
    for step in range(n_rows):
        row = ordering[step] = waiting[reach[waiting].argmin()]
        waiting = waiting[waiting != row]
        offered = np.maximum(pairs[row, waiting], cores[row])
        nearer = offered < reach[waiting]
        reach[waiting[nearer]], predecessor[waiting[nearer]] = offered[nearer], row
    return cores, {"reachability": reach, "predecessor": predecessor, "ordering": ordering}


def _inclusive(radius: float) -> float:
    """On a lattice many distances equal a radius, and rounding must not decide which count."""
    return float(radius) * (1 + 1e-6) or 1e-9


def _without_strays(labels: np.ndarray, pairs: np.ndarray, cores: np.ndarray) -> np.ndarray:
    """The walk leaves a valley by a far row as readily as by a near one, and counts either in.

    A stray's core distance is past Tukey's outer fence for its cluster, and is also over twice
    the usual distance between two members.
    """
    labels = labels.copy()
    for members in (np.flatnonzero(labels == j) for j in range(labels.max() + 1)):
        lower, upper = np.quantile(cores[members], [0.25, 0.75])
        some = members[choose(len(members), _PROBE_ROWS)]
        limit = max(upper + 3 * (upper - lower), 2 * np.median(pairs[np.ix_(some, some)]))
        labels[members[cores[members] > limit]] = -1
    return labels
