"""Rules: ``rule(d, table, constants, u, w)`` turns one row's dissimilarities ``d`` into its
memberships ``u`` and its weights ``w`` in the centres, and returns its part of the objective.
"""

from typing import Any

from softmeans._kernels.compiler import stage
from softmeans._kernels.constants import Constants
from softmeans._kernels.lanes import Lanes, constant, minimum, select
from softmeans._kernels.powers import power
from softmeans._kernels.strips import Strip


@stage
def fuzzy(d: Strip, table: Any, constants: Constants, u: Strip, w: Strip) -> Lanes:
    """Fuzzy c-means: u is proportional to d^(-1/(m-1)), and w = u^m."""
    nearest = d[0]
    for j in range(1, len(d)):
        nearest = minimum(nearest, d[j])
    total = constant(nearest, 0)
    for j in range(len(d)):
        # Ratios to the nearest cannot overflow, and centres at distance 0 share the row equally.
        ratio = select(d[j] > nearest, nearest / d[j], 1)
        share = power(ratio, constants.exponent)
        total += share
        u[j] = share
        # share^m = share * ratio, which saves the second power.
        w[j] = share * ratio
    to_membership = 1 / total
    to_weight = power(to_membership, constants.m)
    for j in range(len(d)):
        u[j] *= to_membership
        w[j] *= to_weight
    return nearest * total * to_weight


@stage
def nearest_center(d: Strip, table: Any, constants: Constants) -> Lanes:
    """The label stage of most methods. The lowest index wins a tie."""
    nearest = d[0]
    label = constant(nearest, 0)
    for j in range(1, len(d)):
        label = select(d[j] < nearest, j, label)
        nearest = minimum(nearest, d[j])
    return label
