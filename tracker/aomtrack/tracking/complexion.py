"""The skin's colour: weak evidence of who a face is, for poses whose signatures cannot be compared."""

import math

import numpy as np
from numpy.typing import NDArray

from aomtrack.fitting.protocol import ScoredFit
from aomtrack.kernels.colour import median_colour

Complexion = list[float]
"""The log of the median blue, green and red of the skin that is in view."""

# Each sample lies between two landmarks: on the cheeks, beside the mouth and on the nose.
_BETWEEN = np.array(
    [(2, 31), (3, 48), (1, 41), (4, 58), (14, 35), (13, 54), (15, 46), (12, 56), (28, 29)], np.int32
)
_SPREAD = 0.05  # In rms.
_BRIGHTNESS, _HUE = 0.26, 0.17  # How far the logs of one person's colours differ as they turn.


def complexion(frame: NDArray[np.uint8], fit: ScoredFit) -> Complexion:
    levels = median_colour(frame, fit.shape, fit.visibility, _BETWEEN, fit.region.radius * _SPREAD)
    return [math.log(level + 8) for level in levels.tolist()]


def are_alike(first: Complexion, second: Complexion, tolerance: float = 1) -> bool:
    change = np.subtract(first, second) / tolerance
    return bool(abs(change.mean()) < _BRIGHTNESS and np.ptp(change) < _HUE)
