"""The 3D face, recovered from 2D labels by Tomasi and Kanade's factorisation."""

import numpy as np
from numpy.typing import NDArray

import aomtrack
from aomtrack.landmarks import (
    JAW,
    LEFT_EYE,
    LEFT_EYE_CORNER,
    NOSE_TIP,
    POINT_COUNT,
    RIGHT_EYE,
    Points,
    mirrored,
    radius,
)
from aomtrack.model.head import RIGID_POINTS, Head

ADULT_PUPIL_DISTANCE_MM = 63.0
_SMALLEST_AXIS_SHARE = 1e-3
_PLAUSIBLE_RELIEF_MM = (25.0, 70.0)
"""How far the eye corners lie behind the nose tip, and the ears behind the eye corners."""


def learn_head(shapes: Points) -> Head:
    """The rigid face whose views best explain `shapes` (n, 68, 2), at an average adult's size.

    Depth comes from the turned faces among them. If they are too few to tell it, this is the built-in head.
    """
    shapes = np.concatenate([shapes, mirrored(shapes, width=1)])  # Mirrors make the result symmetric.
    rigid = shapes[:, RIGID_POINTS]
    views = ((shapes - rigid.mean(axis=1, keepdims=True)) / radius(rigid)[:, None, None]).swapaxes(1, 2)
    cameras = _scaled_rotations(_affine_cameras(views[..., RIGID_POINTS]))
    structure = np.linalg.lstsq(cameras.reshape(-1, 3), views.reshape(-1, POINT_COUNT), rcond=None)[0].T
    points = _facing_forward(structure, cameras)
    reliefs = points[LEFT_EYE_CORNER, 2] - points[NOSE_TIP, 2], points[JAW[0], 2] - points[LEFT_EYE_CORNER, 2]
    shallowest, deepest = _PLAUSIBLE_RELIEF_MM
    if all(shallowest < relief < deepest for relief in reliefs):
        return Head(points)
    return aomtrack.load_model().head


def _affine_cameras(views: NDArray[np.float64]) -> NDArray[np.float64]:
    """(n, 2, points) -> (n, 2, 3): the left factor of the rank-3 approximation."""
    rows = views.reshape(-1, views.shape[-1])
    structure = np.linalg.eigh(rows.T @ rows)[1][:, -3:]
    return views @ structure


def _scaled_rotations(cameras: NDArray[np.float64]) -> NDArray[np.float64]:
    """The metric upgrade: change basis so that each camera's rows are square and of equal length."""

    def product(a: NDArray[np.float64], b: NDArray[np.float64]) -> NDArray[np.float64]:
        return (a[:, :, None] * b[:, None] + b[:, :, None] * a[:, None]).reshape(-1, 9)

    across, down = cameras[:, 0], cameras[:, 1]
    should_vanish = np.concatenate([product(across, across) - product(down, down), 2 * product(across, down)])
    mean_scale = (product(across, across) + product(down, down)).mean(axis=0)
    metric = np.linalg.pinv(should_vanish.T @ should_vanish, hermitian=True) @ mean_scale
    lengths, axes = np.linalg.eigh(metric.reshape(3, 3))
    if lengths[-1] > 0:
        cameras = cameras @ (axes * np.sqrt(np.maximum(lengths / lengths[-1], _SMALLEST_AXIS_SHARE)))
    left, scales, right = np.linalg.svd(cameras, full_matrices=False)
    return scales.mean(axis=1)[:, None, None] * (left @ right)


def _facing_forward(structure: NDArray[np.float64], cameras: NDArray[np.float64]) -> NDArray[np.float64]:
    """Turn `structure` (68, 3) so that the average view is pose zero, and scale it to millimetres."""
    left, _, right = np.linalg.svd(cameras.mean(axis=0), full_matrices=False)
    across, down = left @ right
    points = (structure - structure.mean(axis=0)) @ np.array([across, down, np.cross(across, down)]).T
    if points[NOSE_TIP, 2] > 0:  # A hollow mask casts the same views.
        points[:, 2] *= -1
    pupil_distance = np.linalg.norm(points[RIGHT_EYE].mean(axis=0) - points[LEFT_EYE].mean(axis=0))
    return np.ascontiguousarray(points * ADULT_PUPIL_DISTANCE_MM / pupil_distance)
