"""How a frame looks: a colour histogram and a coarse layout of its brightness."""

import functools
from typing import NamedTuple

import numpy as np

Rows = np.ndarray | slice

WIDTH, HEIGHT = 48, 36
_CELL = 3
GRID = HEIGHT // _CELL, WIDTH // _CELL
N_CELLS = GRID[0] * GRID[1]

# Luma and two chroma axes. Hue, which the usual HSV histogram divides finely, is mere noise in
# grey and dark scenes.
_BINS = np.array([13, 7, 7])
N_BINS = int(_BINS.prod())
_BLACK_BIN = int(_BINS[1:].prod()) // 2
_LUMA_CHROMA = np.array(
    [[0.299, 0.587, 0.114], [-0.337, -0.663, 1], [1, -0.837, -0.163]], np.float32
)
# A value v becomes v / (|v| + knee), which spends more bins on dark and muted colours.
_KNEES = np.array([255, 50, 50], np.float32)[:, None]
_RANGES = np.array([1, 2, 2])[:, None] * 255 / (255 + _KNEES)
_GAIN = (0.999 * (_BINS[:, None] - 1) / _RANGES).astype(np.float32)
# Each pixel is rounded to a bin with its own fixed offset, from an evenly spread sequence. A
# colour is then shared between its neighbouring bins, and a slight change moves only a little.
_DITHER = np.outer(1.2207440846 ** -np.arange(1.0, 4), np.arange(WIDTH * HEIGHT)) % 1 * 0.999
_OFFSET = (_DITHER + np.array([0, *(_BINS[1:] - 1) / 2])[:, None]).astype(np.float32)
_STRIDES = np.array([_BINS[1] * _BINS[2], _BINS[2], 1], np.float32)

# Layouts whose deviation is well below this many grey levels are noise, and count as flat.
_FLAT = 3.0
_LAYOUT_WEIGHT = 0.15
# Two motionless pictures, such as slides, differ if their layouts do at all.
_STILL_LAYOUT_WEIGHT = 2.5
_MOST_BORDER = 0.8


def measure(thumbnails: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The colour histograms and the cells' mean luma, for n x HEIGHT x WIDTH x 3 bytes."""
    n = len(thumbnails)
    planes = _LUMA_CHROMA @ thumbnails.reshape(n, -1, 3).astype(np.float32).swapaxes(1, 2)
    cells = _pooling(HEIGHT).T @ planes[:, 0].reshape(n, HEIGHT, WIDTH) @ _pooling(WIDTH)
    planes /= np.abs(planes) + _KNEES
    planes *= _GAIN
    planes += _OFFSET
    bins = (_STRIDES @ np.floor(planes, out=planes)).astype(np.intp)
    bins += np.arange(n)[:, None] * N_BINS
    counts = np.bincount(bins.ravel(), minlength=n * N_BINS).reshape(n, N_BINS)
    return counts.astype(np.float32) / (WIDTH * HEIGHT), cells.reshape(n, N_CELLS)


def mostly_grey(histograms: np.ndarray) -> np.ndarray:
    """Whether most of each frame lies in the chroma bins next to neutral."""
    middle = slice(_BINS[1] // 2 - 1, _BINS[1] // 2 + 2)
    return histograms.reshape(-1, *_BINS)[:, :, middle, middle].sum(axis=(1, 2, 3)) > 0.5


@functools.cache
def _pooling(length: int) -> np.ndarray:
    return np.eye(length // _CELL, dtype=np.float32).repeat(_CELL, axis=0) / _CELL


class Appearance(NamedTuple):
    """Frames as vectors of at most unit length, so that matrix products give their distances."""

    colour: np.ndarray
    layout: np.ndarray
    still: np.ndarray

    @classmethod
    def of(cls, histograms: np.ndarray, cells: np.ndarray) -> "Appearance":
        layout = cells - cells.mean(axis=1, keepdims=True)
        layout /= np.sqrt(np.vecdot(layout, layout) + layout.shape[1] * _FLAT**2)[:, None]
        # Counting luma again by itself brings the distances in colour and grey videos closer.
        luma = histograms.reshape(len(histograms), _BINS[0], -1).sum(axis=2)
        colour = np.hstack([histograms, 2 * luma])
        colour /= 3 * luma.sum(axis=1, keepdims=True)
        np.sqrt(colour, out=colour)
        return cls(colour, layout, np.zeros(len(cells), bool))

    @classmethod
    def inside_borders(
        cls, histograms: np.ndarray, cells: np.ndarray, shown: np.ndarray
    ) -> "Appearance":
        """Leave out the black that every ``shown`` frame has: bars would make all look alike."""
        inside = histograms.copy()
        black = inside[:, _BLACK_BIN]
        black -= np.minimum(black, black[shown].min(initial=_MOST_BORDER))
        return cls.of(inside, cells)

    def take(self, rows: Rows) -> "Appearance":
        return Appearance(*(part[rows] for part in self))

    def distances(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Hellinger distance of the colours, plus a share of 1 - correlation of the layouts."""
        a, b = self.take(rows), self.take(columns)
        lengths = np.outer(a._layout_lengths(), b._layout_lengths())
        weight = np.where(a.still[:, None] & b.still, _STILL_LAYOUT_WEIGHT, _LAYOUT_WEIGHT)
        mismatch = np.clip(lengths - a.layout @ b.layout.T, 0, 1)
        return _hellinger(a.colour @ b.colour.T) + weight * mismatch

    def steps(self) -> tuple[np.ndarray, np.ndarray]:
        """The change of colour and of layout from each frame to the next."""
        return self._parts(slice(-1), slice(1, None))

    def paired_distances(self, rows: Rows, others: Rows) -> np.ndarray:
        """The distance from each of ``rows`` to its fellow in ``others``."""
        colour, layout = self._parts(rows, others)
        return colour + _LAYOUT_WEIGHT * layout

    def _parts(self, rows: Rows, others: Rows) -> tuple[np.ndarray, np.ndarray]:
        a, b = self.take(rows), self.take(others)
        mismatch = a._layout_lengths() * b._layout_lengths() - np.vecdot(a.layout, b.layout)
        return _hellinger(np.vecdot(a.colour, b.colour)), np.clip(mismatch, 0, 1)

    def _layout_lengths(self) -> np.ndarray:
        return np.sqrt(np.vecdot(self.layout, self.layout))

    def colours_only(self) -> "Appearance":
        return self._replace(layout=self.layout[:, :0])


def _hellinger(overlap: np.ndarray) -> np.ndarray:
    # The root would magnify rounding error, and make identical frames differ.
    return np.sqrt(np.maximum(1 - 1e-5 - overlap, 0))
