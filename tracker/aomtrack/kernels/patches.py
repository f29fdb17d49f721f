"""Orientation descriptors of small square patches, sixteen at a time with a patch in each lane.

The gradients on one colour of a chequerboard need only the samples on the other. So one colour gives a
noisier copy of the descriptor for half of the work.
"""

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.arena import CACHE_LINE
from aomtrack.kernels.compiler import inlined, shared
from aomtrack.kernels.lanes import LANES, Lanes, join, splat
from aomtrack.kernels.memory import load, load_wide, on_stack, prefetch, store
from aomtrack.kernels.orientation import difference, inverse_root, soft_orientation
from aomtrack.kernels.pyramid import CropPyramid, Floats, PyramidLevel, level_for, sample
from aomtrack.model.layout import BOTH, CELLS, CHANNELS, DESCRIPTOR_SIZE, PITCH

SIDE = CELLS * PITCH
DESCRIPTORS_SIZE = DESCRIPTOR_SIZE * LANES
SPARSE_STRIDE = 1.3  # The samples of one colour lie further apart, so they are read from a coarser level.

_SAMPLED = SIDE + 2  # A border for the gradients.
_ROW = _SAMPLED // 2 * LANES  # Of one colour.
_TWO_ROWS = 2 * _ROW
_SAMPLES = _SAMPLED * _ROW
_PAIR = 2 * LANES
_COLUMN = SIDE // 2 * _PAIR
_GRADIENTS = SIDE * _COLUMN
_CELL = CHANNELS * LANES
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
    size = (upcoming[1] // (_PARTS * CACHE_LINE) + 1) * CACHE_LINE
    for offset in range(first * size, min((first + count) * size, upcoming[1]), CACHE_LINE):
        prefetch(upcoming[0] + offset)


@inlined
def _sample_round(
    crop: CropPyramid,
    level: PyramidLevel,
    corners: Floats,
    step: complex,
    parity: int,
    upcoming: Span,
    out: Floats,
) -> None:
    """Row by row, the samples that the gradients of this parity need."""
    xs, ys = on_stack(_TWO_ROWS, np.float32), on_stack(_TWO_ROWS, np.float32)
    along, aside = np.float32(step.real), np.float32(step.imag)
    for upper in range(0, _SAMPLED, 2):
        _fetch(upcoming, 2 * upper, 4)
        for lower in range(2):
            row, column = np.float32(upper + lower), np.float32((lower + parity + 1) % 2)
            x = load(corners, 0) + (along * column - aside * row)
            y = load(corners, LANES) + (aside * column + along * row)
            for at in range(lower * _ROW, (lower + 1) * _ROW, LANES):
                store(xs, at, x)
                store(ys, at, y)
                x, y = x + (along + along), y + (aside + aside)
        sample(crop.pixels, level, xs, ys, _TWO_ROWS, out[upper * _ROW :])


@inlined
def _differentiate(samples: Floats, parity: int, upcoming: Span, gradients: Floats) -> Lanes:
    """The gradients of one parity, column by column from the end that has one. Returns their mean size."""
    sizes = splat(0)
    for column in range(SIDE):
        _fetch(upcoming, 2 * _SAMPLED + column, 1)
        upwards = (column + parity) % 2
        row, stride = (SIDE * _ROW, -_TWO_ROWS) if upwards else (_ROW, _TWO_ROWS)
        for target in range(column * _COLUMN, (column + 1) * _COLUMN, _PAIR):
            left, middle = row + column // 2 * LANES, row + (column + 1) // 2 * LANES
            across = difference(load(samples, left + LANES), load(samples, left))
            down = difference(load(samples, middle + _ROW), load(samples, middle - _ROW))
            store(gradients, target, across)
            store(gradients, target + LANES, down)
            square = across * across + down * down
            sizes, row = sizes + square * inverse_root(square), row + stride
    return sizes * (2 / SIDE**2)


@inlined
def _harmonics(orientations: Floats, at: int) -> Lanes:
    """The real and imaginary parts of the first four powers of an orientation, then its squared size."""
    x1, y1 = load(orientations, at), load(orientations, at + LANES)
    x2, y2 = x1 * x1 - y1 * y1, x1 * (y1 + y1)
    x3, y3 = x2 * x1 - y2 * y1, x2 * y1 + y2 * x1
    return join((x1, y1, x2, y2, x3, y3, x2 * x2 - y2 * y2, x2 * (y2 + y2), x1 * x1 + y1 * y1))


@inlined
def _add_to_cells(descriptors: Floats, cell_row: int, column: int, pooled: Lanes, weight: float) -> None:
    """Share one column's sum between the cells beside it, by a tent that reaches the next cell's centre."""
    near = column // PITCH
    far, at = near + column % PITCH - 1, (cell_row * CELLS + near) * _CELL
    store(descriptors, at, load_wide(descriptors, at, _CELL) + pooled * (weight * (3 if far == near else 2)))
    if far != near and 0 <= far < CELLS:
        at += (far - near) * _CELL
        store(descriptors, at, load_wide(descriptors, at, _CELL) + pooled * weight)


@inlined
def _pool(orientations: Floats, parity: int, weight: float, upcoming: Span, descriptors: Floats) -> None:
    """Down a column the tent 1, 2, 3, 2, 1 is summed in registers. One colour has its 2, 2 or its 1, 3, 1."""
    for column in range(SIDE):
        _fetch(upcoming, 2 * _SAMPLED + SIDE + column, 1)
        cell_row, stride = (CELLS - 1, -1) if (column + parity) % 2 else (0, 1)
        shared_term = _harmonics(orientations, column * _COLUMN)
        for half in range(2):
            at = column * _COLUMN + (1 + 3 * half) * _PAIR
            before, shared_term = shared_term, _harmonics(orientations, at)
            _add_to_cells(descriptors, cell_row, column, before + shared_term, 2 * weight)
            pooled = shared_term + _harmonics(orientations, at + _PAIR) * 3
            if half == 0:
                shared_term = _harmonics(orientations, at + 2 * _PAIR)
                pooled = pooled + shared_term
            _add_to_cells(descriptors, cell_row + stride, column, pooled, weight)
            cell_row += 2 * stride


@shared
def describe_patches(
    crop: CropPyramid,
    centres: NDArray[np.complex128],
    axis: complex,
    parities: int,
    descriptors: Floats,
    upcoming: Span,
) -> None:
    """Fill `descriptors`, laid out by `place_of`, for the patches at LANES `centres`.

    `axis` is the step in the frame from a sample to the next on its right: it turns and scales the patches.
    This work leaves the memory idle, so it fetches the `upcoming` weights into the cache meanwhile.
    """
    level, corners = (
        level_for(crop, abs(axis) * (1 if parities == BOTH else SPARSE_STRIDE)),
        on_stack(_PAIR, np.float32),
    )
    samples, gradients = on_stack(_SAMPLES, np.float32), on_stack(_GRADIENTS, np.float32)
    origin = level.origin + axis * (1 + 1j) * ((_SAMPLED - 1) / 2)
    for lane in range(LANES):
        corner = centres[lane] - origin
        corners[lane], corners[LANES + lane] = corner.real * level.scale, corner.imag * level.scale
    for at in range(0, DESCRIPTORS_SIZE, LANES):
        store(descriptors, at, splat(0))
    first, count = (0, 2) if parities == BOTH else (parities >> 1, 1)
    typical, share = splat(0), upcoming[1] // count
    for parity in range(first, first + count):
        part = upcoming[0] + (parity - first) * share, share
        _sample_round(crop, level, corners, axis * level.scale, parity, part, samples)
        mean_size = _differentiate(samples, parity, part, gradients)
        if parity == first:  # One colour gives it well enough.
            typical = mean_size
        for at in range(0, _GRADIENTS, _PAIR):
            cosine, sine = soft_orientation(load(gradients, at), load(gradients, at + LANES), typical)
            store(gradients, at, cosine)
            store(gradients, at + LANES, sine)
        _pool(gradients, parity, 2 / 81 / count, part, descriptors)
