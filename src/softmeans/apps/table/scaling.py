"""How one numeric column is brought to a common scale, whatever wild values it has."""

import numpy as np

# Values are wild when they lie this many times the width of the middle 90% beyond it. For a
# normal column that is 8 deviations from the mean, so that clean data is left as it is.
_TAIL, _REACH = 0.05, 2
_MIN_GROUP_ROWS, _MIN_GROUP_VALUES = 5, 3
_MIN_ROWS_FOR_CAPS = 10
_NORMAL_IQR = 1.349
# An exponential distribution has a skewness of 2. Fewer rows cannot tell a tail from a small group.
_LONG_TAIL, _SHORT_TAIL, _MIN_ROWS_FOR_TAIL = 2, 1.5, 100
_KNEE = 0.25
_NINES, _MAX_MISSING_SHARE = {10.0**digits - 1 for digits in range(2, 10)}, 0.3
# A mismatch of categories costs half of a numeric column's variance, as in k-prototypes.
MISMATCH_COST = 0.5


def missing_codes(ordered: np.ndarray) -> list[float]:
    """Values such as 99 or -999 that lie far from all of a sorted column's others."""
    codes = [end for end in (float(ordered[0]), float(ordered[-1])) if abs(end) in _NINES]
    rest = ordered[~np.isin(ordered, codes)] if codes else ordered
    is_rare = len(rest) >= max((1 - _MAX_MISSING_SHARE) * len(ordered), _MIN_ROWS_FOR_CAPS)
    # Among prices of 9, 19 and 29, or as all that is not 0, 99 is an amount too.
    if not codes or not is_rare or not np.ptp(rest) or np.mean(rest % 10 == 9) > 0.5:
        return []
    reach = _REACH * np.ptp(rest)
    return [code for code in codes if not rest[0] - reach <= code <= rest[-1] + reach]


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


def knee(ordered: np.ndarray) -> float | None:
    """For amounts with a long tail that logarithms remove, the value below which not to take them.

    Scaled as they are, such amounts spend all the clusters on the few largest rows.
    """
    positive = ordered[ordered > 0]
    # Logarithms would turn a column with many zeros into two groups, whatever the rows are like.
    if len(positive) < max(_MIN_ROWS_FOR_TAIL, (1 - _KNEE) * len(ordered)) or is_flag(ordered):
        return None
    found = float(positive[int(_KNEE * len(positive))])
    if _skewness(ordered) > _LONG_TAIL and abs(_skewness(bent(ordered, found))) < _SHORT_TAIL:
        return found
    return None


def bent(values: np.ndarray, knee: float | None) -> np.ndarray:
    """Logarithms far above ``knee``, but a straight line through 0, so that any value has one."""
    return values if knee is None else knee * np.arcsinh(values / knee)


def _skewness(values: np.ndarray) -> float:
    offset, scale = offset_and_scale(values, "standard")
    standard = (values - offset) / scale
    return float(np.mean(standard * standard * standard))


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
