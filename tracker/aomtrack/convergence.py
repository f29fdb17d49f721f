"""The record of one fit."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import LEAST_EYE_SPAN, as_points, eye_span


class Convergence(NamedTuple):
    shapes: NDArray[np.complex128]
    """(1 + stages + iterations, 68) points as x + iy: the start, and then the shape after each step."""
    correlation: float
    """‖Φ_Zᵀz‖ in [0, 1]: how much of the face's orientation field the appearance model explains."""
    converged: bool
    """Whether the correlation is a face's, and the last iteration barely moved the shape."""
    stages: int = 0
    """How many of the first steps are learned regression stages. Only `cascade` has any."""
    levels: tuple[int, ...] = ()
    """For the papers' fitters, which go from coarse to fine: how many steps came before each level."""

    @property
    def iterations(self) -> int:
        """How many of the last steps are the paper's Gauss-Newton iterations."""
        return len(self.shapes) - 1 - self.stages

    @property
    def steps(self) -> NDArray[np.float64]:
        """The mean move of each stage and then of each iteration, in % of the eye span."""
        spans = np.maximum(eye_span(as_points(self.shapes)), LEAST_EYE_SPAN * self.shapes.std(axis=1))
        return 100 * abs(np.diff(self.shapes, axis=0)).mean(axis=1) / spans[1:]

    def followed_by(self, later: "Convergence") -> "Convergence":
        """This fit and then another from its result. The other's stages undo any iterations before them."""
        earlier = self.shapes[: self.stages + 1] if later.stages else self.shapes
        shapes = np.concatenate([earlier, later.shapes[1:]])
        levels = (*self.levels, *(len(earlier) - 1 + start for start in later.levels))
        return later._replace(shapes=shapes, stages=self.stages + later.stages, levels=levels)
