"""Images and volumes from arrays, PNG, JPEG, TIFF and NIfTI, and maps written on their grid."""

import logging
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from softmeans._extras import MissingExtraError, require

MAX_PIXELS = 175_000_000
MAX_VALUES = 4 * MAX_PIXELS
_MILLIMETRES = {"meter": 1e3, "micron": 1e-3}
# In voxels. Headers store float32, and quaternions round differently from matrices.
_GRID_TOLERANCE = 0.01
_PICTURE_FORMATS = "PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP"
_PNG_PIXELS = {("uint16",), ("uint8",), ("uint8", 2), ("uint8", 3), ("uint8", 4)}
_GEOMETRY = (
    *("qform_code", "quatern_b", "quatern_c", "quatern_d", "qoffset_x", "qoffset_y", "qoffset_z"),
    *("sform_code", "srow_x", "srow_y", "srow_z", "pixdim", "xyzt_units", "dim_info"),
)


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

    def write_map(self, folder: Path, name: str, values: np.ndarray) -> None:
        """Save ``values``, which lie on this grid, in their own type and in a format to match."""
        if self.header is not None:
            _write_nifti(folder / f"{name}.nii.gz", values, self.header)
        elif len(self.shape) == 2 and (values.dtype.name, *values.shape[2:]) in _PNG_PIXELS:
            picture = require("PIL.Image", "image").fromarray(values)
            picture.save(folder / f"{name}.png", compress_level=3)
        else:
            axes = "ZYX"[-len(self.shape) :] + "S" * (values.ndim > len(self.shape))
            layout = {"planarconfig": "contig"} if "S" in axes else {}
            colors = "rgb" if "S" in axes and values.shape[-1] == 3 else "minisblack"
            require("tifffile", "image").imwrite(
                folder / f"{name}.tif",
                values,
                photometric=colors,
                metadata={"axes": axes},
                **layout,
            )


def as_image(source: Any, channel_axis: int | str | None = "auto") -> Image:
    """An image from a path, a nibabel image or an array. ``channel_axis`` is for arrays."""
    if isinstance(source, Image):
        return source
    if isinstance(source, str | PathLike):
        image = _read(Path(source))
    elif hasattr(source, "dataobj"):
        image = _from_nifti(require("nibabel", "image").Nifti1Image.from_image(source))
    else:
        image = _from_array(source, channel_axis)
    if image.pixels.dtype.kind not in "biuf":
        raise ValueError(f"An image must hold real numbers, not {image.pixels.dtype}.")
    if len(image.shape) not in (2, 3) or not image.pixels.size:
        raise ValueError(f"An image has 2 or 3 axes besides its channels, not shape {image.shape}.")
    _check_size(image.shape, image.pixels.shape[-1])
    dtype = np.uint8 if image.pixels.dtype == bool else image.pixels.dtype.newbyteorder("=")
    return replace(image, pixels=image.pixels.astype(dtype, copy=False))


def without_lone_channel(values: np.ndarray) -> np.ndarray:
    return values[..., 0] if values.shape[-1] == 1 else values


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
    if guess and pixels.ndim == 3 and pixels.shape[2] in (2, 4) and _is_alpha(pixels[..., -1]):
        return Image(pixels[..., :-1], pixels[..., -1])
    return Image(pixels)


def _is_alpha(channel: np.ndarray) -> bool:
    """Transparency is mostly full or none, which a fourth spectral band is not."""
    opaque = np.iinfo(channel.dtype).max if channel.dtype.kind == "u" else 1
    return bool(np.mean((channel == 0) | (channel == opaque)) > 0.5 and channel.max() == opaque)


def _read(path: Path) -> Image:
    with path.open("rb") as file:
        is_tiff = file.read(2) in (b"II", b"MM")
    is_nifti = path.name.lower().endswith((".nii", ".nii.gz"))
    try:
        with _decoding():
            return (_read_nifti if is_nifti else _read_tiff if is_tiff else _read_picture)(path)
    except (ImageTooLargeError, MissingExtraError, MemoryError):
        raise
    except Exception as error:  # Decoders raise errors of every kind on a damaged file.
        raise ValueError(
            f"{path} is damaged, or is not a PNG, JPEG, TIFF or NIfTI image ({error})."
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


def _check_size(shape: tuple[int, ...], n_channels: int = 1) -> None:
    if math.prod(shape) > MAX_PIXELS or math.prod(shape) * n_channels > MAX_VALUES:
        raise ImageTooLargeError


def _read_picture(path: Path) -> Image:
    pillow = require("PIL.Image", "image")
    try:
        # Given a name instead of a stream, Pillow maps a rotated TIFF with the wrong row length.
        with path.open("rb") as stream, pillow.open(stream, formats=_PICTURE_FORMATS) as picture:
            n_pages = picture.n_frames if picture.format == "TIFF" else 1
            _check_size((n_pages, *picture.size))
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


def _read_tiff(path: Path) -> Image:
    tifffile = require("tifffile", "image")
    with tifffile.TiffFile(path) as file:
        page, series = file.pages.first, file.series[0]
        plain = page.photometric in (1, 2) and page.tags.valueof("Orientation", 1) == 1
        # Pillow brings LZW and JPEG, palettes and rotation. tifffile brings every type and axis.
        if not (plain and page.compression in tifffile.TIFF.DECOMPRESSORS):
            return _read_picture(path)
        # Pages that were appended one at a time each form a series.
        parts = [part for part in file.series if part.shape == series.shape == page.shape] or [
            series
        ]
        axes, shape = "Z" + series.axes, (len(parts), *series.shape)
        channels = [position for position, axis in enumerate(axes) if axis in "CS"]
        n_channels = math.prod(shape[position] for position in channels)
        grid = [
            n
            for axis, n in zip(axes, shape, strict=True)
            if axis in "YX" or (n > 1 and axis not in "CS")
        ]
        _check_size(tuple(grid), n_channels)
        values = np.stack([part.asarray() for part in parts])
        pixels = np.moveaxis(values, channels, range(-len(channels), 0)).reshape(*grid, n_channels)
        spacing = _tiff_spacing(file, page)[-len(grid) :]
        if (
            n_channels in (2, 4)
            and tuple(page.extrasamples) in [(1,), (2,)]
            and _is_alpha(pixels[..., -1])
        ):
            return Image(pixels[..., :-1], pixels[..., -1], spacing)
    return Image(pixels, spacing=spacing)


def _tiff_spacing(file: Any, page: Any) -> tuple[float, ...]:
    """Depth, height and width, from OME or ImageJ metadata or from the resolution."""
    if file.is_ome:
        images = require("tifffile", "image").xml2dict(file.ome_metadata)["OME"]["Image"]
        sizes = (images[0] if isinstance(images, list) else images)["Pixels"]
        width = sizes.get("PhysicalSizeX", 1)
        return tuple(float(sizes.get(f"PhysicalSize{axis}", width)) for axis in "ZYX")
    width, height = (1 / (resolution or 1) for resolution in page.resolution)
    return abs((file.imagej_metadata or {}).get("spacing") or width), height, width


def _read_nifti(path: Path) -> Image:
    nibabel = require("nibabel", "image")
    kind = type(nibabel.load(path))
    with nibabel.openers.ImageOpener(path) as stream:
        files = kind.make_file_map({"image": stream})
        image = _from_nifti(kind.from_file_map(files, mmap=False))
        # Only a read past the voxels makes gzip compare its checksum.
        stream.read(1)
    return image


def _from_nifti(volume: Any) -> Image:
    grid = volume.shape[:3]
    _check_size(grid, math.prod(volume.shape[3:]))
    values = np.asanyarray(volume.dataobj)
    if values.dtype.names:
        values = np.stack([values[name] for name in "RGB"], axis=-1)
    spacing = tuple(abs(float(zoom)) or 1.0 for zoom in volume.header.get_zooms()[:3])
    return Image(values.reshape(*grid, -1, order="F"), None, spacing, volume.header)


def _write_nifti(path: Path, values: np.ndarray, source: Any) -> None:
    """Only the geometry is copied: the source's type, scaling and display range do not apply."""
    nibabel = require("nibabel", "image")
    kind = nibabel.Nifti2Image if isinstance(source, nibabel.Nifti2Header) else nibabel.Nifti1Image
    volume = kind(values, None)
    for field in _GEOMETRY:
        volume.header[field] = source[field]
    volume.to_filename(path)
