"""Video files, through PyAV: real timestamps, frame-exact seeks, and a report of any damage."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain, dropwhile
from pathlib import Path
from typing import NamedTuple

import av

from aomtrack.sources.base import DEFAULT_FRAME_RATE, Frame, Source, SourceError
from aomtrack.sources.blanks import jpeg_has_blank_run, nal_has_blank_run
from aomtrack.sources.container import (
    STREAM_FORMATS,
    Contents,
    KeyFrame,
    fingerprint,
    open_video,
    promised_end,
    stated_frame_count,
    time_base,
)
from aomtrack.sources.damage import CUT_SHORT, DAMAGED, Damage, find_damage
from aomtrack.sources.interlacing import Decoded, deinterlaced
from aomtrack.sources.picture import Display

QUICK_SCAN_BYTES = 200 * 2**20
"""A larger file's frames are counted only on its first seek. Until then the header's word is taken."""
END_TOLERANCE = 0.25
"""Seconds by which a whole file may fall short of its header's duration, on top of two frames."""
REORDER_DEPTH = 16
"""The most frames by which the order of storage and the order of showing differ."""
SEEK_MARGINS = (0, 1, 4, 16)
"""Seconds. In MPEG streams a seek can land late, and is tried again from further back."""


class _Fault(NamedTuple):
    kind: str
    frames: int
    """How many came before it."""
    time: float
    detail: str = ""


class VideoSource(Source):
    """Damaged frames are passed over or patched up as a player would, and raised as one error after the last.

    The decoder's own `threads` work ahead while a frame is being tracked.
    """

    frame_count: int
    start_time = 0.0
    """The first frame's time on the file's own clock, which the sound shares."""
    _frames: Iterator[Decoded]

    def __init__(self, path: Path, threads: int = 0) -> None:
        self.name, self.path, self.paths = str(path), path, (path,)
        self._threads = threads
        self._first_position: int | None = None
        self._open()
        self.frame_rate = float(self._stream.average_rate or self._stream.guessed_rate or DEFAULT_FRAME_RATE)
        try:
            first = next(self._frames, None)
            if first is None:
                raise SourceError(f"{path} has no picture that can be decoded")
            self._display = Display(self.name, first.frame, self._stream, first.pixel_ratio)
        except SourceError:
            self.close()
            raise
        self._frames = chain([first], self._frames)
        self.start_time = self._stated_time(first.frame) or 0.0
        lead = self.start_time - (self._container.start_time or 0) / av.time_base
        self.sound_offset = lead if self._container.streams.audio else None
        duration = (self._container.duration or 0) / av.time_base
        self.frame_count = stated_frame_count(self._stream) or max(1, round(duration * self.frame_rate))
        if path.stat().st_size < QUICK_SCAN_BYTES:
            self.frame_count = self._contents.frame_count

    def read(self) -> Frame | None:
        decoded = self._next_decoded()
        if decoded is None:
            self.frame_count = self._next
            self._raise_fault()
            return None
        self.frame_count = max(self.frame_count, self._next)
        aspect = self._display.pixel_aspect(self._pixel_ratio)
        colour = partial(self._display.colour, decoded, aspect)
        return Frame(self._display.grey(decoded, aspect), self._next - 1, self._time, make_colour=colour)

    def seek(self, index: int) -> None:
        key = self._contents.key_before(index - REORDER_DEPTH * self._timed_by_packets)
        if not (key.number if key else 0) <= self._next <= index and not (key and self._jump(key)):
            self.close()
            self._open()
        while self._next < index and self._next_decoded():
            pass

    def timestamp_of(self, index: int) -> float:
        if "_contents" in vars(self) and 0 <= index < len(self._contents.times):
            return float(self._contents.times[index])
        return super().timestamp_of(index)

    def close(self) -> None:
        self._decoder.close()
        self._frames = iter(())
        self._container.close()

    @cached_property
    def fingerprint(self) -> str:
        """What the recording is known by, wherever its file is."""
        return fingerprint(self.path)

    @cached_property
    def _contents(self) -> Contents:
        contents = Contents(self.path, self._first_position or 0)
        self.frame_count = contents.frame_count
        return contents

    @cached_property
    def _damage(self) -> Damage | None:
        with suppress(OSError):  # The file has gone since.
            return find_damage(self.path, self._format)
        return None

    def _open(self) -> None:
        self._container, self._stream = open_video(self.path)
        codec = self._stream.codec_context
        # With a thread for each frame, FFmpeg 7 does not pass on DV's changes of aspect ratio.
        codec.thread_type = "SLICE" if codec.name == "dvvideo" else "AUTO"
        codec.thread_count = self._threads
        self._unit = float(time_base(self._stream))
        self._format = self._container.format.name
        # AVI stores no display times, but frames leave the decoder at the pace at which packets enter it.
        self._timed_by_packets = self._format == "avi"
        self._starts_anywhere = self._format in STREAM_FORMATS
        self._codec = codec.name
        self._length_prefixed = (codec.extradata or b"").startswith(b"\1")
        self._start(self._container.demux(), 0)

    def _start(self, packets: Iterator[av.Packet], index: int) -> None:
        self._decoder = self._decode(packets)
        codec = self._stream.codec_context
        self._frames = deinterlaced(Decoded(frame, codec.sample_aspect_ratio) for frame in self._decoder)
        self._next, self._time, self._shift = index, -1.0, 0.0
        self._fault: _Fault | None = None

    def _jump(self, key: KeyFrame) -> bool:
        self._decoder.close()
        for margin in SEEK_MARGINS:
            try:
                self._container.seek(key.stamp - round(margin / self._unit), stream=self._stream)
                packets = self._container.demux()
                ours = (each for each in packets if each.stream is self._stream and each.pos is not None)
                packet = next(
                    (each for each in ours if (each.pos or 0) >= key.position and each.is_keyframe), None
                )
            except av.FFmpegError:
                continue
            if packet is not None and packet.pos == key.position:
                self._start(chain([packet], packets), key.number)
                # Frames shown before a key frame can be stored after it, and cannot be decoded from it.
                self._frames = dropwhile(lambda each: not each.frame.key_frame, self._frames)
                if self._timed_by_packets:
                    self._count_from_time()
                return True
        return False

    def _count_from_time(self) -> None:
        """An AVI's key frame may be shown later than its place among the packets suggests."""
        if (first := next(self._frames, None)) is not None:
            self._frames = chain([first], self._frames)
            if (time := self._stated_time(first.frame)) is not None:
                self._next = int(abs(self._contents.times - (time - self.start_time)).argmin())

    def _decode(self, packets: Iterator[av.Packet]) -> Generator[av.VideoFrame, None, None]:
        stream = self._stream
        ends: dict[av.stream.Stream, int] = {}  # The sound may go on after the picture.
        try:
            for packet in packets:
                owner = packet.stream
                if owner is not None and (stamp := packet.pts or packet.dts) is not None:
                    ends[owner] = max(ends.get(owner, 0), stamp + (packet.duration or 0))
                if owner is stream and packet.size:
                    if self._first_position is None and packet.is_keyframe:
                        self._first_position = packet.pos or 0
                    yield from self._decode_packet(packet)
        except av.FFmpegError:
            self._note(DAMAGED)
        yield from self._decode_packet(None)
        reached = max((float(end * time_base(owner)) for owner, end in ends.items()), default=0)
        promised = promised_end(self._container, stream)
        if reached < promised - END_TOLERANCE - 2 / self.frame_rate:
            self._fault = None
            self._note(CUT_SHORT, f" of {promised - self.start_time:.2f} s")

    def _decode_packet(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        try:
            if packet is not None and self._is_damaged(packet):
                self._note(DAMAGED)
            return self._stream.codec_context.decode(packet)
        except av.FFmpegError:
            self._note(DAMAGED)
            return []

    def _is_damaged(self, packet: av.Packet) -> bool:
        if packet.is_corrupt:
            return True
        if self._codec in ("h264", "hevc"):
            return nal_has_blank_run(bytes(packet), self._length_prefixed)
        return self._codec == "mjpeg" and jpeg_has_blank_run(bytes(packet))

    def _note(self, kind: str, detail: str = "") -> None:
        excused = self._time < 0 and (self._starts_anywhere or self._next > 0)
        if not excused and not self._fault:
            self._fault = _Fault(kind, self._next, max(self._time, 0), detail)

    def _raise_fault(self) -> None:
        """A break in the file's structure says more than the decoder's complaints, unless it comes later."""
        fault = self._fault
        if self._damage:
            count = min(self._contents.frames_before(self._damage.position), self._next)
            if not count and self._damage.kind == CUT_SHORT:  # The cut chunk holds all frames, as in an MP4.
                count = fault.frames if fault else self._next
            if not fault or count <= fault.frames + 1:
                detail = fault.detail if fault and self._damage.kind == CUT_SHORT else ""
                fault = _Fault(self._damage.kind, count, self.timestamp_of(max(count - 1, 0)), detail)
        if fault:
            raise SourceError(
                f"{self.name} {fault.kind} after frame {fault.frames}, at {fault.time:.2f} s{fault.detail}"
            )

    def _stated_time(self, frame: av.VideoFrame) -> float | None:
        stamp = frame.dts if self._timed_by_packets else frame.pts
        return None if stamp is None else stamp * self._unit

    def _next_decoded(self) -> av.VideoFrame | None:
        if (decoded := next(self._frames, None)) is None:
            return None
        frame = decoded.frame
        if frame.key_frame or self._time < 0:
            # The ratio changes at a key frame, which the decoder has read some frames before it gives it.
            self._pixel_ratio = decoded.pixel_ratio
        if frame.is_corrupt:
            self._note(DAMAGED)
        stated = self._stated_time(frame)
        time = None if stated is None else stated - self.start_time + self._shift
        if time is None or time <= self._time:
            # Times are missing from raw streams, and start again where recordings were joined.
            expected = self._time + 1 / self.frame_rate if self._time >= 0 else self.timestamp_of(self._next)
            if time is not None and self._time - time > END_TOLERANCE:
                self._shift += expected - time
                recent = self._fault and self._fault.frames > self._next - 2 * REORDER_DEPTH
                if recent and self._starts_anywhere:
                    self._fault = None  # The join itself looks like lost packets.
            time = expected
        self._time = time
        self._next += 1
        return frame
