"""Choosing the number of clusters, or saying that there are none."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from softmeans._backends.threads import one_blas_thread
from softmeans._validation import as_generator, check_integer
from softmeans.exceptions import CollapseWarning
from softmeans.selection import _rule
from softmeans.selection._cloud import Cloud, make_cloud
from softmeans.selection._evidence import Evidence
from softmeans.selection._numbers import (
    as_numbers,
    choose_rows,
    count_distinct,
    count_rows,
    take_rows,
)
from softmeans.selection._search import search
from softmeans.selection._trials import (
    as_estimator,
    configured,
    fit_quietly,
    indices_of,
    parameters_named,
)
from softmeans.selection._valleys import MIN_CLUSTER_ROWS, find_islands, find_valleys
from softmeans.validity import HIGHER_IS_BETTER, elbow

_SAMPLE_ROWS = 3000
_SILHOUETTE_ROWS = 250
# On a few hundred rows, every index adds to the wait.
_INDICES = HIGHER_IS_BETTER.keys() - {"davies_bouldin"}


@dataclass(frozen=True)
class Selection:
    """The answer of ``select_n_clusters``.

    Attributes
    ----------
    n_clusters : int
        1 if there is no structure.
    confidence : {"clear", "weak", "none"}
    reason : str
        One sentence that explains the answer.
    best_split : int
        ``n_clusters``, or the elbow where there is no structure but rows must be divided anyway.
    scores : polars.DataFrame
        The evidence, a row for each number of clusters from 1.
    estimator : estimator or None
        A copy of the one given, fitted to all rows with ``n_clusters``.
    """

    n_clusters: int
    confidence: _rule.Confidence
    reason: str
    best_split: int
    scores: pl.DataFrame = field(repr=False)
    estimator: Any = field(repr=False)


def select_n_clusters(
    X: Any,
    estimator: Any = None,
    candidates: Iterable[int] | None = None,
    random_state: Any = None,
    *,
    refit: bool = True,
) -> Selection:
    """How many groups ``X`` has, and how sure that is.

    Groups are real if the rows thin out between them. The elbow, a comparison with structureless
    data and stability under resampling back that up. The evidence comes from at most 3,000 rows.

    Parameters
    ----------
    X : whatever ``estimator`` takes
        Scale the columns first if their units differ. Gaps, ratings and one-hot columns are fine.
    estimator : estimator with ``n_clusters``, or a method's name, default=FuzzyCMeans()
    candidates : iterable of int, default=None
        The answers allowed besides 1. The default is 2 to 10, and widens by itself up to 100.
    random_state : int, Generator or None, default=None
    refit : bool, default=True
        Whether to fit the estimator to all rows at the end.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> X, _ = make_blobs(300, centers=[(0, 0), (8, 0), (0, 8)], random_state=0)
    >>> choice = select_n_clusters(X, random_state=0)
    >>> choice.n_clusters, choice.confidence
    (3, 'clear')
    """
    rng = as_generator(random_state)
    # Unless an estimator is asked for, its trial fits only feed the indices, and may be rough.
    quick = {"n_init": 1, "tol": 0.003} if estimator is None else {}
    estimator = _checked(as_estimator("fcm" if estimator is None else estimator))
    n_rows, seed = count_rows(X), int(rng.integers(2**31))
    allowed = _checked_candidates(candidates, n_rows)
    sample = take_rows(X, choose_rows(X, _SAMPLE_ROWS, rng), estimator)
    with one_blas_thread():
        # Fitted first, because its own messages about unusable input are the best ones.
        fit_quietly(single := configured(estimator, 1, seed).set_params(**quick), sample)
        numbers = as_numbers(sample, single)
        cloud = make_cloud(numbers, getattr(estimator, "metric", None), rng)
        evidence, elsewhere = search(cloud.points, allowed, count_distinct(numbers), rng)
        rows = [{"n_clusters": 1, "sse": 1.0, "reference_sse": 1.0}]
        for position, entry in enumerate(evidence):
            labels, caught = fit_quietly(trial := _comparable(single, entry.k, seed), sample)
            evidence[position] = _with_partition(entry, cloud, labels)
            indices = indices_of(trial, sample, numbers, labels, _INDICES, _SILHOUETTE_ROWS)
            collapsed = any(warning.category is CollapseWarning for warning in caught)
            rows.append(_as_row(evidence[position]) | indices | {"collapsed": collapsed})

    verdict = _rule.decide(evidence, elsewhere)
    scores = pl.DataFrame(rows, infer_schema_length=None).with_columns(
        pl.col("sse", "reference_sse") * cloud.radius**2 * n_rows
    )
    bend = elbow(scores["sse"], scores["n_clusters"]) if len(rows) > 2 else 1
    best_split = verdict.n_clusters if verdict.n_clusters > 1 else max(bend, min(allowed or [2]))
    fitted = configured(estimator, verdict.n_clusters, seed).fit(X) if refit else None
    return Selection(*verdict, best_split, scores, fitted)


def _checked(estimator: Any) -> Any:
    name = type(estimator).__name__
    if name == "VariableClustering":
        raise ValueError(f"{name} groups columns, not rows. Read its dendrogram to choose.")
    if not parameters_named(estimator, "n_clusters"):
        raise ValueError(f"{name} has no n_clusters to choose. Fit it as it is, or pass another.")
    if any(np.ndim(init) for init in parameters_named(estimator, "init").values()):
        raise ValueError("Starting centres fix the number of clusters. Leave out init.")
    return estimator


def _checked_candidates(candidates: Iterable[int] | None, n_rows: int) -> list[int] | None:
    if candidates is None:
        return None
    if not isinstance(candidates, Iterable):
        raise ValueError(f"candidates must be a list or a range, not {candidates!r}.")
    allowed = sorted({check_integer("Each candidate", k) for k in candidates} - {1})
    if not allowed:
        raise ValueError("candidates must include a number of at least 2.")
    if allowed[0] > (most := max(min(n_rows, _SAMPLE_ROWS) // MIN_CLUSTER_ROWS, 2)):
        raise ValueError(f"These rows can show at most {most} clusters, not {allowed[0]}.")
    return allowed


def _comparable(single: Any, k: int, seed: int) -> Any:
    """A quiet copy for ``k`` clusters. Fuzzy indices compare only at one m, so that is held."""
    trial = configured(single, k, seed)
    held = {"m": getattr(single, "m_", None), "verbose": False}
    known = trial.get_params(deep=False)
    return trial.set_params(**{key: v for key, v in held.items() if key in known and v is not None})


def _with_partition(entry: Evidence, cloud: Cloud, labels: np.ndarray) -> Evidence:
    """Judge the estimator's own clusters too, whose shapes k-means may be unable to find."""
    own = labels[cloud.rows]
    kept = (own >= 0) & (own < entry.k)
    valleys = find_islands(own[kept], labels[cloud.neighbours[kept]], entry.k)
    valleys = valleys or find_valleys(cloud.points[kept], own[kept], entry.k, adapt=True)
    return _rule.with_second_opinion(entry, valleys)


def _as_row(entry: Evidence) -> dict[str, float]:
    return {
        "n_clusters": entry.k,
        "sse": entry.sse,
        "reference_sse": entry.reference_sse,
        "elbow": entry.elbow,
        "valley": entry.valleys.depth.min(),
        "gap": entry.gap,
        "stability": entry.stability,
    }
