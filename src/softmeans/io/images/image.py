"""An image in memory, its grid, and the limit on its size."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

MAX_PIXELS = 175_000_000
MAX_VALUES = 4 * MAX_PIXELS
_MILLIMETRES = {"meter": 1e3, "micron": 1e-3}
# In voxels. Headers store float32, and quaternions round differently from matrices.
_GRID_TOLERANCE = 0.01


class ImageTooLargeError(ValueError):
    def __init__(self) -> None:
        super().__init__(
            f"The image is past the limit of {MAX_PIXELS:,} pixels ({MAX_VALUES:,} values over "
            "all channels). Crop it or reduce its resolution."
        )


@dataclass(frozen=True)
class Image:
    """``pixels`` always ends in a channel axis. ``header`` is that of a NIfTI file."""

    pixels: np.ndarray
    alpha: np.ndarray | None = None
    spacing: tuple[float, ...] | None = None
    header: Any = None

    @property
    def shape(self) -> tuple[int, ...]:
        return self.pixels.shape[:-1]

    @property
    def voxel_ml(self) -> float | None:
        """The volume of a NIfTI voxel. Lengths without a unit are taken as millimetres."""
        if self.header is None or self.spacing is None or len(self.shape) < 3:
            return None
        unit = _MILLIMETRES.get(self.header.get_xyzt_units()[0], 1)
        return math.prod(self.spacing) * unit**3 / 1000

    def check_grid(self, other: "Image", name: str) -> None:
        problem = None
        if other.shape != self.shape:
            sizes = (" x ".join(map(str, image.shape)) for image in (other, self))
            problem = "its size is {}, the image's {}".format(*sizes)
        elif self.header is not None and other.header is not None:
            shift = np.abs(self.header.get_best_affine() - other.header.get_best_affine())
            extent = np.r_[(*self.shape, 1)[:3], 1]
            if (shift @ extent).max() > _GRID_TOLERANCE * min(self.spacing or [1]):
                problem = "its affine differs from the image's"
        if problem:
            raise ValueError(f"The {name} is on another grid: {problem}. Resample it first.")


def check_size(shape: tuple[int, ...], n_channels: int = 1) -> None:
    if math.prod(shape) > MAX_PIXELS or math.prod(shape) * n_channels > MAX_VALUES:
        raise ImageTooLargeError


def is_alpha(channel: np.ndarray) -> bool:
    """Transparency is mostly full or none, which a fourth spectral band is not."""
    opaque = np.iinfo(channel.dtype).max if channel.dtype.kind == "u" else 1
    return bool(np.mean((channel == 0) | (channel == opaque)) > 0.5 and channel.max() == opaque)


def without_lone_channel(values: np.ndarray) -> np.ndarray:
    return values[..., 0] if values.shape[-1] == 1 else values
