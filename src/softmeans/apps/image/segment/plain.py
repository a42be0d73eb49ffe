"""Segmentation by intensity alone, with any method that has centres."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from softmeans.apps.image.centers import darkest_first, fit_centers

_MAX_LEVELS = 1 << 16
_CHUNK_ROWS = 1 << 20


class Classes(NamedTuple):
    labels: np.ndarray
    centers: np.ndarray
    memberships: Callable[[], np.ndarray]

    def in_order(self, order: np.ndarray) -> "Classes":
        memberships = functools.partial(_reordered, self.memberships, order)
        return Classes(_ranks(order).take(self.labels), self.centers[order], memberships)


class _Pixels(NamedTuple):
    """The masked pixels as ``rows``. With ``codes``, the rows are grey levels, which they index."""

    mask: np.ndarray
    rows: np.ndarray
    codes: np.ndarray | None = None
    counts: np.ndarray | None = None

    def spread(self, values: np.ndarray, fill: int) -> np.ndarray:
        """An image from one value for each row."""
        values = values if self.codes is None else values[self.codes]
        image = np.full(self.mask.shape, fill, values.dtype)
        image[self.mask] = values
        return image


def classify(method: Any, pixels: np.ndarray, mask: np.ndarray) -> Classes:
    # NIfTI volumes are stored in Fortran order, and walking them against it is much slower.
    axes = np.argsort(-np.abs(pixels.strides[:-1]), kind="stable")
    masked = _masked(pixels.transpose(*axes, -1), mask.transpose(axes))
    labels = fit_centers(method, masked.rows, masked.counts)
    order = darkest_first(method.cluster_centers_)
    labels = _ranks(order).take(method.predict(masked.rows) if labels is None else labels)
    back = np.argsort(axes)
    return Classes(
        masked.spread(labels, -1).transpose(back),
        method.cluster_centers_[order].astype(np.float64),
        functools.partial(_memberships, method, masked, labels, order, back),
    )


def _ranks(order: np.ndarray) -> np.ndarray:
    """Each class's place in ``order``. The extra entry keeps the label -1 as it is."""
    return np.append(np.argsort(order), -1).astype(np.int16)


def _reordered(memberships: Callable[[], np.ndarray], order: np.ndarray) -> np.ndarray:
    return memberships()[..., order]


def _masked(pixels: np.ndarray, mask: np.ndarray) -> _Pixels:
    if pixels.shape[-1] > 1:
        rows = pixels.reshape(-1, pixels.shape[-1])
        return _Pixels(mask, rows.copy() if mask.all() else rows.compress(mask.ravel(), axis=0))
    values = pixels[..., 0][mask]
    if values.dtype.kind == "f" or int(values.max()) - int(low := values.min()) >= _MAX_LEVELS:
        return _Pixels(mask, values[:, None])
    # Signed values may wrap around here, which the unsigned type undoes.
    codes = (
        (values - low).astype(np.uint16) if values.itemsize > 1 else (values - low).view(np.uint8)
    )
    counts = np.bincount(codes)
    used = np.flatnonzero(counts)
    positions = (np.cumsum(counts > 0) - 1).astype(codes.dtype)
    return _Pixels(mask, (used + float(low))[:, None], positions[codes], counts[used] * 1.0)


def _memberships(
    method: Any, masked: _Pixels, labels: np.ndarray, order: np.ndarray, back: np.ndarray
) -> np.ndarray:
    u = np.empty((len(order), len(masked.rows)), np.float32)
    for start in range(0, len(masked.rows), _CHUNK_ROWS):
        chunk = slice(start, start + _CHUNK_ROWS)
        if method.capabilities.memberships:
            u[:, chunk] = method.predict_proba(masked.rows[chunk]).T[order]
        else:
            u[:, chunk] = labels[chunk] == np.arange(len(order))[:, None]
    maps = np.empty((len(u), *masked.mask.shape), np.float32)
    for plane, values in zip(maps, u, strict=True):
        plane[...] = masked.spread(values, 0)
    return maps.transpose(*back + 1, 0)
