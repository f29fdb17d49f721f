"""Exports the open file's tracks in the background, on a pipeline of its own."""

import os
import sys
from contextlib import ExitStack
from pathlib import Path
from threading import Event

from aomtrack.files import partial_path
from aomtrack.finders import finder_for
from aomtrack.outputs import open_file_output
from aomtrack.outputs.base import Result
from aomtrack.pipeline import Pipeline
from aomtrack.sources import open_source
from aomtrack_gui.session.jobs import JobRunner
from aomtrack_gui.session.messages import Messages
from aomtrack_gui.session.player import Player
from aomtrack_gui.session.tracker_setup import TrackerSetup
from aomtrack_gui.session.value import Value

_NICENESS = 15  # An export takes every core that it can get, and must not hold up the window.


class Export:
    def __init__(self, jobs: JobRunner, player: Player, setup: TrackerSetup, messages: Messages) -> None:
        self._jobs, self._player, self._setup, self._messages = jobs, player, setup, messages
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
        config = self._setup.config
        self._cancelled.clear()
        self.percent.set(0)
        self.path.set(path)

        def work() -> bool:
            def report_progress(result: Result) -> None:
                if self._cancelled.is_set():
                    pipeline.stop()
                count = source.frame_count or 0
                if count and (percent := 100 * (result.frame.index + 1) // count) != self.percent.value:
                    self._jobs.post(self.percent.set, percent)

            if sys.platform == "linux":
                os.nice(_NICENESS)  # There it lowers only this thread, and the decoder's that it starts.
            with ExitStack() as unless_running:
                source = unless_running.enter_context(open_source(location))
                tracker = finder_for(source, config)
                pipeline = Pipeline(
                    source,
                    tracker,
                    [open_file_output(path, source, config=config, force=True)],
                    on_result=report_progress,
                )
                unless_running.pop_all()
            return pipeline.run()

        def finish(complete: bool) -> None:
            self.path.set(None)
            self._messages.info(
                f"Saved {path}" if complete else f"Export cancelled. What was done is in {partial_path(path)}"
            )

        def fail(message: str) -> None:
            self.path.set(None)
            self._messages.error(message)

        self._jobs.run("export", work, finish, fail)

    def cancel(self) -> None:
        self._cancelled.set()
