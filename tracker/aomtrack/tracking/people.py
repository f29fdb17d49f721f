"""Everyone that a tracker knows of, and which of them each face is."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.detection.proposals import SAME_FACE
from aomtrack.model.thresholds import Thresholds
from aomtrack.tracking.association import assign
from aomtrack.tracking.estimator import Filter
from aomtrack.tracking.looks import Sighting
from aomtrack.tracking.track import Track

HIDING_TIME = 2.0
"""Seconds for which a lost face is looked for, and keeps its place as the primary face."""
_WAIT = 2  # Frames for which a doubtful face is followed before it is someone new, or no face.
SURE = 3.0
"""The same-person score past which, either way, there is no doubt."""

_MOST_GONE = 256  # The one who left first is then forgotten.


class Unknown(NamedTuple):
    """A face that is nobody's yet."""

    sighting: Sighting
    mean_logit: float
    """That it is a face: the mean over its frames of the fit's merit and the detector's bonus."""
    bonus: float
    since: float
    """When it was first seen."""
    waited: int = 0
    """Frames."""


class People:
    def __init__(self) -> None:
        self.now = 0.0
        self.held: list[Track] = []
        self.gone: list[Track] = []
        """In the order in which they were lost."""
        self.waiting: list[Unknown] = []
        self.pinned: Track | None = None

    def hidden(self) -> list[Track]:
        """Those who have only just gone."""
        return list(
            itertools.takewhile(lambda track: self.now - track.lost_at < HIDING_TIME, self.gone[::-1])
        )

    def score(self, track: Track, sighting: Sighting) -> float:
        """The log odds that this face is that track's person."""
        distance = track.expected(self.now).distance_to(sighting.fit.region)
        if not track.gallery:
            return 2 * SURE * (1 - distance)
        return sighting.weigh(track.gallery, distance, self.now - track.seen_at)[0]

    def lose(self, track: Track) -> None:
        self.held.remove(track)
        track.lost_at, track.retry_at = self.now, track.seen_at
        self.gone.append(track)
        if len(self.gone) > _MOST_GONE:
            self.gone.remove(next(each for each in self.gone if each is not self.pinned))

    def keep(self, followed: dict[Track, Sighting], shared: Filter) -> list[Unknown]:
        """Keep the tracks whose fits are their own people. The other fits are nobody's yet."""
        scores = {track: self.score(track, sighting) for track, sighting in followed.items()}
        outdone, unknown = _outdone(followed, scores) if len(followed) > 1 else (), []
        for track, sighting in followed.items():
            if track not in outdone and (scores[track] > SURE or self._is_likeliest(sighting, scores[track])):
                if track.update(sighting, shared, self.now):
                    self._reconsider(track, sighting, shared)
                continue
            self.lose(track)
            if track.gallery and (scores[track] < 0 or track in outdone):
                track.gallery.doubt()
            if track not in outdone:
                unknown.append(Unknown(sighting, sighting.fit.merit + track.bonus, track.bonus, self.now))
        return unknown

    def identify(self, faces: Sequence[Unknown], thresholds: Thresholds, shared: Filter) -> None:
        """Each face is someone who had gone, or someone new, or else it waits for more frames."""
        gone, self.waiting = self.gone.copy(), []
        scores = self._scores([face.sighting for face in faces], gone)
        known = assign(scores)
        unclaimed = [gone.index(track) for track in self.hidden() if gone.index(track) not in known.values()]
        for number, face in enumerate(faces):
            is_a_face = face.mean_logit > (
                thresholds.confirm if face.waited < _WAIT else thresholds.confirm_slowly
            )
            if number in known:
                self._hold(gone[known[number]], face, shared)
            elif is_a_face and (face.waited == _WAIT or (scores[number, unclaimed] < -SURE).all()):
                self._hold(Track(face.sighting.fit, face.since), face, shared)
            elif face.mean_logit > thresholds.keep and face.waited < _WAIT:
                self.waiting.append(face)

    def forget_looks(self, *, of_everyone: bool) -> None:
        """Those in view are then known by their places alone, for a frame."""
        for track in self.held:
            track.gallery = None
        if of_everyone:
            self.gone, self.waiting = [], []
            self.pinned = self.pinned if self.pinned in self.held else None

    def _scores(self, sightings: Sequence[Sighting], gone: Sequence[Track]) -> NDArray[np.float64]:
        """Of those who have gone, the nth most recent is taken to be n times less likely to come back."""
        scores = [[self.score(track, sighting) for track in gone] for sighting in sightings]
        return np.reshape(scores, (len(sightings), len(gone))) - np.log(np.arange(len(gone), 0, -1))

    def _is_likeliest(self, sighting: Sighting, score: float) -> bool:
        return score > self._scores([sighting], self.gone).max(initial=0)

    def _hold(self, track: Track, face: Unknown, shared: Filter) -> None:
        self.gone = [each for each in self.gone if each is not track]
        self.held.append(track)
        track.arrived, track.mean_logit, track.bonus = face.since, face.mean_logit, max(face.bonus, 0)
        track.update(face.sighting, shared, self.now)

    def _reconsider(self, track: Track, sighting: Sighting, shared: Filter) -> None:
        """Someone who got a new id while turned away or pulling a face may be known later."""
        earlier = [each for each in self.gone if each.seen_at < track.born]
        for known in assign(self._scores([sighting], earlier) - SURE).values():
            self.held.remove(track)
            track.became = earlier[known]
            self.pinned = earlier[known] if self.pinned is track else self.pinned
            self._hold(
                earlier[known], Unknown(sighting, track.mean_logit, track.bonus, track.arrived), shared
            )


def _outdone(followed: dict[Track, Sighting], scores: dict[Track, float]) -> set[Track]:
    """The tracks that have landed on a face which is more likely another track's."""
    centres, radii = map(np.array, zip(*(each.fit.seen for each in followed.values()), strict=True))
    clashes = abs(centres - centres[:, None]) < SAME_FACE * np.maximum(radii, radii[:, None])
    tracks = list(followed)
    return {
        min(tracks[second], tracks[first], key=scores.__getitem__)
        for first, second in np.argwhere(np.triu(clashes, 1))
    }
