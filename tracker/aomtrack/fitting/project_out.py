"""`project-out`: the first paper's AOM-PO (equations 11 to 13), coarse to fine."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.fitting.protocol import Convergence
from aomtrack.kernels.project_out import Descent, project_out
from aomtrack.kernels.shapes import Shape, simplify
from aomtrack.kernels.window import Window
from aomtrack.landmarks import POINT_COUNT
from aomtrack.model.appearance import AppearanceModel
from aomtrack.model.model import Model
from aomtrack.model.quantising import quantise
from aomtrack.model.shape import SIMILARITY_MODES, ShapeModel, as_complex

_SOFTNESS = 10  # Component i is projected out by the share λᵢ / (λᵢ + 10σ²).
_CORRELATION_COMPONENTS = 32


class Schedule(NamedTuple):
    """How one level is fitted."""

    parameters: int
    prior: float
    """The weight of the prior, in units of the feature noise; or, if anchored, of the Hessian's mean diagonal."""
    iterations: int
    tolerance: float
    """The mean move, in % of the eye span, under which the level has converged."""
    anchored: bool = False


_SCHEDULES = (Schedule(10, 30, 10, 0.3), Schedule(16, 30, 10, 0.2), Schedule(24, 30, 10, 0.1))


def precompute(shape: ShapeModel, appearance: AppearanceModel, schedule: Schedule) -> Descent:
    """Everything in equations 12 and 13 that does not depend on the image."""
    components, frame = appearance.components.astype(np.float32), appearance.frame
    template, others = components[0], components[1:]
    jacobian = frame.jacobian(
        template, frame.warp_jacobian(as_complex(shape.basis[: schedule.parameters]))
    )  # (n, 2K)
    shares = appearance.variances[1:] / (appearance.variances[1:] + _SOFTNESS * appearance.noise)
    projected = jacobian - (jacobian @ others.T * shares.astype(np.float32)) @ others  # JᵀP, (n, 2K)
    hessian = (projected @ jacobian.T).astype(np.float64)  # (n, n)
    precisions = np.full(schedule.parameters, schedule.prior * np.trace(hessian) / len(hessian))
    if not schedule.anchored:
        deviations = shape.deviations[SIMILARITY_MODES : schedule.parameters]
        precisions = np.r_[np.zeros(SIMILARITY_MODES), schedule.prior * appearance.noise / deviations**2]
    along_template = jacobian @ template
    return Descent(
        *quantise(np.vstack([projected, template])),
        np.array([along_template, np.linalg.pinv(hessian) @ along_template], np.float32),
        np.linalg.pinv(hessian + np.diag(precisions)).astype(np.float32),
        precisions.astype(np.float32),
        schedule.anchored,
        schedule.tolerance,
        *quantise(components[:_CORRELATION_COMPONENTS]),
    )


class Level:
    """Project-out iterations on one appearance model."""

    def __init__(self, shape: ShapeModel, appearance: AppearanceModel, schedule: Schedule) -> None:
        self.iterations = schedule.iterations
        self._modes, self._grid = shape.packed(), appearance.frame.grid()
        self._descent = precompute(shape, appearance, schedule)

    def extend(self, window: Window, shapes: NDArray[np.complex128], last: int) -> Convergence:
        """Go on from shapes[last], filling the rows after it."""
        rows = shapes[last : last + self.iterations + 1]
        done, converged, correlation = project_out(window, self._modes, self._grid, self._descent, rows)
        return Convergence(shapes[: last + done + 1], correlation, converged)


class ProjectOut:
    def __init__(self, model: Model) -> None:
        self._modes = model.shape.packed()
        self._levels = [Level(model.shape, *pair) for pair in zip(model.appearances, _SCHEDULES, strict=True)]

    def fit(self, window: Window, start: Shape) -> Convergence:
        shapes = np.empty((1 + sum(level.iterations for level in self._levels), POINT_COUNT), np.complex128)
        # The first level could never undo detail that its few parameters do not describe.
        shapes[0], last = simplify(self._modes, start, _SCHEDULES[0].parameters), 0
        for level in self._levels:
            fit = level.extend(window, shapes, last)
            last = len(fit.shapes) - 1
        shapes[0] = start
        return fit
