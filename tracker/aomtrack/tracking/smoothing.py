"""How strongly each part of the face is smoothed."""

import numpy as np

from aomtrack import landmarks, signals
from aomtrack.kernels.compiler import bound
from aomtrack.kernels.shapes import Shape
from aomtrack.kernels.smoothing import smooth, smooth_signals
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


class Smoother:
    def __init__(self, shape: ShapeModel, strength: float) -> None:
        self._modes, self._strength = shape.packed(), strength
        self._settings = np.array([*_PARTS.values(), _HEAD]) * (strength, strength**0.5)
        any_shape = landmarks.as_complex(shape.mean).copy()
        self._smooth = bound(smooth, self._modes, shape.mean.copy(), any_shape, 1.0, _BOUNDS, self._settings)
        self._signal_settings, any_signals = _SIGNALS * (strength, strength**0.5, 1), signals.UNKNOWN.copy()
        self._smooth_signals = bound(smooth_signals, any_signals, any_signals, 1.0, self._signal_settings)

    def step(self, previous: Points | None, measured: Shape, seconds: float) -> Points:
        """A new array: the smoothed points `seconds` after `previous`."""
        if previous is None or not self._strength:
            return landmarks.as_points(measured.copy())
        return self._smooth(self._modes, previous, measured, seconds, _BOUNDS, self._settings)

    def step_signals(self, previous: Signals | None, measured: Signals, seconds: float) -> Signals:
        """The same for the signals. A blink is far beyond their noise, so it passes whole."""
        if previous is None:
            return measured
        return self._smooth_signals(previous, measured, seconds, self._signal_settings)
