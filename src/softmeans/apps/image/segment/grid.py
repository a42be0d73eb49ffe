"""The masked pixels as flat planes, in which every neighbour lies at a fixed offset."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from softmeans._backends.threads import Workers

Result = TypeVar("Result")

_BLOCK_PIXELS = 1 << 16
_CROP_BELOW = 0.6


class Grid:
    """The mask's bounding box with a rim of one pixel, flattened. Planes are 0 off the mask.

    The window is three pixels wide. For each neighbour in it, ``steps`` counts the axes along
    which it is displaced, and ``lengths`` is its distance in units of the finest spacing.
    """

    def __init__(self, mask: np.ndarray, spacing: Sequence[float], workers: Workers) -> None:
        self._workers, self._image_shape, self.box = workers, mask.shape, _bounding_box(mask)
        extents = np.array(mask[self.box].shape)
        # With the longest axis first, neighbours lie close in memory whatever the image's shape.
        # They do so in an ordinary picture too, which is slow to turn.
        is_ordinary = mask.ndim == 2 and extents[1] < _BLOCK_PIXELS // 4
        self._axes = np.arange(2) if is_ordinary else np.argsort(-extents, kind="stable")
        rims = (extents[self._axes] > 1).astype(int)
        self._shape = tuple(extents[self._axes] + 2 * rims)
        self._core = tuple(slice(rim, n - rim) for rim, n in zip(rims, self._shape, strict=True))
        self.size = math.prod(self._shape)
        self.inside = np.zeros(self.size, bool)
        self.mask = self.view(self.inside[None])[..., 0]
        self.mask[...] = mask[self.box]

        moves = np.array(list(itertools.product(*(range(-rim, rim + 1) for rim in rims))))
        moves = moves[moves.any(axis=1)]
        self.offsets = moves @ np.cumprod((1, *self._shape[:0:-1]))[::-1]
        self.steps = np.abs(moves).sum(axis=1)
        lengths = np.linalg.norm(moves * np.asarray(spacing)[self._axes], axis=1)
        self.lengths = lengths / lengths.min(initial=np.inf)
        self.reach = int(self.offsets.max(initial=0))

        size, stop = max(_BLOCK_PIXELS, self.reach), self.size - self.reach
        self._blocks = [slice(at, min(at + size, stop)) for at in range(self.reach, stop, size)]

    def map(self, task: Callable[[slice], Result]) -> list[Result]:
        """Run ``task`` on every block, first on the even ones and then on the odd ones.

        Blocks that touch never run together. So a task may overwrite a plane that it also reads
        around its block, and the result does not depend on the threads.
        """
        halves = self._blocks[::2], self._blocks[1::2]
        return [result for half in halves for result in self._workers.map(task, half)]

    def planes(self, pixels: np.ndarray) -> np.ndarray:
        """A float32 plane for each channel of an image."""
        planes = np.zeros((pixels.shape[-1], self.size), np.float32)
        np.copyto(self.view(planes), pixels[self.box], where=self.mask[..., None])
        return planes

    def view(self, planes: np.ndarray) -> np.ndarray:
        """The planes as the channels of an image of the bounding box, without a copy."""
        core = planes.reshape(-1, *self._shape)[:, *self._core]
        return core.transpose(*np.argsort(self._axes) + 1, 0)

    def restore(self, planes: np.ndarray, fill: int = 0) -> np.ndarray:
        """The planes as the channels of the whole image, with ``fill`` beyond the box."""
        view = self.view(planes)
        if view.shape[:-1] == self._image_shape:
            return view
        image = np.full_like(view, fill, shape=(*self._image_shape, len(planes)))
        image[self.box] = view
        return image


def _bounding_box(mask: np.ndarray) -> tuple[slice, ...]:
    others = itertools.combinations(range(mask.ndim), mask.ndim - 1)
    used = [np.flatnonzero(mask.any(axis=axes)) for axes in others][::-1]
    box = tuple(slice(positions[0], positions[-1] + 1) for positions in used)
    # The results of a cropped grid must be copied, which a thin margin does not repay.
    return (
        box if mask[box].size < _CROP_BELOW * mask.size else tuple(slice(0, n) for n in mask.shape)
    )
