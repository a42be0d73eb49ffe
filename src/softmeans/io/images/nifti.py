"""Scans in the formats of nibabel: NIfTI, Analyze and FreeSurfer's MGZ. Maps are NIfTI."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from softmeans._extras import require
from softmeans.io.images.image import Image, check_size

SUFFIXES = ".nii", ".nii.gz", ".mgz", ".mgh", ".hdr", ".img", ".img.gz"
_GEOMETRY = (
    *("qform_code", "quatern_b", "quatern_c", "quatern_d", "qoffset_x", "qoffset_y", "qoffset_z"),
    *("sform_code", "srow_x", "srow_y", "srow_z", "pixdim", "xyzt_units", "dim_info"),
)
_UNITS = {"meter": "m", "micron": "um"}
# nibabel sets aside all that a header claims. A larger claim is checked first, which for a
# compressed file means unpacking it twice.
_TRUSTED_BYTES = 1 << 27


def read_scan(path: Path) -> Image:
    nibabel = require("nibabel", "image")
    volume = nibabel.load(path)
    _check_size(volume.shape)
    voxels = volume.file_map["image"]
    length = (
        volume.dataobj.offset + math.prod(map(int, volume.shape)) * volume.dataobj.dtype.itemsize
    )
    with nibabel.openers.ImageOpener(voxels.filename) as stream:
        if length > _TRUSTED_BYTES:
            stream.seek(length - 1)
            if not stream.read(1):
                raise EOFError
        voxels.fileobj = stream
        image = from_nibabel(type(volume).from_file_map(volume.file_map, mmap=False))
        # Only a read past the voxels makes gzip compare its checksum.
        stream.read(1 << 16)
    return image


def from_nibabel(volume: Any) -> Image:
    nibabel = require("nibabel", "image")
    _check_size(volume.shape)
    values = np.asanyarray(volume.dataobj)
    if values.dtype.names:
        values = np.stack([values[name] for name in "RGB"], axis=-1)
    if isinstance(volume, nibabel.Nifti1Pair):
        volume.update_header()
        header = volume.header
    else:
        header = header_for(volume.affine)
    return scan(values.reshape(*volume.shape[:3], -1, order="F"), header)


def header_for(affine: np.ndarray) -> Any:
    """For a scan from another format, whose ``affine`` leads to the scanner's millimetres."""
    header = require("nibabel", "image").Nifti1Header()
    header.set_data_shape((1, 1, 1))
    header.set_qform(affine, "scanner")
    header.set_sform(affine, "scanner")
    header.set_xyzt_units("mm")
    return header


def scan(pixels: np.ndarray, header: Any) -> Image:
    """The affine gives the spacing, which ``pixdim`` may not. Lengths without a unit are mm."""
    edges = np.linalg.norm(header.get_best_affine()[:3, :3], axis=0)
    edges = edges if (edges > 0).all() else np.abs(header["pixdim"][1:4])
    spacing = tuple(float(edge) or 1.0 for edge in edges[: pixels.ndim - 1])
    unit = _UNITS.get(header.get_xyzt_units()[0], "mm")
    return Image(pixels, spacing=spacing, unit=unit, header=header)


def write_nifti(path: Path, values: np.ndarray, source: Any) -> None:
    """Only the geometry is copied: the source's type, scaling and display range do not apply."""
    nibabel = require("nibabel", "image")
    kind = nibabel.Nifti2Image if isinstance(source, nibabel.Nifti2Header) else nibabel.Nifti1Image
    volume = kind(values, None, dtype=values.dtype)
    for field in _GEOMETRY:
        volume.header[field] = source[field]
    # Compression is most of a command's time, and this takes a third of zlib's.
    path.write_bytes(require("imagecodecs", "image").gzip_encode(volume.to_bytes(), level=1))


def _check_size(shape: tuple[int, ...]) -> None:
    # MGZ gives its sizes in 32 bits, whose product would overflow.
    sizes = tuple(map(int, shape))
    check_size(sizes[:3], math.prod(sizes[3:]))
