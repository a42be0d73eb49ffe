"""Finding the empty space around a skull-stripped volume."""

import functools

import numpy as np
from scipy import ndimage

from softmeans.apps.segment.sampling import Sample, has_structure

_CORNER_SHARE = 0.1
_CONSTANT_SHARE = 0.9
_PROBES_PER_AXIS = 16
_ROUNDING = 1e-3
# Mean over deviation is 0 for Gaussian noise without signal and 1.91 for its magnitude.
_SIGNED_SIGNAL_ABOVE, _MAGNITUDE_SIGNAL_ABOVE = 0.3, 2.1
# In deviations of the background: where tissue is clipped. The outline runs at half of that.
_TISSUE_LEVEL = 3.0
_ONE_BODY_SHARE = 0.9
_PLATEAU_SHARE = 0.03


def find_foreground(pixels: np.ndarray, n_clusters: int) -> np.ndarray | None:
    """The body in a volume whose corners hold no signal, or None if every voxel should count.

    A body that cannot supply the classes by itself, such as a plain ball, needs its surroundings
    as one of them.
    """
    corners = np.ix_(*(_ends(n) for n in pixels.shape[:-1]))
    samples = pixels[corners].reshape(-1, pixels.shape[-1])
    if not np.isfinite(samples).all():
        return None
    level = np.median(samples, axis=0)
    # Resampling leaves rounding errors where the background was constant.
    step = max(1, min(pixels.shape[:-1]) // _PROBES_PER_AXIS)
    probes = np.abs(np.nan_to_num(pixels[::step, ::step, ::step], posinf=0, neginf=0) - level)
    slack = _ROUNDING * float(probes.mean())
    if (level <= slack).all() and np.mean(np.abs(samples - level) <= slack) >= _CONSTANT_SHARE:
        bounds = zip(
            np.moveaxis(pixels, -1, 0),
            (level - slack).tolist(),
            (level + slack).tolist(),
            strict=True,
        )
        body = functools.reduce(np.logical_or, ((x < low) | (x > high) for x, low, high in bounds))
    else:
        body = _above_noise(pixels.mean(axis=-1, dtype=np.float32), corners)
    return body if body is not None and _holds_classes(pixels, body, n_clusters) else None


def _ends(length: int) -> np.ndarray:
    width = max(int(length * _CORNER_SHARE), 1)
    return np.r_[:width, length - width : length]


def _above_noise(volume: np.ndarray, corners: tuple[np.ndarray, ...]) -> np.ndarray | None:
    ends = volume[corners]
    if not _is_pure_noise(ends):
        return None
    mean, deviation = ends.mean(), ends.std()
    # Clipping keeps bright tissue from spreading outward as the noise is smoothed away.
    np.fmin(volume, mean + _TISSUE_LEVEL * deviation, out=volume)
    bright = ndimage.gaussian_filter(volume, 0.7, radius=1) > mean + _TISSUE_LEVEL / 2 * deviation
    parts = ndimage.label(bright)[0]
    sizes = np.bincount(parts[bright], minlength=1)
    if sizes.max() <= _ONE_BODY_SHARE * sizes.sum():
        return None
    # Dark places that the corners cannot reach, such as ventricles, belong to the body.
    spaces = ndimage.label(parts != sizes.argmax())[0]
    open_spaces = np.unique(spaces[corners])
    return ~np.isin(spaces, open_spaces[open_spaces > 0], kind="table")


def _is_pure_noise(ends: np.ndarray) -> bool:
    """Whether the eight corners, packed into one block, are alike and have no signal."""
    halves = [part for length in ends.shape for part in (2, length // 2)]
    alike = ends.reshape(halves).mean(axis=(1, 3, 5)).std() < 0.7 * ends.std()
    limit = _SIGNED_SIGNAL_ABOVE if ends.min() < 0 else _MAGNITUDE_SIGNAL_ABOVE
    return bool(alike and abs(ends.mean()) < limit * ends.std())


def _holds_classes(pixels: np.ndarray, body: np.ndarray, n_clusters: int) -> bool:
    sample = Sample(pixels, body, size=2048)
    counts = np.unique(sample.values.sum(axis=1), return_counts=True)[1]
    plateaus = counts[counts > _PLATEAU_SHARE * counts.sum()]
    # In a drawn phantom the classes are the plateaus, and other values only blur their edges.
    if 4 * plateaus.sum() >= counts.sum():
        return len(plateaus) >= n_clusters
    windows = sample.windows
    windows = windows[np.isfinite(windows).all(axis=tuple(range(1, windows.ndim)))]
    # Clipped, since a few wild voxels would look like nothing but noise.
    return len(windows) > 0 and has_structure(windows.clip(*np.quantile(windows, [0.02, 0.98])))
