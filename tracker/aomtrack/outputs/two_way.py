"""Smoothing that looks both ways, so that a file's points have no lag."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from aomtrack.config import TrackerConfig
from aomtrack.face import Face
from aomtrack.kernels.shapes import Shape
from aomtrack.landmarks import Points
from aomtrack.model.file import load_model
from aomtrack.model.model import Model
from aomtrack.outputs.base import Output, Result
from aomtrack.sources.base import Source
from aomtrack.tracking.covered import CoveredPoints
from aomtrack.tracking.smoothing import Smoothed, Smoother

LOOK_AHEAD = 8
"""Frames. Each is smoothed with at least so many later ones, and twice as many pictures are held."""
_SHORTEST_INTERVAL = 1e-3
_NO_SIGNALS = np.empty(0, np.float32)

_Measured = tuple[Result, dict[int, Shape]]


def smoothed_both_ways(output: Output, source: Source, config: TrackerConfig) -> Output:
    """`output` itself for a live source or a stream, which cannot wait, for photos, and with no smoothing."""
    if source.live or source.stills or output.is_stream or not config.smoothing:
        return output
    return TwoWaySmoothing(output, load_model(config.model), config.smoothing)


class TwoWaySmoothing(Output):
    """Averages the tracker's filter with the same filter run backwards, whose lead cancels its lag."""

    def __init__(self, output: Output, model: Model, strength: float) -> None:
        self._output, self._model, self._smoother = output, model, Smoother(model.cascade.shape, strength)
        self._held: list[_Measured] = []
        self._covered: dict[int, CoveredPoints] = {}
        self._time = 0.0

    def write(self, result: Result) -> None:
        self._held.append((result, self._measured(result)))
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
        for (result, _), backward in zip(held[:count], self._backward(held), strict=False):
            self._output.write(
                replace(result, faces=[_mean(face, backward[face.id][0]) for face in result.faces])
            )
        self._held = held[count:]

    def _measured(self, result: Result) -> dict[int, Shape]:
        """Each fit, with its covered points carried as the tracker carries them before it smooths."""
        seconds, self._time = (
            max(result.frame.timestamp - self._time, _SHORTEST_INTERVAL),
            result.frame.timestamp,
        )
        self._covered = {face.id: self._covered.get(face.id) or CoveredPoints() for face in result.faces}
        return {
            face.id: self._covered[face.id].carried(
                self._model, face.convergence.shapes[-1], face.visibility, seconds
            )
            for face in result.faces
        }

    def _backward(self, frames: Sequence[_Measured]) -> list[dict[int, Smoothed]]:
        """Each frame's shapes by id. A track starts afresh at a gap."""
        shapes: list[dict[int, Smoothed]] = [{}]
        later_time = 0.0
        for result, measured in reversed(frames):
            later, seconds = shapes[-1], max(later_time - result.frame.timestamp, _SHORTEST_INTERVAL)
            shapes.append(
                {
                    number: self._smoother.step(later.get(number), shape, _NO_SIGNALS, seconds)
                    for number, shape in measured.items()
                }
            )
            later_time = result.frame.timestamp
        return shapes[:0:-1]


def _mean(face: Face, backward: Points) -> Face:
    return replace(face, points=(face.points + backward) / 2)
