"""Choosing the number of clusters, or saying that there are none."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from softmeans._backends.threads import one_blas_thread
from softmeans._validation import as_generator, check_integer, check_n_clusters
from softmeans.selection import _rule
from softmeans.selection._cloud import Cloud, make_cloud
from softmeans.selection._evidence import Evidence, completed, scan
from softmeans.selection._numbers import as_numbers, count_rows, take_rows
from softmeans.selection._partitions import Path
from softmeans.selection._trials import as_estimator, configured, indices_of, parameters_named
from softmeans.selection._valleys import MIN_CLUSTER_ROWS, find_valleys
from softmeans.validity import elbow

_SAMPLE_ROWS = 3000
_SILHOUETTE_ROWS = 500
_LISTED, _FIRST_SCAN, _LAST_SCAN = 10, 20, 100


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
    estimator = _checked(as_estimator("fcm" if estimator is None else estimator))
    n_rows, seed = count_rows(X), int(rng.integers(2**31))
    allowed = _checked_candidates(candidates, n_rows)
    chosen = np.sort(rng.choice(n_rows, min(n_rows, _SAMPLE_ROWS), replace=False))
    sample = take_rows(X, chosen, estimator)
    with one_blas_thread(), warnings.catch_warnings():
        # Most trial fits have the wrong number of clusters, and say so.
        warnings.simplefilter("ignore", UserWarning)
        # The estimator's own messages about unusable input are the best ones.
        configured(estimator, 1, seed).fit(sample)
        numbers = as_numbers(sample, estimator)
        cloud = make_cloud(numbers, getattr(estimator, "metric", None), rng)
        evidence, beyond = _weigh_cloud(cloud, allowed, _count_distinct(numbers), rng)
        rows = [{"n_clusters": 1, "sse": 1.0, "reference_sse": 1.0}]
        for position, entry in enumerate(evidence):
            trial = configured(estimator, entry.k, seed)
            labels = np.asarray(trial.fit_predict(sample))
            evidence[position] = _with_partition(entry, cloud, labels)
            indices = indices_of(trial, sample, numbers, labels, _SILHOUETTE_ROWS)
            rows.append(_as_row(evidence[position]) | indices)

    verdict = _rule.decide(evidence)
    if beyond:
        k = verdict.n_clusters if verdict.confidence != "none" else evidence[-1].k
        verdict = _rule.Verdict(k, "weak", f"There seem to be {beyond} groups, not a candidate.")
    scores = pl.DataFrame(rows, infer_schema_length=None)
    bend = elbow(scores["sse"], scores["n_clusters"]) if len(rows) > 2 else 1
    best_split = verdict.n_clusters if verdict.n_clusters > 1 else max(bend, min(allowed or [2]))
    total = cloud.radius**2 * n_rows
    scores = scores.with_columns(pl.col("sse", "reference_sse") * total)
    fitted = configured(estimator, verdict.n_clusters, seed).fit(X) if refit else None
    return Selection(*verdict, best_split, scores, fitted)


def _checked(estimator: Any) -> Any:
    name = type(estimator).__name__
    if not hasattr(estimator, "get_params"):
        raise ValueError(f"estimator must be an estimator or a method's name, not {estimator!r}.")
    if name == "VariableClustering":
        raise ValueError(f"{name} groups columns, not rows. Read its dendrogram to choose.")
    if not parameters_named(estimator, "n_clusters"):
        raise ValueError(f"{name} has no n_clusters to choose: it finds its own. Just fit it.")
    return estimator


def _checked_candidates(candidates: Iterable[int] | None, n_rows: int) -> list[int] | None:
    if candidates is None:
        return None
    if not isinstance(candidates, Iterable):
        raise ValueError(f"candidates must be a list or a range, not {candidates!r}.")
    allowed = sorted({check_integer("Each candidate", k) for k in candidates} - {1})
    if not allowed:
        raise ValueError("candidates must include a number of at least 2.")
    check_n_clusters(allowed[0], n_rows, "The smallest candidate")
    return allowed


def _count_distinct(numbers: Any) -> int:
    direction = 1 / np.sqrt(np.arange(numbers.shape[1]) + np.pi)
    return len(
        np.unique((numbers if sparse.issparse(numbers) else np.nan_to_num(numbers)) @ direction)
    )


def _weigh_cloud(
    cloud: Cloud, allowed: list[int] | None, n_distinct: int, rng: np.random.Generator
) -> tuple[list[Evidence], int | None]:
    """The evidence for the candidates, and the number of groups if that is not among them."""
    most = min(len(cloud.points) // MIN_CLUSTER_ROWS, n_distinct)
    if most < 2 or not cloud.radius:
        return [], None
    path, scanned = _widening_scan(cloud.points, max([_FIRST_SCAN, *(allowed or [])]), most, rng)
    promising = max((entry.k for entry in scanned if _rule.is_promising(entry)), default=0)
    wanted = allowed or range(2, max(_LISTED, promising + 2) + 1)
    evidence = [entry for entry in scanned if entry.k in wanted]
    if not evidence:
        return [], None
    beyond = promising if promising and promising not in wanted else None
    return completed(evidence, cloud.points, path, rng), beyond


def _widening_scan(
    points: np.ndarray, top: int, most: int, rng: np.random.Generator
) -> tuple[Path, list[Evidence]]:
    while True:
        path, scanned = scan(points, min(top, most), rng)
        if top >= min(most, _LAST_SCAN) or not _rule.may_hide_more(scanned):
            return path, scanned
        top = min(2 * top, _LAST_SCAN)


def _with_partition(entry: Evidence, cloud: Cloud, labels: np.ndarray) -> Evidence:
    """Take the estimator's own clusters where they are better separated than those of k-means."""
    labels = labels[cloud.rows]
    kept = (labels >= 0) & (labels < entry.k)
    own = find_valleys(cloud.points[kept], labels[kept], entry.k, adapt=True)
    return entry._replace(valleys=own) if _rule.overrules(own, entry.valleys) else entry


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
