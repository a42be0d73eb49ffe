"""The numbers that stages read, the same for every row and cluster."""

from typing import Any, NamedTuple

from softmeans._kernels.compiler import stage


def fuzzy_exponent(m: float) -> float:
    """1 / (m - 1). At m = 1 it is merely vast, which turns the fuzzy rule into hard k-means."""
    return 1 / (m - 1) if m > 1 else 1e30


class Constants(NamedTuple):
    m: float
    exponent: float
    width: float  # the distance at which a kernel has fallen to 1/e
    order: float  # the power in a generalised distance
    own: tuple[float, ...]  # up to four numbers whose meaning the rule defines

    @classmethod
    def of(cls, m: float, *own: float, width: float = 1.0, order: float = 2.0) -> "Constants":
        return cls(m, fuzzy_exponent(m), width, order, (*own, 0.0, 0.0, 0.0, 0.0)[:4])

    def flat(self) -> tuple[float, ...]:
        return (*self[:-1], *self.own)


@stage
def unflatten(flat: Any) -> Constants:
    """Constants travel as an array, which Numba dispatches on much faster than a named tuple."""
    return Constants(flat[0], flat[1], flat[2], flat[3], (flat[4], flat[5], flat[6], flat[7]))
