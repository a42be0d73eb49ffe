"""The arithmetic of L-BFGS, compiled because on small data it would cost more than the pass.

Pair i, a move and the change of gradient along it, is in row i of ``moves`` and ``changes``, modulo
their number of rows. Each pair is scaled so that its dot product is 1.
"""

import math

import numpy as np

from softmeans._kernels.compiler import compiled_in_place

# Curvature is taken to be at least this share of the plain step's, as in Powell's damping.
_FLATTEST = 0.01


@compiled_in_place
def advance(
    state: np.ndarray,
    plain: np.ndarray,
    weights: np.ndarray,
    last: np.ndarray,
    moves: np.ndarray,
    changes: np.ndarray,
    alongs: np.ndarray,
    n_pairs: int,
    leap: np.ndarray,
) -> int:
    """Remember the way from ``last``, a state and its gradient, and put ``state`` in its place.

    ``plain`` is the plain update. With any pairs, ``leap`` gets the quasi-Newton step. It returns
    their number. Pass -1 for that at first, when there is no last state. Three more rows of
    ``last``, and ``alongs``, are scratch.
    """
    k, width = state.shape
    curvature, move, change = last[2], last[3], last[4]
    seen = expected = 0.0
    for j in range(k):
        for f in range(width):
            i = j * width + f
            # With gaps each feature has its own weight. Any columns after those do not move.
            column = f if weights.shape[1] > 1 else 0
            curvature[i] = 2 * weights[j, column] if column < weights.shape[1] else 0
            gradient = curvature[i] * (state[j, f] - plain[j, f])
            move[i], change[i] = state[j, f] - last[0, i], gradient - last[1, i]
            last[0, i], last[1, i], leap[i] = state[j, f], gradient, -gradient
            seen += move[i] * change[i]
            expected += move[i] * curvature[i] * move[i]
    if n_pairs < 0:
        return 0
    if expected > 0:
        flat = seen < _FLATTEST * expected
        kept = (1 - _FLATTEST) * expected / (expected - seen) if flat else 1
        row, scale = n_pairs % len(moves), 1 / math.sqrt(_FLATTEST * expected if flat else seen)
        for i in range(state.size):
            moves[row, i] = scale * move[i]
            changes[row, i] = scale * (kept * change[i] + (1 - kept) * curvature[i] * move[i])
        n_pairs += 1
    for i in range(state.size):
        # A centre without weight has no gradient, and stays where it is.
        curvature[i] = 1 / curvature[i] if curvature[i] > 0 else 0
    if n_pairs:
        _apply_inverse_hessian(leap, curvature, moves, changes, alongs, n_pairs)
    return n_pairs


@compiled_in_place
def _apply_inverse_hessian(
    vector: np.ndarray,
    diagonal: np.ndarray,
    moves: np.ndarray,
    changes: np.ndarray,
    alongs: np.ndarray,
    n_pairs: int,
) -> None:
    """Nocedal's two-loop recursion, in place, starting from a multiple of ``diagonal``."""
    memory, size = changes.shape
    oldest = max(n_pairs - memory, 0)
    for pair in range(n_pairs - 1, oldest - 1, -1):
        row = pair % memory
        along = 0.0
        for i in range(size):
            along += moves[row, i] * vector[i]
        alongs[row] = along
        for i in range(size):
            vector[i] -= along * changes[row, i]

    newest = (n_pairs - 1) % memory
    curvature = 0.0
    for i in range(size):
        curvature += changes[newest, i] * diagonal[i] * changes[newest, i]
    for i in range(size):
        vector[i] *= diagonal[i] / curvature

    for pair in range(oldest, n_pairs):
        row = pair % memory
        along = 0.0
        for i in range(size):
            along += changes[row, i] * vector[i]
        along = alongs[row] - along
        for i in range(size):
            vector[i] += along * moves[row, i]
