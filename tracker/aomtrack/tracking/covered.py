"""Carrying covered points along with the rest of the face. A hand would otherwise lead them off."""

import math

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.shapes import Shape
from aomtrack.landmarks import JAW, LOWER_LIP, NOSE_TIP, POINT_COUNT, Points, as_complex, roll_of
from aomtrack.model.shape import SIMILARITY_MODES, ShapeModel

_FEATURES = 36, 45, NOSE_TIP, 48, 54, LOWER_LIP  # If all are in view, no more than hair covers the face.
_MOST_TURNED = 0.95  # In rms, from the nose to the middle of the ears: a yaw of about 32°.
_HIDDEN, _SEEN = 0.3, 0.9  # Visibilities.
_POSE_MODES = 3
_PRECISIONS = np.diag([1e-3] * SIMILARITY_MODES + [0.03] * _POSE_MODES)  # Of a change in one frame.
_MEMORY = 2.0  # Seconds over which the fit's own guess takes over.


class CoveredPoints:
    def __init__(self, model: ShapeModel) -> None:
        self._model, self._turns = model, as_complex(model.basis[SIMILARITY_MODES:][:_POSE_MODES])

    def carried(
        self, previous: Points, measured: Shape, visibility: NDArray[np.float32], seconds: float
    ) -> Shape:
        """`measured`, with its covered points near the `previous` ones, moved as the visible ones have."""
        if min(map(visibility.item, _FEATURES)) > 0.5 or _is_turned(measured):
            return measured
        last = as_complex(previous)
        origin, axis = self._model.placement(last)
        upright, ones = (last - origin) / axis, np.ones(POINT_COUNT)
        modes = np.vstack(
            [np.array([upright, 1j * upright, ones, 1j * ones]) / POINT_COUNT**0.5, self._turns]
        )
        weights = np.interp(visibility, (_HIDDEN, _SEEN), (0, 1))
        weighted = modes.conj() * weights  # (7, 68)
        normal = (weighted @ modes.T).real + _PRECISIONS
        expected = last + axis * (
            np.linalg.solve(normal, (weighted @ ((measured - last) / axis)).real) @ modes
        )
        return measured + (expected - measured) * (1 - weights) * math.exp(-seconds / _MEMORY)


def _is_turned(shape: Shape) -> bool:
    """The far side of a turned head is hidden too, but there the fit's guess is the better one."""
    offset = shape[NOSE_TIP] - (shape[JAW[0]] + shape[JAW[-1]]) / 2
    return bool(abs((offset / roll_of(shape)).real) > _MOST_TURNED * shape.std())
