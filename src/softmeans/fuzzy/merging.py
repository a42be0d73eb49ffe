"""Compatible cluster merging."""

from typing import Any

import numpy as np
from sklearn.utils import Tags, get_tags

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.rows import Rows
from softmeans._engine import driver
from softmeans._engine.fuzzifier import automatic_m
from softmeans._engine.method import Method, fuzzy_c_means
from softmeans._engine.survey import Survey
from softmeans._validation import check_choice
from softmeans.fuzzy._merging_base import BaseMerging, merged, path_entry
from softmeans.fuzzy.gustafson_kessel import AdaptiveNorms, GustafsonKessel


class ClusterMerging(BaseMerging):
    """Fuzzy c-means that finds the number of clusters by merging those that share their rows.

    While one of k clusters has more than 1 / (k - 1) of its membership in common with another, the
    two merge and all are fitted again. It stops at 2 even in noise, and merges very fuzzy clusters
    too readily; ``select_n_clusters`` is the safer choice. The merging runs on at most about
    16,000 rows.

    Parameters
    ----------
    max_clusters : int, default=10
    method : {"fcm", "gk"}, default="fcm"
        Fuzzy c-means, or Gustafson-Kessel for elongated clusters.
    m, max_iter, tol, random_state, device
        As in :class:`FuzzyCMeans`, but m is never lowered, since centres are meant to meet.

    Attributes
    ----------
    n_clusters_ : int
    path_ : list of dict
        ``n_clusters``, the largest ``similarity`` and the ``centers`` at each step.
    covariances_ : array of shape (n_clusters, n_features, n_features)
        With ``method="gk"``.
    cluster_centers_, labels_, m_, objective_, n_iter_

    References
    ----------
    Krishnapuram and Freg (1992), with the criterion of Kaymak and Setnes (2002).

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> ClusterMerging(random_state=0).fit(load_iris().data).n_clusters_
    3
    """

    method: str

    def __init__(
        self,
        max_clusters: int = 10,
        *,
        method: str = "fcm",
        m: float | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: Any = None,
        device: str = "auto",
    ) -> None:
        self._keep(locals())

    def _check_parameters(self) -> None:
        check_choice("method", self.method, ("fcm", "gk"))

    def _survey(self, rows: Rows) -> Survey:
        if self.method == "gk":
            return GustafsonKessel(self.max_clusters)._survey(rows)
        return super()._survey(rows)

    def _method(self, m: float, spread: float = 1.0) -> Method:
        if self.method == "gk":
            return AdaptiveNorms(m, self.n_features_in_, spread)
        return fuzzy_c_means(m)

    def _method_to_fit(self, m: float, facts: Survey) -> Method:
        return self._method(m, facts.spread)

    def _merge(
        self, sample: ArrayRows, facts: Survey, seeds: np.ndarray, settings: driver.Settings
    ) -> tuple[float, np.ndarray]:
        m = self._given_m() or automatic_m(facts, settings.n_clusters)
        method = self._method_to_fit(m, facts)
        state, self.path_ = method.begin(sample, seeds), []
        while True:
            run = driver.converge(sample, method, state, facts.spread, settings)
            k, overlaps = len(run.state), _similarities(sample, method, run.state)
            self.path_.append(path_entry(sample, run.state, similarity=float(overlaps.max())))
            if k <= 2 or overlaps.max() <= 1 / (k - 1):
                return m, run.state
            kept, gone = divmod(int(overlaps.argmax()), k)
            state = merged(run.state, run.weights, np.where(np.arange(k) == gone, kept, range(k)))

    def _store(self, extras: np.ndarray) -> None:
        if self.method == "gk":
            self.covariances_ = extras.reshape(-1, self.n_features_in_, self.n_features_in_)

    def _extras(self) -> np.ndarray | None:
        return self.covariances_.reshape(self.n_clusters_, -1) if self.method == "gk" else None

    def __sklearn_tags__(self) -> Tags:
        return get_tags(GustafsonKessel()) if self.method == "gk" else super().__sklearn_tags__()


def _similarities(sample: ArrayRows, method: Method, state: np.ndarray) -> np.ndarray:
    """For each pair, the membership that they share, over that of the smaller one."""
    u = sample.output(method.model(state), "memberships", order="F").T * sample.row_weights()
    shared = np.array([np.minimum(cluster, u).sum(axis=1) for cluster in u])
    sizes = shared.diagonal().copy()
    np.fill_diagonal(shared, 0)
    return shared / np.maximum(np.minimum.outer(sizes, sizes), 1e-300)
