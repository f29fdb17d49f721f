"""The leading modes of the shape model, set by sliders or by the face in view."""

from typing import TYPE_CHECKING

import numpy as np

from aomtrack.landmarks import Points, as_complex, as_points
from aomtrack.model.shape import SIMILARITY_MODES, ShapeModel
from aomtrack_gui.session.value import Value

if TYPE_CHECKING:
    from aomtrack.face import Face

MODE_COUNT = 8
MAX_WEIGHT = 3.0
"""Standard deviations."""

_SHOWN = slice(SIMILARITY_MODES, SIMILARITY_MODES + MODE_COUNT)


class ShapeModes:
    def __init__(self) -> None:
        self.weights: Value[tuple[float, ...]] = Value((0.0,) * MODE_COUNT)
        """In standard deviations."""
        self.following = Value(True)

    def set_weight(self, mode: int, weight: float) -> None:
        self.following.set(False)
        self.weights.set((*self.weights.value[:mode], weight, *self.weights.value[mode + 1 :]))

    def zero(self) -> None:
        self.following.set(False)
        self.weights.set(self.weights.default)

    def follow(self, face: "Face", model: ShapeModel) -> None:
        if self.following.value:
            parameters = model.parameters(as_complex(face.points))
            self.weights.set(tuple((parameters[_SHOWN] / model.deviations[_SHOWN]).tolist()))

    def shape(self, model: ShapeModel) -> Points:
        parameters = np.zeros(_SHOWN.stop)
        parameters[_SHOWN] = self.weights.value * model.deviations[_SHOWN]
        return as_points(model.instance(parameters))
