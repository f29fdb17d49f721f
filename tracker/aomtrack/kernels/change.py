"""Finding the part of a frame that has changed, from a few of its pixels."""

import numpy as np
from numba import types
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined, unchecked_for
from aomtrack.kernels.reading import FRAME

UNSEEN = -1000
"""In a thumbnail, it differs from every grey level."""
WINDOW = 3
"""Samples each way, in the square that must change."""

_LEAST_CHANGED = 4  # Of a window's samples. An edge that moves changes only a line of them.
_RUN = 4  # Pixels in a sample: side by side, they cost no more than one.
_NOISE, _NOISE_SHARE = 4, 1 / 16  # In grey levels, and of the level.
_DARK = 32  # Under this level, noise must not hide what little contrast a face has.


@inlined
def _sample(frame: NDArray[np.uint8], x: float, y: float) -> int:
    """The mean green of a few pixels, from the nearest place inside the frame."""
    height, width, channels = frame.shape
    row, first, total = min(max(int(y), 0), height - 1), max(min(int(x), width - _RUN), 0), 0
    for column in range(first, first + _RUN):
        total += frame[row, min(column, width - 1), min(1, channels - 1)]
    return total // _RUN


@inlined
def _is_inside(place: complex, discs: NDArray[np.complex128]) -> bool:
    for disc in range(len(discs)):
        offset = place - discs[disc, 0]
        if offset.real**2 + offset.imag**2 < discs[disc, 1].real ** 2:
            return True
    return False


@unchecked_for(FRAME, types.int16[:, ::1], types.complex128, types.float64, types.complex128[:, ::1])
def changed_box(
    frame: NDArray[np.uint8],
    thumbnail: NDArray[np.int16],
    corner: complex,
    spacing: float,
    ignored: NDArray[np.complex128],
) -> tuple[float, float, float, float] | None:
    """The left, top, right and bottom of the windows that differ from `thumbnail`, which is updated there.

    Sample (y, x) is at corner + spacing·(x + iy). Each row of `ignored` is a disc's centre and radius.
    """
    rows, columns = thumbnail.shape
    levels, changed = np.empty((rows, columns), np.int16), np.empty((rows, columns), np.int16)
    left, top, right, bottom = columns, rows, -1, -1
    for row in range(rows):
        for column in range(columns):
            place = corner + spacing * complex(column, row)
            levels[row, column] = level = _sample(frame, place.real, place.imag)
            differs = (
                abs(level - thumbnail[row, column]) > _NOISE * min(level / _DARK, 1) + _NOISE_SHARE * level
            )
            changed[row, column] = differs and not _is_inside(place, ignored)
    for row in range(rows - WINDOW + 1):
        for column in range(columns - WINDOW + 1):
            count = 0
            for y in range(WINDOW):
                for x in range(WINDOW):
                    count += changed[np.uintp(row + y), np.uintp(column + x)]
            if count >= _LEAST_CHANGED:
                left, top = min(left, column), min(top, row)
                right, bottom = max(right, column + WINDOW - 1), max(bottom, row + WINDOW - 1)
    if right < 0:
        return None
    for row in range(top, bottom + 1):
        for column in range(left, right + 1):
            thumbnail[row, column] = levels[row, column]
    first, last = corner + spacing * complex(left, top), corner + spacing * complex(right, bottom)
    return first.real, first.imag, last.real, last.imag
