"""New poses and expressions from one photo, by warping it with its labels."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import map_coordinates

from aomtrack import landmarks
from aomtrack.kernels.mesh import rasterise
from aomtrack.kernels.shapes import Shape
from aomtrack.landmarks import JAW_DROP, as_complex, as_points
from aomtrack.model.reference import with_ring
from aomtrack.model.shape import SIMILARITY_MODES, ShapeModel
from aomtrack.training.examples import Example
from aomtrack.training.mouths import draw_open_mouth
from aomtrack.training.shapes import triangulate

_SIDE = 5.0  # Of a warped copy, in rms.
_RESOLUTIONS = (18.0, 64.0)
_TINY_SHARE, _TINY_RESOLUTIONS = 0.11, (5.5, 20.0)
_MESH_YAW = np.radians(35)
_FIELD_KNOTS = 7
_RING = 1.3
_CORNERS = 5.5 * np.exp(2j * np.pi * (np.arange(8) + 0.5) / 8)

# (upper lid, the lower lid under it, the brow) for each eye.
_EYES = (([37, 38], [41, 40], list(landmarks.LEFT_BROW)), ([43, 44], [47, 46], list(landmarks.RIGHT_BROW)))
_BROWS = [*landmarks.LEFT_BROW, *landmarks.RIGHT_BROW]

_Warp = tuple[NDArray[np.complex64], Shape, float]
"""Where each pixel of a copy lies in its source, the copy's labels, and how far its jaw dropped in rms."""

_LIP_BOWS = {(49, 53): 0.08, (50, 52): 0.03, (59, 55): 0.11, (58, 56): 0.07, (61, 63): 0.04, (67, 65): 0.06}


class Warper:
    """Makes copies of a face that blink, gape, turn and nod, which photo collections seldom show."""

    def __init__(self, frontal: ShapeModel, depth: NDArray[np.float64]) -> None:
        self._model, self._depth = frontal, depth
        vertices = _with_surroundings(as_complex(frontal.mean))
        triangles = triangulate(vertices)
        depths = np.r_[depth, np.full(len(vertices) - len(depth), depth.max() + 1)]
        self._triangles = triangles[np.argsort(-depths[triangles].mean(axis=1))]  # Nearest last.

    def warp(self, example: Example, random: np.random.Generator) -> Example:
        resolution = float(np.clip(example.size * random.uniform(0.55, 1.2), *_RESOLUTIONS))
        if random.random() < _TINY_SHARE:
            resolution = random.uniform(*_TINY_RESOLUTIONS)
        side, roll = int(_SIDE * resolution), np.exp(1j * random.normal(0, 0.2))
        centre = side * (0.5 + 0.5j) + resolution * complex(*random.uniform(-0.3, 0.3, 2))
        source: Any = np.ascontiguousarray(example.frame)
        if example.size > 1.2 * resolution:
            source = cv2.GaussianBlur(source, (0, 0), 0.35 * example.size / resolution)
        # A plain border would tell the stages where the face is in a tight crop.
        border = cv2.BORDER_REFLECT if random.random() < 0.4 else cv2.BORDER_REPLICATE
        positions, shape, drop = self.positions(
            example.shape, example.yaw, centre, resolution * roll, side, random
        )
        grey: Any = cv2.remap(
            source, positions[..., None].view(np.float32), None, cv2.INTER_LINEAR, None, border
        )  # type: ignore[call-overload]
        if drop:
            draw_open_mouth(grey, shape, drop * resolution, random)
        return example._replace(frame=grey[:, :, None], shape=shape)

    def positions(
        self,
        shape: Shape,
        yaw: float,
        centre: complex,
        new_axis: complex,
        side: int,
        random: np.random.Generator,
    ) -> _Warp:
        """A random warp of a face onto a square of this `side`."""
        return (self._by_mesh if abs(yaw) < _MESH_YAW else _by_field)(shape, centre, new_axis, side, random)

    def _by_mesh(
        self, shape: Shape, centre: complex, new_axis: complex, side: int, random: np.random.Generator
    ) -> _Warp:
        origin, axis = (value.item() for value in self._model.placement(shape))
        upright = (shape - origin) / axis
        changed = upright.copy()
        if random.random() < 0.29:
            _move_lids(changed, random)
        room = max(0, 1 - abs(upright[landmarks.LOWER_LIP] - upright[landmarks.UPPER_LIP]) / 0.6)
        drop = random.uniform(0.05, 0.75) * room if random.random() < 0.3 else 0
        if random.random() < (0.7 if drop else 0.3):
            _move_lips_and_brows(changed, drop, random)
        changed += 1j * drop * JAW_DROP
        if drop:
            _round_lips(changed, drop, random)
            _skew_jaw(changed, drop, random)
        if random.random() < 0.6:
            wobble = random.normal(0, 0.45, 24) * self._model.deviations[:24]
            wobble[: SIMILARITY_MODES + 3] = 0  # The first modes are pose, which is turned below.
            changed += self._model.instance(wobble) - as_complex(self._model.mean)
        if random.random() < 0.6:
            yaw, pitch = random.normal(0, (0.2, 0.19)).clip(-0.45, 0.45)
            changed = self._turned(changed, yaw, pitch)
        target = centre + new_axis * _with_surroundings(changed)
        _, positions = rasterise(
            target, origin + axis * _with_surroundings(upright), self._triangles, side, side
        )
        return positions, target[: landmarks.POINT_COUNT].copy(), drop

    def _turned(self, shape: Shape, yaw: float, pitch: float) -> Shape:
        # The photo's own yaw has already traded some of each point's width for depth.
        lean = np.clip(np.polyfit(self._depth, (shape - as_complex(self._model.mean)).real, 1)[0], -0.7, 0.7)
        depth = self._depth * np.sqrt(1 - lean**2) - as_complex(self._model.mean).real * lean
        return (
            shape.real * np.cos(yaw)
            + depth * np.sin(yaw)
            + 1j * (shape.imag * np.cos(pitch) + depth * np.sin(pitch))
        )


def _by_field(
    shape: Shape, centre: complex, new_axis: complex, side: int, random: np.random.Generator
) -> _Warp:
    """A stretch, a shear and a smooth random field, for a face so turned that the mesh would fold."""
    origin, axis, stretch = shape.mean(), shape.std(), complex(*random.normal(0, (0.05, 0.035)))
    bends = random.standard_normal((_FIELD_KNOTS, _FIELD_KNOTS, 2), np.float32) * np.float32(0.045 * axis)
    field = np.asarray(cv2.resize(bends, (side, side), interpolation=cv2.INTER_CUBIC)).view(np.complex64)[
        ..., 0
    ]

    def to_source(points: Any) -> Any:
        local = (points - centre) / new_axis
        return origin + axis * (local + stretch * np.conj(local))

    moved = centre + new_axis * (shape - origin) / axis
    for _ in range(5):
        at = as_points(moved).T[::-1]
        moved -= (
            (to_source(moved) + map_coordinates(field, at, order=1, mode="nearest") - shape) * new_axis / axis
        )
    across, down = to_source(np.arange(side)), to_source(1j * np.arange(side)) - to_source(0j)
    return field + across.astype(np.complex64) + down.astype(np.complex64)[:, None], moved, 0.0


def _with_surroundings(shape: Shape) -> NDArray[np.complex128]:
    return np.concatenate([with_ring(shape, _RING), _CORNERS])


def _move_lids(shape: Shape, random: np.random.Generator) -> None:
    """Blink or wink, or open a little. A warp makes no stare: it stretches the iris, and shows no white."""
    closure = random.choice(
        [random.uniform(0.85, 0.97), random.uniform(0.3, 0.9), random.uniform(-0.3, 0)], p=[0.5, 0.3, 0.2]
    )
    for upper, lower, brow in _EYES if random.random() < 0.55 else [_EYES[random.integers(2)]]:
        gap, lower_share = (shape[lower] - shape[upper]) * closure, random.uniform(0, 0.35)
        shape[upper] += gap * (1 - lower_share)
        shape[lower] -= gap * lower_share
        shape[brow] += gap.mean() * random.uniform(0, 0.6)


def _move_lips_and_brows(shape: Shape, drop: float, random: np.random.Generator) -> None:
    mouth = shape[landmarks.OUTER_LIPS[0] :]
    across = (mouth - mouth.mean()).real
    stretch, skew = random.normal(-0.04 - 0.3 * drop, 0.14), random.normal(0, 0.08)
    mouth += across * complex(stretch, skew) + random.laplace(0, 0.04)
    if random.random() < 0.3:  # The lips can part with the jaw still, as in a snarl.
        mouth += (
            1j
            * (JAW_DROP[landmarks.OUTER_LIPS[0] :] - 0.4)
            * abs(mouth[-2] - mouth[-6])
            * random.uniform(0, 0.5)
        )
    shape[_BROWS] -= 1j * random.uniform(-0.04, 0.1)


def _round_lips(shape: Shape, drop: float, random: np.random.Generator) -> None:
    """Parted lips bow outwards, and their corners may stay high."""
    for (left, right), bow in _LIP_BOWS.items():
        shape[[left, right]] += np.array([-1, 1]) * bow * drop * random.uniform(0.5, 2)
    shape[[48, 54, 60, 64]] -= 1j * drop * random.uniform(-0.05, 0.2)


def _skew_jaw(shape: Shape, drop: float, random: np.random.Generator) -> None:
    """An open jaw can swing aside, and one half of the lower lip can be pulled further down."""
    shape += random.laplace(0, 0.17) * drop * JAW_DROP
    mouth = slice(landmarks.OUTER_LIPS[0], None)
    across = (shape[mouth] - shape[mouth].mean()).real
    shape[mouth] += 1j * across * JAW_DROP[mouth] * np.clip(random.laplace(0, 0.4), -1.2, 1.2) * drop
