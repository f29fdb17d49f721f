"""From a caller's array to the grey crop that the kernels sample."""

import numpy as np
from numpy.typing import NDArray

from aomtrack.errors import FrameError
from aomtrack.kernels.pyramid import CropPyramid
from aomtrack.kernels.reading import face_box, read_box
from aomtrack.kernels.shapes import Shape
from aomtrack.limits import MAX_FRAME_PIXELS, MAX_FRAME_SIDE
from aomtrack.luma import Luma, with_chroma

FACE_RESOLUTION = 35.0  # The least pixels per rms in a crop of a large face.
FACE_MARGIN = 0.7  # In rms: room for the patches, and for the shape to move.
_UINT8 = np.dtype(np.uint8)


def checked_frame(image: object) -> NDArray[np.uint8]:
    """`image` as a (height, width, channels) view, or a FrameError that says what is wrong with it."""
    if not isinstance(image, np.ndarray):
        raise FrameError(f"An image must be a NumPy array, not {type(image).__name__}.")
    if image.dtype != _UINT8:
        raise FrameError(f"An image must have dtype uint8 (0 to 255), not {image.dtype}.")
    frame = image if type(image) is np.ndarray else np.asarray(image)
    if frame.ndim == 2:
        frame = frame[:, :, None]
    height, width, channels = frame.shape if frame.ndim == 3 else (0, 0, 0)
    if not (height and width and channels in (1, 3, 4)):
        raise FrameError(
            f"An image must be grey, BGR or BGRA, shaped (height, width[, 3 or 4]), not {image.shape}."
        )
    if height > MAX_FRAME_SIDE or width > MAX_FRAME_SIDE or height * width > MAX_FRAME_PIXELS:
        raise FrameError(
            f"A {width}×{height} image is too large: the limits are {MAX_FRAME_SIDE} pixels a side "
            f"and {MAX_FRAME_PIXELS:,} in all."
        )
    return with_chroma(frame, image.chroma) if type(image) is Luma else frame


def face_crop(frame: NDArray[np.uint8], shape: Shape) -> CropPyramid:
    """The surroundings of a shape in a checked frame; empty for a shape that is not finite."""
    return read_box(frame, *face_box(shape, FACE_RESOLUTION, FACE_RESOLUTION, FACE_MARGIN))
