"""Fitting a face in this frame from where it was in an earlier one, and finding new ones."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from aomtrack.config import TrackerConfig
from aomtrack.detection import proposer_for
from aomtrack.detection.proposals import Proposal, Region, Tile, ranked_proposals
from aomtrack.fitting import cascade_for, fitter_for
from aomtrack.fitting.confirmation import confirm
from aomtrack.fitting.protocol import ScoredFit
from aomtrack.model.model import Model
from aomtrack.tracking.estimator import Filter
from aomtrack.tracking.looks import Sighting, recogniser_for
from aomtrack.tracking.people import Unknown
from aomtrack.tracking.track import LOOK_INTERVAL, Track

Frame = NDArray[np.uint8]

_LARGE_MOVE = 0.2  # In rms from the start: a fit that went this far gets another pass.
_MOST_MISSES = 8  # Proposals in a row that prove to be no face, after which the weaker ones are not tried.


class Follower:
    """All that a tracker makes from its settings. It keeps no state."""

    def __init__(self, config: TrackerConfig, model: Model) -> None:
        self.fitter, self.proposer = fitter_for(config.fitter, model), proposer_for(model, config.detector)
        # With no smoothing the fits are reported raw, but there is still a path to predict.
        self.filter, self.thresholds = Filter(model.cascade.shape, config.smoothing or 1), model.thresholds
        self._cascade, self._recogniser = cascade_for(model), recogniser_for(model)

    def follow(self, frame: Frame, track: Track, now: float) -> Sighting | None:
        """The face where this track is expected, whoever it is."""
        fit = self._fit(frame, track.fit, track.estimator.move(now - track.seen_at))
        thresholds = self.thresholds
        is_doubtful = fit.logit < thresholds.clear or fit.closeness < thresholds.close
        has_slipped = fit.logit < track.fit.logit - 2 * thresholds.margin
        if has_slipped or (is_doubtful and now >= track.retry_at):
            fit = self._with_second_opinion(frame, track, fit, now)
        # A face may fade slowly behind a hand, but a weak fit straight after a strong one has left it.
        least = thresholds.keep if has_slipped else thresholds.drop
        if fit.logit > least and track.mean_logit_with(fit, now) > thresholds.hold:
            return Sighting(self._recogniser, frame, fit)
        return None

    def follow_unknown(self, frame: Frame, face: Unknown) -> Unknown | None:
        fit, waited = self._fit(frame, face.sighting.fit, 0j), face.waited + 1
        if not fit.logit > self.thresholds.drop:
            return None
        mean = face.mean_logit + (fit.merit + face.bonus - face.mean_logit) / (waited + 1)
        return face._replace(sighting=Sighting(self._recogniser, frame, fit), mean_logit=mean, waited=waited)

    def find_near(self, frame: Frame, track: Track, now: float, taken: Sequence[Region]) -> list[Unknown]:
        """The likeliest face round where this track is expected, fitted afresh."""
        own, detected = self._proposals_near(frame, track, now)
        free = [each for each in detected if not any(map(each.region.overlaps, taken))]
        return self.find(frame, [own, *free[:2]], taken, now, most=1)

    def find(
        self,
        frame: Frame,
        proposals: Iterable[Proposal],
        taken: Sequence[Region],
        now: float,
        most: int | None = None,
    ) -> list[Unknown]:
        """The faces among `proposals`, away from those in `taken`."""
        candidates = confirm(self._cascade, frame, proposals, taken, _MOST_MISSES)
        return [
            Unknown(
                Sighting(self._recogniser, frame, self.fitter.take_over(frame, fit)),
                score,
                score - fit.merit,
                now,
            )
            for fit, score in itertools.islice(candidates, most)
        ]

    def _with_second_opinion(self, frame: Frame, track: Track, fit: ScoredFit, now: float) -> ScoredFit:
        """A doubtful fit may be stuck, so the face is found afresh. The detector's bonus is renewed too."""
        track.retry_at, track.bonus = now + LOOK_INTERVAL, 0.0
        own, detected = self._proposals_near(frame, track, now)
        on_it = [each for each in detected if each.region.overlaps(own.region)]
        for other in self.find(frame, [own, *on_it[:2]], (), now, most=1):
            if (afresh := other.sighting.fit).region.overlaps(own.region):
                track.bonus = max(other.bonus, 0)
                gain = afresh.logit + afresh.closeness - fit.logit - fit.closeness
                return afresh if gain > self.thresholds.margin else fit
        return fit

    def _proposals_near(self, frame: Frame, track: Track, now: float) -> tuple[Proposal, list[Proposal]]:
        """The track's own shape, for a face that is too covered to detect; and the detector's proposals."""
        region, last = track.expected(now), track.fit
        own = Proposal(last.shape + (region.centre - last.region.centre), region, 0.0)
        return own, ranked_proposals(self.proposer, frame, [Tile.around(region)])

    def _fit(self, frame: Frame, last: ScoredFit, move: complex) -> ScoredFit:
        fit = self.fitter.follow(frame, last.shape, move, last.view)
        if last.region.moved(move).distance_to(fit.region) > _LARGE_MOVE:
            again = self.fitter.follow(frame, fit.shape, 0j, fit.view)
            return again._replace(convergence=fit.convergence.followed_by(again.convergence))
        return fit
