"""Vector quantisation of an image, with a palette or a codebook of 4 x 4 blocks."""

import json
import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.sampling import choose
from softmeans._backends.threads import Workers
from softmeans._validation import as_generator, check_integer
from softmeans.apps.image.centers import darkest_first, fit_centers
from softmeans.apps.image.sampling import Sample, count_distinct
from softmeans.io.images import Image, as_image, without_lone_channel, write_map
from softmeans.io.outputs import write_figures
from softmeans.methods import make_method

MAX_CODES = 4096
BLOCK = 4
# A codebook barely improves with more training vectors than these.
_TRAINING_VECTORS, _TRAINING_VECTORS_PER_CODE = 1 << 16, 64
_CHUNK_PIXELS = 1 << 18


@dataclass(frozen=True, eq=False)
class Quantized:
    """``codebook`` and ``rebuilt`` have the image's own type. ``codes`` index the codebook.

    Nodata keeps its value, and has the code -1. ``psnr`` is in dB, over the visible pixels, and
    infinite if nothing was lost.
    """

    image: Image
    codebook: np.ndarray
    codes: np.ndarray
    rebuilt: np.ndarray
    psnr: float

    def summary(self) -> dict[str, Any]:
        """Rates are those of fixed-length codes."""
        n_pixels = math.prod(self.image.shape)
        bits = self.codes.size * (len(self.codebook) - 1).bit_length()
        return {
            "n_clusters": len(self.codebook),
            "psnr": self.psnr if math.isfinite(self.psnr) else None,
            "bits_per_pixel": bits / n_pixels,
            "bits_per_pixel_with_codebook": (bits + 8 * self.codebook.nbytes) / n_pixels,
            "original_bits_per_pixel": 8 * self.image.pixels.nbytes / n_pixels,
        }

    def write(self, folder: Path) -> None:
        rebuilt, alpha = self.rebuilt, self.image.alpha
        if alpha is not None:
            layers = rebuilt.reshape(self.image.pixels.shape), alpha[..., None]
            rebuilt = np.concatenate(layers, axis=-1)
        write_map(folder, "quantized", rebuilt, self.image, self.image.visible)
        numbers = (self.codes.astype(np.int16) + 1).astype(np.min_scalar_type(len(self.codebook)))
        grid, place = self.image, self.image.georeference
        if place and self.codes.shape != grid.shape:
            grid = replace(grid, georeference=place.coarser(BLOCK))
        write_map(folder, "codes", numbers, grid, nodata=0)
        entries = self.codebook.reshape(len(self.codebook), -1)
        header = ["code", *(f"value_{j + 1}" for j in range(entries.shape[1]))]
        rows = ([code, *map(str, entry)] for code, entry in enumerate(entries, 1))
        write_figures(folder / "codebook.csv", [header, *rows])
        (folder / "summary.json").write_text(json.dumps(self.summary(), indent=1), encoding="utf-8")


def quantize_image(
    image: Any,
    n_clusters: int = 16,
    *,
    blocks: bool = False,
    method: str = "kmeans",
    series: int | str | None = None,
    random_state: Any = 0,
) -> Quantized:
    """Replace each pixel, or each 4 x 4 block, with the nearest of ``n_clusters`` codewords.

    ``image`` is what ``segment_image`` takes. K-means gives the least error, but any method with
    centres will do. An image with no more distinct vectors than codewords is kept exactly.
    """
    if check_integer("The number of codewords", n_clusters) > MAX_CODES:
        raise ValueError(f"A codebook has at most {MAX_CODES:,} entries, not {n_clusters:,}.")
    learner = make_method(method, n_clusters=n_clusters, random_state=random_state)
    image = as_image(image, series=series)
    pixels = image.pixels
    visible = np.ones(image.shape, bool) if (shown := image.visible) is None else shown
    if blocks and len(image.shape) != 2:
        raise ValueError("Blocks need a 2-D image. Quantise a volume with a palette instead.")
    if not visible.any() or (pixels.dtype.kind == "f" and not np.isfinite(pixels[visible]).all()):
        raise ValueError(
            "The image is wholly transparent or nodata, or has NaN or infinite pixels."
        )

    filled = _filled(image)
    vectors = _to_blocks(filled) if blocks else filled
    used = _to_blocks(visible[..., None]).any(axis=(2, 3, 4)) if blocks else visible
    rows = vectors.reshape(used.size, -1)
    training = rows if used.all() else rows[used.ravel()]
    centers = _codebook(learner, training, n_clusters, random_state)
    codes = _encode(rows, centers).reshape(used.shape)
    codebook = centers.astype(pixels.dtype).reshape(-1, *vectors.shape[used.ndim :])
    rebuilt = codebook.take(codes, axis=0)
    rebuilt = _from_blocks(rebuilt, image.shape) if blocks else rebuilt
    psnr = _psnr(filled, rebuilt, visible)
    if image.valid is not None:
        np.copyto(rebuilt, pixels, where=~image.valid[..., None])
        codes = np.where(used, codes.astype(np.int16), -1)
    return Quantized(image, codebook, codes, without_lone_channel(rebuilt), psnr)


def _filled(image: Image) -> np.ndarray:
    """With a typical value for nodata, which may be NaN and would spoil the block that it is in."""
    if image.valid is None:
        return image.pixels
    typical = np.median(Sample(image.pixels, image.valid).values, axis=0)
    return np.where(image.valid[..., None], image.pixels, typical.astype(image.pixels.dtype))


def _encode(rows: np.ndarray, centers: np.ndarray) -> np.ndarray:
    with Workers() as workers:
        codes = ArrayRows(rows, workers=workers).labels(centers)
    return codes.astype(np.min_scalar_type(len(centers) - 1))


def _codebook(learner: Any, rows: np.ndarray, size: int, random_state: Any) -> np.ndarray:
    """Rounded as it will be stored, so that each vector gets the nearest stored codeword."""
    n_training = max(_TRAINING_VECTORS, _TRAINING_VECTORS_PER_CODE * size)
    training, counts = rows[choose(len(rows), n_training, as_generator(random_state))], None
    if count_distinct(training) <= size:
        # Flat artwork: a colour that the sample missed may well fit into the codebook.
        changes = np.r_[True, (rows[1:] != rows[:-1]).any(axis=1)]
        training, runs = np.unique(rows[changes], axis=0, return_inverse=True)
        counts = np.bincount(runs.ravel(), np.diff(np.flatnonzero(changes), append=len(rows)))
    centers = training
    if len(training) > size:
        fit_centers(learner, training, counts)
        centers = learner.cluster_centers_
    centers = centers[darkest_first(centers)].astype(np.float64)
    return centers if rows.dtype.kind == "f" else centers.round().clip(rows.min(), rows.max())


def _to_blocks(pixels: np.ndarray) -> np.ndarray:
    """Rows of blocks, columns of blocks, then each block's rows, columns and channels."""
    padded = np.pad(pixels, [*((0, -n % BLOCK) for n in pixels.shape[:2]), (0, 0)], "edge")
    return padded.reshape(len(padded) // BLOCK, BLOCK, -1, BLOCK, pixels.shape[2]).swapaxes(1, 2)


def _from_blocks(blocks: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    padded = blocks.swapaxes(1, 2).reshape(len(blocks) * BLOCK, -1, blocks.shape[-1])
    return padded[: shape[0], : shape[1]]


def _psnr(pixels: np.ndarray, rebuilt: np.ndarray, visible: np.ndarray) -> float:
    """The peak is the largest value of an unsigned type, and otherwise the image's range."""
    error, step = 0.0, -(-_CHUNK_PIXELS * len(visible) // visible.size)
    for start in range(0, len(pixels), step):
        part = slice(start, start + step)
        difference = np.subtract(pixels[part], rebuilt[part], dtype=np.float64)
        difference[~visible[part]] = 0
        error += float(np.einsum("i,i->", difference.ravel(), difference.ravel()))
    if not error:
        return math.inf
    unsigned = pixels.dtype.kind == "u"
    peak = np.iinfo(pixels.dtype).max if unsigned else float(pixels.max()) - float(pixels.min())
    return 10 * math.log10(peak**2 * int(np.count_nonzero(visible)) * pixels.shape[-1] / error)
