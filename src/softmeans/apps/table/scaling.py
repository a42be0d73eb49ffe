"""How one numeric column is brought to a common scale, whatever wild values it has."""

import numpy as np

# Values are wild when they lie this many times the width of the middle 90% beyond it. For a
# normal column that is 8 deviations from the mean, so that clean data is left as it is.
_TAIL, _REACH = 0.05, 2
_MIN_GROUP_ROWS, _MIN_GROUP_VALUES = 5, 3
_MIN_ROWS_FOR_CAPS = 10
_NORMAL_IQR = 1.349
# A mismatch of categories costs half of a numeric column's variance, as in k-prototypes.
MISMATCH_COST = 0.5


def caps(ordered: np.ndarray) -> tuple[float | None, float | None]:
    """A sorted column's lowest and highest ordinary value, on the sides that have wild ones."""
    usual = ordered[len(ordered) // 2]
    others = ordered[ordered != usual]
    # Where most rows hold one value, such as no spending, the others say what is ordinary.
    body = others if len(others) < len(ordered) / 2 else ordered
    if len(body) < _MIN_ROWS_FOR_CAPS:
        return None, None
    trim = int(np.ceil(_TAIL * (len(body) - 1)))
    low, high = min(body[trim], usual), max(body[-1 - trim], usual)
    width = high - low
    first = ordered.searchsorted(low - _REACH * width)
    last = ordered.searchsorted(high + _REACH * width, side="right")
    return (
        float(ordered[first]) if _are_wild(ordered[:first], width) else None,
        float(ordered[last - 1]) if _are_wild(ordered[last:], width) else None,
    )


def capped(values: np.ndarray, low: float | None, high: float | None) -> np.ndarray:
    """``values`` itself if there is no cap."""
    return values if low is None and high is None else np.clip(values, low, high)


def _are_wild(remote: np.ndarray, width: float) -> bool:
    """Remote values that lie close together are a small cluster, unless they are a code (999)."""
    if len(remote) < _MIN_GROUP_ROWS:
        return len(remote) > 0
    return bool(remote[-1] - remote[0] > 2 * width) or len(np.unique(remote)) < _MIN_GROUP_VALUES


def is_flag(values: np.ndarray) -> bool:
    """Whether the values are all 0 or 1, or all one value but for a few."""
    low, high = values.min(), values.max()
    at_ends = np.count_nonzero(values == low), np.count_nonzero(values == high)
    is_binary = (low, high, sum(at_ends)) == (0, 1, len(values))
    return bool(is_binary or max(at_ends) > (1 - _TAIL) * len(values))


def offset_and_scale(values: np.ndarray, how: str) -> tuple[float, float]:
    """What to subtract from a column without gaps, and what to divide it by."""
    low, extent = float(values.min()), float(np.ptp(values))
    if how == "none" or extent == 0:
        return 0.0, 1.0
    if how == "range":
        return low, extent
    if how == "flag":
        return low, extent / MISMATCH_COST**0.5
    if how == "robust":
        lower, median, upper = np.percentile(values, [25, 50, 75]).tolist()
        if upper > lower:
            return median, (upper - lower) / _NORMAL_IQR
    # Squares of the values themselves could overflow or vanish.
    unit = (values - low) / extent
    return low + float(unit.mean()) * extent, float(unit.std()) * extent
