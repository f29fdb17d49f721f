"""Who is who: which tracks are reported, in what order, and under which ids."""

import itertools

from aomtrack.detection.finder import Place
from aomtrack.detection.judge import FAIR, LIKELY
from aomtrack.tracking.track import Track

SWEEP = 0.8
"""Seconds in which the whole frame is searched for newcomers."""

_ID_KEPT_FOR = 1.1 + SWEEP  # A second of hiding, and the time to find the face again.
_BLIP = 0.1  # Seconds: a face that is back in place this soon needs no more proof.
_SAME_PERSON = 3.0  # In rms, from where a hidden face was expected.
_WANDER = 4.0  # And this much further for each second that it has been hidden.
_LOOKS_TO_AGREE, _MOST_LOOKS = 2, 4
_MOST_ON_TRIAL = 2


class Roster:
    """A track is held, hidden (it keeps its id for a while), or on trial (it has no id yet)."""

    def __init__(self, max_faces: int) -> None:
        self.tracks: list[Track] = []  # The primary face is the first that is held.
        self._max_faces, self._ids = max_faces, itertools.count()

    def held(self) -> list[Track]:
        return [track for track in self.tracks if track.id is not None and not track.unseen_for]

    def hidden(self) -> list[Track]:
        return [track for track in self.tracks if track.id is not None and track.unseen_for]

    def places(self) -> list[Place]:
        return [track.place for track in self.tracks if not track.unseen_for]

    @property
    def has_room(self) -> bool:
        return len(self.held()) < self._max_faces

    def review(self, seconds: float) -> None:
        """After every track has tried this frame: settle clashes, end trials, and forget the long gone."""
        for first, second in itertools.combinations(self.tracks, 2):
            if not (first.unseen_for or second.unseen_for) and first.place.overlaps(second.place):
                # Both sit on one face. It belongs to the track that did not have to jump to it.
                max(second, first, key=lambda track: (track.id is None, track.surprise)).step_back(seconds)
        for track in self.tracks.copy():
            if track.id is not None:
                if track.unseen_for > max(_ID_KEPT_FOR, seconds):
                    self.tracks.remove(track)
            elif (
                track.unseen_for
                or track.sighting.evidence < LIKELY
                or track.looks > _MOST_LOOKS
                or not self.has_room
            ):
                self.tracks.remove(track)
            elif track.certain or (track.looks >= _LOOKS_TO_AGREE and track.trust > FAIR):
                self.tracks.remove(track)
                self._name(track)

    def admit(self, tracks: list[Track]) -> None:
        """Take new tracks while there is room: faces that were hidden first, and then the largest."""
        for track in sorted(tracks, key=lambda track: (self._twin(track) is None, -track.place.radius)):
            twin = self._twin(track)
            if not self.has_room:
                return
            if track.certain or (twin and twin.unseen_for <= _BLIP and twin.place.repeats(track.place)):
                self._name(track)
            elif sum(other.id is None for other in self.tracks) < _MOST_ON_TRIAL:
                self.tracks.append(track)

    def _twin(self, track: Track) -> Track | None:
        """The hidden face that this one most likely is."""
        nearest = min(self.hidden(), key=lambda other: other.distance_to(track.place), default=None)
        return (
            nearest
            if nearest and nearest.distance_to(track.place) < _SAME_PERSON + _WANDER * nearest.unseen_for
            else None
        )

    def _name(self, track: Track) -> None:
        """List a track under a hidden face's id, and in its place in the order, or else under a new one."""
        if twin := self._twin(track):
            track.succeed(twin)
            self.tracks[self.tracks.index(twin)] = track
        else:
            track.id = next(self._ids)
            self.tracks.append(track)
