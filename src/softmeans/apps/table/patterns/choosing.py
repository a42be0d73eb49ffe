"""The fit of a method to profiles, with the choices that the user left open."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from softmeans._charts.courses import Timeline
from softmeans.apps.table.options import Fitting
from softmeans.apps.table.patterns.trials import MOST_PATTERNS, Trials
from softmeans.exceptions import CollapseWarning, warn
from softmeans.io.tables.notes import counted

# The memberships of the first are those that the trials calibrate.
_CALIBRATED, _STARTED_FROM_CENTERS = ("fcm", "noise"), ("fcm", "noise", "kmeans")
_TOO_MANY = (
    "Some clusters coincide at the m that keeps noise out of their cores, so the data holds fewer "
    "patterns than this. Lower -k, or leave it out."
)
_VERDICTS = {
    "clear": ("{}, clearly separated", "Few rows lie between any two of them."),
    "weak": (
        "{}, which shade into one another",
        "Each is followed by more rows than chance would give, and one more would explain little. "
        "Their borders are a convenience, so another -k may serve as well.",
    ),
    "none": (
        "No patterns to tell apart",
        "These rows follow one course, or none more closely than noise would.",
    ),
}


class Choice(NamedTuple):
    """How many patterns there are, with the attributes of a ``Selection``."""

    n_clusters: int
    confidence: str
    scores: pl.DataFrame = pl.DataFrame()

    def headline(self, n_found: int) -> str:
        return _VERDICTS[self.confidence][0].format(counted(n_found, "pattern"))

    @property
    def reason(self) -> str:
        return _VERDICTS[self.confidence][1]


def fit_patterns(
    method: Any,
    fit: Callable[[], Any],
    fitting: Fitting,
    n_clusters: int | None,
    vectors: np.ndarray,
    timeline: Timeline,
) -> Choice | None:
    """Set the parameters of ``method``, and call ``fit``. If k was chosen, return the choice.

    Unless the user gave the start, cluster 1 peaks first.
    """
    given, choice, trials = method.get_params(), None, Trials(vectors, fitting.seed)
    may_start = fitting.method_name in _STARTED_FROM_CENTERS and _is_default(method, "init")
    needs_m = fitting.method_name in _CALIBRATED and _is_default(method, "m")

    def start_from(centers: np.ndarray) -> bool:
        """Whether that changes their order."""
        order = timeline.by_peak(centers)
        method.set_params(init=centers[order])
        return order != sorted(order)

    if n_clusters is None or (needs_m and may_start and 1 < n_clusters <= MOST_PATTERNS):
        found = trials.patterns(n_clusters)
        if n_clusters is None:
            n_clusters = max(len(found.centers), 1)
            choice = Choice(
                n_clusters, "none" if n_clusters == 1 else "clear" if found.apart else "weak"
            )
        if may_start and n_clusters > 1:
            start_from(found.centers)
    method.set_params(n_clusters=n_clusters)
    if needs_m and n_clusters > 1:
        method.set_params(m=trials.fuzzifier(n_clusters, given.get("metric", "euclidean")))
    with _rewording_collapse() if needs_m else nullcontext():
        fit()
        if may_start and start_from(np.asarray(method.cluster_centers_)):
            fit()
    return choice


@contextmanager
def _rewording_collapse() -> Iterator[None]:
    """The method's own advice is to lower m, after which noise would have core members."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        yield
    for warning in caught:
        is_collapse = warning.category is CollapseWarning
        warn(_TOO_MANY if is_collapse else str(warning.message), warning.category)


def _is_default(method: Any, name: str) -> bool:
    value = getattr(method, name)
    return isinstance(value, str) and value == getattr(type(method), name)
