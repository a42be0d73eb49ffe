"""Pixels far beyond the others: stray ones, which deserve no class, and small real things."""

from typing import NamedTuple

import numpy as np

from softmeans._methods.cmeans import FuzzyCMeans
from softmeans.apps.image.sampling import Sample, count_distinct, has_structure
from softmeans.apps.image.segment.noise import estimate_noise

# The bulk is all but this share of the pixels at either end.
_TAIL = 0.01
_PATCH_PIXELS, _SEVERAL_PATCHES = 4, 3
# Patches that cover this share of the pixels need no help to get a class.
_AMPLE_SHARE = 0.003
# Classes explain the bulk if they leave no more than this many times the noise's variance.
_EXPLAINED = 1.5


class Extremes(NamedTuple):
    """The ``pixels`` to cluster, of which ``n_tamed`` were stray. ``rare`` marks small things."""

    pixels: np.ndarray
    n_tamed: int = 0
    rare: np.ndarray | None = None


def settle_extremes(
    pixels: np.ndarray, mask: np.ndarray, sample: Sample, k: int, busy: bool
) -> Extremes:
    """Move stray pixels to the edge of the bulk's range, and ready small patches to form a class.

    A pixel is far if it lies beyond that range by more than the range's width. In a ``busy`` image,
    such as a brain or a landscape, some vessels or roofs always do, and are not what is sought.
    """
    low, high = np.quantile(sample.values, [_TAIL, 1 - _TAIL], axis=0, method="nearest")
    # A channel whose bulk is flat has no scale by which to call a value far.
    width = np.where(high > low, high - low, np.inf)

    def is_far(values: np.ndarray) -> np.ndarray:
        return (values < low - width) | (values > high + width)

    # One axis first, since NumPy is slow to reduce all but a short last one.
    axes = tuple(range(mask.ndim - 1))
    ends = [extreme.reduce(extreme.reduce(pixels), axes) for extreme in (np.fmin, np.fmax)]
    if not is_far(np.array(ends)).any():
        return Extremes(pixels)
    far = is_far(pixels).any(axis=-1) & mask
    if not far.any():
        return Extremes(pixels)
    bulk = sample.values[~far[sample.positions]]
    windows = sample.windows[~is_far(sample.windows).any(axis=tuple(range(1, sample.windows.ndim)))]
    patches, n_patches = _patches(far)
    if count_distinct(bulk) < k or not has_structure(windows):
        # Like stars, they are all there is to find. Only one that outshines every patch is stray.
        real, is_cramped = far.copy(), False
        if n_patches:
            heights = np.abs(pixels[far] - low).max(axis=1)
            real[far] = heights <= 2 * heights[patches[far]].max()
    else:
        noise = float(np.sum(estimate_noise(sample) ** 2))
        is_ample = np.count_nonzero(patches) > _AMPLE_SHARE * np.count_nonzero(mask)
        are_many = is_ample or (n_patches >= _SEVERAL_PATCHES and not busy)
        are_real = are_many or (n_patches > 0 and _explains(bulk, k - 1, noise))
        real = patches & are_real
        is_cramped = are_real and not is_ample and not _explains(bulk, k - 2, noise)

    pixels, stray = pixels.copy("K"), far & ~real
    values = pixels[stray]
    pixels[stray] = np.where(is_far(values), values.clip(low, high), values)
    if is_cramped:
        # Only one class is to spare, and their spread would otherwise take one from the bulk.
        pixels[real] = _levelled(pixels[real], low - width, high + width)
    return Extremes(pixels, len(values), real if real.any() else None)


def _patches(far: np.ndarray) -> tuple[np.ndarray, int]:
    """The far pixels that lie together, and the number of such patches."""
    from scipy import ndimage

    parts = ndimage.label(far)[0]
    is_large = np.bincount(parts[far]) >= _PATCH_PIXELS
    return is_large[parts], int(is_large.sum())


def _explains(bulk: np.ndarray, n_classes: int, noise_variance: float) -> bool:
    if n_classes < 1:
        return False
    fit = FuzzyCMeans(n_classes, m=2, random_state=0).fit(bulk)
    left = np.sum((bulk - fit.cluster_centers_[fit.labels_]) ** 2) / len(bulk)
    return bool(left <= _EXPLAINED * noise_variance + 1e-6 * bulk.var(axis=0).sum())


def _levelled(values: np.ndarray, lowest: np.ndarray, highest: np.ndarray) -> np.ndarray:
    """In each channel, the values past either limit become their mean."""
    for channel, low, high in zip(values.T, lowest, highest, strict=True):
        for side in (channel < low, channel > high):
            if side.any():
                channel[side] = channel[side].mean()
    return values
