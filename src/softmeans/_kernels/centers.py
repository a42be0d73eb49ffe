"""Compiled loops over all pairs of centres, in memory that is linear in their number.

Centres are the columns here, so that each loop is vectorised along them.
"""

import numpy as np

from softmeans._kernels.compiler import compiled_in_place


@compiled_in_place
def _fill_squares(columns: np.ndarray, center: int, squares: np.ndarray) -> None:
    """The squared distances from one centre to all. Its own is infinite."""
    for j in range(len(squares)):
        squares[j] = 0
    for f in range(len(columns)):
        values, value = columns[f], columns[f, center]
        for j in range(len(squares)):
            squares[j] += (values[j] - value) * (values[j] - value)
    squares[center] = np.inf


@compiled_in_place
def lowest(values: np.ndarray) -> int:
    """The first position of the minimum. NaN never wins."""
    best, least = 0, np.inf
    for i in range(len(values)):
        if values[i] < least:
            best, least = i, values[i]
    return best


@compiled_in_place
def fill_neighbours(
    columns: np.ndarray, neighbours: np.ndarray, gaps: np.ndarray, squares: np.ndarray
) -> None:
    """Each centre's nearest other, and the squared distance to it. ``squares`` is scratch."""
    for j in range(len(gaps)):
        _fill_squares(columns, j, squares)
        neighbours[j] = lowest(squares)
        gaps[j] = squares[neighbours[j]]


def merge_by_ward(columns: np.ndarray, sizes: np.ndarray, count: int) -> None:
    """Merge the cheapest pair until ``count`` centres are left, in the first columns.

    No merge makes another cheaper, so each centre's least cost stays a lower bound for it, and is
    made exact only when it is the lowest (Muellner 2011).
    """
    n = len(sizes)
    _merge(columns, sizes, count, np.zeros(n), np.empty(n, np.intp), np.empty(n, columns.dtype))


@compiled_in_place
def _merge(
    columns: np.ndarray,
    sizes: np.ndarray,
    count: int,
    bounds: np.ndarray,
    partners: np.ndarray,
    costs: np.ndarray,
) -> None:
    n = len(sizes)
    for j in range(n):
        partners[j] = -1
    while n > count:
        kept = lowest(bounds[:n])
        gone = partners[kept]
        if gone < 0:
            _fill_squares(columns, kept, costs[:n])
            for j in range(n):
                costs[j] *= sizes[j] / (sizes[j] + sizes[kept])
            partners[kept] = lowest(costs[:n])
            bounds[kept] = costs[partners[kept]] * sizes[kept]
            continue
        n -= 1
        sizes[kept] += sizes[gone]
        for f in range(len(columns)):
            columns[f, kept] += sizes[gone] / sizes[kept] * (columns[f, gone] - columns[f, kept])
            columns[f, gone] = columns[f, n]
        partners[kept] = -1
        sizes[gone], bounds[gone], partners[gone] = sizes[n], bounds[n], partners[n]
        for j in range(n):
            stale = (partners[j] == kept) | (partners[j] == gone)
            partners[j] = -1 if stale else gone if partners[j] == n else partners[j]
