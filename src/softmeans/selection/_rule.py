"""From the evidence to one number of clusters, a confidence, and a sentence that says why.

Each threshold sits between what a single cloud gives and what groups give; docs/selection.md has
both. The grounds are tried from the strongest to the weakest.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from softmeans.selection._evidence import Evidence
from softmeans.selection._valleys import Valleys

Confidence = Literal["clear", "weak", "none"]

_SHARP_ELBOW = 2
_SHALLOW, _DEEP, _PEAKED = 0.1, 0.4, -0.4
# In standard errors. A lone valley is the best of many, so it needs more.
_LIKELY, _CERTAIN, _CERTAIN_ALONE = 2, 3, 4
_WIDE_GAP = 0.05
_HARD_EDGED = -0.9
_STABLE = 0.8


class Verdict(NamedTuple):
    n_clusters: int
    confidence: Confidence
    reason: str


NO_STRUCTURE = Verdict(
    1,
    "none",
    "No groups were found: the rows form one cloud, and any split of it would be arbitrary.",
)


def decide(evidence: Sequence[Evidence], elsewhere: int | None) -> Verdict:
    """``elsewhere`` is the likely number of groups, if that is not among the candidates."""
    if not evidence:
        return Verdict(1, "none", "There are too few distinct rows to show any groups.")
    if elsewhere is None:
        return _among(evidence)
    k = min((entry.k for entry in evidence), key=lambda k: abs(k - elsewhere))
    return Verdict(k, "weak", f"There seem to be {elsewhere} groups; {k} is the nearest candidate.")


def _among(evidence: Sequence[Evidence]) -> Verdict:
    overlapping = [e for e in evidence if _mostly_separate(e) or _tighter_than_chance(e)]
    if separate := [entry for entry in evidence if _separate(entry)]:
        # The finest, since groups within groups are groups too.
        best = separate[-1]
        overlapping = [e for e in overlapping if e.k > best.k and e.elbow > best.elbow]
        if best.beyond_kmeans or not overlapping:
            return _on_separate_groups(best)
    if overlapping:
        k = max(overlapping, key=lambda entry: (_mostly_separate(entry), entry.elbow)).k
        return _weak(k, "The {} groups are tighter than chance, but some run into each other.")
    if parted := [entry for entry in evidence if _has_a_valley(entry)]:
        return _weak(parted[0].k, "Some rows stand apart, but not all of the {} groups do.")
    return NO_STRUCTURE


def _has_a_valley(entry: Evidence) -> bool:
    return bool(entry.valleys.z.max() >= _CERTAIN_ALONE)


def likely_number(evidence: Sequence[Evidence]) -> int:
    """The number of groups that the valleys point to, before the slow part of the evidence."""
    for stands in (_separate, _mostly_separate):
        if standing := [entry.k for entry in evidence if stands(entry)]:
            return standing[-1]
    return 1


def may_hide_more(evidence: Sequence[Evidence]) -> bool:
    """Whether the last partition has many valleys, and more than the likely number explains."""
    last, likely = evidence[-1], likely_number(evidence)
    n_valleys = np.count_nonzero(last.valleys.z >= _LIKELY)
    return bool(likely >= 0.9 * last.k or n_valleys >= max(likely, last.k / 4))


def with_second_opinion(entry: Evidence, valleys: Valleys) -> Evidence:
    """Another partition's valleys count instead only if they are certain, being a second try."""
    if not valleys.z.min() >= _CERTAIN > entry.valleys.z.min():
        return entry
    return entry._replace(valleys=valleys, beyond_kmeans=entry.valleys.depth.min() <= _SHALLOW)


def _separate(entry: Evidence) -> bool:
    """A valley lies between all neighbours: each is certain, or an elbow backs them up."""
    depth = entry.valleys.depth.min()
    # A few rows cannot prove even an empty valley, but the gap can.
    proven = entry.valleys.joint_z >= _CERTAIN or (depth > _DEEP and _beats_reference(entry))
    return bool(
        entry.valleys.z.min() >= _CERTAIN
        or (entry.elbow >= _SHARP_ELBOW and depth > _SHALLOW and proven)
    )


def _mostly_separate(entry: Evidence) -> bool:
    valleys = entry.valleys
    return bool(
        entry.elbow >= _SHARP_ELBOW
        and valleys.joint_z >= _CERTAIN
        and np.median(valleys.depth) > _SHALLOW
        and valleys.z.min() > -_LIKELY
    )


def _tighter_than_chance(entry: Evidence) -> bool:
    # A peak at the cuts marks the tail of a skewed cloud, and hard edges the tiles of a flat one.
    return bool(
        entry.elbow >= _SHARP_ELBOW
        and _beats_reference(entry)
        and np.median(entry.valleys.depth) > _PEAKED
        and entry.kurtosis > _HARD_EDGED
    )


def _beats_reference(entry: Evidence) -> bool:
    return entry.gap >= max(_WIDE_GAP, _CERTAIN_ALONE * entry.gap_error)


def _on_separate_groups(entry: Evidence) -> Verdict:
    if entry.valleys.depth.min() <= _DEEP:
        return _weak(entry.k, "The rows thin out between the {} groups, but some of them overlap.")
    if entry.valleys.z.min() < _LIKELY:
        return _weak(entry.k, "The {} groups look separate, but some have too few rows to be sure.")
    if entry.beyond_kmeans:
        return Verdict(entry.k, "clear", f"The rows thin out between all {entry.k} groups.")
    if entry.stability < _STABLE:
        return _weak(entry.k, "The {} groups look separate, but shift when rows are resampled.")
    reason = f"The rows thin out between all {entry.k} groups, and resampling finds the same ones."
    return Verdict(entry.k, "clear", reason)


def _weak(k: int, reason: str) -> Verdict:
    return Verdict(k, "weak", reason.format(k))
