"""NIfTI volumes."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from softmeans._extras import require
from softmeans.io.images.image import Image, check_size

_GEOMETRY = (
    *("qform_code", "quatern_b", "quatern_c", "quatern_d", "qoffset_x", "qoffset_y", "qoffset_z"),
    *("sform_code", "srow_x", "srow_y", "srow_z", "pixdim", "xyzt_units", "dim_info"),
)


def read_nifti(path: Path) -> Image:
    nibabel = require("nibabel", "image")
    kind = type(nibabel.load(path))
    with nibabel.openers.ImageOpener(path) as stream:
        files = kind.make_file_map({"image": stream})
        image = from_nifti(kind.from_file_map(files, mmap=False))
        # Only a read past the voxels makes gzip compare its checksum.
        stream.read(1)
    return image


def from_nifti(volume: Any) -> Image:
    grid = volume.shape[:3]
    check_size(grid, math.prod(volume.shape[3:]))
    values = np.asanyarray(volume.dataobj)
    if values.dtype.names:
        values = np.stack([values[name] for name in "RGB"], axis=-1)
    spacing = tuple(abs(float(zoom)) or 1.0 for zoom in volume.header.get_zooms()[:3])
    return Image(values.reshape(*grid, -1, order="F"), None, spacing, volume.header)


def write_nifti(path: Path, values: np.ndarray, source: Any) -> None:
    """Only the geometry is copied: the source's type, scaling and display range do not apply."""
    nibabel = require("nibabel", "image")
    kind = nibabel.Nifti2Image if isinstance(source, nibabel.Nifti2Header) else nibabel.Nifti1Image
    volume = kind(values, None)
    for field in _GEOMETRY:
        volume.header[field] = source[field]
    volume.to_filename(path)
