"""The course of a fit: how far each step moved the shape, how well it then matched, and what took it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.convergence import Convergence
from aomtrack.fitting import cascade_for
from aomtrack.landmarks import Points, as_points, nme
from aomtrack_gui.session.images import Image

if TYPE_CHECKING:
    from aomtrack.model.model import Model

STAGES, ITERATIONS, RESTART = "learned", "AOM", "restart"
LEVELS = ("coarse", "medium", "fine")


class FitCurve(NamedTuple):
    """Of one fit, or of several of which each starts where the last ended."""

    shapes: Points
    """(1 + steps, 68, 2), the start first."""
    moves: NDArray[np.float64]
    """(steps,) in % of the eye span."""
    correlations: NDArray[np.float64]
    """(1 + steps,) the orientation correlation of each shape."""
    phases: dict[int, str]
    """Each run of like steps, by how many steps come before it."""

    @classmethod
    def of(cls, fits: Sequence[Convergence], pixels: Image, model: "Model") -> "FitCurve":
        """A fit keeps only its last correlation, so each shape is scored again, in the last one's view."""
        from aomtrack.frames import checked_frame  # Brings in Numba, which the window must not wait for.

        rows = np.concatenate([fits[0].shapes[:1], *(fit.shapes[1:] for fit in fits)])
        frame, verify, shapes = checked_frame(pixels), cascade_for(model).verify, as_points(rows)
        view = verify(frame, rows[-1:], 0, -1).view
        correlations = [verify(frame, row[None], 0, view).convergence.correlation for row in rows]
        return cls(shapes, nme(shapes[:-1], shapes[1:]), np.array(correlations), _phases(fits))

    def phase_of(self, step: int) -> str:
        """`step` counts from 1."""
        return self.phases[max(start for start in self.phases if start < step)]


def _phases(fits: Sequence[Convergence]) -> dict[int, str]:
    first, taken = fits[0], 0
    phases = dict(zip(first.levels, LEVELS, strict=False)) or {0: STAGES} | {first.stages: ITERATIONS}
    for fit in fits:
        phases |= {taken: RESTART} if taken else {}
        taken += len(fit.shapes) - 1
    return {start: name for start, name in phases.items() if start < taken}
