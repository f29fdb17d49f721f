"""Running one job in the terminal: progress, Ctrl-C, and the figures at the end."""

import signal
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import typer

from aomtrack.batches.summary import SUMMARY, Figures
from aomtrack.config import TrackerConfig
from aomtrack.errors import AomtrackError
from aomtrack.jobs import CHECKS, Job, Run
from aomtrack.limits import MAX_FACES
from aomtrack.outputs import LABEL_FORMATS, LISTINGS, TABLE_FORMATS, Result
from aomtrack.outputs.lines import PipeClosed
from aomtrack.results.provenance import SIDECAR, read_provenance
from aomtrack.sources import Skipped, Source, State, Status
from aomtrack_cli.console import prepare_kernels, progress_bar, say

INTERRUPTED = 130
PROGRESS_INTERVAL = 0.2
MAX_NAMED = 10
"""More skipped files of one type in one folder are named by a pattern."""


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


class Progress:
    """Counts results, and now and then reports the share done, which is None for a live source.

    The first time that faces are left out, it tells `notify`.
    """

    def __init__(
        self,
        source: Source,
        config: TrackerConfig,
        report: Callable[[float | None], object],
        notify: Callable[[str], object],
    ) -> None:
        self._source, self._max_faces, self._report, self._notify = source, config.max_faces, report, notify
        self._left_out = False
        self.frames = self.with_face = self.drawn = 0
        self._fit_time = self._next_report = self._started = 0.0

    def add(self, result: Result) -> None:
        if self.frames:  # The first frame also loads the kernels.
            self._fit_time += result.fit_time
        else:
            self._started = time.perf_counter()
        self.frames += 1
        self.with_face += bool(result.faces)
        if result.left_out and not self._left_out:
            self._left_out = True
            self._notify(f"{self._source.name}: {_left_out_message(self._max_faces)}")
        self._report_at(result)

    def add_drawn(self, result: Result) -> None:
        self.drawn = result.frame.index + 1
        self._report_at(result)

    def _report_at(self, result: Result) -> None:
        if (now := time.perf_counter()) >= self._next_report:
            self._next_report = now + PROGRESS_INTERVAL
            count = self._source.frame_count
            self._report((result.frame.index + 1) / count if count else None)

    @property
    def step(self) -> str:
        return f"{self.drawn:,} frames drawn" if self.drawn else f"{self.frames:,} frames"

    def __str__(self) -> str:
        unit = "image" if self._source.stills else "frame"
        text = f"{self.frames:,} {unit}{'s' * (self.frames != 1)}, {self.with_face:,} with a face"
        if (timed := self.frames - 1) < 1:
            return text
        rate = timed / (time.perf_counter() - self._started)
        return f"{text}; {rate:,.0f} {unit}s a second, {1000 * self._fit_time / timed:.2f} ms a fit"


def _left_out_message(max_faces: int) -> str:
    tracked = "the largest is" if max_faces == 1 else f"the largest {max_faces} are"
    limit = "That is the most that --max-faces allows."
    if max_faces < MAX_FACES:
        limit = f"--max-faces raises the limit, up to {MAX_FACES}."
    return f"some faces were left out, as only {tracked} tracked. {limit}"


def correction_notes(name: str, run: Run) -> list[str]:
    if not (run.people and (count := len(run.people.results.corrections))):
        return []
    applied = count - len(run.people.refused)
    return [
        f"{name}: applied {applied} correction{'s' * (applied != 1)} from the window."
        " --no-corrections leaves them out.",
        *(f"{name}: a correction no longer fits. {note}." for note in run.people.misfit_notes),
    ]


def say_skipped(skipped: Iterable[Skipped]) -> None:
    """Name what is in the input folders and is not tracked, except our own results."""
    groups = defaultdict(list)
    for path, reason in skipped:
        is_result = path.suffix in TABLE_FORMATS | LABEL_FORMATS and read_provenance(path)
        if not (is_result or path.name.endswith((SIDECAR, CHECKS)) or path.name in (SUMMARY, *LISTINGS)):
            groups[path.parent / f"*{path.suffix}", reason].append(path)
    for (pattern, reason), paths in groups.items():
        if len(paths) > MAX_NAMED and paths[0].suffix:
            say(f"Skipped {len(paths):,} files {pattern} ({reason})")
        else:
            for path in paths:
                say(f"Skipped {path} ({reason})")


def run_in_terminal(job: Job, on_result: Callable[[Result], object] = lambda result: None) -> None:
    with job.open_source() as source:
        say_skipped(source.skipped)
        prepare_kernels()
        with progress_bar(source.name) as report:
            progress = Progress(
                source,
                job.config,
                lambda done: report(f"{source.name}: {progress.step}", done),
                say,
            )

            def on_status(status: Status) -> None:
                if source.live and (progress.frames or status.state == State.RUNNING):
                    say(status.message or f"Tracking {source.name}. Press Ctrl-C to finish.")

            def on_each(result: Result) -> None:
                progress.add(result)
                on_result(result)

            run = Run(job, source, on_each, on_status, progress.add_drawn)
            try:
                with stopping_on_signal(run.stop):
                    complete = run.run()
            except PipeClosed:
                raise typer.Exit(1) from None
            except AomtrackError as error:
                kept = job.partial_note() if progress.frames else ""
                raise AomtrackError(f"{error}.{kept}" if kept else str(error)) from error
    if run.people:  # Hindsight and corrections have added faces to the files, and taken some away.
        progress.with_face = Figures.of(run.people.results).with_face
    say(f"{source.name}: {progress}.")
    if not complete:
        say(f"Stopped early.{job.partial_note()}")
        raise typer.Exit(INTERRUPTED)
    for note in correction_notes(source.name, run):
        say(note)
    for path in job.files:
        say(f"Wrote {path.parent if path.name in LISTINGS else path}")
    if run.blur_note:
        say(f"{run.blur_note}.")
