"""The rows that crisp methods start from."""

import numpy as np

from softmeans._backends.arrays import ArrayRows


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


def check_row_numbers(init: np.ndarray, n_clusters: int, n_rows: int) -> np.ndarray:
    valid = init.dtype.kind in "iu" and ((init >= 0) & (init < n_rows)).all()
    if not (valid and len(init) == len(np.unique(init)) == n_clusters):
        raise ValueError(
            f"init must hold n_clusters={n_clusters} different row numbers from 0 to "
            f"{n_rows - 1}, or one centre per row, not {init.tolist()}."
        )
    return init.astype(np.intp)
