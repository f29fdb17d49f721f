"""A track's state estimator: where the face is, as far as its noisy fits tell, and where it is going.

The head, each part of the face and each signal are filtered apart. Each one's noise is measured from the
footage, by its second differences. While its recent travel is within that noise it is averaged, and beyond it
the fits are taken as they come. Covered points move with the head.
"""

import math

import numpy as np
from numpy.typing import NDArray

from aomtrack import landmarks, signals
from aomtrack.kernels.compiler import bound
from aomtrack.kernels.estimation import STATE, Settings, estimate
from aomtrack.kernels.pinned import Pinned
from aomtrack.kernels.shapes import Shape
from aomtrack.landmarks import Points
from aomtrack.model.shape import ShapeModel
from aomtrack.signals import LEAST_VISIBILITY, Signals

SETTINGS = {
    "lag": 0.6,
    "gate": 4.6,
    "pooling": 0.15,
    "rise": 0.01,
    "fall": 0.1,
    "span": 0.25,
    "hidden": 0.3,
    "memory": 3.0,
}
"""`Settings` says what each is."""


class Filter:
    """What the estimators of one tracker share. It keeps no state. `smoothing` must be over zero."""

    def __init__(self, shape: ShapeModel, smoothing: float) -> None:
        settings = Settings(shape.packed(), float(smoothing), LEAST_VISIBILITY, **SETTINGS)
        self.settings, floats = Pinned([settings]), signals.UNKNOWN.copy()
        start = landmarks.as_complex(shape.mean).copy()
        self.estimate = bound(estimate, np.zeros(1, STATE), self.settings, start, floats, floats, 1.0, True)


class Estimator:
    def __init__(self) -> None:
        self._state, self._velocity = np.zeros(1, STATE), 0j
        self.points: Points
        self.signals: Signals

    def update(
        self,
        shared: Filter,
        shape: Shape,
        visibility: NDArray[np.float32],
        measured: Signals,
        seconds: float,
        *,
        is_frontal: bool = True,
    ) -> None:
        """Take in a fit that comes `seconds` after the last. Nothing checks the arrays' lengths.

        The far side of a turned head is hidden too, but there the fit's guess is better than a carried point.
        """
        self.points, self.signals, self._velocity = shared.estimate(
            self._state, shared.settings, shape, visibility, measured, seconds, is_frontal
        )

    def move(self, seconds: float) -> complex:
        """How far the face is expected to be from its last fit after so long. Motion does not last."""
        span = SETTINGS["span"]
        return -self._velocity * span * math.expm1(-seconds / span)
