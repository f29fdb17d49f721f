"""What the papers' fitters share: going from coarse to fine, on the view that is nearest the start."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from aomtrack.fitting import cascade_for
from aomtrack.fitting.gauss_newton import GaussNewton, Method, Schedule
from aomtrack.fitting.protocol import ScoredFit
from aomtrack.fitting.refinement import refiner_for
from aomtrack.frames import face_crop
from aomtrack.kernels.shapes import Shape, nearest_view, simplify
from aomtrack.landmarks import POINT_COUNT
from aomtrack.model.model import Model


class CoarseToFine:
    """Iterates on each of a view's appearance models in turn; with `grey`, on those of grey levels."""

    def __init__(
        self, model: Model, schedules: Sequence[Schedule], method: Method, *, grey: bool = False
    ) -> None:
        self._views, self._schedules, self._method, self._grey = model.views, schedules, method, grey
        self._cascade, self._rows = cascade_for(model), 1 + sum(schedule.iterations for schedule in schedules)
        self._refiner = refiner_for(model)
        self._levels = {0: self._prepare(0)}  # A side view's wait until a face turns.

    def _prepare(self, view: int) -> list[GaussNewton]:
        shape, appearances, grey_appearances = self._views[view]
        pairs = zip(grey_appearances if self._grey else appearances, self._schedules, strict=True)
        return [GaussNewton(shape, *pair, self._method) for pair in pairs]

    def follow(self, frame: NDArray[np.uint8], last: Shape, move: complex = 0j, view: int = -1) -> ScoredFit:
        return self.fit(frame, last + move, view)

    def take_over(self, frame: NDArray[np.uint8], found: ScoredFit) -> ScoredFit:
        """These fitters cannot climb out of a wrong start, so they get the best that there is."""
        return self.fit(frame, self._refiner.refine(frame, found).shape)

    def fit(self, frame: NDArray[np.uint8], start: Shape, view: int = -1) -> ScoredFit:
        view = nearest_view(self._cascade.view_means, start, view)
        if view not in self._levels:
            self._levels[view] = self._prepare(view)
        crop, (coarsest, *finer) = face_crop(frame, start), self._levels[view]
        shapes = np.empty((self._rows, POINT_COUNT), np.complex128)
        # The first level could never undo detail that its few parameters do not describe.
        shapes[0] = simplify(coarsest.solver.basis, start, coarsest.schedule.parameters)
        last, step = coarsest.extend(crop, shapes, 0)
        # It can also lead a good start astray, as when it takes a moustache for the mouth.
        if finer[0].correlation(crop, shapes[0]) > finer[0].correlation(crop, shapes[last]):
            last = 0
        levels = [0]
        for level in finer:
            levels.append(last)
            last, step = level.extend(crop, shapes, last)
        shapes[0] = start
        fit = self._cascade.verify(frame, shapes[: last + 1], step, view)
        return fit._replace(convergence=fit.convergence._replace(levels=tuple(levels)))
