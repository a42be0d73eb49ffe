"""``softmeans quantize``."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from softmeans.cli.console import say


def quantize(
    image: Path,
    /,
    *,
    clusters: Annotated[int, Parameter(name=["-k", "--clusters"])] = 16,
    blocks: Annotated[bool, Parameter(negative=())] = False,
    out: Path | None = None,
    method: str = "kmeans",
    series: str | None = None,
    seed: int = 0,
) -> None:
    """Reduce an image to a few colours or blocks.

    Parameters
    ----------
    image
        A picture, a TIFF, a NIfTI or MGZ volume, or a folder of DICOM.
    clusters
        The number of colours, or of blocks in the codebook.
    blocks
        Code blocks of 4 x 4 pixels instead of single pixels.
    out
        The output folder. The default is IMAGE-quantized.
    method
        A name from 'softmeans methods'.
    series
        The name of one image in a file that holds several.
    seed
        Seeds the training sample and the starting centres.
    """
    from softmeans.apps.image.quantize import quantize_image
    from softmeans.io.images import file_stem
    from softmeans.io.outputs import output_folder

    out = out or Path(f"{file_stem(image)}-quantized")
    with output_folder(out, "quantize", [image], ["summary.json"]) as folder:
        result = quantize_image(
            image, clusters, blocks=blocks, method=method, series=series, random_state=seed
        )
        result.write(folder)
    facts = result.summary()
    quality = "no loss" if facts["psnr"] is None else f"PSNR {facts['psnr']:.2f} dB"
    kind = "blocks" if blocks else "colours" if result.image.pixels.shape[-1] > 1 else "levels"
    say(f"{facts['n_clusters']} {kind}, {quality}")
    say(
        f"Rate: {facts['bits_per_pixel']:.4g} bits per pixel "
        f"({facts['bits_per_pixel_with_codebook']:.4g} with the codebook), "
        f"from {facts['original_bits_per_pixel']:g}"
    )
    say(f"Wrote {out}")
