"""`cascade`: project-out stages with learned descent matrices, finished by the paper's own iterations."""

import numpy as np

from aomtrack.convergence import Convergence
from aomtrack.fitting.levels import Level, Schedule
from aomtrack.fitting.personal import PersonalFinish
from aomtrack.kernels.shapes import Shape
from aomtrack.kernels.stages import run_stages
from aomtrack.kernels.window import Window
from aomtrack.model.model import Model

_FINISH = Schedule(parameters=24, iterations=2, tolerance=0.1, anchor=10)


class Cascade:
    def __init__(self, model: Model) -> None:
        self._modes, self._approach, self._stages = model.shape.packed(), model.approach, model.stages
        generic = Level(model.shape, model.appearances[1], _FINISH)
        self._finish = PersonalFinish(model.shape, model.personal, generic) if model.personal else generic

    def fit(self, window: Window, start: Shape, *, near: bool = False) -> Convergence:
        rough = [start] if near else run_stages(window, self._modes, self._approach, start, 0)
        shapes = run_stages(window, self._modes, self._stages, rough[-1], _FINISH.iterations)
        fit = self._finish.extend(window, shapes, len(self._stages.densities))
        fit = fit._replace(stages=len(rough) - 1 + len(self._stages.densities))
        return fit if near else fit._replace(shapes=np.concatenate([rough[:-1], fit.shapes]))
