"""Expressions, measured on the face as seen from the front. "Left" is always the image's left."""

import numpy as np

from aomtrack.analysis.head_pose import estimate_pose, frontal_points
from aomtrack.face import Expression
from aomtrack.landmarks import POINT_COUNT, Points
from aomtrack.model.head import Head
from aomtrack.pose import Camera, Pose

_X, _Y = 0, 1
# Each measure runs along one axis, from the mean of some points to the mean of others.
_SPANS = {
    "left_eye": (_Y, [37, 38], [40, 41]),
    "right_eye": (_Y, [43, 44], [46, 47]),
    "mouth_opening": (_Y, [61, 62, 63], [65, 66, 67]),
    "mouth_width": (_X, [48], [54]),
    "left_brow": (_Y, [18, 19, 20], [36, 39]),
    "right_brow": (_Y, [23, 24, 25], [42, 45]),
}


def _span_weights() -> np.ndarray:
    weights = np.zeros((len(_SPANS), POINT_COUNT, 2))
    for row, name in zip(weights, Expression._fields, strict=True):
        axis, start, end = _SPANS[name]
        row[start, axis], row[end, axis] = -1 / len(start), 1 / len(end)
    return weights.reshape(len(_SPANS), -1)


_SPAN_WEIGHTS = _span_weights()


def measure_expression(points: Points, head: Head, camera: Camera, pose: Pose | None = None) -> Expression:
    """The expression of `points` (68, 2). Give `pose` if it is already known."""
    frontal = frontal_points(points, head, camera, pose or estimate_pose(points, head, camera))
    return Expression._make([max(span, 0.0) for span in _SPAN_WEIGHTS.dot(frontal.ravel()).tolist()])
