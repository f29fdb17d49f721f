"""Nods and shakes."""

from typing import NamedTuple

import numpy as np

from aomtrack.analysis.events.spans import Reading, strokes, to_and_fro
from aomtrack.analysis.events.traces import Array, Traces
from aomtrack.pose import line_of_sight


class Gesture(NamedTuple):
    axis: int
    """Of the head: 0 runs from ear to ear, and 1 down the neck."""
    least_strokes: int


NOD = Gesture(0, 2)
SHAKE = Gesture(1, 3)
"""Two strokes are a glance aside."""

LEAST_STROKE, LEAST_TRAVEL = 3.0, 10.0
"""Degrees, of each stroke and of all together. So a lone nod must be deeper than a repeated one."""
SLOWEST_STROKE, LONGEST_PAUSE = 0.7, 0.25
"""Seconds."""
_DOMINANCE = 1.5  # How many times further a stroke must go about its own axis than in all other ways.


def turning(traces: Traces) -> Array:
    """(n, 3) degrees that the head has turned about each of its own axes since its first frame.

    So a nod is one however the head is turned or tilted. It is measured against the line from the camera to
    the head, which stays where it is when the camera pans or shakes.
    """
    rotations = line_of_sight(traces.positions).swapaxes(1, 2) @ traces.rotations
    known = np.isfinite(rotations).all(axis=(1, 2))
    rotations = rotations[known]
    steps = np.concatenate([rotations[:1], rotations[:-1]]).swapaxes(1, 2) @ rotations
    sines = (steps - steps.swapaxes(1, 2))[:, [2, 0, 1], [1, 2, 0]] / 2
    turned = np.full((len(traces.times), 3), np.nan)
    turned[known] = np.degrees(np.arcsin(sines.clip(-1, 1))).cumsum(axis=0)
    return turned


def gestures(traces: Traces, turned: Array, gesture: Gesture) -> Reading:
    """A head turns further than it swings across the picture. Where it does not, the camera has moved."""
    bearings = np.degrees(np.arctan2(traces.positions[:, :2], traces.positions[:, 2:]))
    known, spans = np.isfinite(turned[:, 0]), []
    for times, angles in traces.stretches(np.column_stack([turned, bearings])):
        moves = strokes(angles[:, gesture.axis], traces.step, LEAST_STROKE, SLOWEST_STROKE)
        others = np.delete(angles[moves.last] - angles[moves.first], gesture.axis, axis=1)
        moves = moves.only(abs(moves.sizes) >= _DOMINANCE * np.linalg.norm(others, axis=1))
        spans += [
            (times[chain.first[0]], times[chain.last[-1]])
            for chain in to_and_fro(moves, traces.step, LONGEST_PAUSE, gesture.least_strokes)
            if abs(chain.sizes).sum() >= LEAST_TRAVEL
        ]
    return Reading(spans, known)
