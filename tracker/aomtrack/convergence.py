"""The record of one fit."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import as_points, nme


class Convergence(NamedTuple):
    shapes: NDArray[np.complex128]
    """(1 + stages + iterations, 68) points as x + iy: the start, and then the shape after each step."""
    correlation: float
    """‖Φ_Zᵀz‖ in [0, 1]: how much of the face's orientation field the appearance model explains."""
    converged: bool
    """Whether the correlation is a face's, and the last iteration barely moved the shape."""
    stages: int = 0
    """How many of the first steps are learned regression stages. Only `cascade` has any."""

    @property
    def iterations(self) -> int:
        """How many of the last steps are the paper's Gauss-Newton iterations."""
        return len(self.shapes) - 1 - self.stages

    @property
    def steps(self) -> NDArray[np.float64]:
        """The mean move of each stage and then of each iteration, in % of the eye span."""
        points = as_points(self.shapes)
        return nme(points[:-1], points[1:])

    def followed_by(self, later: "Convergence") -> "Convergence":
        """This fit and then another, which started from its result."""
        return later._replace(shapes=np.concatenate([self.shapes, later.shapes[1:]]))
