"""Agglomerative fuzzy k-means."""

import warnings
from collections import Counter
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.extmath import randomized_svd

from softmeans import validity
from softmeans._backends.arrays import ArrayRows
from softmeans._engine import driver
from softmeans._engine.fuzzifier import TEMPERATURE
from softmeans._engine.method import Method
from softmeans._engine.survey import Survey
from softmeans._validation import check_choice
from softmeans.fuzzy._merging_base import BaseMerging, merged, path_entry
from softmeans.fuzzy.entropy import entropy_c_means

# The first temperature, as a share of that at which only one centre is left.
_COLDEST = 1e-3
_WARMING = 1.15
# Centres merge within this share of the data's RMS radius.
_TOUCHING = 0.01
_CRITERIA = (
    "lifetime",
    "silhouette",
    "fuzzy_silhouette",
    "calinski_harabasz",
    "davies_bouldin",
    "xie_beni",
    "kwon",
)


class AgglomerativeFuzzyKMeans(BaseMerging):
    """Entropy c-means that finds the number of clusters by warming until its centres merge.

    It minimises the sum of ``u d + temperature * u ln u`` at ever higher temperatures, and keeps
    the number of centres that lasted longest. It also finds clusters in noise, so ask
    ``select_n_clusters`` whether there are any. The merging runs on at most about 16,000 rows.

    Parameters
    ----------
    max_clusters : int, default=15
        The centres to start from. The answer is always fewer.
    criterion : str, default="lifetime"
        Or the index that chooses along the path: "silhouette", "fuzzy_silhouette",
        "calinski_harabasz", "davies_bouldin", "xie_beni" or "kwon".
    max_iter, tol, random_state, device
        As in :class:`FuzzyCMeans`, at each temperature.

    Attributes
    ----------
    n_clusters_ : int
    temperature_ : float
        The lowest at which there were that many centres.
    path_ : list of dict
        ``n_clusters``, ``temperature`` and ``centers`` at each step.
    cluster_centers_, labels_, objective_, n_iter_

    References
    ----------
    Reconstructed from the abstract of Li, Ng, Cheung and Huang (2008).

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> X, _ = make_blobs(300, centers=[(0, 0), (9, 0), (0, 9)], random_state=0)
    >>> AgglomerativeFuzzyKMeans(random_state=0).fit(X).n_clusters_
    3
    """

    _fuzzifier = TEMPERATURE
    criterion: str
    temperature_: float

    def __init__(
        self,
        max_clusters: int = 15,
        *,
        criterion: str = "lifetime",
        max_iter: int = 300,
        tol: float = 1e-5,
        random_state: Any = None,
        device: str = "auto",
    ) -> None:
        self._keep(locals())

    def _check_parameters(self) -> None:
        check_choice("criterion", self.criterion, _CRITERIA)

    def _method(self, m: float) -> Method:
        return entropy_c_means(m)

    def _merge(
        self, sample: ArrayRows, facts: Survey, seeds: np.ndarray, settings: driver.Settings
    ) -> tuple[float, np.ndarray]:
        self.path_ = _warm(sample, seeds, facts.spread, _critical(sample, facts), settings)
        lifetimes = Counter(step["n_clusters"] for step in self.path_)
        firsts = {step["n_clusters"]: step for step in reversed(self.path_)}
        most = min(self.max_clusters, sample.shape[0])
        options = [step for k, step in firsts.items() if 1 < k < most]
        if not options:
            warnings.warn(
                f"No number of clusters between 1 and max_clusters={self.max_clusters} lasted, so "
                "there is one cluster. If you expect more, raise max_clusters.",
                ConvergenceWarning,
                stacklevel=3,
            )
            best = self.path_[-1]
        elif self.criterion == "lifetime":
            best = max(options, key=lambda step: lifetimes[step["n_clusters"]])
        else:
            best = max(options, key=lambda step: self._merit(facts.sample, step))
        return best["temperature"], best["centers"] - sample.origin

    def _merit(self, sample: ArrayRows, step: dict[str, Any]) -> float:
        model = entropy_c_means(step["temperature"]).model(step["centers"] - sample.origin)
        labels, memberships = sample.output(model, "labels"), sample.output(model, "memberships")
        indices = validity.internal_indices(sample.X, labels, memberships, step["centers"])
        sign = 1 if validity.HIGHER_IS_BETTER[self.criterion] else -1
        return sign * indices[self.criterion] if indices else -np.inf

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        return tags


def _critical(sample: ArrayRows, facts: Survey) -> float:
    """The temperature above which one centre is left: twice the largest principal variance."""
    weights = sample.row_weights()
    deviations = (sample.points() - facts.mean) * np.sqrt(weights / weights.sum())[:, None]
    return 2 * float(randomized_svd(deviations, 1, random_state=0)[1][0]) ** 2 or 1.0


def _warm(
    sample: ArrayRows,
    centers: np.ndarray,
    spread: float,
    critical: float,
    settings: driver.Settings,
) -> list[dict[str, Any]]:
    path: list[dict[str, Any]] = []
    while not path or len(centers) > 1:
        temperature = critical * _COLDEST * _WARMING ** len(path)
        run = driver.converge(sample, entropy_c_means(temperature), centers, spread, settings)
        touching = cdist(run.state, run.state, "sqeuclidean") <= _TOUCHING**2 * spread
        centers = merged(run.state, run.weights, connected_components(touching)[1])
        path.append(path_entry(sample, centers, temperature=temperature))
    return path
