"""Videos with more frames than are kept."""

import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from clips import pan

from softmeans import extract_keyframes
from softmeans.apps.keyframes import samples


def long_take(n_frames, insert_at):
    """One scene that sways to and fro, with five frames of another."""
    sway = [*pan("A"), *pan("A")[::-1]]
    for number in range(n_frames):
        yield pan("D")[0] if 0 <= number - insert_at < 5 else sway[number % 60]


def test_a_short_shot_survives_and_memory_does_not_grow():
    peaks = []
    for n_frames in (4_000, 16_000):
        tracemalloc.start()
        result = extract_keyframes(long_take(n_frames, 1234), fps=25)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert len(result.indices) == 2
        assert 1234 in result.indices
        np.testing.assert_allclose(result.times, result.indices / 25)
        assert sorted(result.sizes) == [5, n_frames - 5]
        assert len(result.labels) == len(result.sampled) <= 3002
    assert peaks[1] < 1.2 * peaks[0]


def test_dissolves_still_part_scenes_once_their_steady_frames_are_dropped(monkeypatch):
    monkeypatch.setattr(samples, "MAX_SAMPLES", 200)
    share = np.clip((np.arange(400) - 388) / 12, 0, 1)
    pictures = [pan(scene)[0].astype(float) for scene in "ABCA"]
    frames = (a + mix * (b - a) for a, b in pairwise(pictures) for mix in share)
    result = extract_keyframes(frames)
    assert (result.indices // 400).tolist() == [0, 1, 2]
    assert not share[result.indices % 400].any()


def test_a_brief_embedding_survives():
    X = np.tile([1.0, 0], (7000, 1))
    X[4321] = 0, 1
    assert extract_keyframes(X).indices.tolist() == [0, 4321]


def test_too_many_shots_are_reported(monkeypatch):
    monkeypatch.setattr(samples, "MAX_SAMPLES", 200)
    frames = [pan(scene)[0] for scene in "ABCD" * 100]
    with pytest.warns(UserWarning, match="too many shots"):
        assert len(extract_keyframes(frames).indices) == 4
