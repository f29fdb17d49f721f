"""Test-time augmentation for still images: many fits, from varied starts and in the mirror, averaged."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from aomtrack.fitting import cascade_for
from aomtrack.fitting.mirror import Mirror
from aomtrack.fitting.protocol import ScoredFit
from aomtrack.kernels.fit import NO_FINISH, Plan
from aomtrack.kernels.shapes import Shape
from aomtrack.landmarks import as_complex
from aomtrack.model.cascade import WARM_MODES
from aomtrack.model.model import Model
from aomtrack.model.shape import SIMILARITY_MODES

_POSE_REACH = 1.5  # In the frontal view's deviations of its two leading modes, which are yaw and pitch.
_NUDGES = np.exp(2j * np.pi * np.arange(4) / 4 + 0.4j)
_SHIFT, _TWIST = 0.08, 0.05
_ENOUGH = 14.0, 3.0  # A logit and a closeness past which fits count alike, so that their errors cancel.
_SURE = 2.0  # A fit this far past both is not tried in other poses.
_TEMPERATURE = 3.0  # A fit whose logits sum to this much less counts 1/e as much.


class Refiner:
    def __init__(self, model: Model) -> None:
        self._cascade = cascade = cascade_for(model)
        self._from_afar = cascade.whole._replace(iterations=NO_FINISH, start_modes=WARM_MODES)
        routes = model.cascade.tracking, model.cascade.refinement
        self._from_near = [cascade.plan(route)._replace(iterations=NO_FINISH) for route in routes]
        pose = slice(SIMILARITY_MODES, SIMILARITY_MODES + 2)
        turns = as_complex(model.shape.basis[pose]) * _POSE_REACH * model.shape.deviations[pose, None]
        self._shape, self._turns = model.cascade.shape, np.vstack([turns, -turns])

    def refine(self, frame: NDArray[np.uint8], fit: ScoredFit) -> ScoredFit:
        """A better fit of the face. Each average counts as a stage, and project-out finishes the last."""
        mirror, steps = Mirror(frame, fit.region), list(fit.convergence.shapes[: fit.convergence.stages + 1])
        if min(fit.logit - _ENOUGH[0], fit.closeness - _ENOUGH[1]) < _SURE:
            # A hard pose can hold a fit in the wrong place, so first try it turned each way.
            starts = fit.shape + self._shape.placement(fit.shape)[1] * self._turns
            steps.append(self._average(frame, mirror, starts, [self._from_afar], [fit]))
        origin, axis = self._shape.placement(steps[-1])
        starts = (
            origin
            + (steps[-1] - origin) * np.exp(_TWIST * _NUDGES[::-1, None])
            + axis * _SHIFT * _NUDGES[:, None]
        )
        steps.append(self._average(frame, mirror, starts, self._from_near, []))
        final = self._cascade.run(self._cascade.finishing, frame, steps[-1])
        shapes = np.vstack([steps[:-1], final.convergence.shapes])
        return final._replace(convergence=final.convergence._replace(shapes=shapes, stages=len(steps) - 1))

    def _average(
        self,
        frame: NDArray[np.uint8],
        mirror: Mirror,
        starts: NDArray[np.complex128],
        plans: Sequence[Plan],
        fits: list[ScoredFit],
    ) -> Shape:
        """The weighted mean of `fits` and of each start's fit, plain and mirrored. The plans take turns."""
        shapes = [fit.shape for fit in fits]
        for start, plan in zip(starts, itertools.cycle(plans)):
            plain = self._cascade.run(plan, frame, start)
            mirrored = self._cascade.run(plan, mirror.image, mirror.reflect(start))
            fits += plain, mirrored
            shapes += plain.shape, mirror.restore(mirrored.shape)
        scores = np.array([min(fit.logit, _ENOUGH[0]) + min(fit.closeness, _ENOUGH[1]) for fit in fits])
        return np.average(shapes, axis=0, weights=np.exp((scores - scores.max()) / _TEMPERATURE))


@functools.lru_cache(maxsize=4)
def refiner_for(model: Model) -> Refiner:
    return Refiner(model)
