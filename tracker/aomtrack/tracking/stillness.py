"""Telling a picture of a face from a living one, which sooner or later moves or blinks."""

import math

import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import JAW, LEFT_EYE, Points
from aomtrack.signals import Seen, Signals, eyes_closed, parts_seen

_LEAST_MOVE = 0.07  # In rms. A picture's points stray less.
_SETTLING_TIME = 0.3  # Seconds that a fit takes to come to rest.


class Stillness:
    def __init__(self) -> None:
        self.has_moved = False
        self._seen: Seen | None = None
        self._settled_at, self._moved_at = 0.0, math.inf
        self._rest: tuple[Points, tuple[bool, bool]] | None = None

    def watch(
        self, points: Points, signals: Signals, visibility: NDArray[np.float32], radius: float, now: float
    ) -> None:
        """Compare a frame with the face at rest.

        What passes in front of a picture moves its fit too, so no move counts just before or after that.
        """
        if (seen := parts_seen(visibility)) != self._seen:
            self._seen, self._rest = seen, None
            self._settled_at, self._moved_at = now + _SETTLING_TIME, math.inf
        if now >= self._settled_at:
            shut = eyes_closed(signals, seen)
            self._rest = rest, was_shut = self._rest or (points, shut)
            moved = np.hypot(*(points - rest).T) * visibility > _LEAST_MOVE * radius
            if shut != was_shut or moved[len(JAW) :].sum() >= len(LEFT_EYE):
                self._moved_at = min(self._moved_at, now)
        self.has_moved |= now >= self._moved_at + _SETTLING_TIME

    def start_again(self) -> None:
        """The picture has changed its size."""
        self._seen = None
