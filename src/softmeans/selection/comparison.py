"""Several methods on one data set, side by side."""

import contextlib
import time
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from sklearn.utils import get_tags

from softmeans._validation import as_generator, check_n_clusters
from softmeans.selection._numbers import as_numbers, choose_rows, count_rows, take_rows
from softmeans.selection._trials import (
    as_estimator,
    configured,
    fit_quietly,
    indices_of,
    parameters_named,
)
from softmeans.selection.number import select_n_clusters
from softmeans.validity import accuracy_rate

DEFAULT_METHODS = ("fcm", "gk", "pfcm", "noise", "kfcm", "kmeans", "gmm")
# What the missing values of Python, NumPy and pandas become as text.
_MISSING = ["None", "nan", "<NA>"]
_SCORED_ROWS = 3000
_WARM_UP_ROWS = 200
_INDICES = (
    "silhouette",
    "calinski_harabasz",
    "davies_bouldin",
    "fuzzy_silhouette",
    "modified_partition_coefficient",
    "xie_beni",
)


def compare(
    X: Any,
    methods: Any = None,
    n_clusters: int | None = None,
    truth: Any = None,
    *,
    random_state: Any = 0,
) -> pl.DataFrame:
    """Fit several methods to ``X``, and return a table with a row for each.

    Its columns are ``method``, the ``n_clusters`` found, the fit's ``seconds``, with ``truth`` the
    ``accuracy`` and ``adjusted_rand``, then six indices, and a ``note``. A method that cannot
    take the data gets empty cells and the reason as its note, where warnings go too.

    Parameters
    ----------
    X : array or data frame of shape (n_samples, n_features)
    methods : list of names or estimators, or a dict of them by title, default=None
        By default fcm, gk, pfcm, noise, kfcm, kmeans and gmm.
    n_clusters : int, default=None
        By default estimators keep their own. Methods given by name get the number of classes in
        ``truth``, or else the ``best_split`` of ``select_n_clusters``.
    truth : array of shape (n_samples,), default=None
        The known classes. Rows where it is missing are clustered, but not scored against it.
    random_state : int, Generator or None, default=0
        It seeds the methods that have no seed, and draws the 3,000 rows that the indices use.
    """
    rng, n_rows, titled = as_generator(random_state), count_rows(X), _titled(methods)
    estimators = {title: as_estimator(method) for title, method in titled.items()}
    classes = None if truth is None else _class_codes(truth, n_rows)
    seed = int(rng.integers(2**31))
    scored = choose_rows(X, _SCORED_ROWS, rng)

    shared = None if n_clusters is None else check_n_clusters(n_clusters, n_rows)
    by_name = [estimators[title] for title, method in titled.items() if isinstance(method, str)]
    if shared is None and any(parameters_named(estimator, "n_clusters") for estimator in by_name):
        if classes is None:
            shared = select_n_clusters(X, random_state=seed, refit=False).best_split
        else:
            shared = int(classes.max()) + 1

    rows = []
    for title, estimator in estimators.items():
        k = shared if isinstance(titled[title], str) else n_clusters
        try:
            row = _measure(configured(estimator, k, seed), X, scored, classes)
        except ValueError as error:
            row = {"note": str(error).partition("\n")[0]}
        rows.append({"method": title} | row)
    if all("seconds" not in row for row in rows):
        raise ValueError(rows[0]["note"])
    figures = ["seconds", *([] if truth is None else ["accuracy", "adjusted_rand"]), *_INDICES]
    schema = {"method": str, "n_clusters": int, **dict.fromkeys(figures, float), "note": str}
    return pl.DataFrame(rows, schema)


def _titled(methods: Any) -> dict[str, Any]:
    if isinstance(methods, Mapping):
        titled = {str(title): method for title, method in methods.items()}
    else:
        single = isinstance(methods, str) or hasattr(methods, "fit")
        listed = DEFAULT_METHODS if methods is None else [methods] if single else methods
        titled = {m if isinstance(m, str) else " ".join(repr(m).split()): m for m in listed}
    if not titled:
        raise ValueError("methods is empty. Name at least one, or pass None for the usual ones.")
    return titled


def _class_codes(truth: Any, n_rows: int) -> np.ndarray:
    """Classes numbered from 0, with -1 where the class is missing."""
    if np.shape(truth) != (n_rows,):
        raise ValueError(f"truth has shape {np.shape(truth)}, but X has {n_rows} rows.")
    names, codes = np.unique(np.asarray(truth).astype(str), return_inverse=True)
    known = ~np.isin(names, _MISSING)
    if not known.any():
        raise ValueError("truth has no values, only gaps.")
    return np.where(known, known.cumsum() - 1, -1)[codes]


def _measure(
    estimator: Any, X: Any, scored: np.ndarray, classes: np.ndarray | None
) -> dict[str, Any]:
    # A few rows first, so that loading compiled code is not counted as the method's time.
    with contextlib.suppress(ValueError):
        fit_quietly(clone(estimator), take_rows(X, scored[:_WARM_UP_ROWS], estimator))
    start = time.perf_counter()
    labels, caught = fit_quietly(estimator, X)
    seconds = time.perf_counter() - start
    if len(labels) != count_rows(X):
        raise ValueError(f"{type(estimator).__name__} groups columns, not rows.")
    row = {
        "n_clusters": len(np.unique(labels[labels >= 0])),
        "seconds": seconds,
        "note": " ".join(dict.fromkeys(str(warning.message) for warning in caught)) or None,
    }
    if classes is not None:
        known = classes >= 0
        row["accuracy"] = accuracy_rate(classes[known], labels[known])
        row["adjusted_rand"] = adjusted_rand_score(classes[known], labels[known])
    sample = take_rows(X, scored, estimator)
    numbers = as_numbers(sample, estimator)
    if get_tags(estimator).input_tags.pairwise:
        # To predict, it needs each row's distance to all the rows that it was fitted on.
        sample = np.asarray(X)[scored]
    return row | indices_of(estimator, sample, numbers, labels[scored], _INDICES, _SCORED_ROWS)
