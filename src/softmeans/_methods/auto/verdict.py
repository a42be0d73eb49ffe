"""How sure it is that a division's clusters are groups, and a sentence that says why."""

import math
from typing import Literal, NamedTuple

import numpy as np

from softmeans._methods.auto.compact import MOST_CLUSTERS, Compact
from softmeans._methods.auto.division import Division, agreement
from softmeans._methods.auto.shapes import Answer, Shapes
from softmeans._methods.auto.valleys import DEEP, LIKELY, SHALLOW

Confidence = Literal["clear", "weak", "none"]

# A lone valley is the best of many, so it needs more standard errors.
CERTAIN_ALONE = 4
# A rival agrees less than this, by the adjusted Rand index, and as a shape costs this little more.
_ALIKE, _CLOSE = 0.8, 0.75


class Verdict(NamedTuple):
    confidence: Confidence
    reason: str


UNJUDGED = Verdict("none", f"Only 2 to {MOST_CLUSTERS} clusters of distinct rows can be judged.")
ONE_CLOUD = Verdict(
    "none",
    "The rows form one cloud, so any division of them is a practical one, and not a discovery.",
)


def some_apart(k: int) -> Verdict:
    return Verdict("weak", f"Some of the {k} groups stand apart, but not all.")


class Judge(NamedTuple):
    compact: Compact
    shapes: Shapes | None

    def verdict(self, division: Division) -> Verdict | None:
        """None if the clusters are no groups."""
        k, kind = division.k, "groups of irregular shape" if division.kind == "shapes" else "groups"
        found = f"The rows thin out between {'the' if k == 2 else 'all'} {k} {kind}"
        shapes, valleys = self.shapes, division.valleys
        if division.is_apart or (shapes and shapes.finds(division, *shapes.certain)):
            return Verdict("clear", f"{found}.")
        if shapes and shapes.finds(division, shapes.likely):
            return Verdict("weak", f"{found}, but not all of them markedly.")
        evidence = valleys.weakest(k - 1)
        if division.kind != "cut" and evidence > LIKELY and valleys.depth.min() > DEEP:
            return Verdict("weak", f"{found}, but some have too few rows to be sure.")
        needed = LIKELY if division.kind == "mixture" else CERTAIN_ALONE
        dips = np.median(valleys.depth) > SHALLOW and evidence > needed
        # Along a straight line, the pieces of one curved cloud seem to have valleys too.
        dips = dips and (not shapes or shapes.hinted.any() or division.components.form.shared)
        if dips or self.compact.are_like_normal_groups(division):
            return Verdict("weak", f"The rows gather in {k} groups, but some of them overlap.")
        parted = valleys.z.max() > CERTAIN_ALONE or (shapes and shapes.parts_regions(division))
        return some_apart(k) if parted else None

    def doubted(self, verdict: Verdict, division: Division, answers: list[Answer]) -> Verdict:
        """Weak, if the evidence allows another answer."""
        k = self._rival(division, answers)
        if k is None:
            return verdict
        other = f"There may be {k}." if k != division.k else "Other borders do about as well."
        return Verdict("weak", f"{verdict.reason} {other}")

    def _rival(self, division: Division, answers: list[Answer]) -> int | None:
        """The number of groups in another shape, a finer mixture, a resample or another start."""
        # Normal groups with deep valleys between them can only be outdone by more groups.
        fewest = division.k + 1 if division.kind == "mixture" and division.is_apart else 2
        for cost, labels, _ in answers:
            is_close = cost < answers[0].cost + _CLOSE and labels.max() + 1 >= fewest
            if is_close and agreement(labels, answers[0].labels) < _ALIKE:
                return int(labels.max()) + 1
        if division.kind != "mixture":
            return None
        if finer := self.compact.finer(division):
            return finer
        if not answers and (rival := self.compact.rival(division)):
            return rival
        best, *others = self.compact.search.found[division.k]
        margin = math.log(len(division.labels))
        close = (other for other in others if other.rank < (0, best.rank[1] + margin))
        differs = any(agreement(division.labels, other.labels) < _ALIKE for other in close)
        return division.k if differs else None
