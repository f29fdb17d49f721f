"""What hindsight costs `aomtrack track`, in time and in memory.

The demo is tracked into a CSV as its frames come, and then as the command does it, in one process. The best
of five alternating rounds counts. At 240p decoding costs little, so hindsight's share is at its largest.
Memory is the peak resident size of the whole command, on the 240p clip.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import av

from aomtrack.config import TrackerConfig
from aomtrack.finders import finder_for
from aomtrack.jobs import Job, Run
from aomtrack.outputs import open_file_output
from aomtrack.pipeline import Pipeline
from aomtrack.sources import open_source
from aomtrack.sources.demo import DemoSource
from aomtrack_bench.bench import Bench
from aomtrack_bench.sections.command import TRACK, _noisy_demo, _repeated, _timed
from aomtrack_bench.table import Row, single

_TEN_HOURS = 10 * 3600 * 30


def rows(bench: Bench) -> Iterator[Row]:
    frames, rounds = (600, 1) if bench.data.quick else (2400, 5)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small = _small_demo(folder / "small.mp4")
        for title, clip in (("720p", _noisy_demo(folder / "clip.mp4")), ("240p", small)):
            _repeated(clip, long := folder / "long.mp4", frames)
            times = [[_seconds(run, long) for run in (_as_it_comes, _with_hindsight)] for _ in range(rounds)]
            plain, whole = map(min, zip(*times, strict=True))
            yield single(f"Processor time that hindsight adds, {title}", whole / plain - 1, "{:.0%}")
        counts, peaks = [], []
        for wanted in (5 * frames, 30 * frames):
            counts.append(_repeated(small, long, wanted))
            peaks.append(_timed(*TRACK, long, "-o", folder / "long.csv", "--force").megabytes)
            yield single(f"Peak memory for {counts[-1]:,} frames", peaks[-1], "{:.0f} MB")
        slope = (peaks[1] - peaks[0]) / (counts[1] - counts[0])
        yield single("· extrapolated to ten hours", peaks[1] + slope * (_TEN_HOURS - counts[1]), "{:.0f} MB")


def _small_demo(path: Path) -> Path:
    """Decoding it costs little, so that hindsight's share is at its largest."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 30, width=320, height=240)
        assert isinstance(stream, av.VideoStream)
        for frame in DemoSource((320, 240)):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame.image, "bgr24")))
        container.mux(stream.encode())
    return path


def _as_it_comes(video: Path) -> None:
    source, config = open_source(video), TrackerConfig()
    table = open_file_output(video.with_suffix(".csv"), source, config=config, force=True)
    Pipeline(source, finder_for(source, config), [table]).run()


def _with_hindsight(video: Path) -> None:
    job = Job(video, table=video.with_suffix(".csv"), force=True)
    with job.open_source() as source:
        Run(job, source).run()


def _seconds(run: Callable[[Path], None], video: Path) -> float:
    started = time.process_time()
    run(video)
    return time.process_time() - started
