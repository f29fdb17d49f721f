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
from aomtrack.frames import FACE_MARGIN, FACE_RESOLUTION
from aomtrack.kernels.arena import side_by_side
from aomtrack.kernels.compiler import bound
from aomtrack.kernels.fit import NO_FINISH, Parts, Plan, fit_face
from aomtrack.kernels.networks import finest_resolution, for_kernels
from aomtrack.kernels.pinned import Pinned
from aomtrack.kernels.reading import FRAME
from aomtrack.kernels.shapes import Shape
from aomtrack.landmarks import POINT_COUNT, as_complex
from aomtrack.model.file import load_blendshape_model
from aomtrack.model.layout import BOTH
from aomtrack.model.model import Model

WARM_MODES = 14  # Feeding a whole fit back as the next start makes it drift.
UNCHANGED = 0.8  # The likeness to the last frame over which a clear face needs no verifying in each.
FINISH_LEVEL = 1  # Of a view's appearance models.

_FRONTAL_MODES = 4  # More for a frontal face, which a hand then leads off less. A profile would be lost.
_FINISH = Schedule(parameters=15, iterations=2, tolerance=0.4, anchor=10)
_SCREENING_RESOLUTION = 18.0
_AMPLE_RESOLUTION = 1.1  # Times the finest that is sampled. Past it, rows of the frame are skipped.
_ROUGH_MARGIN, _NEAR_MARGIN, _SHORTCUT_MARGIN = 1.1, 0.5, 0.35
_NO_SHAPES, _NOTHING = np.empty((0, POINT_COUNT), complex), np.empty(0, np.float32)
_NO_FACE, _SURELY_A_FACE = 0.45, 0.7  # Correlations. Noise gives 0.1, and a clear face 0.8.
_SETTLED_STEP = 1.5  # In % of the eye span.
_UNVERIFIED = math.nan, math.nan, None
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
        self.checks_jaw = not model.is_format_1
        self.has_shortcuts = cascade.skippable > 0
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
            # Each stage, and then each again on both colours of its chequerboard.
            Pinned([*arranged[:count], *(stage._replace(parities=BOTH) for stage in arranged[:count])]),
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
        self.tracking = self.plan(cascade.tracking)
        if not model.is_format_1:  # Those must track as they did.
            resolution = min(_AMPLE_RESOLUTION * self.tracking.finest, FACE_RESOLUTION)
            self.tracking = self.tracking._replace(resolution=resolution, frontal_modes=_FRONTAL_MODES)
        unverified = self.tracking._replace(verified_under=-math.inf)
        # Both colours steady the early stages on a face that is hard to read. They do nothing for the last.
        route = cascade.tracking.copy()
        route[: cascade.skippable] += count
        self.both_colours = self.tracking._replace(route=route)
        self._steady = self.both_colours._replace(verified_under=UNCHANGED)
        # Unverified plans: the stages with no finish, all but the first stage, and the fewest allowed.
        self.rough = unverified._replace(iterations=NO_FINISH, margin=_NEAR_MARGIN)
        self.gentle = unverified._replace(start_modes=0, margin=_SHORTCUT_MARGIN, skipped=1)
        self.calm = self.gentle._replace(skipped=cascade.skippable)
        whole = np.r_[cascade.coarse, cascade.tracking]
        self.whole = self.plan(whole)._replace(start_modes=0, margin=_ROUGH_MARGIN)
        self.screening = Plan(
            cascade.coarse, NO_FINISH, 0, _SCREENING_RESOLUTION, _SCREENING_RESOLUTION, _ROUGH_MARGIN
        )
        self.finishing = self.tracking._replace(route=whole[:0], start_modes=0)
        self._checking = self.finishing._replace(iterations=0)
        self._fit_face: Callable[..., Any] = bound(
            fit_face,
            FRAME,
            self._parts,
            self.tracking,
            self.view_means[0],
            1.0,
            0j,
            0,
            _NOTHING,
            _NOTHING,
            _NO_SHAPES,
        )

    def plan(self, route: NDArray[np.int32]) -> Plan:
        """A warm start along this route."""
        finest = max((self._finest[stage] for stage in route), default=FACE_RESOLUTION)
        return Plan(route, _FINISH.iterations, WARM_MODES, FACE_RESOLUTION, finest, FACE_MARGIN)

    def fit(self, frame: NDArray[np.uint8], start: Shape) -> ScoredFit:
        return self.run(self.whole, frame, start)

    def follow(self, frame: NDArray[np.uint8], last: Shape, move: complex = 0j, view: int = -1) -> ScoredFit:
        return self.run(self.tracking, frame, last, move, view)

    def follow_steady(self, frame: NDArray[np.uint8], last: ScoredFit, move: complex) -> ScoredFit:
        """Like `follow`. A face that is unchanged and inside the frame keeps the `last` fit's verdict."""
        return self.run(self._steady, frame, last.convergence.shapes[-1], move, last.view, last)

    def follow_predicted(
        self,
        plan: Plan,
        frame: NDArray[np.uint8],
        last: ScoredFit,
        zoom: float,
        move: complex,
        earlier: ScoredFit,
    ) -> ScoredFit:
        """Like `follow_steady`, but the stages that `plan` skips repeat their steps in an `earlier` fit.

        The face grows by `zoom` about its centre. The model must have shortcuts.
        """
        shapes, _, _, stages = earlier.convergence
        if stages != len(plan.route):  # It is another fitter's, or another model's.
            return self.follow_steady(frame, last, move)
        move += (1 - zoom) * last.region.centre
        return self.run(plan, frame, last.convergence.shapes[-1], move, last.view, last, shapes, zoom)

    def run(
        self,
        plan: Plan,
        frame: NDArray[np.uint8],
        start: Shape,
        move: complex = 0j,
        view: int = -1,
        last: ScoredFit | None = None,
        earlier: NDArray[np.complex128] = _NO_SHAPES,
        zoom: float = 1.0,
    ) -> ScoredFit:
        """`start` must be a contiguous (68,) complex array: nothing checks it."""
        features, coefficients = (last.features, last.coefficients) if last else (_NOTHING, _NOTHING)
        shapes, correlation, last_step, region, verdict, rest = self._fit_face(
            frame, self._parts, plan, start, zoom, move, view, features, coefficients, earlier
        )
        if verdict is None:
            verdict = (last.logit, last.closeness, last.visibility) if last else _UNVERIFIED
        steps = shapes, correlation, has_converged(correlation, last_step, verdict[0]), len(plan.route)
        return _new(ScoredFit, (_new(Convergence, steps), _new(Region, region), *verdict, *rest))

    def verify(
        self, frame: NDArray[np.uint8], shapes: NDArray[np.complex128], last_step: float, view: int
    ) -> ScoredFit:
        """Score the last of another fitter's iterations."""
        fit = self.run(self._checking, frame, shapes[-1], 0j, view)
        correlation = fit.convergence.correlation
        return fit._replace(
            convergence=Convergence(shapes, correlation, has_converged(correlation, last_step, fit.logit))
        )
