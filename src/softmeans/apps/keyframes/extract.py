"""`extract_keyframes`: from a video to its key frames."""

import functools
import os
import warnings
from collections.abc import Callable, Iterable
from itertools import chain, islice
from typing import Any, Literal, get_args

import numpy as np

from softmeans._backends.threads import one_blas_thread
from softmeans._validation import check_choice, check_integer, check_number
from softmeans.apps.keyframes import descriptors
from softmeans.apps.keyframes.footage import Footage
from softmeans.apps.keyframes.result import Keyframes
from softmeans.apps.keyframes.samples import Extras, collect, describer
from softmeans.apps.keyframes.sources import ArrayPicture, FeatureRow, FrameSequence
from softmeans.io.video import VideoFile

Descriptor = Literal["color", "hash", "bag"]
Method = Literal["cluster", "uniform", "random", "difference", "drift", "motion"]


def extract_keyframes(
    video: str | os.PathLike[str] | Iterable[Any],
    n_frames: int | None = None,
    *,
    descriptor: Descriptor | Callable[[np.ndarray], Any] = "color",
    method: Method = "cluster",
    threshold: float = 0.25,
    fps: float | None = None,
    salvage: bool = False,
    random_state: int | None = 0,
    verbose: bool = False,
) -> Keyframes:
    """Pick the frames that sum up a video: one for each scene, however often it returns.

    Average-linkage clustering proposes frames from each shot, and those that repeat a longer
    scene are removed. Blank frames, fades, dissolves and flashes are never chosen. The video is
    read once, and only the descriptors of at most 3,000 frames are kept.

    Parameters
    ----------
    video : path, iterable of frames, or matrix
        A video file (needs the ``video`` extra); grey or RGB frames; or one row of features for
        each frame, compared by cosine distance.
    n_frames : int, optional
        How many key frames to deliver. A warning says why if there are fewer.
    descriptor : {"color", "hash", "bag"} or callable, default="color"
        ``"color"`` uses colours and layout in both stages. ``"hash"`` clusters by perceptual hash.
        ``"bag"`` does too, and then compares bags of SIFT features. A function is given each
        upright 8-bit RGB frame and returns a vector, to be compared by cosine distance.
    method : {"cluster", "uniform", "random", "difference", "drift", "motion"}, default="cluster"
        All but the first are baselines: the middle or a random frame of equal intervals, a change
        of colour since the frame before or the last key frame, and the minima of motion.
    threshold : float, default=0.25
        The distance up to which two frames show the same scene. Lower it for more key frames.
    fps : float, optional
        The frame rate of frames that do not come from a file.
    salvage : bool, default=False
        Work with the readable frames of a damaged file, which is otherwise an error.
    random_state : int or None, default=0
        The seed of ``method="random"``.
    verbose : bool, default=False
        Show a progress bar.

    Returns
    -------
    Keyframes
        ``.indices``, ``.times``, ``.labels``, ``.frames()`` and ``.scores()``.

    References
    ----------
    Wang and Lu, Computer Engineering and Applications 57(4) (2021) 192-198. The two stages are
    reconstructed from its abstract; the shots, distances and thresholds are ours.

    Examples
    --------
    >>> import numpy as np
    >>> red, blue = np.full((2, 20, 9, 16, 3), [[[[[200, 30, 30]]]], [[[[30, 30, 200]]]]])
    >>> extract_keyframes([*red, *blue, *red], fps=10).times
    array([0., 2.])
    """
    _check_options(n_frames, descriptor, method, threshold, fps)
    source, extras = _open(video, descriptor, fps, salvage)
    frames = source.scan(describer(extras))
    samples, length = collect(_with_progress(frames, source) if verbose else frames, extras)
    # Idle BLAS threads spin, and would slow the decoding of the chosen frames.
    with one_blas_thread():
        footage = Footage(samples, length, threshold)
        if method == "cluster":
            scenes = footage.cluster(n_frames)
        else:
            scenes = footage.around(footage.baseline(method, n_frames, random_state))
        result = footage.result(scenes, source if isinstance(source, VideoFile) else None)
    if not scenes:
        warnings.warn("Every frame is black or white, so there is no key frame.", stacklevel=2)
    elif len(scenes) < (n_frames or 0):
        warnings.warn(
            f"Found {len(scenes):,} of the {n_frames:,} key frames asked for: "
            f"{footage.shortage(method, len(scenes))}.",
            stacklevel=2,
        )
    return result


def _check_options(
    n_frames: Any, descriptor: Any, method: Any, threshold: float, fps: float | None
) -> None:
    if n_frames is not None:
        check_integer("The number of key frames", n_frames)
    if not callable(descriptor):
        check_choice("descriptor", descriptor, get_args(Descriptor))
    if check_choice("method", method, get_args(Method)) == "drift" and n_frames:
        raise ValueError("The drift method finds its own count. Change its threshold instead.")
    check_number("threshold", threshold, high=1)
    if fps is not None:
        check_number("fps", fps)


def _open(
    video: Any, descriptor: Any, fps: float | None, salvage: bool
) -> tuple[VideoFile | FrameSequence, Extras]:
    """The source of frames, and the descriptors to take from each besides its appearance."""
    extras: dict[str, Any] = {}
    if callable(descriptor):
        extras["embedding"] = functools.partial(descriptors.embedding, descriptor)
    elif descriptor != "color":
        extras["hash"] = descriptors.perceptual_hash
        if descriptor == "bag":
            extras["grey"] = descriptors.sift_picture
    if isinstance(video, str | bytes | os.PathLike):
        return VideoFile(os.fsdecode(video), salvage=salvage, draft=not extras), extras
    if isinstance(video, np.ndarray) and video.ndim == 3 and video.shape[2] == 3:
        raise ValueError("This is a single picture, not a video. Give a list of frames.")
    # Iterating over a data frame would give its columns.
    rest = iter(np.asarray(video) if hasattr(video, "columns") else video)
    first = list(islice(rest, 1))
    frames = chain(first, rest)
    if first and np.ndim(first[0]) == 1:
        as_given = functools.partial(descriptors.embedding, np.asarray)
        return FrameSequence(frames, FeatureRow, fps), {"embedding": as_given}
    return FrameSequence(frames, ArrayPicture, fps), extras


def _with_progress(frames: Iterable[Any], source: VideoFile | FrameSequence) -> Iterable[Any]:
    from rich.console import Console
    from rich.progress import track

    total = source.stated_frames or None
    return track(frames, "Reading", total=total, console=Console(stderr=True), transient=True)
