"""From a sample to one division and its verdict."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.places import beside, to_host
from softmeans._backends.rows import Rows
from softmeans._methods.auto.compact import MOST_CLUSTERS, USUAL_CLUSTERS, Compact
from softmeans._methods.auto.division import Division, SmoothCloud
from softmeans._methods.auto.features import Features, learn_features
from softmeans._methods.auto.shapes import Shapes, flattened, may_have_shapes
from softmeans._methods.auto.smoothing import smooth_numbers
from softmeans._methods.auto.verdict import (
    CERTAIN_ALONE,
    ONE_CLOUD,
    UNJUDGED,
    Judge,
    Verdict,
    some_apart,
)
from softmeans._methods.mixture.base import SEARCH_ROWS
from softmeans._methods.mixture.cloud import column_units
from softmeans._methods.mixture.sampling import representative

# A thin shape takes more rows to trace than a mixture takes to fit.
SAMPLE_ROWS = 10_000
_ROWS_PER_CLUSTER = 20
_REMOTE_ROWS = 20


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
        self.judge = Judge(self.compact, self.shapes)

    def with_k(self, k: int) -> tuple[Division, Verdict]:
        division = self.compact.with_k(k)
        if not (1 < k <= MOST_CLUSTERS and division.sizes.all()):
            return division, UNJUDGED
        shaped = None
        if self.shapes:
            shaped = self.shapes.best(self.shapes.with_k(k, [division, *self.compact.mixtures(k)]))
        if shaped and shaped.kind == "shapes":
            if self.shapes and self.shapes.likely.any():
                return shaped, self.judge.verdict(shaped) or some_apart(k)
            if shaped.sizes.min() > len(self.cloud) / (4 * k):
                return shaped, Verdict("weak", f"Only narrow gaps part the {k} groups.")
        for found in shaped, division:
            if found and (verdict := self.judge.verdict(found)):
                return found, verdict
        return self.compact.usable(division), ONE_CLOUD

    def without_k(self) -> tuple[Division, Verdict]:
        compact = self.compact.best()
        coarser = [d for d in self.compact.supported()[::-1] if compact and d.k <= compact.k]
        answers = []
        if self.shapes:
            answers = self.shapes.without_k(coarser[:1])
            shaped = self.shapes.best(answers, coarser)
            if shaped and (verdict := self.judge.verdict(shaped)):
                return shaped, self.judge.doubted(verdict, shaped, answers)
        for place, division in enumerate(coarser):
            # Where the worthiest mixture shows no groups a coarser one may, but beyond doubt.
            verdict = self.judge.verdict(division)
            if verdict and not (place and division.valleys.z.max() < CERTAIN_ALONE):
                return division, self.judge.doubted(verdict, division, answers)
        division = self.practical(range(2, USUAL_CLUSTERS + 1))
        return division, ONE_CLOUD

    def practical(self, sizes: Sequence[int]) -> Division:
        """The best way to divide rows that have no groups into one of the ``sizes``."""
        possible = [k for k in sizes if k <= self.compact.most]
        return self.compact.practical(possible or [min(*sizes, self.cloud.n_distinct)])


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
