"""Orientation descriptors of small square patches, sixteen at a time with a patch in each lane."""

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined, shared
from aomtrack.kernels.lanes import LANES, Lanes, join, splat, sqrt
from aomtrack.kernels.memory import load, load_wide, on_stack, prefetch, store
from aomtrack.kernels.orientation import difference, soft_orientation
from aomtrack.kernels.pyramid import CropPyramid, Floats, level_for, sample
from aomtrack.model.layout import CELLS, CHANNELS, DESCRIPTOR_SIZE, PITCH

SIDE = CELLS * PITCH
DESCRIPTORS_SIZE = DESCRIPTOR_SIZE * LANES

_SAMPLED = SIDE + 2  # A border for the gradients.
_ROW = _SAMPLED * LANES
_SAMPLES = _SAMPLED * _ROW
_PAIR = 2 * LANES
_ORIENTATIONS = SIDE * SIDE * _PAIR
_CELL = CHANNELS * LANES
_CACHE_LINE = 64
_PARTS = 2 * _SAMPLED + 2 * SIDE  # Two for each row that is sampled, and one in each pass over a column.

Span = tuple[int, int]
"""An address, and a number of bytes."""
NOTHING = 0, 0


@inlined
def place_of(channel: int, cell: int) -> int:
    """Where the lanes of one of a descriptor's values start. Cells are numbered row by row."""
    return cell * _CELL + channel * LANES


@inlined
def _fetch(upcoming: Span, first: int, count: int) -> None:
    """Prefetch `count` of a span's _PARTS."""
    size = (upcoming[1] // (_PARTS * _CACHE_LINE) + 1) * _CACHE_LINE
    for offset in range(first * size, min((first + count) * size, upcoming[1]), _CACHE_LINE):
        prefetch(upcoming[0] + offset)


@inlined
def _orient(samples: Floats, orientations: Floats, upcoming: Span) -> None:
    """The cosine and the sine at each sample inside the border, column by column."""
    magnitudes = splat(0)
    for column in range(SIDE):
        _fetch(upcoming, 2 * _SAMPLED + column, 1)
        for row in range(SIDE):
            at, target = (row + 1) * _ROW + (column + 1) * LANES, (column * SIDE + row) * _PAIR
            across = difference(load(samples, at + LANES), load(samples, at - LANES))
            down = difference(load(samples, at + _ROW), load(samples, at - _ROW))
            store(orientations, target, across)
            store(orientations, target + LANES, down)
            if (row + column) % 2 == 0:  # A chequerboard gives the mean well enough.
                magnitudes += sqrt(across * across + down * down)
    typical = magnitudes * (2 / SIDE**2)
    for at in range(0, len(orientations), _PAIR):
        cosine, sine = soft_orientation(load(orientations, at), load(orientations, at + LANES), typical)
        store(orientations, at, cosine)
        store(orientations, at + LANES, sine)


@inlined
def _harmonics(orientations: Floats, at: int) -> Lanes:
    """The real and imaginary parts of the first four powers of an orientation, then its squared size."""
    x1, y1 = load(orientations, at), load(orientations, at + LANES)
    x2, y2 = x1 * x1 - y1 * y1, x1 * (y1 + y1)
    x3, y3 = x2 * x1 - y2 * y1, x2 * y1 + y2 * x1
    return join((x1, y1, x2, y2, x3, y3, x2 * x2 - y2 * y2, x2 * (y2 + y2), x1 * x1 + y1 * y1))


@inlined
def _add_to_cells(descriptors: Floats, cell_row: int, column: int, pooled: Lanes) -> None:
    """Share one column's sum between the cells beside it, by a tent that reaches the next cell's centre."""
    near = column // PITCH
    far, at = near + column % PITCH - 1, (cell_row * CELLS + near) * _CELL
    store(descriptors, at, load_wide(descriptors, at, _CELL) + pooled * (1 / 27 if far == near else 2 / 81))
    if far != near and 0 <= far < CELLS:
        at += (far - near) * _CELL
        store(descriptors, at, load_wide(descriptors, at, _CELL) + pooled * (1 / 81))


@shared
def describe_patches(
    crop: CropPyramid,
    centres: NDArray[np.complex128],
    axis: complex,
    descriptors: Floats,
    upcoming: Span,
) -> None:
    """Fill `descriptors`, laid out by `place_of`, for the patches at LANES `centres`.

    `axis` is the step in the frame from a sample to the next on its right: it turns and scales the patches.
    This work leaves the memory idle, so it fetches the `upcoming` weights into the cache meanwhile.
    """
    level, samples = level_for(crop, abs(axis)), on_stack(_SAMPLES, np.float32)
    xs, ys = on_stack(_ROW, np.float32), on_stack(_ROW, np.float32)
    for lane in range(LANES):
        corner = (centres[lane] - axis * (1 + 1j) * ((_SAMPLED - 1) / 2) - level.origin) * level.scale
        xs[lane], ys[lane] = corner.real, corner.imag
    left, top = load(xs, 0), load(ys, 0)
    along, aside = np.float32(axis.real * level.scale), np.float32(axis.imag * level.scale)
    for row in range(_SAMPLED):
        _fetch(upcoming, 2 * row, 2)
        x, y = left - aside * np.float32(row), top + along * np.float32(row)
        for at in range(0, _ROW, LANES):
            store(xs, at, x)
            store(ys, at, y)
            x, y = x + along, y + aside
        sample(crop.pixels, level, xs, ys, _ROW, samples[row * _ROW :])

    orientations = on_stack(_ORIENTATIONS, np.float32)
    _orient(samples, orientations, upcoming)
    for at in range(0, DESCRIPTORS_SIZE, LANES):
        store(descriptors, at, splat(0))
    for column in range(SIDE):
        _fetch(upcoming, 2 * _SAMPLED + SIDE + column, 1)
        # Down a column the same tent is summed in registers: 1, 2, 3, 2, 1.
        pooled = last = load_wide(descriptors, 0, _CELL) * 0
        for cell_row in range(CELLS):
            at = (column * SIDE + cell_row * PITCH) * _PAIR
            first = _harmonics(orientations, at)
            if cell_row:
                _add_to_cells(descriptors, cell_row - 1, column, pooled + first)
            pooled = last + first * 2 + _harmonics(orientations, at + _PAIR) * 3
            last = _harmonics(orientations, at + 2 * _PAIR)
            pooled = pooled + last * 2
        _add_to_cells(descriptors, CELLS - 1, column, pooled)
