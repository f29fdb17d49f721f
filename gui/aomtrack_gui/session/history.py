"""The primary face's recent past, for the plots and the timeline. Written on the pipeline's thread."""

import math
from collections import Counter, deque
from collections.abc import Sequence
from enum import Enum, auto
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from aomtrack.outputs.base import Result
from aomtrack.pose import Pose, yaw_pitch_roll

if TYPE_CHECKING:
    from aomtrack.face import Face

TRACE_SECONDS = 10.0
_MAX_SAMPLES = 2400
_MAX_INTERVAL = 1.0
"""Seconds. No line is drawn across a longer stall, or the time that a panel was hidden."""


class Series(Enum):
    CONFIDENCE = auto()
    POSE = auto()
    EXPRESSION = auto()


def plotted_degrees(rotations: NDArray[np.floating]) -> NDArray[np.float64]:
    """(..., 3, 3) -> (..., 3) yaw-first angles, in the order of the head's axes: pitch, yaw and roll."""
    return np.degrees(yaw_pitch_roll(rotations)[..., [1, 0, 2]])


class Trace:
    """A few values over the last seconds of the source's own time. NaN marks a gap."""

    def __init__(self, width: int) -> None:
        self._gap = (math.nan,) * width
        self._samples: deque[tuple[float, ...]] = deque(maxlen=_MAX_SAMPLES)

    def add(self, timestamp: float, values: Sequence[float] | None) -> None:
        while self._samples and self._samples[0][0] < timestamp - TRACE_SECONDS:
            self._samples.popleft()
        if self._samples and timestamp - self._samples[-1][0] > _MAX_INTERVAL:
            self._samples.append((timestamp, *self._gap))
        self._samples.append((timestamp, *(values or self._gap)))

    def clear(self) -> None:
        self._samples.clear()

    def read(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """(n,) seconds up to 0, the latest; and (width, n) values."""
        table = np.array(list(self._samples)).reshape(-1, 1 + len(self._gap)).T
        return table[0] - table[0, -1:], table[1:]


class History:
    """For one source. Only the `watched` series are computed."""

    def __init__(self, frame_count: int, watched: set[Series], centre: Pose | None) -> None:
        self._watched = watched
        self.centre = centre
        self.timeline = np.full(frame_count, np.nan, np.float32)
        """Each frame's confidence: 0 with no primary face, NaN if it has not been fitted."""
        self.traces = {Series.CONFIDENCE: Trace(1), Series.POSE: Trace(3), Series.EXPRESSION: Trace(3)}
        self.blinks: Counter[str] = Counter()
        """Of the present primary face, by eye."""
        self._face_id: int | None = None

    def record(self, result: Result) -> None:
        face = result.primary
        if face:
            self.follow(face.id)
        confidence, timestamp = face.confidence if face else 0.0, result.frame.timestamp
        if result.frame.index < len(self.timeline):
            self.timeline[result.frame.index] = confidence
        if Series.CONFIDENCE in self._watched:
            self.traces[Series.CONFIDENCE].add(timestamp, (confidence,))
        if Series.POSE in self._watched:
            self.traces[Series.POSE].add(timestamp, self.degrees_of(face) if face else None)
        if Series.EXPRESSION in self._watched:
            expression = face.expression if face else None
            openings = expression and (expression.left_eye, expression.right_eye, expression.mouth_opening)
            self.traces[Series.EXPRESSION].add(timestamp, openings)
        if face:
            self.blinks.update(blink.eye for blink in result.analysis_of(face).blinks)

    def follow(self, face_id: int) -> None:
        """Start the plots again if this is another person, so that no line joins two people."""
        if self._face_id not in (None, face_id):
            self.clear_traces()
        self._face_id = face_id

    def pose_of(self, face: "Face") -> Pose:
        centre = self.centre
        return face.pose.relative_to(centre) if centre else face.pose

    def degrees_of(self, face: "Face") -> list[float]:
        return plotted_degrees(self.pose_of(face).rotation).tolist()

    def clear_traces(self) -> None:
        for trace in self.traces.values():
            trace.clear()
        self.blinks = Counter()
