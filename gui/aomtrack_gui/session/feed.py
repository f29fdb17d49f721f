"""The newest shot of the present source, and what has been measured of that source."""

from collections.abc import Callable

from aomtrack.outputs.base import Result
from aomtrack.pipeline import Pipeline
from aomtrack.pose import Pose
from aomtrack.sources.live import camera_limit_note
from aomtrack_gui.session.analyst import Analyst
from aomtrack_gui.session.history import History, Topic
from aomtrack_gui.session.jobs import Jobs, Throttle
from aomtrack_gui.session.meters import Meters, Reading
from aomtrack_gui.session.observable import Event, Value
from aomtrack_gui.session.shot import Shot

READING_INTERVAL = 0.25
"""Figures that change faster cannot be read."""


class Feed:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self.shot: Value[Shot | None] = Value(None)
        self.centre: Value[Pose | None] = Value(None)
        """The head pose that counts as zero."""
        self.watched: set[Topic] = set()
        self.analyst: Analyst | None = None
        self.history = History(0, self.watched, None)
        self.meters = Meters()
        self.reading = Reading()
        self.camera_note = ""
        self.measured: Event[None] = Event()
        self._live = False
        self._measuring = Throttle(jobs, READING_INTERVAL, self._measure)
        self.shot.subscribe(self._measuring.request)
        self.centre.subscribe(lambda centre: setattr(self.history, "centre", centre))

    def attach(self, pipeline: Pipeline) -> Callable[[Result], None]:
        """Follow a new pipeline. Returns the function that takes its results."""
        waiting: list[Shot] = []  # Holds one shot at most: a busy GUI thread gets only the newest.

        def publish(shot: Shot) -> None:
            waiting[:] = [shot]
            self._jobs.post(deliver, None)

        def deliver(_: None) -> None:
            if waiting and self.analyst is analyst:
                self.shot.set(waiting.pop())

        self.history = History(pipeline.source.frame_count or 0, self.watched, self.centre.value)
        self.meters = Meters()
        self._live = pipeline.source.live
        analyst = self.analyst = Analyst(pipeline, self.history, self.meters, publish)
        return analyst.take

    def clear(self) -> None:
        self.analyst = None
        self.history = History(0, self.watched, self.centre.value)
        self.meters = Meters()
        self.shot.set(None)

    def _measure(self) -> None:
        reading = self.meters.read()
        if reading.source_rate or reading.frame_age:
            self._measuring.request()  # Until the rates have run out, if no more frames come.
        if reading != self.reading:
            self.reading, self.camera_note = reading, ""
            if self._live and reading.source_rate and reading.fit_time:
                self.camera_note = camera_limit_note(reading.source_rate, reading.fit_time)
            self.measured.emit(None)
