"""Choosing the primary face: the one that a person would name."""

import math

from aomtrack.tracking.people import People
from aomtrack.tracking.track import Track

CLEARLY_LARGER = 1.2

_TAKEOVER_TIME = 1.0  # Seconds for which a face must outrank the primary one, so that no passer-by leads.
_STILL_TIME = 2.0  # Seconds for which a face must never have moved, before it is taken for a picture.
_SETTLING_TIME = (
    0.25  # The first face to be found need not be the nearest, so at first a larger wins at once.
)


def _rank(track: Track) -> tuple[bool, float]:
    """A face that has moved or blinked comes before one that never has, and then the larger comes first."""
    return track.stillness.has_moved, track.fit.region.radius


class PrimaryChoice:
    def __init__(self) -> None:
        self.track: Track | None = None
        """It may be out of view."""
        self._challenger: Track | None = None
        self._challenged_at = self._chosen_at = -math.inf

    def update(self, people: People) -> Track | None:
        current, held, now = people.pinned or self.track, people.held, people.now
        if people.pinned or held == [current]:
            self.track, self._challenger = current, None
            return current
        best = max(held, key=_rank, default=None)
        if current is None or (current not in held and not _is_awaited(current, people)):
            self.track, self._chosen_at = best, now
        elif best is None or not _outranks(best, current, now):
            self._challenger = None
        else:
            if best is not self._challenger:
                self._challenger, self._challenged_at = best, now
            if now - self._challenged_at >= _TAKEOVER_TIME or now - self._chosen_at < _SETTLING_TIME:
                self.track = best
        return self.track


def _is_awaited(track: Track, people: People) -> bool:
    """If every face in view arrived just as this one went, it was a cut, and there is nobody to wait for."""
    at_a_cut = all(0 <= each.arrived - track.lost_at < _SETTLING_TIME for each in people.held)
    return track in people.hidden() and not (people.held and at_a_cut)


def _outranks(challenger: Track, current: Track, now: float) -> bool:
    if (
        challenger.stillness.has_moved
        and not current.stillness.has_moved
        and now - current.born > _STILL_TIME
    ):
        return True
    is_larger = challenger.fit.region.radius > CLEARLY_LARGER * current.fit.region.radius
    return is_larger and challenger.stillness.has_moved >= current.stillness.has_moved
