"""Smoothing that looks both ways, so that a file's points have no lag."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aomtrack.config import TrackerConfig
from aomtrack.face import Face
from aomtrack.landmarks import Points
from aomtrack.model.file import load_model
from aomtrack.model.model import Model
from aomtrack.outputs.base import Output, Result
from aomtrack.signals import LEAST_VISIBILITY
from aomtrack.sources.base import Source
from aomtrack.tracking.estimator import Estimator, Filter

LOOK_AHEAD = 8
"""Frames. Each is smoothed with at least so many later ones, and twice as many pictures are held."""
_SHORTEST_INTERVAL = 1e-3


def smoothed_both_ways(output: Output, source: Source, config: TrackerConfig) -> Output:
    """`output` itself for a live source or a stream, which cannot wait, for photos, and with no smoothing."""
    if source.live or source.stills or output.is_stream or not config.smoothing:
        return output
    return TwoWaySmoothing(output, load_model(config.model), config.smoothing)


class TwoWaySmoothing(Output):
    """Averages the tracker's filter with the same filter run backwards, whose lead cancels its lag."""

    def __init__(self, output: Output, model: Model, strength: float) -> None:
        self._output, self._filter = output, Filter(model.cascade.shape, strength)
        self._held: list[Result] = []

    def write(self, result: Result) -> None:
        self._held.append(result)
        if len(self._held) == 2 * LOOK_AHEAD:
            self._release(LOOK_AHEAD)

    def close(self, complete: bool = True) -> None:
        written = False
        try:
            self._release(len(self._held))
            written = True
        finally:
            self._output.close(complete and written)

    def _release(self, count: int) -> None:
        held, self._held = self._held, []  # After a fault nothing more is written.
        for result, backward in zip(held[:count], self._backward(held), strict=False):
            self._output.write(
                replace(result, faces=[_mean(face, backward[face.id]) for face in result.faces])
            )
        self._held = held[count:]

    def _backward(self, results: Sequence[Result]) -> list[dict[int, Points]]:
        """Each frame's points by id. A track starts afresh at a gap."""
        points: list[dict[int, Points]] = []
        estimators: dict[int, Estimator] = {}
        later_time = 0.0
        for result in reversed(results):
            seconds = max(later_time - result.frame.timestamp, _SHORTEST_INTERVAL)
            estimators = {face.id: estimators.get(face.id) or Estimator() for face in result.faces}
            for face in result.faces:
                shape = face.convergence.shapes[-1]
                estimators[face.id].update(self._filter, shape, face.visibility, face.signals, seconds)
            points.append({number: estimator.points for number, estimator in estimators.items()})
            later_time = result.frame.timestamp
        return points[::-1]


def _mean(face: Face, backward: Points) -> Face:
    """Only the forward pass knows where a covered point was last seen."""
    seen = face.visibility[:, None] > LEAST_VISIBILITY
    return replace(face, points=np.where(seen, (face.points + backward) / 2, face.points))
