"""A grey pyramid of part of a frame, and sampling from it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined
from aomtrack.kernels.lanes import (
    Lanes,
    clamp,
    gather_pairs,
    to_floats,
    to_integers,
    where_equal,
)

LEVELS = 6
_FINEST_STRIDE = 0.8  # Samples are 0.8 to 1.6 pixels apart on the level that serves them.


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
    while level < LEVELS - 1 and spacing >= 2 * _FINEST_STRIDE * step:
        level, step = level + 1, 2 * step
    table = crop.levels
    return PyramidLevel(
        table[level, 0], table[level, 1], table[level, 2], crop.corner + step * (0.5 + 0.5j), 1 / step
    )


@inlined
def sample(pixels: NDArray[np.uint16], level: PyramidLevel, x: Lanes, y: Lanes) -> Lanes:
    """Bilinear samples at sixteen points in the level's coordinates; NaN outside it."""
    inner_x, inner_y = clamp(x, 0, max(level.width - 1, 0)), clamp(y, 0, max(level.height - 1, 0))
    column, row = to_integers(inner_x), to_integers(inner_y)
    taps = gather_pairs(pixels, row * level.width + column + level.first)
    across, down = x - to_floats(column), y - to_floats(row)
    top_left, top_right = to_floats(taps & 255), to_floats((taps >> 16) & 255)
    left = top_left + (to_floats((taps >> 8) & 255) - top_left) * down
    right = top_right + (to_floats(taps >> 24) - top_right) * down
    value = left + (right - left) * across
    return where_equal(x, inner_x, where_equal(y, inner_y, value, math.nan), math.nan)
