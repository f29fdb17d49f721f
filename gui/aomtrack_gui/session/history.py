"""The plotted faces' recent past, for the plots and the timeline."""

import math
from collections import Counter, deque
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from aomtrack.outputs.base import Result
from aomtrack.pose import Pose
from aomtrack_gui.session.series import Series
from aomtrack_gui.session.value import Value

if TYPE_CHECKING:
    from aomtrack.face import Face

TRACE_SECONDS = 10.0
_MAX_SAMPLES = 2400
_MAX_INTERVAL = 1.0
"""Seconds. No line is drawn across a longer stall, or the time that a panel was hidden."""


class Trace:
    """A series over the last seconds of the source's own time. NaN marks a gap.

    Faces are added on the pipeline's thread, and measured on the GUI's when they are read. Several in a row
    cost little more than one, which would find the processor's caches cold.
    """

    def __init__(self, series: Series) -> None:
        self._series, self._gap = series, (math.nan,) * series.width
        self._unread: deque[tuple[float, Face | None, Pose | None]] = deque(maxlen=_MAX_SAMPLES)
        self._table = np.empty((0, 1 + series.width))

    def add(self, timestamp: float, face: "Face | None", centre: Pose | None) -> None:
        self._unread.append((timestamp, face, centre))

    def read(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """(n,) seconds up to 0, the latest; and (width, n) values."""
        rows, now = [], self._table[-1, 0] if len(self._table) else math.inf
        for _ in range(len(self._unread)):
            then, (now, face, centre) = now, self._unread.popleft()
            if now - then > _MAX_INTERVAL:
                rows.append((now, *self._gap))
            rows.append((now, *(self._series.of_face(face, centre) if face else self._gap)))
        if rows:
            table = np.concatenate([self._table, rows])
            self._table = table[table[:, 0].searchsorted(now - TRACE_SECONDS) :]
        return self._table[:, 0] - now, self._table.T[1:]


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
        return self._traces.get((series, person)) or self._traces.setdefault((series, person), Trace(series))

    def record(self, result: Result) -> None:
        face, second, timestamp = result.primary, self._second.value, result.frame.timestamp
        if face:
            self.follow(face.id)
            self.blinks.update(blink.eye for blink in result.analysis_of(face).blinks)
        if result.frame.index < len(self.timeline):
            self.timeline[result.frame.index] = face.confidence if face else 0.0
        other = next((each for each in result.faces if each.id == second), None)
        for series in tuple(self._watched):
            self.trace(series).add(timestamp, face, self._centre.value)
            if second is not None:  # The calibration is the primary person's alone.
                self.trace(series, second).add(timestamp, other, None)

    def follow(self, face_id: int) -> None:
        """Start the plots again if this is another person, so that no line joins two people."""
        if self._face_id not in (None, face_id):
            self.clear_traces()
        self._face_id = face_id

    def clear_traces(self) -> None:
        self._traces, self.blinks = {}, Counter()
