"""Head pose, and landmarks in 3D and from the front. A lens is (focal length, centre x, centre y)."""

import math

import numpy as np
from numba import types
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined, kernel_for, unchecked_for
from aomtrack.kernels.lanes import LANES, clamp, splat, total
from aomtrack.kernels.memory import load, store
from aomtrack.landmarks import JAW, POINT_COUNT

Array = NDArray[np.float64]
Floats = NDArray[np.float32]
Lens = tuple[float, float, float]

# Read-only or not, an array converts to one of these, so it needs no copy and compiles nothing new.
_GIVEN_POINTS, _GIVEN_WEIGHTS = (types.Array(types.float64, each, "C", readonly=True) for each in (2, 1))
_GIVEN_GAINS, _GIVEN_VISIBILITY = (types.Array(types.float32, each, "C", readonly=True) for each in (2, 1))
_LENS = types.UniTuple(types.float64, 3)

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
_PROFILE_WEIGHT = 0.27  # Added in profile, where the yaw shows mostly in the guessed far side.
_TURN_GAIN = 1.3  # So that the yaw in the camera's axes, which is understated, limits only small turns.
_U, _V, _WEIGHT, _SEEN, _JAW_SIDE = range(3, 8)  # The rows of a table of points, after the head's X, Y and Z.
_ROW = -(-POINT_COUNT // LANES) * LANES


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
    length = math.sqrt(along * along + across * across)
    distance = lens[0] * spread / length
    ray_x, ray_y = (u - lens[1]) / lens[0], (v - lens[2]) / lens[0]
    pose[0, 0] = pose[1, 1] = along / length
    pose[0, 1], pose[1, 0], pose[2, 2] = -across / length, across / length, 1.0
    half_angle = 2 / (1 + math.sqrt(1 + ray_x * ray_x + ray_y * ray_y))
    _turn(pose, -ray_y * half_angle, ray_x * half_angle, 0.0)
    pose[0, 3], pose[1, 3], pose[2, 3] = ray_x * distance, ray_y * distance, distance
    for row in range(3):
        pose[row, 3] -= pose[row, 0] * x + pose[row, 1] * y + pose[row, 2] * z


@inlined
def _solve(system: Array) -> None:
    """Solve the positive definite (6, 7) system [H | g] from its upper half; the last column becomes H⁻¹g."""
    for pivot in range(6):
        system[pivot, pivot] = 1 / (system[pivot, pivot] + _TINY)
        for row in range(pivot + 1, 6):
            factor = system[pivot, row] * system[pivot, pivot]
            for column in range(row, 7):
                system[row, column] -= factor * system[pivot, column]
    for row in range(5, -1, -1):
        for column in range(row + 1, 6):
            system[row, 6] -= system[row, column] * system[column, 6]
        system[row, 6] *= system[row, row]


@inlined
def _gather(points: Array, head: Array, weights: Array, visibility: Floats, lens: Lens, table: Floats) -> int:
    """Put the points that count in the columns of `table`, and return how many there are."""
    count = 0
    for i in range(len(head)):
        if weights[i] > 0:
            for axis in range(3):
                table[axis, count] = head[i, axis]
            table[_U, count] = (points[i, 0] - lens[1]) / lens[0]
            table[_V, count] = (points[i, 1] - lens[2]) / lens[0]
            # It is cut off at 1, so that noise in the visibility does not shake the pose.
            table[_SEEN, count], table[_WEIGHT, count] = 1.5 * visibility[i], weights[i]
            table[_JAW_SIDE, count] = math.copysign(1, head[i, 0]) if i < _JAW_POINTS else 0.0
            count += 1
    return count


@inlined
def _linearise(table: Floats, first: int, pose: Array, system: Floats) -> None:
    """Add sixteen points' normal equations [H | g] to the lanes of `system`, from the diagonal on."""
    a, b, c = load(table, first), load(table, _ROW + first), load(table, 2 * _ROW + first)
    x = a * pose[0, 0] + b * pose[0, 1] + c * pose[0, 2]
    y = a * pose[1, 0] + b * pose[1, 1] + c * pose[1, 2]
    z = a * pose[2, 0] + b * pose[2, 1] + c * pose[2, 2]
    near = 1 / clamp(z + pose[2, 3], _NEAREST_MM, np.inf)
    u, v = (x + pose[0, 3]) * near, (y + pose[1, 3]) * near
    # On the side that is turned away, the jaw's points slide along the cheek.
    fade = clamp((_JAW_HIDDEN - load(table, _JAW_SIDE * _ROW + first) * _away(pose)) * (1 / _JAW_FADE), 0, 1)
    hidden = _HIDDEN_WEIGHT + _PROFILE_WEIGHT * _away(pose) ** 4
    seen = clamp(load(table, _SEEN * _ROW + first) + hidden, 0, 1)
    weight = load(table, _WEIGHT * _ROW + first) * seen * fade * near * near
    # Each is [Jacobian | residual], times the depth: millimetres at the face.
    one, zero = splat(1), splat(0)
    du, dv = load(table, _U * _ROW + first) - u, load(table, _V * _ROW + first) - v
    across = zero - u * y, z + u * x, zero - y, one, zero, zero - u, du / near
    down = zero - z - v * y, v * x, x, zero, one, zero - v, dv / near
    for row in range(6):
        for column in range(row, 7):
            at = (row * 7 + column) * LANES
            product = across[row] * across[column] + down[row] * down[column]
            store(system, at, load(system, at) + weight * product)


@inlined
def _correct_yaw(pose: Array, reach: float) -> None:
    """Add to the yaw what was taken from it because the turn has carried the face off the camera's axis.

    That angle is large through a wide lens and nil through a long one. Up to `reach` mm of the face's offset
    towards the side that it faces are put down to the turn, by the share of the yaw's sine. A head that
    faces along the camera's axis has only moved aside, and gets none.
    """
    away = _away(pose)
    # The head's +X in the picture, which is square to its vertical axis at any yaw.
    offset = (pose[0, 3] * pose[1, 1] - pose[1, 3] * pose[0, 1]) * math.copysign(1, away)
    turn = min(abs(away), _TURN_GAIN * max(pose[2, 0] * math.copysign(1, away), 0.0))
    if turn > 0 and offset > 0:
        angle = -math.copysign(turn, away) * math.atan2(min(offset, reach), pose[2, 3])
        _turn(pose, angle * pose[0, 1], angle * pose[1, 1], angle * pose[2, 1])


@unchecked_for(_GIVEN_POINTS, _GIVEN_POINTS, _GIVEN_WEIGHTS, _GIVEN_VISIBILITY, _LENS, types.float64)
def solve_pose(
    points: Array, head: Array, weights: Array, visibility: Floats, lens: Lens, reach: float
) -> tuple[Array, Array]:
    """The (3, 4) matrix [R | t] that projects `head` (68, 3) nearest to `points` (68, 2).

    It comes first with its yaw corrected for up to `reach` mm, and then as fitted: by Gauss-Newton on
    the weighted reprojection error. It keeps no state.
    """
    pose, corrected, system = np.zeros((3, 4)), np.zeros((3, 4)), np.zeros((6, 7))
    table, sums = np.zeros((8, _ROW), np.float32), np.zeros((6, 7 * LANES), np.float32)
    count = _gather(points, head, weights, visibility, lens, table)
    _start_pose(points, head, lens, pose)
    for _ in range(_MAX_ITERATIONS):
        for first in range(0, count, LANES):
            _linearise(table, first, pose, sums)
        for row in range(6):
            for column in range(row, 7):
                at = (row * 7 + column) * LANES
                system[row, column] = total(load(sums, at))
                store(sums, at, splat(0))
        _solve(system)
        angle = math.sqrt(system[0, 6] ** 2 + system[1, 6] ** 2 + system[2, 6] ** 2)
        share = _LONGEST_STEP_RADIANS / max(angle, _LONGEST_STEP_RADIANS)
        _turn(pose, share * system[0, 6], share * system[1, 6], share * system[2, 6])
        for axis in range(3):
            pose[axis, 3] += share * system[3 + axis, 6]
        if angle < _SETTLED_RADIANS and abs(system[5, 6]) < _SETTLED_RADIANS * pose[2, 3]:
            break
    for row in range(3):
        for column in range(4):
            corrected[row, column] = pose[row, column]
    _correct_yaw(corrected, reach)
    return corrected, pose


@kernel_for(*[_GIVEN_POINTS] * 3, _LENS)
def unproject(points: Array, head: Array, pose: Array, lens: Lens) -> Array:
    """(68, 2) mm in the head's frame: where each point's ray meets the depth that it has in `head`.

    Towards profile a ray runs along that depth, so the point's X and Y in `head` count too.
    """
    frontal, back = np.zeros((len(head), 2)), pose.T
    x, y, z = _turned(back, -pose[0, 3], -pose[1, 3], -pose[2, 3])  # The camera.
    for i in range(len(head)):
        u, v = (points[i, 0] - lens[1]) / lens[0], (points[i, 1] - lens[2]) / lens[0]
        a, b, c = _turned(back, u, v, 1.0)  # The ray.
        weight = max(_SHALLOW_RAY - c, 0.0)
        along = weight * (a * (head[i, 0] - x) + b * (head[i, 1] - y)) + c * (head[i, 2] - z)
        reach = along / (weight * (a * a + b * b) + c * c)
        frontal[i, 0], frontal[i, 1] = x + reach * a, y + reach * b
    return frontal


@kernel_for(*[_GIVEN_POINTS] * 3, _LENS, _GIVEN_GAINS)
def lift(points: Array, head: Array, pose: Array, lens: Lens, gains: Floats) -> Array:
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


@unchecked_for(_GIVEN_POINTS, _GIVEN_POINTS, types.float64)
def blend(first: Array, second: Array, share: float) -> Array:
    """first + share·(second - first). With cold caches, NumPy takes longer over it than a pose takes."""
    blended = np.empty(first.shape)
    for point in range(len(first)):
        for axis in range(first.shape[1]):
            blended[point, axis] = first[point, axis] + share * (second[point, axis] - first[point, axis])
    return blended
