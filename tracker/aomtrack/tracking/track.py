"""One face through time: where to look for it next, and whether to believe what was found."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from aomtrack.detection.finder import Finder, Place
from aomtrack.detection.judge import CLEAR, LIKELY, PLAUSIBLE, Judge, Sighting
from aomtrack.detection.protocol import Proposer
from aomtrack.fitting.protocol import Fitter
from aomtrack.kernels.shapes import Shape

_LARGE_MOVE = 0.2  # In rms from the start: a fit that went this far gets another pass.
_SUDDEN_DROP = 5.0  # In evidence, since the last frame: a fit this much worse is tried from afar,
_AMPLE = 12.0  # unless it has this much.
_WEAK, _RETRY_EVERY = 7.0, 0.3  # A weak fit is tried from afar every so many seconds, in case it is stuck.
_CLEAR_WIN = 3.0
_CUT = 9.0  # In evidence, from one frame to the next.
_LEAST_TRUST = 0.5
_MEMORY = 0.4  # Seconds over which evidence is averaged.
_LONGEST_GUESS = 0.15  # Seconds for which motion is expected to go on from frame to frame.
_SLOW = 0.05  # In rms a frame: predicting less than this would only feed noise back.
_DRIFT_MEMORY = 0.25  # Seconds over which velocity is averaged, for guessing where a hidden face goes.
_PATH_SHARES = (1.0, 0.0, 0.5)  # It may have gone on, stopped, or slowed.
_NEARBY_PROPOSALS = 2


class Track:
    def __init__(self, sighting: Sighting) -> None:
        self.id: int | None = None  # None until the face is certain enough to report.
        self.sighting, self.place = sighting, Place.of(sighting.shape)
        self.smoothed: Shape | None = None
        self.trust = sighting.evidence  # The recent mean of the evidence.
        self.looks = 0  # Frames in which it was followed.
        self.unseen_for = 0.0  # Seconds; zero while the face is held.
        self.surprise = 0.0  # How far the last fit ended from where it was expected, in rms.
        self._velocity = self._drift = 0j  # Pixels a second: in the last frame, and lately.
        self._searches, self._since_retry = 0, 0.0
        self._before = self.sighting, self.place, self._drift

    @property
    def certain(self) -> bool:
        return self.trust > CLEAR

    def follow(self, finder: Finder, fitter: Fitter, frame: NDArray[np.uint8], seconds: float) -> bool:
        """Fit this frame from the last. Returns False, and keeps the last fit, if the face is not there."""
        move = self._velocity * min(seconds, _LONGEST_GUESS)
        if abs(move) < _SLOW * self.place.radius:
            move = 0j
        expected = self.place.moved(move)
        sighting, place = self._best_fit(finder.judge, fitter, frame, expected, seconds)
        trust = sighting.evidence + (self.trust - sighting.evidence) * math.exp(-seconds / _MEMORY)
        # A face may fade slowly behind a hand, but weak evidence straight after strong is a cut or a slip.
        least = max(min(self.sighting.evidence - _CUT, LIKELY), PLAUSIBLE)
        if not (
            sighting.evidence > least and trust > _LEAST_TRUST and 0.5 < place.radius / self.place.radius < 2
        ):
            return False
        self._before = self.sighting, self.place, self._drift
        self._velocity = (place.centre - self.place.centre) / seconds
        self._drift += (self._velocity - self._drift) * -math.expm1(-seconds / _DRIFT_MEMORY)
        self.sighting, self.place, self.trust = sighting, place, trust
        self.surprise, self.looks = expected.distance_to(place), self.looks + 1
        return True

    def _best_fit(
        self, judge: Judge, fitter: Fitter, frame: NDArray[np.uint8], expected: Place, seconds: float
    ) -> tuple[Sighting, Place]:
        resting = judge.warm_start(self.sighting.shape)
        start = resting if expected == self.place else resting + (expected.centre - self.place.centre)
        sighting = judge.fit(fitter, frame, start)
        place = Place.of(sighting.shape)
        if expected.distance_to(place) > _LARGE_MOVE:
            again = judge.fit(fitter, frame, judge.warm_start(sighting.shape))
            sighting = again._replace(convergence=sighting.convergence.followed_by(again.convergence))
            place = Place.of(sighting.shape)
        self._since_retry += seconds
        dropped = sighting.evidence < max(min(self.sighting.evidence - _SUDDEN_DROP, _AMPLE), PLAUSIBLE)
        if dropped or (sighting.evidence < _WEAK and self._since_retry > _RETRY_EVERY):
            self._since_retry = 0.0
            for rough in (start,) if start is resting else (start, resting):
                afresh = judge.fit(fitter, frame, rough, near=False)
                # Behind a hand a wrong fit scores about as well as the right one, so it must win clearly.
                if afresh.evidence > sighting.evidence + _CLEAR_WIN:
                    sighting, place = afresh, Place.of(afresh.shape)
        return sighting, place

    def step_back(self, seconds: float) -> None:
        """Undo the last `follow`, which landed on someone else, and count the face as hidden."""
        (self.sighting, self.place, self._drift), self.unseen_for = self._before, seconds

    def refit(self, finder: Finder, fitter: Fitter, frame: NDArray[np.uint8]) -> None:
        """Replace the cascade's first fit with that of the fitter which will follow the face."""
        # The analytic fitters cannot climb out of a wrong start, so they get the best that there is.
        start = finder.judge.warm_start(finder.polisher.polish(frame, self.sighting.shape))
        self.sighting = finder.judge.fit(fitter, frame, start)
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

    def search_nearby(self, proposer: Proposer, frame: NDArray[np.uint8], seconds: float) -> Iterator[Shape]:
        """Starts for this hidden face, at one point of its likely path, a different one in each frame."""
        self._searches += 1
        place = self._path()[self._searches % len(_PATH_SHARES)]
        shape = self.sighting.shape + (place.centre - self.place.centre)
        # Unlike the detector's, starts from its own shape know its roll and yaw.
        yield shape
        yield from itertools.islice(proposer.propose_near(frame, *place), _NEARBY_PROPOSALS)
        if self.unseen_for <= 2 * seconds:
            yield from (shape + 0.7 * place.radius * direction for direction in (1, -1, 1j, -1j))

    def distance_to(self, place: Place) -> float:
        """From the path that this hidden face may have taken, in rms."""
        return min(point.distance_to(place) for point in self._path())

    def _path(self) -> list[Place]:
        return [self.place.moved(self._drift * self.unseen_for * share) for share in _PATH_SHARES]
