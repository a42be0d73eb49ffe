"""One look at the rows before a fit: their origin, mean and spread, and a fixed sample."""

from typing import NamedTuple, cast

import numpy as np

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.rows import Rows, hard_model
from softmeans._engine.precision import float32_holds_spread

_SAMPLE_ROWS = 2048
_SAMPLE_ROWS_PER_CLUSTER = 8
_ORIGIN_ROWS = 64
_SMALLEST_REACH = 1e-140


class Survey(NamedTuple):
    """``rows`` are centred, and set up for their values, as is their ``sample``.

    ``mean`` is relative to their origin. ``spread`` is the mean squared distance to the mean.
    """

    rows: Rows
    mean: np.ndarray
    spread: float
    total_weight: float
    sample: ArrayRows


def survey(rows: Rows, n_clusters: int, center: bool = True, size: int | None = None) -> Survey:
    """Choose an origin and a precision for ``rows``, and measure them in one pass.

    ``size`` is that of the sample, if it need not serve to judge that many clusters.
    """
    # A fixed seed: a fit from given centres must not depend on random_state.
    size = size or max(_SAMPLE_ROWS, _SAMPLE_ROWS_PER_CLUSTER * n_clusters)
    is_small = type(rows) is ArrayRows and rows.shape[0] <= size
    sample = cast(ArrayRows, rows) if is_small else rows.sample(size, np.random.default_rng(0))
    is_whole = sample is rows
    if center and not rows.sparse:
        rows = rows.centred(_median_of_some(sample).astype(rows.dtype).astype(np.float64))

    rows, sums = rows.adapted(hard_model(np.zeros((1, rows.shape[1]))))
    sample = cast(ArrayRows, rows) if is_whole else sample.like(rows)
    weights = sums.weights[0]
    if not weights.all():
        raise ValueError(
            f"Column {weights.argmin()} of X has no values, only NaN. Drop that column."
        )
    mean = sums.terms[0] / weights
    total_weight = float(weights.mean())
    spread = max(sums.objective - float((mean * sums.terms[0]).sum()), 0) / total_weight

    ordinary = float32_holds_spread(spread)
    reach = 0 if ordinary else np.abs(sample.points(slice(_ORIGIN_ROWS))).max()
    if rows.dtype == np.float32 and not ordinary and (reach or spread):
        return survey(rows.astype(np.float64), n_clusters, center, size)
    if spread < _SMALLEST_REACH**2 and 0 < reach < _SMALLEST_REACH:
        raise ValueError(
            "The rows of X differ by so little (below 1e-140) that their squared distances "
            "vanish. Multiply X by a constant."
        )
    return Survey(rows, mean, spread, total_weight, sample)


def _median_of_some(sample: ArrayRows) -> np.ndarray:
    """A median, because one wild value would drag a mean away and cost every row its digits."""
    some = sample.X if sample.weights is None else sample.X[sample.weights > 0]
    some = some[:: -(-len(some) // _ORIGIN_ROWS)].astype(np.float64)
    some.sort(axis=0)
    # NaN sorts last.
    median = some[(some == some).sum(axis=0) // 2, np.arange(some.shape[1])]
    return np.where(np.isfinite(median), median, 0)
