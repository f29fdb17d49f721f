"""Recordings and snapshots. They go to a folder under names of their own, so that no dialog is needed."""

import itertools
import os
import time
from pathlib import Path

import cv2
import platformdirs

from aomtrack.config import TrackerConfig
from aomtrack.files import partial_path, safe_output
from aomtrack.outputs.base import Output, Result
from aomtrack_gui.session.images import Image
from aomtrack_gui.session.jobs import JobRunner
from aomtrack_gui.session.messages import Messages
from aomtrack_gui.session.player import Player
from aomtrack_gui.session.settings import Settings
from aomtrack_gui.session.tracker_setup import TrackerSetup
from aomtrack_gui.session.value import Value


class _LazyRecording(Output):
    """A recording that opens its files on the pipeline's thread, and says when they are whole."""

    def __init__(self, path: Path, config: TrackerConfig, jobs: JobRunner, messages: Messages) -> None:
        self._path, self._config, self._jobs, self._messages = path, config, jobs, messages
        self._recording: Output | None = None
        self.closed = False

    def write(self, result: Result) -> None:
        if self._recording is None:
            from aomtrack.outputs.recording import Recording  # Brings in PyAV.

            self._recording = Recording(self._path, config=self._config)
        self._recording.write(result)

    def close(self, complete: bool = True) -> None:
        try:
            if self._recording:
                self._recording.close(complete)
        finally:
            self.closed = True
        if complete:
            news = f"Saved {self._path}, and its CSV" if self._recording else "No frame came to be recorded"
            self._jobs.post(self._messages.info, news)


class Recorder:
    def __init__(
        self, jobs: JobRunner, settings: Settings, player: Player, setup: TrackerSetup, messages: Messages
    ) -> None:
        self._setup = setup
        self._jobs, self._settings, self._player, self._messages = jobs, settings, player, messages
        self.recording = Value(False)
        self.started_at = 0.0
        self._current: _LazyRecording | None = None
        self._unfinished: list[_LazyRecording] = []
        self._named: set[Path] = set()
        player.pipeline.connect(self._on_stopped)  # A pipeline closes its outputs as it ends.
        player.output_failed.connect(lambda output: self._on_stopped() if output is self._current else None)

    @property
    def possible(self) -> bool:
        return self._player.live and self._player.pipeline.value is not None

    @property
    def writing(self) -> bool:
        """Whether any recording is unfinished, which it is for a moment after it is stopped."""
        return any(not each.closed for each in self._unfinished)

    def set_recording(self, recording: bool) -> None:
        pipeline = self._player.pipeline.value
        if pipeline and self._current and not recording:
            pipeline.remove_output(self._current)
            self._on_stopped()
        elif pipeline and self.possible and recording and not self._current:
            path = self._unused_path(platformdirs.user_videos_path(), ".mp4", ".csv")
            self._current = _LazyRecording(path, self._setup.config, self._jobs, self._messages)
            self._unfinished = [each for each in (*self._unfinished, self._current) if not each.closed]
            pipeline.add_output(self._current)
            self.started_at = time.monotonic()
            self.recording.set(True)

    def save_snapshot(self, bgra: Image) -> None:
        path = self._unused_path(platformdirs.user_pictures_path(), ".png")

        def write() -> None:
            with safe_output(path) as partial:
                partial.write_bytes(cv2.imencode(".png", bgra[..., :3])[1].tobytes())

        self._jobs.run(
            "snapshot", write, lambda _: self._messages.info(f"Saved {path}"), self._messages.error
        )

    def _on_stopped(self) -> None:
        self._current = None
        self.recording.set(False)

    def _unused_path(self, usual_folder: Path, *suffixes: str) -> Path:
        """Named for the time, and numbered if that name is taken with any of the suffixes."""
        folder = Path(self._settings.save_folder.value or usual_folder)
        stem = time.strftime("aomtrack-%Y-%m-%d-%H%M%S")
        for number in itertools.count(1):
            paths = [folder / f"{stem}{f'-{number}' if number > 1 else ''}{suffix}" for suffix in suffixes]
            on_disk = any(os.path.lexists(each) for path in paths for each in (path, partial_path(path)))
            if not on_disk and paths[0] not in self._named:
                break
        self._named.add(paths[0])
        return paths[0]
