"""A face's mirror image, in which a fit makes different mistakes."""

import numpy as np
from numpy.typing import NDArray

from aomtrack.detection.proposals import Region
from aomtrack.kernels.shapes import Shape
from aomtrack.landmarks import MIRROR

_REACH = 3.2  # In rms.


class Mirror:
    """A flipped copy of a region's surroundings. A flipped view would be slower to read."""

    def __init__(self, frame: NDArray[np.uint8], region: Region) -> None:
        (height, width, _), (centre, radius) = frame.shape, region
        left = int(min(max(centre.real - _REACH * radius, 0), width - 1))
        top = int(min(max(centre.imag - _REACH * radius, 0), height - 1))
        right, bottom = int(centre.real + _REACH * radius), int(centre.imag + _REACH * radius)
        part = frame[top : max(bottom, top + 1), left : max(right, left + 1)]
        self.image = np.empty(part.shape, np.uint8)
        for channel in range(part.shape[2]):  # Four times as fast as copying all the channels at once.
            self.image[:, :, channel] = part[:, ::-1, channel]
        self._right, self._top = left + part.shape[1] - 1, 1j * top

    def reflect(self, shape: Shape) -> Shape:
        """From the frame to `image`."""
        return self._right - (shape[MIRROR] - self._top).conj()

    def restore(self, shape: Shape) -> Shape:
        """From `image` to the frame."""
        return self._right - shape[MIRROR].conj() + self._top
