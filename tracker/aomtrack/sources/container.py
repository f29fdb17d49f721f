"""Opening a video file, and what its packets say without being decoded."""

import hashlib
import math
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import NamedTuple, cast

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from aomtrack.limits import MAX_FRAME_PIXELS, MAX_FRAME_SIDE
from aomtrack.sources.base import SourceError, check_file, check_frame_size

STREAM_FORMATS = ("mpeg", "mpegts", "flv", "h264", "hevc")
"""A recording of these may begin between key frames, and two of them may be joined end to end."""
_SIGNED_FORMATS = ("asf", "avi", "matroska,webm", "mov,mp4,m4a,3gp,3g2,mj2", "mxf", "ogg", "rm")
"""These start with a signature, and list their streams in a header."""
_TEXT_CODECS = ("ansi", "bintext", "idf", "xbin")
"""FFmpeg would play a text file as a scrolling picture."""
_SIZE_GUARD = {"max_pixels": str(MAX_FRAME_PIXELS + 64 * MAX_FRAME_SIDE)}
"""Keeps decoders from starting on a frame that is too large. They count each row's padding."""
_FINGERPRINT_BYTES, _FINGERPRINT_PACKETS = 32 << 20, 300
"""Enough to pass any title card that recordings share, and little enough to read at each opening."""
_UNKNOWN_FRAME_COUNT = 1 << 30
"""What FFmpeg puts in the header of an AVI that it writes to a pipe."""


def _open(path: Path, options: dict[str, str]) -> InputContainer:
    # In a relative path, FFmpeg takes what stands before a colon for a protocol.
    return av.open(str(path.absolute()), "r", options=dict(options))


def open_video(path: Path) -> tuple[InputContainer, VideoStream]:
    check_file(path)
    try:
        container = _open(path, _SIZE_GUARD)
    except av.FFmpegError as error:
        raise SourceError(f"{path} is not a video, or is too damaged to open") from error
    try:
        stream = _picture_stream(path, container)
        size = _size(stream)
        check_frame_size(str(path), *(size if all(size) else _stated_size(path)))
    except SourceError:
        container.close()
        raise
    stream.codec_context.options = dict(_SIZE_GUARD)
    return container, stream


def holds_video(path: Path) -> bool | None:
    """None if FFmpeg cannot tell. It guesses at formats with no signature, so those must show a picture."""
    with suppress(av.FFmpegError), _open(path, _SIZE_GUARD) as container:
        streams = _moving_streams(container)
        if container.format.name in _SIGNED_FORMATS and container.streams:
            return bool(streams)
        codecs = [each.codec_context for each in streams if each.codec_context]
        if any(codec.width and codec.format and codec.name not in _TEXT_CODECS for codec in codecs):
            return True
    return None


def has_several_frames(path: Path) -> bool:
    with suppress(SourceError, av.FFmpegError):
        container, stream = open_video(path)
        with container:
            return len(list(islice(_from(0, container.demux(stream)), 2))) == 2
    return False


def fingerprint(path: Path) -> str:
    """A digest of the coded pictures. It outlasts a change of the file's name, folder, tags or sound."""
    digest, size = hashlib.sha256(), 0
    container, stream = open_video(path)
    with container, suppress(av.FFmpegError):  # Damage is reported by the decoder, when it gets there.
        for count, packet in enumerate(_from(0, container.demux(stream)), 1):
            digest.update(memoryview(packet))
            size += packet.size
            if size >= _FINGERPRINT_BYTES and count >= _FINGERPRINT_PACKETS:
                break
    return digest.hexdigest()[:32]


def hevc_packets(path: Path) -> Iterator[bytes]:
    """Of every stream: in a HEIF, those are its pictures and their tiles."""
    with suppress(av.FFmpegError), _open(path, _SIZE_GUARD) as container:
        for packet in container.demux():
            codec = packet.stream.codec_context if packet.size and packet.stream else None
            if codec and codec.name == "hevc":
                yield bytes(packet)


def _stated_size(path: Path) -> tuple[int, int]:
    """The guard hides a size that it refuses, so the headers are read again, with no frame decoded."""
    with _open(path, {"skip_frame": "all"}) as container:
        return _size(_picture_stream(path, container))


def _size(stream: VideoStream) -> tuple[int, int]:
    return stream.codec_context.width, stream.codec_context.height


def _moving_streams(container: InputContainer) -> list[VideoStream]:
    """Those that are not cover art or a chapter's thumbnail."""
    return [each for each in container.streams.video if not each.disposition & each.disposition.attached_pic]


def _picture_stream(path: Path, container: InputContainer) -> VideoStream:
    streams = _moving_streams(container)
    if not streams:
        raise SourceError(f"{path} has {'only sound, and ' if container.streams.audio else ''}no video")
    stream = next((each for each in streams if each.disposition & each.disposition.default), streams[0])
    if stream.codec_context is None:
        raise SourceError(f"{path} uses a video codec that cannot be decoded")
    if stream.codec_context.name in _TEXT_CODECS:
        raise SourceError(f"{path} is not a video")
    return stream


def stated_frame_count(stream: VideoStream) -> int:
    """0 if the header does not say."""
    return stream.frames if stream.frames < _UNKNOWN_FRAME_COUNT else 0


def promised_end(container: InputContainer, stream: VideoStream) -> float:
    """The time in seconds that the header says the packets will reach, or 0 if it does not say."""
    name = container.format.name
    if name == "avi":
        return float(stated_frame_count(stream) * time_base(stream))
    if "mp4" in name:
        return float(((stream.start_time or 0) + (stream.duration or 0)) * time_base(stream))
    # Where the stream has a duration of its own here, both are guesses from the bit rate.
    if name in ("matroska,webm", "flv") and not stream.duration:
        return (container.duration or 0) / av.time_base
    return 0.0


def time_base(stream: av.stream.Stream) -> Fraction:
    return cast(Fraction, stream.time_base)


class KeyFrame(NamedTuple):
    number: int
    """Its index among the frames as they are shown."""
    stamp: int
    position: int
    """Its byte offset, which identifies it after a seek."""


class Contents:
    """Every frame's time and every key frame, from one pass over the packets.

    `first_position` is that of the packet which gave the first picture: a stream that was joined late begins
    with packets that give none.
    """

    def __init__(self, path: Path, first_position: int) -> None:
        container, stream = open_video(path)
        unit = float(time_base(stream))
        stamps, keys = array("q"), []
        self._positions = array("q")
        steady, last = True, -math.inf
        with container, suppress(av.FFmpegError):  # Damage is reported by the decoder, when it gets there.
            in_order = container.format.name == "avi"  # It stores no display times.
            may_restart = container.format.name in STREAM_FORMATS
            for packet in _from(first_position, container.demux(stream)):
                stamp = packet.dts if in_order else packet.pts
                steady &= stamp is not None and not (may_restart and (packet.dts or last) < last)
                last = packet.dts or last
                if packet.is_keyframe and stamp is not None and packet.pos is not None:
                    keys.append((stamp, packet.pos))
                if not packet.is_discard and (not steady or not keys or (stamp or 0) >= keys[0][0]):
                    stamps.append(stamp or 0)
                    self._positions.append(packet.pos or (self._positions[-1] if self._positions else 0))
        shown = np.sort(stamps)
        self.frame_count = len(shown)
        # Where times are missing or start again, only counting from the start finds a frame.
        self.times = (shown - shown[:1]) * unit if steady else np.empty(0)
        self._keys = [KeyFrame(int(shown.searchsorted(key[0])), *key) for key in keys] if steady else []

    def frames_before(self, position: int) -> int:
        """How many are stored before this byte offset."""
        return int(np.count_nonzero(np.asarray(self._positions) < position))

    def key_before(self, index: int) -> KeyFrame | None:
        """The last key frame at or before `index`, or None if that is the file's start."""
        place = bisect_right(self._keys, index, key=lambda key: key.number)
        return self._keys[place - 1] if place and self._keys[place - 1].number else None


def _from(position: int, packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
    return (packet for packet in packets if packet.size and (packet.pos is None or packet.pos >= position))
