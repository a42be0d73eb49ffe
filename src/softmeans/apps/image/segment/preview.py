"""A picture of a segmentation: the image, its classes and its field."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image as Picture
from PIL import ImageDraw, ImageFont

from softmeans._charts.colors import INK, cluster_colors, diverging, rgb
from softmeans._extras import require
from softmeans.apps.image.segment.result import Segmentation
from softmeans.io.images import Image

# In pixels of the preview.
_PANEL, _GAP, _LINE, _SWATCH = 460, 12, 30, 16
# A panel's height over its width.
_FLATTEST, _TALLEST = 0.25, 1.5
_LEGEND_CLASSES = 12
_WHITE = 255, 255, 255
# By the number of channels, those that are shown as red, green and blue.
_SHOWN_AS = {1: [[0], [0], [0]], 2: [[0], [1], [0]], 3: [[0], [1], [2]]}


def write_preview(result: Segmentation, path: Path) -> None:
    """A row of panels for a picture, and one for each of three cuts through a volume."""
    image = result.image
    layers = [image.pixels, result.labels[..., None]]
    if result.bias_degree:
        layers.append(result.bias_field.reshape(image.pixels.shape))
    cuts, heights = zip(*_cuts(image, result.mask, layers), strict=True)

    shade = _shader([pixels[labels[..., 0] >= 0] for pixels, labels, *_ in cuts])
    is_color = image.pixels.shape[-1] == 3 and result.mask.ndim == 2 and not image.georeference
    colors = shade(result.centers) if is_color else rgb(cluster_colors(len(result.centers)))
    # The label -1 picks the last entry.
    palette = np.vstack([colors, _WHITE]).astype(np.uint8)
    rows = [[shade(pixels), palette[labels[..., 0]]] for pixels, labels, *_ in cuts]
    titles = ["Image", "Classes"]
    if result.bias_degree:
        gains = [np.log(gain.mean(axis=-1)) for *_, gain in cuts]
        low, high = min(gain.min() for gain in gains), max(gain.max() for gain in gains)
        titles.append(f"Bias field: {np.exp(low):.2f} (blue) to {np.exp(high):.2f} (red)")
        for row, gain, (_, labels, _) in zip(rows, gains, cuts, strict=True):
            tints = diverging(gain / (max(-low, high) or 1))
            row.append(np.where(labels < 0, palette[-1], tints))
    _sheet(rows, heights, titles, colors).save(path, compress_level=3)


def _sheet(
    rows: list[list[np.ndarray]], heights: tuple[float, ...], titles: list[str], colors: np.ndarray
) -> Picture.Image:
    sizes = [
        (round(_PANEL * min(1, _TALLEST / height)), round(_PANEL * min(height, _TALLEST)))
        for height in np.clip(heights, _FLATTEST, 1 / _FLATTEST)
    ]
    width = _GAP + len(titles) * (_PANEL + _GAP)
    sheet = Picture.new("RGB", (width, 2 * _LINE + sum(h + _GAP for _, h in sizes)), _WHITE)
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(16)
    middles = [_GAP + _PANEL // 2 + column * (_PANEL + _GAP) for column in range(len(titles))]
    for middle, title in zip(middles, titles, strict=True):
        draw.text((middle, _LINE // 2), title, INK, font, "mm")
    top = _LINE
    for row, size in zip(rows, sizes, strict=True):
        for middle, panel in zip(middles, row, strict=True):
            resized = Picture.fromarray(panel).resize(size, Picture.Resampling.NEAREST)
            sheet.paste(resized, (middle - size[0] // 2, top))
        top += size[1] + _GAP
    if len(colors) <= _LEGEND_CLASSES:
        step = 4 * _SWATCH
        for place, color in enumerate(colors.tolist()):
            left = (width - len(colors) * step) // 2 + place * step + _SWATCH
            draw.rectangle((left, top, left + _SWATCH, top + _SWATCH), tuple(color), INK)
            draw.text((left + _SWATCH + 5, top + _SWATCH // 2), str(place + 1), INK, font, "lm")
    return sheet


def _cuts(
    image: Image, mask: np.ndarray, layers: list[np.ndarray]
) -> Iterator[tuple[list[np.ndarray], float]]:
    """Each layer's slice through the middle of the mask, and its height over its width."""
    spacing = np.array(image.spacing or [1.0] * mask.ndim)
    if image.header is not None:
        # Superior, then anterior, points up, and the subject's right is on the right.
        orientations = require("nibabel.orientations", "image")
        turn = orientations.io_orientation(image.header.get_best_affine())
        # An affine that flattens the volume says nothing of its axes.
        turn = np.c_[:3, [1] * 3] if np.isnan(turn).any() else turn
        shape = (*mask.shape, 1)[:3]
        volumes = [mask.reshape(shape), *(layer.reshape(*shape, -1) for layer in layers)]
        upright = (orientations.apply_orientation(volume, turn) for volume in volumes)
        mask, *layers = (volume.swapaxes(0, 2)[::-1, ::-1] for volume in upright)
        spacing = np.r_[spacing, 1][np.argsort(turn[:, 0])][::-1]
    elif mask.ndim == 2:
        mask, layers, spacing = mask[None], [layer[None] for layer in layers], np.r_[1, spacing]

    for axis in range(3) if min(mask.shape) > 1 else [int(np.argmin(mask.shape))]:
        others = [other for other in range(3) if other != axis]
        used = np.flatnonzero(mask.any(axis=tuple(others)))
        down, across = (max(mask.shape[other] // _PANEL, 1) for other in others)
        middle = used[len(used) // 2]
        slices = [np.moveaxis(layer, axis, 0)[middle, ::down, ::across] for layer in layers]
        height, width = (spacing * mask.shape)[others]
        yield slices, height / width


def _shader(samples: list[np.ndarray]) -> Callable[[np.ndarray], np.ndarray]:
    """Maps pixels to RGB bytes, over a range that bright spots and nodata do not stretch."""
    values = np.concatenate(samples)
    n_channels = values.shape[-1]
    if not values.size or (n_channels == 3 and values.dtype == np.uint8):
        low, high = 0, 255
    else:
        # Stretching red, green and blue apart would change the colours.
        low, high = np.quantile(values, [0.005, 0.995], axis=None if n_channels == 3 else 0)
    # Bands run from blue to infrared, so the last third shows as red.
    thirds = _SHOWN_AS.get(n_channels) or np.array_split(np.arange(n_channels), 3)[::-1]

    def shade(pixels: np.ndarray) -> np.ndarray:
        within = np.nan_to_num(pixels.astype(np.float64)).clip(low, high)
        scaled = (within - low) / np.where(high > low, high - low, 1)
        colors = np.stack([scaled[..., third].mean(axis=-1) for third in thirds], axis=-1)
        return (255 * colors).round().astype(np.uint8)

    return shade
