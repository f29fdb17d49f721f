"""The skin's colour: weak evidence of who a face is, for poses whose signatures cannot be compared."""

import numpy as np
from numpy.typing import NDArray

from aomtrack.fitting.protocol import ScoredFit

# Each sample lies between two landmarks: on the cheeks, beside the mouth and on the nose.
_BETWEEN = np.array([(2, 31), (3, 48), (1, 41), (4, 58), (14, 35), (13, 54), (15, 46), (12, 56), (28, 29)])
_SHARES = np.array([0.4, 0.6], complex)
_SPREAD = np.array([0, 1, -1, 1j, -1j]) * 0.05  # In rms.
_BRIGHTNESS, _HUE = 0.26, 0.17  # How far the logs of one person's colours differ as they turn.


def complexion(frame: NDArray[np.uint8], fit: ScoredFit) -> NDArray[np.float64]:
    """The log of the median blue, green and red of the skin that is in view."""
    seen, (height, width, _) = fit.visibility[_BETWEEN].min(axis=1), frame.shape
    places = fit.shape[_BETWEEN[seen >= seen.max() / 2]].dot(_SHARES)[:, None] + fit.region.radius * _SPREAD
    rows = np.minimum(abs(places.imag), height - 1).astype(int).ravel()
    columns = np.minimum(abs(places.real), width - 1).astype(int).ravel()
    return np.log(np.sort(frame[rows, columns, :3], axis=0)[len(rows) // 2] + 8.0)


def are_alike(first: NDArray[np.float64], second: NDArray[np.float64]) -> bool:
    change = first - second
    return bool(abs(change.mean()) < _BRIGHTNESS and np.ptp(change) < _HUE)
