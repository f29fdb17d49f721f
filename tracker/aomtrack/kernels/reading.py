"""Reading part of a frame into a crop, touching as little of the frame as will do."""

import numpy as np
from numba import types
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined, kernel, kernel_for, shared
from aomtrack.kernels.lanes import LANES, Lanes, lane_numbers, to_integers
from aomtrack.kernels.memory import (
    address_of,
    as_flat,
    gather_pairs,
    load,
    load_pairs,
    load_pixels,
    load_wide,
    on_stack,
    prefetch,
    store,
)
from aomtrack.kernels.pyramid import LEVELS, CropPyramid
from aomtrack.kernels.shapes import Shape, extent

# Every frame converts to this one type, so a strided or read-only view compiles nothing new.
FRAME = types.Array(types.uint8, 3, "A", readonly=True)
_ONE_ROW_FROM = 5  # From this step on, waiting for memory is the whole cost, so a block gives one row.
_ROWS_AHEAD = 10  # At least, of those that are prefetched.
_GRID = 4  # Crops start on a grid, so that a still face gets the same half-size pixels in every frame.
_LONGEST_STEP = 1 << 14
_WIDE = 4 * LANES  # Bytes that fill a vector.
_SLACK = _WIDE  # Whole vectors are read and written past the end of a row.


@inlined
def _pack(row: NDArray[np.uint8], packed: NDArray[np.uint8]) -> None:
    width, channels = row.shape
    for channel in range(channels):
        for x in range(width):
            packed[np.uintp(x * channels + channel)] = row[x, channel]


@inlined
def _grey(source: NDArray[np.uint8], channels: int, x: int) -> Lanes:
    if channels == 1:
        return load(source, x)
    pixels = load_pixels(source, 3 * x, 3) if channels == 3 else load_pixels(source, 4 * x, 4)
    # One product weighs blue by 29 and red by 77, and leaves their sum in its upper half.
    blue_and_red = ((pixels & 0xFF00FF) * (29 << 16 | 77)) >> 16
    return (blue_and_red + ((pixels >> 8) & 255) * 150 + 128) >> 8


@inlined
def _add_row(
    source: NDArray[np.uint8],
    channels: int,
    count: int,
    ahead: int,
    above: NDArray[np.uint16],
    out: NDArray[np.uint16],
) -> None:
    """out = above + a row's grey levels. A row that will be needed soon is `ahead` bytes on."""
    for first in range(0, count, LANES):
        x = max(min(first, count - LANES), 0)  # The last vector overlaps its neighbour, to stay in the row.
        prefetch(address_of(source) + ahead + x * channels)
        store(out, x, load(above, x) + _grey(source, channels, x))


@inlined
def _shrink_row(sums: NDArray[np.uint16], step: int, shift: int, width: int, grey: NDArray[np.uint8]) -> None:
    """Each block's grey level, from the two columns at its middle."""
    if step == 1:
        for x in range(0, width, _WIDE):
            store(grey, x, load_wide(sums, x, _WIDE))
        return
    middles = on_stack(LANES, np.int32)
    store(middles, 0, to_integers(lane_numbers()) * step + (step // 2 - 1))
    for x in range(0, width, LANES):
        pairs = load_pairs(sums, 2 * x) if step == 2 else gather_pairs(sums[x * step :], middles, 0)
        store(grey, x, ((pairs & 0xFFFF) + (pairs >> 16) + shift) >> shift)


@shared
def _read_blocks(
    region: NDArray[np.uint8],
    step: int,
    rows: NDArray[np.intp],
    sums: NDArray[np.uint16],
    packed: NDArray[np.uint8],
    grey: NDArray[np.uint8],
) -> None:
    """Fill `grey` from these `rows` of each block. sums[0] is zero, and sums[i + 1] adds row i to sums[i]."""
    height, count, channels = region.shape
    in_order = count >= LANES and region.strides[1] == channels and (channels == 1 or region.strides[2] == 1)
    ahead, width = max(_ROWS_AHEAD, 4 * step) // step * step * region.strides[0], count // step
    for y in range(height // step):
        for index in range(len(rows)):
            row = region[y * step + rows[index]]
            if not in_order:
                _pack(row, packed)
            source = as_flat(row) if in_order else packed
            # A constant in each call gives each kind of frame a loop of its own.
            if channels == 3:
                _add_row(source, 3, count, ahead, sums[index], sums[index + 1])
            elif channels == 4:
                _add_row(source, 4, count, ahead, sums[index], sums[index + 1])
            else:
                _add_row(source, 1, count, ahead, sums[index], sums[index + 1])
        _shrink_row(sums[len(rows)], step, len(rows), width, grey[y * width :])


@shared
def _build_levels(
    grey: NDArray[np.uint8], width: int, height: int, pixels: NDArray[np.uint16], levels: NDArray[np.int32]
) -> None:
    first = 0
    for level in range(LEVELS):
        size, half = width * height, width // 2
        if size == 0:
            break
        levels[level, 0], levels[level, 1], levels[level, 2] = first, width, height
        for at in range(0, size, _WIDE):
            store(pixels, first + at, load_wide(grey, at, _WIDE) + load_wide(grey, at + width, _WIDE) * 256)
        for y in range(height // 2):
            for x in range(0, half, LANES):
                taps = load_pairs(pixels, first + 2 * (y * width + x))
                columns = (taps & 0xFF00FF) + ((taps >> 8) & 0xFF00FF)
                store(grey, y * half + x, ((columns & 0xFFFF) + (columns >> 16) + 2) >> 2)
        first, width, height = first + size, half, height // 2


@inlined
def _blocks(near: float, far: float, step: int, length: int) -> tuple[int, int]:
    """The first block and the number of blocks that hold [near, far] within a frame this long."""
    count = length // step
    first = int(min(max(near / step, 0), count)) // _GRID * _GRID
    return first, max(int(min(max(far / step + 1, 0), count)) - first, 0)


@kernel_for(FRAME, *[types.float64] * 4, types.intp)
def read_box(
    frame: NDArray[np.uint8], left: float, top: float, right: float, bottom: float, step: int
) -> CropPyramid:
    """The part of a finite box that lies inside `frame`, in blocks of `step` by `step` pixels.

    A block gives the mean of four pixels at most, so large faces cost little more than small ones.
    """
    (column, width), (row, height) = (
        _blocks(left, right, step, frame.shape[1]),
        _blocks(top, bottom, step, frame.shape[0]),
    )
    rows = np.empty(2 if 1 < step < _ONE_ROW_FROM else 1, np.intp)
    rows[-1], rows[0] = step - 1 - step // 4, step // 4 if len(rows) == 2 else step // 2
    pixels, levels = np.empty(width * height * 4 // 3 + _SLACK, np.uint16), np.zeros((LEVELS, 3), np.int32)
    grey = np.empty(width * (height + 1) + _SLACK, np.uint8)
    sums = np.zeros((3, (width + _SLACK) * step), np.uint16)
    packed = np.empty((width * step + LANES) * frame.shape[2], np.uint8)
    region = frame[row * step : (row + height) * step, column * step : (column + width) * step]
    _read_blocks(region, step, rows, sums, packed, grey)
    _build_levels(grey, width, height, pixels, levels)
    off_centre = step % 2 / 2 if step > 1 else 0.0
    corner = complex(column * step - 0.5 - off_centre, row * step + (rows[0] + rows[-1] - step) / 2)
    return CropPyramid(pixels, levels, corner, step)


@kernel
def face_box(shape: Shape, resolution: float, margin: float) -> tuple[float, float, float, float, int]:
    """`read_box`'s arguments for `margin` rms round a shape, with at least `resolution` pixels per rms."""
    left, top, right, bottom, _, radius = extent(shape)
    if not np.isfinite(radius):
        return 0.0, 0.0, -2.0, -2.0, 1
    room = margin * radius
    return (
        left - room,
        top - room,
        right + room,
        bottom + room,
        int(min(max(radius / resolution, 1), _LONGEST_STEP)),
    )
