"""One person through time: their last fit, their estimator and their looks."""

import math

from aomtrack.analysis.geometry import HeadLearner
from aomtrack.detection.proposals import Region
from aomtrack.fitting.protocol import ScoredFit
from aomtrack.tracking.estimator import Estimator, Filter
from aomtrack.tracking.looks import Gallery, Sighting
from aomtrack.tracking.stillness import Stillness

LOOK_INTERVAL = 0.3
"""Seconds between the looks that are learned, and between second opinions on a doubtful fit."""

_LOGIT_SPAN = 0.4  # Seconds over which the verifier's logit is averaged.


class Track:
    """Times are on the tracker's clock."""

    def __init__(self, fit: ScoredFit, born: float) -> None:
        self.id: int | None = None
        """It is given when the face is first reported."""
        self.fit, self.estimator, self.head, self.stillness = fit, Estimator(), HeadLearner(), Stillness()
        self.gallery: Gallery | None = None
        """It has none until its first update, and after a change of model or fitter."""
        self.born = self.seen_at = self.lost_at = self._learn_at = born
        self.arrived = born
        """When it last came into view."""
        self.retry_at = born
        """When it is next due to be looked for afresh, for a second opinion or because it is hidden."""
        self.bonus = 0.0
        """The detector's, which keeps a face that is too covered for the verifier."""
        self.mean_logit = 0.0
        """That it is a face: the recent mean of the verifier's logit and that bonus."""
        self.became: Track | None = None
        """The earlier person whom this newcomer proved to be. Their track goes on in place of this one."""

    def expected(self, now: float) -> Region:
        return self.fit.region.moved(self.estimator.move(now - self.seen_at))

    def mean_logit_with(self, fit: ScoredFit, now: float) -> float:
        logit = fit.logit + self.bonus
        return logit + (self.mean_logit - logit) * math.exp((self.seen_at - now) / _LOGIT_SPAN)

    def update(self, sighting: Sighting, shared: Filter, now: float) -> bool:
        """Take in a face that is this person's. Returns whether it is time to ask again who they are."""
        fit = self.fit = sighting.fit
        self.estimator.update(
            shared, fit.shape, fit.visibility, fit.signals, now - self.seen_at, is_frontal=not fit.view
        )
        self.mean_logit, self.seen_at = self.mean_logit_with(fit, now), now
        if not self.stillness.has_moved:
            self.stillness.watch(
                self.estimator.points, self.estimator.signals, fit.visibility, fit.region.radius, now
            )
        self.gallery = self.gallery or Gallery(sighting)
        self.gallery.see(sighting)
        if now < self._learn_at:
            return False
        self._learn_at = now + LOOK_INTERVAL
        return self.gallery.turn()

    def rescale(self, scale: float, old_middle: complex, middle: complex) -> None:
        """Move to where the face would be in a frame of another size."""
        convergence, (centre, radius) = self.fit.convergence, self.fit.region
        self.fit = self.fit._replace(
            convergence=convergence._replace(shapes=middle + (convergence.shapes - old_middle) * scale),
            region=Region(middle + (centre - old_middle) * scale, radius * scale),
        )
        self.estimator = Estimator()
        self.stillness.start_again()
