"""Tracks the open video in the background, and shows those tracks in place of the playing tracker's."""

from pathlib import Path

from aomtrack.cores import core_count
from aomtrack.errors import AomtrackError
from aomtrack_gui.session.feed import Feed
from aomtrack_gui.session.jobs import CancellableJob, JobRunner
from aomtrack_gui.session.messages import Messages, counted
from aomtrack_gui.session.player import Player
from aomtrack_gui.session.review.course import Course, Event
from aomtrack_gui.session.review.people import People
from aomtrack_gui.session.review.previews import Previews
from aomtrack_gui.session.review.saved import SavedCorrections, fingerprint
from aomtrack_gui.session.review.tracks import Tracks
from aomtrack_gui.session.review.whole_file import WholeFile
from aomtrack_gui.session.sources import Sources
from aomtrack_gui.session.tracker_setup import TrackerSetup
from aomtrack_gui.session.value import Value, connect_all

PROGRESS_INTERVAL = 0.25
_DECODERS = max(core_count() - 1, 1)  # One core is left for playing.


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
        self._messages, self._folder = messages, folder
        self.whole_file: WholeFile | None = None
        self.people: Value[People | None] = Value(None)
        """None unless a video is open."""
        self.course: Value[Course | None] = Value(None)
        """Of the pinned person, or else of the primary face."""
        self.percent: Value[int | None] = Value(None)
        """None unless it is tracking."""
        self.whole_plots = Value(True)
        self.saved: SavedCorrections | None = None
        self._all_saved: dict[str, SavedCorrections] = {}
        self._job = CancellableJob(jobs)
        connect_all(self._open, player.pipeline)
        connect_all(self._track, setup.model, setup.options)
        connect_all(self._follow, self.people, feed.pinned)

    @property
    def finished(self) -> People | None:
        """The people, once the whole file is tracked."""
        return self.people.value if self.percent.value is None else None

    @property
    def unsaved(self) -> list[SavedCorrections]:
        """Of any recording that was open in this run."""
        return [saved for saved in self._all_saved.values() if saved.unsaved]

    def label(self, face_id: int) -> str:
        return self.people.value.label(face_id) if self.people.value else f"Face {face_id}"

    def cancel(self) -> None:
        self._job = self._job.replace()

    def jump(self, event: Event, forward: bool) -> None:
        course, shown = self.course.value, self._feed.display_frame.value
        if course is None or shown is None:
            return
        starts, now = course.starts_of(event), shown.result.frame.index
        number = int(starts.searchsorted(now, "right") if forward else starts.searchsorted(now) - 1)
        so_far = "" if self.finished else " so far"
        if 0 <= number < len(starts):
            self._player.set_paused(True)
            self._player.seek(int(starts[number]))
            self._messages.info(f"{event.value.capitalize()} {number + 1:,} of {len(starts):,}{so_far}")
        else:
            self._messages.info(f"No {'later' if forward else 'earlier'} {event.value}{so_far}")

    def corrected(self, tracks: Tracks) -> People:
        return People(
            tracks, self.saved.made if self.saved else (), self.whole_file.names if self.whole_file else {}
        )

    def _open(self) -> None:
        self.cancel()
        self.whole_file = self.saved = None
        self.percent.set(None)
        self.people.set(None)
        source, results = self._player.source.value, self._sources.results
        playing = self._player.pipeline.value and not self._sources.standing_by.value
        if not (playing and source and source.paths) or source.live or source.stills:
            return
        path = results.path if results else source.paths[0]
        try:
            key = fingerprint(path)
            saved = SavedCorrections(self._folder / f"{key}.json", path.name)
            self.saved = self._all_saved.setdefault(key, saved)
            self.saved.load()
        except OSError as error:
            self._messages.error(f"cannot read {path}: {error.strerror}")
        except AomtrackError as error:
            self._messages.error(str(error))
        self._track()

    def _track(self) -> None:
        location, processor = self._player.location.value, self._feed.processor
        if self.saved is None or location is None or processor is None or self._setup.model.value is None:
            return
        whole_file = WholeFile(location, self._setup.config, self._sources.results)
        if whole_file == self.whole_file:
            return
        self.cancel()
        self.whole_file, tracks, job = whole_file, Tracks(Previews(self._player.frame_count)), self._job

        def show_progress() -> None:
            if self.percent.value is not None:
                self.percent.set(min(100 * tracks.frame_count // max(self._player.frame_count, 1), 99))
                self.people.set(People(tracks, (), whole_file.names))
                job.later(PROGRESS_INTERVAL, show_progress)

        self.percent.set(0)
        show_progress()
        job.run(
            "review",
            lambda: whole_file.fill(tracks, job.cancelled, _DECODERS),
            lambda _: self._finish(tracks, ""),
            lambda fault: self._finish(tracks, fault),
        )

    def _finish(self, tracks: Tracks, fault: str) -> None:
        people, results = self.corrected(tracks), self._sources.results
        self.people.set(people)
        self.percent.set(None)
        if fault:
            self._messages.error(fault)
        elif results and len(results.frames) and results.frames[-1] >= tracks.frame_count:
            self._messages.error(f"{results.path.name} has more frames than this video. Is it the right one?")
        elif people.unmatched:
            self._messages.error(unmatched_note(people))
        elif tracks.is_full:
            self._messages.info(
                "Too many faces to hold: later points on screen differ slightly from the export's"
            )
        elif self.saved and self.saved.made:
            self._messages.info(f"Restored {counted(len(self.saved.made), 'correction')}")

    def _follow(self) -> None:
        people, processor = self.people.value, self._feed.processor
        self.course.set(Course(people, self._feed.pinned.value, self._player.frame_count) if people else None)
        if processor and people:
            processor.review(people)


def unmatched_note(people: People) -> str:
    first = next(iter(people.unmatched.values()))
    return f"{counted(len(people.unmatched), 'correction')} kept but not applied with these settings: {first}"
