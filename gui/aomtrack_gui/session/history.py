"""The plotted faces' recent past, for the plots and the timeline. Written on the pipeline's thread."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from aomtrack.outputs.base import Result
from aomtrack.pose import Pose
from aomtrack_gui.session.series import Series
from aomtrack_gui.session.value import Value

TRACE_SECONDS = 10.0
_MAX_SAMPLES = 2400
_MAX_INTERVAL = 1.0
"""Seconds. No line is drawn across a longer stall, or the time that a panel was hidden."""


class Trace:
    """A few values over the last seconds of the source's own time. NaN marks a gap."""

    def __init__(self, width: int) -> None:
        self._gap = (math.nan,) * width
        self._filled = np.empty((2 * _MAX_SAMPLES, 1 + width)), 0
        """A table, and how many of its rows are in use. Those never change, so a reader needs no lock."""

    def add(self, timestamp: float, values: Sequence[float] | None) -> None:
        table, count = self._filled
        if count >= len(table) - 1:
            table, count = np.roll(table, _MAX_SAMPLES - count, axis=0), _MAX_SAMPLES
        if count and timestamp - table[count - 1, 0] > _MAX_INTERVAL:
            table[count], count = (timestamp, *self._gap), count + 1
        table[count] = timestamp, *(values or self._gap)
        self._filled = table, count + 1

    def read(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """(n,) seconds up to 0, the latest; and (width, n) values."""
        table, count = self._filled
        now = table[count - 1, 0] if count else 0
        recent = table[table[:count, 0].searchsorted(now - TRACE_SECONDS) : count].T
        return recent[0] - now, recent[1:]


class History:
    """For one source. Only the `watched` series are computed."""

    def __init__(
        self, frame_count: int, watched: set[Series], centre: Value[Pose | None], second: Value[int | None]
    ) -> None:
        self._watched, self._centre, self._second = watched, centre, second
        self.timeline = np.full(frame_count, np.nan, np.float32)
        """Each frame's confidence: 0 with no primary face, NaN if it has not been fitted."""
        self._traces: dict[tuple[Series, int | None], Trace] = {}
        self.blinks: Counter[str] = Counter()
        """Of the present primary face, by eye."""
        self._face_id: int | None = None

    def trace(self, series: Series, person: int | None = None) -> Trace:
        """With no `person`, that of the primary face."""
        return self._traces.get((series, person)) or self._traces.setdefault(
            (series, person), Trace(series.width)
        )

    def record(self, result: Result) -> None:
        face, second, timestamp = result.primary, self._second.value, result.frame.timestamp
        if face:
            self.follow(face.id)
            self.blinks.update(blink.eye for blink in result.analysis_of(face).blinks)
        if result.frame.index < len(self.timeline):
            self.timeline[result.frame.index] = face.confidence if face else 0.0
        other = next((each for each in result.faces if each.id == second), None)
        for series in tuple(self._watched):
            self.trace(series).add(timestamp, series.of_face(face, self._centre.value) if face else None)
            if second is not None:  # The calibration is the primary person's alone.
                self.trace(series, second).add(timestamp, series.of_face(other, None) if other else None)

    def follow(self, face_id: int) -> None:
        """Start the plots again if this is another person, so that no line joins two people."""
        if self._face_id not in (None, face_id):
            self.clear_traces()
        self._face_id = face_id

    def clear_traces(self) -> None:
        self._traces, self.blinks = {}, Counter()
