"""The simple methods against which key frame extraction is measured. Each returns sample rows."""

import numpy as np

from softmeans.apps.keyframes.appearance import Appearance

_MOTION_WINDOW = 5
_MOTION_PROMINENCE = 0.1


def sampling(
    indices: np.ndarray, n_frames: int, count: int, generator: np.random.Generator | None
) -> np.ndarray:
    """The middle frame of each of ``count`` equal intervals, or a random frame of each."""
    count = min(count, len(indices))
    edges = np.arange(count + 1) * n_frames // max(count, 1)
    starts, ends = edges[:-1], edges[1:]
    frames = generator.integers(starts, ends) if generator else (starts + ends) // 2
    return np.unique(np.searchsorted(indices, frames, "right") - 1)


def difference(look: Appearance, threshold: float, count: int | None) -> np.ndarray:
    """The first frame, and each one whose colours are far from those of the frame before."""
    changes = np.append(np.inf, look.steps()[0])
    if count is None:
        return np.flatnonzero(changes > threshold)
    return np.sort(np.argsort(-changes, kind="stable")[:count])


def drift(look: Appearance, threshold: float) -> np.ndarray:
    """The first frame, and each one whose colours are far from those of the last key frame."""
    colours = look.colours_only()
    keys = [0]
    for row in range(1, len(look.colour)):
        if colours.distances(np.array([row]), np.array(keys[-1:])).item() > threshold:
            keys.append(row)
    return np.array(keys)


def motion_minima(motion: np.ndarray, count: int | None) -> np.ndarray:
    """The pauses in the motion (Wolf 1996): the prominent ones, or the ``count`` most so."""
    from scipy.ndimage import uniform_filter1d
    from scipy.signal import find_peaks

    # The first frame has none before it, so it borrows the motion of the second.
    measured = np.append(motion[1:2], motion[1:]) if len(motion) > 1 else motion
    # Rounding keeps the running sum's error from breaking up a plateau.
    smooth = uniform_filter1d(measured.astype(float), _MOTION_WINDOW, mode="nearest").round(6)
    least = 0 if count else _MOTION_PROMINENCE * np.ptp(smooth)
    minima, found = find_peaks(-smooth, prominence=least)
    if not len(minima):
        return np.array([smooth.argmin()])
    return np.sort(minima[np.argsort(-found["prominences"], kind="stable")[:count]])
