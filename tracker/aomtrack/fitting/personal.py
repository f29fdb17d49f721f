"""The cascade's finish on a personal model, which gives way to the generic one on any other face."""

import numpy as np
from numpy.typing import NDArray

from aomtrack.convergence import Convergence
from aomtrack.fitting.levels import Level, Schedule, ShapePrior
from aomtrack.kernels.window import Window
from aomtrack.landmarks import POINT_COUNT
from aomtrack.model.personal import PersonalModel
from aomtrack.model.shape import SIMILARITY_MODES, ShapeModel

# One step, which has converged if it agrees with the learned stages to within their own error.
SCHEDULE = Schedule(parameters=48, iterations=1, tolerance=2.5, prior=60, anchor=0.2, softness=0, gain=0.8)
_GENERIC_SHARE = 0.03  # Of the generic variances, for shapes that the key frames did not show.
# These move up and down freely whatever the key frames showed, or the prior would flatten blinks and speech.
_LIDS_AND_LIPS = ([37, 38], [40, 41], [43, 44], [46, 47], [50, 51, 52, 61, 62, 63], [56, 57, 58, 65, 66, 67])
_FREE_MOVE = 0.1  # In rms.
STRANGE, FAMILIAR = 0.7, 0.8  # The correlations between which the personal result is faded in.


class PersonalFinish:
    def __init__(self, shape: ShapeModel, personal: PersonalModel, generic: Level) -> None:
        moves = np.array([np.isin(range(POINT_COUNT), part) * 1j * _FREE_MOVE for part in _LIDS_AND_LIPS])
        variations = np.vstack([personal.variations, shape.project(moves)])[:, SIMILARITY_MODES:]
        covariance = variations.T @ variations + _GENERIC_SHARE * ShapePrior.generic(shape).covariance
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
