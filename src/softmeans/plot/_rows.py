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


def count_clusters(shares: np.ndarray) -> int:
    """``shares`` holds memberships or labels, here and below."""
    return shares.shape[1] if shares.ndim == 2 else int(shares.max()) + 1


def hardened(shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's cluster, and its membership there."""
    if shares.ndim == 1:
        return shares.astype(int), np.ones(len(shares))
    labels = shares.argmax(axis=1)
    largest = np.nan_to_num(shares[np.arange(len(shares)), labels])
    # What the memberships leave of 1 is the noise cluster's share.
    return np.where(largest >= 1 - shares.sum(axis=1), labels, -1), largest
