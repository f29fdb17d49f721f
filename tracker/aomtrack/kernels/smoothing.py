"""Smoothing that adapts to speed, after the One Euro filter, with head motion and expression apart."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined, kernel
from aomtrack.kernels.memory import on_stack
from aomtrack.kernels.pinned import Pinned
from aomtrack.kernels.shapes import Shape, ShapeBasis, inverse, placement
from aomtrack.landmarks import POINT_COUNT, Points

Floats = NDArray[np.float32]


class Filters(NamedTuple):
    modes: ShapeBasis
    parts: NDArray[np.int32]
    """The bounds of each run of points that moves as one."""
    of_parts: NDArray[np.float64]
    """A lag in seconds and a noise in rms for each part, and lastly for the head."""
    of_signals: NDArray[np.float64]
    """A lag, a noise, and a hysteresis that holds a value on its side of zero."""


@inlined
def _squared(vector: complex) -> float:
    return vector.real**2 + vector.imag**2


@inlined
def _share(distance: float, seconds: float, lag: float, noise: float) -> float:
    """How much of a change to accept: little while it is within the noise, and all of it far beyond."""
    return 1 - np.exp(-seconds / lag * (1 + (distance / noise) ** 2))


@inlined
def _smooth_points(
    filters: Filters, previous_points: Points, measured: Shape, seconds: float, points: Points
) -> None:
    modes, parts, settings, _ = filters
    previous = on_stack(POINT_COUNT, np.complex128)
    changes = on_stack(POINT_COUNT, np.complex128)
    for point in range(POINT_COUNT):
        previous[point] = complex(previous_points[point, 0], previous_points[point, 1])
    (origin, axis), (old_origin, old_axis) = placement(modes, measured), placement(modes, previous)
    back, old_back = inverse(axis), inverse(old_axis)
    head_move = np.sqrt((_squared(origin - old_origin) + _squared(axis - old_axis)) * _squared(back))
    share = _share(head_move, seconds, settings[-1, 0], settings[-1, 1])
    new_origin, new_axis = old_origin + share * (origin - old_origin), old_axis + share * (axis - old_axis)
    for part in range(len(parts) - 1):
        squares = 0.0
        for point in range(parts[part], parts[part + 1]):
            change = (measured[point] - origin) * back - (previous[point] - old_origin) * old_back
            changes[point], squares = change, squares + _squared(change)
        distance = np.sqrt(squares / (parts[part + 1] - parts[part]))
        share = _share(distance, seconds, settings[part, 0], settings[part, 1])
        for point in range(parts[part], parts[part + 1]):
            placed = new_origin + new_axis * (
                (previous[point] - old_origin) * old_back + share * changes[point]
            )
            points[point, 0], points[point, 1] = placed.real, placed.imag


@kernel
def smooth(
    filters: Pinned[Filters], points: Points, signals: Floats, shape: Shape, measured: Floats, seconds: float
) -> tuple[Points, Floats]:
    """The next smoothed `points` and `signals`, given a new `shape` and the signals `measured` with it."""
    next_points, next_signals = np.empty((POINT_COUNT, 2)), np.empty(len(measured), np.float32)
    _smooth_points(filters[0], points, shape, seconds, next_points)
    settings = filters[0].of_signals
    for at in range(len(measured)):
        lag, noise, hysteresis = settings[at, 0], settings[at, 1], settings[at, 2]
        change = measured[at] + (hysteresis if signals[at] > 0 else 0.0) - signals[at]
        next_signals[at] = signals[at] + change * _share(change, seconds, lag, noise) if lag else measured[at]
    return next_points, next_signals
