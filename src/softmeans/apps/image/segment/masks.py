"""Which pixels count: a given mask, transparency and nodata, or the brain or body in a volume."""

import functools
from typing import Any

import numpy as np

from softmeans.apps.image.sampling import Sample, has_structure
from softmeans.io.images import Image, as_image

_TISSUES = 3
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
_FULL, _MIN_SOFT_LEVELS, _MASK_PROBES = 0.9, 16, 100_000


def choose_mask(image: Image, given: Any, n_clusters: int) -> tuple[np.ndarray, bool]:
    """The pixels that count, and whether they are a brain that was found in a whole head.

    ``given`` is a mask, None to leave out a skull and an empty background, or True to keep them.
    """
    pixels, brain = image.pixels, None
    parts = [image.visible]
    if given is not None and given is not True:
        other = as_image(given, None if np.ndim(given) == len(image.shape) else "auto")
        image.check_grid(other, "mask")
        parts += [np.asarray(_marked(other.pixels).any(axis=-1)), other.visible]
    elif given is None and parts[0] is None and len(image.shape) == 3:
        brain = brain_of(image, n_clusters)
        parts += [_find_body(pixels, n_clusters) if brain is None else brain]
    elif given is None and parts[0] is None and image.georeference:
        parts += [_off_collar(pixels)]
    # A sum is finite only if every pixel is, and is much cheaper than testing each.
    with np.errstate(over="ignore", invalid="ignore"):
        if pixels.dtype.kind == "f" and not np.isfinite(pixels.sum()):
            parts += [np.isfinite(pixels).all(axis=-1)]
    masks = [part for part in parts if part is not None]
    mask = functools.reduce(np.logical_and, masks) if masks else np.ones_like(pixels[..., 0], bool)
    if not mask.any():
        raise ValueError("No pixel is left: all are masked, transparent, nodata or not finite.")
    return mask, brain is not None


def _marked(values: np.ndarray) -> np.ndarray:
    """A mask's non-zero values, or those past half its height if its edge is soft.

    Probabilities, resampling and JPEG leave many small values around a plateau. Labels have few
    values, and a stripped image that serves as a mask has no plateau.
    """
    marked = (values != 0) & (values == values)
    probes = values[marked]
    probes = probes[:: len(probes) // _MASK_PROBES + 1]
    if len(np.unique(probes)) < _MIN_SOFT_LEVELS or not 0 < (top := probes.max()) < np.inf:
        return marked
    has_plateau = np.median(probes[probes > top / 2]) > _FULL * top
    return values > top / 2 if has_plateau and probes.min() < (1 - _FULL) * top else marked


def brain_of(image: Image, n_clusters: int) -> np.ndarray | None:
    """None unless it is a head. A plain ball in a shell has the outline of one, but no tissues."""
    # SciPy's filters take 0.15 s to load, and pictures do without them.
    from softmeans.apps.image.segment.brain import find_brain

    brain = find_brain(image)
    is_brain = brain is not None and _holds_classes(image.pixels, brain, min(n_clusters, _TISSUES))
    return brain if is_brain else None


def _off_collar(pixels: np.ndarray) -> np.ndarray | None:
    """A scene that declares no nodata still has a collar, which is 0 in every band."""
    corners = pixels[np.ix_([0, -1], [0, -1])]
    has_collar = pixels.shape[-1] > 1 and not corners.any(axis=-1).all()
    return np.asarray(pixels.any(axis=-1)) if has_collar else None


def _find_body(pixels: np.ndarray, n_clusters: int) -> np.ndarray | None:
    """The body in a volume whose corners hold no signal, or None if every voxel should count.

    A body that cannot supply the classes by itself, such as a plain ball, needs its surroundings
    as one of them.
    """
    corners = np.ix_(*(_ends(n) for n in pixels.shape[:-1]))
    if not np.isfinite(pixels[corners]).all():
        return None
    body = _off_constant(pixels, corners)
    if body is None:
        body = _above_noise(pixels.mean(axis=-1, dtype=np.float32), corners)
    return body if body is not None and _holds_classes(pixels, body, n_clusters) else None


def _off_constant(pixels: np.ndarray, corners: tuple[np.ndarray, ...]) -> np.ndarray | None:
    level = np.median(pixels[corners], axis=(0, 1, 2))
    # Resampling leaves rounding errors where the background was constant.
    step = max(1, min(pixels.shape[:-1]) // _PROBES_PER_AXIS)
    probes = np.nan_to_num(pixels[::step, ::step, ::step], posinf=0, neginf=0)
    slack = _ROUNDING * float(np.abs(probes - level).mean())
    if level.max() > slack or np.mean(np.abs(pixels[corners] - level) <= slack) < _CONSTANT_SHARE:
        return None
    planes = zip(np.moveaxis(pixels, -1, 0), level.tolist(), strict=True)
    return functools.reduce(np.logical_or, ((x < c - slack) | (x > c + slack) for x, c in planes))


def _ends(length: int) -> np.ndarray:
    width = max(int(length * _CORNER_SHARE), 1)
    return np.r_[:width, length - width : length]


def _above_noise(volume: np.ndarray, corners: tuple[np.ndarray, ...]) -> np.ndarray | None:
    from scipy import ndimage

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
