"""Fitting any estimator at a given number of clusters, and scoring what it found."""

import warnings
from collections.abc import Collection
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags

from softmeans.crisp.quantizer import VectorQuantizer
from softmeans.methods import make_estimator
from softmeans.validity import internal_indices


def as_estimator(method: Any) -> Any:
    """An estimator, or the one registered under a name."""
    if not isinstance(method, str | BaseEstimator):
        raise ValueError(f"Give an estimator, such as FuzzyCMeans(), or a name, not {method!r}.")
    return make_estimator(method) if isinstance(method, str) else method


def parameters_named(estimator: Any, name: str) -> dict[str, Any]:
    """The parameters of that name, those of wrapped estimators included."""
    parameters = estimator.get_params()
    return {key: value for key, value in parameters.items() if key.split("__")[-1] == name}


def configured(estimator: Any, n_clusters: int | None, seed: int) -> Any:
    """An unfitted copy, with this number of clusters if it takes one, and a seed if it has none."""
    seeds = parameters_named(estimator, "random_state")
    changes = {key: seed for key, value in seeds.items() if value is None}
    if n_clusters is not None:
        changes |= dict.fromkeys(parameters_named(estimator, "n_clusters"), n_clusters)
    return clone(estimator).set_params(**changes)


def fit_quietly(estimator: Any, X: Any) -> tuple[np.ndarray, list[warnings.WarningMessage]]:
    """Fit ``estimator``. Returns the labels, and the warnings that it would have shown."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        if isinstance(estimator, VectorQuantizer):
            return estimator.fit(X).encode(X).astype(int), caught
        return np.asarray(estimator.fit_predict(X)), caught


def indices_of(
    fitted: Any, X: Any, numbers: Any, labels: np.ndarray, names: Collection[str], sample_size: int
) -> dict[str, float]:
    """The internal indices of ``fitted`` on ``X``, whose rows ``numbers`` and ``labels`` share."""
    memberships = np.asarray(fitted.predict_proba(X)) if hasattr(fitted, "predict_proba") else None
    centers: Any = getattr(fitted, "cluster_centers_", None)
    if np.shape(centers)[1:] != numbers.shape[1:] or get_tags(fitted).input_tags.pairwise:
        centers = None
    m = getattr(fitted, "m_", 2)
    return internal_indices(
        numbers, labels, memberships, centers, m, names=names, sample_size=sample_size
    )
