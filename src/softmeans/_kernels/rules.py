"""Rules: ``rule(d, table, constants, u, w)`` turns one row's dissimilarities ``d`` into its
memberships ``u`` and its weights ``w`` in the centres, and returns its part of the objective.

This module has the rule and the label stage that the others build on. A method's own rule
stands beside its estimator.
"""

from typing import Any

from softmeans._kernels.compiler import stage
from softmeans._kernels.constants import Constants
from softmeans._kernels.lanes import Lanes, constant, minimum, select
from softmeans._kernels.powers import power, power_each
from softmeans._kernels.strips import Strip


@stage
def smallest(d: Strip) -> Lanes:
    least = d[0]
    for j in range(1, len(d)):
        least = minimum(least, d[j])
    return least


@stage
def closeness(d: Lanes, nearest: Lanes) -> Lanes:
    """nearest / d. It cannot overflow, and centres at distance 0 all get 1."""
    return select(d > nearest, nearest / d, 1)


@stage
def share_out(
    d: Strip, nearest: Lanes, total: Lanes, constants: Constants, u: Strip, w: Strip
) -> Lanes:
    """The fuzzy rule, given the nearest distance and the shares already taken.

    ``w`` may be the same strip as ``d``.
    """
    for j in range(len(d)):
        w[j] = closeness(d[j], nearest)
    power_each(w, constants.exponent, u)
    for j in range(len(d)):
        total += u[j]
    to_membership = 1 / total
    to_weight = power(to_membership, constants.m)
    for j in range(len(d)):
        # u^m is u times the ratio, up to a factor for the row. That saves a second power.
        w[j] *= u[j] * to_weight
        u[j] *= to_membership
    return nearest * total * to_weight


@stage
def fuzzy(d: Strip, table: Any, constants: Constants, u: Strip, w: Strip) -> Lanes:
    """Fuzzy c-means: u is proportional to d^(-1/(m-1)), and w = u^m."""
    nearest = smallest(d)
    return share_out(d, nearest, constant(nearest, 0), constants, u, w)


@stage
def nearest_center(d: Strip, table: Any, constants: Constants, spare: Strip) -> Lanes:
    """The label stage of most methods. The lowest index wins a tie."""
    nearest = d[0]
    label = constant(nearest, 0)
    for j in range(1, len(d)):
        label = select(d[j] < nearest, j, label)
        nearest = minimum(nearest, d[j])
    return label
