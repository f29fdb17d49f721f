"""Choosing the primary face: the one that a person would name."""

import math

from aomtrack.tracking.track import Track

HIDING_TIME = 2.0
"""Seconds for which a lost face is looked for, and keeps its place as the primary face."""
CLEARLY_LARGER = 1.2

_TAKEOVER_TIME = 1.0  # Seconds for which a face must be clearly larger, so that a passer-by never leads.
_SETTLING_TIME = (
    0.25  # The first face to be found need not be the nearest, so at first a larger wins at once.
)


class PrimaryChoice:
    def __init__(self) -> None:
        self.id: int | None = None
        self.pinned: int | None = None
        self.is_waiting = False
        """Whether the primary person is out of view."""
        self._challenger: int | None = None
        self._challenged_for = self._age = 0.0

    def pin(self, number: int | None) -> None:
        self.pinned, self._challenger = number, None
        if number is not None:
            self.id = number

    def awaits(self, number: int) -> bool:
        return number == self.id

    def rename(self, old: int, new: int) -> None:
        if self.pinned == old:
            self.pinned = new
        if self.id == old:
            self.id = new

    def update(self, held: list[Track], hidden: list[Track], seconds: float) -> Track | None:
        """The primary face, or None while that person is out of view."""
        self._age += seconds
        if len(held) == 1 and held[0].id == self.id:
            self.is_waiting, self._challenger = False, None
            return held[0]
        current = next((track for track in held + hidden if track.id == self.id), None)
        if self.pinned is None:
            current = self._contest(current, held, seconds)
            self.id = current.id if current else None
        leader = current if current and not current.unseen_for else None
        self.is_waiting = self.id is not None and leader is None
        return leader

    def _contest(self, current: Track | None, held: list[Track], seconds: float) -> Track | None:
        largest = max(held, key=lambda track: track.fit.region.radius, default=None)
        if current is None or largest is None:
            self._challenger, self._age = None, self._age if current else 0.0
            return current or largest
        # If every face in view appeared just as this one went, it was a cut, and there is nobody to wait for.
        went = current.person.last_seen if current.person and current.unseen_for else math.inf
        if all(went + seconds / 2 < track.born < went + seconds + _SETTLING_TIME for track in held):
            current, self._age = largest, 0.0
        if largest.fit.region.radius < CLEARLY_LARGER * current.fit.region.radius:
            self._challenger = None
            return current
        self._challenged_for = self._challenged_for + seconds if self._challenger == largest.id else 0.0
        self._challenger = largest.id
        return largest if self._challenged_for >= _TAKEOVER_TIME or self._age < _SETTLING_TIME else current
