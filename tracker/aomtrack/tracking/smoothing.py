"""How strongly each part of the face is smoothed."""

import numpy as np

from aomtrack import landmarks, signals
from aomtrack.kernels.compiler import bound
from aomtrack.kernels.pinned import Pinned
from aomtrack.kernels.shapes import Shape
from aomtrack.kernels.smoothing import Filters, smooth
from aomtrack.landmarks import Points
from aomtrack.model.shape import ShapeModel
from aomtrack.signals import Signals

# Each part's first point: its lag at rest in seconds, and the size of its noise in rms.
_PARTS = {
    landmarks.JAW[0]: (0.35, 0.036),
    landmarks.LEFT_BROW[0]: (0.35, 0.022),
    landmarks.NOSE_BRIDGE[0]: (0.38, 0.018),
    landmarks.LEFT_EYE[0]: (0.26, 0.008),
    landmarks.RIGHT_EYE[0]: (0.26, 0.008),
    landmarks.OUTER_LIPS[0]: (0.2, 0.012),
}
_HEAD = (0.2, 0.0105)
_BOUNDS = np.array([*_PARTS, landmarks.POINT_COUNT], np.int32)

# For a signal: its lag at rest in seconds, the size of its noise, and its hysteresis.
_BLENDSHAPE, _SHUT, _PUPIL, _GAZE = (1.0, 0.025, 0), (0.1, 0.7, 1), (0.25, 0.006, 0), (0.3, 0.03, 0)
_EYE = [*[_BLENDSHAPE] * len(signals.EYE_SHAPES), _SHUT, _PUPIL, _PUPIL, _GAZE, _GAZE]
_SIGNALS = np.array([*_EYE, *_EYE, *[_BLENDSHAPE] * len(signals.MOUTH_SHAPES), (0, 0, 0), (0, 0, 0)])


Smoothed = tuple[Points, Signals]


class Smoother:
    def __init__(self, shape: ShapeModel, strength: float) -> None:
        of_parts = np.array([*_PARTS.values(), _HEAD]) * (strength, strength**0.5)
        filters = Filters(shape.packed(), _BOUNDS, of_parts, _SIGNALS * (strength, strength**0.5, 1))
        self._filters, self._strength = Pinned([filters]), strength
        points, values = shape.mean.copy(), signals.UNKNOWN.copy()
        self._smooth = bound(smooth, self._filters, points, values, landmarks.as_complex(points), values, 1.0)

    def step(self, previous: Smoothed | None, shape: Shape, measured: Signals, seconds: float) -> Smoothed:
        """The points and signals `seconds` after `previous`. A blink is far beyond noise, so it passes.

        `measured` must be as long as the last signals, or empty: nothing checks it.
        """
        if previous is None or not self._strength:
            return landmarks.as_points(shape.copy()), measured
        points, values = previous
        return self._smooth(self._filters, points, values, shape, measured, seconds)
