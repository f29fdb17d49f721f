"""The cascade's finish on a personal model, which gives way to the generic one on any other face."""

import numpy as np

from aomtrack.fitting.gauss_newton import GaussNewton, Schedule, ShapePrior
from aomtrack.landmarks import POINT_COUNT
from aomtrack.model.personal import PersonalModel
from aomtrack.model.shape import SIMILARITY_MODES, ShapeModel

_SCHEDULE = Schedule(parameters=48, iterations=1, tolerance=0, prior=60, anchor=0.2, softness=0, gain=0.8)
_GENERIC_SHARE = 0.03  # Of the generic variances, for shapes that the key frames did not show.
# These move up and down freely whatever the key frames showed, or the prior would flatten blinks and speech.
_LIDS_AND_LIPS = ([37, 38], [40, 41], [43, 44], [46, 47], [50, 51, 52, 61, 62, 63], [56, 57, 58, 65, 66, 67])
_FREE_MOVE = 0.1  # In rms.


def personal_finish(shape: ShapeModel, personal: PersonalModel) -> GaussNewton:
    moves = np.array([np.isin(range(POINT_COUNT), part) * 1j * _FREE_MOVE for part in _LIDS_AND_LIPS])
    variations = np.vstack([personal.variations, shape.project(moves)])[:, SIMILARITY_MODES:]
    covariance = variations.T @ variations + _GENERIC_SHARE * ShapePrior.generic(shape).covariance
    prior = ShapePrior(personal.centre[SIMILARITY_MODES:], covariance)
    return GaussNewton(shape, personal.appearance, _SCHEDULE, prior=prior)
