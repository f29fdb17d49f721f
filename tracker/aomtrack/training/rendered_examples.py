"""Examples for the face model with the expressions that photo collections lack."""

from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from aomtrack.training.examples import Convention, Example, facing_camera
from aomtrack.training.expressions import of_eyes, random_expression, random_turn
from aomtrack.training.parallel import each, each_random
from aomtrack.training.rendering import RestingFace

_MORE_STARES, _STARE = 0.3, (0.7, 1.8)  # Their share, and eyeWide. Past 1, white shows above most irises.
_MOST_RESOLUTION, _SIDE = 64.0, 6.0  # Pixels per rms, and rms.
_TURN = 0.5  # Of the usual turn, since each copy is turned again.


class RenderedExamples:
    """From those of `examples` that are completely labelled, and at rest."""

    def __init__(self, examples: Sequence[Example]) -> None:
        whole = [example for example in examples if example.convention is Convention.COMPLETE]
        with threadpool_limits(1):  # Each fit is tiny, and BLAS's threads would only wait for each other.
            faces = each(lambda index: RestingFace(whole[index].frame, whole[index].shape), len(whole))
        self._resting = [pair for pair in zip(whole, faces, strict=True) if pair[1].is_resting()]

    def draw(self, random: np.random.Generator) -> list[Example]:
        """Each resting face once, with a new expression."""
        return each_random(self._rendered, len(self._resting), random)

    def _rendered(self, index: int, random: np.random.Generator) -> Example:
        (example, face), weights = self._resting[index], random_expression(random)
        if random.random() < _MORE_STARES:
            weights[of_eyes("eyeWide")] = random.uniform(*_STARE)
            weights[of_eyes("eyeBlink") + of_eyes("eyeSquint") + of_eyes("eyeLookDown")] = 0
        turn, resolution = _TURN * random_turn(random), min(example.size, _MOST_RESOLUTION)
        made = face.render(weights, turn, random, resolution=resolution, side=_SIDE, own_eyes=True)
        visibility = facing_camera(made.yaw) * example.visibility.max()
        return example._replace(frame=made.image, shape=made.shape, yaw=made.yaw, visibility=visibility)
