"""Video files, read with PyAV: one pass over every frame, then chosen frames at full size."""

import heapq
import math
import warnings
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from softmeans._extras import require

Kept = TypeVar("Kept")

MAX_FRAME_PIXELS = 16384 * 8640
# H.264 and HEVC store a frame at most this far from its place on the screen.
_REORDER_DEPTH = 16
# A packet that has given no frame this many packets later never will.
_MOST_PENDING = 1000
# These state their length in a header. Other formats' lengths are estimates.
_STATED_LENGTH = {"mov", "matroska"}
_LENGTH_TOLERANCE = 0.5
_CLOCK_RESTART = 1.0
_WIDEST_PIXEL = 4
# Handing a lighter frame to another thread takes longer than decoding it.
_LIGHT_FRAME_BITS = 32_000


class Address(NamedTuple):
    """Where a frame is stored. Packet numbers are exact where timestamps and seeking are not."""

    entry: int  # the packet from which decoding must start
    packet: int


class Frame:
    """A decoded frame, converted on demand."""

    def __init__(self, decoded: Any, scalers: dict[Any, Any], pixel_aspect: float) -> None:
        self._decoded = decoded
        self._scalers = scalers
        self._pixel_aspect = pixel_aspect

    def sampled(self, width: int, height: int) -> np.ndarray:
        """RGB at evenly spread points."""
        return self._scaled(width, height, "rgb24", "POINT")

    def grey(self, width: int, height: int) -> np.ndarray:
        """The mean luma of each cell of a grid."""
        return self._scaled(width, height, "gray", "AREA")

    def _scaled(self, width: int, height: int, colours: str, method: str) -> np.ndarray:
        # Setting a scaler up costs more than using it, so each kind of result keeps its own.
        key = width, height, colours, method
        if key not in self._scalers:
            self._scalers[key] = require("av", "video").video.reformatter.VideoReformatter()
        scale = self._scalers[key].reformat
        return scale(
            self._decoded, width, height, colours, interpolation=method, threads=1
        ).to_ndarray()

    def upright(self) -> np.ndarray:
        """The whole picture: stretched to square pixels, turned and mirrored as a player would."""
        width = max(round(self._decoded.width * self._pixel_aspect), 1)
        method = "AREA" if width == self._decoded.width else "BICUBIC"
        picture = self._scaled(width, self._decoded.height, "rgb24", method)
        matrix = self._decoded.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return picture
        # The matrix sends the point (x, y) to (a x + c y, b x + d y).
        (a, b), (c, d) = np.frombuffer(matrix, np.int32).reshape(3, 3)[:2, :2].tolist()
        if abs(b) > abs(a):
            picture, a, d = picture.swapaxes(0, 1), c, b
        return np.ascontiguousarray(picture[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1])


class VideoFile:
    """The main video stream of a local file. Damage is an error unless ``salvage`` is set.

    With ``draft``, `scan` saves a fifth of the time by leaving the codec's block edges unsmoothed.
    """

    def __init__(self, path: str | PathLike[str], *, salvage: bool, draft: bool) -> None:
        self.path = Path(path)
        self.salvage = salvage
        self.draft = draft
        self.stated_frames = 0
        self._av = require("av", "video")
        self._damaged = False
        self._pixel_aspect = 1.0

    def scan(self, keep: Callable[[Frame], Kept]) -> Iterator[tuple[Kept, float, Address]]:
        """Yield ``keep(frame)``, the time in seconds and the address of each frame in turn."""
        # Frames leave the decoder in order, but AVI files and careless muxers give them the
        # timestamps of the stored order. Sorting the last few mends that.
        waiting: deque[tuple[Kept, Address]] = deque()
        times: list[float] = []
        scalers: dict[Any, Any] = {}
        for decoded, time, address in self._decode_all():
            waiting.append((keep(Frame(decoded, scalers, self._pixel_aspect)), address))
            heapq.heappush(times, time)
            if len(waiting) > _REORDER_DEPTH:
                kept, address = waiting.popleft()
                yield kept, heapq.heappop(times), address
        for kept, address in waiting:
            yield kept, heapq.heappop(times), address

    def pictures(self, addresses: Iterable[Address]) -> Iterator[np.ndarray]:
        """Yield the upright RGB frames at ``addresses``, which are in time order."""
        wanted = deque(addresses)
        scalers: dict[Any, Any] = {}
        with self._open() as (container, stream):
            decoder = stream.codec_context
            fed = -1
            for number, packet in enumerate(_packets(container, stream)):
                if not wanted:
                    return
                if number < wanted[0].entry and packet.size:
                    continue
                if packet.size and number > fed + 1:
                    decoder.flush_buffers()
                fed = number
                near = number >= wanted[0].packet - _REORDER_DEPTH
                decoder.skip_frame = "DEFAULT" if near else "NONREF"
                for decoded in self._decode(packet, number) or ():
                    if wanted and decoded.pts == wanted[0].packet:
                        wanted.popleft()
                        yield Frame(decoded, scalers, self._pixel_aspect).upright()
        if wanted:
            raise ValueError(f"{self.path} no longer holds the frames that were chosen from it.")

    @contextmanager
    def _open(self) -> Iterator[tuple[Any, Any]]:
        # Opening it ourselves gives a missing file, a folder or a URL the usual OSError.
        self.path.open("rb").close()
        # Before PyAV 19, which dropped the option, a tag in another encoding was an error.
        lenient = {"metadata_errors": "replace"} if self._av.__version__ < "19" else {}
        try:
            # With the prefix, no part of a name is taken for a network protocol.
            with self._av.open(f"file:{self.path}", **lenient) as container:
                yield container, self._main_stream(container)
        except self._av.FFmpegError as error:
            raise ValueError(
                f"{self.path} is damaged or is not a video ({error.strerror})."
            ) from error

    def _main_stream(self, container: Any) -> Any:
        cover = self._av.stream.Disposition.attached_pic
        streams = [stream for stream in container.streams.video if cover not in stream.disposition]
        # FFmpeg would render a text file as a scrolling terminal.
        if not streams or container.format.name == "tty":
            only_sound = " It holds only sound." if container.streams.audio else ""
            raise ValueError(f"{self.path} has no video.{only_sound}")
        best = container.streams.best("video")
        stream = best if best in streams else streams[0]
        if stream.codec_context is None:
            raise ValueError(f"{self.path} uses a video codec that FFmpeg cannot decode.")
        codec = stream.codec_context
        if codec.width * codec.height > MAX_FRAME_PIXELS:
            raise ValueError(
                f"{self.path} has frames of {codec.width} x {codec.height} pixels. "
                f"The limit is {MAX_FRAME_PIXELS:,} pixels."
            )
        # The container's word comes before the codec's, and a wild ratio is a mistake.
        aspect = float(stream.sample_aspect_ratio or 1)
        self._pixel_aspect = aspect if 1 / _WIDEST_PIXEL <= aspect <= _WIDEST_PIXEL else 1.0
        bits = (codec.bit_rate or container.bit_rate) / _frame_rate(stream)
        codec.thread_type = "SLICE" if 0 < bits < _LIGHT_FRAME_BITS else "AUTO"
        return stream

    def _decode(self, packet: Any, number: int) -> list[Any] | None:
        """The frames that are ready, each with its packet's number as ``pts``. None if broken."""
        stamp, packet.pts = packet.pts, number
        try:
            return packet.decode()
        except self._av.FFmpegError:
            return None
        finally:
            packet.pts = stamp

    def _decode_all(self) -> Iterator[tuple[Any, float, Address]]:
        with self._open() as (container, stream):
            if self.draft:
                stream.codec_context.options = {"skip_loop_filter": "all"}
            seconds = (container.duration or 0) / self._av.time_base
            self.stated_frames = stream.frames or round(seconds * _frame_rate(stream))
            floats = container.format.flags & self._av.format.Flags.ts_discont.value
            clock = _Clock(stream, bool(floats))
            numbers = count()
            entry, started = 0, False
            # The packet that is stored last need not be shown last.
            last_packets: dict[int, deque[Any]] = defaultdict(lambda: deque(maxlen=_REORDER_DEPTH))
            for packet in _packets(container):
                if packet.size:
                    last_packets[packet.stream_index].append(packet)
                if packet.stream is not stream:
                    continue
                number = next(numbers)
                clock.note(number, packet.pts)
                frames = self._decode(packet, number)
                # A recording that begins between two key frames starts with broken packets.
                if started and frames is None:
                    self._report_damage(f"is damaged near {clock.time:.1f} s")
                for decoded in frames or ():
                    started = True
                    clock.advance(decoded.pts)
                    if decoded.is_corrupt:
                        self._report_damage(f"is damaged near {clock.time:.1f} s")
                    if decoded.key_frame:
                        entry = decoded.pts
                    yield decoded, clock.time, Address(entry, decoded.pts)
            if not started:
                raise ValueError(f"{self.path} is damaged or empty: no frame can be decoded.")
            states_length = container.format.name.partition(",")[0] in _STATED_LENGTH
            # The last number went to the empty packet that drains the decoder.
            has_every_frame = 0 < stream.frames <= number
            expected = seconds if states_length and not has_every_frame else None
            if _cut_short(last_packets.values(), expected, 1 / _frame_rate(stream)):
                self._report_damage(f"is damaged: it breaks off at {clock.time:.1f} s")

    def _report_damage(self, what: str) -> None:
        if not self.salvage:
            raise ValueError(f"{self.path} {what}. Use --salvage to work with what can be read.")
        if not self._damaged:
            warnings.warn(f"{self.path} {what}. Only readable frames are counted.", stacklevel=2)
        self._damaged = True


class _Clock:
    """The time of the frame decoded last, in seconds.

    The clock of a broadcast stream ``floats``: it starts anywhere, and may start again.
    """

    def __init__(self, stream: Any, floats: bool) -> None:
        self._floats = floats
        self._tick = float(stream.time_base)
        self._interval = 1 / _frame_rate(stream)
        self._origin = (stream.start_time or 0) if floats else 0
        self._stamps: dict[int, int | None] = {}
        self.time = -self._interval

    def note(self, packet: int, stamp: int | None) -> None:
        self._stamps[packet] = stamp
        self._stamps.pop(packet - _MOST_PENDING, None)

    def advance(self, packet: int) -> None:
        expected = self.time + self._interval
        stamp = self._stamps.pop(packet, None)
        self.time = expected if stamp is None else (stamp - self._origin) * self._tick
        if self._floats and self.time < expected - _CLOCK_RESTART:
            self._origin -= (expected - self.time) / self._tick
            self.time = expected


def _packets(container: Any, *streams: Any) -> Iterator[Any]:
    """An empty packet with a time holds the last picture. The decoder would take it for the end."""
    return (packet for packet in container.demux(*streams) if packet.size or packet.dts is None)


def _frame_rate(stream: Any) -> float:
    return float(stream.guessed_rate or 25)


def _cut_short(
    last_packets: Iterable[deque[Any]], stated_seconds: float | None, interval: float
) -> bool:
    """Whether the file ends inside a packet, or well before the length that it states."""
    end = -math.inf
    for packets in last_packets:
        if packets[-1].is_corrupt:
            return True
        for packet in packets:
            duration = (packet.duration or 0) * packet.time_base or interval
            end = max(end, (packet.pts or 0) * packet.time_base + duration)
    return bool(stated_seconds and end < stated_seconds - _LENGTH_TOLERANCE)
