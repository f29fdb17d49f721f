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
def _mean_row(
    upper: NDArray[np.uint8], lower: NDArray[np.uint8], ahead: int, mean: NDArray[np.uint8]
) -> None:
    """The packed mean of two (width, channels) rows. Rows that will be needed soon are `ahead` bytes on."""
    width, channels = upper.shape
    size = width * channels
    if size >= _WIDE and upper.strides[0] == channels and (channels == 1 or upper.strides[1] == 1):
        for first in range(0, size, _WIDE):
            at = min(first, size - _WIDE)  # The last vector overlaps its neighbour, to stay in the row.
            prefetch(address_of(upper) + ahead + at)
            prefetch(address_of(lower) + ahead + at)
            store(
                mean,
                at,
                (load_wide(as_flat(upper), at, _WIDE) + load_wide(as_flat(lower), at, _WIDE) + 1) >> 1,
            )
        return
    for channel in range(channels):
        for x in range(width):
            mean[np.uintp(x * channels + channel)] = (upper[x, channel] + lower[x, channel] + 1) >> 1


@inlined
def _grey(source: NDArray[np.uint8], channels: int, x: int) -> Lanes:
    if channels == 1:
        return load(source, x)
    pixels = load_pixels(source, 3 * x, 3) if channels == 3 else load_pixels(source, 4 * x, 4)
    # One product weighs blue by 29 and red by 77, and leaves their sum in its upper half.
    blue_and_red = ((pixels & 0xFF00FF) * (29 << 16 | 77)) >> 16
    return (blue_and_red + ((pixels >> 8) & 255) * 150 + 128) >> 8


@inlined
def _grey_row(source: NDArray[np.uint8], channels: int, count: int, out: NDArray[np.uint16]) -> None:
    for x in range(0, count, LANES):
        store(out, x, _grey(source, channels, x))


@inlined
def _shrink_row(row: NDArray[np.uint16], step: int, width: int, grey: NDArray[np.uint8]) -> None:
    """Each block's grey level, from the four columns at its middle. A block of three has its middle twice."""
    if step == 1:
        for x in range(0, width, _WIDE):
            store(grey, x, load_wide(row, x, _WIDE))
        return
    middles, apart = on_stack(LANES, np.int32), min(step - 2, 2)
    store(middles, 0, to_integers(lane_numbers()) * step + (step - apart) // 2 - 1)
    for x in range(0, width * step if apart else 0, _WIDE):
        store(row, x, (load_wide(row, x, _WIDE) + load_wide(row, x + apart, _WIDE) + 1) >> 1)
    for x in range(0, width, LANES):
        pairs = load_pairs(row, 2 * x) if step == 2 else gather_pairs(row[x * step :], middles, 0)
        store(grey, x, ((pairs & 0xFFFF) + (pairs >> 16)) >> 1)  # Down, since the rows were rounded up.


@shared
def _read_blocks(
    region: NDArray[np.uint8],
    step: int,
    rows: tuple[int, int],
    mean: NDArray[np.uint8],
    grey_row: NDArray[np.uint16],
    grey: NDArray[np.uint8],
) -> None:
    """Fill `grey` from these two `rows` of each block, which may be the same."""
    height, count, channels = region.shape
    ahead, width = max(_ROWS_AHEAD, 4 * step) // step * step * region.strides[0], count // step
    for y in range(rows[0], height, step):  # So that the addresses of all pages are looked up at once.
        prefetch(address_of(region) + y * region.strides[0])
    for y in range(height // step):
        _mean_row(region[y * step + rows[0]], region[y * step + rows[1]], ahead, mean)
        # A constant in each call gives each kind of frame a loop of its own.
        if channels == 3:
            _grey_row(mean, 3, count, grey_row)
        elif channels == 4:
            _grey_row(mean, 4, count, grey_row)
        else:
            _grey_row(mean, 1, count, grey_row)
        _shrink_row(grey_row, step, width, grey[y * width :])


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

    A block gives the mean of two rows at most, so large faces cost little more than small ones.
    """
    (column, width), (row, height) = (
        _blocks(left, right, step, frame.shape[1]),
        _blocks(top, bottom, step, frame.shape[0]),
    )
    rows = (step // 4, step - 1 - step // 4) if step < _ONE_ROW_FROM else (step // 2, step // 2)
    pixels, levels = np.empty(width * height * 4 // 3 + _SLACK, np.uint16), np.zeros((LEVELS, 3), np.int32)
    grey = np.empty(width * (height + 1) + _SLACK, np.uint8)
    grey_row = np.empty((width + _SLACK) * step, np.uint16)
    mean = np.empty((width * step + LANES) * frame.shape[2], np.uint8)
    region = frame[row * step : (row + height) * step, column * step : (column + width) * step]
    _read_blocks(region, step, rows, mean, grey_row, grey)
    _build_levels(grey, width, height, pixels, levels)
    off_centre = step % 2 / 2 if step > 3 else 0.0
    corner = complex(column * step - 0.5 - off_centre, row * step + (rows[0] + rows[1] - step) / 2)
    return CropPyramid(pixels, levels, corner, step)


@kernel
def face_box(
    shape: Shape, resolution: float, finest: float, margin: float
) -> tuple[float, float, float, float, int]:
    """`read_box`'s arguments for `margin` rms round a shape.

    Pixels are skipped only while that leaves `resolution` of them per rms. A step of two skips none, and
    needs to leave only the `finest` that will be sampled.
    """
    left, top, right, bottom, _, radius = extent(shape)
    if not np.isfinite(radius):
        return 0.0, 0.0, -2.0, -2.0, 1
    room, least = margin * radius, 2 if radius >= 2 * finest else 1
    return (
        left - room,
        top - room,
        right + room,
        bottom + room,
        int(min(max(radius / resolution, least), _LONGEST_STEP)),
    )
