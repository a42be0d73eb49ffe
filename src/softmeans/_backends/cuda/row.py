"""What one thread does with one row: the stages in the order of the processor's fused pass."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from softmeans._backends.cuda.scalars import plain
from softmeans._kernels.compiler import stage
from softmeans._kernels.constants import Constants
from softmeans._kernels.distances import observed_share, scale_to_all_features
from softmeans._kernels.fused import Stages
from softmeans._kernels.lanes import constant, select
from softmeans._kernels.rules import smallest

ORIGIN_AT = len(Constants.of(2).flat())


class Job(NamedTuple):
    """What a kernel is compiled for. ``costing`` asks for the objective, as sums also do."""

    stages: Stages
    dtype: np.dtype
    gaps: bool
    summing: bool
    costing: bool
    output: str


class Operands(NamedTuple):
    """The arrays of a pass, on the GPU. Unused ``weights`` are empty, and ``out`` is never read.

    ``numbers`` holds the constants, the origin and the table, which are sent in one copy.
    """

    X: Any
    weights: Any
    numbers: Any
    out: Any
    table_shape: tuple[int, int]


def row_stage(job: Job) -> Callable[..., tuple[float, float]]:
    """A function of one row's strips that fills ``w`` and ``out[i]``, and returns cost and probe.

    ``terms`` starts with ``x``, and is expanded in place. With no distance stage, ``d`` is given.
    """
    rule, metric, kernel, label, statistics = job.stages
    gaps, summing = job.gaps, job.summing
    distance = metric and (metric.partial if gaps else metric.whole)
    expand = statistics.expand if summing else None
    distances, nearest, labels, memberships, weights = (
        job.output == name for name in ("distances", "nearest", "labels", "memberships", "weights")
    )
    ruling = job.costing or memberships or weights

    @stage
    def write(values: Any, out: Any, i: int) -> None:
        for j in range(len(values)):
            out[i, j] = plain(values[j])

    def row(x, terms, d, u, w, slope, table, constants, weight, out, i):  # type: ignore[no-untyped-def]
        one = constant(x[0], 1)
        observed = observed_share(x) if gaps else one
        if distance is not None:
            distance(x, table, constants, d)
            if gaps:
                scale_to_all_features(d, observed)
        probe = select(observed > 0, d[0], 0)
        if distances:
            write(d, out, i)
        if nearest:
            out[i, 0] = plain(smallest(d))
        if labels:
            out[i, 0] = plain(select(observed > 0, label(d, table, constants, u), -1))
        cost = constant(one, 0)
        if ruling:
            if kernel is not None:
                for j in range(len(d)):
                    d[j], slope[j] = kernel(d[j], constants)
            cost = rule(d, table, constants, u, w)
            counted = select(observed > 0, one * weight, 0)
            for j in range(len(d)):
                scale = counted * slope[j] if kernel is not None else counted
                w[j] = select(counted > 0, w[j] * scale, 0)
            cost = select(counted > 0, cost * counted * (observed if summing else one), 0)
            if memberships or weights:
                write(u if memberships else w, out, i)
            if expand is not None:
                expand(terms, len(x))
        return plain(cost), plain(probe)

    return stage(row)
