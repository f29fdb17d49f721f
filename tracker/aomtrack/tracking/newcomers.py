"""Gathering one frame's faces that no track has."""

import math

from aomtrack.detection.proposals import Proposal
from aomtrack.tracking.following import Follower, Frame
from aomtrack.tracking.people import People, Unknown
from aomtrack.tracking.search import LIVE_PACE, Search

_HIDDEN_SEARCHES = 4  # In one frame, so that a crowd that vanishes costs no more than a few faces.


class Newcomers:
    """Each face comes once, and none is on a held face. `faces` has those that tracks have just given up."""

    def __init__(
        self, follower: Follower, frame: Frame, people: People, faces: list[Unknown], min_face: float | None
    ) -> None:
        self.faces, self._follower, self._frame, self._people = faces, follower, frame, people
        self._taken = [track.fit.seen for track in people.held] + [face.sighting.fit.seen for face in faces]
        self._min_face = min_face

    def add_awaited(self) -> None:
        """Add the faces that were waiting for more frames, and those near hidden people, who take turns."""
        follower, frame, people = self._follower, self._frame, self._people
        self._add([face for earlier in people.waiting if (face := follower.follow_unknown(frame, earlier))])
        for track in sorted(people.hidden(), key=lambda track: track.retry_at)[:_HIDDEN_SEARCHES]:
            track.retry_at = people.now
            self._add(follower.find_near(frame, track, people.now, self._taken))

    def add_from_everywhere(self, search: Search) -> None:
        self._add_proposed(search.everywhere(self._follower.proposer, self._frame))
        self._add_proposed(search.far_away(self._follower.proposer, self._frame, self._taken))

    def add_from_next_tiles(self, search: Search, pace: int) -> None:
        least = self._follower.thresholds.weak if pace == LIVE_PACE else -math.inf
        proposals = search.next_tiles(self._follower.proposer, self._frame, pace, self._taken)
        self._add_proposed([each for each in proposals if each.bonus > least])

    def _add_proposed(self, proposals: list[Proposal]) -> None:
        faces = self._follower.find(self._frame, proposals, self._taken, self._people.now)
        self._add([face for face in faces if face.sighting.fit.region.is_wider_than(self._min_face)])

    def _add(self, faces: list[Unknown]) -> None:
        for face in faces:
            if not any(map((seen := face.sighting.fit.seen).overlaps, self._taken)):
                self.faces.append(face)
                self._taken.append(seen)
