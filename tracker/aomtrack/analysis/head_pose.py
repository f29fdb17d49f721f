"""Head pose from landmarks, and landmarks with the pose removed."""

import functools
import importlib
from types import ModuleType

import numpy as np

from aomtrack.landmarks import NOSE_TIP, POINT_COUNT, Points
from aomtrack.model.head import STEADY_POINTS, Head
from aomtrack.pose import Camera, Pose

AXIS_LENGTH_MM = 60.0


def estimate_pose(points: Points, head: Head, camera: Camera) -> Pose:
    """The pose that best projects the head's steady points onto `points` (68, 2)."""
    return Pose(_kernels().solve_pose(_checked(points), head.points, STEADY_POINTS, _lens(camera)))


def frontal_points(points: Points, head: Head, camera: Camera, pose: Pose) -> Points:
    """(68, 2) mm: the face as seen from straight ahead, with its expression kept."""
    return _kernels().unproject(_checked(points), head.points, pose.matrix, _lens(camera))


def pose_axes(points: Points, head: Head, camera: Camera, pose: Pose) -> Points:
    """(4, 2) pixels to draw: the nose tip, then the ends of the head's right, down and forward axes."""
    ends = head.points[NOSE_TIP] + AXIS_LENGTH_MM * np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, -1]])
    projected = camera.project(pose.apply(ends))
    return projected - projected[0] + points[NOSE_TIP]


def _checked(points: Points) -> Points:
    """A copy, so that the kernels see one array type and are compiled once."""
    points = np.array(points, dtype=np.float64, order="C")
    if points.shape != (POINT_COUNT, 2):
        raise ValueError(f"expected points of shape ({POINT_COUNT}, 2), not {points.shape}")
    return points


def _lens(camera: Camera) -> tuple[float, float, float]:
    """Numba takes a plain tuple several times faster than a named one."""
    return float(camera.focal), float(camera.centre_x), float(camera.centre_y)


@functools.cache
def _kernels() -> ModuleType:
    """Imported on first use, so that the window does not wait for Numba."""
    return importlib.import_module("aomtrack.kernels.pose")
