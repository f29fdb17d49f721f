"""Reading part of a frame into a grey pyramid, and sampling from it."""

import math
from typing import NamedTuple

import numpy as np
from numba import carray, types
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined, kernel_for, view
from aomtrack.kernels.lanes import (
    Lanes,
    clamp,
    data_pointer,
    gather_pairs,
    to_floats,
    to_integers,
    where_equal,
)

LEVELS = 6
_FINEST_STRIDE = 0.8  # Samples are 0.8 to 1.6 pixels apart on the level that serves them.

# Every frame converts to this one type, so a strided or read-only view compiles nothing new.
FRAME_TYPE = types.Array(types.uint8, 3, "A", readonly=True)


class Window(NamedTuple):
    """A region of a frame in grey, with each level half the size of the last."""

    pixels: NDArray[np.uint16]
    """Each pixel with the one below it in its high byte, so that one load has all four bilinear taps."""
    levels: NDArray[np.int32]
    """(LEVELS, 3): where each level starts in `pixels`, its width and its height."""
    corner: complex
    """The region's top left edge, in the frame's coordinates."""
    step: int
    """Frame pixels to a pixel of level 0."""


class Level(NamedTuple):
    """One level of a window, as `sample` needs it. Frame point z is at (z - origin) * scale."""

    first: int
    width: int
    height: int
    origin: complex
    scale: float


@inlined
def _grey_row(source: NDArray[np.uint8], channels: int, grey: NDArray[np.uint8]) -> None:
    # Each branch has a constant stride, which lets LLVM vectorise it.
    if channels == 3:
        for x in range(len(grey)):
            grey[x] = _luma(source[3 * x], source[3 * x + 1], source[3 * x + 2])
    elif channels == 4:
        for x in range(len(grey)):
            grey[x] = _luma(source[4 * x], source[4 * x + 1], source[4 * x + 2])
    else:
        for x in range(len(grey)):
            grey[x] = source[x]


@inlined
def _luma(blue: int, green: int, red: int) -> np.uint16:
    return np.uint16(29 * blue + 150 * green + 77 * red + 128) >> 8


@view
def _contiguous(row: NDArray[np.uint8], spare: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The bytes of a (width, channels) row, in place if they lie in order and otherwise copied to `spare`."""
    width, channels = row.shape
    if row.strides[0] == channels and (channels == 1 or row.strides[1] == 1):
        return carray(data_pointer(row), row.size)
    for channel in range(channels):
        for x in range(width):
            spare[np.uintp(x * channels + channel)] = row[x, channel]
    return spare


@inlined
def _average_four_taps(rows: NDArray[np.uint8], step: int, grey: NDArray[np.uint8]) -> None:
    upper, lower = rows[0], rows[1]
    if step == 2:
        for x in range(len(grey)):
            grey[x] = (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1] + 2) >> 2
    else:
        for x in range(len(grey)):
            left, right = np.uintp(x * step + step // 4), np.uintp((x + 1) * step - 1 - step // 4)
            grey[x] = (upper[left] + upper[right] + lower[left] + lower[right] + 2) >> 2


@inlined
def _halve_row(pairs: NDArray[np.uint16], grey: NDArray[np.uint8]) -> None:
    for x in range(len(grey)):
        left, right = pairs[2 * x], pairs[2 * x + 1]
        grey[x] = ((left & 255) + (left >> 8) + (right & 255) + (right >> 8) + 2) >> 2


@inlined
def _pair_rows(grey: NDArray[np.uint8], width: int, pairs: NDArray[np.uint16]) -> None:
    below = grey[width:]
    for index in range(len(pairs)):
        pairs[index] = grey[index] | (below[index] << 8)


@kernel_for(FRAME_TYPE, *[types.intp] * 5)
def read_region(
    frame: NDArray[np.uint8], left: int, top: int, width: int, height: int, step: int
) -> tuple[NDArray[np.uint16], NDArray[np.int32]]:
    """The pixels and levels of a `Window`, `width` by `height` blocks of `step` pixels, inside `frame`.

    A block gives the mean of four of its pixels, so a large face costs little more than a small one.
    """
    channels = frame.shape[2]
    pixels = np.empty(width * height * 4 // 3 + 2, np.uint16)
    levels = np.zeros((LEVELS, 3), np.int32)
    grey = np.empty(width * (height + 1), np.uint8)
    rows = np.empty((2, width * step), np.uint8)
    packed = np.empty(width * step * channels, np.uint8)
    for y in range(height):
        target = grey[y * width : (y + 1) * width]
        for tap in range(min(step, 2)):
            row = frame[
                top + y * step + (step - 1 - step // 4 if tap else step // 4), left : left + width * step
            ]
            _grey_row(_contiguous(row, packed), channels, target if step == 1 else rows[tap])
        if step > 1:
            _average_four_taps(rows, step, target)
    first = 0
    for level in range(LEVELS):
        size = width * height
        if size == 0:
            break
        levels[level, 0], levels[level, 1], levels[level, 2] = first, width, height
        pairs = pixels[first : first + size]
        grey[size : size + width] = 0
        _pair_rows(grey, width, pairs)
        for y in range(height // 2):
            _halve_row(pairs[2 * y * width :], grey[y * (width // 2) : (y + 1) * (width // 2)])
        first, width, height = first + size, width // 2, height // 2
    pixels[first:] = 0
    return pixels, levels


@inlined
def level_for(window: Window, spacing: float) -> Level:
    """The level to sample when neighbouring samples are `spacing` frame pixels apart."""
    level, step = 0, float(window.step)
    while level < LEVELS - 1 and spacing >= 2 * _FINEST_STRIDE * step:
        level, step = level + 1, 2 * step
    table = window.levels
    return Level(
        table[level, 0], table[level, 1], table[level, 2], window.corner + step * (0.5 + 0.5j), 1 / step
    )


@inlined
def sample(pixels: NDArray[np.uint16], level: Level, x: Lanes, y: Lanes) -> Lanes:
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
