"""The track manager: starts, confirms and ends tracks, and associates each with a person."""

import numpy as np
from numpy.typing import NDArray

from aomtrack.detection.proposals import SAME_FACE, Region
from aomtrack.fitting.cascade import FINISH_LEVEL
from aomtrack.fitting.confirmation import CONFIRM, CONFIRM_SLOWLY, KEEP
from aomtrack.model.model import Model
from aomtrack.tracking.identities import MATCH_AT_A_CUT, MATCH_IN_PLACE, Identities, Person
from aomtrack.tracking.primary import CLEARLY_LARGER, HIDING_TIME, PrimaryChoice
from aomtrack.tracking.track import BRIEF_GAP, Track

_NEAR_PATH = 3.0  # In rms, from where a hidden face was expected,
_WANDER = 4.0  # and this much further for each second that it has been hidden.
_ON_PATH = 1.5  # In rms. This near, after a brief gap, a turned face needs only its complexion.
_PLAINLY_THE_SAME = 0.7  # Between centres, in the larger one's rms.
_FRAMES_TO_AGREE, _MOST_FRAMES = 2, 4
_MOST_TENTATIVE = 8
_REMEMBER_EVERY = 0.3, 0.8, 2.0  # Seconds: while a view is new, for as many looks again, and after that.
_LOOKS_TO_RECOGNISE = 6  # Of one view. After them an id is final.


class TrackManager:
    """A track is tentative (it has no person yet), held, or hidden (it is looked for along its path).

    One more face than `max_faces` may be held, if it is large enough to take another's place.
    """

    def __init__(self, max_faces: int, model: Model) -> None:
        self.held: list[Track] = []
        self.tentative: list[Track] = []
        self.hidden: list[Track] = []
        self.people, self.primary = Identities(model), PrimaryChoice()
        self.now, self._max_faces = 0.0, max_faces

    def set_max_faces(self, count: int) -> None:
        self._max_faces = count

    def regions(self) -> list[Region]:
        return [track.fit.seen for track in self.held + self.tentative]

    def holds(self, region: Region) -> bool:
        """Whether this is plainly a face that is held already."""
        return any(track.fit.region.overlaps(region, _PLAINLY_THE_SAME) for track in self.held)

    def has_room(self) -> bool:
        """Whether a newcomer of any size may be followed. One that is awaited always may."""
        return len(self.held) < self._max_faces or self.primary.is_waiting

    def least_radius(self) -> float:
        """How large a newcomer must be to be followed."""
        if self.has_room():
            return 0.0
        return CLEARLY_LARGER * min(track.fit.region.radius for track in self.held[: self._max_faces])

    def lose(self, track: Track, seconds: float) -> None:
        if track.person is None:
            self.tentative.remove(track)
            return
        self.held.remove(track)
        self.hidden.append(track)
        track.unseen_for, track.person.last_seen = seconds, self.now - seconds
        self.people.left(track.person, self.primary.pinned)

    def review(self, frame: NDArray[np.uint8], seconds: float) -> None:
        """Once every track has tried the frame: settle clashes and tentative tracks, and learn looks."""
        if len(self.held) + len(self.tentative) > 1:
            self._settle_clashes(seconds)
        for track in self.tentative.copy():
            if track.trust < KEEP or track.frames > _MOST_FRAMES:
                self.tentative.remove(track)
            elif track.trust > (CONFIRM_SLOWLY if track.frames >= _FRAMES_TO_AGREE else CONFIRM):
                person = self._associate(frame, track)
                if person or track.frames == _MOST_FRAMES or not self._lost_in_motion(frame, track):
                    self.tentative.remove(track)
                    self._hold(frame, track, person)
        for track in self.held:
            if self.now > track.remember_at:
                self._remember(frame, track)

    def age_hidden(self, seconds: float) -> None:
        for track in self.hidden:
            track.unseen_for += seconds
        self.hidden = [track for track in self.hidden if track.unseen_for <= HIDING_TIME]

    def hidden_to_search(self, count: int) -> list[Track]:
        """Hidden faces take turns, so that a crowd that vanishes costs no more than a few faces."""
        chosen = self.hidden[:count]
        self.hidden = self.hidden[count:] + chosen
        return chosen

    def set_model(self, model: Model) -> None:
        """Looks are forgotten unless the signatures stay the same, as they do with a personal model."""
        old, self.people.signatures.model = self.people.signatures.model, model
        if len(old.views) == len(model.views) and all(
            np.array_equal(
                one.appearances[FINISH_LEVEL].components, other.appearances[FINISH_LEVEL].components
            )
            for one, other in zip(old.views, model.views, strict=True)
        ):
            return
        if self.primary.pinned in self.people.absent:
            self.primary.pin(None)  # They could never be recognised.
        for person in self.people.absent.values():
            person.forget_looks()
        self.forget_views()
        for track in self.held + self.hidden:
            if track.person:
                track.person.forget_looks()

    def forget_views(self) -> None:
        """Compare no next fit with its last one, which another model or fitter made."""
        for track in self.held + self.tentative + self.hidden:
            track.fit = track.fit._replace(view=-1)

    def admit(self, frame: NDArray[np.uint8], tracks: list[Track]) -> list[Region]:
        """Take new tracks, the largest first. Returns the certain faces for which there was no room."""
        left_out = []
        for track in sorted(tracks, key=lambda track: -track.fit.region.radius):
            person = self._associate(frame, track)
            certain = track.trust > CONFIRM or person is not None
            if not self._has_room_for(track, person):
                left_out += [track.fit.region] * certain
            elif person or (certain and not self._lost_in_motion(frame, track)):
                self._hold(frame, track, person)
            elif len(self.tentative) < _MOST_TENTATIVE:
                self.tentative.append(track)
        return left_out

    def rank(self, seconds: float) -> list[Region]:
        """Order `held`: the primary face, the rest to report, a spare. Returns those with no room."""
        first = self.primary.update(self.held, self.hidden, seconds)
        if len(self.held) < 2:
            return []
        # A face that is already reported keeps its place against one of about its size.
        self.held.sort(
            key=lambda track: (
                track is not first,
                -track.fit.region.radius * (CLEARLY_LARGER if track.smoothed is not None else 1),
            )
        )
        kept, spare = self.held[: self._max_faces], self.held[self._max_faces :]
        self.held = sorted(kept, key=lambda track: (track is not first, track.id))
        if spare and spare[0].fit.region.radius > self.least_radius() > 0:
            self.held.append(spare.pop(0))
        for track in spare:
            assert track.person
            track.person.last_seen = self.now
            self.people.left(track.person, self.primary.pinned)
        return [track.fit.region for track in spare]

    def _has_room_for(self, track: Track, person: Person | None) -> bool:
        if len(self.held) < self._max_faces or (person and self.primary.awaits(person.id)):
            return True
        radii = sorted((other.fit.region.radius for other in self.held), reverse=True)
        return track.fit.region.radius > CLEARLY_LARGER * radii[self._max_faces - 1]

    def _settle_clashes(self, seconds: float) -> None:
        tracks = self.held + self.tentative
        centres, radii = map(np.array, zip(*self.regions(), strict=True))
        clashes = abs(centres - centres[:, None]) < SAME_FACE * np.maximum(radii, radii[:, None])
        if clashes.sum() == len(tracks):
            return
        lost = set[int]()
        for first, second in np.argwhere(np.triu(clashes, 1)).tolist():
            if not {first, second} & lost:
                # Both sit on one face. It belongs to the track that did not have to jump to it.
                lost.add(
                    loser := max(second, first, key=lambda at: (not tracks[at].person, tracks[at].surprise))
                )
                tracks[loser].step_back()
                self.lose(tracks[loser], seconds)

    def _associate(self, frame: NDArray[np.uint8], track: Track) -> Person | None:
        """Who a new track is: by looks, or else by place and motion where looks do not say otherwise."""
        fit = track.fit
        if person := self.people.recognise(fit, track.born):
            return person
        distances = sorted(
            ((other.distance_to(fit.region), other) for other in self.hidden), key=lambda each: each[0]
        )
        nearby = [each for each in distances if each[0] < _NEAR_PATH + _WANDER * each[1].unseen_for]
        for distance, other in nearby:
            assert other.person
            likeness = other.person.likeness(fit)
            if (likeness or 0) > (MATCH_AT_A_CUT if other.replaced else MATCH_IN_PLACE):
                return other.person
            # Blur spoils a signature as a turn does.
            blurred = other.is_blurred and len(nearby) == 1 and track.trust > CONFIRM_SLOWLY
            turned = distance < _ON_PATH and (likeness is None or fit.view != other.fit.view)
            if (
                (blurred or turned)
                and other.unseen_for < BRIEF_GAP
                and not other.replaced
                and other.has_complexion(frame, fit, relit=blurred)
            ):
                return other.person
        for other in self._lost_in_motion(frame, track):
            if other.person and not other.replaced and (other.person.likeness(fit) or 0) > MATCH_IN_PLACE:
                return other.person
        return None

    def _lost_in_motion(self, frame: NDArray[np.uint8], track: Track) -> list[Track]:
        """Those just lost in fast motion who may be this face. A later frame may be less blurred."""
        return [
            other
            for other in self.hidden
            if other.is_blurred and other.unseen_for < BRIEF_GAP and other.has_complexion(frame, track.fit)
        ]

    def _hold(self, frame: NDArray[np.uint8], track: Track, person: Person | None) -> None:
        track.person, track.is_newcomer = (
            self._reclaim(track, person) if person else self.people.new(),
            not person,
        )
        track.remember(frame)
        track.remember_at = self.now + _REMEMBER_EVERY[0]
        self.held.append(track)

    def _reclaim(self, track: Track, person: Person) -> Person:
        self.people.absent.pop(person.id, None)
        for other in self.hidden:
            if other.person is person:
                track.succeed(other)
        self.hidden = [other for other in self.hidden if other.person is not person]
        return person

    def _remember(self, frame: NDArray[np.uint8], track: Track) -> None:
        """Someone who came back turned away or covered gets their old id when they are first seen clearly."""
        assert track.person
        familiarity = min(track.person.looks[track.fit.view] // _LOOKS_TO_RECOGNISE, 2)
        track.remember_at = self.now + _REMEMBER_EVERY[familiarity]
        if not familiarity and track.is_newcomer and (known := self.people.recognise(track.fit, track.born)):
            self.primary.rename(track.id, known.id)
            track.person, track.is_newcomer = self._reclaim(track, known), False
        track.remember(frame)
