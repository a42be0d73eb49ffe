"""Images and volumes from arrays, PNG, JPEG, TIFF and NIfTI, and maps written on their grid."""

from softmeans.io.images.image import Image, without_lone_channel
from softmeans.io.images.reading import as_image, file_stem
from softmeans.io.images.writing import write_map

__all__ = ["Image", "as_image", "file_stem", "without_lone_channel", "write_map"]
