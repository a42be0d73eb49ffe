"""Where one picture gives way to another: cuts, fades, dissolves and wipes."""

from collections.abc import Iterator
from itertools import pairwise, takewhile

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from softmeans.apps.keyframes.appearance import Appearance

# A cut is a change that stands out, by this ratio and margin, from those of the frames around it.
CUT_CONTEXT = 6
_CUT_RATIO, _COLOUR_MARGIN, _LAYOUT_MARGIN = 2, 0.05, 0.01
# Frames this unlike in both colour and layout are two shots anywhere, as in a slide show.
_UNRELATED = (0.25, 0.5)

# A fade starts this near black or white, and below this share of where it leads.
_FADE_LEVEL, _FADE_DEPTH = 64, 0.7
_FADE_END = 0.92

# A dissolve or a wipe leads to another layout, this far away. That is this many times the change
# over half as many frames before or after it, where steady motion gives at most 2.
_BLEND_DISTANCE, _BLEND_RATIO, _BLEND_AGREEMENT = 0.35, 2.2, 0.35
_BLEND_SPANS = (4, 8, 12, 16, 24, 32, 48, 64, 96, 128)
# Its frames are at least this share of the way from both ends.
_MIXED = 0.15


def find_cuts(changes: np.ndarray) -> np.ndarray:
    """Which rows of (colour change, layout change) are cuts, but for CUT_CONTEXT at each end."""
    around = sliding_window_view(changes, 2 * CUT_CONTEXT + 1, axis=0)
    before, change, after = (around[..., CUT_CONTEXT + offset] for offset in (-1, 0, 1))
    # The two largest may be cuts themselves, at the ends of a short shot or a flash. A median
    # would be zero where frames are repeated to raise the frame rate.
    usual = np.sort(around)[..., -3]
    # A quick fade changes the colours greatly too, but in several steps.
    usual_colour = np.maximum.reduce([usual, before, after])[:, 0]
    colour = change[:, 0] > _CUT_RATIO * usual_colour + _COLOUR_MARGIN
    # The layout's change is a square.
    layout = change[:, 1] > _CUT_RATIO**2 * usual[:, 1] + _LAYOUT_MARGIN
    return colour | layout | (change > _UNRELATED).all(axis=1)


def trim_fades(rows: np.ndarray, luma: np.ndarray) -> np.ndarray:
    """The rows of a shot without its fades from and to black or white."""
    for strength in (luma, 255 - luma):
        rows = rows[_fade_length(strength[rows]) :]
        rows = rows[: len(rows) - _fade_length(strength[rows[::-1]])]
    return rows


def _fade_length(strength: np.ndarray) -> int:
    """The number of frames that fade in: until going on for as long again gains little."""
    n = len(strength)
    elapsed = np.arange(n)
    ahead = np.minimum(elapsed + np.maximum(elapsed, max(n // 10, 4)), n - 1)
    end = int(np.argmax(strength >= _FADE_END * np.maximum.accumulate(strength)[ahead]))
    return end if strength[0] < min(_FADE_LEVEL, _FADE_DEPTH * strength[end]) else 0


def split_at_blends(rows: np.ndarray, frames: np.ndarray, look: Appearance) -> list[np.ndarray]:
    """The runs of ``rows``, whose frame numbers are ``frames``, between dissolves and wipes."""
    shot = look.take(rows)
    steady = np.ones(len(rows), bool)
    for window in _blends(shot, frames):
        distances = shot.distances(window[[0, -1]], window)
        between = distances.min(axis=0)[1:-1]
        mixed = window[1:-1][between >= min(_MIXED * distances[0, -1], between.max())]
        steady[mixed[0] : mixed[-1] + 1] = False
    return np.split(rows, np.flatnonzero(np.diff(steady)) + 1)[::2]


def _blends(shot: Appearance, frames: np.ndarray) -> Iterator[np.ndarray]:
    """Windows that lead from one steady picture to another: the shortest and clearest first."""
    free = np.ones(len(frames), bool)
    for span in takewhile(lambda span: 2 * span <= frames[-1] - frames[0], _BLEND_SPANS):
        # Spans are counted in frames, since a long video keeps few samples where it is steady.
        marks = frames + np.array([-span // 2, 0, span, span + span // 2])[:, None]
        marks = marks[:, (marks[0] >= frames[0]) & (marks[-1] <= frames[-1])]
        marks = np.searchsorted(frames, marks, "right") - 1
        agreement = np.vecdot(shot.layout[marks[1]], shot.layout[marks[2]])
        marks = marks[:, (agreement < _BLEND_AGREEMENT) & (marks[2] > marks[1] + 1)]
        if not marks.size:
            continue
        before, across, after = (shot.paired_distances(*pair) for pair in pairwise(marks))
        calm = np.maximum(before, after)
        found = np.flatnonzero(across > np.maximum(_BLEND_RATIO * calm, _BLEND_DISTANCE))
        for first, last in marks[1:3, found[np.argsort(calm[found] / across[found])]].T:
            if free[first : last + 1].all():
                free[first : last + 1] = False
                yield np.arange(first, last + 1)
