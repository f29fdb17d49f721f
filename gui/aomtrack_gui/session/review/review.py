"""Tracks the open video in the background, and shows those tracks in place of the playing tracker's."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from aomtrack.config import TrackerConfig
from aomtrack.cores import core_count
from aomtrack.errors import AomtrackError
from aomtrack.outputs.base import Result
from aomtrack.pipeline import Pipeline
from aomtrack.recordings import RecordingTracker, is_recording
from aomtrack.results.corrections import Correction, corrections_from
from aomtrack.results.people import People
from aomtrack.results.provenance import config_in
from aomtrack.results.refitting import Refitter
from aomtrack.results.store import Corrections
from aomtrack.results.table import Results
from aomtrack.sources import Source, open_source
from aomtrack_gui.session.feed import Feed
from aomtrack_gui.session.jobs import CancellableJob, JobRunner, ignore
from aomtrack_gui.session.messages import Messages, counted
from aomtrack_gui.session.player import Player
from aomtrack_gui.session.review.course import Course, Event
from aomtrack_gui.session.review.events import Events, events_of
from aomtrack_gui.session.review.previews import Previews
from aomtrack_gui.session.review.stored import Stored
from aomtrack_gui.session.sources import Sources
from aomtrack_gui.session.tracker_setup import TrackerSetup
from aomtrack_gui.session.value import Value, connect_all

PROGRESS_INTERVAL = 0.25
_MISFITS_TOLD = 3
_DECODERS = max(core_count() - 1, 1)  # One core is left for playing.


class Tracks(NamedTuple):
    """A whole recording before its corrections."""

    results: Results
    refitter: Refitter
    fault: str = ""
    """If the video is damaged, so that they end early."""

    def corrected(self, corrections: list[Correction]) -> People:
        """A refit that is new to these tracks has to read the video."""
        return People(self.results, corrections, self.refitter)


class Review:
    """`folder` is where corrections are kept."""

    def __init__(
        self,
        jobs: JobRunner,
        player: Player,
        sources: Sources,
        setup: TrackerSetup,
        feed: Feed,
        messages: Messages,
        folder: Path,
    ) -> None:
        self._player, self._sources, self._setup, self._feed = player, sources, setup, feed
        self._messages, self.folder = messages, folder
        self.config: TrackerConfig | None = None
        """That of the tracks: the window's, or the one that made an open results file."""
        self.tracks: Tracks | None = None
        """Once they are whole."""
        self._previews = Previews(0)
        self.people: Value[People | None] = Value(None)
        """None unless a video is open."""
        self.events: Value[Events | None] = Value(None)
        """Of `people`, a moment after they are finished."""
        self._events_job = CancellableJob(jobs)
        self.course: Value[Course | None] = Value(None)
        """Of the pinned person, or else of the primary face."""
        self.percent: Value[int | None] = Value(None)
        """None unless it is tracking."""
        self.whole_plots = Value(True)
        self.saved: Corrections | None = None
        self._all_saved: dict[Path, Corrections] = {}
        self.job = CancellableJob(jobs)
        connect_all(self._open, player.pipeline)
        connect_all(self._track, setup.model, setup.options)
        connect_all(self._find_events, self.people, self.percent)
        connect_all(self._follow, self.people, feed.pinned)

    @property
    def finished(self) -> People | None:
        """The people, once the whole file is tracked."""
        return self.people.value if self.percent.value is None else None

    @property
    def unsaved(self) -> list[Corrections]:
        """Of any recording that was open in this run."""
        return [saved for saved in self._all_saved.values() if saved.unsaved]

    def label(self, face_id: int) -> str:
        return self.people.value.label(face_id) if self.people.value else f"Face {face_id}"

    def cancel(self) -> None:
        self.job = self.job.replace()

    def jump(self, event: Event, forward: bool) -> None:
        course, shown = self.course.value, self._feed.display_frame.value
        if course is None or shown is None:
            return
        starts, now = course.starts_of(event, self.events.value), shown.result.frame.index
        number = int(starts.searchsorted(now, "right") if forward else starts.searchsorted(now) - 1)
        so_far = "" if self.finished else " so far"
        if 0 <= number < len(starts):
            self._player.set_paused(True)
            self._player.seek(int(starts[number]))
            self._messages.info(f"{event.value.capitalize()} {number + 1:,} of {len(starts):,}{so_far}")
        else:
            self._messages.info(f"No {'later' if forward else 'earlier'} {event.value}{so_far}")

    def _open(self) -> None:
        self.cancel()
        self.config = self.tracks = self.saved = None
        self.percent.set(None)
        self.people.set(None)
        source, opened = self._player.source.value, self._sources.results
        playing = self._player.pipeline.value and not self._sources.standing_by.value
        if not (playing and source and source.paths and is_recording(source)):
            return
        try:
            saved = Corrections.of(source, self.folder, [opened.path] if opened else [])
            earlier = self._all_saved.get(saved.path)
            self.saved = self._all_saved[saved.path] = earlier if earlier and earlier.unsaved else saved
            if opened:
                self.saved.adopt(corrections_from(opened.results.provenance))
        except (AomtrackError, ValueError) as error:
            self._messages.error(str(error))
        self._track()

    def _track(self) -> None:
        location, opened, config = self._player.location.value, self._sources.results, self._setup.config
        if self.saved is None or location is None or not self._feed.processor or not self._setup.model.value:
            return
        if self.config and (opened or config == self.config):
            return
        self.cancel()
        self.config, self.tracks, self._previews = config, None, Previews(self._player.frame_count)
        self.percent.set(0)
        self.people.set(None)
        reopen = partial(open_source, location, threads=_DECODERS)
        if opened:
            self._show_results(opened.results, config, reopen)
        else:
            self._track_video(config, reopen)

    def _track_video(self, config: TrackerConfig, reopen: Callable[[], Source]) -> None:
        job, previews = self.job, self._previews

        def work() -> Tracks:
            def on_result(result: Result) -> None:
                previews.add(result.frame)
                if job.cancelled.is_set():
                    tracker.stop()

            with reopen() as source:
                tracker = RecordingTracker(source, config, reopen, on_result=on_result)
                job.post(show_progress, tracker)
                results = tracker.run()
            return Tracks(results, Refitter(results, config, reopen), str(tracker.fault or ""))

        def show_progress(tracker: RecordingTracker) -> None:
            if self.percent.value is not None:
                so_far = tracker.so_far()
                self.percent.set(min(100 * so_far.frame_count // max(self._player.frame_count, 1), 99))
                self.people.set(People(so_far))
                job.later(PROGRESS_INTERVAL, partial(show_progress, tracker))

        job.run("review", work, self._correct, self._fail)

    def _show_results(self, results: Results, config: TrackerConfig, reopen: Callable[[], Source]) -> None:
        job, previews = self.job, self._previews
        try:
            self.config = config = config_in(results.provenance, config)
        except AomtrackError as error:
            self._messages.error(str(error))

        def make_previews() -> None:
            def on_result(result: Result) -> None:
                previews.add(result.frame)
                if job.cancelled.is_set() or not previews.byte_count:
                    pipeline.stop()

            (pipeline := Pipeline(reopen(), None, on_result=on_result)).run()

        job.run("previews", make_previews, ignore, ignore)
        self._correct(Tracks(results, Refitter(results, config, reopen)))

    def _correct(self, tracks: Tracks) -> None:
        made = self.saved.made if self.saved else []
        self.job.run("review", lambda: tracks.corrected(made), partial(self._finish, tracks), self._fail)

    def _finish(self, tracks: Tracks, people: People) -> None:
        self.tracks = tracks
        self.people.set(people)
        self.percent.set(None)
        if self.saved and not tracks.fault:
            self.saved.keep_converted(people.converted)
        if fault := tracks.fault or misfit_note(people):
            self._messages.error(fault)
        elif self.saved and self.saved.made:
            self._messages.info(f"Restored {counted(len(self.saved.made), 'correction')}")

    def _fail(self, fault: str) -> None:
        self.people.set(None)
        self.percent.set(None)
        self._messages.error(fault)

    def _find_events(self) -> None:
        self._events_job = self._events_job.replace()
        self.events.set(None)
        if people := self.finished:
            self._events_job.run("events", partial(events_of, people.results), self.events.set, ignore)

    def _follow(self) -> None:
        people, processor = self.people.value, self._feed.processor
        self.course.set(Course(people, self._feed.pinned.value, self._player.frame_count) if people else None)
        if processor and people and self.config:
            processor.review(Stored(people, self.config, self._previews, self.tracks is not None))


def misfit_note(people: People) -> str:
    """Empty if every correction fits."""
    if not (notes := people.misfit_notes):
        return ""
    told = ". ".join(notes[:_MISFITS_TOLD])
    return f"{counted(len(notes), 'correction')} no longer {'fit' if notes[1:] else 'fits'}. {told}"
