"""What the default method chooses from frames in memory."""

import numpy as np
import pytest
from clips import montage, pan, scenes_hit
from PIL import Image, ImageDraw

from softmeans import extract_keyframes


def faded(frames, length, blank=0):
    gain = np.minimum(np.arange(len(frames)) + 1, np.arange(len(frames), 0, -1)) / (length + 1)
    gain = gain.clip(max=1)
    return (blank + (frames - float(blank)) * gain[:, None, None, None]).astype(np.uint8), gain


def solid(colour, n_frames=20):
    return np.full((n_frames, 24, 32, 3), colour, np.uint8)


def test_a_scene_that_returns_gives_one_key_frame():
    result = extract_keyframes(montage())
    assert scenes_hit(result) == "ABCD"
    assert (np.diff(result.indices) > 0).all()
    np.testing.assert_array_equal(result.sampled, np.arange(150))
    np.testing.assert_array_equal(result.labels[result.indices], np.arange(4))
    shots = result.labels.reshape(5, 30)
    assert (shots == shots[:, :1]).all()
    assert shots[0, 0] == shots[3, 0]
    assert sorted(result.sizes) == [30, 30, 30, 60]


@pytest.mark.parametrize(
    "change",
    [
        lambda frames: frames.mean(axis=3).astype(np.uint8),
        lambda frames: frames // 3,
        lambda frames: frames / 255,
        lambda frames: frames.astype(float),
        lambda frames: frames.astype(np.uint16) * 257,
        lambda frames: np.pad(frames, [(0, 0), (0, 0), (90, 90), (0, 0)]),
        lambda frames: np.pad(frames, [(0, 0), (0, 0), (0, 0), (0, 1)]),
        lambda frames: (Image.fromarray(frame) for frame in frames),
    ],
    ids=["grey", "dark", "to 1", "to 255", "16-bit", "bars", "alpha", "Pillow"],
)
def test_every_kind_of_frame_gives_the_same_scenes(change):
    assert scenes_hit(extract_keyframes(change(montage()))) == "ABCD"


def test_a_reader_may_reuse_its_buffer():
    def frames():
        buffer = np.empty_like(pan("A")[0])
        for frame in montage():
            buffer[:] = frame
            yield buffer

    assert scenes_hit(extract_keyframes(frames())) == "ABCD"


def test_repeated_frames_make_no_cuts():
    result = extract_keyframes(montage().repeat(4, axis=0))
    assert scenes_hit(result, frames_per_shot=120) == "ABCD"


@pytest.mark.parametrize("scene", "ABCD")
def test_a_long_pan_is_one_scene(scene):
    frames = np.concatenate([pan(scene), pan(scene, start=0.25)])
    assert len(extract_keyframes(frames).indices) == 1


@pytest.mark.parametrize("blank", [0, 255])
@pytest.mark.parametrize(("length", "gap"), [(5, 0), (12, 40), (35, 3)])
def test_blank_frames_and_fades_give_none(blank, length, gap):
    frames, gains = [], []
    for scene in "ABD":
        shot, gain = faded(pan(scene, 2 * length + 15), length, blank)
        frames += [*shot, *[np.full_like(shot[0], blank)] * gap]
        gains += [*gain, *[0] * gap]
    result = extract_keyframes(frames)
    assert scenes_hit(result, "ABD", len(frames) // 3) == "ABD"
    assert np.min(np.take(gains, result.indices)) > 0.9
    assert (result.labels[np.less(gains, 0.5)] == -1).all()


def test_a_logo_does_not_make_a_black_frame_a_scene():
    frames = np.concatenate([pan("A"), 0 * pan("A"), pan("D")])
    frames[:, 2:10, 2:20] = 255
    assert scenes_hit(extract_keyframes(frames), "A-D") == "AD"


@pytest.mark.parametrize("length", [6, 20, 50])
@pytest.mark.parametrize("wipe", [False, True])
def test_a_dissolve_or_wipe_parts_two_scenes_and_gives_none(length, wipe):
    share = np.clip((np.arange(80 + length) - 40) / length, 0, 1)
    mix = share[:, None, None, None]
    mix = np.arange(96)[:, None] < 96 * mix if wipe else mix
    frames = np.where(mix, mix * pan("C", len(share)), 0) + (1.0 - mix) * pan("A", len(share))
    np.testing.assert_array_equal(share[extract_keyframes(frames).indices], [0, 1])


@pytest.mark.parametrize("length", [1, 3])
def test_a_flash_gives_none(length):
    frames = pan("C").copy()
    frames[14 : 14 + length] = frames[14 : 14 + length] // 3 + 160
    (key,) = extract_keyframes(frames).indices
    assert not 14 <= key < 14 + length


def test_plain_colours_are_scenes_however_dark_or_bright():
    colours = [(0, 0, 150), (255, 255, 120), (200, 0, 0), (128, 128, 128), (0, 0, 152)]
    result = extract_keyframes(np.concatenate([solid(colour) for colour in colours]))
    assert result.indices.tolist() == [0, 20, 40, 60]


def test_slides_with_the_same_colours_are_told_apart():
    def slide(seed):
        image = Image.new("RGB", (320, 240), "white")
        draw, random = ImageDraw.Draw(image), np.random.default_rng(seed)
        draw.rectangle((0, 0, 320, 14), "navy")
        for line in range(random.integers(3, 9)):
            words = "".join(random.choice(list("abcdefgh  "), random.integers(10, 40)))
            draw.text((20, 40 + 22 * line), words, "black", font_size=14)
        return [np.asarray(image)] * 25

    frames = [frame for seed in (0, 1, 2, 0, 3) for frame in slide(seed)]
    assert extract_keyframes(frames).indices.tolist() == [0, 25, 50, 100]


def test_single_photographs_are_not_flashes():
    assert extract_keyframes([pan(scene)[0] for scene in "ABCAD"]).indices.tolist() == [0, 1, 2, 4]


@pytest.mark.parametrize("n_frames", [1, 2, 200])
def test_identical_frames_give_the_first(n_frames):
    result = extract_keyframes([pan("A")[0]] * n_frames, fps=25)
    assert (result.indices.tolist(), result.times.tolist()) == ([0], [0])


def test_a_black_video_gives_none_and_says_so():
    with pytest.warns(UserWarning, match="Every frame is black"):
        result = extract_keyframes(solid(0), 3)
    assert not len(result.indices)
    assert (result.labels == -1).all()


@pytest.mark.parametrize("count", [1, 2, 3, 4, 5, 9, 40])
def test_the_count_asked_for_is_delivered(count):
    result = extract_keyframes(montage(), count)
    assert len(np.unique(result.indices)) == count
    assert len(set(scenes_hit(result))) == min(count, 4)
    np.testing.assert_array_equal(result.labels[result.indices], np.arange(count))


@pytest.mark.parametrize(
    ("frames", "found", "reason"),
    [(solid(90), 1, "repeat these"), (pan("A")[::10], 3, "no more frames")],
)
def test_a_shortage_is_explained(frames, found, reason):
    with pytest.warns(UserWarning, match=f"Found {found} of the 5 .*{reason}"):
        assert len(extract_keyframes(frames, 5).indices) == found


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"video": []}, "no frames"),
        ({"video": np.zeros((3, 8, 8, 5))}, "shape"),
        ({"video": [np.full((8, 8), np.nan)]}, "NaN"),
        ({"video": ["a.png"]}, "must hold numbers"),
        ({"video": pan("A")[0]}, "single picture"),
        ({"n_frames": 0}, "whole number"),
        ({"n_frames": 2.5}, "whole number"),
        ({"n_frames": 2, "method": "drift"}, "its own count"),
        ({"method": "best"}, "one of 'cluster'"),
        ({"descriptor": "sift"}, "one of 'color'"),
        ({"threshold": np.nan}, "threshold"),
        ({"fps": 0}, "fps"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        extract_keyframes(**{"video": solid(90)} | arguments)
