"""Starting rows under any cost."""

import math
from collections.abc import Callable

import numpy as np

from softmeans._backends.arrays import ArrayRows, draw


def distinct_rows(rows: ArrayRows) -> ArrayRows:
    """Each row once, with its total weight, in an order that depends on the values alone.

    Starts drawn from these are the same whether a row is repeated, weighted or moved.
    """
    rows = rows.subset(np.flatnonzero(rows.row_weights()))
    # Adding zero turns -0.0 into 0.0.
    values = np.ascontiguousarray(rows.X + 0.0, np.float64)
    keys = values.view(f"V{values.itemsize * values.shape[1]}")[:, 0]
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    distinct = rows.subset(first)
    distinct.weights = np.bincount(inverse, rows.row_weights())
    return distinct


def spread_rows(
    costs_to: Callable[[np.ndarray], np.ndarray],
    weights: np.ndarray,
    count: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Greedy k-means++, where ``costs_to(chosen)`` has a row of costs for each chosen row.

    It ends early if every row is at no cost from a seed.
    """
    seeds = list(draw(weights, 1, rng))
    nearest = costs_to(np.array(seeds))[0].astype(np.float64)
    while len(seeds) < count:
        potential = nearest * weights
        potential[seeds] = 0
        if not potential.any():
            break
        candidates = draw(potential, 2 + int(math.log(count)), rng)
        trials = np.minimum(costs_to(candidates), nearest)
        best = np.einsum("tn,n->t", trials, weights).argmin()
        seeds.append(candidates[best])
        nearest = trials[best]
    return np.array(seeds)


def shuffled_rows(weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The rows that have weight, drawn without replacement in proportion to it."""
    usable = np.flatnonzero(weights)
    return usable[np.argsort(rng.exponential(size=len(usable)) / weights[usable])]


def check_row_numbers(init: np.ndarray, n_clusters: int, n_rows: int) -> np.ndarray:
    valid = init.dtype.kind in "iu" and ((init >= 0) & (init < n_rows)).all()
    if not (valid and len(init) == len(np.unique(init)) == n_clusters):
        raise ValueError(
            f"init must hold n_clusters={n_clusters} different row numbers from 0 to "
            f"{n_rows - 1}, or one centre per row, not {init.tolist()}."
        )
    return init.astype(np.intp)
