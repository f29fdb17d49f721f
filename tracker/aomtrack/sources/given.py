"""An image as a caller gives it: an array, a photo's path or a Pillow image."""

import os
from pathlib import Path

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from aomtrack.errors import FrameError
from aomtrack.frames import checked_frame

ImageLike = NDArray[np.uint8] | str | os.PathLike[str] | PIL.Image.Image


def frame_from(image: ImageLike) -> NDArray[np.uint8]:
    """A checked (height, width, channels) frame, grey or in BGR order.

    A file is turned upright. A Pillow image is not, so that the points fit the pixels that its owner has.
    """
    if isinstance(image, np.ndarray):
        return checked_frame(image)
    if not isinstance(image, str | os.PathLike | PIL.Image.Image):
        raise FrameError(
            f"An image must be a NumPy array, a path or a PIL image, not {type(image).__name__}."
        )
    from aomtrack.sources import photo  # It loads OpenCV, which an array does not need.

    if isinstance(image, PIL.Image.Image):
        return checked_frame(photo.from_pillow(image))
    return checked_frame(photo.read_image(Path(image)))
