"""The L-BFGS recursion, compiled because on small data it would cost more than the pass."""

import numpy as np

from softmeans._kernels.compiler import compiled


@compiled
def apply_inverse_hessian(
    vector: np.ndarray, diagonal: np.ndarray, moves: np.ndarray, changes: np.ndarray, n_pairs: int
) -> None:
    """Nocedal's two-loop recursion, in place, starting from a multiple of ``diagonal``.

    Pair i, a move and the change of gradient along it, is in row i modulo the number of rows.
    Each pair is scaled so that its dot product is 1. The last column of ``moves`` is scratch.
    """
    memory, size = changes.shape
    oldest = n_pairs - memory if n_pairs > memory else 0
    for pair in range(n_pairs - 1, oldest - 1, -1):
        row = pair % memory
        along = 0.0
        for i in range(size):
            along += moves[row, i] * vector[i]
        moves[row, size] = along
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
        along = moves[row, size] - along
        for i in range(size):
            vector[i] += along * moves[row, i]
