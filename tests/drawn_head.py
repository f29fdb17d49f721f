"""A simple symmetric 3D face in millimetres, and views of it, for tests that need no data or model."""

import numpy as np

from aomtrack.landmarks import MIRROR
from aomtrack.model.head import Head
from aomtrack.pose import Camera, Pose

CAMERA = Camera.for_frame(640, 480)


def _points():
    points = np.zeros((68, 3))
    jaw = np.linspace(0, np.pi / 2, 9)
    points[0:9] = np.column_stack([-70 * np.cos(jaw), 110 * np.sin(jaw), 48 * np.cos(jaw)])
    points[17:22] = [(-56, -16, 5), (-48, -22, -4), (-37, -23, -10), (-26, -21, -16), (-14, -17, -20)]
    points[27:31] = [(0, -2, -22), (0, 10, -29), (0, 22, -37), (0, 34, -44)]
    points[31:34] = [(-14, 42, -20), (-7, 44, -26), (0, 46, -29)]
    points[36:42] = [(-45, 0, 0), (-36, -4, -4), (-27, -4, -4), (-18, 0, -4), (-27, 4, -4), (-36, 4, -4)]
    points[48:52] = [(-27, 65, -2), (-17, 60, -15), (-7, 58, -23), (0, 59, -24)]
    points[57:63] = [(0, 76, -19), (-8, 75, -18), (-17, 72, -12), (-23, 65, -4), (-7, 65, -19), (0, 65, -20)]
    points[66:68] = [(0, 65, -20), (-7, 65, -19)]
    left = np.flatnonzero(points[:, 0] < 0)
    points[MIRROR[left]] = points[left] * (-1, 1, 1)
    return points - points.mean(axis=0)


HEAD = Head(_points())


def view(degrees=(0, 0, 0), position=(0, 0, 500), face=HEAD.points, camera=CAMERA):
    return camera.project(Pose.from_angles(np.radians(degrees), position).apply(face))
