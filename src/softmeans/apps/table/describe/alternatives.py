"""The divisions into 2 to 8 clusters side by side, and how each grows out of the one before."""

from string import ascii_uppercase

import numpy as np

from softmeans.apps.table.describe.clustering import Clustering
from softmeans.apps.table.describe.descriptions import Contrast
from softmeans.apps.table.describe.resampling import Draw, Effort, Refits, cross_table
from softmeans.apps.table.describe.totals import Totals, standardised, tally
from softmeans.apps.table.prepare.base import Observed
from softmeans.report.findings import Alternatives, Cluster, Division, Part

_COUNTS, _LEAST_ROWS_EACH = range(2, 9), 3
_EFFORT = Effort(rows=1_500, least_resamples=3, most_resamples=3, most_starts=2)
_TRAITS = 3
# A part names those before it that gave at least this share of its rows.
_LEAST_SOURCE = 0.2


def find_alternatives(found: Clustering, clusters: list[Cluster], seed: int) -> Alternatives | None:
    """The run's own ``clusters`` stand among them as they are. The others divide the draw."""
    refits = Refits(found, _EFFORT, seed)
    draw, observed = refits.draw, _observed(found, refits.draw)
    divisions: list[Division] = []
    paths: list[np.ndarray] = []
    for k in _COUNTS:
        if is_own := k == found.n_clusters:
            labels, parts = draw.labels, list(map(_as_part, clusters))
        elif k * _LEAST_ROWS_EACH <= len(draw.labels) and (own := refits.partition(k)) is not None:
            totals = tally(observed, own + 1, draw.weights, k)
            labels, parts = own, _parts(found, totals, refits.stability(own, k))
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


def _observed(found: Clustering, draw: Draw) -> list[Observed]:
    """A log scale is not undone, since only shares and ranks are put into words."""
    columns = zip(found.prepared.vectors[draw.positions].T, found.features, strict=False)
    return [Observed(column * f.scale + f.offset, [f]) for column, f in columns]


def _parts(found: Clustering, totals: Totals, stability: np.ndarray) -> list[Part]:
    """They have no label yet."""
    means, shares = totals.means[1:], totals.sizes[1:] / totals.sizes.sum()
    contrast = Contrast(found.features, standardised(means, *totals.spread()[:2]), means, shares)
    return [
        Part("", float(shares[j]), None if np.isnan(own) else own, contrast.description(j, _TRAITS))
        for j, own in enumerate(stability.tolist())
    ]
