"""The typical colour round some places in a frame."""

import numpy as np
from numba import types
from numpy.typing import NDArray

from aomtrack.kernels.compiler import kernel_for
from aomtrack.kernels.reading import FRAME


@kernel_for(FRAME, types.complex128[::1], types.float64)
def median_colour(
    frame: NDArray[np.uint8], places: NDArray[np.complex128], spread: float
) -> NDArray[np.float64]:
    """Each colour channel's median over the places and the four points `spread` pixels from each."""
    height, width, channels = frame.shape
    counts, medians = np.zeros((3, 256), np.int32), np.empty(min(channels, 3))
    for place in places:
        for offset in (0j, 1 + 0j, -1 + 0j, 1j, -1j):
            x, y = abs(place.real + spread * offset.real), abs(place.imag + spread * offset.imag)
            row, column = int(y) if y < height else height - 1, int(x) if x < width else width - 1
            for channel in range(len(medians)):
                counts[channel, frame[row, column, channel]] += 1
    for channel in range(len(medians)):
        level, below = 0, counts[channel, 0]
        while level < 255 and below <= 5 * len(places) // 2:
            level += 1
            below += counts[channel, level]
        medians[channel] = level
    return medians
