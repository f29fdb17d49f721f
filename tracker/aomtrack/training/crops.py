"""Small crops for the detector to learn from, with what it should say in each cell."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.convolution import resample
from aomtrack.kernels.reading import read_box
from aomtrack.model.layout import DETECTOR_RANGE, DETECTOR_RESOLUTION, DETECTOR_STRIDE
from aomtrack.model.shape import ShapeModel
from aomtrack.training.examples import Example, Image

Floats = NDArray[np.float32]

SIDE = 56
_MIDDLE = (SIDE - 1) * (0.5 + 0.5j)
_PIXELS = (np.arange(SIDE) + 1j * np.arange(SIDE)[:, None]).astype(np.complex64)
_CELLS = _PIXELS[::DETECTOR_STRIDE, ::DETECTOR_STRIDE] + (DETECTOR_STRIDE - 1) * (0.5 + 0.5j)
_FACES, _FACE_PARTS = 0.66, 0.08  # Shares of the crops. The rest show only scenes.
_ANY_ROLL = 0.45
_POSITIVE, _IGNORED = 0.62, 1.2  # A cell's distance from the face's centre, in rms.
_STRANGERS = 1.9  # From here out a photo may show someone else, whom nobody labelled.


class Crops(NamedTuple):
    images: Floats
    """(n, SIDE, SIDE)"""
    positive: Floats
    """(n, cells, cells): 1 where a face should be reported."""
    negative: Floats
    targets: Floats
    """(n, cells, cells, outputs - 1): all that the detector gives but its logit."""


def make_crops(
    model: ShapeModel,
    copies: Sequence[Example],
    scenes: Sequence[Image],
    count: int,
    random: np.random.Generator,
) -> Crops:
    """Faces, parts of much larger faces and parts of scenes, pasted on other scenes."""
    luck, chosen = random.random(count), [copies[index] for index in random.integers(len(copies), size=count)]
    is_face, is_part = luck < _FACES, luck > 1 - _FACE_PARTS
    origins, axes = (part[:, 0] for part in model.placement(np.array([copy.shape for copy in chosen])))
    log_sizes = np.where(
        is_part, random.uniform(0.9, 1.9, count), random.uniform(-1, 1, count) * math.log(DETECTOR_RANGE)
    )
    resolutions = DETECTOR_RESOLUTION * np.exp(log_sizes)
    rolls = np.where(random.random(count) < _ANY_ROLL, random.uniform(-np.pi, np.pi, count), 0.0)
    steps = abs(axes) / resolutions * np.exp(-1j * rolls)
    scatter = random.triangular(-1, 0, 1, (count, 2)) @ (1, 1j)
    centres = _MIDDLE + scatter * np.where(is_part, 1.6 * resolutions, 0.42 * SIDE)
    front = np.array(
        [
            _view(copy.frame, origin - step * centre, step, random) if shown else _scene_view(scenes, random)
            for copy, origin, step, centre, shown in zip(
                chosen, origins, steps, centres, is_face | is_part, strict=True
            )
        ]
    )
    back = np.array([_scene_view(scenes, random) for _ in range(count)])

    def each(values: NDArray[Any]) -> NDArray[Any]:
        return values.astype(np.complex64 if np.iscomplexobj(values) else np.float32)[:, None, None]

    reach = np.where(random.random(count) < 0.5, random.uniform(1.9, 2.7, count), 99)
    opacity = ((each(reach) - abs(_PIXELS - each(centres)) / each(resolutions)) * 3).clip(0, 1)
    pasted = np.where(np.isnan(front), back, np.where(np.isnan(back), front, back + (front - back) * opacity))
    images = np.where(each(random.random(count) < 0.25) > 0, front, pasted)
    images += random.standard_normal(images.shape, np.float32) * each(0.07 * random.random(count) ** 3)

    offsets = each(centres) - _CELLS
    distances, face = abs(offsets) / each(resolutions), each(is_face) > 0
    positive = face & ((distances < _POSITIVE) | (abs(offsets) < 0.71 * DETECTOR_STRIDE))
    on_photo = np.isfinite(front[:, 4::DETECTOR_STRIDE, 4::DETECTOR_STRIDE]) & (distances < each(reach))
    negative = ~face | ((distances > _IGNORED) & ~positive & ~(on_photo & (distances > _STRANGERS)))
    turns, yaws = axes / steps / resolutions, np.array([copy.yaw for copy in chosen])
    columns = [
        offsets.real / DETECTOR_STRIDE,
        offsets.imag / DETECTOR_STRIDE,
        *map(each, (log_sizes, turns.real, turns.imag, yaws)),
    ]
    targets = np.stack(np.broadcast_arrays(*columns), axis=-1)
    return Crops(images, positive.astype(np.float32), negative.astype(np.float32), targets.astype(np.float32))


def _scene_view(scenes: Sequence[Image], random: np.random.Generator) -> Floats:
    scene, (x, y, zoom, turn, kind) = scenes[int(random.integers(len(scenes)))], random.random(5).tolist()
    angle = 2 * math.pi * (turn if kind < 0.35 else round(4 * turn) / 4 * (kind < 0.55))
    step = 0.8 * 9**zoom * complex(math.cos(angle), math.sin(angle))
    centre = complex((0.1 + 0.8 * x) * scene.shape[1], (0.1 + 0.8 * y) * scene.shape[0])
    return _view(scene, centre - step * _MIDDLE, step, random)


def _view(frame: Image, corner: complex, step: complex, random: np.random.Generator) -> Floats:
    """Half of the views are read as coarsely as a search reads a frame, which aliases."""
    middle, reach = corner + step * _MIDDLE, 0.75 * SIDE * abs(step)
    coarseness = max(int(abs(step) * random.uniform(0.3, 1.1)), 1)
    box = middle.real - reach, middle.imag - reach, middle.real + reach, middle.imag + reach
    return resample(read_box(frame, *box, coarseness), complex(corner), complex(step), SIDE, SIDE)
