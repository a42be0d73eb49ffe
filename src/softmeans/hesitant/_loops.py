"""The compiled loops. Objects are the columns here, so that each step is vectorised along them.

They share a file because Numba's cache does not notice a change in a function from another one.
"""

import numpy as np

from softmeans._kernels.compiler import compiled
from softmeans.hesitant._vectors import Measure

_TILE = 512


@compiled
def fill_costs(
    columns: np.ndarray,
    start: int,
    center: np.ndarray,
    lengths: np.ndarray,
    measure: Measure,
    costs: np.ndarray,
) -> None:
    """The cost to ``center`` of ``len(costs)`` objects, from column ``start``."""
    n, order, first = len(costs), measure.order, 0
    largest = np.empty(n if measure.hausdorff else 0)
    for i in range(n):
        costs[i] = 0
    for j in range(len(lengths)):
        if measure.hausdorff:
            for i in range(n):
                largest[i] = 0
            for f in range(first, first + lengths[j]):
                values, value = columns[f, start : start + n], center[f]
                for i in range(n):
                    largest[i] = max(largest[i], abs(values[i] - value))
            _add_powers(largest, 0.0, order, measure.weights[j], costs)
        else:
            for f in range(first, first + lengths[j]):
                weight = measure.weights[j] / lengths[j]
                _add_powers(columns[f, start : start + n], center[f], order, weight, costs)
        first += lengths[j]


@compiled
def _add_powers(
    values: np.ndarray, value: float, order: float, weight: float, costs: np.ndarray
) -> None:
    if order == 2:
        for i in range(len(costs)):
            costs[i] += weight * (values[i] - value) ** 2
    elif order == 1:
        for i in range(len(costs)):
            costs[i] += weight * abs(values[i] - value)
    else:
        for i in range(len(costs)):
            costs[i] += weight * abs(values[i] - value) ** order


@compiled
def fill_nearest(
    columns: np.ndarray,
    start: int,
    centers: np.ndarray,
    lengths: np.ndarray,
    measure: Measure,
    labels: np.ndarray,
    costs: np.ndarray,
) -> None:
    """The nearest centre, and its cost, for ``len(costs)`` objects from column ``start``."""
    scratch = np.empty(_TILE)
    for first in range(0, len(costs), _TILE):
        label, least = labels[first : first + _TILE], costs[first : first + _TILE]
        trial = scratch[: len(least)]
        for j in range(len(centers)):
            fill_costs(columns, start + first, centers[j], lengths, measure, trial)
            for i in range(len(least)):
                nearer = (trial[i] < least[i]) | (j == 0)
                label[i] = j if nearer else label[i]
                least[i] = trial[i] if nearer else least[i]


@compiled
def agglomerate(
    columns: np.ndarray,
    terms: np.ndarray,
    weights: np.ndarray,
    logarithms: bool,
    lengths: np.ndarray,
    measure: Measure,
) -> np.ndarray:
    """Merge the nearest centres until one is left: a linkage matrix, with costs as heights.

    A centre is the weighted mean t of its members' ``terms``, or with ``logarithms`` 1 - exp(t).
    Each cluster keeps a lower bound on its cost to any later one, which is made exact only when
    it is the lowest (Muellner 2011), so no matrix is needed. The three arrays are overwritten.
    """
    n = len(terms)
    linkage, costs, center = np.empty((n - 1, 4)), np.empty(n), np.empty(len(columns))
    bounds, partners, exact = np.zeros(n), np.zeros(n, np.intp), np.zeros(n, np.bool_)
    names, counts = np.arange(n), np.ones(n)
    for merge in range(n - 1):
        kept = _lowest(bounds)
        while not exact[kept]:
            later = costs[kept + 1 :]
            for f in range(len(center)):
                center[f] = columns[f, kept]
            fill_costs(columns, kept + 1, center, lengths, measure, later)
            partners[kept] = kept + 1 + _lowest(later)
            bounds[kept] = costs[partners[kept]] if len(later) else np.inf
            exact[kept] = True
            kept = _lowest(bounds)

        gone = partners[kept]
        counts[kept] += counts[gone]
        linkage[merge, 0] = min(names[kept], names[gone])
        linkage[merge, 1] = max(names[kept], names[gone])
        linkage[merge, 2], linkage[merge, 3] = bounds[kept], counts[kept]
        names[kept] = n + merge
        total = weights[kept] + weights[gone]
        for f in range(len(center)):
            # Equal members keep their centre to the last bit, so that ties stay ties.
            if terms[kept, f] != terms[gone, f]:
                mean = (weights[kept] * terms[kept, f] + weights[gone] * terms[gone, f]) / total
                terms[kept, f], columns[f, kept] = mean, -np.expm1(mean) if logarithms else mean
            # A merged-away cluster is put infinitely far from every other.
            center[f], columns[f, gone] = columns[f, kept], np.inf
        weights[kept], bounds[gone], exact[kept], bounds[kept] = total, np.inf, False, 0

        fill_costs(columns, 0, center, lengths, measure, costs[:kept])
        for i in range(gone):
            exact[i] &= (partners[i] != kept) & (partners[i] != gone)
        for i in range(kept):
            if costs[i] <= bounds[i] < np.inf:
                bounds[i], exact[i] = costs[i], False
    return linkage


@compiled
def _lowest(values: np.ndarray) -> int:
    """The first position of the minimum. NaN never wins."""
    best, least = 0, np.inf
    for i in range(len(values)):
        if values[i] < least:
            best, least = i, values[i]
    return best
