"""`aomtrack track`: speed beside decoding alone, memory, the cost of a CSV, and the delay of packets.

The input is the demo at 720p with sensor noise, in H.264, repeated to 18,000 frames. Whole processes are
timed with default options, start-up included, beside a bare PyAV decoding loop. The best of three alternating
rounds counts. With two cores, decoding alone keeps both busy, so the tracker's work cannot hide behind it.
Memory is the peak resident size. A packet's delay runs from the tracker's return to the socket's, pose
included.
"""

import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

import aomtrack
from aomtrack.outputs import Output, Result
from aomtrack.outputs.streams import PROTOCOLS, StreamProtocol
from aomtrack.pipeline import Pipeline
from aomtrack.sources import open_source
from aomtrack.sources.demo import DemoSource
from aomtrack_bench.bench import Bench
from aomtrack_bench.table import Row, single

SENSOR_NOISE = 4
"""Grey levels. A clean synthetic picture would be far quicker to decode than a camera's."""
STREAM_SPEED = 4
_DECODE = """
import av, sys
container = av.open(sys.argv[1])
container.streams.video[0].codec_context.thread_type = "AUTO"
container.streams.video[0].codec_context.thread_count = int(sys.argv[2])
for frame in container.decode(video=0):
    pass
"""
_LAUNCH = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""
TRACK = (sys.executable, "-m", "aomtrack_cli", "track")


class Usage(NamedTuple):
    seconds: float
    processor_seconds: float
    megabytes: float


def _timed(*command: object) -> Usage:
    """A child's peak memory starts from its parent's, so a small process launches the command."""
    launched = subprocess.run([sys.executable, "-c", _LAUNCH, *map(str, command)], capture_output=True)
    if launched.returncode:
        raise aomtrack.AomtrackError(f"this command failed: {command}")
    seconds, processor_seconds, peak = map(float, launched.stdout.split())
    return Usage(seconds, processor_seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)


def _noisy_demo(path: Path) -> Path:
    noise = np.empty((720, 1280, 3), np.int8)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 30, options={"preset": "fast", "crf": "21"})
        assert isinstance(stream, av.VideoStream)
        encoder = stream.codec_context
        encoder.height, encoder.width = noise.shape[:2]
        for frame in DemoSource((encoder.width, encoder.height)):
            cv2.randn(noise, np.zeros(3), np.full(3, SENSOR_NOISE))
            image = cv2.add(frame.image, noise, dtype=cv2.CV_8U).astype(np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode())
    return path


def _repeated(clip: Path, path: Path, frames: int) -> int:
    """Copy the clip's packets end to end until there are at least `frames`, and return how many there are."""
    count = offset = 0
    with av.open(str(path), "w") as long:
        while count < frames:
            with av.open(str(clip)) as short:
                video = short.streams.video[0]
                copy = long.streams.video[0] if count else long.add_stream_from_template(video)
                for packet in short.demux(video):
                    if packet.pts is not None and packet.dts is not None:
                        packet.pts, packet.dts, packet.stream = packet.pts + offset, packet.dts + offset, copy
                        long.mux(packet)
                        count += 1
                offset += video.duration or 0
    return count


def _throughput(long: Path, frames: int, rounds: int) -> Iterator[Row]:
    """Whole processes, start-up included, in turn; the quickest round of each counts."""
    commands = (
        (sys.executable, "-c", _DECODE, long, 0),
        (sys.executable, "-c", _DECODE, long, 1),
        (*TRACK, long),
        (*TRACK, long, "-o", long.with_suffix(".csv"), "--force"),
    )
    runs = [[_timed(*command) for command in commands] for _ in range(rounds)]
    decode, decode_on_one, bare, csv = (Usage(*np.min(each, axis=0)) for each in zip(*runs, strict=True))
    yield single("Frames a second, with a CSV", frames / csv.seconds, "{:,.0f}", note=f"{frames:,} frames")
    for name, alone in (("every core", decode), ("one thread", decode_on_one)):
        rate = f"PyAV: {frames / alone.seconds:,.0f} a second"
        yield single(
            f"Speed beside decoding alone on {name}",
            alone.seconds / csv.seconds,
            "{:.0%}",
            rate,
        )
    yield single(
        "Decoding's share of the processor time", decode.processor_seconds / csv.processor_seconds, "{:.0%}"
    )
    yield single("Peak memory", max(each[-1].megabytes for each in runs), "{:.0f} MB")
    note = f"processor time {csv.processor_seconds / bare.processor_seconds - 1:+.1%}"
    yield single("Time added by writing a CSV", csv.seconds / bare.seconds - 1, "{:.1%}", note=note)


class _Stopwatch(Output):
    is_stream = True

    def __init__(self) -> None:
        self.times: list[float] = []

    def write(self, result: Result) -> None:
        self.times.append(time.perf_counter())

    def close(self, complete: bool = True) -> None:
        """It holds nothing."""


def _packet_delay(protocol: StreamProtocol, clip: Path) -> Row:
    """From the tracker's return to the socket's, the pose included, with a listener on the loopback."""
    before, after = _Stopwatch(), _Stopwatch()
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        outputs = before, protocol.open(str(listener.getsockname()[1])), after
        Pipeline(open_source(clip), aomtrack.Tracker(), outputs, speed=STREAM_SPEED).run()
    delays = 1000 * np.subtract(after.times, before.times)
    note = f"median {np.median(delays):.2f}, worst {delays.max():.2f}"
    return single(
        f"Fit to {protocol.label} packet, 99th percentile",
        np.percentile(delays, 99),
        "{:.2f} ms",
        note=note,
    )


def rows(bench: Bench) -> Iterator[Row]:
    frames, rounds = (600, 1) if bench.data.quick else (18_000, 3)
    with tempfile.TemporaryDirectory() as folder:
        clip, long = _noisy_demo(Path(folder, "clip.mp4")), Path(folder, "long.mp4")
        yield from _throughput(long, _repeated(clip, long, frames), rounds)
        yield from (_packet_delay(protocol, clip) for protocol in PROTOCOLS)
