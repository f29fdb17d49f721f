"""Copies a video's audio track to a new file."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import cast

import av
import av.filter
from av.container import OutputContainer

from aomtrack.sources.container import open_video, time_base

COPIED_CODECS = ("aac", "mp3")
"""Every player takes these in an MP4 as they are. Others become AAC."""
AAC_RATE = 48000
MAX_DRIFT = 0.02
"""Seconds."""


class Sound:
    """The first sound track of `path`, if it has one, moved so that `start_time` becomes 0."""

    def __init__(self, path: Path, start_time: float, target: OutputContainer) -> None:
        self._container, _ = open_video(path)
        self._start_time = start_time
        self._target = target
        self._packets: Iterator[av.Packet] = iter(())
        self._reached = -1.0
        track = next(iter(self._container.streams.audio), None)
        if track is None or track.codec_context is None or not track.codec_context.rate:
            return
        if track.codec_context.codec.canonical_name in COPIED_CODECS:
            self._packets = self._copied(track, target.add_stream_from_template(track))
        else:
            layout = "mono" if track.codec_context.channels == 1 else "stereo"
            self._packets = self._encoded(track, target.add_stream("aac", AAC_RATE, layout=layout))

    def copy_until(self, time: float) -> None:
        while self._reached < time and (packet := next(self._packets, None)) is not None:
            packet_time = float((packet.pts or 0) * (packet.time_base or 0))
            if packet_time > self._reached:
                self._reached = packet_time
                self._target.mux(packet)

    def close(self) -> None:
        self._container.close()

    def _read(self, track: av.AudioStream) -> Iterator[av.Packet]:
        shift = round(self._start_time / time_base(track))
        with suppress(av.FFmpegError):  # The picture's reader reports a damaged file.
            for packet in self._container.demux(track):
                if packet.pts is not None:
                    packet.pts = packet.dts = packet.pts - shift
                yield packet

    def _copied(self, track: av.AudioStream, copy: av.AudioStream) -> Iterator[av.Packet]:
        for packet in self._read(track):
            if packet.pts is not None and packet.pts >= 0:
                packet.stream = copy
                yield packet

    def _encoded(self, track: av.AudioStream, aac: av.AudioStream) -> Iterator[av.Packet]:
        graph = av.filter.Graph()
        # It fills gaps with silence and cuts what comes before 0, so that the sound stays in step.
        resampler = graph.add("aresample", f"{AAC_RATE}:async=1:min_hard_comp={MAX_DRIFT}:first_pts=0")
        graph.link_nodes(graph.add_abuffer(template=track), resampler, graph.add("abuffersink")).configure()
        for packet in self._read(track):
            with suppress(av.FFmpegError):  # A damaged packet leaves a gap.
                for frame in packet.decode():
                    graph.push(cast(av.AudioFrame, frame))
            with suppress(av.BlockingIOError, av.EOFError):
                while True:
                    yield from aac.encode(cast(av.AudioFrame, graph.pull()))
        yield from aac.encode(None)
