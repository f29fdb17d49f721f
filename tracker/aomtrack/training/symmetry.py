"""Tying a stage's weights, so that it gives the mirror image of its result for a mirrored face.

Training on mirrored copies makes that only roughly true, and what is left over is pure error. A stage that
reads one colour of the chequerboard still differs by that noise, since a mirror swaps the colours.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import MIRROR
from aomtrack.model.layout import CELLS, CHANNELS, DESCRIPTOR_SIZE
from aomtrack.model.shape import ShapeModel
from aomtrack.training.learner import Weights


class Reflection(NamedTuple):
    """What a mirror does to a vector: element i becomes signs[i] times element order[i]."""

    order: NDArray[np.intp]
    signs: NDArray[np.int8]

    @classmethod
    def reordering(cls, order: Any) -> "Reflection":
        return cls(np.asarray(order), np.ones(len(order), np.int8))

    @classmethod
    def negating(cls, signs: Any) -> "Reflection":
        return cls(np.arange(len(signs)), np.asarray(signs, np.int8))

    def along(self, axis: int, array: Any) -> Any:
        if (self.order != np.arange(len(self.order))).any():
            array = array.take(self.order, axis, mode="clip")
        return array * self.signs.reshape(-1, *[1] * (array.ndim - 1 - axis))


DESCRIPTOR = Reflection(
    np.arange(DESCRIPTOR_SIZE).reshape(CHANNELS, CELLS, CELLS)[..., ::-1].ravel(),
    # A mirror takes an orientation z to -z̄, which negates one part of each of its powers.
    np.array([-1, 1, 1, -1, -1, 1, 1, -1, 1], np.int8).repeat(CELLS * CELLS),
)


class Symmetry:
    """Of one stage. Its patches and its gates come in mirrored pairs, and its projections are even or odd."""

    def __init__(self, model: ShapeModel, anchors: NDArray[np.intp], rank: int, gates: int) -> None:
        # Each mode of a model that was learned from shapes and their mirror images is even or odd.
        modes = Reflection.negating(
            np.sign((model.basis * model.basis[:, MIRROR] * (-1, 1)).sum(axis=(1, 2)))
        )
        partners = (MIRROR[anchors][:, None] == anchors).argmax(axis=1)
        patches = Reflection.reordering(partners)
        ranks = Reflection.negating(np.where(np.arange(rank) % 3 == 2, -1, 1))  # The first is a gate.
        inputs = Reflection(
            np.r_[modes.order, len(modes.order) + (partners[:, None] * rank + ranks.order).ravel()],
            np.r_[modes.signs, np.tile(ranks.signs, len(anchors))],
        )
        gated, hidden = (Reflection.reordering(np.arange(count) ^ 1) for count in (2 * gates, gates))
        self._axes = {
            "projections": (patches, DESCRIPTOR, ranks),
            "projection_biases": (patches, Reflection.reordering([0]), ranks),
            "gated": (inputs, gated),
            "gated_biases": (gated,),
            "linear": (inputs, modes),
            "second": (hidden, modes),
            "biases": (modes,),
        }

    def tied(self, weights: Weights) -> Weights:
        """The mean of the weights and their mirror image."""
        tied = dict(weights)
        for name, reflections in self._axes.items():
            mirrored = weights[name]
            for axis, reflection in enumerate(reflections):
                mirrored = reflection.along(axis, mirrored)
            tied[name] = (weights[name] + mirrored) / 2
        return tied
