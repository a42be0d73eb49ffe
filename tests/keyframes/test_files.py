"""Video files, through the function and the command."""

import csv
import shutil

import av
import numpy as np
import pytest
from clips import decoded, montage, pan, real_clip, scenes_hit, write_clip
from PIL import Image

from softmeans import extract_keyframes
from softmeans.cli import main
from softmeans.io import video


def run(path, *options):
    out = path.parent / "out"
    assert main(["keyframes", str(path), "--out", str(out), *options]) == 0
    with (out / "manifest.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    return rows, [np.asarray(Image.open(out / row["file"])) for row in rows]


def refusal(path, capsys):
    assert main(["keyframes", str(path), "--out", str(path.parent / "out")]) == 2
    assert not (path.parent / "out").exists()
    (line,) = capsys.readouterr().err.splitlines()
    assert path.name in line
    return line


def silence(seconds):
    frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * seconds), np.int16), layout="mono")
    frame.rate, frame.pts = 8000, 0
    return frame


def test_bikes_gives_each_of_its_six_shots():
    result = extract_keyframes(real_clip("bikes.mp4"))
    shots = np.searchsorted([30, 76, 137, 187, 242], result.indices, "right")
    assert shots.tolist() == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize("name", ["bigbuckbunny", "carphone_pristine", "carphone_distorted"])
def test_a_real_single_shot_gives_one(name):
    assert len(extract_keyframes(real_clip(f"{name}.mp4")).indices) == 1


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", {"g": "20"}),
        ("open-gop.mkv", {"x264-params": "open-gop=1:keyint=12:scenecut=0"}),
        ("refresh.mp4", {"x264-params": "intra-refresh=1:keyint=12"}),
        ("raw.h264", {"g": "20"}),
        ("a.ts", {"codec": "mpeg2video", "bf": "2", "container": {"output_ts_offset": "900"}}),
        ("a.avi", {"codec": "mpeg4", "bf": "2"}),
        ("a.webm", {"codec": "libvpx-vp9", "g": "40", "cpu-used": "8"}),
        ("hevc.mov", {"codec": "libx265", "x265-params": "keyint=25:log-level=none"}),
    ],
)
def test_the_frames_read_again_are_those_that_were_numbered(tmp_path, name, options):
    path = write_clip(tmp_path / name, montage(), **options)
    assert scenes_hit(extract_keyframes(path)) == "ABCD"
    every = decoded(path)
    for count in (2, 7, 150):
        result = extract_keyframes(path, count, method="random")
        np.testing.assert_allclose(result.times - result.indices / 25, 0.02, atol=0.021)
        for index, frame in zip(result.indices, result.frames(), strict=True):
            np.testing.assert_array_equal(frame, every[index])


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_the_manifest_has_true_times_at_a_variable_rate(tmp_path, suffix):
    times = np.random.default_rng(0).choice([10, 33, 400], 150).cumsum()
    path = write_clip(tmp_path / f"clip.{suffix}", montage(), times=times - times[0])
    rows, pictures = run(path)
    frames = [int(row["frame"]) for row in rows]
    assert [row["keyframe"] for row in rows] == ["1", "2", "3", "4"]
    assert [row["file"] for row in rows] == sorted(row["file"] for row in rows)
    seconds = [float(row["seconds"]) for row in rows]
    np.testing.assert_allclose(seconds, (times - times[0])[frames] / 1000)
    assert rows[-1]["timecode"] == f"0:00:{seconds[-1]:06.3f}"
    np.testing.assert_array_equal(pictures, np.take(decoded(path), frames, axis=0))
    assert Image.open(tmp_path / "out" / "contact-sheet.jpg").width > 2 * 96


def test_joined_recordings_keep_one_clock_across_a_change_of_size(tmp_path):
    first = write_clip(tmp_path / "a.ts", pan("A", 50))
    second = write_clip(tmp_path / "b.ts", pan("D", 50, (128, 96)))
    first.write_bytes(first.read_bytes() + second.read_bytes())
    rows, pictures = run(first)
    assert [picture.shape for picture in pictures] == [(64, 96, 3), (96, 128, 3)]
    assert float(rows[1]["seconds"]) == pytest.approx(int(rows[1]["frame"]) / 25)


def test_sound_that_outlasts_the_picture_is_no_damage(tmp_path):
    def add_sound(stream):
        sound = stream.container.add_stream("aac", rate=8000, layout="mono")
        stream.container.mux(sound.encode(silence(4)) + sound.encode())

    result = extract_keyframes(write_clip(tmp_path / "a.mkv", pan("A"), prepare=add_sound))
    assert result.length == 30


def test_an_empty_packet_holds_the_picture(tmp_path):
    """Theora stores a repeated frame so."""
    source, path = write_clip(tmp_path / "a.mkv", montage(), g="1"), tmp_path / "a.nut"
    with av.open(str(source)) as reader, av.open(str(path), "w") as writer:
        copy = writer.add_stream_from_template(reader.streams.video[0])
        for number, packet in enumerate(list(reader.demux())[:-1]):
            kept = av.Packet(b"") if number == 10 else packet
            kept.pts, kept.dts, kept.time_base = packet.pts, packet.dts, packet.time_base
            kept.stream = copy
            writer.mux(kept)
    rows, pictures = run(path)
    shown = [round(25 * float(row["seconds"])) for row in rows]
    assert len(shown) == 4
    np.testing.assert_array_equal(pictures, np.take(decoded(source), shown, axis=0))


def test_a_frame_held_for_long_is_no_flash(tmp_path):
    frames = [*pan("A"), pan("B")[0], *pan("D")]
    times = np.arange(61) * 40 + 5000 * (np.arange(61) > 30)
    assert 30 in extract_keyframes(write_clip(tmp_path / "a.mp4", frames, times=times)).indices


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_frames_are_written_upright(tmp_path, quarters, mirrored):
    def turn(stream):
        stream.set_display_rotation(90 * quarters, hflip=mirrored)

    if not hasattr(av.VideoStream, "set_display_rotation"):
        pytest.skip("this PyAV cannot write a rotation")
    path = write_clip(tmp_path / "phone.mp4", pan("A"), prepare=turn)
    (row,), (picture,) = run(path)
    upright = np.rot90(decoded(path)[int(row["frame"])], quarters)
    np.testing.assert_array_equal(picture, upright[:, ::-1] if mirrored else upright)


def test_a_second_run_replaces_the_first(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    name = shutil.move(write_clip(tmp_path / "a.mp4", montage()), "片 10:30 %d.mp4")
    assert main(["keyframes", name, "-n", "6"]) == 0
    assert main(["keyframes", name, "-n", "2", "--format", "jpg"]) == 0
    assert "2 key frames out of 150" in capsys.readouterr().out
    frames = (tmp_path / "片 10:30 %d-keyframes").glob("frame-*")
    assert [path.suffix for path in frames] == [".jpg", ".jpg"]


def test_a_black_file_gets_an_empty_manifest_and_a_note(tmp_path, capsys):
    assert run(write_clip(tmp_path / "black.mp4", 0 * pan("A")), "-n", "3") == ([], [])
    assert "Every frame is black" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", {}),
        ("streaming.mp4", {"container": {"movflags": "faststart"}}),
        ("a.mkv", {}),
        ("a.avi", {"codec": "mpeg4"}),
    ],
)
def test_a_file_cut_short_is_refused(tmp_path, capsys, name, options):
    path = write_clip(tmp_path / name, montage(), **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert "is damaged" in refusal(path, capsys)


def test_damage_inside_is_refused_or_salvaged(tmp_path, capsys):
    path = write_clip(tmp_path / "a.mp4", montage(), g="10")
    content = bytearray(path.read_bytes())
    middle = len(content) // 2
    content[middle : middle + 1500] = bytes(1500)
    path.write_bytes(content)
    assert "--salvage" in refusal(path, capsys)
    rows, _ = run(path, "--salvage")
    assert len(rows) >= 4
    assert "is damaged" in capsys.readouterr().err


@pytest.mark.parametrize("cover", [False, True])
def test_sound_alone_is_refused(tmp_path, capsys, cover):
    with av.open(str(tmp_path / "song.mp3"), "w") as container:
        sound = container.add_stream("mp3", rate=8000, layout="mono")
        if cover:
            art = container.add_stream("png", width=96, height=64, pix_fmt="rgb24")
            container.mux(art.encode(av.VideoFrame.from_ndarray(pan("A")[0])) + art.encode())
        container.mux(sound.encode(silence(1)) + sound.encode())
    assert "only sound" in refusal(tmp_path / "song.mp3", capsys)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("missing.mp4", None, "No such file"),
        ("empty.mp4", b"", "not a video"),
        ("noise.mp4", np.random.default_rng(0).bytes(9000), "not a video"),
        ("notes.txt", b"Some notes.\n" * 900, "no video"),
    ],
    ids=["missing", "empty", "noise", "text"],
)
def test_other_files_are_refused(tmp_path, capsys, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    assert message in refusal(tmp_path / name, capsys)


def test_frames_past_the_pixel_limit_are_refused(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(video, "MAX_FRAME_PIXELS", 1000)
    assert "The limit is 1,000" in refusal(write_clip(tmp_path / "a.mp4", pan("A")), capsys)


def test_a_tag_in_another_encoding_does_no_harm(tmp_path):
    def name_it(stream):
        stream.container.metadata["title"] = "a cafe title"

    frames = [np.random.default_rng(0).integers(256, size=(48, 64, 3), dtype=np.uint8)] * 10
    path = write_clip(tmp_path / "a.mp4", frames, prepare=name_it)
    assert b"a cafe title" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"a cafe title", b"a caf\xe9 title"))
    assert len(extract_keyframes(path).indices) == 1
