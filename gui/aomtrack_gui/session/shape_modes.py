"""The leading modes of the shape model: set by sliders, by the face in view, or playing by themselves."""

import math
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import JAW, POINT_COUNT, Points, as_complex, as_points
from aomtrack.model.shape import SIMILARITY_MODES, ShapeModel
from aomtrack_gui.session.jobs import JobRunner
from aomtrack_gui.session.playhead import Playhead
from aomtrack_gui.session.value import Value

if TYPE_CHECKING:
    from aomtrack.face import Face

MODE_COUNT = 8
MAX_WEIGHT = 3.0
"""Standard deviations."""
SWING_SECONDS = 3.0
_SWING = 2.5
_LEAST_LIKENESS = 0.8
"""The cosine between a mode and a movement, from which the mode takes its name.

A mode that is less like it is a mixture, whose weight would often contradict the face beside it.
"""

_SHOWN = slice(SIMILARITY_MODES, SIMILARITY_MODES + MODE_COUNT)


def named_modes(model: ShapeModel) -> tuple[list[str], NDArray[np.float64]]:
    """Names, and the signs that make each weight grow with its movement. Another model's modes differ."""
    names, signs = [f"Mode {number}" for number in range(1, MODE_COUNT + 1)], np.ones(MODE_COUNT)
    for name, movement in _movements(model.mean).items():
        parts = model.project(movement)[SIMILARITY_MODES:]
        mode = int(abs(parts[:MODE_COUNT]).argmax())
        if abs(parts[mode]) > _LEAST_LIKENESS * np.linalg.norm(parts):
            names[mode], signs[mode] = name, np.sign(parts[mode])
    return names, signs


def _movements(mean: Points) -> dict[str, np.ndarray]:
    """Rough displacements of the 68 points, as x + iy."""

    def of(*points: int) -> np.ndarray:
        return np.isin(np.arange(POINT_COUNT), points).astype(float)

    x = mean[:, 0]
    forwardness = 1 - (x / abs(x).max()) ** 2 + 0.4 * of(*range(28, 36)) - 0.3 * of(*JAW)
    lower_lip, lips = of(*range(55, 60), 65, 66, 67), of(*range(48, 68))
    return {
        "Turn": forwardness + 0j,
        "Nod": 1j * forwardness,
        "Mouth": 1j * (lower_lip + 0.7 * of(*range(5, 12))),
        "Smile": lips * (x - 2j * x**2),
        "Raised brows": -1j * of(*range(17, 27)),
        "Width": of(*JAW) * x + 0j,
    }


class ShapeModes:
    def __init__(self, jobs: JobRunner) -> None:
        self.weights: Value[tuple[float, ...]] = Value((0.0,) * MODE_COUNT)
        """In standard deviations."""
        self.following = Value(True)
        self.playing: Value[int | None] = Value(None)
        """The mode that is swinging, while they take turns by themselves."""
        self.names: Value[list[str]] = Value([""] * MODE_COUNT)
        self._signs = np.ones(MODE_COUNT)
        self._turns: Sequence[int] = ()
        self._playhead = Playhead(jobs)
        self._playhead.position.connect(self._swing)
        self.following.connect(lambda on: self._stop() if on else None)

    def set_model(self, model: ShapeModel) -> None:
        names, self._signs = named_modes(model)
        self.names.set(names)

    def set_weight(self, mode: int, weight: float) -> None:
        self.hold()
        self.weights.set((*self.weights.value[:mode], weight, *self.weights.value[mode + 1 :]))

    def hold(self) -> None:
        """Leave the weights to the user."""
        self.following.set(False)
        self._stop()

    def zero(self) -> None:
        self.hold()
        self.weights.set(self.weights.default)

    def play(self, modes: Sequence[int]) -> None:
        """Swing each of these in turn, round and round."""
        self.zero()
        self._turns = modes
        self.playing.set(modes[0])
        self._playhead.glide(sys.maxsize, SWING_SECONDS)

    def follow(self, face: "Face", model: ShapeModel) -> None:
        """A profile lies far outside the frontal model, and would tear the shape, so weights are clipped."""
        if self.following.value:
            weights = model.parameters(as_complex(face.points))[_SHOWN] / model.deviations[_SHOWN]
            self.weights.set(tuple((self._signs * weights).clip(-MAX_WEIGHT, MAX_WEIGHT).tolist()))

    def shape(self, model: ShapeModel) -> Points:
        parameters = np.zeros(_SHOWN.stop)
        parameters[_SHOWN] = self._signs * self.weights.value * model.deviations[_SHOWN]
        return as_points(model.instance(parameters))

    def _stop(self) -> None:
        self.playing.set(None)
        self._playhead.jump(0)

    def _swing(self, turns: float) -> None:
        if self.playing.value is not None:
            mode, weight = self._turns[int(turns) % len(self._turns)], _SWING * math.sin(2 * math.pi * turns)
            self.playing.set(mode)
            self.weights.set(tuple(weight * (each == mode) for each in range(MODE_COUNT)))
