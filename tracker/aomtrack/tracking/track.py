"""One face through time: where to look for it next, and whether to believe what was found."""

import math

import numpy as np
from numpy.typing import NDArray

from aomtrack.detection.finder import Finder, Place
from aomtrack.detection.judge import CLEAR, LIKELY, PLAUSIBLE, Sighting
from aomtrack.fitting.protocol import Fitter
from aomtrack.kernels.shapes import Shape

_LARGE_MOVE = 0.25  # In rms from the start: a fit that went this far gets another pass.
_SUDDEN_DROP = 5.0  # In evidence, against the recent mean.
_MEMORY = 0.4  # Seconds over which evidence is averaged.
_LONGEST_GUESS = 0.15  # Seconds for which motion is expected to go on from frame to frame.
_SLOW = 0.05  # In rms a frame: predicting less than this would only feed noise back.


class Track:
    def __init__(self, sighting: Sighting) -> None:
        self.id: int | None = None  # None until the face is certain enough to report.
        self.sighting, self.place = sighting, Place.of(sighting.shape)
        self.smoothed: Shape | None = None
        self.trust = sighting.evidence  # The recent mean of the evidence.
        self.looks = 0  # Frames in which it was followed.
        self.unseen_for = 0.0  # Seconds; zero while the face is held.
        self.surprise = 0.0  # How far the last fit ended from where it was expected, in rms.
        self._velocity = 0j  # Pixels a second.
        self._before = self.sighting, self.place, self._velocity

    @property
    def certain(self) -> bool:
        return self.trust > CLEAR

    def follow(self, finder: Finder, fitter: Fitter, frame: NDArray[np.uint8], seconds: float) -> bool:
        """Fit this frame from the last. Returns False, and changes nothing, if the face is not there."""
        judge, move = finder.judge, self._velocity * min(seconds, _LONGEST_GUESS)
        if abs(move) < _SLOW * self.place.radius:
            move = 0j
        resting, expected = judge.warm_start(self.sighting.shape), self.place.moved(move)
        sighting = judge.fit(fitter, frame, resting + move if move else resting)
        place, usual = Place.of(sighting.shape), max(min(self.trust - _SUDDEN_DROP, CLEAR), PLAUSIBLE)
        if sighting.evidence < usual or expected.distance_to(place) > _LARGE_MOVE:
            again = judge.fit(fitter, frame, judge.warm_start(sighting.shape))
            sighting = again._replace(convergence=sighting.convergence.followed_by(again.convergence))
            if move and sighting.evidence < usual:
                sighting = max(sighting, judge.fit(fitter, frame, resting), key=lambda tried: tried.evidence)
            place = Place.of(sighting.shape)
        trust = sighting.evidence + (self.trust - sighting.evidence) * math.exp(-seconds / _MEMORY)
        # A face may fade slowly behind a hand, but weak evidence straight after strong is a cut or a slip.
        if not (
            sighting.evidence > min(usual, LIKELY)
            and trust > 0
            and 0.5 < place.radius / self.place.radius < 2
        ):
            return False
        self._before = self.sighting, self.place, self._velocity
        self._velocity = (place.centre - self.place.centre) / seconds
        self.sighting, self.place, self.trust = sighting, place, trust
        self.surprise, self.looks = expected.distance_to(place), self.looks + 1
        return True

    def step_back(self, seconds: float) -> None:
        """Undo the last `follow`, which landed on someone else, and count the face as hidden."""
        (self.sighting, self.place, self._velocity), self.unseen_for = self._before, seconds

    def refit(self, finder: Finder, fitter: Fitter, frame: NDArray[np.uint8]) -> None:
        """Replace the cascade's first fit with that of the fitter which will follow the face."""
        self.sighting = finder.judge.fit(fitter, frame, finder.judge.warm_start(self.sighting.shape))
        self.trust = max(self.trust, self.sighting.evidence)

    def succeed(self, hidden: "Track") -> None:
        """Carry on from the track that this face had before it was hidden."""
        self.id = hidden.id
        if hidden.unseen_for < _LONGEST_GUESS:
            self._velocity = (self.place.centre - hidden.place.centre) / hidden.unseen_for

    def rescale(self, scale: float, old_middle: complex, middle: complex) -> None:
        """Move to where the face would be in a frame of another size."""
        convergence = self.sighting.convergence
        convergence = convergence._replace(shapes=middle + (convergence.shapes - old_middle) * scale)
        self.sighting = self.sighting._replace(convergence=convergence)
        self.place, self.smoothed, self._velocity = (
            Place.of(self.sighting.shape),
            None,
            self._velocity * scale,
        )

    def expected_place(self) -> Place:
        return self.place.moved(self._velocity * min(self.unseen_for, _LONGEST_GUESS))

    def guesses(self) -> list[Shape]:
        """Starts for a hidden face. Unlike the detector's, they know its roll and yaw."""
        shape, radius = self.sighting.shape, self.place.radius
        return [shape, *(shape + 0.7 * radius * direction for direction in (1, -1, 1j, -1j))]

    def distance_to(self, place: Place) -> float:
        """From the path that this hidden face may have taken, whether it stopped or went on, in rms."""
        path = (self.place.moved(self._velocity * self.unseen_for * share) for share in (0, 0.5, 1))
        return min(point.distance_to(place) for point in path)
