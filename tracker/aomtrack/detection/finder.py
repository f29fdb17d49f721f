"""From a detector's proposals to fitted, verified faces."""

import math
import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.detection.judge import LIKELY, Judge, Sighting
from aomtrack.detection.polishing import Polisher
from aomtrack.detection.protocol import Proposer
from aomtrack.detection.templates import FOR_VIDEO, Effort, TemplateProposer
from aomtrack.detection.yunet import YuNetProposer
from aomtrack.errors import AomtrackError
from aomtrack.fitting import fitter_for
from aomtrack.kernels.shapes import Shape, extent
from aomtrack.landmarks import mirrored_shape
from aomtrack.limits import MAX_FACES, MAX_FRAME_SIDE, MIN_FACE
from aomtrack.model.model import Model

DetectorLike = str | os.PathLike[str] | None
"""The path of a YuNet file, or None for the built-in detector."""

_FACES_ACROSS = 9
_WORTH_FITTING = (-6.5, -1.0)  # The evidence that earns a first pass after screening, and a second.
_BEYOND_DOUBT = 11.0
_SAME_FACE = 1.1  # The distance between centres, in the larger face's rms.
_SAME_PROPOSAL = 0.5


def checked_face_count(count: int) -> int:
    if not (isinstance(count, int | np.integer) and 1 <= count <= MAX_FACES):
        raise AomtrackError(
            f"The number of faces must be a whole number from 1 to {MAX_FACES}, not {count!r}."
        )
    return int(count)


class Place(NamedTuple):
    centre: complex
    radius: float

    @classmethod
    def of(cls, shape: Shape) -> "Place":
        left, top, right, bottom, radius = extent(shape)
        return cls(complex(left + right, top + bottom) / 2, radius)

    def overlaps(self, other: "Place") -> bool:
        return abs(self.centre - other.centre) < _SAME_FACE * max(self.radius, other.radius)

    def repeats(self, other: "Place") -> bool:
        return self.distance_to(other) < _SAME_PROPOSAL

    def distance_to(self, other: "Place") -> float:
        """In this place's rms, counting a change of size too."""
        return (abs(self.centre - other.centre) + abs(self.radius - other.radius)) / self.radius

    def moved(self, move: complex) -> "Place":
        return Place(self.centre + move, self.radius)


class Finder:
    def __init__(
        self, model: Model, detector: DetectorLike, min_face: float | None, effort: Effort = FOR_VIDEO
    ) -> None:
        if min_face is not None and not MIN_FACE <= min_face <= MAX_FRAME_SIDE:
            raise AomtrackError(
                f"The smallest face must be {MIN_FACE} to {MAX_FRAME_SIDE} pixels wide, not {min_face}."
            )
        self.proposer: Proposer = (
            TemplateProposer(model.detector, effort)
            if detector is None
            else YuNetProposer(detector, model.shape)
        )
        self.judge, self.cascade = Judge(model), fitter_for("cascade", model)
        self.polisher, self._min_face = Polisher(model, self.judge), min_face

    def min_face(self, frame: NDArray[np.uint8]) -> float:
        return self._min_face or max(min(frame.shape[:2]) / _FACES_ACROSS, MIN_FACE)

    def confirm(
        self, frame: NDArray[np.uint8], starts: Iterable[Shape], taken: Iterable[Place], patience: float
    ) -> Iterator[Sighting]:
        """The likely faces among `starts`, away from those in `taken`.

        It ends after `patience` misses, or half as many since the last face.
        """
        taken, missed, misses_left = list(taken), list[Place](), patience
        for start in starts:
            place = Place.of(start)
            if (
                not math.isfinite(place.radius)
                or any(map(place.overlaps, taken))
                or any(map(place.repeats, missed))
            ):
                continue
            sighting = self.settle(frame, start)
            if sighting and not any(map((found := Place.of(sighting.shape)).overlaps, taken)):
                taken.append(found)
                misses_left = patience / 2
                yield sighting
            else:
                missed.append(place)
                if (misses_left := misses_left - 1) <= 0:
                    return

    def settle(self, frame: NDArray[np.uint8], start: Shape) -> Sighting | None:
        """Fit from a rough start, if that leads to a likely face."""
        shape, evidence = self.judge.screen(frame, start)
        for least in _WORTH_FITTING:
            if not evidence > least:
                return None
            sighting = self.judge.fit(self.cascade, frame, self.judge.warm_start(shape))
            shape, evidence = sighting.shape, sighting.evidence
        if LIKELY < evidence < _BEYOND_DOUBT:
            # Clutter that passes for a face seldom does so in the mirror too.
            start = self.judge.warm_start(mirrored_shape(shape, frame.shape[1]))
            evidence = (evidence + self.judge.fit(self.cascade, frame[:, ::-1], start).evidence) / 2
        return sighting._replace(evidence=evidence) if evidence > LIKELY else None
