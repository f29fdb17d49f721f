"""What the analytic fitters share: iterating on one appearance model, and going from coarse to fine."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.convergence import Convergence
from aomtrack.kernels.descent import Descent, correlate, descend
from aomtrack.kernels.linearisation import Adaptation, Subspace, jacobian
from aomtrack.kernels.shapes import Shape, simplify
from aomtrack.kernels.window import Window
from aomtrack.landmarks import POINT_COUNT, as_complex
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


class Level:
    """Iterations on one appearance model, with all that does not depend on the image worked out once."""

    def __init__(
        self,
        shape: ShapeModel,
        appearance: AppearanceModel,
        schedule: Schedule,
        method: Method = Method.PROJECT_OUT,
        prior: ShapePrior | None = None,
    ) -> None:
        self.schedule, self.modes, self.grid = schedule, shape.packed(), appearance.grid()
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
        self.descent = Descent(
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
        self._subspace = Subspace(*quantise(components))

    def extend(self, window: Window, shapes: NDArray[np.complex128], last: int) -> Convergence:
        """Go on from shapes[last], filling the rows after it."""
        rows = shapes[last : last + self.schedule.iterations + 1]
        done, converged, correlation = descend(
            window, self.modes, self.grid, self._subspace, self.descent, self._adaptation, rows
        )
        return Convergence(shapes[: last + done + 1], correlation, converged)

    def correlation(self, window: Window, shape: Shape) -> float:
        return correlate(window, self.modes, self.grid, self._subspace, shape)


class CoarseToFine:
    """A fitter that runs one level on each appearance model in turn."""

    def __init__(
        self,
        shape: ShapeModel,
        appearances: Sequence[AppearanceModel],
        schedules: Sequence[Schedule],
        method: Method,
    ) -> None:
        self.levels = [Level(shape, *pair, method) for pair in zip(appearances, schedules, strict=True)]
        self._rows = 1 + sum(schedule.iterations for schedule in schedules)

    def fit(self, window: Window, start: Shape, *, near: bool = False) -> Convergence:
        shapes, (coarsest, *finer) = np.empty((self._rows, POINT_COUNT), np.complex128), self.levels
        # The first level could never undo detail that its few parameters do not describe.
        shapes[0] = simplify(coarsest.modes, start, coarsest.schedule.parameters)
        fit = coarsest.extend(window, shapes, 0)
        # It can also lead a good start astray, as when it takes a moustache for the mouth.
        if finer[0].correlation(window, shapes[0]) > finer[0].correlation(window, fit.shapes[-1]):
            fit = fit._replace(shapes=shapes[:1])
        for level in finer:
            fit = level.extend(window, shapes, len(fit.shapes) - 1)
        shapes[0] = start
        return fit
