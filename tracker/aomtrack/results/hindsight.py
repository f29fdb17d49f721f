"""What later frames tell of earlier ones. A few seconds are held back, mended, smoothed and let go."""

import itertools
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from aomtrack.detection.proposals import Region
from aomtrack.face import Face
from aomtrack.landmarks import as_complex, as_points
from aomtrack.results.index import DOUBTFUL
from aomtrack.results.linking import Linker
from aomtrack.results.pictures import EarlierPictures
from aomtrack.results.refitting import AGREEMENT, distance_between
from aomtrack.results.retracking import Measured, retrack, smoothed_faces
from aomtrack.results.rows import FrameFaces
from aomtrack.results.smoothing import REACH
from aomtrack.sources.base import Frame, Image, Source
from aomtrack.tracking.following import Follower
from aomtrack.tracking.people import SURE
from aomtrack.tracking.track import Track
from aomtrack.tracking.tracker import Tracker

LOOK_BACK = 4.0
"""Seconds: the furthest that a face is tracked backwards."""
BATCH = 64
"""Frames that are smoothed and let go together."""
_MOST_HELD, _MOST_CONTEXT = 1000, 128  # Frames, whatever the rate.


@dataclass
class _Moment:
    frame: FrameFaces
    index: int
    time: float
    faces: dict[int, Measured]
    retried: set[int] = field(default_factory=set)
    """The ids that have been fitted backwards here. Each is only once, which bounds the cost."""

    def is_sure_of(self, face_id: int) -> bool:
        return face_id in self.faces and self.faces[face_id].face.confidence >= DOUBTFUL


class Hindsight:
    """Give it each frame straight after `tracker` has had it. `reopen` gives the same source afresh."""

    def __init__(self, tracker: Tracker, reopen: Callable[[], Source]) -> None:
        self._tracker, self._config = tracker, tracker.config
        self._follower = Follower(tracker.config, tracker.model)
        self._pictures = EarlierPictures(reopen)
        self._moments: list[_Moment] = []
        self._times: list[float] = []
        self._gone = 0  # How many of the moments have been let go, and stay only as context.
        self.linker = Linker(tracker.model)

    def add(self, frame: Frame, faces: Sequence[Face]) -> list[FrameFaces]:
        """Returns the frames that are now final, but for their ids. Usually there are none."""
        tracks = self._tracker.tracks
        measured = {face.id: Measured(face, tracks[face.id].fit.signals) for face in faces}
        now = _Moment(FrameFaces.of(frame, ()), frame.index, frame.timestamp, measured)
        before = self._moments[-1] if self._moments else now
        for face in faces:
            first = frame.index
            if face.id not in before.faces or (
                face.confidence >= DOUBTFUL and not before.is_sure_of(face.id)
            ):
                first = self._go_back(frame, face, tracks[face.id])
            self.linker.see(frame, tracks[face.id], first)
        self._moments.append(now)
        self._times.append(now.time)
        self._pictures.add(frame)
        end = self._gone + BATCH
        is_due = end < len(self._times) and now.time - self._times[end] > LOOK_BACK + REACH
        return self._let_go(end) if is_due or len(self._times) - end > _MOST_HELD else []

    def finish(self) -> Iterator[list[FrameFaces]]:
        self._pictures.close()
        while self._gone < len(self._moments):
            yield self._let_go(min(self._gone + BATCH, len(self._moments)))

    def _go_back(self, frame: Frame, face: Face, track: Track) -> int:
        """Track the face backwards, through the frames that lack it or have a doubtful fit of it.

        Returns the first of the frames just before that it was added to, or this frame if there are none.
        """
        earlier = list(
            itertools.takewhile(
                lambda moment: (
                    frame.timestamp - moment.time <= LOOK_BACK
                    and not (moment.is_sure_of(face.id) or face.id in moment.retried)
                ),
                reversed(self._moments[self._gone :]),
            )
        )

        def pictures() -> Iterator[tuple[Image, float]]:
            for moment in earlier:
                if (picture := self._pictures.get(moment.index)) is None:
                    return
                yield picture, frame.timestamp - moment.time

        fits = retrack(self._follower, self._tracker.model, frame.pixels, track.fit, pictures())
        first = frame.index
        for moment, (backwards, same_person) in zip(earlier, fits, strict=False):
            if face.id in moment.faces:
                goes_on = self._refit(moment, face.id, backwards)
            else:
                goes_on = same_person > SURE and self._fill(moment, face, backwards)
                first -= goes_on and moment.index == first - 1
            if not goes_on:
                break
            moment.retried.add(face.id)
        return first

    def _refit(self, moment: _Moment, face_id: int, backwards: Track) -> bool:
        """Keep the surer fit. Returns whether the two differ: once they agree, going back is no use."""
        forwards = moment.faces[face_id].face
        shapes = backwards.fit.shape, forwards.convergence.shapes[-1]
        differ = distance_between(*map(as_points, shapes)) > AGREEMENT
        if differ and backwards.fit.confidence > forwards.confidence:
            moment.faces[face_id] = Measured.of(backwards, forwards)
        return differ

    def _fill(self, moment: _Moment, like: Face, backwards: Track) -> bool:
        """Returns whether the frame had room for the face, and nobody else in its place."""
        others, region = [each.face for each in moment.faces.values()], backwards.fit.region
        if len(others) >= self._config.max_faces or not region.is_wider_than(self._config.min_face):
            return False
        if any(region.overlaps(_region_of(other)) for other in others):
            return False
        if any(other.primary for other in others):
            like = replace(like, primary=False, calibration=None)
        moment.faces[like.id] = Measured.of(backwards, like)
        return True

    def _let_go(self, end: int) -> list[FrameFaces]:
        moments, times, start = self._moments, self._times, self._gone
        stop = min(bisect_right(times, times[end - 1] + REACH), end + _MOST_CONTEXT)
        faces: list[list[Face]] = [[] for _ in range(start, end)]
        for face_id in {each for moment in moments[start:end] for each in moment.faces}:
            for run in _runs([face_id in moment.faces for moment in moments[:stop]]):
                if wanted := range(max(run.start, start), min(run.stop, end)):
                    measured = [moments[at].faces[face_id] for at in run]
                    within = slice(wanted.start - run.start, wanted.stop - run.start)
                    final = smoothed_faces(
                        times[run.start : run.stop], measured, self._config.smoothing, within
                    )
                    for at, face in zip(wanted, final, strict=True):
                        faces[at - start].append(face)
        frames = [
            moment.frame._replace(faces=sorted(found, key=lambda face: (not face.primary, face.id)))
            for moment, found in zip(moments[start:end], faces, strict=True)
        ]
        unneeded = max(bisect_left(times, times[end - 1] - REACH), end - _MOST_CONTEXT)
        del moments[:unneeded], times[:unneeded]
        self._gone = end - unneeded
        return frames


def _region_of(face: Face) -> Region:
    shape = as_complex(face.points)
    return Region(complex(shape.mean()), float(shape.std()))


def _runs(flags: Sequence[bool]) -> Iterator[range]:
    start = 0
    for flag, group in itertools.groupby(flags):
        stop = start + len(list(group))
        if flag:
            yield range(start, stop)
        start = stop
