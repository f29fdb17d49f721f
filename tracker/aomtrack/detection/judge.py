"""Fitting from a start, and judging whether the result is a face."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.fitting.protocol import Convergence, Fitter
from aomtrack.frames import face_window
from aomtrack.kernels.shapes import Shape, simplify
from aomtrack.kernels.stages import describe_shape, run_stages
from aomtrack.kernels.window import Window
from aomtrack.landmarks import POINT_COUNT
from aomtrack.model.model import Model

CLEAR = 4.0
"""The evidence, in log-odds, at which one look is enough to report a face."""
LIKELY = 1.0
"""The evidence at which a face is reported once a second look agrees."""
PLAUSIBLE = -2.0
"""The evidence under which a face is let go."""

WARM_MODES = 10  # Feeding a whole fit back as the next start makes it drift.
SCREENING_STAGES = 3
_ODDS_PER_CONFIDENCE = 3.0


class Sighting(NamedTuple):
    convergence: Convergence
    evidence: float

    @property
    def shape(self) -> Shape:
        return self.convergence.shapes[-1]

    @property
    def confidence(self) -> float:
        """In [0, 1], and one half where a face is let go."""
        return 0.5 + 0.5 * math.tanh((self.evidence - PLAUSIBLE) / (2 * _ODDS_PER_CONFIDENCE))


class Judge:
    def __init__(self, model: Model) -> None:
        self._modes, self._stages, self._verifier = model.shape.packed(), model.stages, model.verifier
        self._weights = model.verifier.weights.ravel()

    def warm_start(self, shape: Shape) -> Shape:
        return simplify(self._modes, shape, WARM_MODES)

    def fit(self, fitter: Fitter, frame: NDArray[np.uint8], start: Shape) -> Sighting:
        window = face_window(frame, start)
        convergence = fitter.fit(window, start)
        return Sighting(convergence, self.evidence(window, convergence.shapes[-1]))

    def screen(self, frame: NDArray[np.uint8], start: Shape) -> tuple[Shape, float]:
        """A quick, rough fit by the cascade's first stages, and its evidence."""
        window, count = face_window(frame, start), min(SCREENING_STAGES, len(self._stages.densities))
        shapes = np.empty((1 + count, POINT_COUNT), np.complex128)
        shapes[0] = start
        run_stages(window, self._modes, self._stages, 0, shapes)
        return shapes[-1], self.evidence(window, shapes[-1])

    def features(self, window: Window, shape: Shape) -> NDArray[np.float32]:
        return describe_shape(window, self._modes, shape, self._verifier.anchors, self._verifier.densities)[
            0
        ].ravel()

    def evidence(self, window: Window, shape: Shape) -> float:
        """The log-odds that `shape` lies on a face."""
        return float(self._weights @ self.features(window, shape)) + self._verifier.bias
