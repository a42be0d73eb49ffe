"""How one numeric column is brought to a common scale. A weight of 2 acts as a repeated row."""

import math

import numpy as np

from softmeans._backends.sampling import choose

# Values are remote when they lie this many times the width of the middle 90% beyond it. For a
# normal column that is 8 deviations from the mean, so that clean data is left as it is.
_TAIL, _REACH = 0.05, 2
# So many remote values have company, or one in this many rows if that is more.
_GROUP_ROWS, _RAREST_GROUP = 5, 2_000
_MIN_ROWS_FOR_CAPS = 10
_SAMPLE_ROWS = 50_000
_NORMAL_IQR = 1.349
# An exponential distribution has a skewness of 2. Fewer rows cannot tell a tail from a small group.
_LONG_TAIL, _SHORT_TAIL, _MIN_ROWS_FOR_TAIL = 2, 1.5, 100
_KNEE = 0.25
# A mismatch of categories costs half of a numeric column's variance, as in k-prototypes.
MISMATCH_COST = 0.5


def ordered_sample(values: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Sorted values that stand for the column, each as often as its weight says."""
    if weights is None:
        return np.sort(values[choose(len(values), _SAMPLE_ROWS)])
    order = np.argsort(values)
    ends = weights[order].cumsum()
    size = min(max(round(ends[-1]), len(values)), _SAMPLE_ROWS)
    return values[order[ends.searchsorted((np.arange(size) + 0.5) * ends[-1] / size)]]


def caps(
    values: np.ndarray, weights: np.ndarray | None, ordered: np.ndarray
) -> tuple[float | None, float | None]:
    """A column's lowest and highest ordinary value, on the sides that have lone ones."""
    usual = ordered[len(ordered) // 2]
    others = ordered[ordered != usual]
    # Where most rows hold one value, such as no spending, the others say what is ordinary.
    body = others if len(others) < len(ordered) / 2 else ordered
    if len(body) < _MIN_ROWS_FOR_CAPS:
        return None, None
    trim = math.ceil(_TAIL * (len(body) - 1))
    low, high = min(body[trim], usual), max(body[-1 - trim], usual)
    reach = _REACH * (high - low)
    lowest = _cap(-values, weights, -usual, reach - low) if values.min() < low - reach else None
    highest = _cap(values, weights, usual, high + reach) if values.max() > high + reach else None
    return None if lowest is None else -lowest, highest


def caps_when_bent(
    values: np.ndarray, weights: np.ndarray | None, ordered: np.ndarray, knee: float
) -> tuple[float | None, float | None]:
    """The same on a log scale, where the end of a long tail is no longer lone."""
    logs = bent(values, knee)
    low, high = caps(logs, weights, bent(ordered, knee))
    return (
        None if low is None else float(values[logs >= low].min()),
        None if high is None else float(values[logs <= high].max()),
    )


def _cap(values: np.ndarray, weights: np.ndarray | None, usual: float, far: float) -> float | None:
    """The largest value that is not lone, if some past ``far`` are.

    A lone value is one of very few, far from the rest and from one another.
    """
    is_remote = values > far
    repeats = 1 if weights is None else np.clip(weights[is_remote].round(), 1, 100).astype(int)
    lone = np.sort(np.repeat(values[is_remote], repeats))[::-1] - usual
    if len(lone) >= (few := max(_GROUP_ROWS, len(values) // _RAREST_GROUP)):
        lone = lone[lone > 3 * lone[few - 1]]
    while len(lone) > 2 and _are_alike(lone):
        # Only those far beyond a group can be lone.
        lone = lone[lone > 3 * np.median(lone)]
    return float(values[values - usual < lone[-1]].max()) if len(lone) else None


def _are_alike(distances: np.ndarray) -> bool:
    """Three or four make a group only if they are very close."""
    lower, upper = np.percentile(distances, [25, 75], method="nearest")
    return bool(upper < lower * (3 if len(distances) >= _GROUP_ROWS else 1.25))


def capped(values: np.ndarray, low: float | None, high: float | None) -> np.ndarray:
    """``values`` itself if there is no cap."""
    return values if low is None and high is None else np.clip(values, low, high)


def knee(ordered: np.ndarray) -> float | None:
    """For amounts with a long tail that logarithms remove, the value below which not to take them.

    Scaled as they are, such amounts spend all the clusters on the few largest rows.
    """
    positive = ordered[ordered > 0]
    # Logarithms would turn a column with many zeros into two groups, whatever the rows are like.
    if len(positive) < max(_MIN_ROWS_FOR_TAIL, (1 - _KNEE) * len(ordered)) or is_flag(ordered):
        return None
    found = float(positive[int(_KNEE * len(positive))])
    is_long = _skewness(ordered) > _LONG_TAIL
    return found if is_long and abs(_skewness(bent(ordered, found))) < _SHORT_TAIL else None


def bent(values: np.ndarray, knee: float | None) -> np.ndarray:
    """Logarithms far above ``knee``, but a straight line through 0, so that any value has one."""
    return values if knee is None else knee * np.arcsinh(values / knee)


def _skewness(values: np.ndarray) -> float:
    offset, scale = _mean_and_deviation(values, None)
    standard = (values - offset) / scale
    return float(np.mean(standard * standard * standard))


def is_two_valued(values: np.ndarray) -> bool:
    low, high = values.min(), values.max()
    return bool(low < high and ((values == low) | (values == high)).all())


def is_flag(ordered: np.ndarray) -> bool:
    """Whether a sorted column has two values, or one value but for a few."""
    at_low, at_high = (np.count_nonzero(ordered == ordered[end]) for end in (0, -1))
    return bool(
        at_low + at_high == len(ordered) or max(at_low, at_high) > (1 - _TAIL) * len(ordered)
    )


def offset_and_scale(
    values: np.ndarray, weights: np.ndarray | None, ordered: np.ndarray, how: str
) -> tuple[float, float]:
    """What to subtract from a column without gaps, and what to divide it by."""
    low, extent = _low_and_extent(values)
    if how == "none" or extent == 0:
        return 0.0, 1.0
    if how == "range":
        return low, extent
    if how == "flag":
        return low, extent / MISMATCH_COST**0.5
    if how == "robust":
        lower, median, upper = np.percentile(ordered, [25, 50, 75]).tolist()
        if upper > lower:
            return median, (upper - lower) / _NORMAL_IQR
    return _mean_and_deviation(values, weights)


def _low_and_extent(values: np.ndarray) -> tuple[float, float]:
    return (low := float(values.min())), float(values.max()) - low


def _mean_and_deviation(values: np.ndarray, weights: np.ndarray | None) -> tuple[float, float]:
    # Squares of the values themselves could overflow or vanish.
    low, extent = _low_and_extent(values)
    unit = (values - low) / extent
    total = len(values) if weights is None else weights.sum()
    unit -= (mean := float((unit if weights is None else unit * weights).sum() / total))
    squares = np.einsum("i,i", unit, unit if weights is None else unit * weights)
    return low + mean * extent, float(squares / total) ** 0.5 * extent
