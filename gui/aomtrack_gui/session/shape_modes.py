"""The leading modes of the shape model: set by sliders, by the face in view, or playing by themselves."""

import math
import time
from typing import TYPE_CHECKING

import numpy as np

from aomtrack.landmarks import JAW, POINT_COUNT, Points, as_complex, as_points
from aomtrack.model.shape import SIMILARITY_MODES, ShapeModel
from aomtrack_gui.session.jobs import CancellableJob, JobRunner
from aomtrack_gui.session.value import Value

if TYPE_CHECKING:
    from aomtrack.face import Face

MODE_COUNT = 8
MAX_WEIGHT = 3.0
"""Standard deviations."""
SWING_SECONDS = 3.0
_SWING = 2.5
_TICK = 1 / 60
_LEAST_LIKENESS = 0.5
"""The cosine between a mode and a movement, from which the mode takes its name."""

_SHOWN = slice(SIMILARITY_MODES, SIMILARITY_MODES + MODE_COUNT)


def mode_names(model: ShapeModel) -> list[str]:
    """Each movement names the mode that is most like it. Modes are learned, so another model's differ."""
    names = [f"Mode {number}" for number in range(1, MODE_COUNT + 1)]
    movements = _movements(model.mean)
    parts = model.project(np.array(list(movements.values())))[:, SIMILARITY_MODES:]
    likeness = abs(parts[:, :MODE_COUNT]) / np.linalg.norm(parts, axis=1, keepdims=True)
    while likeness.max() > _LEAST_LIKENESS:
        movement, mode = np.unravel_index(likeness.argmax(), likeness.shape)
        names[mode] = list(movements)[movement]
        likeness[movement] = likeness[:, mode] = 0
    return names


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
        "Brows": 1j * of(*range(17, 27)),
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
        self._playback = CancellableJob(jobs)
        self.following.connect(lambda on: self._stop() if on else None)

    def set_model(self, model: ShapeModel) -> None:
        self.names.set(mode_names(model))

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

    def set_playing(self, playing: bool) -> None:
        self._stop()
        self.following.set(not playing)
        if playing:
            self._swing(time.perf_counter())

    def follow(self, face: "Face", model: ShapeModel) -> None:
        """A profile lies far outside the frontal model, and would tear the shape, so weights are clipped."""
        if self.following.value:
            weights = model.parameters(as_complex(face.points))[_SHOWN] / model.deviations[_SHOWN]
            self.weights.set(tuple(weights.clip(-MAX_WEIGHT, MAX_WEIGHT).tolist()))

    def shape(self, model: ShapeModel) -> Points:
        parameters = np.zeros(_SHOWN.stop)
        parameters[_SHOWN] = self.weights.value * model.deviations[_SHOWN]
        return as_points(model.instance(parameters))

    def _stop(self) -> None:
        self._playback = self._playback.replace()
        self.playing.set(None)

    def _swing(self, began: float) -> None:
        turns = (time.perf_counter() - began) / SWING_SECONDS
        mode, weight = int(turns) % MODE_COUNT, _SWING * math.sin(2 * math.pi * turns)
        self.playing.set(mode)
        self.weights.set(tuple(weight * (each == mode) for each in range(MODE_COUNT)))
        self._playback.later(_TICK, lambda: self._swing(began))
