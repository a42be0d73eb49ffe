"""The one pass: rows -> distances -> kernel -> rule -> weighted sums, a cached tile at a time."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types

from softmeans._kernels.compiler import compile_stages
from softmeans._kernels.constants import unflatten
from softmeans._kernels.distances import (
    SQUARED_EUCLIDEAN,
    Distance,
    observed_share,
    scale_to_all_features,
)
from softmeans._kernels.lanes import LANES_BYTES, constant, select
from softmeans._kernels.products import Tile, add_weights, lane_total
from softmeans._kernels.rules import fuzzy, nearest_center, smallest
from softmeans._kernels.statistics import MEANS, OBSERVED_MEANS, Statistics
from softmeans._kernels.strips import GROUP, extent, read_rows, strip_at, write_rows

# A tile is at most this many strips, and fewer where it would outgrow the second-level cache.
_MAX_STRIPS = 8
_TILE_BYTES = 1 << 19

# What a pass can write for each row. The codes are positions in this tuple.
OUTPUTS = ("nothing", "labels", "nearest", "distances", "memberships", "weights")
_NOTHING, _LABELS, _NEAREST, _DISTANCES, _MEMBERSHIPS, _WEIGHTS = range(len(OUTPUTS))


class Stages(NamedTuple):
    """The parts of a method. With no ``distance``, the pass is given the distances.

    ``kernel(d, constants)`` returns the dissimilarity that the rule sees, and its slope, which
    multiplies the rule's weight. ``label(d, table, constants, spare)`` sees the distances before
    the kernel.
    """

    rule: Callable[..., Any] = fuzzy
    distance: Distance | None = SQUARED_EUCLIDEAN
    kernel: Callable[..., Any] | None = None
    label: Callable[..., Any] = nearest_center
    statistics: Statistics = MEANS

    def with_gaps(self) -> "Stages":
        return self._replace(statistics=OBSERVED_MEANS) if self.statistics == MEANS else self


class Layout(NamedTuple):
    """How a pass divides its workspace, in strips' rows."""

    n_strips: int
    n_terms: int  # padded, as is n_clusters
    n_clusters: int

    @classmethod
    def plan(cls, n_terms: int, n_clusters: int) -> "Layout":
        n_terms, n_clusters = (-(-n // GROUP) * GROUP for n in (n_terms, n_clusters))
        fitting = _TILE_BYTES // (LANES_BYTES * (n_terms + n_clusters))
        return cls(min(max(fitting, 2), _MAX_STRIPS), n_terms, n_clusters)

    def workspace(self, dtype: Any) -> np.ndarray:
        """Zeroed memory for one thread, aligned to cache lines."""
        n_rows = self.n_strips * (self.n_terms + self.n_clusters + 1) + 3 * self.n_clusters + 1
        raw = np.zeros(n_rows * LANES_BYTES + 64, np.uint8)
        start = -raw.ctypes.data % 64
        return raw[start : start + n_rows * LANES_BYTES].view(dtype).reshape(n_rows, -1)


@functools.cache
def compile_pass(stages: Stages, dtype: Any, gaps: bool) -> Callable[..., tuple[float, float]]:
    """The pass for ``stages``, as one function that takes any memory layout.

    An empty array switches its part off: ``sample_weight``, ``sums`` (padded clusters by padded
    terms, then the total weight), and ``sizes`` (the weight under each label, -1 last). The
    function returns the objective, if sums or sizes were asked for, and a probe that is finite
    only if the rows were.
    """
    rule, metric, kernel, label, (_, expand, accumulate, *_) = stages
    distance = metric and (metric.partial if gaps else metric.whole)

    def sweep(  # type: ignore[no-untyped-def]
        X, sample_weight, given, origin, table, flat, layout, workspace, sums, sizes, output, out
    ):
        n_rows, n_features = X.shape
        k, width = table.shape[0], workspace.shape[1]
        n_strips, n_terms, padded_k = layout
        constants = unflatten(flat)
        # The odd row keeps successive strips out of the same cache sets.
        pitch = n_terms + padded_k + 1
        d = strip_at(workspace, n_strips * pitch, k)
        u = strip_at(workspace, n_strips * pitch + padded_k, k)
        slope = strip_at(workspace, n_strips * pitch + 2 * padded_k, k)
        single = strip_at(workspace, n_strips * pitch + 3 * padded_k, 1)
        summing, counting = sums.shape[0] > 0, sizes.shape[0] > 0
        weighted = sample_weight.shape[0] > 0
        one = constant(single[0], 1)
        objective = probe = 0.0

        for first in range(0, n_rows, n_strips * width):
            tile_cost = tile_probe = constant(one, 0)
            filled = 0
            while filled < n_strips and first + filled * width < n_rows:
                start = first + filled * width
                count = width if start + width <= n_rows else n_rows - start
                x = strip_at(workspace, filled * pitch, n_features)
                terms = strip_at(workspace, filled * pitch, n_terms)
                w = strip_at(workspace, filled * pitch + n_terms, k)
                filled += 1

                read_rows(X, start, width, x)
                for f in range(n_features):
                    x[f] -= origin[f]
                observed = observed_share(x) if gaps else one
                if distance is None:
                    read_rows(given, start, width, d)
                else:
                    distance(x, table, constants, d)
                    if gaps:
                        scale_to_all_features(d, observed)
                tile_probe += select(observed > 0, d[0], 0)

                if output == _DISTANCES:
                    write_rows(d, out, start, width)
                elif output == _NEAREST:
                    single[0] = smallest(d)
                    write_rows(single, out, start, width)
                if counting or output == _LABELS:
                    single[0] = select(observed > 0, label(d, table, constants, u), -1)
                    if output == _LABELS:
                        write_rows(single, out, start, width)
                    for lane in range(count if counting else 0):
                        size = sample_weight[start + lane, 0] if weighted else 1.0
                        sizes[numba.intp(single[0, lane])] += size
                if not (summing or counting or output >= _MEMBERSHIPS):
                    continue

                if kernel is not None:
                    for j in range(k):
                        d[j], slope[j] = kernel(d[j], constants)
                cost = rule(d, table, constants, u, w)
                if kernel is not None:
                    for j in range(k):
                        w[j] *= slope[j]
                if gaps or weighted or count < width:
                    single[0] = one
                    if weighted:
                        read_rows(sample_weight, start, width, single)
                    for lane in range(count, width):
                        single[0, lane] = 0
                    weight = select(observed > 0, single[0], 0)
                    for j in range(k):
                        w[j] = select(weight > 0, w[j] * weight, 0)
                    # Means over the observed values minimise the cost of those values alone.
                    cost = select(weight > 0, cost * weight * (observed if summing else one), 0)
                tile_cost += cost

                if output >= _MEMBERSHIPS:
                    write_rows(u if output == _MEMBERSHIPS else w, out, start, width)
                if expand is not None:
                    expand(terms, n_features if summing else 0)

            if summing:
                upcoming = extent(X, first + n_strips * width, n_strips * width)
                tile = Tile(filled, pitch, n_terms, n_features, upcoming)
                accumulate(workspace, tile, table, constants, sums)
                add_weights(workspace, tile, k, sums)
            objective += lane_total(tile_cost)
            probe += lane_total(tile_probe)
        return objective, probe

    real = numba.from_dtype(np.dtype(dtype))
    # Writable arrays and every layout convert to these types, so nothing compiles twice.
    matrix = types.Array(real, 2, "A", readonly=True)
    vector = types.Array(real, 1, "C", readonly=True)
    signature = (
        *(matrix, matrix, matrix, vector, types.Array(real, 2, "C", readonly=True), vector),
        *(types.UniTuple(types.intp, 3), real[:, ::1], types.float64[:, ::1], types.float64[::1]),
        *(types.intp, real[:, :]),
    )
    parts = (rule, distance, kernel, label, expand, accumulate)
    return compile_stages(sweep, signature, parts, f"{real}_{LANES_BYTES}")
