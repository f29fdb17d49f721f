"""The first paper's iterations on one appearance model."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.iteration import ProjectOutTerms, Solver, iterate
from aomtrack.kernels.linearisation import Adaptation, Subspace, jacobian
from aomtrack.kernels.pyramid import CropPyramid
from aomtrack.kernels.shapes import Shape
from aomtrack.landmarks import as_complex
from aomtrack.model.appearance import AppearanceModel
from aomtrack.model.quantising import quantise
from aomtrack.model.shape import SIMILARITY_MODES, ShapeModel

_CORRELATION_COMPONENTS = 32  # Enough for project-out, which needs them for nothing else.
_DAMPING = 1e-6  # Keeps the Hessian of a blank picture invertible.


class Method(Enum):
    """The three optimisation strategies of the first paper's section 3.2."""

    PROJECT_OUT = auto()
    ALTERNATING = auto()
    SIMULTANEOUS = auto()


class Schedule(NamedTuple):
    """How one level is fitted."""

    parameters: int
    iterations: int
    tolerance: float
    """The mean move, in % of the eye span, under which the level has converged."""
    prior: float = 0
    """The weight of the shape prior, in units of the feature noise σ²."""
    anchor: float = 0
    """The weight of a prior centred on the start, in units of the Hessian's mean diagonal."""
    softness: float = 10
    """Component i counts by the share λᵢ / (λᵢ + softness·σ²). The paper's is 0."""
    gain: float = 1
    """The steps' length, over Gauss-Newton's."""
    compositional: bool = False
    """The paper's inverse compositional update. The additive one is as accurate, and faster."""


class ShapePrior(NamedTuple):
    """A Gaussian over the non-rigid parameters."""

    centre: NDArray[np.float64]
    covariance: NDArray[np.float64]

    @classmethod
    def generic(cls, shape: ShapeModel) -> "ShapePrior":
        variances = shape.deviations[SIMILARITY_MODES:] ** 2
        return cls(np.zeros_like(variances), np.diag(variances))


class GaussNewton:
    """Iterations on one appearance model, with all that does not depend on the image worked out once."""

    def __init__(
        self,
        shape: ShapeModel,
        appearance: AppearanceModel,
        schedule: Schedule,
        method: Method = Method.PROJECT_OUT,
        prior: ShapePrior | None = None,
    ) -> None:
        self.schedule = schedule
        count, components = schedule.parameters, appearance.components.astype(np.float32)
        # In float32, BLAS's rounding depends on its number of threads, and the fits would too.
        template, others = components[0], components[1:].astype(np.float64)
        variances = appearance.variances.astype(np.float32)
        shares = variances / (variances + np.float32(schedule.softness * appearance.noise))
        stencil = appearance.frame.stencil()
        warp_jacobian = appearance.frame.warp_jacobian(as_complex(shape.basis[:count]))
        steepest = jacobian(stencil, warp_jacobian, template).astype(np.float64)  # Jᵀ, (n, 2K)
        projected = steepest - (steepest @ others.T * shares[1:]) @ others  # JᵀP, (n, 2K)
        hessian = projected @ steepest.T  # (n, n)

        prior, free = prior or ShapePrior.generic(shape), count - SIMILARITY_MODES
        precision = schedule.prior * appearance.noise * np.linalg.inv(prior.covariance[:free, :free])
        precision = np.pad(precision, (SIMILARITY_MODES, 0))
        anchor = schedule.anchor * np.trace(hessian) / count
        penalty = precision + (anchor + _DAMPING) * np.eye(count)
        terms = ProjectOutTerms(
            *quantise(np.vstack([projected, template])),
            (steepest @ template).astype(np.float32),
            np.linalg.pinv(hessian + penalty).astype(np.float32, order="C"),
            precision.astype(np.float32, order="C"),
            np.pad(prior.centre[:free], (SIMILARITY_MODES, 0)).astype(np.float32),
            float(anchor),
            float(schedule.gain),
            schedule.compositional,
            float(schedule.tolerance),
        )
        self._adaptation = None
        if method is Method.PROJECT_OUT:
            components = components[:_CORRELATION_COMPONENTS]
        else:
            joint = method is Method.SIMULTANEOUS
            self._adaptation = Adaptation(shares, stencil, warp_jacobian, penalty.astype(np.float32), joint)
        self.solver = Solver(shape.packed(), appearance.grid(), Subspace(*quantise(components)), terms)

    def extend(self, crop: CropPyramid, shapes: NDArray[np.complex128], last: int) -> tuple[int, float]:
        """Go on from shapes[last], filling the rows after it. Returns the last row filled, and its step."""
        rows = shapes[last : last + self.schedule.iterations + 1]
        done, step, *_ = iterate(crop, self.solver, self._adaptation, rows)
        return last + done, step

    def correlation(self, crop: CropPyramid, shape: Shape) -> float:
        """‖Φ_Zᵀz‖ at `shape`."""
        return iterate(crop, self.solver, None, shape.reshape(1, -1))[2]
