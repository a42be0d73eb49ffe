"""When the terrain's regions are a better answer than a mixture's clusters, and their model.

All the answers compete on one cost. A region is stored as a chain of small normal components, so
it needs none of the rows.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from softmeans._backends.arrays import ArrayRows
from softmeans._methods.auto.division import SAME, Division, SmoothCloud, agreement, entropy
from softmeans._methods.auto.terrain import Terrain
from softmeans._methods.mixture.applying import output_of
from softmeans._methods.mixture.cloud import FEWEST_ROWS, moments_of, principal_axes
from softmeans._methods.mixture.components import one_hot
from softmeans._methods.mixture.covariances import FORMS
from softmeans._methods.mixture.iteration import Moments, Prior
from softmeans._methods.mixture.search import k_means

# In more dimensions than this, neighbours are too far apart to trace a shape. Among more columns,
# the rows must lie on lines or sheets.
_MOST_DIMENSIONS, _SHEET, _FLAT, _FEWEST_ROWS = 3, 2.5, 0.95, 50
# Levels of evidence for a pass, in standard errors beyond luck.
_LEVELS = -1.5, -0.5, 0, 0.5, 1.25, 2, 2.75, 3.5, 4.25, 5
_HINTED, _LIKELY, _CERTAIN = map(_LEVELS.index, (0, 1.25, 2))
# The weights of the cost, from a cross-validated ranking of the answers on over 200 labelled sets.
_MERGING, _STRAIGHT, _CURVED = 6, 2.5, 0.1
_COMPACT, _BLOBS, _MISFIT, _LENGTH = 1, 5, 14, 3
# Shares, of the rows or of what a label tells.
_ALL, _MOSTLY = 0.98, 0.8
# Pieces get ever smaller, until this share of the rows comes back in its own region.
_ROWS_PER_PIECE, _MOST_PIECES, _FAITHFUL = (150, 60, 25, 10), 400, 0.998


def may_have_shapes(cloud: SmoothCloud) -> bool:
    """Whether there are numbers of a low intrinsic dimension (Levina and Bickel 2004)."""
    if len(cloud) < _FEWEST_ROWS or cloud.p < max(2, 2 * len(cloud.levels)):
        return False
    if cloud.p <= _MOST_DIMENSIONS:
        return True
    radii = np.linalg.norm(cloud.points[cloud.neighbours] - cloud.points[:, None], axis=2)
    logs = np.log(radii[radii[:, 0] > 0])
    return 2 * len(logs) > len(cloud) and _SHEET * np.mean(logs[:, -1:] - logs[:, :-1]) > 1


def flattened(points: np.ndarray, rng: np.random.Generator) -> np.ndarray | None:
    """The centred ``points`` on their first few axes, if those leave out next to nothing."""
    points = points - points.mean(axis=0)
    flat = points @ principal_axes(points, _MOST_DIMENSIONS, rng)[1]
    return flat if (flat**2).sum() > _FLAT * (points**2).sum() else None


class Answer(NamedTuple):
    """``labels`` are those of the terrain's rows. A ``compact`` answer has its model already."""

    cost: float
    labels: np.ndarray
    compact: Division | None


class Shapes:
    """``X`` are more rows like the cloud's, and ``points`` the same with no column bent."""

    def __init__(self, cloud: SmoothCloud, prior: Prior, X: np.ndarray, points: np.ndarray) -> None:
        self.cloud, self.prior, self.rows = cloud, prior, ArrayRows(X)
        self.terrain = Terrain(points)
        self._levels = [self.terrain.regions(evidence) for evidence in _LEVELS]
        self.hinted, self.likely = self._levels[_HINTED], self._levels[_LIKELY]
        self.certain = self._levels[_CERTAIN:]

    def labels_of(self, division: Division) -> np.ndarray:
        return output_of(self.rows, division.components, "labels", division.owners).astype(np.intp)

    def finds(self, division: Division, *levels: np.ndarray) -> bool:
        labels = self.labels_of(division)
        return any(agreement(labels, regions) > SAME for regions in levels)

    def parts_regions(self, division: Division) -> bool:
        """Whether it follows the certain passes, though it may be finer or coarser."""
        labels, regions = self.labels_of(division), self.certain[0]
        own, other = (entropy(np.bincount(x)) for x in (labels, regions))
        shared = own - _untold(labels, regions)
        return _are_several(regions) and shared > _MOSTLY * min(own, other)

    def with_k(self, k: int, compact: Iterable[Division]) -> list[Answer]:
        """The answers with ``k`` clusters, from the best down."""
        tree, n = self.terrain.spanning_tree(), len(self.likely)
        regions = [self.terrain.reduced(level, k) for level in self._levels if level.max() >= k - 1]
        regions += [tree.divided(k, max(fewest, FEWEST_ROWS)) for fewest in (n // (4 * k), 0)]
        return self._ranked((labels for labels in regions if labels.max() == k - 1), compact)

    def without_k(self, compact: Iterable[Division]) -> list[Answer]:
        return self._ranked(filter(_are_several, self._levels[_HINTED:]), compact)

    def best(self, answers: list[Answer], mixtures: Sequence[Division] = ()) -> Division | None:
        """The first that has a model, which may be one of the ``mixtures`` that finds it too."""
        for _, labels, compact in answers:
            alike = (
                d
                for d in mixtures
                if d.k == labels.max() + 1 and agreement(self.labels_of(d), labels) > _ALL
            )
            if division := compact or next(alike, None) or self._covered(labels):
                return division
        return None

    def _ranked(self, regions: Iterable[np.ndarray], compact: Iterable[Division]) -> list[Answer]:
        distinct = {labels.tobytes(): labels for labels in regions}.values()
        answers = []
        for labels in distinct:
            straight = max(1 - self._astray(labels) / _CURVED, 0)
            # Among more columns, only shapes that curve and have passes are a match for a mixture.
            if self.cloud.p <= _MOST_DIMENSIONS or (not straight and self.likely.any()):
                answers.append(Answer(self._cost(labels) + _STRAIGHT * straight, labels, None))
        for division in compact:
            labels = np.unique(self.labels_of(division), return_inverse=True)[1]
            # Normal clusters are expected to overlap. Long ones may be the tiles of a curve.
            misfit, length = self.terrain.unlike_blobs(labels)
            credit = max(_BLOBS - _MISFIT * misfit - _LENGTH * length, _COMPACT)
            cost = self._cost(labels) - credit
            answers.append(Answer(cost, labels, division))
        return sorted(answers, key=lambda answer: answer.cost)

    def _cost(self, labels: np.ndarray) -> float:
        """The links that ``labels`` cut, and what they lose of the regions by merging them."""
        lost = np.mean([_untold(level, labels) for level in self._levels[_HINTED::2]])
        return math.log(self.terrain.leakage(labels)) + _MERGING * float(lost)

    def _astray(self, regions: np.ndarray) -> float:
        """The mean share of a region's rows that straight borders would leave out."""
        linear = self.prior.components(FORMS["tied"], self._moments(regions, regions.max() + 1))
        missed = output_of(self.rows, linear, "labels") != regions
        return float(np.mean(np.bincount(regions, missed) / np.bincount(regions)))

    def _moments(self, labels: np.ndarray, k: int) -> Moments:
        numbers, codes = np.split(self.rows.X, [self.cloud.p], axis=1)
        return moments_of(numbers, one_hot(codes, self.cloud.levels), labels, k, pairs=True)

    def _covered(self, regions: np.ndarray) -> Division | None:
        """Ever smaller pieces, until they give the regions back. None if a region gets no rows."""
        X, points = self.rows.X, self.terrain.points
        members = [np.flatnonzero(regions == j) for j in range(regions.max() + 1)]
        for size in _ROWS_PER_PIECE:
            size, pieces = max(size, len(X) // _MOST_PIECES), np.empty(len(X), np.intp)
            owners: list[int] = []
            for j, own in enumerate(members):
                labels = k_means(points[own], math.ceil(len(own) / size), self.cloud.rng)
                pieces[own] = len(owners) + labels
                owners += [j] * (labels.max() + 1)
            moments = self._moments(pieces, len(owners))
            # A smaller piece would give its rows away.
            kept = np.flatnonzero(moments.sizes >= FEWEST_ROWS)
            components = self.prior.components(FORMS["full"], moments).selected(kept)
            if len(np.unique(owned := np.array(owners)[kept])) < len(members):
                return None
            if np.mean(output_of(self.rows, components, "labels", owned) == regions) >= _FAITHFUL:
                break
        division = Division.of(self.cloud, "shapes", components, owned)
        return division if division.sizes.all() else None


def _are_several(regions: np.ndarray) -> bool:
    """A few rows off one large region are no shape. If they are a group, a mixture finds it."""
    return bool(np.bincount(regions).max() < _ALL * len(regions))


def _untold(labels: np.ndarray, known: np.ndarray) -> float:
    """The entropy of ``labels`` that is left once the ``known`` ones are given."""
    return entropy(np.bincount(labels * (known.max() + 1) + known)) - entropy(np.bincount(known))
