"""Frames held in arrays, behind the interface that decoded frames have."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from PIL import Image

from softmeans.io.video import Address, Frame, Kept


class ArrayPicture:
    """A grey, RGB or RGBA array."""

    def __init__(self, values: Any) -> None:
        if isinstance(values, Image.Image) and values.mode in ("P", "CMYK", "YCbCr"):
            values = values.convert("RGB")
        pixels = np.asarray(values)
        pixels = pixels[..., None] if pixels.ndim == 2 else pixels
        is_picture = pixels.ndim == 3 and pixels.shape[2] in (1, 3, 4) and pixels.size
        if not is_picture or pixels.dtype.kind not in "buif":
            raise ValueError(
                "A frame must hold numbers in the shape (height, width) or (height, width, 3), "
                f"not {pixels.dtype} in the shape {np.shape(values)}."
            )
        self._pixels = pixels[..., :3]

    def sampled(self, width: int, height: int) -> np.ndarray:
        rows = _spread(height, self._pixels.shape[0])
        columns = _spread(width, self._pixels.shape[1])
        return _as_rgb(self._pixels.take(rows, axis=0).take(columns, axis=1))

    def grey(self, width: int, height: int) -> np.ndarray:
        whole = Image.fromarray(self.upright()).convert("L")
        return np.asarray(whole.resize((width, height), Image.Resampling.BOX))

    def upright(self) -> np.ndarray:
        return _as_rgb(self._pixels)


# One frame in 8 bits, from a file or an array.
Picture = Frame | ArrayPicture


class FeatureRow(ArrayPicture):
    """A frame known only by the user's features. It looks plain grey, so it makes no cuts."""

    def __init__(self, values: np.ndarray) -> None:
        self._values, self._pixels = values, np.full((1, 1, 3), 128, np.uint8)

    def upright(self) -> np.ndarray:
        return self._values


class FrameSequence:
    """An iterable of frames, which is read once."""

    stated_frames = 0

    def __init__(self, frames: Iterable[Any], wrap: Callable[[Any], Picture], fps: float | None):
        self._frames = frames
        self._wrap = wrap
        self._fps = fps or math.nan

    def scan(self, keep: Callable[[Picture], Kept]) -> Iterator[tuple[Kept, float, Address]]:
        for number, frame in enumerate(self._frames):
            yield keep(self._wrap(frame)), number / self._fps, Address(number, number)


def _spread(count: int, length: int) -> np.ndarray:
    return np.arange(length // 2, count * length, length) // count


def _as_rgb(pixels: np.ndarray) -> np.ndarray:
    """A copy in 8-bit RGB. Floats run to 1 or to 255; 16-bit integers use their whole range."""
    if pixels.dtype != np.uint8:
        if not np.isfinite(pixels).all():
            raise ValueError("A frame holds NaN or infinity.")
        # Noise or ringing can carry a frame that runs to 1 a little past it.
        to_one = pixels.dtype.kind in "bf" and pixels.max() < 2
        scale = 255.0 if to_one else 1 / 257 if pixels.dtype == np.uint16 else 1.0
        pixels = np.clip(np.rint(pixels * scale), 0, 255).astype(np.uint8)
    return pixels.repeat(3, axis=2) if pixels.shape[2] == 1 else pixels.copy()
