"""Gathering the evidence for the candidates, in a range that widens for as long as it needs to."""

from typing import NamedTuple

import numpy as np

from softmeans.selection import _rule
from softmeans.selection._evidence import Evidence, completed, scan
from softmeans.selection._valleys import MIN_CLUSTER_ROWS

_USUAL_TOP = 10
# The scan looks past the usual range, since 15 groups may show no trace at 10 clusters.
_FIRST_SCAN, _LAST_SCAN = 20, 100


class Search(NamedTuple):
    """``elsewhere`` is the likely number of groups, if that is not among the candidates."""

    evidence: list[Evidence]
    elsewhere: int | None = None


def search(
    points: np.ndarray, candidates: list[int] | None, n_distinct: int, rng: np.random.Generator
) -> Search:
    most = min(len(points) // MIN_CLUSTER_ROWS, n_distinct)
    if most < min(candidates or [2]) or not points.any():
        return Search([])
    top = max([_FIRST_SCAN, *(candidates or [])])
    while True:
        path, scanned = scan(points, min(top, most), rng)
        if top >= min(most, _LAST_SCAN) or not _rule.may_hide_more(scanned):
            break
        top = min(2 * top, _LAST_SCAN)
    likely = _rule.likely_number(scanned)
    wanted = candidates or range(2, max(_USUAL_TOP, likely + 2) + 1)
    evidence = completed([entry for entry in scanned if entry.k in wanted], points, path, rng)
    return Search(evidence, None if likely == 1 or likely in wanted else likely)
