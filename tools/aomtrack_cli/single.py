"""Running one job in the terminal: progress, Ctrl-C, and the figures at the end."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer

from aomtrack.errors import AomtrackError
from aomtrack.outputs import Result
from aomtrack.outputs.lines import ReaderGone
from aomtrack.sources import Source, State, Status
from aomtrack_cli.console import prepare_kernels, progress_bar, say
from aomtrack_cli.job import Job

INTERRUPTED = 130
PROGRESS_INTERVAL = 0.2


@contextmanager
def stopping_on_signal(stop: Callable[[], object]) -> Iterator[None]:
    """The first Ctrl-C or request to terminate ends the work tidily, and a second ends it at once."""
    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def handle(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        stop()

    for number in before:
        signal.signal(number, handle)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class Tally:
    """Counts results, and now and then reports the share done, which is None for a live source."""

    def __init__(self, source: Source, report: Callable[[float | None], object]) -> None:
        self._source, self._report = source, report
        self.frames = self.with_face = 0
        self._fit_time = self._next_report = self._started = 0.0

    def add(self, result: Result) -> None:
        now = time.perf_counter()
        if self.frames:  # The first frame also loads the kernels.
            self._fit_time += result.fit_time
        else:
            self._started = now
        self.frames += 1
        self.with_face += bool(result.faces)
        if now >= self._next_report:
            self._next_report = now + PROGRESS_INTERVAL
            count = self._source.frame_count
            self._report((result.frame.index + 1) / count if count else None)

    def __str__(self) -> str:
        unit = "image" if self._source.stills else "frame"
        text = f"{self.frames:,} {unit}{'s' * (self.frames != 1)}, {self.with_face:,} with a face"
        if (timed := self.frames - 1) < 1:
            return text
        rate = timed / (time.perf_counter() - self._started)
        return f"{text}; {rate:,.0f} {unit}s a second, {1000 * self._fit_time / timed:.2f} ms a fit"


def run_in_terminal(job: Job, on_result: Callable[[Result], object] = lambda result: None) -> None:
    with job.open_source() as source:
        prepare_kernels()
        with progress_bar(source.name) as report:
            tally = Tally(source, lambda done: report(f"{source.name}: {tally.frames:,} frames", done))

            def on_status(status: Status) -> None:
                if source.live and (tally.frames or status.state == State.RUNNING):
                    say(status.message or f"Tracking {source.name}. Press Ctrl-C to finish.")

            def on_each(result: Result) -> None:
                tally.add(result)
                on_result(result)

            pipeline = job.pipeline(source, on_each, on_status)
            try:
                with stopping_on_signal(pipeline.stop):
                    complete = pipeline.run()
            except ReaderGone:
                raise typer.Exit(1) from None
            except AomtrackError as error:
                kept = job.kept() if tally.frames else ""
                raise AomtrackError(f"{error}.{kept}" if kept else str(error)) from error
    say(f"{source.name}: {tally}.")
    if not complete:
        say(f"Stopped early.{job.kept()}")
        raise typer.Exit(INTERRUPTED)
    for path in job.files:
        say(f"Wrote {path}")
