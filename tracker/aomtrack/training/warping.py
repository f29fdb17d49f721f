"""New poses and expressions from one photo, by warping it with its labels."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from aomtrack import landmarks
from aomtrack.kernels.mesh import rasterise
from aomtrack.kernels.shapes import Shape
from aomtrack.landmarks import as_complex, as_points
from aomtrack.model.reference import with_ring
from aomtrack.model.shape import SIMILARITY_MODES, ShapeModel
from aomtrack.training.shapes import triangulate

_SIDE = 5.0  # Of a warped copy, in rms.
_DENSITIES = (18.0, 72.0)
_RING = 1.3
_CORNERS = 5 * np.exp(2j * np.pi * (np.arange(8) + 0.5) / 8)

# (upper lid, the lower lid under it, the brow) for each eye.
_EYES = (([37, 38], [41, 40], list(landmarks.LEFT_BROW)), ([43, 44], [47, 46], list(landmarks.RIGHT_BROW)))
_BROWS = [*landmarks.LEFT_BROW, *landmarks.RIGHT_BROW]

# How far each point follows a dropping jaw.
JAW_DROP = np.zeros(landmarks.POINT_COUNT)
JAW_DROP[:9] = JAW_DROP[16:7:-1] = [0, 0.05, 0.15, 0.3, 0.47, 0.63, 0.77, 0.85, 0.88]
JAW_DROP[48:] = [
    0.4,
    0.07,
    -0.03,
    -0.03,
    -0.03,
    0.07,
    0.4,
    0.83,
    0.98,
    1,
    0.98,
    0.83,
    0.4,
    0,
    0,
    0,
    0.4,
    0.98,
    1,
    0.98,
]


class Example(NamedTuple):
    """A grey picture, (height, width, 1), and its labels."""

    frame: NDArray[np.uint8]
    shape: Shape
    person: int = 0
    """The number of the labelled face that it was made from."""


class Warper:
    """Makes copies of a face that blink, gape, turn and nod, which photo collections seldom show."""

    def __init__(self, model: ShapeModel, depth: NDArray[np.float64]) -> None:
        self._model, self._depth = model, depth
        vertices = _with_surroundings(as_complex(model.mean))
        triangles = triangulate(vertices)
        depths = np.r_[depth, np.full(len(vertices) - len(depth), depth.max() + 1)]
        self._triangles = triangles[np.argsort(-depths[triangles].mean(axis=1))]  # Nearest last.

    def warp(self, example: Example, random: np.random.Generator) -> Example:
        origin, axis = (value.item() for value in self._model.placement(example.shape))
        upright = (example.shape - origin) / axis
        changed = upright.copy()
        if random.random() < 0.36:
            _move_lids(changed, random)
        room = max(0, 1 - abs(upright[landmarks.LOWER_LIP] - upright[landmarks.UPPER_LIP]) / 0.6)
        drop = random.uniform(0.05, 0.65) * room if random.random() < 0.24 else 0
        if random.random() < (0.7 if drop else 0.3):
            _move_lips_and_brows(changed, drop, random)
        changed += (1j + random.normal(0, 0.15)) * drop * JAW_DROP
        if random.random() < 0.5:
            wobble = random.normal(0, 0.4, 24) * self._model.deviations[:24]
            wobble[: SIMILARITY_MODES + 3] = 0  # The first modes are pose, which is turned below.
            changed += self._model.instance(wobble) - as_complex(self._model.mean)
        if random.random() < 0.6:
            yaw, pitch = random.normal(0, (0.22, 0.17)).clip(-0.45, 0.45)
            changed = self._turned(changed, yaw, pitch)

        density = float(np.clip(abs(axis) * random.uniform(0.6, 1.3), *_DENSITIES))
        side = int(_SIDE * density)
        target = side * (0.5 + 0.5j) + density * np.exp(1j * random.normal(0, 0.2)) * _with_surroundings(
            changed
        )
        _, positions = rasterise(
            target, origin + axis * _with_surroundings(upright), self._triangles, side, side
        )
        source: Any = example.frame
        if abs(axis) > 1.2 * density:
            source = cv2.GaussianBlur(source, (0, 0), 0.35 * abs(axis) / density)
        grey: Any = cv2.remap(source, positions[..., None].view(np.float32), None, cv2.INTER_CUBIC)  # type: ignore[call-overload]
        shape = target[: landmarks.POINT_COUNT].copy()
        if drop:
            _paint_open_mouth(grey, shape, drop * density, random)
        return example._replace(frame=grey[:, :, None], shape=shape)

    def _turned(self, shape: Shape, yaw: float, pitch: float) -> Shape:
        # The photo's own yaw has already traded some of each point's width for depth.
        lean = np.clip(np.polyfit(self._depth, (shape - as_complex(self._model.mean)).real, 1)[0], -0.7, 0.7)
        depth = self._depth * np.sqrt(1 - lean**2) - as_complex(self._model.mean).real * lean
        return (
            shape.real * np.cos(yaw)
            + depth * np.sin(yaw)
            + 1j * (shape.imag * np.cos(pitch) + depth * np.sin(pitch))
        )


def _with_surroundings(shape: Shape) -> NDArray[np.complex128]:
    return np.concatenate([with_ring(shape, _RING), _CORNERS])


def _move_lids(shape: Shape, random: np.random.Generator) -> None:
    """Blink or wink, or now and then stare."""
    closure = random.choice(
        [random.uniform(0.85, 0.97), random.uniform(0.3, 0.9), random.uniform(-0.7, 0)], p=[0.45, 0.25, 0.3]
    )
    for upper, lower, brow in _EYES if random.random() < 0.55 else [_EYES[random.integers(2)]]:
        gap, lower_share = (shape[lower] - shape[upper]) * closure, random.uniform(0, 0.35)
        shape[upper] += gap * (1 - lower_share)
        shape[lower] -= gap * lower_share
        shape[brow] += gap.mean() * random.uniform(0, 0.6)


def _move_lips_and_brows(shape: Shape, drop: float, random: np.random.Generator) -> None:
    mouth = shape[landmarks.OUTER_LIPS[0] :]
    mouth += (mouth - mouth.mean()).real * random.normal(-0.04 - 0.3 * drop, 0.12) + random.normal(0, 0.035)
    shape[_BROWS] -= 1j * random.uniform(-0.04, 0.1)


def _paint_open_mouth(
    grey: NDArray[np.uint8], shape: Shape, drop: float, random: np.random.Generator
) -> None:
    """Fill the gap that a dropped jaw opens, where the warp has only stretched the lips or the teeth."""
    upper, lower = shape[landmarks.UPPER_INNER_LIP], shape[landmarks.LOWER_INNER_LIP]
    skin = float(np.median(cv2.getRectSubPix(grey, (9, 9), (shape[29].real, shape[29].imag))))
    painted = grey.copy()

    def fill(
        image: NDArray[np.uint8], top: float, bottom: float, value: float, corners: bool = False
    ) -> None:
        above, below = upper + (lower - upper) * top, upper + (lower - upper) * bottom
        widen = (shape[64] - shape[60]) * 0.15
        left, right = (
            (shape[60], shape[64])
            if corners
            else ((above[0] + below[0]) / 2 - widen, (above[2] + below[2]) / 2 + widen)
        )
        outline = as_points(np.r_[left, above, right, below[::-1]])
        cv2.fillPoly(image, [np.round(outline * 16).astype(np.int32)], (min(value, 255),), cv2.LINE_AA, 4)

    gap = abs(lower[1] - upper[1]) + 1e-6
    tooth = min(0.07 * abs(shape[45] - shape[36]) / gap, 0.45)
    shown = (1 - min(drop / gap, 1)) * 0.8  # What the photo showed between the lips stays, as upper teeth.
    fill(painted, shown, 1, skin * random.uniform(0.05, 0.35), corners=True)
    if random.random() < 0.7:  # A tongue.
        fill(
            painted,
            max(random.uniform(0.15, 0.8), shown + 0.1),
            random.uniform(0.85, 1),
            skin * random.uniform(0.3, 1.1),
        )
    if shown < tooth / 2 and random.random() < 0.6:
        fill(painted, 0.02, tooth * random.uniform(0.5, 1.2), skin * random.uniform(0.7, 1.3))
    if random.random() < 0.5:
        fill(painted, 1 - tooth * random.uniform(0.4, 0.9), 0.97, skin * random.uniform(0.6, 1.2))
    change = painted.astype(np.float32) - grey
    grey[:] = np.clip(grey + cv2.GaussianBlur(change, (0, 0), 0.012 * abs(shape[45] - shape[36])), 0, 255)
