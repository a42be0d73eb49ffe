"""Kernel stages: ``kernel(d, constants)`` gives width * (1 - K(d)) and its slope in d.

That is the kernel distance 2 (1 - K) in the data's own units: it is d itself for near rows, and
levels off for far ones, whose slope, and so whose pull on a centre, fades to 0.
"""

from softmeans._kernels.compiler import stage
from softmeans._kernels.constants import Constants
from softmeans._kernels.lanes import Lanes
from softmeans._kernels.powers import LN2, exp2, exp2m1


@stage
def gaussian(d: Lanes, constants: Constants) -> tuple[Lanes, Lanes]:
    """K = exp(-d / width)."""
    exponent = d * (-1 / (LN2 * constants.width))
    return -exp2m1(exponent) * constants.width, exp2(exponent)


@stage
def hyper_tangent(d: Lanes, constants: Constants) -> tuple[Lanes, Lanes]:
    """K = 1 - tanh(d / width). The slope is 1 - tanh^2, and not K as it is often printed."""
    exponent = d * (-2 / (LN2 * constants.width))
    decay = exp2(exponent)
    inverse = 1 / (1 + decay)
    return -exp2m1(exponent) * inverse * constants.width, 4 * decay * inverse * inverse
