"""``softmeans keyframes``."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from softmeans.cli.console import say, show_table
from softmeans.io.outputs import output_folder

_ROWS_SHOWN = 20


def keyframes(
    video: Path,
    /,
    *,
    n_frames: Annotated[int | None, Parameter(name=["-n", "--frames"])] = None,
    out: Path | None = None,
    threshold: float = 0.25,
    descriptor: Literal["color", "hash", "bag"] = "color",
    method: Literal["cluster", "uniform", "random", "difference", "drift", "motion"] = "cluster",
    file_format: Annotated[Literal["png", "jpg"], Parameter(name="--format")] = "png",
    salvage: Annotated[bool, Parameter(negative=())] = False,
    seed: int = 0,
) -> None:
    """Pick the frames that sum up a video: one for each scene.

    Parameters
    ----------
    video
        A video file in any format that FFmpeg reads.
    n_frames
        How many key frames to write. By default, as many as there are scenes.
    out
        The folder for the frames, the contact sheet and the manifest. By default, the video's name
        with "-keyframes".
    threshold
        The distance, from 0 to 1, up to which two frames show the same scene. Lower it for more
        key frames.
    descriptor
        How frames are compared: by colour and layout, by perceptual hash, or by hash and then a
        bag of SIFT features.
    method
        Clustering, or one of the simple baselines.
    file_format
        The format of the frames.
    salvage
        Work with the readable frames of a damaged file.
    seed
        The seed of the random method.
    """
    from softmeans.apps.keyframes import extract_keyframes
    from softmeans.apps.keyframes.outputs import CONTACT_SHEET, MANIFEST, write_keyframes

    out = out or Path(f"{video.stem}-keyframes")
    with output_folder(out, "keyframes", [video], [MANIFEST, CONTACT_SHEET]) as staging:
        result = extract_keyframes(
            video,
            n_frames,
            descriptor=descriptor,
            method=method,
            threshold=threshold,
            salvage=salvage,
            random_state=seed,
            verbose=sys.stderr.isatty(),
        )
        manifest = write_keyframes(result, staging, file_format)
    count = len(manifest)
    say(f"{video.name}: {count:,} key frame{'s' * (count != 1)} out of {result.length:,}.")
    if 0 < count <= _ROWS_SHOWN:
        shown = [(*entry[:2], *entry[3:]) for entry in manifest]
        show_table(["Keyframe", "Frame", "Timecode", "Frames covered", "File"], shown)
    say(f"Wrote {out}")
