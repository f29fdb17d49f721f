"""What every detector gives: places where a face may be."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.shapes import Shape

FACE_WIDTH = 2.9  # In rms.


class Proposer(Protocol):
    def propose(self, frame: NDArray[np.uint8], min_face: float) -> Iterator[Shape]:
        """Starts for faces at least `min_face` pixels wide, anywhere in the frame, the likeliest first."""

    def propose_part(
        self, frame: NDArray[np.uint8], min_face: float, begin: float, end: float
    ) -> Iterator[Shape]:
        """The same for part of the work: calls whose [begin, end) cover [0, 1) search the whole frame."""

    def propose_near(self, frame: NDArray[np.uint8], centre: complex, radius: float) -> Iterator[Shape]:
        """The same for a face of about this radius, around this place."""
