"""Opens one source at a time, runs the pipeline on it, and takes the transport's commands."""

import threading
from collections.abc import Callable
from pathlib import Path

from aomtrack.outputs.base import Output, Result
from aomtrack.pipeline import FLAT_OUT, Pipeline
from aomtrack.sources import open_source
from aomtrack.sources.base import Source, State, Status
from aomtrack.sources.names import DEMO, is_url, without_password
from aomtrack_gui.session.jobs import Jobs, Throttle
from aomtrack_gui.session.memory import give_back
from aomtrack_gui.session.observable import Event, Value
from aomtrack_gui.session.settings import Settings

SPEEDS = (0.25, 0.5, 1.0, 2.0, 4.0, FLAT_OUT)
TIDY_AFTER = 1.0
"""Seconds, by when a stopped pipeline has let go of its source."""

Location = str | int
"""A camera's number, a URL, a path, or `DEMO`."""


class Player:
    """`watch` is asked, for each new pipeline, for the function that takes its results on its thread."""

    def __init__(
        self, jobs: Jobs, settings: Settings, watch: Callable[[Pipeline], Callable[[Result], object]]
    ) -> None:
        self._jobs, self._settings, self._watch = jobs, settings, watch
        self.location: Value[Location | None] = Value(None)
        self.pipeline: Value[Pipeline | None] = Value(None)
        self.source: Value[Source | None] = Value(None)
        """Outlives the pipeline while a live source is paused."""
        self.status: Value[Status | None] = Value(Status(State.OPENING))
        self.paused = Value(False)
        self.held = Value(True)
        """A file waits on its first frame until there is a tracker, so that none goes by unfitted."""
        self.speed = Value(1.0)
        self.output_faults: Event[tuple[Output, str]] = Event()
        self.looping = Value(settings.loop.value)
        self._always_loop = False
        self._turn = 0  # Tells the reports of the present source from late ones of earlier sources.
        self._threads: list[threading.Thread] = []
        self._tidying = Throttle(jobs, TIDY_AFTER, give_back)
        self.held.subscribe(lambda _: self._apply_pause())
        self.speed.subscribe(lambda speed: self._tell(lambda pipeline: pipeline.set_speed(speed)))
        self.looping.subscribe(lambda _: self._apply_loop())
        settings.loop.subscribe(self.looping.set)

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
        self.looping.set(self._always_loop or self._settings.loop.value)
        self.location.set(location)
        self._connect(location)

    def stop(self) -> None:
        """Returns at once: the pipeline's own thread lets go of the source."""
        self._retire()
        self.source.set(None)
        self.location.set(None)
        self.status.set(None)
        self.paused.set(False)

    def set_paused(self, paused: bool) -> None:
        """A paused camera is let go of, so that its light goes out and it costs nothing."""
        location = self.location.value
        if location is None or self.source.value is None or paused == self.paused.value:
            return
        self.paused.set(paused)
        if not self.live:
            self._apply_pause()
        elif paused:
            self._retire()
            self.status.set(Status(State.RUNNING))
        else:
            self._connect(location)

    def step(self, frames: int) -> None:
        if not self.live:
            self.set_paused(True)
            self._tell(lambda pipeline: pipeline.step(frames))

    def seek(self, index: int) -> None:
        self._tell(lambda pipeline: pipeline.seek(index))

    def set_looping(self, looping: bool) -> None:
        """The demo and the standby clip always begin by looping, so the choice is kept for other files."""
        self.looping.set(looping)
        if not self._always_loop:
            self._settings.loop.set(looping)

    def change_speed(self, notches: int) -> None:
        self.speed.set(SPEEDS[min(max(SPEEDS.index(self.speed.value) + notches, 0), len(SPEEDS) - 1)])

    def _connect(self, location: Location) -> None:
        turn = self._turn
        self.status.set(Status(State.OPENING))
        earlier = self._threads = [thread for thread in self._threads if thread.is_alive()]

        def prepare() -> Source | None:
            if isinstance(location, str):
                return open_source(location)
            for thread in earlier:  # One of them may hold this very camera.
                thread.join()
            return None

        def start(source: Source | None) -> None:
            if turn == self._turn:
                # Opening a camera does not block, and macOS wants it done on the main thread.
                self._start(source or open_source(location, resolution=self._resolution()), location)
            elif source:
                self._jobs.run("close", source.close, lambda _: None, lambda _: None)

        self._jobs.run(
            "open", prepare, start, lambda message: self._hear(turn, Status(State.BROKEN, message))
        )

    def _start(self, source: Source, location: Location) -> None:
        turn, jobs = self._turn, self._jobs
        pipeline = Pipeline(
            source,
            None,
            speed=self.speed.value,
            interactive=True,
            on_result=lambda result: take(result),
            on_status=lambda status: jobs.post(lambda status: self._hear(turn, status), status),
            on_error=lambda output, error: jobs.post(self.output_faults.emit, (output, str(error))),
        )
        self.source.set(source)
        take = self._watch(pipeline)
        self.pipeline.set(pipeline)
        self._apply_loop()
        self.paused.set(source.stills)
        if source.stills or (self.held.value and not source.live):
            pipeline.step()
        if isinstance(location, str) and not self._always_loop:
            self._settings.remember(
                without_password(location) if is_url(location) else str(Path(location).absolute())
            )
        thread = jobs.run(
            "pipeline", pipeline.run, lambda _: None, lambda message: self._collapse(turn, message)
        )
        self._threads = [*self._threads, thread]

    def _hear(self, turn: int, status: Status) -> None:
        if turn == self._turn:
            if status.state in (State.ENDED, State.BROKEN):
                self.paused.set(True)
            self.status.set(status)

    def _collapse(self, turn: int, message: str) -> None:
        if turn == self._turn:
            self._retire()
            self.source.set(None)
            self.status.set(Status(State.BROKEN, message))

    def _retire(self) -> None:
        self._turn += 1
        if self.pipeline.value:
            self.pipeline.value.stop()
            self._tidying.request()
        self.pipeline.set(None)

    def _apply_pause(self) -> None:
        if not self.live:
            self._tell(lambda pipeline: pipeline.set_paused(self.paused.value or self.held.value))

    def _apply_loop(self) -> None:
        if self.pipeline.value:
            self.pipeline.value.loop = self.looping.value

    def _tell(self, command: Callable[[Pipeline], object]) -> None:
        if self.pipeline.value:
            command(self.pipeline.value)

    def _resolution(self) -> tuple[int, int] | None:
        width, _, height = self._settings.resolution.value.partition("×")
        return (int(width), int(height)) if width.isdecimal() and height.isdecimal() else None
