"""Measure `aomtrack track`: speed beside decoding alone, memory, the cost of a CSV, packets and start-up."""

import argparse
import os
import socket
import statistics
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
from aomtrack.outputs.streams import OpentrackOutput, OscOutput
from aomtrack.pipeline import Pipeline
from aomtrack.sources import open_source
from aomtrack.sources.demo import DemoSource
from aomtrack_bench.table import Row, at_least, at_most, heading
from aomtrack_cli.console import prepare_kernels, say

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
_TRACK = (sys.executable, "-m", "aomtrack_cli", "track")


class Run(NamedTuple):
    seconds: float
    processor_seconds: float
    megabytes: float


def _timed(*command: object) -> Run:
    started = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This failed: {command}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Run(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6)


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
        (*_TRACK, long),
        (*_TRACK, long, "-o", long.with_suffix(".csv"), "--force"),
    )
    runs = [[_timed(*command) for command in commands] for _ in range(rounds)]
    decode, decode_on_one, bare, csv = (Run(*np.min(each, axis=0)) for each in zip(*runs, strict=True))
    yield Row("Frames a second, with a CSV", frames / csv.seconds, "{:,.0f}", note=f"{frames:,} frames")
    for name, alone in (("every core", decode), ("one thread", decode_on_one)):
        rate = f"PyAV: {frames / alone.seconds:,.0f} a second"
        yield Row(
            f"Speed beside decoding alone on {name}",
            alone.seconds / csv.seconds,
            "{:.0%}",
            at_least(0.8),
            rate,
        )
    yield Row(
        "Decoding's share of the processor time", decode.processor_seconds / csv.processor_seconds, "{:.0%}"
    )
    yield Row("Peak memory", max(each[-1].megabytes for each in runs), "{:.0f} MB", at_most(400))
    note = f"processor time {csv.processor_seconds / bare.processor_seconds - 1:+.1%}"
    yield Row(
        "Time added by writing a CSV", csv.seconds / bare.seconds - 1, "{:.1%}", at_most(0.1), note=note
    )


class _Stopwatch(Output):
    urgent = True

    def __init__(self) -> None:
        self.times: list[float] = []

    def write(self, result: Result) -> None:
        self.times.append(time.perf_counter())

    def close(self, complete: bool = True) -> None:
        """It holds nothing."""


def _packet_delay(name: str, kind: type[OscOutput] | type[OpentrackOutput], clip: Path) -> Row:
    """From the tracker's return to the socket's, the pose included, with a listener on the loopback."""
    before, after = _Stopwatch(), _Stopwatch()
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        outputs = before, kind(str(listener.getsockname()[1])), after
        Pipeline(open_source(clip), aomtrack.Tracker(), outputs, speed=STREAM_SPEED).run()
    delays = 1000 * np.subtract(after.times, before.times)
    note = f"median {np.median(delays):.2f}, worst {delays.max():.2f}"
    return Row(
        f"Fit to {name} packet, 99th percentile",
        np.percentile(delays, 99),
        "{:.2f} ms",
        at_most(1),
        note=note,
    )


def _first_row(video: Path, environment: dict[str, str] | None = None) -> float:
    """Seconds from launching the command to reading its first row."""
    started = time.perf_counter()
    with subprocess.Popen(
        [*_TRACK, str(video), "-o", "-"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
    ) as process:
        assert process.stdout and process.stdout.readline() and process.stdout.readline()
        return time.perf_counter() - started


def _rows(folder: Path, arguments: argparse.Namespace) -> Iterator[Row]:
    clip = arguments.clip or _noisy_demo(folder / "clip.mp4")
    long = folder / "long.mp4"
    yield from _throughput(long, _repeated(clip, long, arguments.frames), arguments.rounds)
    yield _packet_delay("opentrack", OpentrackOutput, clip)
    yield _packet_delay("OSC", OscOutput, clip)
    warm = statistics.median(_first_row(long) for _ in range(5))
    yield Row("Start to first tracked frame, warm", warm, "{:.2f} s", at_most(2.5))
    if not arguments.no_compile:
        cold = _first_row(long, os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")})
        yield Row("Start to first tracked frame, first compile", cold, "{:.1f} s", at_most(30))


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/benchmark command", description=__doc__)
    parser.add_argument(
        "clip", nargs="?", type=Path, help="an MP4 to repeat (default: the demo at 720p, with noise)"
    )
    parser.add_argument(
        "--frames", type=int, default=18000, help="the long file's length (default: %(default)s)"
    )
    parser.add_argument("--rounds", type=int, default=3, help="runs of each command (default: %(default)s)")
    parser.add_argument("--no-compile", action="store_true", help="leave out the first compile")
    arguments = parser.parse_args()
    prepare_kernels()
    say("This takes a few minutes, and needs a quiet machine.")
    print(heading("`aomtrack track`"))
    with tempfile.TemporaryDirectory() as folder:
        for row in _rows(Path(folder), arguments):
            print(row.markdown(), flush=True)


if __name__ == "__main__":
    main()
