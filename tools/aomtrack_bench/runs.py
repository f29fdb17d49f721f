"""Showing the same frames to several contenders, and scoring what each reports."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.face import Face
from aomtrack.landmarks import POINT_COUNT, Points, nme
from aomtrack.training.evaluation import FAILURE_NME, matching_face, on_same_face

FRAMES_A_TURN = 30
NO_FACES = np.empty((0, POINT_COUNT, 2))
NO_ID = -1


class Shot(NamedTuple):
    image: np.ndarray
    time: float
    truth: Points = NO_FACES
    """(faces, 68, 2), NaN for a face that is absent."""


class Report(NamedTuple):
    """What a contender said of one frame, and how long that took."""

    seconds: float
    points: Points = NO_FACES
    ids: Sequence[int] = ()
    degrees: Sequence[Sequence[float]] = ()
    """A peer's pitch, yaw and roll for each face."""
    faces: Sequence[Face] = ()
    """Ours alone."""

    @classmethod
    def of(cls, faces: Sequence[Face], seconds: float) -> "Report":
        points = np.reshape([face.points for face in faces], (-1, POINT_COUNT, 2))
        return cls(seconds, points, [face.id for face in faces], faces=faces)

    def angles(self, index: int) -> Sequence[float]:
        """Pitch, yaw and roll in degrees. Ours are worked out only when asked for."""
        return self.faces[index].pose.degrees if self.faces else self.degrees[index]


Contender = Callable[[Sequence[Shot]], list[Report]]


@dataclass
class Run:
    """One contender's reports on one piece of footage."""

    reports: list[Report] = field(default_factory=list)
    truths: list[Points] = field(default_factory=list)
    times: list[float] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        """The mean time of a frame. The first is left out: it is start-up, which is measured apart."""
        return float(np.mean([report.seconds for report in self.reports[1:]]))

    @cached_property
    def truth(self) -> Points:
        """(frames, faces, 68, 2)."""
        return np.array(self.truths)

    @cached_property
    def present(self) -> NDArray[np.bool_]:
        return np.isfinite(self.truth[..., 0, 0])

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """How many faces were reported in each frame."""
        return np.array([len(report.points) for report in self.reports])

    @cached_property
    def matches(self) -> dict[tuple[int, int], int]:
        """For each (frame, true face) that was found, which of that frame's reported faces is on it."""
        found = {
            (frame, face): matching_face(self.reports[frame].points, self.truth[frame, face])
            for frame, face in np.argwhere(self.present).tolist()
        }
        return {place: match for place, match in found.items() if match is not None}

    @cached_property
    def points(self) -> Points:
        """Shaped like `truth`, with NaN where the face was not found."""
        points = np.full(self.truth.shape, np.nan)
        for (frame, face), match in self.matches.items():
            points[frame, face] = self.reports[frame].points[match]
        return points

    @cached_property
    def ids(self) -> NDArray[np.int64]:
        """(frames, faces): the id reported on each true face, or `NO_ID`."""
        ids = np.full(self.present.shape, NO_ID)
        for (frame, face), match in self.matches.items():
            ids[frame, face] = self.reports[frame].ids[match]
        return ids

    @cached_property
    def faces(self) -> list[Face | None]:
        """What we reported on the first true face in each frame."""
        matches = (self.matches.get((frame, 0)) for frame in range(len(self.reports)))
        return [
            None if match is None else report.faces[match]
            for report, match in zip(self.reports, matches, strict=True)
        ]

    @cached_property
    def errors(self) -> NDArray[np.float64]:
        """(frames, faces) NME, NaN where absent or not found."""
        return nme(self.points, self.truth)

    @property
    def found(self) -> NDArray[np.bool_]:
        return np.isfinite(self.errors)

    @property
    def held(self) -> NDArray[np.bool_]:
        return self.errors <= FAILURE_NME

    @property
    def strays(self) -> int:
        """Frames with a reported face where there is no true one."""
        return sum(
            any(not on_same_face(points, truth).any() for points in report.points)
            for report, truth in zip(self.reports, self.truths, strict=True)
        )

    @property
    def doubles(self) -> int:
        """Frames in which two reported faces are both nearest to one true face, and on it."""
        return sum(
            _doubled(report.points, truth) for report, truth in zip(self.reports, self.truths, strict=True)
        )


Race = dict[str, Run]
"""Each contender's run on the same footage."""


def race(shots: Iterable[Shot], contenders: Mapping[str, Contender], turn: int = FRAMES_A_TURN) -> Race:
    """Contenders take turns on short stretches, so that a change in the machine's speed touches all alike."""
    runs = {name: Run() for name in contenders}
    remaining = iter(shots)
    while stretch := list(itertools.islice(remaining, turn)):
        for name, contender in contenders.items():
            runs[name].reports += contender(stretch)
            runs[name].truths += [shot.truth for shot in stretch]
            runs[name].times += [shot.time for shot in stretch]
    return runs


def share_held(runs: Sequence[Run], start: int = 0) -> float:
    """The share of true faces fitted within `FAILURE_NME`, from frame `start` of each run."""
    return sum(run.held[start:].sum() for run in runs) / sum(run.present[start:].sum() for run in runs)


def mean_error(runs: Sequence[Run], start: int = 0) -> float:
    return finite_mean(np.concatenate([run.errors[start:].ravel() for run in runs]))


def finite_mean(values: NDArray[np.float64]) -> float:
    finite = values[np.isfinite(values)]
    return float(finite.mean()) if finite.size else math.nan


def frames_until(happened: NDArray[np.bool_]) -> float:
    return float(happened.argmax()) if happened.any() else math.inf


def delay(run: Run) -> float:
    """Seconds from when the last true face comes into view until it is found."""
    present = run.present[:, -1]
    times, found = np.array(run.times)[present], run.found[present, -1]
    return float(times[found.argmax()] - times[0]) if found.any() else math.inf


def _doubled(found: Points, truth: Points) -> bool:
    owners = [matching_face(truth, points) for points in found]
    return any(owner is not None and owners.count(owner) > 1 for owner in owners)
