"""One input, its outputs and its options: what the command runs and the window exports."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import aomtrack
from aomtrack.config import TrackerConfig
from aomtrack.files import check_output, fit_name, partial_path
from aomtrack.finders import FaceFinder, finder_for
from aomtrack.outputs import (
    BLURRED_LISTING,
    Output,
    OutputError,
    Result,
    check_blurring,
    open_result_file,
    output_to,
)
from aomtrack.outputs.base import FileOutput
from aomtrack.outputs.streams import StreamRequest
from aomtrack.outputs.tables import Draft, Table, TableOutput, TextTable, layout_for
from aomtrack.pipeline import FLAT_OUT, Pipeline
from aomtrack.recordings import RecordingTracker, is_recording, replay
from aomtrack.results.formats import TABLE_FORMATS, text_format
from aomtrack.results.people import People
from aomtrack.results.provenance import ResultFile
from aomtrack.results.refitting import Refitter
from aomtrack.results.store import Corrections
from aomtrack.results.table import Results
from aomtrack.sources import Source, Status, open_source

if TYPE_CHECKING:
    from aomtrack.outputs.blurring.cover import Check

CHECKS = ".check.tsv"


@dataclass(frozen=True)
class Job:
    input: str | Path
    table: Path | None = None
    video: Path | None = None
    record: Path | None = None
    crops: Path | None = None
    """The listing in their folder."""
    blur: Path | None = None
    """A video or a photo, or for photos the listing in their folder."""
    clear: frozenset[int] = frozenset()
    """The ids of the people who are not blurred."""
    print_as: str | None = None
    """The format of standard output, if results go there."""
    streams: tuple[StreamRequest, ...] = ()
    force: bool = False
    stale: frozenset[Path] = frozenset()
    """Our own out-of-date results, which are replaced without `force`."""
    sub_folders: bool = False
    """Whether a folder of photos includes those of its sub-folders."""
    resolution: tuple[int, int] | None = None
    fps: float | None = None
    """Asked of a camera. It makes photos the frames of a video."""
    threads: int = 0
    config: TrackerConfig = field(default_factory=TrackerConfig)
    corrections: Path | None = None
    """The folder where recordings' corrections are kept. With none, they are left out."""

    @property
    def files(self) -> list[Path]:
        files = [path for path in (self.table, self.video, self.crops, self.blur) if path]
        if self.record:
            from aomtrack.outputs.recording import recording_paths

            files += recording_paths(self.record)
        return files

    @property
    def checks(self) -> Path:
        """The list of what a person should check in a blurred video."""
        assert self.blur
        return self.blur.with_name(fit_name(self.blur.name, CHECKS))

    def partial_note(self) -> str:
        """A sentence on what an unfinished run has left, or nothing."""
        partials = list(filter(os.path.isfile, (str(partial_path(path)) for path in self.files)))
        return f" What was tracked is in {' and '.join(partials)}." if partials else ""

    def reopen(self) -> Source:
        if self.sub_folders:
            from aomtrack.sources.images import ImageSource

            return ImageSource(Path(self.input), deep=True)
        return open_source(
            self.input, resolution=self.resolution, fps=self.fps, frame_rate=self.fps, threads=self.threads
        )

    def open_source(self) -> Source:
        """Also checks the outputs, so that a mistake shows before anything slow is done."""
        source = self.reopen()
        try:
            if len({os.path.realpath(path) for path in self.files}) < len(self.files):
                raise OutputError("two outputs have the same name")
            if self.blur:
                check_blurring(self.blur, source)
            own = [
                Path(each)
                for each in (self.config.model, self.config.detector)
                if isinstance(each, str | Path)
            ]
            for path in self.files:
                check_output(path, inputs=[*source.paths, *own], force=self.may_replace(path))
        except OutputError:
            source.close()
            raise
        return source

    def may_replace(self, path: Path) -> bool:
        return self.force or path in self.stale


class Run:
    """A job on its opened source. `on_result` gets each frame when tracked, and `on_drawn` when drawn.

    A recording's files wait for its end. Everything else is written as it goes.
    """

    def __init__(
        self,
        job: Job,
        source: Source,
        on_result: Callable[[Result], object] = lambda result: None,
        on_status: Callable[[Status], object] = lambda status: None,
        on_drawn: Callable[[Result], object] = lambda result: None,
    ) -> None:
        self._job, self._source = job, source
        self._on_result, self._on_status, self._on_drawn = on_result, on_status, on_drawn
        self._stopped, self._stop_step = False, lambda: None
        self.people: People | None = None
        """Who is in a recording's files, once it has been tracked."""
        self.checks: list[Check] | None = None
        """The spans to check, once a video has been blurred."""

    @property
    def blur_note(self) -> str:
        """What to tell the user once the blurring is done. Empty if there was none."""
        if not (path := self._job.blur):
            return ""
        if self.checks is None:
            listed = f": {path} marks the likeliest misses" * (path.name == BLURRED_LISTING)
            return f"Look at each blurred photo before you share it{listed}"
        spans = (
            f", above all the {len(self.checks):,} span{'s' * (len(self.checks) != 1)} in {self._job.checks}"
        )
        none = "No face was tracked. " * (self.people is not None and not len(self.people.tracks.faces))
        return f"{none}Watch {path} before you share it{spans * bool(self.checks)}"

    def stop(self) -> None:
        """Safe from any thread, and in a signal handler."""
        self._stopped = True
        self._stop_step()

    def run(self, corrections: Corrections | None = None, people: People | None = None) -> bool:
        """Returns whether the outputs are complete.

        `corrections` are used in place of those in the job's folder. Given `people`, nothing is tracked.
        """
        job, source = self._job, self._source
        if not (is_recording(source) and job.files):
            return self._run_directly()
        if corrections is None and job.corrections and source.paths:
            corrections = Corrections.of(source, job.corrections, job.files)
        with ExitStack() as locks:
            files, drafts = [], {}
            for path in job.files:
                files.append(file := open_result_file(path, source, job.config, job.may_replace(path)))
                locks.callback(file.release)
                if path.suffix.lower() in TABLE_FORMATS:
                    drafts[file] = Draft(file, layout_for(source))
                    locks.callback(drafts[file].release)
            if people is None:
                return self._track_and_write(files, drafts, corrections)
            return self._write(people, files, drafts, complete=True)

    def _run_directly(self) -> bool:
        finder = finder_for(self._source, self._job.config)
        outputs = self._opened(self._streams(), self._printing(finder), self._file_outputs())
        speed = 1.0 if any(output.is_stream for output in outputs) else FLAT_OUT
        pipeline = Pipeline(
            self._source, finder, outputs, speed=speed, on_result=self._on_result, on_status=self._on_status
        )
        self._begin(pipeline.stop)
        return pipeline.run()

    def _track_and_write(
        self, files: list[ResultFile], drafts: dict[ResultFile, Draft], corrections: Corrections | None
    ) -> bool:
        job = self._job
        tracker = RecordingTracker(
            self._source,
            job.config,
            job.reopen,
            drafts=[*drafts.values(), *self._printed()],
            outputs=self._opened(self._streams()),
            on_result=self._on_result,
            scratch=files[0].target.parent,
        )
        self._begin(tracker.stop)
        tracks = tracker.run()
        if corrections:
            corrections.load()  # Hours may have passed.
        people = People(
            tracks, corrections.made if corrections else (), Refitter(tracks, job.config, job.reopen)
        )
        if corrections and tracker.complete:
            corrections.keep_converted(people.converted)
        complete = self._write(people, files, drafts, tracker.complete)
        if tracker.fault:
            raise tracker.fault
        return complete

    def _write(
        self,
        people: People,
        files: list[ResultFile],
        drafts: dict[ResultFile, Draft],
        complete: bool,
    ) -> bool:
        self.people, results = people, people.results
        for file in files:
            file.describe = lambda: results.provenance
        for draft in drafts.values():
            draft.replace_with(results, complete)
        if not (drawn := {file.path: file for file in files if file not in drafts}):
            return complete
        if self._stopped:
            return False
        if not self._job.blur:
            return self._replay(results, drawn.values())
        blurred = drawn.pop(self._job.blur)
        return self._blur(people, blurred, drawn.values())

    def _replay(self, results: Results, files: Iterable[ResultFile], *others: Output) -> bool:
        with self._job.reopen() as source:
            outputs = self._opened(iter(others), (self._output_to(file, source) for file in files))
            pipeline = replay(results, source, self._job.config, outputs, self._on_drawn)
            self._begin(pipeline.stop)
            return pipeline.run()

    def _blur(self, people: People, file: ResultFile, others: Iterable[ResultFile]) -> bool:
        """One pass looks for doubtful faces while the `others` are drawn, and the next blurs."""
        from aomtrack.outputs.blurring import files as blurring
        from aomtrack.outputs.blurring.cover import Cover

        job, rate, everyone = self._job, self._source.frame_rate, None
        config, is_from_a_file = blurring.unlimited(job.config), people.tracks.maker is None
        if config != job.config or is_from_a_file:  # Anyone may have been deleted from a file.
            with job.reopen() as source:
                tracker = RecordingTracker(
                    source, config, job.reopen, on_result=self._on_drawn, scratch=file.target.parent
                )
                self._begin(tracker.stop)
                everyone = tracker.run()
        survey = blurring.Survey(people.results if everyone is None else everyone, job.config, rate)
        if self._stopped or not self._replay(people.results, others, survey):
            return False
        cover = Cover(people, job.clear, survey.sightings, rate, everyone)
        file.describe = lambda: blurring.nameless(people.results.provenance, job.clear)
        if not self._replay(people.results, (), blurring.blurred_video(file, self._source, cover)):
            return False
        blurring.write_checks(job.checks, cover.checks, self._source)
        self.checks = cover.checks
        return True

    def _output_to(self, file: ResultFile, source: Source) -> Output:
        job = self._job
        if file.path == job.crops:
            from aomtrack.outputs.crops import CropsOutput

            return FileOutput(file, lambda file: CropsOutput(file, source))
        if file.path == job.blur:
            from aomtrack.outputs.blurring.files import blurred_stills

            return FileOutput(file, lambda file: blurred_stills(file, source, job.config))
        return output_to(file, source)

    def _begin(self, stop: Callable[[], None]) -> None:
        self._stop_step = stop
        if self._stopped:
            stop()

    @staticmethod
    def _opened(*groups: Iterator[Output]) -> list[Output]:
        """All of them, or none if one cannot be opened."""
        outputs = []
        with ExitStack() as undo:
            for group in groups:
                for output in group:
                    undo.callback(output.close, False)
                    outputs.append(output)
            undo.pop_all()
        return outputs

    def _streams(self) -> Iterator[Output]:
        return (stream.open() for stream in self._job.streams)

    def _printed(self) -> list[Table]:
        suffix, layout = f".{self._job.print_as}", layout_for(self._source)
        return [TextTable(None, text_format(suffix, layout))] if self._job.print_as else []

    def _printing(self, finder: FaceFinder) -> Iterator[Output]:
        from aomtrack.outputs.hindsight import HindsightOutput  # These import Numba.
        from aomtrack.results.hindsight import Hindsight

        for table in self._printed():
            if is_recording(self._source) and isinstance(finder, aomtrack.Tracker):
                yield HindsightOutput(Hindsight(finder, self._job.reopen), table)
            else:
                yield TableOutput(table)

    def _file_outputs(self) -> Iterator[Output]:
        job = self._job
        for path in filter(None, (job.table, job.video, job.crops, job.blur)):
            yield self._output_to(
                open_result_file(path, self._source, job.config, job.may_replace(path)), self._source
            )
        if job.record:
            from aomtrack.outputs.recording import Recording

            yield Recording(job.record, config=job.config, force=job.force)
