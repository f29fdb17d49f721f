"""What every fitter takes and gives."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import nme
from aomtrack.model.shape import as_points

if TYPE_CHECKING:
    from aomtrack.kernels.shapes import Shape
    from aomtrack.kernels.window import Window


class Convergence(NamedTuple):
    """How a fit went."""

    shapes: NDArray[np.complex128]
    """(iterations + 1, 68) points as x + iy: the start, and then the shape after each iteration."""
    correlation: float
    """‖Φ_Zᵀz‖ in [0, 1]: how much of the face's orientation field the appearance model explains."""
    converged: bool
    """Whether the last iteration moved the shape by less than the fitter's tolerance."""

    @property
    def steps(self) -> NDArray[np.float64]:
        """The mean move of each iteration, in % of the eye span."""
        points = as_points(self.shapes)
        return nme(points[:-1], points[1:])

    def followed_by(self, later: Convergence) -> Convergence:
        """This fit and then another, which started from its result."""
        return later._replace(shapes=np.concatenate([self.shapes, later.shapes[1:]]))


class Fitter(Protocol):
    """Made from a `Model`. It keeps no state between fits, so threads can share it."""

    def fit(self, window: Window, start: Shape, *, near: bool = False) -> Convergence:
        """`near` promises a start as good as the last frame's, which lets a fitter skip its coarsest work."""
