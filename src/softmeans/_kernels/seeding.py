"""K-means++ and its first steps, compiled whole, since on a sample each step takes microseconds.

The sample is held twice: as rows ``X``, and in ``strips`` for the stages. ``weights`` has a row for
each strip, with zeros where the last one is padded.
"""

from typing import Any

import numpy as np

from softmeans._kernels.centers import lowest
from softmeans._kernels.compiler import compiled_in_place, stage
from softmeans._kernels.distances import SQUARED_EUCLIDEAN
from softmeans._kernels.lanes import any_lane, constant, minimum
from softmeans._kernels.products import lane_total
from softmeans._kernels.rules import nearest_center
from softmeans._kernels.strips import read_rows, strip_at

# The distance stage measures four candidates for the price of one.
TRIALS = 4

# Neither stage reads constants.
_measure: Any = SQUARED_EUCLIDEAN.whole
_find_label: Any = nearest_center


@compiled_in_place
def fill_strips(X: np.ndarray, strips: np.ndarray) -> None:
    n_features, width = X.shape[1], strips.shape[1]
    for strip in range((len(X) + width - 1) // width):
        read_rows(X, strip * width, width, strip_at(strips, strip * n_features, n_features))


def pick_seeds(
    X: np.ndarray, strips: np.ndarray, weights: np.ndarray, edges: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """Greedy k-means++ (Arthur and Vassilvitskii 2007) within cells, which ``edges`` bound.

    Each seed goes to the cell with the most error for each seed that it has, and is measured
    against that cell alone. ``shares`` are the random numbers. There are fewer seeds than asked
    for if every row is on one.
    """
    seeds, (n_strips, width) = np.empty(len(shares), np.intp), weights.shape
    trials = np.empty((TRIALS, X.shape[1]), X.dtype), np.empty(TRIALS), np.empty(TRIALS, np.intp)
    # For each strip: its least distances so far, those times the weights, and the trials'.
    memory = np.empty((n_strips * (2 + TRIALS), width), X.dtype)
    cells = np.zeros(len(edges) - 1), np.empty(len(edges) - 1)
    scratch = *trials, memory, np.empty(n_strips), *cells
    return seeds[: _pick(X, strips, weights, edges, shares, seeds, *scratch)]


@compiled_in_place
def _pick(  # type: ignore[no-untyped-def]
    X, strips, weights, edges, shares, seeds,
    table, errors, candidates, memory, totals, counts, minus_needs,
):  # fmt: skip
    n_features, width = X.shape[1], strips.shape[1]
    for strip in range(len(weights)):
        own = strip_at(memory, strip * (2 + TRIALS), 2)
        own[1] = strip_at(weights, strip, 1)[0]
        own[0], totals[strip] = constant(own[1], np.inf), lane_total(own[1])
    for cell in range(len(counts)):
        minus_needs[cell] = -np.inf

    for seed in range(len(seeds)):
        cell = lowest(minus_needs)
        if minus_needs[cell] == 0:
            return seed
        first, last = edges[cell], edges[cell + 1]
        for trial in range(TRIALS):
            strip, share = _locate(totals[first:last], shares[seed, trial])
            lane, _ = _locate(memory[(first + strip) * (2 + TRIALS) + 1], share)
            candidates[trial], errors[trial] = (first + strip) * width + lane, 0
            for f in range(n_features):
                table[trial, f] = X[candidates[trial], f]
        for strip in range(first, last):
            least = strip_at(memory, strip * (2 + TRIALS), 1)[0]
            trials = strip_at(memory, strip * (2 + TRIALS) + 2, TRIALS)
            _measure(strip_at(strips, strip * n_features, n_features), table, None, trials)
            for trial in range(TRIALS):
                trials[trial] = minimum(trials[trial], least)
                errors[trial] += lane_total(trials[trial] * strip_at(weights, strip, 1)[0])
        best = lowest(errors)
        for strip in range(first, last):
            own = strip_at(memory, strip * (2 + TRIALS), 2 + TRIALS)
            own[0], own[1] = own[2 + best], own[2 + best] * strip_at(weights, strip, 1)[0]
            totals[strip] = lane_total(own[1])
        counts[cell] += 1
        seeds[seed], minus_needs[cell] = candidates[best], -errors[best] / counts[cell]
    return len(seeds)


@stage
def _locate(values: Any, share: float) -> tuple[int, float]:
    """Where the running total passes that share of the whole, and how far into that value."""
    mark, found = 0.0, 0
    for position in range(len(values)):
        mark += values[position] * share
    for position in range(len(values)):
        if values[position] > 0:
            found = position
            if mark < values[position]:
                return position, mark / values[position]
            mark -= values[position]
    return found, 1.0


def settle(
    X: np.ndarray,
    strips: np.ndarray,
    weights: np.ndarray,
    centers: np.ndarray,
    sizes: np.ndarray,
    n_steps: int,
    tol: float,
) -> float:
    """Lloyd's steps, in place, until one gains less than ``tol`` of the error that it returns.

    Only rows that change cluster touch the sums. ``sizes`` gets the clusters' weights.
    """
    (k, n_features), width = centers.shape, strips.shape[1]
    sums, counts = np.zeros((k + 1, n_features + 1)), np.zeros(k + 1, np.intp)
    labels, memory = np.empty_like(weights), np.empty((k + 1, width), X.dtype)
    labels.fill(k)
    return _settle(X, strips, weights, centers, sizes, n_steps, tol, sums, counts, labels, memory)


@compiled_in_place
def _settle(X, strips, weights, centers, sizes, n_steps, tol, sums, counts, labels, memory):  # type: ignore[no-untyped-def]
    (k, n_features), width = centers.shape, strips.shape[1]
    error = 0.0
    for _ in range(n_steps):
        error = gain = 0.0
        for strip in range(len(weights)):
            d, found = strip_at(memory, 0, k), strip_at(memory, k, 1)
            _measure(strip_at(strips, strip * n_features, n_features), centers, None, d)
            found[0], nearest = _find_label(d, centers, None, d)
            error += lane_total(nearest * strip_at(weights, strip, 1)[0])
            if not any_lane(abs(found[0] - strip_at(labels, strip, 1)[0]) > 0):
                continue
            for lane in range(width):
                old, new = int(labels[strip, lane]), int(found[0, lane])
                weight, labels[strip, lane] = np.float64(weights[strip, lane]), found[0, lane]
                if old != new and weight > 0:
                    _add_row(X[strip * width + lane], weight, sums[new])
                    counts[new] += 1
                    if old < k:
                        _add_row(X[strip * width + lane], -weight, sums[old])
                        counts[old] -= 1
        for j in range(k):
            sizes[j] = sums[j, n_features] if counts[j] else 0
            for f in range(n_features if sizes[j] > 0 else 0):
                before, centers[j, f] = centers[j, f], sums[j, f] / sizes[j]
                gain += sizes[j] * (centers[j, f] - before) * (centers[j, f] - before)
        error -= gain
        if gain <= tol * error:
            break
    return error


@stage
def _add_row(row: Any, weight: float, sums: Any) -> None:
    for f in range(len(row)):
        sums[f] += weight * row[f]
    sums[len(row)] += weight
