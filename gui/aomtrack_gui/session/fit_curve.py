"""The two curves of a fit: how far each step moved the shape, and how well it then matched."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.fitting import cascade_for
from aomtrack.landmarks import Points, as_complex, nme
from aomtrack_gui.session.images import Image

if TYPE_CHECKING:
    from aomtrack.model.model import Model


class FitCurve(NamedTuple):
    moves: NDArray[np.float64]
    """(steps,) in % of the eye span."""
    correlations: NDArray[np.float64]
    """(1 + steps,) the orientation correlation at the start, and after each step."""

    @classmethod
    def of(cls, shapes: Points, pixels: Image, model: "Model") -> "FitCurve":
        """A fit keeps only its last correlation, so each shape is scored again, in the last one's view."""
        from aomtrack.frames import checked_frame  # Brings in Numba, which the window must not wait for.

        frame = checked_frame(pixels)
        verify, rows = cascade_for(model).verify, as_complex(shapes)[:, None]
        view = verify(frame, rows[-1], 0, -1).view
        correlations = [verify(frame, row, 0, view).convergence.correlation for row in rows]
        return cls(nme(shapes[:-1], shapes[1:]), np.array(correlations))
