"""The numbers that stages read, the same for every row and cluster."""

from typing import Any, NamedTuple

from softmeans._kernels.compiler import stage


def fuzzy_exponent(m: float) -> float:
    """1 / (m - 1). At m = 1 it is merely vast, which turns the fuzzy rule into hard k-means."""
    # Rounding lets m = 1.2 give exactly 5, for which powers have a short cut.
    return float(f"{1 / (m - 1):.14g}") if m > 1 else 1e30


class Constants(NamedTuple):
    m: float
    exponent: float
    own: tuple[float, ...]  # four numbers whose meaning the rule defines
    width: float = 1.0  # the distance at which a Gaussian kernel has fallen to 1/e
    order: float = 2.0  # the power of each difference in a generalised distance
    floor: float = 0.0  # the least that such a difference counts for when it divides

    @classmethod
    def of(cls, m: float, *own: float) -> "Constants":
        return cls(m, fuzzy_exponent(m), (*own, 0.0, 0.0, 0.0, 0.0)[:4])

    def flat(self) -> tuple[float, ...]:
        return (self.m, self.exponent, *self.own, self.width, self.order, self.floor)


@stage
def unflatten(flat: Any) -> Constants:
    """Constants travel as an array, which Numba dispatches on much faster than a named tuple."""
    own = flat[2], flat[3], flat[4], flat[5]
    return Constants(flat[0], flat[1], own, flat[6], flat[7], flat[8])
