"""Who each face of a recording is, from everything that was seen.

The tracker had to decide from a face's first frames. Here its tracks are cut into tracklets wherever it had
to decide, and each one's looks are averaged for each pose. The tracklets are then grouped into people. The
looks are never saved.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from aomtrack.detection.proposals import Region
from aomtrack.frames import checked_frame
from aomtrack.kernels.looks import REFERENCES
from aomtrack.model.model import Model
from aomtrack.results.grouping import Evidence, Pair, group
from aomtrack.results.index import DOUBTFUL, Index
from aomtrack.sources.base import Frame
from aomtrack.tracking.looks import Look, Recogniser, Sighting, recogniser_for
from aomtrack.tracking.people import SURE
from aomtrack.tracking.track import LOOK_INTERVAL, Track

MOST_KNOWN = 256
"""Tracklets whose looks are kept. Past that, the first to end is compared with the others and forgotten."""
JUMP = 0.1
"""In radii: a face whose shape changes by so much in one frame may be another's, after a cut."""
_LOOKS_IN_A_VIEW = 6  # At intervals that double.


class _Portrait(NamedTuple):
    """The mean of some looks in one pose."""

    looks: list[Look]
    """As each of the model's views sees it, so that it compares with a face in any pose."""
    place: Region
    taken: int = 1

    def with_another(self, other: "_Portrait") -> "_Portrait":
        taken = self.taken + 1
        looks = [mean + (look - mean) / taken for mean, look in zip(self.looks, other.looks, strict=True)]
        return _Portrait(looks, other.place, taken)


class _Tracklet:
    def __init__(self, number: int, track: Track) -> None:
        self.number, self.track = number, track
        self.portraits: dict[int, _Portrait] = {}
        """By the view that the face was in."""
        self._due: dict[int, float] = {}
        self._on_trial: tuple[int, _Portrait] | None = None
        self._fit, self._arrived, self._next, self._frame = track.fit, track.arrived, 0.0, -2

    def goes_on(self, frame: Frame) -> bool:
        """Whether its track has come into this frame with no gap, no doubt and no jump."""
        if frame.index != self._frame + 1 or self.track.arrived != self._arrived:
            return False
        fit = self.track.fit
        change, move = fit.shape - self._fit.shape, fit.region.centre - self._fit.region.centre
        variance = complex(np.vdot(change, change)).real / len(change) - abs(move) ** 2
        return variance < (JUMP * fit.region.radius) ** 2

    def start(self, frame: Frame) -> None:
        self._on_trial, self._next = None, frame.timestamp + LOOK_INTERVAL

    def see(self, recogniser: Recogniser, views: int, frame: Frame) -> None:
        """A look is kept once the track has gone on for a while, as the last ones may be of a dissolve."""
        time, fit = frame.timestamp, self.track.fit
        self._fit, self._arrived, self._frame = fit, self.track.arrived, frame.index
        if time < self._next:
            return
        if self._on_trial:
            view, new = self._on_trial
            portrait = self.portraits[view].with_another(new) if view in self.portraits else new
            wait = LOOK_INTERVAL * 2**portrait.taken if portrait.taken < _LOOKS_IN_A_VIEW else math.inf
            self._on_trial, self.portraits[view], self._due[view] = None, portrait, time + wait
        if fit.confidence >= DOUBTFUL and time >= self._due.get(fit.view, time):
            sighting = Sighting(recogniser, checked_frame(frame.pixels), fit)
            looks = [sighting.look_in(view) for view in range(views)]
            self._on_trial, self._next = (fit.view, _Portrait(looks, fit.region)), time + LOOK_INTERVAL


class Linker:
    def __init__(self, model: Model) -> None:
        self._recogniser, self._views, self._count = recogniser_for(model), len(model.views), 0
        self._known: dict[int, _Tracklet] = {}
        """By number, in the order in which they were last seen."""
        self._starts: dict[int, list[Pair]] = defaultdict(list)
        """For each of the tracker's ids: a first frame, and the tracklet that has it from there on."""
        self._evidence = Evidence({}, set(), defaultdict(set))

    def see(self, frame: Frame, track: Track, first: int) -> None:
        """Call it for each face that is reported. `first` is this frame, or where it was tracked back to."""
        assert track.id is not None
        starts = self._starts[track.id]
        tracklet = self._known.get(starts[-1][1]) if starts else None
        if not (tracklet and tracklet.track is track and tracklet.goes_on(frame)):
            tracklet = self._after_a_break(track, tracklet, starts[-1][1] if starts else None)
            tracklet.start(frame)
            self._evidence.ids[tracklet.number].add(track.id)
            if not starts or starts[-1][1] != tracklet.number:
                starts.append((first, tracklet.number))
        self._known.pop(tracklet.number, None)
        self._known[tracklet.number] = tracklet
        tracklet.see(self._recogniser, self._views, frame)
        if len(self._known) > MOST_KNOWN:
            self._forget_first()

    def linked(self, index: Index) -> Index:
        """The same entries with an id for each person, counting from 0 as they first appear."""
        while self._known:
            self._forget_first()
        index, found = index.copy(), np.flatnonzero(index["success"])
        frames, tracklets = index["frame"][found], np.empty(len(found), np.int32)
        order = np.argsort(index["id"][found], kind="stable")
        ids, bounds = np.unique(index["id"][found][order], return_index=True)
        for face_id, own in zip(ids.tolist(), np.split(order, bounds[1:]), strict=False):
            firsts, numbers = np.array(self._starts[face_id]).T
            # One that is too short to have looks stays with the one before it, as the tracker had it.
            kept = np.array([number in self._evidence.compared for number in numbers.tolist()])
            kept[0] = True
            latest = np.maximum(firsts[kept].searchsorted(frames[own], "right") - 1, 0)
            tracklets[own] = numbers[kept][latest]
        index["id"][found] = group(frames, tracklets, self._evidence)
        return index

    def _after_a_break(self, track: Track, last: _Tracklet | None, last_number: int | None) -> _Tracklet:
        """A new tracklet, unless the last one has no looks to compare it with, or has been forgotten."""
        if renamed := [each for each in self._known.values() if each.track.became is track]:
            for each in renamed:
                each.track = track
            return renamed[-1]  # The tracker has only now recognised this face as an earlier person.
        if last and not last.portraits:
            return last
        if last is None and last_number is not None:
            return _Tracklet(last_number, track)
        if last:  # It must be kept until the new one has looks to compare.
            self._known[last.number] = self._known.pop(last.number)
        self._count += 1
        return _Tracklet(self._count, track)

    def _forget_first(self) -> None:
        first = self._known.pop(next(iter(self._known)))
        if first.portraits:
            self._evidence.compared.add(first.number)
            for other in self._known.values():
                if other.portraits and (score := self._score(first.portraits, other.portraits)) > -SURE:
                    self._evidence.scores[first.number, other.number] = score

    def _score(self, one: Mapping[int, _Portrait], other: Mapping[int, _Portrait]) -> float:
        """Like poses say far more than unlike ones, so only they count if there are any."""
        views = [(view, view) for view in one.keys() & other.keys()] or list(itertools.product(one, other))
        scores = [
            self._weigh(one[first], other[second], second) + self._weigh(other[second], one[first], first)
            for first, second in views
        ]
        return max(scores) / 2

    def _weigh(self, face: _Portrait, known: _Portrait, view: int) -> float:
        recogniser, distance = self._recogniser, known.place.distance_to(face.place)
        looks = (face.looks[view],) * REFERENCES, (known.looks[view],) * REFERENCES
        return recogniser.weigh(recogniser.weights, *looks, distance, math.inf)[0]
