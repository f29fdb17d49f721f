"""The typical colour between some of a face's points."""

import numpy as np
from numba import types
from numpy.typing import NDArray

from aomtrack.kernels.compiler import kernel_for
from aomtrack.kernels.reading import FRAME
from aomtrack.kernels.shapes import Shape


@kernel_for(
    FRAME,
    types.complex128[::1],
    types.Array(types.float32, 1, "C", readonly=True),
    types.int32[:, ::1],
    types.float64,
)
def median_colour(
    frame: NDArray[np.uint8],
    shape: Shape,
    visibility: NDArray[np.float32],
    pairs: NDArray[np.int32],
    spread: float,
) -> NDArray[np.float64]:
    """Each colour channel's median over a place between each pair of points, and four `spread` pixels off.

    `pairs` (n, 2) index `shape` and `visibility`, both (68,). Those under half as visible as the clearest are
    left out.
    """
    clearest, samples = 0.0, 0
    for first, second in pairs:
        clearest = max(clearest, min(visibility[first], visibility[second]))
    height, width, channels = frame.shape
    counts, medians = np.zeros((3, 256), np.int32), np.empty(min(channels, 3))
    for first, second in pairs:
        if min(visibility[first], visibility[second]) < clearest / 2:
            continue
        place, samples = 0.4 * shape[first] + 0.6 * shape[second], samples + 5
        for offset in (0j, 1 + 0j, -1 + 0j, 1j, -1j):
            x, y = abs(place.real + spread * offset.real), abs(place.imag + spread * offset.imag)
            row, column = int(y) if y < height else height - 1, int(x) if x < width else width - 1
            for channel in range(len(medians)):
                counts[channel, frame[row, column, channel]] += 1
    for channel in range(len(medians)):
        level, below = 0, counts[channel, 0]
        while level < 255 and below <= samples // 2:
            level += 1
            below += counts[channel, level]
        medians[channel] = level
    return medians
