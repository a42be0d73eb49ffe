"""From the user's options to a fitted estimator: its parameters, its start, and its k."""

import ast
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from softmeans._engine.fuzzifier import schwaemmle_jensen
from softmeans._validation import check_n_clusters
from softmeans.apps.table.options import Fitting, Request
from softmeans.apps.table.preparation import Preparation, Prepared, as_numbers
from softmeans.apps.table.profiles import Profiles
from softmeans.crisp.spss import match_centers
from softmeans.io.tables import read_table
from softmeans.methods import make_estimator
from softmeans.selection.number import Selection, select_n_clusters

_NAMED_STARTS = ("k-means++", "density", "subsets", "random")
_SCHWAEMMLE_JENSEN = ("sj", "schwaemmle-jensen")
_WORDS = {"true": True, "false": False, "none": None}


def unfitted(fitting: Fitting) -> Any:
    """The estimator, with all the parameters that need no data."""
    parameters: dict[str, Any] = {"random_state": fitting.seed}
    if fitting.metric is not None:
        parameters["metric"] = fitting.metric.strip().lower()
    if fitting.m is not None:
        parameters["m"] = _parse(str(fitting.m).lower())
    if fitting.init is not None:
        parameters["init"] = fitting.init
    if fitting.spss:
        parameters["tol"] = 0
    if fitting.classify_only:
        parameters["classify_only"] = True
    for setting in fitting.set:
        name, equals, value = setting.partition("=")
        if not equals:
            raise ValueError(f"--set takes NAME=VALUE, such as max_iter=500, not {setting!r}.")
        parameters[name.strip().replace("-", "_")] = _parse(value)
    if "n_clusters" in parameters:
        raise ValueError("Give the number of clusters with -k, not with --set.")
    return make_estimator(fitting.method_name, **parameters)


def fit(
    estimator: Any,
    request: Request,
    preparation: Preparation,
    prepared: Prepared,
    samples: Any,
    progress: Callable[[str], None],
) -> Selection | None:
    """Fit ``estimator`` to ``samples``. If k had to be chosen, return the evidence."""
    fitting, n_clusters = request.fitting, request.n_clusters
    vectors, given = prepared.vectors, estimator.get_params(deep=False)
    parameters = dict(preparation.parameters)
    if given.get("m") in _SCHWAEMMLE_JENSEN:
        parameters["m"] = schwaemmle_jensen(*vectors.shape)
    if isinstance(preparation, Profiles) and "delta" in given and given["delta"] is None:
        parameters["delta"] = preparation.noise_distance
    is_named = isinstance(fitting.init, str) and fitting.init in _NAMED_STARTS
    if fitting.init is not None and not is_named:
        if prepared.samples is not vectors:
            raise ValueError("This method cannot start from a table of centres. Leave out --init.")
        parameters["init"] = centers = _starting_centers(fitting.init, preparation)
        if n_clusters not in (None, len(centers)):
            raise ValueError(f"-k is {n_clusters}, but --init holds {len(centers)} centres.")
        n_clusters = len(centers)
    estimator.set_params(**parameters)

    selection = None
    if "n_clusters" in given:
        if n_clusters is None:
            progress("Choosing the number of clusters")
            judge = estimator if prepared.samples is vectors else None
            selection = select_n_clusters(vectors, judge, random_state=fitting.seed, refit=False)
            n_clusters = selection.n_clusters
        elif not fitting.classify_only:
            check_n_clusters(n_clusters, len(vectors), "k")
        estimator.set_params(n_clusters=n_clusters)
    elif n_clusters is not None:
        raise ValueError(f"{fitting.method_name} finds its own number of clusters. Leave out -k.")
    progress("Clustering")
    estimator.fit(samples)
    return selection


def _parse(text: str) -> Any:
    """A number, a list or a truth value as Python writes it. Anything else stays text."""
    text = text.strip()
    try:
        return _WORDS[text.lower()] if text.lower() in _WORDS else ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def _starting_centers(source: Any, preparation: Preparation) -> np.ndarray:
    features = preparation.features
    dated = [feature.name for feature in features if feature.date]
    names = [feature.name for feature in features]
    if isinstance(source, np.ndarray | list):
        source = pl.DataFrame(np.asarray(source, float), names, orient="row")
    table = read_table(
        source, numbers=[name for name in names if name not in dated], dates=dated
    ).values
    dates = table.select(pl.col(pl.Datetime))
    table = table.with_columns(pl.Series(s.name, as_numbers(s)) for s in dates)
    return preparation.vectors_of(match_centers(table, names))
