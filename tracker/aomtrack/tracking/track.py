"""One face through time: where to look for it next, and whether to believe what was found."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from aomtrack.analysis.geometry import HeadLearner
from aomtrack.detection.proposals import Proposal, Proposer, Region, Tile, ranked_proposals
from aomtrack.fitting.cascade import CascadeFitter
from aomtrack.fitting.confirmation import KEEP, Candidate
from aomtrack.fitting.protocol import DROP, Fitter, ScoredFit
from aomtrack.tracking.complexion import Complexion, are_alike, complexion
from aomtrack.tracking.covered import CoveredPoints
from aomtrack.tracking.identities import MATCH_AT_A_CUT, MATCH_IN_PLACE, Person, likeness_between
from aomtrack.tracking.smoothing import Smoothed
from aomtrack.tracking.warm_start import CLEAR_LOGIT, WarmStart

BRIEF_GAP = 0.7
"""Seconds across which a face of the same complexion, in the same place, is taken for the same person."""

_LARGE_MOVE = 0.2  # In rms from the start: a fit that went this far gets another pass.
_SUDDEN_DROP = 5.0  # In logits, since the last frame: a fit this much worse is tried from afar, unless clear.
_WEAK, _RETRY_EVERY = 7.0, 0.3  # A weak fit is tried from afar every so many seconds, in case it is stuck.
_CLEAR_WIN = 3.0
_CUT = 9.0  # In logits, from one frame to the next.
_LEAST_TRUST = 0.5
_MEMORY = 0.4  # Seconds over which the logit is averaged.
_LONGEST_GUESS = 0.15  # Seconds for which motion is expected to go on from frame to frame.
_SLOW = 0.05  # In rms a frame: predicting less than this would only feed noise back.
_DRIFT_MEMORY = 0.25  # Seconds over which velocity is averaged, for guessing where a hidden face goes.
_PATH_SHARES = (1.0, 0.0, 0.5)  # It may have gone on, stopped, or slowed.
_NEARBY_PROPOSALS = 2
_SUDDEN_FALL = 0.55  # Of the usual likeness from one frame to the next.
_LIKENESS_FRAMES = 5  # Over which that is averaged.
_NO_CUT = 0.45
_BLURRING_SPEED = 4.5  # In rms a second.
_CHANGE_OF_LIGHT = 2.5  # Times the usual tolerance of a complexion: a fast move may end in other light.
_NO_TURN = 0.1  # A smaller change of shape than this only crossed from one view to the next.
_TURN = 0.15  # A change of shape, in rms, that lowers the likeness as blur does,
_LEFT_AFTER_A_TURN = 0.18  # though not under this.


Redetector = Callable[[NDArray[np.uint8], Region], tuple[float, ScoredFit | None]]
"""Gives the detector's support for a face in a region, and a fit that owes nothing to earlier frames."""


class Track:
    def __init__(self, candidate: Candidate, now: float) -> None:
        self.person: Person | None = None  # None while the track is tentative.
        self.is_newcomer = False  # Whether that person's id was made for this track.
        self.fit, self.trust = candidate  # The trust is the recent mean of the score.
        self.born = self.remember_at = now
        self.smoothed: Smoothed | None = None
        self.confidence = self.fit.confidence  # Kept, since only the verifier changes it.
        self.head, self.covered = HeadLearner(), CoveredPoints()
        self.complexion: Complexion | None = None
        self.frames = 0  # In which it was followed.
        self.unseen_for = 0.0  # Seconds; zero while the face is held.
        self.surprise = 0.0  # How far its region ended from where it was expected, in rms.
        self.replaced = False  # Whether it was lost because someone else's face is in its place.
        self._bonus = candidate.score - self.fit.merit
        self._support = max(self._bonus, 0)  # The detector's, which keeps a face that the verifier doubts.
        self._velocity = self._drift = 0j  # Pixels a second: in the last frame, and lately.
        self._searches, self._since_retry, self._usual_likeness = 0, 0.0, 1.0
        self._growth = 0.0  # Of its size in a second.
        self._warm = WarmStart(self.fit)
        self._before = self.fit, self._drift

    @property
    def id(self) -> int:
        assert self.person
        return self.person.id

    def follow(self, fitter: Fitter, redetect: Redetector, frame: NDArray[np.uint8], seconds: float) -> bool:
        """Fit this frame from the last. Returns False, and keeps the last fit, if the face is not there."""
        last, warm = self.fit, self._warm
        warm.since_verified += seconds
        self._since_retry += seconds
        least_move = _SLOW
        if warm.is_steady and isinstance(fitter, CascadeFitter) and fitter.has_shortcuts:
            zoom, move = 1 + self._growth * seconds, self._velocity * seconds
            if fit := warm.shortcut(fitter, frame, last, zoom, move, self._usual_likeness):
                self._accept(fit, fit.likeness, self._trust_after(fit, seconds), 0.0, seconds)
                return True
            least_move = 0  # Shortcuts repeat this fit's early steps, so no move should be left to those.
        centre, radius = last.region
        move = self._velocity * min(seconds, _LONGEST_GUESS)
        if abs(move) < least_move * radius:
            move = 0j
        fit, likeness = warm.fit(fitter, frame, last, move)
        surprise = (abs(fit.region.centre - centre - move) + abs(fit.region.radius - radius)) / radius
        if surprise > _LARGE_MOVE or fit.logit < CLEAR_LOGIT:
            fit = self._best_fit(fitter, redetect, frame, fit, move, surprise)
            likeness = likeness_between(fit, last)
        trust = self._trust_after(fit, seconds)
        # A face may fade slowly behind a hand, but a weak fit straight after a strong one is a cut or a slip.
        least = max(min(last.logit - _CUT, KEEP), DROP)
        if not (fit.logit > least and trust > _LEAST_TRUST and 0.5 < fit.region.radius / radius < 2):
            return False
        if self.person and self._is_someone_else(self.person, frame, fit, likeness, seconds):
            self.replaced = True
            return False
        if fit.view != last.view:
            self.remember_at = 0.0
        self.confidence = fit.confidence
        self._accept(fit, likeness, trust, surprise, seconds)
        return True

    def _trust_after(self, fit: ScoredFit, seconds: float) -> float:
        score = fit.logit + self._support if self.person else fit.merit + self._bonus
        return score + (self.trust - score) * math.exp(-seconds / _MEMORY)

    def _accept(
        self, fit: ScoredFit, likeness: float | None, trust: float, surprise: float, seconds: float
    ) -> None:
        last, drift = self._before = self.fit, self._drift
        self._velocity = velocity = (fit.region.centre - last.region.centre) / seconds
        self._growth = (fit.region.radius / last.region.radius - 1) / seconds
        self._drift = velocity + (drift - velocity) * math.exp(-seconds / _DRIFT_MEMORY)
        self.fit, self.trust, self.surprise, self.frames = fit, trust, surprise, self.frames + 1
        if likeness is not None and self.person:
            frames = self.frames if self.frames < _LIKENESS_FRAMES else _LIKENESS_FRAMES
            self._usual_likeness += (likeness - self._usual_likeness) / frames

    def _best_fit(
        self,
        fitter: Fitter,
        redetect: Redetector,
        frame: NDArray[np.uint8],
        fit: ScoredFit,
        move: complex,
        surprise: float,
    ) -> ScoredFit:
        if surprise > _LARGE_MOVE:
            again = fitter.follow(frame, fit.shape, 0j, fit.view)
            fit = again._replace(convergence=fit.convergence.followed_by(again.convergence))
        dropped = fit.logit < max(min(self.fit.logit - _SUDDEN_DROP, CLEAR_LOGIT), DROP)
        stuck = fit.merit < _WEAK and self._since_retry > _RETRY_EVERY
        if dropped or stuck:
            self._since_retry = 0.0
            retries = [
                fitter.fit(frame, self.fit.shape + shift) for shift in ((move, 0j) if move else (move,))
            ]
            self._support, detected = redetect(frame, self.fit.region) if stuck else (self._support, None)
            for afresh in (*retries, detected):
                # Behind a hand a wrong fit scores about as well as the right one, so it must win clearly.
                if afresh and afresh.logit > fit.logit + _CLEAR_WIN:
                    fit = afresh
        return fit

    def _is_someone_else(
        self, person: Person, frame: NDArray[np.uint8], fit: ScoredFit, likeness: float | None, seconds: float
    ) -> bool:
        """A continuous track needs no proof of who it is, but a sudden fall in likeness is a cut."""
        if likeness is not None and likeness > min(_SUDDEN_FALL * self._usual_likeness, _NO_CUT):
            return False
        known, change = person.likeness(fit) or 0, self.pose_change(fit)
        if likeness is None and (change < _NO_TURN or self.fit.view < 0):  # Or the fitter has changed.
            return False
        blurred = self.is_blurred
        if likeness is None or ((blurred or change > _TURN) and likeness > _LEFT_AFTER_A_TURN):
            relit = blurred and (likeness or 0) > MATCH_AT_A_CUT
            alike = seconds < BRIEF_GAP and self.has_complexion(frame, fit, relit=relit)
            return not (known > MATCH_IN_PLACE or alike)
        return not (known > MATCH_AT_A_CUT or person.signatures.share_a_half(fit, self.fit))

    @property
    def is_blurred(self) -> bool:
        """Whether the face was last moving fast enough to blur a frame."""
        return abs(self._velocity) > _BLURRING_SPEED * self.fit.region.radius

    def pose_change(self, fit: ScoredFit) -> float:
        """How far this fit's shape is from the last one's, in rms, whatever their places and sizes."""
        old, new = ((each.shape - each.region.centre) / each.region.radius for each in (self.fit, fit))
        return float((old - new).std())

    def remember(self, frame: NDArray[np.uint8]) -> None:
        """Learn the person's looks from the last fit."""
        assert self.person
        self.person.remember(self.fit)
        self.complexion = complexion(frame, self.fit)

    def has_complexion(self, frame: NDArray[np.uint8], fit: ScoredFit, *, relit: bool = False) -> bool:
        tolerance = _CHANGE_OF_LIGHT if relit else 1
        return self.complexion is not None and are_alike(self.complexion, complexion(frame, fit), tolerance)

    def step_back(self) -> None:
        """Undo the last `follow`, which landed on a face that another track has."""
        self.fit, self._drift = self._before

    def succeed(self, hidden: "Track") -> None:
        """Carry on from the track that this face had before it was hidden."""
        if hidden.unseen_for < _LONGEST_GUESS:
            self._velocity = (self.fit.region.centre - hidden.fit.region.centre) / hidden.unseen_for

    def rescale(self, scale: float, old_middle: complex, middle: complex) -> None:
        """Move to where the face would be in a frame of another size."""
        convergence, (centre, radius) = self.fit.convergence, self.fit.region
        self.fit = self.fit._replace(
            convergence=convergence._replace(shapes=middle + (convergence.shapes - old_middle) * scale),
            region=Region(middle + (centre - old_middle) * scale, radius * scale),
        )
        self.smoothed, self._velocity, self._drift = None, self._velocity * scale, self._drift * scale
        self._warm.is_steady, self.covered = False, CoveredPoints()

    def proposals(self, proposer: Proposer, frame: NDArray[np.uint8], seconds: float) -> list[Proposal]:
        """Starts for this hidden face, at one point of its likely path, a different one in each frame."""
        self._searches += 1
        region = self._path()[self._searches % len(_PATH_SHARES)]
        found = ranked_proposals(proposer, frame, [Tile.around(region)])
        # Its own shape can find a face that is too covered for the detector.
        shifts = (0, 1, -1, 1j, -1j) if self.unseen_for <= 2 * seconds else (0,)
        moves = (region.centre - self.fit.region.centre + 0.7 * region.radius * shift for shift in shifts)
        own = [Proposal(self.fit.shape + move, self.fit.region.moved(move), 0.0) for move in moves]
        return own + found[:_NEARBY_PROPOSALS]

    def distance_to(self, region: Region) -> float:
        """From the path that this hidden face may have taken, in rms."""
        return min(point.distance_to(region) for point in self._path())

    def _path(self) -> list[Region]:
        return [self.fit.region.moved(self._drift * self.unseen_for * share) for share in _PATH_SHARES]
