"""Opens one source at a time, runs the pipeline on it, and takes the transport's commands."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from psygnal import Signal

from aomtrack.outputs.base import Output, Result
from aomtrack.pipeline import FLAT_OUT, Pipeline
from aomtrack.sources import open_source
from aomtrack.sources.base import Source, State, Status
from aomtrack.sources.identity import identity_of
from aomtrack.sources.names import DEMO, is_url, without_password
from aomtrack_gui.session.jobs import CancellableJob, JobRunner, Throttle, ignore
from aomtrack_gui.session.memory import release_memory
from aomtrack_gui.session.settings import Settings
from aomtrack_gui.session.value import Value

SPEEDS = (0.25, 0.5, 1.0, 2.0, 4.0, FLAT_OUT)
RELEASE_MEMORY_AFTER = 1.0
"""Seconds, by when a stopped pipeline has closed its source."""

Location = str | int
"""A camera's number, a URL, a path, or `DEMO`."""


class Player:
    """`attach` is called with each new pipeline, and returns the callback for its results."""

    output_failed = Signal(Output, str)
    seeking = Signal(int)
    """With the frame, just before the pipeline is asked for it."""

    def __init__(
        self, jobs: JobRunner, settings: Settings, attach: Callable[[Pipeline], Callable[[Result], object]]
    ) -> None:
        self._jobs, self._settings, self._attach = jobs, settings, attach
        self.location: Value[Location | None] = Value(None)
        self.pipeline: Value[Pipeline | None] = Value(None)
        self.source: Value[Source | None] = Value(None)
        """Outlives the pipeline while a live source is paused."""
        self.status: Value[Status | None] = Value(Status(State.OPENING))
        self.paused = Value(False)
        self.waiting_for_tracker = Value(True)
        """A file waits on its first frame until there is a tracker, so that none goes by unfitted."""
        self.speed = Value(1.0)
        self.looping = Value(settings.loop.value)
        self._always_loop = self._in_talk = False
        self.job = CancellableJob(jobs)
        """Work for the present source. It is cancelled when the source stops or changes."""
        self._threads: list[threading.Thread] = []
        self._memory_release = Throttle(jobs, RELEASE_MEMORY_AFTER, release_memory)
        self.waiting_for_tracker.connect(self._apply_pause)
        self.speed.connect(lambda speed: self._if_running(lambda pipeline: pipeline.set_speed(speed)))
        self.looping.connect(self._apply_loop)
        settings.loop.connect(self._choose_looping)

    @property
    def live(self) -> bool:
        return self.source.value is not None and self.source.value.live

    @property
    def title(self) -> str:
        """The source's name, without a file's folders."""
        source = self.source.value
        return "" if source is None else Path(source.name).name if source.paths else source.name

    @property
    def frame_count(self) -> int:
        """0 if there is no file, or if its length is not known."""
        return (self.source.value and self.source.value.frame_count) or 0

    def open(self, location: Location, *, always_loop: bool = False) -> None:
        self.stop()
        self._always_loop = always_loop or location == DEMO
        self._choose_looping()
        self.location.set(location)
        self._connect(location)

    def reopen(self) -> None:
        if self.location.value is not None:
            self.open(self.location.value, always_loop=self._always_loop)

    def stop(self) -> None:
        """Returns at once: the pipeline's own thread closes the source."""
        self._stop_pipeline()
        self.source.set(None)
        self.location.set(None)
        self.status.set(None)
        self.paused.set(False)

    def set_paused(self, paused: bool) -> None:
        """A paused camera is released, so that its light goes out and it costs nothing."""
        location = self.location.value
        if location is None or self.source.value is None or paused == self.paused.value:
            return
        self.paused.set(paused)
        if not self.live:
            self._apply_pause()
        elif paused:
            self._stop_pipeline()
            self.status.set(Status(State.RUNNING))
        else:
            self._connect(location)

    def step(self, frames: int) -> None:
        if not self.live:
            self.set_paused(True)
            self._if_running(lambda pipeline: pipeline.step(frames))

    def seek(self, index: int) -> None:
        self.seeking.emit(index)
        self._if_running(lambda pipeline: pipeline.seek(index))

    def set_looping(self, looping: bool) -> None:
        """The demo, the standby clip and a talk always begin by looping. The choice is kept for the rest."""
        self.looping.set(looping)
        if not (self._always_loop or self._in_talk):
            self._settings.loop.set(looping)

    def set_in_talk(self, in_talk: bool) -> None:
        """A video then loops, even one that has ended, since a clicker cannot start it again."""
        self._in_talk, status, source = in_talk, self.status.value, self.source.value
        self._choose_looping()
        if in_talk and status and status.state == State.ENDED and source and not source.stills:
            self.set_paused(False)

    def change_speed(self, notches: int) -> None:
        self.speed.set(SPEEDS[min(max(SPEEDS.index(self.speed.value) + notches, 0), len(SPEEDS) - 1)])

    def _connect(self, location: Location) -> None:
        self.status.set(Status(State.OPENING))
        job, resolution, fps = self.job, self._settings.camera_size, self._settings.fps.value or None
        earlier = self._threads = [thread for thread in self._threads if thread.is_alive()]

        def open_it() -> Source | None:
            if isinstance(location, str):
                source = open_source(location)
                identity_of(source)  # It reads the file, which the GUI thread must not.
                return source
            for thread in earlier:  # One of them may hold this very camera.
                thread.join()
            return None if job.cancelled.is_set() else open_source(location, resolution=resolution, fps=fps)

        job.run(
            "open",
            open_it,
            lambda source: self._start(source, location) if source else None,
            lambda message: self._set_status(Status(State.BROKEN, message)),
            discard=lambda source: source and self._jobs.run("close", source.close, ignore, ignore),
        )

    def _start(self, source: Source, location: Location) -> None:
        job, jobs = self.job, self._jobs
        pipeline = Pipeline(
            source,
            None,
            speed=self.speed.value,
            interactive=True,
            on_result=lambda result: on_result(result),
            on_status=lambda status: job.post(self._set_status, status),
            on_error=lambda output, error: jobs.post(partial(self.output_failed.emit, output), str(error)),
        )
        self.source.set(source)
        on_result = self._attach(pipeline)
        self.pipeline.set(pipeline)
        self._apply_loop()
        self.paused.set(source.stills)
        if source.stills or (self.waiting_for_tracker.value and not source.live):
            pipeline.step()
        if isinstance(location, str) and not self._always_loop:
            self._settings.add_recent(
                without_password(location) if is_url(location) else str(Path(location).absolute())
            )
        self._threads = [*self._threads, job.run("pipeline", pipeline.run, ignore, self._fail)]

    def _set_status(self, status: Status) -> None:
        if status.state in (State.ENDED, State.BROKEN):
            self.paused.set(True)
            if self.live:  # It will not come back by itself. Play connects again.
                self._stop_pipeline()
        self.status.set(status)

    def _fail(self, message: str) -> None:
        self._stop_pipeline()
        self.source.set(None)
        self.status.set(Status(State.BROKEN, message))

    def _stop_pipeline(self) -> None:
        self.job = self.job.replace()
        if self.pipeline.value:
            self.pipeline.value.stop()
            self._memory_release.request()
        self.pipeline.set(None)

    def _apply_pause(self) -> None:
        if not self.live:
            self._if_running(
                lambda pipeline: pipeline.set_paused(self.paused.value or self.waiting_for_tracker.value)
            )

    def _choose_looping(self) -> None:
        self.looping.set(self._always_loop or self._in_talk or self._settings.loop.value)

    def _apply_loop(self) -> None:
        if self.pipeline.value:
            self.pipeline.value.loop = self.looping.value

    def _if_running(self, command: Callable[[Pipeline], object]) -> None:
        if self.pipeline.value:
            command(self.pipeline.value)
