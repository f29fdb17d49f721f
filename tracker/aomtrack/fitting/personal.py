"""The cascade's finish on a personal model, which gives way to the generic one on any other face."""

import numpy as np
from numpy.typing import NDArray

from aomtrack.fitting.levels import Level, Schedule, ShapePrior
from aomtrack.fitting.protocol import Convergence
from aomtrack.kernels.window import Window
from aomtrack.model.personal import PersonalModel
from aomtrack.model.shape import SIMILARITY_MODES, ShapeModel

SCHEDULE = Schedule(parameters=48, iterations=1, tolerance=1.0, prior=3, anchor=0.3, softness=0)
GENERIC_SHARE = 0.3  # Of the generic variances, added so that a blink never seen before is still allowed.
STRANGE, FAMILIAR = 0.55, 0.75  # The correlations between which the personal result is faded in.


class PersonalFinish:
    def __init__(self, shape: ShapeModel, personal: PersonalModel, generic: Level) -> None:
        variations = personal.variations[:, SIMILARITY_MODES:]
        covariance = variations.T @ variations + GENERIC_SHARE * ShapePrior.generic(shape).covariance
        prior = ShapePrior(personal.centre[SIMILARITY_MODES:], covariance)
        self._own, self._generic = Level(shape, personal.appearance, SCHEDULE, prior=prior), generic

    def extend(self, window: Window, shapes: NDArray[np.complex128], last: int) -> Convergence:
        """As `Level.extend`, in no more rows than the generic finish takes."""
        own = self._own.extend(window, shapes, last)
        if own.correlation >= FAMILIAR:
            return own
        own_shape = own.shapes[-1].copy()
        fit = self._generic.extend(window, shapes, last)
        if own.correlation > STRANGE:
            weight = (own.correlation - STRANGE) / (FAMILIAR - STRANGE)
            fit.shapes[-1] += weight * (own_shape - fit.shapes[-1])
        return fit
