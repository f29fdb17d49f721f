"""What every fitter takes and gives."""

from typing import Protocol

from aomtrack.convergence import Convergence
from aomtrack.kernels.shapes import Shape
from aomtrack.kernels.window import Window


class Fitter(Protocol):
    """Made from a `Model`. It keeps no state between fits, so threads can share it."""

    def fit(self, window: Window, start: Shape, *, near: bool = False) -> Convergence:
        """`near` promises a start as good as the last frame's, which lets a fitter skip its coarsest work."""
