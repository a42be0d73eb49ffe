"""The rows that a plot draws: few enough to stay light, and the same ones every time."""

from typing import Any

import numpy as np
from sklearn.utils import check_array


def sampled_rows(
    X: Any, per_row: np.ndarray, most: int, among: np.ndarray | None = None
) -> tuple[Any, np.ndarray]:
    """At most ``most`` rows of ``X``, from the positions ``among``, and their ``per_row``."""
    X = check_array(X, accept_sparse="csr", ensure_all_finite=False, input_name="X")
    if X.shape[0] != len(per_row):
        raise ValueError(f"X has {X.shape[0]} rows, but memberships has {len(per_row)}.")
    among = np.arange(len(per_row)) if among is None else among
    chosen = np.random.default_rng(0).choice(among, min(len(among), most), replace=False)
    return X[chosen].astype(np.float64), per_row[chosen]
