"""Any source as an image, with one clear error for one that cannot be used."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from softmeans._extras import MissingExtraError, require
from softmeans.io.images.image import Image, ImageTooLargeError, check_size, is_alpha
from softmeans.io.images.nifti import from_nifti, read_nifti
from softmeans.io.images.pictures import read_picture
from softmeans.io.images.tiff import read_tiff


def as_image(source: Any, channel_axis: int | str | None = "auto") -> Image:
    """An image from a path, a nibabel image or an array. ``channel_axis`` is for arrays."""
    if isinstance(source, Image):
        return source
    if isinstance(source, str | PathLike):
        image = _read(Path(source))
    elif hasattr(source, "dataobj"):
        image = from_nifti(require("nibabel", "image").Nifti1Image.from_image(source))
    else:
        image = _from_array(source, channel_axis)
    if image.pixels.dtype.kind not in "biuf":
        raise ValueError(f"An image must hold real numbers, not {image.pixels.dtype}.")
    if len(image.shape) not in (2, 3) or not image.pixels.size:
        raise ValueError(f"An image has 2 or 3 axes besides its channels, not shape {image.shape}.")
    check_size(image.shape, image.pixels.shape[-1])
    dtype = np.uint8 if image.pixels.dtype == bool else image.pixels.dtype.newbyteorder("=")
    return replace(image, pixels=image.pixels.astype(dtype, copy=False))


def file_stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def _from_array(source: Any, channel_axis: int | str | None) -> Image:
    pixels, guess = np.asanyarray(source), channel_axis == "auto"
    if guess:
        channel_axis = (
            -1 if pixels.ndim > 3 or (pixels.ndim == 3 and pixels.shape[2] <= 4) else None
        )
    if isinstance(channel_axis, str):
        raise ValueError(f"channel_axis must be an axis, None or 'auto', not {channel_axis!r}.")
    pixels = pixels[..., None] if channel_axis is None else np.moveaxis(pixels, channel_axis, -1)
    if np.ma.is_masked(pixels):
        return Image(np.ma.getdata(pixels), ~np.ma.getmask(pixels).max(axis=-1))
    pixels = np.asarray(pixels)
    if guess and pixels.ndim == 3 and pixels.shape[2] in (2, 4) and is_alpha(pixels[..., -1]):
        return Image(pixels[..., :-1], pixels[..., -1])
    return Image(pixels)


def _read(path: Path) -> Image:
    with path.open("rb") as file:
        is_tiff = file.read(2) in (b"II", b"MM")
    is_nifti = path.name.lower().endswith((".nii", ".nii.gz"))
    try:
        with _decoding():
            return (read_nifti if is_nifti else read_tiff if is_tiff else read_picture)(path)
    except (ImageTooLargeError, MissingExtraError, MemoryError):
        raise
    except Exception as error:  # Decoders raise errors of every kind on a damaged file.
        raise ValueError(
            f"{path} is damaged, or is not a PNG, JPEG, TIFF or NIfTI image."
        ) from error


@contextmanager
def _decoding() -> Iterator[None]:
    """Silence the decoders, and fail where tifffile would log an error and skip pages."""

    def stop(record: logging.LogRecord) -> bool:
        if record.name == "tifffile" and record.levelno >= logging.ERROR:
            errors.append(record.getMessage())
        return False

    errors: list[str] = []
    loggers = [logging.getLogger(name) for name in ("tifffile", "nibabel.global")]
    for logger in loggers:
        logger.addFilter(stop)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        for logger in loggers:
            logger.removeFilter(stop)
    if errors:
        raise OSError(errors[0])
