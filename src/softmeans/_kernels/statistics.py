"""Statistics: what a pass adds up for each cluster, besides the cluster's total weight."""

from collections.abc import Callable
from typing import NamedTuple

from softmeans._kernels.compiler import stage
from softmeans._kernels.lanes import constant, select
from softmeans._kernels.products import add_products
from softmeans._kernels.strips import Strip


class Statistics(NamedTuple):
    """``expand(terms, n_features)`` turns a row's features, in place, into the terms to be
    weighted and summed. There are ``n_terms(n_features)``. ``accumulate`` sums a tile of them.
    """

    n_terms: Callable[[int], int]
    expand: Callable[..., None] | None = None
    accumulate: Callable[..., None] = add_products


def _same(n_features: int) -> int:
    return n_features


def twice(n_features: int) -> int:
    return 2 * n_features


@stage
def _mark_observed(terms: Strip, n_features: int) -> None:
    for f in range(n_features):
        value = terms[f]
        terms[f] = select(value == value, value, 0)
        terms[n_features + f] = select(value == value, 1, constant(value, 0))


MEANS = Statistics(_same)
# With gaps every feature has its own total weight, which follows the features' sums.
OBSERVED_MEANS = Statistics(twice, _mark_observed)
