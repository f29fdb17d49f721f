"""Exports the open file, or the open folder, in the background."""

import os
import sys
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from threading import Event

from aomtrack.batches.update import BatchUpdate, update_summary
from aomtrack.errors import AomtrackError
from aomtrack.files import check_output, partial_path
from aomtrack.jobs import Job, Run
from aomtrack.outputs import Result
from aomtrack.results.formats import TABLE_FORMATS
from aomtrack.results.refitting import Refitter
from aomtrack_gui.session.calibrator import Calibrator
from aomtrack_gui.session.jobs import JobRunner
from aomtrack_gui.session.messages import Message, Messages, counted, listed
from aomtrack_gui.session.player import Player
from aomtrack_gui.session.review.review import Review, Tracks, misfit_note
from aomtrack_gui.session.sources import Sources
from aomtrack_gui.session.tracker_setup import TrackerSetup
from aomtrack_gui.session.value import Value

_NICENESS = 15  # An export takes every core that it can get, and must not hold up the window.


class Export:
    def __init__(
        self,
        jobs: JobRunner,
        player: Player,
        sources: Sources,
        setup: TrackerSetup,
        calibrator: Calibrator,
        review: Review,
        messages: Messages,
    ) -> None:
        self._jobs, self._player, self._sources, self._setup = jobs, player, sources, setup
        self._calibrator, self._review, self._messages = calibrator, review, messages
        self.path: Value[Path | None] = Value(None)
        """The file or folder being written, if any."""
        self.percent = Value(0)
        self._reported = 0
        self._cancelled = Event()

    @property
    def possible(self) -> bool:
        has_file = self._player.source.value is not None and not self._player.live
        return has_file and self._setup.model.value is not None and self.path.value is None

    def start(self, path: Path, *, blur: bool = False, clear: Collection[str] = ()) -> None:
        """Replaces any file at `path`, so the caller must ask first. `blur` spares those named in `clear`."""
        location, review, opened = self._player.location.value, self._review, self._sources.results
        if location is None or not self.possible:
            return
        config = review.config or self._setup.config
        job = Job(str(location), force=True, config=config, corrections=review.folder)
        job = replace(job, blur=path) if blur else replace(job, table=path)
        tracks = review.tracks if review.tracks and not review.tracks.fault else None
        if opened and not self._sources.standing_by.value:
            tracks = tracks or Tracks(opened.results, Refitter(opened.results, config, job.reopen))
        saved = review.saved and review.saved.copy()

        def work() -> Message:
            def on_result(result: Result) -> None:
                self._report((result.frame.index + 1) / (source.frame_count or 1))
                if self._cancelled.is_set():
                    run.stop()

            if opened:
                check_output(path, inputs=[opened.path], force=True)
            if saved:
                saved.load()  # Another window may have made some.
            people = tracks.corrected(saved.made if saved else []) if tracks else None
            names = people.results.names if people else {}
            spared = frozenset(person for person in names if names[person] in clear)
            with job.open_source() as source:
                run = Run(replace(job, clear=spared), source, on_result, on_drawn=on_result)
                complete = run.run(saved, people)
            if not complete:
                kept = f" What was done is in {partial_path(path)}" if partial_path(path).exists() else ""
                return Message(f"Export cancelled.{kept}")
            self._report(1)
            if run.people and path.suffix.lower() in TABLE_FORMATS:
                update_summary(path, Path(job.input), run.people.results)
            note = misfit_note(run.people) if run.people else ""
            return Message(". ".join(filter(None, [f"Saved {path}", run.blur_note, note])), bool(note))

        self._run(path, work)

    def start_report(self, folder: Path, *, force: bool = False) -> None:
        """On the open video, with its corrections."""
        people, video = self._review.finished, Path(str(self._player.location.value))
        opened = [self._sources.results.path] if self._sources.results else []

        def work() -> Message:
            from aomtrack.findings.report import Report
            from aomtrack.findings.study import Recording

            assert people
            report = Report(folder, [video.stem], inputs=opened, force=force)
            report.add(0, Recording(str(video), people.results.findings(str(video)), video))
            report.finish()
            return Message(report.summary)

        if people and self.path.value is None:
            self._run(folder, work)

    def start_study(self, results: Path, folder: Path, *, force: bool = False) -> None:
        """A report on a folder of results, as they are."""

        def work() -> Message:
            from aomtrack.findings.report import Report
            from aomtrack.findings.study import results_files

            files = results_files([results])
            report = Report(folder, [path.stem for path in files], inputs=list(files), force=force)
            for done in report.add_files(files):
                self._report(done)
                if self._cancelled.is_set():
                    return Message("Report cancelled")
            faults = listed(list(map(str, report.faults)))
            if report.sections or not faults:
                report.finish()
            return Message(
                ". ".join(filter(None, [report.summary * bool(report.sections), faults])), bool(faults)
            )

        if self.path.value is None:
            self._run(folder, work)

    def start_folder(self, results: Path) -> None:
        """Bring the batch in `results` up to date for the open folder's videos, or begin one there."""
        videos, config = self._sources.folder, self._setup.config
        if videos is None or not self.possible:
            return
        try:
            for saved in self._review.unsaved:
                saved.save()
        except AomtrackError as error:
            self._messages.error(f"The folder's export would lack corrections that are not saved: {error}")
            return
        update = BatchUpdate(
            results,
            self._review.folder,
            lambda video: replace(config, calibration=self._calibrator.of_video(video)),
            self._cancelled,
            self._report,
        )

        def work() -> Message:
            outcome = update.run(videos)
            done = "Export cancelled. " * self._cancelled.is_set()
            done += f"Wrote {counted(outcome.written, 'result')} in {results}"
            done += f", and left {outcome.current:,} with nothing new" * bool(outcome.current)
            return Message(
                f"{done}. {listed(outcome.problems)}" if outcome.problems else done, bool(outcome.problems)
            )

        self._run(results, work)

    def cancel(self) -> None:
        self._cancelled.set()

    def _run(self, path: Path, work: Callable[[], Message]) -> None:
        def nicely() -> Message:
            if sys.platform == "linux":
                os.nice(_NICENESS)  # There it lowers only this thread, and the decoder's that it starts.
            return work()

        def finish(message: Message) -> None:
            self.path.set(None)
            (self._messages.error if message.is_error else self._messages.info)(message.text)

        self._cancelled.clear()
        self._reported = 0
        self.percent.set(0)
        self.path.set(path)
        self._jobs.run("export", nicely, finish, lambda fault: finish(Message(fault, is_error=True)))

    def _report(self, share: float) -> None:
        """From the export's thread."""
        if (percent := min(int(100 * share), 100)) != self._reported:
            self._reported = percent
            self._jobs.post(self.percent.set, percent)
