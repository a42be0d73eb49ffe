"""What a run found, in the words and tables that the report and the terminal both show."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from softmeans._charts.courses import Timeline

# The report stays readable, and small, however many clusters there are.
MAX_CLUSTERS = 30
CLEAR_MEMBERSHIP = 0.7
# Hennig's bounds on a cluster's stability, from the manual of his clusterboot.
DOUBTFUL, STABLE = 0.6, 0.75


class Grid(NamedTuple):
    """A table. Its cells are text, numbers, dates or None."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    caption: str = ""


class Trait(NamedTuple):
    """One way in which a cluster stands out. ``effect`` is in standard deviations."""

    label: str
    value: str
    overall: str
    effect: float


class Rule(NamedTuple):
    """``coverage`` is the share of the cluster that meets it, and ``precision`` the reverse."""

    text: str
    coverage: float
    precision: float

    @property
    def fit(self) -> str:
        return (
            f"{percent(self.coverage)} of the cluster meets it, and {percent(self.precision)} of "
            "the rows that meet it are in the cluster."
        )


class Cluster(NamedTuple):
    """``name`` is the user's."""

    number: int
    size: int
    share: float
    traits: list[Trait]
    core: str = ""
    name: str = ""
    description: str = ""
    rule: Rule | None = None
    stability: float | None = None

    @property
    def title(self) -> str:
        return cluster_title(self.number, self.name)


class Part(NamedTuple):
    """A cluster of a `Division`. ``sources`` label those of the one before that it comes from."""

    label: str
    share: float
    stability: float | None
    description: str
    sources: Sequence[str] = ()


class Division(NamedTuple):
    """The clusters at one k. ``is_own`` says that they are the run's."""

    parts: list[Part]
    is_own: bool


class Alternatives(NamedTuple):
    """For some rows: their part in each of the ``divisions``, their own cluster, their weight."""

    divisions: list[Division]
    paths: np.ndarray
    clusters: np.ndarray
    weights: np.ndarray


class Verdict(NamedTuple):
    """``confidence`` is "clear", "weak" or "none", or None if k was not put to the test."""

    headline: str
    reason: str
    confidence: str | None = None


class Sample(NamedTuple):
    """Some rows to draw. ``memberships`` holds labels if the method is crisp.

    ``row_names`` names the rows at some positions. ``own_values`` are the same rows as they were
    read, if one or two columns of numbers are all that was clustered.
    """

    vectors: np.ndarray
    labels: np.ndarray
    memberships: np.ndarray
    feature_names: list[str]
    row_names: Callable[[np.ndarray], list[str]] | None = None
    own_values: np.ndarray | None = None


@dataclass
class Findings:
    """``facts`` are short labelled figures. ``details`` are further tables, such as SPSS's.

    ``trust`` says which clusters not to rely on. Profiles have a ``timeline``.
    """

    name: str
    verdict: Verdict
    facts: dict[str, str]
    notes: list[str]
    command: str
    clusters: list[Cluster] = field(default_factory=list)
    trust: str = ""
    alternatives: Alternatives | None = None
    effects: np.ndarray | None = None
    centers: Grid | None = None
    carried: Grid | None = None
    typical: Grid | None = None
    borderline: Grid | None = None
    anova: Grid | None = None
    details: list[Grid] = field(default_factory=list)
    sample: Sample | None = None
    timeline: Timeline | None = None
    selection: Any = None
    linkage: np.ndarray | None = None
    leaf_names: list[str] | None = None


def cluster_title(number: int, name: str = "") -> str:
    plain = f"Cluster {number}"
    return plain if name in ("", plain) else f"{number}. {name}"


def trust_in(stability: float | None) -> str:
    """The word for a cluster's stability, as that is shown: to two decimals."""
    if stability is None or math.isnan(stability):
        return ""
    shown = round(stability, 2)
    return "stable" if shown >= STABLE else "doubtful" if shown >= DOUBTFUL else "unstable"


def percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    text = f"{share:.0%}"
    is_inside = 0 < share < 1 - 1e-12
    return {"0%": "<1%", "100%": ">99%"}.get(text, text) if is_inside else text


def readable(value: Any) -> str:
    """A cell for people: about three significant digits, and no exponent at ordinary sizes."""
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    if not isinstance(value, float | np.floating):
        return "" if value is None else str(value)
    if not math.isfinite(value := float(value)):
        return "" if math.isnan(value) else "∞"
    if 1e3 <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value:.1f}" if 100 <= abs(value) < 1e3 else f"{value:.3g}"
