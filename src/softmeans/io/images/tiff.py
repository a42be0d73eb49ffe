"""TIFF files of any type, with their stacks, channels and spacing."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from softmeans._extras import require
from softmeans.io.images.image import Image, check_size, is_alpha
from softmeans.io.images.pictures import read_picture


def read_tiff(path: Path) -> Image:
    tifffile = require("tifffile", "image")
    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        plain = page.photometric in (1, 2) and page.tags.valueof("Orientation", 1) == 1
        # Pillow brings LZW and JPEG, palettes and rotation. tifffile brings every type and axis.
        if not (plain and page.compression in tifffile.TIFF.DECOMPRESSORS):
            return read_picture(path)
        pixels = _pixels(file)
        spacing = _tiff_spacing(file, page)[1 - pixels.ndim :]
    marked_as_alpha = pixels.shape[-1] in (2, 4) and tuple(page.extrasamples) in [(1,), (2,)]
    # Writers mark a fourth band as alpha unless told otherwise.
    if marked_as_alpha and is_alpha(pixels[..., -1]):
        return Image(pixels[..., :-1], pixels[..., -1], spacing)
    return Image(pixels, spacing=spacing)


def _pixels(file: Any) -> np.ndarray:
    """The first series, with its channel and sample axes merged into a last one."""
    first = file.series[0]
    # Pages that were appended one at a time each form a series.
    pages = [part for part in file.series if part.shape == first.shape == file.pages.first.shape]
    parts = pages or [first]
    axes = list(zip("Z" + first.axes, (len(parts), *first.shape), strict=True))
    channels = [position for position, (axis, _) in enumerate(axes) if axis in "CS"]
    grid = tuple(n for axis, n in axes if axis in "YX" or (n > 1 and axis not in "CS"))
    check_size(grid, math.prod(axes[position][1] for position in channels))
    values = np.stack([part.asarray() for part in parts])
    return np.moveaxis(values, channels, range(-len(channels), 0)).reshape(*grid, -1)


def _tiff_spacing(file: Any, page: Any) -> tuple[float, ...]:
    """Depth, height and width, from OME or ImageJ metadata or from the resolution."""
    if file.is_ome:
        images = require("tifffile", "image").xml2dict(file.ome_metadata)["OME"]["Image"]
        sizes = (images[0] if isinstance(images, list) else images)["Pixels"]
        width = sizes.get("PhysicalSizeX", 1)
        return tuple(float(sizes.get(f"PhysicalSize{axis}", width)) for axis in "ZYX")
    width, height = (1 / (resolution or 1) for resolution in page.resolution)
    return abs((file.imagej_metadata or {}).get("spacing") or width), height, width
