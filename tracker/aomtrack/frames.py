"""From a caller's array to the grey window that the kernels sample."""

import math

import numpy as np
from numpy.typing import NDArray

from aomtrack.errors import FrameError
from aomtrack.kernels.reading import read_region
from aomtrack.kernels.shapes import Shape, extent
from aomtrack.kernels.window import Window
from aomtrack.limits import MAX_FRAME_PIXELS, MAX_FRAME_SIDE

_FACE_DENSITY = 40  # A face's window has at least this many pixels per rms, if the frame has.
_FACE_MARGIN = 0.7  # In rms: room for the coarse patches, and for the shape to move.
_BLOCK = 4  # Windows start on a grid, so that a still face gets the same half-size pixels in every frame.


def checked_frame(image: object) -> NDArray[np.uint8]:
    """`image` as a (height, width, channels) view, or a FrameError that says what is wrong with it."""
    if not isinstance(image, np.ndarray):
        raise FrameError(f"An image must be a NumPy array, not {type(image).__name__}.")
    if image.dtype != np.uint8:
        raise FrameError(f"An image must have dtype uint8 (0 to 255), not {image.dtype}.")
    frame = np.asarray(image[:, :, None] if image.ndim == 2 else image)
    if frame.ndim != 3 or frame.shape[2] not in (1, 3, 4) or not frame.size:
        raise FrameError(
            f"An image must be grey, BGR or BGRA, shaped (height, width[, 3 or 4]), not {image.shape}."
        )
    height, width, _ = frame.shape
    if max(height, width) > MAX_FRAME_SIDE or height * width > MAX_FRAME_PIXELS:
        raise FrameError(
            f"A {width}×{height} image is too large: the limits are {MAX_FRAME_SIDE} pixels a side "
            f"and {MAX_FRAME_PIXELS:,} in all."
        )
    return frame


def read_window(
    frame: NDArray[np.uint8], left: float, top: float, right: float, bottom: float, step: int
) -> Window:
    """The part of a box that lies inside a checked frame, with `step` frame pixels to each of its own."""
    columns, rows = frame.shape[1] // step, frame.shape[0] // step
    column = min(max(int(left / step) // _BLOCK * _BLOCK, 0), columns)
    row = min(max(int(top / step) // _BLOCK * _BLOCK, 0), rows)
    width = max(min(int(right / step) + 1, columns) - column, 0)
    height = max(min(int(bottom / step) + 1, rows) - row, 0)
    return Window(*read_region(frame, column * step, row * step, width, height, step), step)


def face_window(frame: NDArray[np.uint8], shape: Shape, density: float = _FACE_DENSITY) -> Window:
    """The surroundings of a shape in a checked frame; empty for a shape that is not finite."""
    left, top, right, bottom, radius = extent(shape)
    if not math.isfinite(radius):
        return read_window(frame, 0, 0, -1, -1, 1)
    margin = _FACE_MARGIN * radius
    step = min(max(int(radius / density), 1), MAX_FRAME_SIDE)
    return read_window(frame, left - margin, top - margin, right + margin, bottom + margin, step)
