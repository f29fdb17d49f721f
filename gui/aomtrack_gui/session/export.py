"""Exports the open file's tracks in the background, on a pipeline of its own."""

import os
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Event

from aomtrack.files import check_output, partial_path
from aomtrack.outputs import Output, open_file_output
from aomtrack.sources import Source, SourceError
from aomtrack_gui.session.jobs import JobRunner
from aomtrack_gui.session.messages import Messages
from aomtrack_gui.session.player import Player
from aomtrack_gui.session.review.people import Corrected, People
from aomtrack_gui.session.review.review import Review, unmatched_note
from aomtrack_gui.session.review.saved import as_records
from aomtrack_gui.session.review.tracks import Tracks
from aomtrack_gui.session.review.whole_file import WholeFile
from aomtrack_gui.session.tracker_setup import TrackerSetup
from aomtrack_gui.session.value import Value

_NICENESS = 15  # An export takes every core that it can get, and must not hold up the window.


class Export:
    def __init__(
        self, jobs: JobRunner, player: Player, setup: TrackerSetup, review: Review, messages: Messages
    ) -> None:
        self._jobs, self._player, self._setup, self._messages = jobs, player, setup, messages
        self._review = review
        self.path: Value[Path | None] = Value(None)
        """The file being written, if any."""
        self.percent = Value(0)
        self._cancelled = Event()

    @property
    def possible(self) -> bool:
        has_file = self._player.source.value is not None and not self._player.live
        return has_file and self._setup.model.value is not None and self.path.value is None

    def start(self, path: Path) -> None:
        """Replaces any file at `path`, so the caller must ask first."""
        location = self._player.location.value
        if location is None or not self.possible:
            return
        review = self._review
        whole_file, reviewed = review.whole_file or WholeFile(location, self._setup.config), review.finished
        corrections = list(review.saved.made) if review.saved else []
        self._cancelled.clear()
        self.percent.set(0)
        self.path.set(path)

        def work() -> tuple[bool, People | None]:
            if sys.platform == "linux":
                os.nice(_NICENESS)  # There it lowers only this thread, and the decoder's that it starts.
            people = reviewed
            if people is None and (corrections or whole_file.results):
                # A correction can reach any frame, so all must be tracked before one is written.
                with suppress(SourceError):  # The second pass meets it again.
                    whole_file.fill(tracks := Tracks(), self._cancelled)
                people = People(tracks, corrections, whole_file.names)
                if self._cancelled.is_set():
                    return False, None

            def open_output(source: Source) -> Output:
                output = open_file_output(
                    path,
                    source,
                    config=None if whole_file.results else whole_file.config,
                    force=True,
                    names=people.names if people else None,
                    corrections=as_records(corrections),
                )
                return Corrected(output, people) if people and corrections else output

            if whole_file.results:
                check_output(path, inputs=[whole_file.results.path], force=True)
            report = partial(self._jobs.post, self.percent.set)
            return whole_file.run(open_output, self._cancelled, report), people

        def finish(outcome: tuple[bool, People | None]) -> None:
            complete, people = outcome
            self.path.set(None)
            if not complete:
                kept = f" What was done is in {partial_path(path)}" if partial_path(path).exists() else ""
                self._messages.info(f"Export cancelled.{kept}")
            elif people and people.unmatched:
                self._messages.error(f"Saved {path}. {unmatched_note(people)}")
            else:
                self._messages.info(f"Saved {path}")

        def fail(message: str) -> None:
            self.path.set(None)
            self._messages.error(message)

        self._jobs.run("export", work, finish, fail)

    def cancel(self) -> None:
        self._cancelled.set()
