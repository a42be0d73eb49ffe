"""The divisions into 2 to 8 clusters side by side, and how each grows out of the one before."""

from string import ascii_uppercase

import numpy as np

from softmeans.apps.table.describe.clustering import Clustering
from softmeans.apps.table.describe.descriptions import Contrast
from softmeans.apps.table.describe.resampling import Draw, Effort, Refits, cross_table
from softmeans.report.findings import Alternatives, Cluster, Division, Part

_COUNTS, _LEAST_ROWS_EACH = range(2, 9), 3
_EFFORT = Effort(rows=1_500, least_resamples=3, most_resamples=3, most_starts=2)
_TRAITS = 3
# A part names those before it that gave at least this share of its rows.
_LEAST_SOURCE = 0.2


def find_alternatives(found: Clustering, clusters: list[Cluster], seed: int) -> Alternatives | None:
    """The run's own ``clusters`` stand among them as they are. The others divide the draw."""
    refits = Refits(found, _EFFORT, seed)
    draw, describer = refits.draw, _Describer(found, refits.draw)
    divisions: list[Division] = []
    paths: list[np.ndarray] = []
    for k in _COUNTS:
        if is_own := k == found.n_clusters:
            labels, parts = draw.labels, list(map(_as_part, clusters))
        elif k * _LEAST_ROWS_EACH <= len(draw.labels) and (own := refits.partition(k)) is not None:
            labels, parts = own, describer.parts(own, refits.stability(own, k))
        else:
            continue
        order = np.arange(k)
        if divisions:
            shared = cross_table(labels, paths[-1], draw.weights, k)[1:, 1:]
            order, parts = _traced(parts, shared, divisions[-1])
        labelled = zip(parts, ascii_uppercase, strict=False)
        parts = [part._replace(label=part.label or f"{k}{letter}") for part, letter in labelled]
        divisions.append(Division(parts, is_own))
        paths.append(np.append(np.argsort(order), -1)[labels])
    if len(divisions) < 2:
        return None
    return Alternatives(divisions, np.array(paths), draw.labels, draw.weights)


def _as_part(cluster: Cluster) -> Part:
    return Part(str(cluster.number), cluster.share, cluster.stability, cluster.description)


def _traced(
    parts: list[Part], shared: np.ndarray, before: Division
) -> tuple[np.ndarray, list[Part]]:
    """A new order, and the parts in it with their sources, given the weight ``shared`` with each.

    Each part stands level with those that it came from, so that few ribbons cross.
    """
    shares = shared / np.maximum(shared.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    order = np.argsort(shares @ np.arange(shares.shape[1]), kind="stable")

    def sources(own: np.ndarray) -> list[str]:
        return [before.parts[j].label for j in np.argsort(-own) if own[j] >= _LEAST_SOURCE]

    return order, [parts[j]._replace(sources=sources(shares[j])) for j in order]


class _Describer:
    """Describes any division of the draw, by its vectors."""

    def __init__(self, found: Clustering, draw: Draw) -> None:
        self._features = found.features[: found.n_features]
        self._scales, self._offsets = np.array([(f.scale, f.offset) for f in self._features]).T
        self._weights = draw.weights / draw.weights.sum()
        vectors = found.prepared.vectors[draw.positions]
        self._known, self._vectors = 1.0 - np.isnan(vectors), np.nan_to_num(vectors)
        self._mean = self._means(self._weights, self._vectors)
        squares = np.nan_to_num(np.square(vectors - self._mean))
        deviations = np.sqrt(self._means(self._weights, squares))
        # What is left of a constant is rounding.
        self._deviations = np.where(deviations > 1e-9 * np.abs(self._mean), deviations, np.inf)

    def parts(self, labels: np.ndarray, stability: np.ndarray) -> list[Part]:
        """They have no label yet."""
        members = (labels == np.arange(len(stability))[:, None]) * self._weights
        means = self._means(members, self._vectors)
        effects = np.nan_to_num((means - self._mean) / self._deviations)
        # A log scale is not undone, since only shares and ranks are put into words.
        originals, shares = means * self._scales + self._offsets, members.sum(axis=1)
        line = Contrast(self._features, effects, originals, shares).description
        return [
            Part("", float(shares[j]), None if np.isnan(own) else own, line(j, _TRAITS))
            for j, own in enumerate(stability.tolist())
        ]

    def _means(self, weights: np.ndarray, values: np.ndarray) -> np.ndarray:
        totals = weights @ self._known
        return weights @ values / np.where(totals > 0, totals, np.nan)
