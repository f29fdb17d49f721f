"""Ensembles with exact truth: one labelled photo that turns, talks and moves by known warps."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.mesh import rasterise
from aomtrack.landmarks import Points, as_complex, as_points, eye_span
from aomtrack.model.reference import with_ring
from aomtrack.model.shape import SIMILARITY_MODES, ShapeModel
from aomtrack.sources.base import Image
from aomtrack.training.shapes import triangulate
from aomtrack_bench.footage.occluders import hand
from aomtrack_bench.footage.scene import FRAME_SIZE, Placement, Scene, Sprite
from aomtrack_bench.runs import Shot

_MODES = 6  # The leading non-rigid modes: mostly yaw, pitch and the mouth.
_REACH = 0.6  # In their standard deviations.
_CYCLES = (1.0, 3.0)  # Of each wave, over the whole sequence.


def perform(
    face: Sprite, shape: ShapeModel, frames: int, seed: int, *, waving: bool = False
) -> Iterator[Shot]:
    """The same seed gives the same performance, in however many frames. `waving` adds a passing hand."""
    random, scene, passing = np.random.default_rng(seed), Scene(seed), hand(face)
    cycles, phases = random.uniform(*_CYCLES, _MODES + 5), random.random(_MODES + 5)
    modes = slice(SIMILARITY_MODES, SIMILARITY_MODES + _MODES)
    moves = _REACH * shape.deviations[modes, None] * as_complex(shape.basis[modes])
    for time in np.arange(frames) / frames:
        x, y, size, roll, light, *weights = np.sin(2 * np.pi * (cycles * time + phases))
        place = Placement(FRAME_SIZE[0] / 2 + 40 * x, FRAME_SIZE[1] / 2 + 25 * y, 160 + 15 * size, 8 * roll)
        over = place._replace(x=place.x + 300 * (time - 0.5), y=place.y + 50) if waving else None
        yield scene.shoot(
            (_bent(face, shape, weights @ moves), place), (passing, over), light=0.85 + 0.15 * light
        )


def _bent(face: Sprite, shape: ShapeModel, offsets: NDArray[np.complex128]) -> Sprite:
    """The face with its points moved by `offsets`, which are in the shape model's own frame."""
    assert face.points is not None
    before = as_complex(face.points)
    after = before + shape.placement(before)[1] * offsets
    image = warped(face.image, with_ring(before, 1.5), with_ring(after, 1.5))
    return face._replace(image=image, points=as_points(after))


def warped(
    image: Image, before: NDArray[np.complex128], after: NDArray[np.complex128], *, one_mesh: bool = False
) -> Image:
    """The picture follows these points. With `one_mesh` its triangles are always those of `before`."""
    height, width = image.shape[:2]
    corners = np.array([-1 - 1j, 2 - 1j, 2 + 2j, -1 + 2j]) * max(height, width)
    source, target = np.r_[before, corners], np.r_[after, corners]
    positions = rasterise(target, source, triangulate(source if one_mesh else target), height, width)[1]
    across, down = positions.real.clip(0, width - 1), positions.imag.clip(0, height - 1)
    return np.asarray(cv2.remap(image, across, down, cv2.INTER_CUBIC), np.uint8)


def wobble(points: Points, truth: Points, shape: ShapeModel) -> float:
    """Frame-to-frame error: the change in each point's error, in the face's frame, in % of the eye span."""
    true = as_complex(truth)
    axes = shape.placement(true)[1]
    changes = abs(np.diff((as_complex(points) - true) / axes, axis=0))
    return float(100 * np.nanmean(changes) / eye_span(shape.mean))
