"""Which of several files are the bands or contrasts of one image, and which stand alone."""

import functools
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from softmeans.io.images import nifti
from softmeans.io.images.dicom import is_dicom
from softmeans.io.images.image import Image, Source
from softmeans.io.images.rasters import footprint
from softmeans.io.images.reading import file_stem, find_images, pick_series, stack_channels

_CONTRAST = re.compile(r"(?i)(?<![a-z])(t1(ce|gd|c)?|t2(star)?|flair|pd)w?(?![a-z\d])")
# Products of Landsat and Sentinel-2 also hold bit flags, class codes and the sun's angles.
_NO_BAND = re.compile(r"(?i)[_.](b?qa|scl|fmask|[sv][az]a)(?![a-z])")


class Gathered(NamedTuple):
    """An image, what tells its files or series apart, and the names of those left out."""

    source: Source
    parts: list[str]
    skipped: list[str]


def gather_images(
    paths: Sequence[Path], stack: bool | None = None, series: str | None = None
) -> list[Gathered]:
    """The images in ``paths``. ``stack`` makes them all one, or keeps them all apart.

    By default, one-band rasters of one place are an image, and so are scans whose names differ
    only in a contrast, such as T1w and T2w. Loose DICOM files always form their series.
    """
    is_slice = {path: not path.is_dir() and is_dicom(path) for path in paths}
    slices = [path for path in is_slice if is_slice[path]]
    inputs = {path: [path] for path in is_slice if not is_slice[path]}
    if slices:
        inputs[slices[0].parent if slices[1:] else slices[0]] = slices
    groups: dict[object, list[Source]] = defaultdict(list)
    for (path, files), label in zip(inputs.items(), _labels([*inputs]), strict=True):
        sources = find_images(*files)
        sources = sources if series is None else [pick_series(sources, series, path)]
        subject = stack or (stack is None and len(inputs) > 1 and _subject(path))
        for position, (name, read) in enumerate(sources):
            words = [label] * (len(inputs) > 1 or len(sources) == 1) + [name] * (len(sources) > 1)
            groups[subject or (path, position)].append(Source(" ".join(words), read))
    return [_joined(group, bands_only=stack is None) for group in groups.values()]


def _labels(paths: list[Path]) -> list[str]:
    """The files' stems, after their folders if those are what tells them apart."""
    stems = [file_stem(path) for path in paths]
    if len(set(stems)) == len(stems):
        return stems
    common = os.path.commonpath([path.absolute().parent for path in paths])
    return [path.absolute().relative_to(common).as_posix() for path in paths]


def _subject(path: Path) -> object:
    """What the files of one image have in common, or None for a file that stands alone."""
    if path.name.lower().endswith(nifti.SUFFIXES):
        rest, n_contrasts = _CONTRAST.subn("", file_stem(path))
        return (path.resolve().parent, rest) if n_contrasts else None
    return footprint(path)


def _joined(sources: list[Source], bands_only: bool) -> Gathered:
    kept = [source for source in sources if not (bands_only and _NO_BAND.search(source.name))]
    names = [source.name for source in kept or sources]
    skipped = [source.name for source in sources if source.name not in names]
    # The words that the files share name the scene or the subject, and the others its channels.
    words = [re.findall(r"[\W_]*[^\W_]+", name) for name in names]
    shared = [word for word in words[0] if all(word in others for others in words)]
    parts = ["".join(word for word in own if word not in shared).lstrip("_-. ") for own in words]
    name = names[1:] and "".join(shared).lstrip("_-. ")
    read = functools.partial(_read_all, kept or sources)
    return Gathered(Source(name or names[0], read), parts, skipped)


def _read_all(sources: list[Source]) -> Image:
    return stack_channels([read() for _, read in sources], [name for name, _ in sources])
