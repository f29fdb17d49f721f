"""Matrix products. Matrices are int8, because reading them is what costs the time."""

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.compiler import shared, view
from aomtrack.kernels.lanes import LANES, load, splat, total

ALIGNMENT = 4 * LANES


@view
def aligned(buffer: NDArray[np.float32]) -> NDArray[np.float32]:
    """All but LANES elements of `buffer`, from a cache line's start, so no vector straddles two lines."""
    skipped = -np.intp(buffer.ctypes.data) % ALIGNMENT // 4
    return buffer[skipped : len(buffer) - LANES + skipped]


@shared
def multiply(
    codes: NDArray[np.int8],
    scales: NDArray[np.float32],
    vector: NDArray[np.float32],
    out: NDArray[np.float32],
) -> None:
    """out = scales * (codes[:, :len(vector)] @ vector). The vector's length is a multiple of LANES."""
    rows, stride = codes.shape
    for row in range(0, rows, 4):
        # Four rows at once hide the latency of the additions. Past the end, the last row is done again.
        second, third, fourth = min(row + 1, rows - 1), min(row + 2, rows - 1), min(row + 3, rows - 1)
        sum_1 = sum_2 = sum_3 = sum_4 = splat(0)
        for column in range(0, len(vector), LANES):
            values = load(vector, column)
            sum_1 += load(codes, row * stride + column) * values
            sum_2 += load(codes, second * stride + column) * values
            sum_3 += load(codes, third * stride + column) * values
            sum_4 += load(codes, fourth * stride + column) * values
        out[row], out[second] = total(sum_1) * scales[row], total(sum_2) * scales[second]
        out[third], out[fourth] = total(sum_3) * scales[third], total(sum_4) * scales[fourth]
