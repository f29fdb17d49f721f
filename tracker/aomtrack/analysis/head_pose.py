"""Head pose from landmarks, and landmarks with the pose removed."""

import functools
import importlib
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from aomtrack import landmarks
from aomtrack.landmarks import NOSE_TIP, POINT_COUNT, Points
from aomtrack.model.head import RIGID_POINTS, STEADY_POINTS, Head
from aomtrack.pose import AssumedCamera, Camera, Pose

AXIS_LENGTH_MM = 60.0
_PIVOT_MM = 80.0  # From the middle of the head, which people keep in the middle of a picture, to the face.


def _weights() -> NDArray[np.float64]:
    """The less that expressions move a point, the more it counts. Lids, lower lip and chin do not count."""
    weights = np.zeros(POINT_COUNT)
    weights[[*landmarks.LEFT_BROW, *landmarks.RIGHT_BROW]] = 0.15
    weights[landmarks.OUTER_LIPS[:7]] = 0.35
    weights[STEADY_POINTS] = 0.4
    weights[RIGID_POINTS] = 1
    return weights


_WEIGHTS, _STEADY_WEIGHTS = _weights(), np.isin(range(POINT_COUNT), STEADY_POINTS).astype(np.float64)
_ALL_VISIBLE = np.ones(POINT_COUNT, np.float32)


def estimate_pose(
    points: Points, head: Head, camera: Camera, visibility: NDArray[np.float32] | None = None
) -> Pose:
    """The pose that best projects the head onto `points` (68, 2).

    With no `visibility` it is solved on the steady points alone, as suits a rigid head.
    """
    if visibility is None:
        weights, seen, reach = _STEADY_WEIGHTS, _ALL_VISIBLE, 0.0
    else:
        weights, seen = _WEIGHTS, _checked(visibility, np.float32, (POINT_COUNT,))
        reach = _PIVOT_MM if isinstance(camera, AssumedCamera) else 0.0
    return Pose.corrected(
        *_kernels().solve_pose(
            _checked(points),
            _checked(head.points, shape=(POINT_COUNT, 3)),
            weights,
            seen,
            _lens(camera),
            reach,
        )
    )


def points_3d(
    points: Points, head: Head, camera: Camera, pose: Pose, depth_gains: NDArray[np.float32]
) -> NDArray[np.float64]:
    """(68, 3) mm in the camera's axes: each point on its ray, at the depth that the head gives it."""
    return _kernels().lift(_checked(points), head.points, pose.fitted_matrix, _lens(camera), depth_gains)


def frontal_points(points: Points, head: Head, camera: Camera, pose: Pose) -> Points:
    """(68, 2) mm: the face as seen from straight ahead, with its expression kept."""
    return _kernels().unproject(_checked(points), head.points, pose.fitted_matrix, _lens(camera))


def pose_axes(points: Points, head: Head, camera: Camera, pose: Pose) -> Points:
    """(4, 2) pixels to draw: the nose tip, then the ends of the head's right, down and forward axes."""
    ends = head.points[NOSE_TIP] + AXIS_LENGTH_MM * np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, -1]])
    projected = camera.project(pose.fitted.apply(ends))
    return projected - projected[0] + points[NOSE_TIP]


def blended(first: Head, second: Head, share: float) -> Head:
    return Head(_kernels().blend(first.points, second.points, share))


def _checked(
    values: ArrayLike, dtype: type = np.float64, shape: tuple[int, ...] = (POINT_COUNT, 2)
) -> NDArray[Any]:
    array: NDArray[Any] = np.ascontiguousarray(values, dtype)
    if array.shape != shape:
        raise ValueError(f"expected an array of shape {shape}, not {array.shape}")
    return array


def _lens(camera: Camera) -> tuple[float, float, float]:
    """Numba takes a plain tuple several times faster than a named one."""
    return float(camera.focal), float(camera.centre_x), float(camera.centre_y)


@functools.cache
def _kernels() -> ModuleType:
    """Imported on first use, so that the window does not wait for Numba."""
    return importlib.import_module("aomtrack.kernels.pose")
