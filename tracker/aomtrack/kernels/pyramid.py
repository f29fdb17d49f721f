"""A grey pyramid of part of a frame, and sampling from it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined, shared
from aomtrack.kernels.lanes import LANES, clamp, to_floats, to_integers, where_equal
from aomtrack.kernels.memory import gather_pairs, load, on_stack, store

Floats = NDArray[np.float32]

LEVELS = 6
FINEST_STRIDE = 0.8  # Samples are 0.8 to 1.6 pixels apart on the level that serves them.
_BATCH = 16 * LANES  # Points that are located before any of them is read.


class CropPyramid(NamedTuple):
    """A region of a frame in grey, with each level half the size of the last."""

    pixels: NDArray[np.uint16]
    """Each pixel with the one below it in its high byte, so that one load has all four bilinear taps."""
    levels: NDArray[np.int32]
    """(LEVELS, 3): where each level starts in `pixels`, its width and its height."""
    corner: complex
    """The region's top left edge, in the frame's coordinates."""
    step: int
    """Frame pixels to a pixel of level 0."""


class PyramidLevel(NamedTuple):
    """One level of a crop, as `sample` needs it. Frame point z is at (z - origin) * scale."""

    first: int
    width: int
    height: int
    origin: complex
    scale: float


@inlined
def level_for(crop: CropPyramid, spacing: float) -> PyramidLevel:
    """The level to sample when neighbouring samples are `spacing` frame pixels apart."""
    level, step = 0, float(crop.step)
    while level < LEVELS - 1 and spacing >= 2 * FINEST_STRIDE * step:
        level, step = level + 1, 2 * step
    table = crop.levels
    return PyramidLevel(
        table[level, 0], table[level, 1], table[level, 2], crop.corner + step * (0.5 + 0.5j), 1 / step
    )


@shared
def sample(
    pixels: NDArray[np.uint16], level: PyramidLevel, xs: Floats, ys: Floats, count: int, out: Floats
) -> None:
    """Bilinear samples at `count` points in the level's coordinates, in whole vectors; NaN outside it."""
    indices = on_stack(_BATCH, np.int32)
    acrosses, downs = on_stack(_BATCH, np.float32), on_stack(_BATCH, np.float32)
    right_edge, bottom_edge = max(level.width - 1, 0), max(level.height - 1, 0)
    for first in range(0, count, _BATCH):
        size = min(_BATCH, count - first)
        for at in range(0, size, LANES):
            x, y = load(xs, first + at), load(ys, first + at)
            inner_x, inner_y = clamp(x, 0, right_edge), clamp(y, 0, bottom_edge)
            column, row = to_integers(inner_x), to_integers(inner_y)
            store(indices, at, row * level.width + column + level.first)
            store(acrosses, at, where_equal(x, inner_x, x - to_floats(column), math.nan))
            store(downs, at, where_equal(y, inner_y, y - to_floats(row), math.nan))
        for at in range(0, size, LANES):
            taps, down = gather_pairs(pixels, indices, at), load(downs, at)
            top_left, top_right = to_floats(taps & 255), to_floats((taps >> 16) & 255)
            left = top_left + (to_floats((taps >> 8) & 255) - top_left) * down
            right = top_right + (to_floats(taps >> 24) - top_right) * down
            store(out, first + at, left + (right - left) * load(acrosses, at))
