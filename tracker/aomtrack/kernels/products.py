"""Matrix products. Matrices are int8, because reading them is what costs the time."""

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined, shared, view
from aomtrack.kernels.lanes import (
    LANES,
    LARGEST_INT16,
    clamp,
    pair_products,
    splat,
    to_floats,
    to_integers,
    total,
    totals,
)
from aomtrack.kernels.memory import address_of, load, load_pairs, on_stack, store

ALIGNMENT = 4 * LANES

_PAIRS = 2 * LANES
_CHUNK = 4096  # Columns that are rounded with one scale.


@view
def aligned(buffer: NDArray[np.float32]) -> NDArray[np.float32]:
    """All but LANES elements of `buffer`, from a cache line's start, so no vector straddles two lines."""
    skipped = -address_of(buffer) % ALIGNMENT // 4
    return buffer[skipped : len(buffer) - LANES + skipped]


@inlined
def _round(vector: NDArray[np.float32], rounded: NDArray[np.uint16]) -> np.float32:
    """vector ≈ rounded · the result. No element is larger than the vector's length, so none overflows."""
    squares = splat(1e-30)
    for at in range(0, len(vector), LANES):
        squares += load(vector, at) * load(vector, at)
    unit = np.sqrt(total(squares)) * np.float32(1 / LARGEST_INT16)
    for at in range(0, len(vector), LANES):
        store(rounded, at, to_integers(clamp(load(vector, at) * (1 / unit), -LARGEST_INT16, LARGEST_INT16)))
    return unit


@shared
def multiply(
    codes: NDArray[np.int8],
    scales: NDArray[np.float32],
    vector: NDArray[np.float32],
    out: NDArray[np.float32],
) -> None:
    """out = scales * (codes[:, :len(vector)] @ vector). The vector's length is a multiple of LANES.

    The vector is rounded to int16, whose products take a third of the instructions.
    """
    rows, stride = codes.shape
    rounded = on_stack(_CHUNK, np.uint16)
    for row in range(rows):
        out[row] = 0
    for first in range(0, len(vector), _CHUNK):
        size = min(_CHUNK, len(vector) - first)
        unit, last = _round(vector[first : first + size], rounded), first + size - LANES
        rest = load(vector, last) * (size % _PAIRS // LANES)  # What the pairs leave over, or zeros.
        for row in range(0, rows, 4):
            # Four rows at once hide the latency of the additions. Past the end, the last row is done again.
            second, third, fourth = min(row + 1, rows - 1), min(row + 2, rows - 1), min(row + 3, rows - 1)
            sum_1 = sum_2 = sum_3 = sum_4 = to_integers(splat(0))
            for column in range(0, size - LANES, _PAIRS):
                values, at = load_pairs(rounded, column), first + column
                sum_1 += pair_products(load_pairs(codes, row * stride + at), values)
                sum_2 += pair_products(load_pairs(codes, second * stride + at), values)
                sum_3 += pair_products(load_pairs(codes, third * stride + at), values)
                sum_4 += pair_products(load_pairs(codes, fourth * stride + at), values)
            sums = totals(
                to_floats(sum_1) * unit + load(codes, row * stride + last) * rest,
                to_floats(sum_2) * unit + load(codes, second * stride + last) * rest,
                to_floats(sum_3) * unit + load(codes, third * stride + last) * rest,
                to_floats(sum_4) * unit + load(codes, fourth * stride + last) * rest,
            )
            # Each row is read before any is written, so one that was done again counts once.
            i, j, k, m = np.uintp(row), np.uintp(second), np.uintp(third), np.uintp(fourth)
            out[i], out[j], out[k], out[m] = (
                out[i] + sums[0],
                out[j] + sums[1],
                out[k] + sums[2],
                out[m] + sums[3],
            )
    for row in range(rows):
        out[row] *= scales[row]
