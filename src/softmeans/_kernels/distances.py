"""Distance stages: ``distance(x, table, constants, out)`` fills ``out[j]`` for each cluster.

Row j of ``table`` starts with centre j. Differences are taken directly, never through
|x|^2 - 2 x.v + |v|^2, so a row on a centre is at exactly 0 and tight clusters keep their digits.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from softmeans._kernels.compiler import named_stage, stage
from softmeans._kernels.constants import Constants
from softmeans._kernels.lanes import Lanes, constant, select
from softmeans._kernels.powers import any_power
from softmeans._kernels.strips import Strip

# Adds the difference in feature f to a running distance: (total, difference, constants, table, f).
Accumulator = Callable[[Lanes, Lanes, Constants, Any, int], Lanes]


class Distance(NamedTuple):
    """A distance for complete rows and, where it has one, its form that skips NaN.

    ``effort`` is its cost in Euclidean distances, which tells how finely to share out a pass.
    If ``rescaled``, the pass scales a partial distance up to stand for all the features.
    """

    whole: Callable[..., None]
    partial: Callable[..., None] | None = None
    effort: int = 1
    rescaled: bool = True


def _over_features(add: Accumulator, name: str) -> Callable[..., None]:
    def distance(x: Strip, table: Any, constants: Constants, out: Strip) -> None:
        last = len(out) - 1
        # Four centres at a time share each load of x. Past the end, the last one repeats.
        for a in range(0, len(out), 4):
            b = a + 1 if a + 1 < last else last
            c = a + 2 if a + 2 < last else last
            d = a + 3 if a + 3 < last else last
            to_a = to_b = to_c = to_d = constant(x[0], 0)
            for f in range(len(x)):
                value = x[f]
                to_a = add(to_a, value - table[a, f], constants, table, f)
                to_b = add(to_b, value - table[b, f], constants, table, f)
                to_c = add(to_c, value - table[c, f], constants, table, f)
                to_d = add(to_d, value - table[d, f], constants, table, f)
            out[a] = to_a
            out[b] = to_b
            out[c] = to_c
            out[d] = to_d

    return named_stage(distance, name)


def summed(add: Accumulator) -> Distance:
    """The distance that ``add`` builds up feature by feature."""

    def add_observed(
        total: Lanes, difference: Lanes, constants: Constants, table: Any, f: int
    ) -> Lanes:
        return select(difference == difference, add(total, difference, constants, table, f), total)

    observed = named_stage(add_observed, f"{add.__name__}_observed")
    return Distance(
        _over_features(add, f"{add.__name__}_whole"),
        _over_features(observed, f"{add.__name__}_partial"),
    )


@stage
def observed_share(x: Strip) -> Lanes:
    observed = constant(x[0], 0)
    for f in range(len(x)):
        observed = select(x[f] == x[f], observed + 1, observed)
    return observed / len(x)


@stage
def scale_to_all_features(d: Strip, observed: Lanes) -> None:
    """Scale partial distances up (Hathaway and Bezdek 2001). An empty row is infinitely far."""
    factor = 1 / observed
    for j in range(len(d)):
        d[j] = select(observed > 0, d[j] * factor, math.inf)


@stage
def _add_square(total: Lanes, difference: Lanes, constants: Constants, table: Any, f: int) -> Lanes:
    return total + difference * difference


@stage
def _add_size(total: Lanes, difference: Lanes, constants: Constants, table: Any, f: int) -> Lanes:
    return total + abs(difference)


@stage
def _add_power(total: Lanes, difference: Lanes, constants: Constants, table: Any, f: int) -> Lanes:
    return total + any_power(abs(difference), constants.order)


@stage
def whitened(x: Strip, table: Any, constants: Constants, out: Strip) -> None:
    """|L (x - v)|^2. After v come the rows of a lower triangular L, padded to a multiple of 4."""
    n = len(x)
    for j in range(len(out)):
        total = constant(x[0], 0)
        for first in range(0, n, 4):
            a = b = c = d = constant(total, 0)
            # Views, since an index that might be negative is checked at every use.
            at = (first + 1) * n
            for_a, for_b = table[j, at:], table[j, at + n :]
            for_c, for_d = table[j, at + 2 * n :], table[j, at + 3 * n :]
            for f in range(first + 4 if first + 4 < n else n):
                difference = x[f] - table[j, f]
                a += difference * for_a[f]
                b += difference * for_b[f]
                c += difference * for_c[f]
                d += difference * for_d[f]
            total += a * a + b * b + c * c + d * d
        out[j] = total


@stage
def _looked_up(x: Strip, table: Any, constants: Constants, out: Strip) -> None:
    """The row holds its distances to all candidate centres, and the table says which to take."""
    for j in range(len(out)):
        out[j] = x[int(table[j, 0])]


SQUARED_EUCLIDEAN = summed(_add_square)
MANHATTAN = summed(_add_size)
GENERALISED = summed(_add_power)._replace(effort=10)
WHITENED = Distance(whitened)
LOOKED_UP = Distance(_looked_up)
