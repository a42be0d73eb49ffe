"""PNG, JPEG and the other formats that Pillow reads."""

from pathlib import Path
from typing import Any

import numpy as np

from softmeans._extras import require
from softmeans.io.images.image import Image, ImageTooLargeError, check_size

_PICTURE_FORMATS = "PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP"


def read_picture(path: Path) -> Image:
    pillow = require("PIL.Image", "image")
    try:
        # Given a name instead of a stream, Pillow maps a rotated TIFF with the wrong row length.
        with path.open("rb") as stream, pillow.open(stream, formats=_PICTURE_FORMATS) as picture:
            n_pages = picture.n_frames if picture.format == "TIFF" else 1
            check_size((n_pages, *picture.size))
            pixels = np.stack([_page(picture, number) for number in range(n_pages)])
    except pillow.DecompressionBombError:
        raise ImageTooLargeError from None
    pixels, alpha = pixels if n_pages > 1 else pixels[0], None
    if pixels.shape[-1] in (2, 4):
        pixels, alpha = pixels[..., :-1], pixels[..., -1]
    # A grey scan is often saved in colour.
    if all(np.array_equal(pixels[..., 0], plane) for plane in np.moveaxis(pixels, -1, 0)[1:]):
        pixels = np.ascontiguousarray(pixels[..., :1])
    return Image(pixels, alpha)


def _page(picture: Any, number: int) -> np.ndarray:
    """Upright, as grey or RGB, and then alpha if there is any."""
    picture.seek(number)
    upright = require("PIL.ImageOps", "image").exif_transpose(picture)
    if picture.mode.startswith(("I", "F")):
        return np.atleast_3d(upright)
    mode = (
        "L" if picture.mode in ("1", "L", "LA") else "RGB"
    ) + "A" * picture.has_transparency_data
    return np.atleast_3d(upright if upright.mode == mode else upright.convert(mode))
