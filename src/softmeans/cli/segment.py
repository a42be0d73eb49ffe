"""``softmeans segment``."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from softmeans.cli.console import note, say, show_table

if TYPE_CHECKING:
    from softmeans.io.images import Gathered, Image, Source


def segment(
    images: Annotated[list[Path], Parameter(name="IMAGE")],
    /,
    *,
    clusters: Annotated[int, Parameter(name=["-k", "--clusters"])] = 3,
    mask: Path | None = None,
    out: Path | None = None,
    truth: Path | None = None,
    method: str = "adaptive",
    m: Annotated[float | None, Parameter(name="--m")] = None,
    bias: bool | None = None,
    noise: float | None = None,
    spacing: Annotated[list[float] | None, Parameter(consume_multiple=True)] = None,
    keep_background: Annotated[bool, Parameter(negative=())] = False,
    keep_outliers: Annotated[bool, Parameter(negative=())] = False,
    stack: bool | None = None,
    series: str | None = None,
    seed: int = 0,
) -> None:
    """Divide an image or an MRI volume into classes.

    Parameters
    ----------
    images
        Pictures, TIFFs, GeoTIFFs, NIfTI or MGZ volumes, or folders of DICOM. Several images give
        one table of volumes.
    clusters
        The number of classes, not counting what lies outside the mask.
    mask
        An image on the same grid that is non-zero where pixels count.
    out
        The output folder. The default is IMAGE-segments, or 'segments' for several files.
    truth
        A label image to score against, with Dice and Jaccard.
    method
        adaptive, fcm_s1, fcm_s2, kfcm_s1, kfcm_s2, flicm, or a name from 'softmeans methods'.
    m
        The fuzzifier, above 1.
    bias
        Look for a bias field. The adaptive method does, except in rasters and colour pictures.
    noise
        The noise deviation, in place of the estimate. 0 turns smoothing off.
    spacing
        The size of a pixel along each axis, in place of the file's.
    keep_background
        Keep the skull of a head, and the empty space around a volume or a scene.
    keep_outliers
        Leave stray bright or dark pixels as they are.
    stack
        Whether the files are the bands or contrasts of one image. By default, rasters of one place
        are, and so are scans whose names differ only in T1, T2, FLAIR or PD.
    series
        The name of one image in a file that holds several. The default is all of them.
    seed
        Seeds the starting centres.
    """
    from softmeans.apps.image.segment.outputs import (
        SUMMARY,
        TABLE,
        folder_names,
        table_row,
        write_table,
    )
    from softmeans.io.images import as_image, file_stem, gather_images
    from softmeans.io.outputs import output_folder

    options = {
        "n_clusters": clusters,
        "mask": mask or keep_background or None,
        "method": method,
        "bias": bias,
        "noise": noise,
        "spacing": spacing,
        "tame_outliers": not keep_outliers,
        "random_state": seed,
    } | ({} if m is None else {"m": m})
    found = gather_images(images, stack, series)
    _say_how_grouped(found, len(images), stack)
    sources, alone = [image.source for image in found], len(found) == 1
    if out is None and images[1:]:
        out = Path(f"{folder_names([sources[0].name])[0]}-segments" if alone else "segments")
    out = out or Path(f"{file_stem(images[0])}-segments")
    with output_folder(
        out, "segment", [*images, mask, truth], [SUMMARY if alone else TABLE]
    ) as folder:
        labels = None if truth is None else as_image(truth)
        if alone:
            summary = _run(sources[0], options, labels, folder)
        else:
            rows = []
            for source, name in zip(sources, folder_names(s.name for s in sources), strict=True):
                summary = _run(source, options, labels, folder / name, f"{source.name}: ")
                rows.append(table_row(source.name, name, summary))
            write_table(rows, folder)
    if alone:
        _show(summary)
    else:
        # After the image and its folder come the sizes in physical units, if there are any.
        columns = ["image", *list(rows[0])[2 : 2 + summary["n_clusters"]]]
        show_table(columns, [[row.get(column) for column in columns] for row in rows])
    say(f"Wrote {out}")


def _run(
    source: "Source", options: dict[str, Any], truth: "Image | None", folder: Path, about: str = ""
) -> dict[str, Any]:
    """Segment one image into ``folder``. Its notes and errors begin with ``about``."""
    from softmeans.apps.image.segment import outputs, segment_image

    try:
        image = source.read()
        if truth:
            image.check_grid(truth, "truth")
        result = segment_image(image, **options)
        summary = outputs.summarize(result, truth)
    except ValueError as error:
        raise ValueError(f"{about}{error}") from error
    outputs.write_outputs(result, summary, folder)
    for remark in _remarks(summary, masked=isinstance(options["mask"], Path)):
        note(f"Note: {about}{remark}")
    return summary


def _say_how_grouped(found: "list[Gathered]", n_files: int, stack: bool | None) -> None:
    if stack is not None:
        return
    if stacked := next((image for image in found if image.parts[1:]), None):
        name, parts = stacked.source.name, ", ".join(stacked.parts)
        note(f"Note: {parts} are the channels of one image, {name}. --no-stack parts them.")
    if skipped := [name for image in found for name in image.skipped]:
        note(f"Note: these hold flags or angles, and are left out: {', '.join(skipped)}.")
    if stacked and (apart := [image.source.name for image in found if not image.parts[1:]]):
        note(
            f"Note: these differ in grid or name, and are images of their own: {', '.join(apart)}."
        )
    elif len(found) == n_files > 1:
        note("Note: each file is an image of its own. --stack makes them the channels of one.")


def _remarks(summary: dict[str, Any], masked: bool) -> Iterator[str]:
    left_out = math.prod(summary["shape"]) - summary["pixels_in_mask"]
    if summary["brain_found"]:
        yield (
            "this is a whole head, so only its brain was segmented. Check brain_mask, or give your "
            "own with --mask. --keep-background keeps the skull."
        )
    elif left_out and not masked:
        hint = " --keep-background keeps a volume's background." * (len(summary["shape"]) == 3)
        yield f"{left_out:,} empty, transparent or nodata pixels have the label 0.{hint}"
    if tamed := summary["pixels_tamed"]:
        yield (
            f"{tamed:,} stray extreme pixel{'s were' if tamed > 1 else ' was'} moved into the "
            "others' range. --keep-outliers leaves them."
        )


def _show(summary: dict[str, Any]) -> None:
    import numpy as np

    def numbers(values: Any) -> str:
        return ", ".join(f"{value:.5g}" for value in np.atleast_1d(values))

    facts = [f"{summary['n_clusters']} classes by {summary['method']}"]
    if summary["noise"]:
        facts.append(f"noise {np.mean(summary['noise']):.3g}")
    if summary["bias_degree"]:
        facts.append(f"bias field of degree {summary['bias_degree']}")
    sizes = [key for key in summary["classes"][0] if key.startswith(("volume_", "area_"))]
    rows = [
        [entry["class"], numbers(entry["center"]), f"{entry['pixels']:,}", *map(entry.get, sizes)]
        for entry in summary["classes"]
    ]
    units = [key.partition("_")[2].replace("ml", "mL") for key in sizes]
    show_table(["Class", "Centre", "Pixels", *units], rows, ", ".join(facts))
    if "truth" in summary:
        scores = [[numbers(row["value"]), row["dice"], row["jaccard"]] for row in summary["truth"]]
        mean = ["mean", summary["mean_dice"], summary["mean_jaccard"]]
        say()
        show_table(["Truth", "Dice", "Jaccard"], [*scores, mean])
