"""What a segmentation returns."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from softmeans.apps.image.segment.bias import Field
from softmeans.io.images import Image, without_lone_channel


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The classes of an image. The float maps are built when they are first read.

    Attributes
    ----------
    labels : ndarray of int16, on the image's grid
        From 0, darkest class first. -1 is outside the mask, or noise for methods that find it.
    centers : ndarray of shape (n_clusters,), or (n_clusters, n_channels)
        In the units of the corrected image.
    mask : ndarray of bool
        The pixels that were segmented.
    method : str
    noise : ndarray of shape (n_channels,), or None
        The noise deviation, if the method used one.
    brain_found : bool
        Whether the image is a whole head, and ``mask`` the brain that was found in it.
    n_tamed : int
        The number of stray pixels that were moved into the others' range.
    """

    labels: np.ndarray = field(repr=False)
    centers: np.ndarray
    mask: np.ndarray = field(repr=False)
    method: str
    noise: np.ndarray | None
    brain_found: bool
    n_tamed: int
    image: Image = field(repr=False)
    _field: Field | None = field(repr=False)
    _memberships: Callable[[], np.ndarray] = field(repr=False)

    @functools.cached_property
    def memberships(self) -> np.ndarray:
        """float32, on the image's grid with a last axis of classes. 0 outside the mask."""
        return self._memberships()

    @functools.cached_property
    def bias_field(self) -> np.ndarray:
        """The gain that multiplies the true image, in the image's shape. 1 if none was found."""
        if self._field is None:
            return without_lone_channel(np.broadcast_to(np.float32(1), self.image.pixels.shape))
        return without_lone_channel(self._field.gain(self.mask.shape))

    @property
    def bias_degree(self) -> int | None:
        """The degree of the field's polynomial: 0 if it is flat, None if none was looked for."""
        return self._field.degree if self._field else None

    @functools.cached_property
    def corrected(self) -> np.ndarray:
        """The image divided by the field, in float32. It is neither smoothed nor masked."""
        return np.divide(without_lone_channel(self.image.pixels), self.bias_field, dtype=np.float32)

    @functools.cached_property
    def counts(self) -> np.ndarray:
        """The number of pixels in each class."""
        return np.array([np.count_nonzero(self.labels == j) for j in range(len(self.centers))])

    @property
    def volumes_ml(self) -> np.ndarray | None:
        """The volume of each class, for scans."""
        return None if self.image.voxel_ml is None else self.counts * self.image.voxel_ml

    @property
    def areas_km2(self) -> np.ndarray | None:
        """The area of each class, for georeferenced rasters."""
        place = self.image.georeference
        if place is None or (row_areas := place.pixel_km2(self.labels.shape)) is None:
            return None
        classes = range(len(self.centers))
        return np.array([np.count_nonzero(self.labels == j, axis=1) @ row_areas for j in classes])

    @property
    def sizes(self) -> dict[str, np.ndarray]:
        """The classes' volumes or areas, if the file is calibrated. The key has their unit."""
        image = self.image
        if (volumes := self.volumes_ml) is not None:
            return {"volume_ml": volumes}
        if (areas := self.areas_km2) is not None:
            return {"area_km2": areas}
        if not (image.unit and image.spacing):
            return {}
        name = f"area_{image.unit}2" if len(image.shape) == 2 else f"volume_{image.unit}3"
        return {name: self.counts * np.prod(image.spacing)}
