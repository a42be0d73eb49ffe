"""``segment_image``: from an image to its classes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from softmeans._backends.threads import Workers, one_blas_thread
from softmeans._validation import check_integer, check_number
from softmeans.apps.image.sampling import Sample
from softmeans.apps.image.segment.extremes import Extremes, settle_extremes
from softmeans.apps.image.segment.fitting import SPATIAL_METHODS, SpatialOptions, fit_spatial
from softmeans.apps.image.segment.grid import Grid
from softmeans.apps.image.segment.masks import brain_of, choose_mask
from softmeans.apps.image.segment.plain import classify
from softmeans.apps.image.segment.preparation import correct, prepare
from softmeans.apps.image.segment.result import Segmentation
from softmeans.io.images import Image, as_image, without_lone_channel
from softmeans.methods import METHODS, make_method

MAX_CLASSES = 255
MAX_MEMBERSHIPS = 2_000_000_000
_OFF_HUE = 0.01


def segment_image(
    image: Any,
    n_clusters: int = 3,
    mask: Any = None,
    *,
    method: str = "adaptive",
    bias: bool | None = None,
    noise: float | None = None,
    spacing: Sequence[float] | None = None,
    channel_axis: int | str | None = "auto",
    series: int | str | None = None,
    tame_outliers: bool = True,
    random_state: Any = 0,
    **parameters: Any,
) -> Segmentation:
    """Divide an image or a volume into classes of like intensity or colour.

    The default method measures the noise, smooths as much as that calls for, removes a bias field
    and lets neighbours settle doubtful pixels. Time and memory are linear in pixels x classes.

    Parameters
    ----------
    image : array, path, nibabel image, or list of paths or nibabel images
        2-D or 3-D, with any number of channels. A path leads to a picture, a TIFF, a GeoTIFF, a
        NIfTI or MGZ volume, or a folder of DICOM. A list holds the bands or contrasts of one image.
    n_clusters : int, default=3
        The number of classes, at most 255. What lies outside the mask is not one of them.
    mask : array, path, nibabel image, True or None, default=None
        Non-zero where pixels count. None finds the brain in a whole head and leaves out an empty
        background, and True keeps both. Transparent, nodata and non-finite pixels never count.
    method : str, default="adaptive"
        ``"adaptive"``, ``"fcm_s1"``, ``"fcm_s2"``, ``"kfcm_s1"`` (or ``"kfcm_s"``), ``"kfcm_s2"``,
        ``"flicm"``, or any name from ``softmeans methods``, which then sees intensities alone.
    bias : bool or None, default=None
        Whether to look for a bias field. None does so with the default method, except in
        rasters, and in pictures of several hues or bands.
    noise : float or None, default=None
        The noise deviation in the image's units. None estimates it, and 0 turns smoothing off.
    spacing : sequence of float or None, default=None
        The size of a pixel along each axis. None takes it from the file, or assumes cubes.
    channel_axis : int, None or "auto", default="auto"
        For arrays. "auto" takes the last axis as channels if there are four axes, or three with
        at most four entries in the last. None says that there are no channels.
    series : int, str or None, default=None
        For a file that holds several images: the name of one, or its position from 0.
    tame_outliers : bool, default=True
        Whether stray extreme pixels are moved to the edge of the others' range.
    random_state : int, Generator or None, default=0
    **parameters
        Those of the method. The spatial ones take ``m``, ``tol`` and ``max_iter``; FCM_S and
        KFCM_S also take ``alpha``, and KFCM_S takes ``sigma``.

    Returns
    -------
    Segmentation
        With ``labels``, ``memberships``, ``centers``, ``bias_field`` and ``corrected``.

    Examples
    --------
    >>> import numpy as np
    >>> from softmeans import segment_image
    >>> halves = np.repeat([[50.0, 150.0]], 32, axis=0).repeat(16, axis=1)
    >>> noisy = halves + np.random.default_rng(0).normal(0, 20, halves.shape)
    >>> segment_image(noisy, 2).counts.tolist()
    [512, 512]
    """
    method = _method_name(method)
    options = SpatialOptions.of(method, parameters) if method in SPATIAL_METHODS else None
    image = as_image(image, channel_axis, series)
    pixels, k = image.pixels, _check_classes(n_clusters, image)
    spacing = _check_spacing(image.spacing if spacing is None else spacing, image)
    image = replace(image, spacing=spacing)
    if noise is not None:
        check_number("noise", noise, allow_low=True)

    keeps_skull = mask is True and len(image.shape) == 3
    mask, brain_found = choose_mask(image, mask, k)
    sample = Sample(pixels, mask)
    if not sample.holds(k) and (count := len(np.unique(pixels[mask], axis=0))) < k:
        raise ValueError(f"The image has only {count} distinct values, too few for {k} classes.")
    if bias is None:
        bias = method == "adaptive" and _may_be_shaded(image, sample)
    units = np.ones(pixels.shape[-1])
    if image.contrasts:
        # Each scan has its own arbitrary scale, and the largest would otherwise decide alone.
        units = np.sqrt(np.mean(sample.values**2, axis=0)).clip(np.finfo(np.float32).tiny)
        pixels = np.divide(pixels, units, dtype=np.float32)
        sample = Sample(pixels, mask)
    busy = _is_busy(image, mask)
    extremes = settle_extremes(pixels, mask, sample, k, busy) if tame_outliers else Extremes(pixels)
    pixels = extremes.pixels

    field = found_noise = None
    with Workers() as workers, one_blas_thread():
        if options or bias:
            grid, rare = Grid(mask, spacing, workers), extremes.rare
            deviation = None if noise is None else noise / units
            # A field would take the bright fat of the scalp for a gain.
            brain = brain_of(image, k) if bias and keeps_skull else None
            shaded = None if not bias else mask if brain is None else brain
            start = prepare(grid, grid.planes(pixels), k, deviation, shaded, rare, random_state)
            field, found_noise = start.field, start.noise * units
        if options:
            # The published methods take their start and field from the smoothed image, no more.
            if method != "adaptive":
                start.planes = correct(grid, grid.planes(pixels), field)
            classes = fit_spatial(method, grid, start, options)
        else:
            if field and field.degree:
                pixels = pixels / field.gain(mask.shape)
            shared = {"n_clusters": k, "random_state": random_state}
            classes = classify(make_method(method, **shared, **parameters), pixels, mask)
            # Some methods choose their own number of classes.
            _check_classes(len(classes.centers), image)
    if image.contrasts:
        # T1 and T2 run opposite ways, so their mean would order the tissues by chance.
        classes = classes.in_order(np.argsort(classes.centers[:, 0], kind="stable"))
    return Segmentation(
        labels=classes.labels,
        centers=without_lone_channel(classes.centers * units),
        mask=mask,
        method=method,
        noise=found_noise,
        brain_found=brain_found,
        n_tamed=extremes.n_tamed,
        image=image,
        _field=field,
        _memberships=classes.memberships,
    )


def _may_be_shaded(image: Image, sample: Sample) -> bool:
    """A coil or a lamp shades an image. The broad changes of a landscape are the land itself."""
    is_film = image.pixels.shape[-1] == 3 and image.pixels.dtype.kind == "u" and not image.unit
    if len(image.shape) == 3 and not is_film:
        return True
    is_scene = image.georeference is not None or image.pixels.shape[-1] > 3
    return not is_scene and _has_one_hue(sample.values)


def _is_busy(image: Image, mask: np.ndarray) -> bool:
    """Whether it shows a landscape, or a body: a scan, or an array that is masked like one."""
    is_body = image.header is not None or (mask.ndim == 3 and not mask.all())
    return image.georeference is not None or (is_body and image.unit not in ("um", "nm"))


def _has_one_hue(colors: np.ndarray) -> bool:
    """Whether the colours are shades of one, as in a grey picture or a scan of tinted paper."""
    off_line = np.linalg.svd(colors, compute_uv=False)[1:]
    return bool(np.sum(off_line**2) <= _OFF_HUE * len(colors) * colors.var(axis=0).sum())


def _method_name(method: str) -> str:
    name = str(method).strip().lower()
    spatial = name.replace("-", "_")
    spatial = "kfcm_s1" if spatial == "kfcm_s" else spatial
    if spatial not in SPATIAL_METHODS and name not in METHODS:
        choices = ", ".join([*SPATIAL_METHODS, *METHODS])
        raise ValueError(f"There is no method {method!r}. Choose from: {choices}.")
    return spatial if spatial in SPATIAL_METHODS else name


def _check_classes(n_clusters: Any, image: Image) -> int:
    limit = min(MAX_CLASSES, MAX_MEMBERSHIPS // image.pixels[..., 0].size)
    if check_integer("The number of classes", n_clusters) > limit:
        raise ValueError(
            f"An image of this size can have at most {limit} classes, not {n_clusters}."
        )
    return int(n_clusters)


def _check_spacing(spacing: Sequence[float] | None, image: Image) -> tuple[float, ...]:
    if spacing is None:
        return (1.0,) * len(image.shape)
    if np.shape(spacing) != (len(image.shape),):
        raise ValueError(
            f"spacing needs {len(image.shape)} numbers, one per axis, not {spacing!r}."
        )
    return tuple(check_number("spacing", length) for length in spacing)
