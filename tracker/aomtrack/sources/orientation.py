"""The eight ways in which a picture can be stored turned or mirrored."""

from typing import NamedTuple, Self, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from aomtrack.sources.base import Image

_FLIP_CODES = {(True, False): 1, (False, True): 0, (True, True): -1}


class Orientation(NamedTuple):
    """What makes a stored picture upright, in the order in which it is done."""

    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    @classmethod
    def from_exif(cls, tag: object) -> Self:
        return cls(tag in (5, 6, 7, 8), tag in (2, 3, 6, 7), tag in (3, 4, 7, 8))

    @classmethod
    def from_display_matrix(cls, matrix: NDArray[np.int32]) -> Self:
        """FFmpeg's 3×3 matrix, to the nearest quarter turn."""
        (a, b, _), (c, d, _), _ = matrix.tolist()
        return cls(True, c < 0, b < 0) if abs(b) > abs(a) else cls(False, a < 0, d < 0)

    def apply(self, image: cv2.typing.MatLike) -> Image:
        if self.transpose:
            image = cv2.transpose(image)
        code = _FLIP_CODES.get((self.flip_x, self.flip_y))
        return cast(Image, image if code is None else cv2.flip(image, code))
