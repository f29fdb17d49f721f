"""Blinks as events: from `Face.eyes_closed`, or from the gap between the lids alone."""

import math
from typing import Literal, NamedTuple

from aomtrack.face import Expression

Eye = Literal["left", "right"]
_EYES: tuple[Eye, Eye] = ("left", "right")

CLOSED_RATIO = 0.65
REOPENED_RATIO = 0.78
MAX_BASELINE_MM = 10.0
"""A stare is wider than this, and must not make the eye seem closed when it ends."""
WIDENING_SECONDS = 0.3
NARROWING_SECONDS = 2.0
NARROWING_SECONDS_WHILE_CLOSED = 10.0


class Blink(NamedTuple):
    """One closure of one eye, in the timestamps' seconds. A wink has no partner in the other eye."""

    eye: Eye
    start: float
    end: float


class ClosureTimer:
    """Times the closures of one face's eyes."""

    def __init__(self) -> None:
        self._since: dict[Eye, float] = {}

    def update(self, eyes_closed: tuple[bool, bool], timestamp: float) -> tuple[Blink, ...]:
        """The blinks that ended on this frame."""
        ended = []
        for eye, closed in zip(_EYES, eyes_closed, strict=True):
            if closed:
                self._since.setdefault(eye, timestamp)
            elif eye in self._since:
                ended.append(Blink(eye, self._since.pop(eye), timestamp))
        return tuple(ended)


class BlinkDetector:
    """Detects the blinks of one face. Use one for each face id, and a new one after a seek.

    Eyes differ, so each one's opening is compared with its own running baseline.
    """

    def __init__(self) -> None:
        self._left, self._right = _EyeState("left"), _EyeState("right")

    @property
    def closed(self) -> tuple[bool, bool]:
        """Whether the image's left and right eyes are closed now."""
        return self._left.closed_since is not None, self._right.closed_since is not None

    def update(self, expression: Expression, timestamp: float) -> list[Blink]:
        """The blinks that ended on this frame."""
        ended = (
            self._left.update(expression.left_eye, timestamp),
            self._right.update(expression.right_eye, timestamp),
        )
        return [blink for blink in ended if blink]


class _EyeState:
    def __init__(self, eye: Eye) -> None:
        self._eye = eye
        self._baseline = 0.0
        self._time = -math.inf
        self.closed_since: float | None = None

    def update(self, opening: float, time: float) -> Blink | None:
        if not math.isfinite(opening):
            return None
        blink = None
        if self.closed_since is None:
            if opening < CLOSED_RATIO * self._baseline:
                self.closed_since = time
        elif opening > REOPENED_RATIO * self._baseline:
            blink, self.closed_since = Blink(self._eye, self.closed_since, max(time, self.closed_since)), None
        self._update_baseline(min(opening, MAX_BASELINE_MM), max(time - self._time, 0.0))
        self._time = time
        return blink

    def _update_baseline(self, opening: float, elapsed: float) -> None:
        if opening > self._baseline:
            seconds = WIDENING_SECONDS
        else:
            seconds = NARROWING_SECONDS if self.closed_since is None else NARROWING_SECONDS_WHILE_CLOSED
        self._baseline += (opening - self._baseline) * -math.expm1(-elapsed / seconds)
