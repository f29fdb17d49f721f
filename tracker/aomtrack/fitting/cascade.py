"""`cascade`: learned regression on orientation features, finished by the paper's project-out iterations."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aomtrack.convergence import Convergence
from aomtrack.detection.proposals import Region
from aomtrack.fitting.gauss_newton import GaussNewton, Schedule
from aomtrack.fitting.personal import personal_finish
from aomtrack.fitting.protocol import ScoredFit
from aomtrack.frames import FACE_MARGIN, FACE_RESOLUTION, face_crop
from aomtrack.kernels.arena import side_by_side
from aomtrack.kernels.compiler import bound
from aomtrack.kernels.fit import NO_FINISH, Parts, Plan, fit_face
from aomtrack.kernels.iteration import iterate
from aomtrack.kernels.networks import finest_resolution, for_kernels
from aomtrack.kernels.pinned import Pinned
from aomtrack.kernels.reading import FRAME
from aomtrack.kernels.shapes import Shape
from aomtrack.landmarks import as_complex
from aomtrack.model.cascade import WARM_MODES
from aomtrack.model.file import load_blendshape_model
from aomtrack.model.model import Model

FINISH_LEVEL = 1  # Of a view's appearance models.

_FINISH = Schedule(parameters=15, iterations=2, tolerance=0.4, anchor=10)
_SCREENING_RESOLUTION = 18.0
_AMPLE_RESOLUTION = 1.1  # Times the finest that is sampled. Past it, rows of the frame are skipped.
_ROUGH_MARGIN = 1.1
_NO_FACE, _SURELY_A_FACE = 0.45, 0.7  # Correlations. Noise gives 0.1, and a clear face 0.8.
_SETTLED_STEP = 1.5  # In % of the eye span.
_LOGITS_PER_CONFIDENCE = 10.0
_new = tuple.__new__  # It makes a named tuple in a third of the time.


def has_converged(correlation: float, last_step: float, logit: float) -> bool:
    """A small step alone proves nothing: the iterations also come to rest on noise.

    Between the two correlations, a covered face and clutter are alike, and the verifier's logit decides.
    """
    return last_step < _SETTLED_STEP and correlation > (_NO_FACE if logit > 0 else _SURELY_A_FACE)


class CascadeFitter:
    """It also runs the verifier, for itself and for the other fitters."""

    def __init__(self, model: Model) -> None:
        cascade, (signal_bases, readers) = (
            model.cascade,
            zip(*load_blendshape_model().regressors, strict=True),
        )
        networks, count = [*cascade.stages, *readers, model.verifier], len(cascade.stages)
        finishes = [GaussNewton(view.shape, view.appearances[FINISH_LEVEL], _FINISH) for view in model.views]
        if model.personal:
            finishes.append(personal_finish(model.shape, model.personal))
        self.thresholds = model.thresholds
        self.view_means = as_complex(np.array([view.shape.mean for view in model.views]))
        basis, bases, means, arranged, solvers = side_by_side(
            (
                cascade.shape.packed(),
                np.array(signal_bases),
                self.view_means,
                [for_kernels(network) for network in networks],
                [finish.solver for finish in finishes],
            )
        )
        parts = Parts(
            basis,
            Pinned(arranged[:count]),
            arranged[-1],
            Pinned(arranged[count:-1]),
            bases,
            sum(len(reader.second) for reader in readers) + 2,
            max(max(network.first.shape) for network in networks),
            means,
            Pinned(solvers),
            model.personal is not None,
        )
        self._parts, finest = Pinned([parts]), list(map(finest_resolution, networks))
        self._finest = [max(own, *finest[count:]) for own in finest[:count]]  # With what runs after it.
        warm, self.solvers = self.plan(cascade.tracking), solvers
        resolution = min(_AMPLE_RESOLUTION * warm.finest, FACE_RESOLUTION)
        self.tracking = warm._replace(resolution=resolution, frontal_modes=cascade.frontal_modes)
        whole = np.r_[cascade.coarse, cascade.tracking]
        self.whole = self.plan(whole)._replace(start_modes=0, margin=_ROUGH_MARGIN)
        self.screening = Plan(
            cascade.coarse, NO_FINISH, 0, _SCREENING_RESOLUTION, _SCREENING_RESOLUTION, _ROUGH_MARGIN
        )
        self.finishing = self.tracking._replace(route=whole[:0], start_modes=0, frontal_modes=0)
        self._checking = self.finishing._replace(iterations=0)
        self._fit_face: Callable[..., Any] = bound(
            fit_face, FRAME, self._parts, self.tracking, self.view_means[0], 0j, 0
        )

    def plan(self, route: NDArray[np.int32]) -> Plan:
        """A warm start along this route."""
        finest = max((self._finest[stage] for stage in route), default=FACE_RESOLUTION)
        return Plan(route, _FINISH.iterations, WARM_MODES, FACE_RESOLUTION, finest, FACE_MARGIN)

    def fit(self, frame: NDArray[np.uint8], start: Shape) -> ScoredFit:
        return self.run(self.whole, frame, start)

    def follow(self, frame: NDArray[np.uint8], last: Shape, move: complex = 0j, view: int = -1) -> ScoredFit:
        return self.run(self.tracking, frame, last, move, view)

    def take_over(self, frame: NDArray[np.uint8], found: ScoredFit) -> ScoredFit:
        return found

    def run(
        self, plan: Plan, frame: NDArray[np.uint8], start: Shape, move: complex = 0j, view: int = -1
    ) -> ScoredFit:
        """`start` must be a contiguous (68,) complex array: nothing checks it."""
        shapes, correlation, last_step, region, logit, closeness, *rest = self._fit_face(
            frame, self._parts, plan, start, move, view
        )
        steps = shapes, correlation, has_converged(correlation, last_step, logit), len(plan.route)
        sure = math.tanh((logit - self.thresholds.drop) / _LOGITS_PER_CONFIDENCE)
        confidence = 0.5 + 0.25 * sure * (1 + math.tanh(closeness / 2))
        convergence = _new(Convergence, (*steps, ()))
        fields = convergence, _new(Region, region), logit, closeness, *rest, confidence
        return _new(ScoredFit, fields)

    def in_view(self, frame: NDArray[np.uint8], fit: ScoredFit, view: int) -> ScoredFit:
        """The same fit, with the `features` that it has in another view."""
        shapes = np.array([fit.shape])
        *_, features = iterate(face_crop(frame, shapes[0]), self.solvers[view], None, shapes)
        return fit._replace(view=view, features=features)

    def verify(
        self, frame: NDArray[np.uint8], shapes: NDArray[np.complex128], last_step: float, view: int
    ) -> ScoredFit:
        """Score the last of another fitter's iterations."""
        fit = self.run(self._checking, frame, shapes[-1], 0j, view)
        correlation = fit.convergence.correlation
        return fit._replace(
            convergence=Convergence(shapes, correlation, has_converged(correlation, last_step, fit.logit))
        )
