"""The primary face's recent past, for the plots and the timeline. Written on the pipeline's thread."""

import math
from collections import Counter, deque
from collections.abc import Sequence
from enum import Enum, auto
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from aomtrack.analysis.blinks import BlinkDetector
from aomtrack.outputs.base import Result
from aomtrack.pose import Pose

if TYPE_CHECKING:
    from aomtrack.face import Face

TRACE_SECONDS = 10.0
_MOST_SAMPLES = 2400
_LONGEST_STEP = 1.0
"""Seconds. No line is drawn across a longer stall, or the time that a panel was hidden."""


class Topic(Enum):
    CONFIDENCE = auto()
    POSE = auto()
    EXPRESSION = auto()


class Trace:
    """A few values over the last seconds of the source's own time. NaN marks a gap."""

    def __init__(self, width: int) -> None:
        self._gap = (math.nan,) * width
        self._samples: deque[tuple[float, ...]] = deque(maxlen=_MOST_SAMPLES)

    def add(self, timestamp: float, values: Sequence[float] | None) -> None:
        while self._samples and self._samples[0][0] < timestamp - TRACE_SECONDS:
            self._samples.popleft()
        if self._samples and timestamp - self._samples[-1][0] > _LONGEST_STEP:
            self._samples.append((timestamp, *self._gap))
        self._samples.append((timestamp, *(values or self._gap)))

    def clear(self) -> None:
        self._samples.clear()

    def read(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """(n,) seconds up to 0, the latest; and (width, n) values."""
        table = np.array(list(self._samples)).reshape(-1, 1 + len(self._gap)).T
        return table[0] - table[0, -1:], table[1:]


class History:
    """For one source. Only the `watched` topics are worked out."""

    def __init__(self, frame_count: int, watched: set[Topic], centre: Pose | None) -> None:
        self._watched = watched
        self.centre = centre
        self.timeline = np.full(frame_count, np.nan, np.float32)
        """Each frame's confidence: 0 with no face, NaN if it has not been fitted."""
        self.traces = {Topic.CONFIDENCE: Trace(1), Topic.POSE: Trace(3), Topic.EXPRESSION: Trace(3)}
        self.blinks: Counter[str] = Counter()
        self._lids = BlinkDetector()
        self._lids_of: int | None = None

    def record(self, result: Result) -> None:
        face = result.faces[0] if result.faces else None
        confidence, timestamp = face.confidence if face else 0.0, result.frame.timestamp
        if result.frame.index < len(self.timeline):
            self.timeline[result.frame.index] = confidence
        if Topic.CONFIDENCE in self._watched:
            self.traces[Topic.CONFIDENCE].add(timestamp, (confidence,))
        if Topic.POSE in self._watched:
            self.traces[Topic.POSE].add(timestamp, self.pose_of(face).degrees if face else None)
        if Topic.EXPRESSION in self._watched:
            seen = face.expression if face else None
            openings = seen and (seen.left_eye, seen.right_eye, seen.mouth_opening)
            self.traces[Topic.EXPRESSION].add(timestamp, openings)
            if face:
                self._count_blinks(face, timestamp)

    def pose_of(self, face: "Face") -> Pose:
        centre = self.centre
        return face.pose.relative_to(centre) if centre else face.pose

    def forget_traces(self) -> None:
        for trace in self.traces.values():
            trace.clear()
        self._lids_of = None
        self.blinks = Counter()

    def _count_blinks(self, face: "Face", timestamp: float) -> None:
        if face.id != self._lids_of:
            self._lids, self._lids_of = BlinkDetector(), face.id
        for blink in self._lids.update(face.expression, timestamp):
            self.blinks[blink.eye] += 1
