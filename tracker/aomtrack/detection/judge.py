"""Fitting from a start, and judging whether the result is a face."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.convergence import Convergence
from aomtrack.fitting.protocol import Fitter
from aomtrack.frames import face_window
from aomtrack.kernels.shapes import Shape, simplify
from aomtrack.kernels.stages import run_stages, weigh_evidence
from aomtrack.kernels.window import Window
from aomtrack.model.model import Model

CLEAR = 6.0
"""The evidence, in log-odds, at which one look is enough to report a face."""
FAIR = 4.2
"""The evidence at which a face is reported once further looks agree."""
LIKELY = 2.5
"""The evidence at which a face is worth a few more looks."""
PLAUSIBLE = -3.0
"""The evidence under which a face is let go at once."""

WARM_MODES = 14  # Feeding a whole fit back as the next start makes it drift.
_SCREENING_DENSITY = 18
_ODDS_PER_CONFIDENCE = 5.0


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
        self._modes, self._approach, self._verifier = model.shape.packed(), model.approach, model.verifier

    def warm_start(self, shape: Shape) -> Shape:
        return simplify(self._modes, shape, WARM_MODES)

    def fit(self, fitter: Fitter, frame: NDArray[np.uint8], start: Shape, *, near: bool = True) -> Sighting:
        window = face_window(frame, start)
        convergence = fitter.fit(window, start, near=near)
        return Sighting(convergence, self.evidence(window, convergence.shapes[-1]))

    def screen(self, frame: NDArray[np.uint8], start: Shape) -> tuple[Shape, float]:
        """A quick, rough fit by the cascade's coarse stages, and its evidence."""
        window = face_window(frame, start, _SCREENING_DENSITY)
        shape = run_stages(window, self._modes, self._approach, start, 0)[-1]
        return shape, self.evidence(window, shape)

    def evidence(self, window: Window, shape: Shape) -> float:
        """The log-odds that `shape` lies on a face."""
        return weigh_evidence(window, self._modes, self._verifier, shape)
