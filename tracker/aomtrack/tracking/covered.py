"""Carrying covered points along with the rest of the face. A hand would otherwise lead them off."""

import math

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.shapes import Shape
from aomtrack.landmarks import JAW, LOWER_LIP, NOSE_TIP, POINT_COUNT, as_complex, roll_of
from aomtrack.model.model import Model
from aomtrack.model.shape import SIMILARITY_MODES, ShapeModel
from aomtrack.signals import LEAST_VISIBILITY

_FEATURES = 36, 45, NOSE_TIP, 48, 54, LOWER_LIP  # If all are in view, no more than hair covers the face.
_MOST_TURNED = 0.95  # In rms, from the nose to the middle of the ears: a yaw of about 32°.
_HIDDEN, _SEEN = 0.3, 0.9  # Visibilities.
_FEWEST_SEEN = 8  # Points.
_POSE_MODES = 3
_PRECISIONS = np.diag([1e-3] * SIMILARITY_MODES + [0.03] * _POSE_MODES)  # Of a change in one frame.
_MEMORY = 3.0  # Seconds: the time constant with which the fit's own guess takes over, at first.
_LONGEST_COVER = 4.0  # Seconds over which that falls to nothing.


def _cover_of(shape: Shape, visibility: NDArray[np.float32]) -> NDArray[np.float64] | None:
    """(68,) from 0 to 1: how far each point is covered. It is None for a clear face, and for a turned one.

    The far side of a turned head is hidden too, but there the fit's guess is the better one.
    """
    if min(map(visibility.item, _FEATURES)) > LEAST_VISIBILITY:
        return None
    offset = shape[NOSE_TIP] - (shape[JAW[0]] + shape[JAW[-1]]) / 2
    if abs((offset / roll_of(shape)).real) > _MOST_TURNED * shape.std():
        return None
    return np.interp(visibility, (_HIDDEN, _SEEN), (1, 0))


class CoveredPoints:
    """One track's. A face that was covered from the start, as by a mask, has nothing to carry."""

    def __init__(self) -> None:
        self._covered_for = math.inf
        self._last: Shape
        self._clear: NDArray[np.float32] | None = None  # Most frames share the last one's visibility.

    def carried(
        self, model: Model, measured: Shape, visibility: NDArray[np.float32], seconds: float
    ) -> Shape:
        """`measured`, with its covered points near their last places, moved as the visible ones have."""
        if (
            visibility is self._clear
            or model.is_format_1
            or (cover := _cover_of(measured, visibility)) is None
        ):
            self._covered_for, self._last, self._clear = 0.0, measured, visibility
            return measured
        self._covered_for += seconds
        memory = _MEMORY * (1 - self._covered_for / _LONGEST_COVER)
        if memory > 0 and POINT_COUNT - cover.sum() >= _FEWEST_SEEN:
            expected = _moved_like(model.cascade.shape, self._last, measured, 1 - cover)
            measured = measured + (expected - measured) * cover * math.exp(-seconds / memory)
        self._last = measured
        return measured


def _moved_like(model: ShapeModel, shape: Shape, target: Shape, weights: NDArray[np.float64]) -> Shape:
    """`shape` after the similarity, yaw and pitch that bring it nearest to `target`."""
    origin, axis = model.placement(shape)
    upright, ones = (shape - origin) / axis, np.ones(POINT_COUNT)
    similarity = np.array([upright, 1j * upright, ones, 1j * ones]) / POINT_COUNT**0.5
    modes = np.vstack([similarity, as_complex(model.basis[SIMILARITY_MODES:][:_POSE_MODES])])  # (7, 68)
    weighted = modes.conj() * weights
    step = np.linalg.solve(
        (weighted @ modes.T).real + _PRECISIONS, (weighted @ ((target - shape) / axis)).real
    )
    return shape + axis * (step @ modes)
