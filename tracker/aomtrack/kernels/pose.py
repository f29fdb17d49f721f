"""Head pose, and landmarks in 3D and from the front. A lens is (focal length, centre x, centre y)."""

import math

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined, kernel
from aomtrack.landmarks import JAW

Array = NDArray[np.float64]
Lens = tuple[float, float, float]

_MAX_ITERATIONS = 20
_SETTLED_RADIANS = 2e-4
_LONGEST_STEP_RADIANS = 0.5
_NEAREST_MM = 10.0
_SHALLOW_RAY = 0.55
_TINY = 1e-12
_JAW_POINTS = len(JAW)
_JAW_HIDDEN, _JAW_FADE = 0.5, 0.33  # The yaw's sine at which the far jaw stops counting, and its fade.
_JAW_SLIDE = 0.5  # In profile, the far jaw's outline is this much nearer to the midline.
_HIDDEN_WEIGHT = 0.08


@inlined
def _turned(pose: Array, x: float, y: float, z: float) -> tuple[float, float, float]:
    return (
        pose[0, 0] * x + pose[0, 1] * y + pose[0, 2] * z,
        pose[1, 0] * x + pose[1, 1] * y + pose[1, 2] * z,
        pose[2, 0] * x + pose[2, 1] * y + pose[2, 2] * z,
    )


@inlined
def _away(pose: Array) -> float:
    """The sine of the angle by which the head's +X side is turned away from the camera."""
    distance = math.sqrt(pose[0, 3] ** 2 + pose[1, 3] ** 2 + pose[2, 3] ** 2) + _TINY
    return (pose[0, 0] * pose[0, 3] + pose[1, 0] * pose[1, 3] + pose[2, 0] * pose[2, 3]) / distance


@inlined
def _turn(pose: Array, x: float, y: float, z: float) -> None:
    """Rotate the first three columns of `pose` in place, by about (x, y, z) radians (Cayley's map)."""
    gain = 1 / (1 + (x * x + y * y + z * z) / 4)
    for column in range(3):
        a, b, c = pose[0, column], pose[1, column], pose[2, column]
        d, e, f = y * c - z * b, z * a - x * c, x * b - y * a
        pose[0, column] = a + gain * (d + (y * f - z * e) / 2)
        pose[1, column] = b + gain * (e + (z * d - x * f) / 2)
        pose[2, column] = c + gain * (f + (x * e - y * d) / 2)


@inlined
def _start_pose(points: Array, head: Array, lens: Lens, pose: Array) -> None:
    """A head that faces the camera, placed, sized and rolled by the best 2D similarity."""
    u = v = x = y = z = 0.0
    share = 1 / len(head)
    for i in range(len(head)):
        u, v = u + share * points[i, 0], v + share * points[i, 1]
        x, y, z = x + share * head[i, 0], y + share * head[i, 1], z + share * head[i, 2]
    along = across = spread = _TINY
    for i in range(len(head)):
        du, dv, dx, dy = points[i, 0] - u, points[i, 1] - v, head[i, 0] - x, head[i, 1] - y
        along, across = along + dx * du + dy * dv, across + dx * dv - dy * du
        spread += dx * dx + dy * dy
    length = math.sqrt(along * along + across * across) + _TINY
    distance = lens[0] * spread / length
    ray_x, ray_y = (u - lens[1]) / lens[0], (v - lens[2]) / lens[0]
    roll = math.atan2(across, along)
    pose[0, 0] = pose[1, 1] = math.cos(roll)
    pose[0, 1], pose[1, 0], pose[2, 2] = -math.sin(roll), math.sin(roll), 1.0
    half_angle = 2 / (1 + math.sqrt(1 + ray_x * ray_x + ray_y * ray_y))
    _turn(pose, -ray_y * half_angle, ray_x * half_angle, 0.0)
    pose[0, 3], pose[1, 3], pose[2, 3] = ray_x * distance, ray_y * distance, distance
    for row in range(3):
        pose[row, 3] -= pose[row, 0] * x + pose[row, 1] * y + pose[row, 2] * z


@inlined
def _eliminate(system: Array) -> None:
    """Solve the positive definite (6, 7) system [H | g] in place; the last column becomes H⁻¹g."""
    for pivot in range(6):
        scale = 1 / (system[pivot, pivot] + _TINY)
        for column in range(7):
            system[pivot, column] *= scale
        for row in range(6):
            factor = 0.0 if row == pivot else system[row, pivot]
            for column in range(7):
                system[row, column] -= factor * system[pivot, column]


@kernel
def solve_pose(
    points: Array, head: Array, weights: Array, visibility: NDArray[np.float32], lens: Lens
) -> Array:
    """The (3, 4) matrix [R | t] that projects `head` (68, 3) nearest to `points` (68, 2).

    Gauss-Newton on the weighted reprojection error. It keeps no state.
    """
    pose, rows = np.zeros((3, 4)), np.zeros((2, 8))  # One more column than is needed fills the vectors.
    _start_pose(points, head, lens, pose)
    for _ in range(_MAX_ITERATIONS):
        system = np.zeros((6, 8))
        away = _away(pose)
        for i in range(len(head)):
            # On the side that is turned away, the jaw's points slide along the cheek.
            hidden = away * math.copysign(1, head[i, 0]) if i < _JAW_POINTS else 0.0
            weight = weights[i] * min((_JAW_HIDDEN - hidden) / _JAW_FADE, 1.0)
            if weight <= 0:
                continue
            # Level over the upper range, so that noise in the visibility does not shake the pose.
            weight *= min(_HIDDEN_WEIGHT + 1.5 * visibility[i], 1.0)
            x, y, z = _turned(pose, head[i, 0], head[i, 1], head[i, 2])
            depth = max(z + pose[2, 3], _NEAREST_MM)
            u, v = (x + pose[0, 3]) / depth, (y + pose[1, 3]) / depth
            # Each row is [Jacobian | residual], times the depth: millimetres at the face.
            rows[0, 0], rows[0, 1], rows[0, 2], rows[0, 3], rows[0, 5] = -u * y, z + u * x, -y, 1.0, -u
            rows[1, 0], rows[1, 1], rows[1, 2], rows[1, 4], rows[1, 5] = -z - v * y, v * x, x, 1.0, -v
            rows[0, 6] = depth * ((points[i, 0] - lens[1]) / lens[0] - u)
            rows[1, 6] = depth * ((points[i, 1] - lens[2]) / lens[0] - v)
            for a in range(6):
                across, down = rows[0, a] * weight / depth**2, rows[1, a] * weight / depth**2
                for b in range(8):
                    system[a, b] += across * rows[0, b] + down * rows[1, b]
        _eliminate(system)
        angle = math.sqrt(system[0, 6] ** 2 + system[1, 6] ** 2 + system[2, 6] ** 2)
        share = _LONGEST_STEP_RADIANS / max(angle, _LONGEST_STEP_RADIANS)
        _turn(pose, share * system[0, 6], share * system[1, 6], share * system[2, 6])
        for axis in range(3):
            pose[axis, 3] += share * system[3 + axis, 6]
        if angle < _SETTLED_RADIANS and abs(system[5, 6]) < _SETTLED_RADIANS * pose[2, 3]:
            break
    return pose


@kernel
def unproject(points: Array, head: Array, pose: Array, lens: Lens) -> Array:
    """(68, 2) mm in the head's frame: where each point's ray meets the depth that it has in `head`.

    Towards profile a ray runs along that depth, so the point's X and Y in `head` count too.
    """
    frontal, ray, camera = np.zeros((len(head), 2)), np.zeros(3), np.zeros(3)
    for axis in range(3):
        camera[axis] = -(pose[0, axis] * pose[0, 3] + pose[1, axis] * pose[1, 3] + pose[2, axis] * pose[2, 3])
    for i in range(len(head)):
        u, v = (points[i, 0] - lens[1]) / lens[0], (points[i, 1] - lens[2]) / lens[0]
        for axis in range(3):
            ray[axis] = pose[0, axis] * u + pose[1, axis] * v + pose[2, axis]
        along = length = 0.0
        for axis in range(3):
            weight = ray[axis] * (1.0 if axis == 2 else max(_SHALLOW_RAY - ray[2], 0.0))
            along, length = along + weight * (head[i, axis] - camera[axis]), length + weight * ray[axis]
        reach = along / length
        frontal[i, 0], frontal[i, 1] = camera[0] + reach * ray[0], camera[1] + reach * ray[1]
    return frontal


@kernel
def lift(points: Array, head: Array, pose: Array, lens: Lens, gains: NDArray[np.float32]) -> Array:
    """(68, 3) mm in the camera's frame: each point on its ray, as deep as it is in `head`.

    `gains` (68, 136) adds the depth that goes with an expression, from the points' moves in X and Y.
    """
    lifted, moves, away = np.zeros((len(head), 3)), np.empty(gains.shape[1], np.float32), _away(pose)
    for i in range(len(head)):
        u, v = (points[i, 0] - lens[1]) / lens[0], (points[i, 1] - lens[2]) / lens[0]
        hidden = max(away * math.copysign(1, head[i, 0]), 0.0) if i < _JAW_POINTS else 0.0
        x, y, z = _turned(pose, head[i, 0] * (1 - _JAW_SLIDE * hidden), head[i, 1], head[i, 2])
        depth = z + pose[2, 3]
        lifted[i, 0], lifted[i, 1], lifted[i, 2] = u, v, depth
        x, y = u * depth - x - pose[0, 3], v * depth - y - pose[1, 3]
        moves[2 * i], moves[2 * i + 1] = pose[0, 0] * x + pose[1, 0] * y, pose[0, 1] * x + pose[1, 1] * y
    for i in range(len(head)):
        back = np.float32(0)
        for j in range(len(moves)):
            back += gains[i, j] * moves[j]
        depth = max(lifted[i, 2] + pose[2, 2] * back, _NEAREST_MM)
        lifted[i, 0], lifted[i, 1], lifted[i, 2] = lifted[i, 0] * depth, lifted[i, 1] * depth, depth
    return lifted
