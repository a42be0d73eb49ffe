"""When float32 is enough. A pass in it takes half the time."""

import math

import numpy as np

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.rows import Rows

# Outside these spreads, squares lose digits or overflow.
_SPREADS = 1e-26, 1e26
# Weights go down to k^-m, which float32 holds only to about this power of two.
_WEIGHT_BITS = 80
# Clusters whose variance is under this share of the whole's would blur.
_FINEST = 1e-7
# Below this many rows x clusters x features, a copy and a second compiled pass would not pay.
_WORTHWHILE = 1_000_000


def float32_holds_spread(spread: float) -> bool:
    return _SPREADS[0] < spread < _SPREADS[1]


def float32_resolves(variance: float, spread: float) -> bool:
    return variance > _FINEST * spread


def float32_holds_weights(m: float, n_clusters: int) -> bool:
    return m * math.log2(n_clusters) <= _WEIGHT_BITS


def float32_pays(rows: Rows, n_clusters: int) -> bool:
    return rows.shape[0] * n_clusters * (rows.shape[1] + 2) >= _WORTHWHILE


def rough_copy(rows: Rows, n_clusters: int, m: float, spread: float) -> Rows | None:
    """Large float64 rows in memory, centred and rounded to float32. None if that would not help."""
    if not (
        type(rows) is ArrayRows
        and rows.dtype == np.float64
        and float32_pays(rows, n_clusters)
        and float32_holds_spread(spread)
        and float32_holds_weights(m, n_clusters)
    ):
        return None
    rough = rows.astype(np.float32)
    if np.can_cast(rows.X.dtype, np.float32):
        return rough
    return rough.centred_copy() if rows.X.itemsize >= 8 else None
