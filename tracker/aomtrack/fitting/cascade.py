"""`cascade`: project-out stages with learned descent matrices, finished by the paper's own iterations."""

import numpy as np

from aomtrack.fitting.levels import Level, Schedule
from aomtrack.fitting.personal import PersonalFinish
from aomtrack.fitting.protocol import Convergence
from aomtrack.kernels.shapes import Shape
from aomtrack.kernels.stages import run_stages
from aomtrack.kernels.window import Window
from aomtrack.landmarks import POINT_COUNT
from aomtrack.model.model import Model

_FINISH = Schedule(parameters=24, iterations=2, tolerance=0.1, anchor=10)


class Cascade:
    def __init__(self, model: Model) -> None:
        self._modes, self._stages = model.shape.packed(), model.stages
        generic = Level(model.shape, model.appearances[1], _FINISH)
        self._finish = PersonalFinish(model.shape, model.personal, generic) if model.personal else generic

    def fit(self, window: Window, start: Shape) -> Convergence:
        count = len(self._stages.densities)
        shapes = np.empty((1 + count + _FINISH.iterations, POINT_COUNT), np.complex128)
        shapes[0] = start
        run_stages(window, self._modes, self._stages, 0, shapes[: count + 1])
        return self._finish.extend(window, shapes, count)
