"""From the evidence to one number of clusters, a confidence, and a sentence that says why.

docs/selection.md gives the rule in words. Its grounds are tried from the strongest to the weakest.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from softmeans.selection._evidence import Evidence
from softmeans.selection._valleys import Valleys

Confidence = Literal["clear", "weak", "none"]

_SHARP_ELBOW, _STRIKING_ELBOW = 2, 3
_SHALLOW, _DEEP, _PEAKED = 0.1, 0.4, -0.5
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
        best = _finest(separate)
        overlapping = [e for e in overlapping if e.k > best.k and not best.beyond_kmeans]
        if all(entry.elbow <= best.elbow for entry in overlapping):
            return _on_separate_groups(best, overlapping)
        overlapping = [entry for entry in overlapping if entry.elbow > best.elbow]
    if overlapping:
        k = max(overlapping, key=lambda entry: (_mostly_separate(entry), entry.elbow)).k
        return Verdict(k, "weak", f"The {k} groups are tighter than chance, but some overlap.")
    if parted := [entry.k for entry in evidence if _has_a_valley(entry)]:
        return Verdict(parted[0], "weak", f"Some of the {parted[0]} groups stand apart, not all.")
    return NO_STRUCTURE


def _finest(separate: Sequence[Evidence]) -> Evidence:
    """Groups within groups are groups too, but k-means' shifting pieces of a ring are not."""
    shaped = [entry for entry in separate if entry.beyond_kmeans]
    return shaped[-1] if shaped and _doubt(separate[-1]) else separate[-1]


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
        and entry.valleys.depth.min() > _PEAKED
        and entry.kurtosis > _HARD_EDGED
    )


def _beats_reference(entry: Evidence) -> bool:
    return entry.gap >= max(_WIDE_GAP, _CERTAIN_ALONE * entry.gap_error)


def _doubt(entry: Evidence) -> str | None:
    if entry.valleys.depth.min() <= _DEEP:
        return "some of them overlap"
    if entry.valleys.z.min() < _LIKELY:
        return "some have too few rows to be sure"
    if entry.stability < _STABLE and not entry.beyond_kmeans:
        return "they shift when the rows are resampled"
    return None


def _on_separate_groups(entry: Evidence, finer: Sequence[Evidence]) -> Verdict:
    found = f"The rows thin out between {'the' if entry.k == 2 else 'all'} {entry.k} groups"
    if doubt := _doubt(entry):
        return Verdict(entry.k, "weak", f"{found}, but {doubt}.")
    if hints := [other.k for other in finer if other.elbow >= _STRIKING_ELBOW]:
        found += f", which may divide further into {hints[0]} that overlap"
    return Verdict(entry.k, "clear", f"{found}.")
