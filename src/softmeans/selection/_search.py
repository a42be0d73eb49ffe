"""Gathering the evidence for the candidates, in a range that widens for as long as it needs to."""

import functools
from typing import NamedTuple

import numpy as np

from softmeans.selection import _rule
from softmeans.selection._evidence import (
    LOOK_AHEAD,
    Evidence,
    completed,
    elbow_sharpness,
    first_look,
)
from softmeans.selection._partitions import kmeans_path
from softmeans.selection._valleys import MIN_CLUSTER_ROWS

_USUAL_TOP = 10
# The scan looks past the usual range, since 15 groups may show no trace at 10 clusters.
_FIRST_SCAN, _LAST_SCAN = 20, 100
# Beyond the candidates, only numbers with at least this much of an elbow are looked at.
_SOME_BEND = 1.4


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
    usual = candidates or range(2, _USUAL_TOP + 1)
    top = min(max(_FIRST_SCAN, usual[-1]), most)
    while True:
        path = kmeans_path(points, top + LOOK_AHEAD, rng, n_init=2)
        look = functools.cache(functools.partial(first_look, points, path))
        bends = [k for k in range(2, top) if k in usual or elbow_sharpness(path, k) > _SOME_BEND]
        scanned = [look(k) for k in [*bends, top]]
        if top >= min(most, _LAST_SCAN) or not _rule.may_hide_more(scanned):
            break
        top = min(2 * top, most, _LAST_SCAN)
    likely = _rule.likely_number(scanned)
    wanted = candidates or range(2, max(_USUAL_TOP, likely + 2) + 1)
    evidence = completed([look(k) for k in wanted if k <= top], points, path, rng)
    return Search(evidence, None if likely == 1 or likely in wanted else likely)
