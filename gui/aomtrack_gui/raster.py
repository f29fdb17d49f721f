"""Kernels for what is painted on every frame: the picture, and the marks on its faces.

Qt takes several times as long over each. Importing this loads Numba, and compiles them the first time.
"""

import math

import numpy as np
from numba import types
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined, kernel_for

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, within the canvas. The last two are just outside the box."""

uint16, uint32, uint64 = types.uint16, types.uint32, types.uint64
"""Numba widens integers to 64 bits unless they are cast, and fewer then fit in a vector."""
_CANVAS = uint32[:, ::1]
_BOX, _PAIR = types.UniTuple(types.int64, 4), types.UniTuple(types.float64, 2)


def _read_only(element: types.Type, dimensions: int) -> types.Array:
    return types.Array(element, dimensions, "C", readonly=True)


@inlined
def _mix(first: int, second: int, share: int) -> np.uint32:
    """Two pixels, with `share` 256ths of the second. Red and blue share one multiplication."""
    rest = uint32(256 - share)
    outer = uint32(uint32(first & 0xFF00FF) * rest + uint32(second & 0xFF00FF) * share)
    green = uint32(uint32(first & 0xFF00) * rest + uint32(second & 0xFF00) * share)
    return uint32(((outer & 0xFF00FF00) | (green & 0xFF0000)) >> 8 | 0xFF000000)


@inlined
def _within(value: float, low: int, high: int) -> int:
    """NaN becomes `low`."""
    return int(min(value, high)) if value > low else low


@inlined
def _source_place(pixel: int, scale: float, shift: float, length: int) -> tuple[int, int]:
    """The source's pixel before this one's centre, and 256ths of the way to the next."""
    place = _within(256 * ((pixel + 0.5 - shift) / scale - 0.5), 0, 256 * (length - 1))
    return place >> 8, place & 255


@kernel_for(_CANVAS, _BOX, _read_only(types.uint8, 3), _PAIR, _PAIR)
def scale_picture(
    canvas: NDArray[np.uint32],
    box: Box,
    bgr: NDArray[np.uint8],
    scale: tuple[float, float],
    shift: tuple[float, float],
) -> None:
    """Fill `box` bilinearly. (x, y) in `bgr` lands on (x, y)·scale + shift, so a negative scale mirrors."""
    (left, top, right, bottom), (height, width, _) = box, bgr.shape
    count, rows = right - left, bgr.reshape(height, 3 * width)
    starts, shares, pairs = np.empty(count, np.uint32), np.empty(count, np.uint32), np.empty(count, np.uint64)
    for x in range(count):
        before, shares[x] = _source_place(left + x, scale[0], shift[0], width)
        starts[x] = 3 * before
    words = np.zeros(3 * width // 8 + 2, np.uint64)
    # One row of the source, and a view of it in which one load has a pixel and the next.
    row, pair_at = words.view(np.uint8), as_strided(words, (3 * width,), (1,))
    for y in range(top, bottom):
        before, share = _source_place(y, scale[1], shift[1], height)
        upper, lower, out = rows[before], rows[min(before + 1, height - 1)], canvas[y, left:right]
        for at in range(3 * width):
            row[at] = uint16(uint16(256 - share) * upper[at] + uint16(share) * lower[at] + 128) >> 8
        for x in range(count):  # Apart from the next loop, which can then be vectorised.
            pairs[x] = pair_at[starts[x]]
        for x in range(count):
            out[x] = _mix(uint32(pairs[x]), uint32(pairs[x] >> uint64(24)), shares[x])


@kernel_for(
    _CANVAS,
    types.uint8[:, ::1],
    _BOX,
    _read_only(types.float64, 2),
    _read_only(types.int64, 2),
    _read_only(types.float64, 1),
    types.float64,
    types.float64,
    types.int64,
)
def stroke(
    canvas: NDArray[np.uint32],
    coverage: NDArray[np.uint8],
    box: Box,
    points: NDArray[np.float64],
    pairs: NDArray[np.int64],
    opacities: NDArray[np.float64],
    zoom: float,
    width: float,
    argb: int,
) -> None:
    """Smooth, round-ended lines between (m, 2) `pairs` of the (n, 2) `points`, which are times `zoom`.

    A line is as opaque as its fainter end. `coverage` is zero before and after. In between it has each
    pixel's greatest cover, so that no joint is painted twice.
    """
    left, top, right, bottom = box
    reach = width / 2 + 0.5
    for painting in (False, True):
        for line in range(len(pairs)):
            first, second = pairs[line, 0], pairs[line, 1]
            x0, y0 = zoom * points[first, 0] - 0.5, zoom * points[first, 1] - 0.5
            dx, dy = zoom * points[second, 0] - 0.5 - x0, zoom * points[second, 1] - 0.5 - y0
            opacity = min(opacities[first], opacities[second]) * (argb >> 24)
            per_length, per_height = 1 / (dx * dx + dy * dy + 1e-9), 1 / (dy if abs(dy) > 1e-9 else 1e-9)
            high, low = y0 + min(dy, 0) - reach, y0 + max(dy, 0) + reach
            for y in range(_within(high + 1, top, bottom), _within(low + 1, top, bottom)):
                # The part of the line that is within reach of this row.
                a = dx * min(max((y - y0 - reach) * per_height, 0), 1)
                b = dx * min(max((y - y0 + reach) * per_height, 0), 1)
                start, end = x0 + min(a, b) - reach, x0 + max(a, b) + reach
                for x in range(_within(start + 1, left, right), _within(end + 1, left, right)):
                    cover = uint32(coverage[y, x])
                    if not painting:
                        along = min(max(((x - x0) * dx + (y - y0) * dy) * per_length, 0.0), 1.0)
                        distance = math.sqrt((x - x0 - along * dx) ** 2 + (y - y0 - along * dy) ** 2)
                        coverage[y, x] = _within(opacity * min(reach - distance, 1.0), cover, 255)
                    elif cover:
                        canvas[y, x] = _mix(canvas[y, x], argb, uint32(cover + (cover >> 7)))
                        coverage[y, x] = 0
