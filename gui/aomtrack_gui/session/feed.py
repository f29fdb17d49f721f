"""The present source's newest display frame, with its history and metrics."""

from collections.abc import Callable
from functools import partial

from psygnal import Signal

from aomtrack.outputs.base import Result
from aomtrack.pipeline import Pipeline
from aomtrack.pose import Pose
from aomtrack.sources.live import camera_limit_note
from aomtrack_gui.session.display_frame import DisplayFrame
from aomtrack_gui.session.history import History
from aomtrack_gui.session.jobs import JobRunner, Throttle
from aomtrack_gui.session.metrics import Metrics, Reading
from aomtrack_gui.session.processor import ResultProcessor
from aomtrack_gui.session.series import Series
from aomtrack_gui.session.value import Value

READING_INTERVAL = 0.2
"""Seconds. Figures that change faster cannot be read. The plots are painted with them, in one go."""


class Feed:
    measured = Signal()
    """The figures and the plots are due."""
    unreadable = Signal(list)
    """The names of photos that a step passed over."""

    def __init__(self, jobs: JobRunner) -> None:
        self._jobs = jobs
        self.display_frame: Value[DisplayFrame | None] = Value(None)
        self.centre: Value[Pose | None] = Value(None)
        """The head pose that counts as zero."""
        self.pinned: Value[int | None] = Value(None)
        """As in the display frame."""
        self.second: Value[int | None] = Value(None)
        """A person whom the plots show beside the primary face."""
        self.watched: set[Series] = set()
        self.processor: ResultProcessor | None = None
        self.history = self._new_history(0)
        self.metrics = Metrics()
        self.reading = Reading()
        self.camera_note = ""
        self._live = False
        self._measuring = Throttle(jobs, READING_INTERVAL, self._measure)
        self.display_frame.connect(self._measuring.request)
        self.display_frame.connect(lambda shown: self.pinned.set(shown.pinned if shown else None))

    def attach(self, pipeline: Pipeline) -> Callable[[Result], None]:
        """Follow a new pipeline. Returns the callback for its results."""
        waiting: list[DisplayFrame] = []  # One at most: a busy GUI thread gets only the newest.

        def publish(shown: DisplayFrame) -> None:
            waiting[:] = [shown]
            self._jobs.post(deliver, None)

        def deliver(_: None) -> None:
            if waiting and self.processor is processor:
                self.display_frame.set(waiting.pop())

        self.history = self._new_history(pipeline.source.frame_count or 0)
        self.metrics = Metrics()
        self._live = pipeline.source.live
        processor = self.processor = ResultProcessor(
            pipeline, self.history, self.metrics, publish, partial(self._jobs.post, self.unreadable.emit)
        )
        return processor.process

    def clear(self) -> None:
        self.processor = None
        self.history = self._new_history(0)
        self.metrics = Metrics()
        self.second.set(None)
        self.display_frame.set(None)

    def toggle_second(self, person: int) -> None:
        self.second.set(None if person == self.second.value else person)

    def _new_history(self, frame_count: int) -> History:
        return History(frame_count, self.watched, self.centre, self.second)

    def _measure(self) -> None:
        reading = self.reading = self.metrics.read()
        if reading.source_rate or reading.frame_age:
            self._measuring.request()  # Until the rates have run out, if no more frames come.
        self.camera_note = ""
        if self._live and reading.source_rate and reading.fit_time:
            self.camera_note = camera_limit_note(reading.source_rate, reading.fit_time)
        self.measured.emit()
