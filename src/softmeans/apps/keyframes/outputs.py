"""The files of ``softmeans keyframes``: the frames, a contact sheet and a manifest."""

import math
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from softmeans.apps.keyframes.result import Keyframes
from softmeans.io.outputs import write_figures

Format = Literal["png", "jpg"]
MANIFEST, CONTACT_SHEET = "manifest.csv", "contact-sheet.jpg"

_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"compress_level": 1},
    "jpg": {"quality": 95, "subsampling": 0},
}
_WRITERS = 2
_SHEET_WIDTH, _LARGEST_TILE, _SMALLEST_TILE = 1600, 480, 120
_GAP, _CAPTION = 8, 22


class Entry(NamedTuple):
    """A row of the manifest."""

    keyframe: int
    frame: int
    seconds: float
    timecode: str
    frames_covered: int
    file: str


def write_keyframes(result: Keyframes, folder: Path, file_format: Format) -> list[Entry]:
    """Write all the files into ``folder``, and return the manifest."""
    name = f"frame-{{:0{max(len(str(result.length)), 6)}}}.{file_format}"
    rows = zip(result.indices.tolist(), result.times.tolist(), result.sizes.tolist(), strict=True)
    manifest = [
        Entry(number, frame, round(time, 6), _timecode(time), size, name.format(frame))
        for number, (frame, time, size) in enumerate(rows, 1)
    ]
    write_figures(folder / MANIFEST, [Entry._fields, *manifest])
    if manifest:
        columns = math.ceil(math.sqrt(len(manifest)))
        side = min(max(_SHEET_WIDTH // columns, _SMALLEST_TILE), _LARGEST_TILE)
        tiles = _write_frames(result, [folder / entry.file for entry in manifest], side)
        captions = [f"{entry.keyframe}   {entry.timecode}" for entry in manifest]
        _contact_sheet(tiles, captions, columns).save(folder / CONTACT_SHEET, quality=90)
    return manifest


def _write_frames(result: Keyframes, paths: list[Path], side: int) -> list[Image.Image]:
    """Save each frame while the next is decoded, and keep only its tile."""

    def save(pixels: np.ndarray, path: Path) -> Image.Image:
        image = Image.fromarray(pixels)
        image.save(path, **_SAVE_OPTIONS[path.suffix[1:]])
        image.thumbnail((side, side))
        return image

    tiles = []
    pending: deque[Future[Image.Image]] = deque()
    with ThreadPoolExecutor(_WRITERS) as pool:
        for pixels, path in zip(result.frames(), paths, strict=True):
            if len(pending) == _WRITERS:
                tiles.append(pending.popleft().result())
            pending.append(pool.submit(save, pixels, path))
    return tiles + [future.result() for future in pending]


def _contact_sheet(tiles: list[Image.Image], captions: list[str], columns: int) -> Image.Image:
    width = max(_SMALLEST_TILE, *(tile.width for tile in tiles)) + _GAP
    height = max(tile.height for tile in tiles) + _CAPTION + _GAP
    rows = math.ceil(len(tiles) / columns)
    sheet = Image.new("RGB", (columns * width + _GAP, rows * height + _GAP), "#202020")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(13)
    for place, (tile, caption) in enumerate(zip(tiles, captions, strict=True)):
        left, top = _GAP + place % columns * width, _GAP + place // columns * height
        sheet.paste(tile, (left, top))
        draw.text((left, top + tile.height + 4), caption, "white", font)
    return sheet


def _timecode(seconds: float) -> str:
    minutes, milliseconds = divmod(round(abs(seconds) * 1000), 60_000)
    sign = "-" if seconds < 0 else ""
    return f"{sign}{minutes // 60}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
