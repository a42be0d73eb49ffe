"""From a sample to one division, a confidence, and a sentence that says why."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.places import beside, to_host
from softmeans._backends.rows import Rows
from softmeans._methods.auto.compact import MOST_CLUSTERS, USUAL_CLUSTERS, Compact
from softmeans._methods.auto.division import SAME, Division, SmoothCloud, agreement
from softmeans._methods.auto.features import Features, learn_features
from softmeans._methods.auto.shapes import Answer, Shapes, flattened, may_have_shapes
from softmeans._methods.auto.smoothing import smooth_numbers
from softmeans._methods.auto.valleys import DEEP, SHALLOW
from softmeans._methods.mixture.base import SEARCH_ROWS
from softmeans._methods.mixture.cloud import column_units
from softmeans._methods.mixture.sampling import representative

Confidence = Literal["clear", "weak", "none"]

# A thin shape takes more rows to trace than a mixture takes to fit.
SAMPLE_ROWS = 10_000
_ROWS_PER_CLUSTER = 20
# In standard errors. A lone valley is the best of many, so it needs more.
_LIKELY, _CERTAIN_ALONE = 2, 4
# An adjusted Rand index, and the costs of shapes that are as good as each other.
_ALIKE, _CLOSE = 0.8, 0.75
_REMOTE_ROWS = 20


class Verdict(NamedTuple):
    confidence: Confidence
    reason: str


class Choice:
    """The evidence in a sample of ``rows``. ``n_clusters`` is 0 if it is not known."""

    def __init__(
        self, rows: Rows, categorical: np.ndarray, n_clusters: int, rng: np.random.Generator
    ) -> None:
        size = max(SEARCH_ROWS, _ROWS_PER_CLUSTER * n_clusters)
        self.sample = representative(rows, max(SAMPLE_ROWS, size), rng)
        self.features = learn_features(self.sample, categorical, n_clusters, rng)
        self.encoded = self.features.of_rows(rows)
        some, levels = self.features.encode(self.sample[:size]), self.features.columns.levels
        self.cloud = SmoothCloud(some, levels, max(n_clusters, 2), rng)
        if rows.shape[0] > size and len(remote := _remote_rows(self.encoded, self.cloud)):
            self.cloud = SmoothCloud(np.r_[some, remote], levels, max(n_clusters, 2), rng)
        if isinstance(rows, ArrayRows):
            self.cloud.rows = ArrayRows(self.cloud.X, workers=rows.workers)
        self.compact = Compact(self.cloud, self.features.by_direction)
        self.shapes = None
        is_judged = n_clusters != 1 and n_clusters <= MOST_CLUSTERS
        if is_judged and may_have_shapes(self.cloud):
            self.shapes = _shapes(self.sample, self.features, self.compact)

    def with_k(self, k: int) -> tuple[Division, Verdict]:
        division = self.compact.with_k(k)
        if not (1 < k <= MOST_CLUSTERS and division.sizes.all()):
            return division, _UNJUDGED
        shaped = None
        if self.shapes:
            shaped = self.shapes.best(self.shapes.with_k(k, [division, *self.compact.mixtures(k)]))
        if shaped and shaped.kind == "shapes":
            if self.shapes and self.shapes.likely.any():
                return shaped, self._verdict(shaped) or _some_apart(k)
            if shaped.sizes.min() > len(self.cloud) / (4 * k):
                return shaped, Verdict("weak", f"Only narrow gaps part the {k} groups.")
        for found in shaped, division:
            if found and (verdict := self._verdict(found)):
                return found, verdict
        return self.compact.usable(division), _ONE_CLOUD

    def without_k(self) -> tuple[Division, Verdict]:
        compact = self.compact.best()
        coarser = [d for d in self.compact.supported()[::-1] if compact and d.k <= compact.k]
        answers = []
        if self.shapes:
            answers = self.shapes.without_k(coarser[:1])
            shaped = self.shapes.best(answers, coarser)
            if shaped and (verdict := self._verdict(shaped)):
                return shaped, self._doubted(verdict, shaped, answers)
        for place, division in enumerate(coarser):
            # Where the worthiest mixture shows no groups a coarser one may, but beyond doubt.
            verdict = self._verdict(division)
            if verdict and not (place and division.valleys.z.max() < _CERTAIN_ALONE):
                return division, self._doubted(verdict, division, answers)
        division = self.practical(range(2, USUAL_CLUSTERS + 1))
        return division, _ONE_CLOUD

    def practical(self, sizes: Sequence[int]) -> Division:
        """The best way to divide rows that have no groups into one of the ``sizes``."""
        possible = [k for k in sizes if k <= self.compact.most]
        return self.compact.practical(possible or [min(*sizes, self.cloud.n_distinct)])

    def _verdict(self, division: Division) -> Verdict | None:
        """None if the clusters are no groups."""
        k, kind = division.k, "groups of irregular shape" if division.kind == "shapes" else "groups"
        found = f"The rows thin out between {'the' if k == 2 else 'all'} {k} {kind}"
        if self.shapes:
            labels = self.shapes.labels_of(division)
            if any(agreement(labels, regions) > SAME for regions in self.shapes.certain):
                return Verdict("clear", f"{found}.")
            if agreement(labels, self.shapes.likely) > SAME and not _are_apart(division):
                return Verdict("weak", f"{found}, but not all of them markedly.")
        valleys = division.valleys
        if _are_apart(division):
            return Verdict("clear", f"{found}.")
        if (
            division.kind != "cut"
            and valleys.weakest(k - 1) > _LIKELY
            and valleys.depth.min() > DEEP
        ):
            return Verdict("weak", f"{found}, but some have too few rows to be sure.")
        needed = _LIKELY if division.kind == "mixture" else _CERTAIN_ALONE
        dips = np.median(valleys.depth) > SHALLOW and valleys.weakest(k - 1) > needed
        if dips or self.compact.are_like_normal_groups(division):
            return Verdict("weak", f"The rows gather in {k} groups, but some of them overlap.")
        parted = self.shapes and self.shapes.parts_regions(division)
        return _some_apart(k) if parted or valleys.z.max() > _CERTAIN_ALONE else None

    def _doubted(self, verdict: Verdict, division: Division, answers: list[Answer]) -> Verdict:
        """Weak, if the evidence allows another answer."""
        k = self._rival(division, answers)
        if k is None:
            return verdict
        other = f"There may be {k}." if k != division.k else "Other borders do about as well."
        return Verdict("weak", f"{verdict.reason} {other}")

    def _rival(self, division: Division, answers: list[Answer]) -> int | None:
        """The number of groups in another answer that the evidence allows."""
        for cost, labels, _ in answers:
            if cost < answers[0].cost + _CLOSE and agreement(labels, answers[0].labels) < _ALIKE:
                return int(labels.max()) + 1
        if division.kind != "mixture":
            return None
        for other in self.compact.supported():
            if other.k > division.k and other.valleys.depth.min() > 2 * SHALLOW:
                return other.k
        if not answers and (rival := self.compact.rival(division)):
            return rival
        best, *others = self.compact.search.found[division.k]
        margin = np.log(len(self.cloud))
        close = (other for other in others if other.rank < (0, best.rank[1] + margin))
        differs = any(agreement(division.labels, other.labels) < _ALIKE for other in close)
        return division.k if differs else None


_UNJUDGED = Verdict("none", f"Only 2 to {MOST_CLUSTERS} clusters of distinct rows can be judged.")
_ONE_CLOUD = Verdict(
    "none",
    "The rows form one cloud, so any division of them is a practical one, and not a discovery.",
)


def _are_apart(division: Division) -> bool:
    valleys = division.valleys
    return division.kind != "cut" and valleys.depth.min() > DEEP and valleys.z.min() > _LIKELY


def _some_apart(k: int) -> Verdict:
    return Verdict("weak", f"Some of the {k} groups stand apart, but not all.")


def _remote_rows(rows: Rows, cloud: SmoothCloud) -> np.ndarray:
    """Some of the rows far beyond the cloud, if there are enough to be a group that it missed."""
    low, high = cloud.numbers.min(axis=0), cloud.numbers.max(axis=0)
    middle = cloud.origin[: cloud.p] + (low + high) / 2

    def of_block(block: ArrayRows) -> list[np.ndarray]:
        X, reach = block.X, 0.8 * (high - low)
        is_far = (np.abs(X[:, : cloud.p] - beside(middle, X)) > beside(reach, X)).any(axis=1)
        return [to_host(X[is_far & (block.row_weights() > 0)][:_REMOTE_ROWS])]

    remote = np.concatenate(rows.reduce_beside(of_block, 0))
    return cloud.rng.permutation(remote)[: _REMOTE_ROWS * (len(remote) >= _REMOTE_ROWS)]


def _shapes(sample: Any, features: Features, compact: Compact) -> Shapes | None:
    cloud, X = compact.cloud, features.encode(sample)
    complete = ~np.isnan(X[:, : cloud.p]).any(axis=1)
    if 2 * complete.sum() < len(X):
        return None
    straight = features._replace(bend=0 * features.bend, units=np.ones(len(features.units)))
    numbers = (X if features.axes is not None else straight.encode(sample))[complete, : cloud.p]
    points = flattened(smooth_numbers(numbers, cloud.rng) / column_units(numbers), cloud.rng)
    if points is None:
        return None
    return Shapes(cloud, compact.search.prior, X[complete] - cloud.origin, points)
