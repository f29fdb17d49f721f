"""Telling a picture of a face from a living one, which blinks, or moves on from where it has moved to."""

import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import JAW, LEFT_EYE, Points
from aomtrack.signals import Seen, Signals, eyes_closed, parts_seen

_LEAST_MOVE = 0.04  # In rms. A picture's points seldom stray so far.
_RESTING_TIME = 0.3  # Seconds that a fit takes to come to rest.
_FORGETTING_TIME = 10.0  # Seconds at rest after which one move is forgotten. It was a knock to the camera.


class Stillness:
    def __init__(self) -> None:
        self.has_moved = self._is_alive = False
        self._seen: Seen | None = None
        self._places: list[Points] = []
        self._was_shut, self._rest_at = (False, False), 0.0

    def watch(
        self, points: Points, signals: Signals, visibility: NDArray[np.float32], radius: float, now: float
    ) -> None:
        """Compare a frame with the places that the face has been in.

        What passes in front of a picture moves its fit too, so no move counts just before or after that.
        """
        if (seen := parts_seen(visibility)) != self._seen:
            self._seen, self._places, self._is_alive, self._rest_at = seen, [], False, now + _RESTING_TIME
        if now < self._rest_at:
            return
        self.has_moved, shut = self._is_alive, eyes_closed(signals, seen)
        has_blinked, self._was_shut = bool(self._places) and shut != self._was_shut, shut
        if has_blinked or all(_is_away(points, place, visibility, radius) for place in self._places):
            self._places.append(points)
            self._is_alive, self._rest_at = (
                has_blinked or len(self._places) > 2,
                now + _RESTING_TIME * (len(self._places) > 1),
            )
        elif now - self._rest_at > _FORGETTING_TIME:
            self._places, self._rest_at = [points], now

    def start_again(self) -> None:
        """The picture has changed its size."""
        self._seen = None


def _is_away(points: Points, place: Points, visibility: NDArray[np.float32], radius: float) -> bool:
    """Whether at least an eye's worth of points have moved. The jaw's wander, on a picture too."""
    moved = np.hypot(*(points - place).T) * visibility > _LEAST_MOVE * radius
    return bool(moved[len(JAW) :].sum() >= len(LEFT_EYE))
