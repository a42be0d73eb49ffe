"""Maps on an image's grid, saved in a format that matches the image."""

from pathlib import Path

import numpy as np

from softmeans._extras import require
from softmeans.io.images.image import Image
from softmeans.io.images.nifti import write_nifti

_PNG_PIXELS = {("uint16",), ("uint8",), ("uint8", 2), ("uint8", 3), ("uint8", 4)}


def write_map(folder: Path, name: str, values: np.ndarray, like: Image) -> None:
    """NIfTI for NIfTI, PNG for what it can hold exactly, and otherwise TIFF."""
    channels = values.shape[len(like.shape) :]
    if like.header is not None:
        write_nifti(folder / f"{name}.nii.gz", values, like.header)
    elif len(like.shape) == 2 and (values.dtype.name, *channels) in _PNG_PIXELS:
        picture = require("PIL.Image", "image").fromarray(values)
        picture.save(folder / f"{name}.png", compress_level=3)
    else:
        require("tifffile", "image").imwrite(
            folder / f"{name}.tif",
            values,
            photometric="rgb" if channels == (3,) else "minisblack",
            planarconfig="contig" if channels else None,
            metadata={"axes": "ZYX"[-len(like.shape) :] + "S" * len(channels)},
        )
