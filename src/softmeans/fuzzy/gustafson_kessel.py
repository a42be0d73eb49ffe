"""Gustafson-Kessel clustering."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.rows import Model, Rows, Sums
from softmeans._backends.threads import one_blas_thread
from softmeans._engine.method import Method
from softmeans._engine.starts import random_rows
from softmeans._engine.survey import Survey
from softmeans._kernels.constants import Constants
from softmeans._kernels.distances import WHITENED
from softmeans._kernels.fused import Stages
from softmeans._kernels.statistics import SECOND_MOMENTS
from softmeans.fuzzy._base import BaseCMeans

_MAX_FEATURES = 256
# No axis of a cluster is shorter than this share of its longest, in variance.
_SMALLEST_EIGENVALUE = 1e-8
# A start from nearly even memberships has its centres this far from the mean toward random rows.
_NEAR_THE_MEAN = 0.01


def unit_volume_whitening(covariances: np.ndarray) -> np.ndarray:
    """For each covariance C, the lower triangular L with L'L = det(C)^(1/p) inv(C)."""
    values, vectors = np.linalg.eigh(covariances)
    largest = values[:, -1:]
    values = np.maximum(values / np.where(largest > 0, largest, 1), _SMALLEST_EIGENVALUE)
    values /= np.exp(np.log(values).mean(axis=1, keepdims=True))
    # Cholesky gives LL'. Reversing the features before and after turns that into L'L.
    reverse = vectors[:, ::-1]
    factors = np.linalg.cholesky((reverse / values[:, None]) @ reverse.mT)
    return factors.mT[:, ::-1, ::-1]


class AdaptiveNorms(Method):
    """The state is each cluster's centre, then its flattened covariance."""

    def __init__(self, m: float, n_features: int, spread: float = 1.0) -> None:
        stages = Stages(distance=WHITENED, statistics=SECOND_MOMENTS)
        super().__init__(stages, Constants.of(m), "extrapolation")
        self._p, self._spread = n_features, spread
        self._lower = np.tril_indices(n_features)

    def begin(self, rows: Rows, centers: np.ndarray) -> np.ndarray:
        sphere = np.eye(self._p).ravel() * self._spread / self._p
        return np.hstack([centers, np.tile(sphere, (len(centers), 1))])

    def rivals(self, sample: ArrayRows, k: int, rng: np.random.Generator) -> list[np.ndarray]:
        """Long parallel clusters defeat a k-means start, but not one from the overall shape."""
        overall = self.step(sample, self.begin(sample, np.zeros((1, self._p)))).state
        state = np.tile(overall, (k, 1))
        state[:, : self._p] += _NEAR_THE_MEAN * (random_rows(sample, k, rng) - state[:, : self._p])
        return [state]

    def model(self, state: np.ndarray) -> Model:
        k, p = len(state), self._p
        table = np.zeros((k, 1 + -(-p // 4) * 4, p))
        table[:, 0] = state[:, :p]
        with one_blas_thread():
            table[:, 1 : p + 1] = unit_volume_whitening(state[:, p:].reshape(k, p, p))
        return super().model(table.reshape(k, -1))

    def update(self, state: np.ndarray, sums: Sums) -> np.ndarray:
        alive = sums.weights > 0
        centers, products = np.hsplit(sums.terms / np.where(alive, sums.weights, 1), [self._p])
        a, b = self._lower
        spreads = products - centers[:, a] * centers[:, b]
        # For a cluster of equal rows, that difference is rounding and has no shape.
        spreads[spreads[:, a == b].sum(axis=1) <= 1e-13 * products[:, a == b].sum(axis=1)] = 0
        covariances = np.empty((len(state), self._p, self._p))
        covariances[:, a, b] = covariances[:, b, a] = spreads
        return np.where(alive, np.hstack([centers, covariances.reshape(len(state), -1)]), state)

    def movement(self, old: np.ndarray, new: np.ndarray) -> float:
        """Shapes can change while the centres rest, so their relative change counts too."""
        p = self._p
        sizes = np.abs(new[:, p:]).max(axis=1, keepdims=True) + np.abs(old[:, p:]).max(1)[:, None]
        sizes[sizes == 0] = 1
        reshaped = super().movement(old[:, p:] / sizes, new[:, p:] / sizes)
        return max(super().movement(old[:, :p], new[:, :p]), reshaped * self._spread)


class GustafsonKessel(BaseCMeans):
    """Gustafson-Kessel: fuzzy c-means in which each cluster learns its own ellipsoid.

    It minimises the sum of ``u^m d``, where ``d`` is the Mahalanobis distance under the cluster's
    fuzzy covariance, scaled to unit volume. Choose it for elongated or tilted clusters, given many
    more rows than features. A pass takes time in proportion to rows x clusters x features^2. It
    takes at most 256 features, works in float64, and refuses NaN.

    Attributes
    ----------
    covariances_ : array of shape (n_clusters, n_features, n_features)
        The fuzzy covariance of each cluster.

    Notes
    -----
    The other parameters and attributes are those of :class:`FuzzyCMeans`.
    Each random start also has a twin from nearly even memberships.

    References
    ----------
    Gustafson and Kessel (1979), with the eigenvalue floor of Babuska, van der Veen and Kaymak
    (2002).

    Examples
    --------
    >>> from softmeans import GustafsonKessel
    >>> lines = [[x, y + x % 2 / 10] for y in (0, 2) for x in range(20)]
    >>> labels = GustafsonKessel(2, random_state=0).fit_predict(lines)
    >>> len(set(labels[:20])), len(set(labels[20:]))
    (1, 1)
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        m: float | str = "auto",
        init: str | ArrayLike = "k-means++",
        n_init: int = 3,
        max_iter: int = 300,
        tol: float = 1e-4,
        algorithm: str = "auto",
        random_state: Any = None,
        verbose: bool = False,
        device: str = "auto",
    ) -> None:
        self._keep(locals())

    def _survey(self, rows: Rows) -> Survey:
        if rows.shape[1] > _MAX_FEATURES:
            raise ValueError(
                f"GustafsonKessel learns a full covariance for each cluster, so it takes at most "
                f"{_MAX_FEATURES} features, not {rows.shape[1]}. Reduce them, for example by PCA, "
                "or use FuzzyCMeans."
            )
        # Covariances are differences of moments, for which float32 has too few digits.
        rows.dtype = np.dtype(np.float64)
        return super()._survey(rows)

    def _method(self, m: float) -> Method:
        return AdaptiveNorms(m, self.n_features_in_)

    def _method_to_fit(self, m: float, facts: Survey) -> Method:
        return AdaptiveNorms(m, self.n_features_in_, facts.spread)

    def _store(self, extras: np.ndarray) -> None:
        self.covariances_ = extras.reshape(-1, self.n_features_in_, self.n_features_in_)

    def _extras(self) -> np.ndarray:
        return self.covariances_.reshape(len(self.covariances_), -1)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = False
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags
