"""Squared Euclidean distances as |x|^2 - 2 x.v + |v|^2, which takes half the arithmetic.

That form loses digits where a row is near a centre, and can misjudge a near tie. Those distances
are measured again by differences, so labels are exact and a row on a centre is at exactly 0.
"""

import math
from typing import Any

import numpy as np

from softmeans._kernels.compiler import compiled_in_place, stage
from softmeans._kernels.lanes import Lanes, any_lane, constant, maximum, select
from softmeans._kernels.rules import two_smallest
from softmeans._kernels.strips import Strip

# The centres whose median the products are taken about.
_ANCHORS = 9
# Samples are this small, and a fit makes few passes over one.
_FEW_ROWS = 4096


def pays(n_rows: int, n_features: int, n_clusters: int) -> bool:
    """Below these sizes, the checks and the extra compiled pass cost more than is saved."""
    least = 1 << 22 if n_rows > _FEW_ROWS else 1 << 24
    return n_features >= 12 and n_clusters >= 16 and n_rows * n_features * n_clusters >= least


def factors_for(table: np.ndarray, n_features: int, labels_only: bool) -> np.ndarray:
    """A row per centre: -2 (v - c), then |v - c|^2. The last two are c and the tolerances.

    A distance under the first tolerance, as a share of |x - c|^2, has too few digits left.
    Rounding stays under the second.
    """
    factors = np.empty((len(table) + 2, n_features + 1), table.dtype)
    anchors = np.sort(table[:: -(-len(table) // _ANCHORS), :n_features], axis=0)
    factors[-2, :-1] = anchors[len(anchors) // 2]
    _fill_factors(table, factors)
    single = table.dtype == np.float32
    factors[-1, 0] = 2**-5 if single and not labels_only else 2**-10
    factors[-1, 1] = 2 * (4 + math.sqrt(n_features)) * np.finfo(table.dtype).eps
    return factors


@compiled_in_place
def _fill_factors(table: np.ndarray, factors: np.ndarray) -> None:
    for j in range(len(table)):
        length = 0.0
        for f in range(factors.shape[1] - 1):
            offset = table[j, f] - factors[len(table), f]
            factors[j, f] = -(offset + offset)
            length += offset * offset
        factors[j, -1] = length


@stage
def by_dot_products(x: Strip, table: Any, factors: Any, shifted: Strip, out: Strip) -> None:
    k, n = len(out), len(x)
    length = constant(x[0], 0)
    for i in range(n):
        shifted[i] = x[i] - factors[k, i]
        length += shifted[i] * shifted[i]
    # Six centres at a time keep the multipliers busy. Past the end, the last one repeats.
    for a in range(0, k, 6):
        b, c, d = min(a + 1, k - 1), min(a + 2, k - 1), min(a + 3, k - 1)
        e, f = min(a + 4, k - 1), min(a + 5, k - 1)
        to_a = to_b = to_c = to_d = to_e = to_f = length
        for i in range(n):
            value = shifted[i]
            to_a += value * factors[a, i]
            to_b += value * factors[b, i]
            to_c += value * factors[c, i]
            to_d += value * factors[d, i]
            to_e += value * factors[e, i]
            to_f += value * factors[f, i]
        out[a], out[b], out[c] = to_a + factors[a, n], to_b + factors[b, n], to_c + factors[c, n]
        out[d], out[e], out[f] = to_d + factors[d, n], to_e + factors[e, n], to_f + factors[f, n]

    nearest, second = two_smallest(out)
    rounding = (length + abs(nearest)) * factors[k + 1, 1]
    tied = select(second - nearest < rounding, second + rounding, 0)
    doubtful = maximum(length * factors[k + 1, 0], tied)
    if any_lane(nearest < doubtful):
        for j in range(k):
            if any_lane(out[j] < doubtful):
                out[j] = select(out[j] < doubtful, _by_differences(x, table, j), out[j])


@stage
def _by_differences(x: Strip, table: Any, j: int) -> Lanes:
    total = constant(x[0], 0)
    for f in range(len(x)):
        total += (x[f] - table[j, f]) * (x[f] - table[j, f])
    return total
