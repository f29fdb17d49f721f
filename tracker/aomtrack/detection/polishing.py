"""What a still image can afford and a tracked frame cannot: many fits, from many starts, combined."""

import itertools

import numpy as np
from numpy.typing import NDArray

from aomtrack.detection.judge import Judge
from aomtrack.frames import face_window
from aomtrack.kernels.shapes import Shape
from aomtrack.kernels.stages import run_stages
from aomtrack.landmarks import as_complex, mirrored_shape
from aomtrack.model.model import Model
from aomtrack.model.shape import SIMILARITY_MODES
from aomtrack.model.stages import Stages

_POSE_REACH = 1.8  # In deviations of each of the two leading modes, which are yaw and pitch.
_NUDGES = np.exp(2j * np.pi * np.arange(4) / 4 + 0.4j)
_SHIFT, _TWIST = 0.08, 0.05
_TEMPERATURE = 3.0  # A fit with this much less evidence counts 1/e as much.


class Polisher:
    def __init__(self, model: Model, judge: Judge) -> None:
        self._model, self._modes, self._judge = model, model.shape.packed(), judge
        poses = np.zeros((5, SIMILARITY_MODES + 2))
        poses[1:, SIMILARITY_MODES:] = (1, 0), (-1, 0), (0, 1), (0, -1)
        self._poses = model.shape.instance(
            poses * _POSE_REACH * model.shape.deviations[: SIMILARITY_MODES + 2]
        ) - as_complex(model.shape.mean)

    def polish(self, frame: NDArray[np.uint8], shape: Shape) -> Shape:
        """A better shape for the face that `shape` is on."""
        model = self._model
        # A hard pose can hold a fit in the wrong place, so first try it turned each way.
        _, axis = model.shape.placement(shape)
        shape = self._combined(
            frame,
            self._judge.warm_start(shape) + axis * self._poses,
            [(model.approach, model.stages, model.stages)],
        )
        for _ in range(2):
            origin, axis = model.shape.placement(shape)
            offsets = self._judge.warm_start(shape) - origin
            starts = (
                origin + offsets * np.exp(_TWIST * _NUDGES[::-1, None]) + axis * _SHIFT * _NUDGES[:, None]
            )
            shape = self._combined(frame, starts, [(model.stages,), (model.polish,)])
        return shape

    def _combined(
        self, frame: NDArray[np.uint8], starts: NDArray[np.complex128], routes: list[tuple[Stages, ...]]
    ) -> Shape:
        """The mean, weighted by evidence, of each start's fit by each route, in the image and its mirror."""
        fits, evidence, middle = [], [], starts.mean(axis=0)
        for view, seen in (
            (frame, lambda shape: shape),
            (frame[:, ::-1], lambda shape: mirrored_shape(shape, frame.shape[1])),
        ):
            window = face_window(view, seen(middle))
            for start, route in itertools.product(starts, routes):
                shape = seen(start)
                for stages in route:
                    shape = run_stages(window, self._modes, stages, self._judge.warm_start(shape), 0)[-1]
                fits.append(seen(shape))
                evidence.append(self._judge.evidence(window, shape))
        return np.average(fits, axis=0, weights=np.exp((np.array(evidence) - max(evidence)) / _TEMPERATURE))
