"""Upright, aligned faces."""

import math
from numbers import Integral
from typing import TYPE_CHECKING

import cv2
import numpy as np

from aomtrack.errors import AomtrackError
from aomtrack.face import Face
from aomtrack.files import PendingFile, fit_name
from aomtrack.landmarks import as_complex
from aomtrack.outputs.base import Output, Result
from aomtrack.outputs.drawing import bgr_frame
from aomtrack.outputs.folder import PictureFolder
from aomtrack.results.cells import path_text
from aomtrack.sources.base import Image, Source

if TYPE_CHECKING:
    from aomtrack.sources.given import ImageLike

SIZE, MAX_SIZE = 112, 2048
_SIDE = 190.0  # In mm: from above the brows to below a dropped chin.
_MIDDLE = np.array([0.0, 0.0, 10.0])  # In the head's axes. Just inside the face, so that a profile fits too.
_DOWN = np.array([0.0, 10.0, 0.0])


def crop(image: "ImageLike", face: Face, size: int = SIZE) -> Image:
    """A square BGR picture of the face, upright and at one scale. What is outside the image is black.

    It follows the head's pose, so a smile or an open mouth does not move it, and nor does a turn enlarge it.
    """
    if not isinstance(face, Face):
        raise AomtrackError(f"Only a Face can be cropped, not {type(face).__name__}.")
    if not (isinstance(size, Integral) and 1 <= size <= MAX_SIZE):
        raise AomtrackError(f"A crop's size must be a whole number from 1 to {MAX_SIZE}, not {size!r}.")
    middle, below = as_complex(face.project([_MIDDLE, _MIDDLE + _DOWN]))
    pixels = _SIDE * face.camera.focal / face.pose.fitted.apply(_MIDDLE)[2]
    # A large face is cut out at about its own size and then averaged down, since a warp alone would alias.
    side = size * max(math.ceil(min(pixels, MAX_SIZE) / size), 1)
    across = -1j * (below - middle) / abs(below - middle) * pixels / side
    corner = middle - across * (1 + 1j) * (side - 1) / 2
    matrix = np.array([[across.real, -across.imag, corner.real], [across.imag, across.real, corner.imag]])
    large = cv2.warpAffine(
        bgr_frame(image), matrix, (side, side), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    )
    return np.asarray(cv2.resize(large, (size, size), interpolation=cv2.INTER_AREA), np.uint8)


class CropsOutput(Output):
    """A folder for each person. An id means nothing across separate photos, so those get none."""

    def __init__(self, listing: PendingFile, source: Source) -> None:
        self._folder = PictureFolder(listing, ("frame", "face_id", "timestamp", "file"), source.paths)

    def write(self, result: Result) -> None:
        frame = result.frame
        for face in result.faces:
            name = f"face_{face.id}/{frame.index + 1:06}.png"
            if result.still and frame.path:
                name = fit_name(f"{frame.index + 1:06}_{frame.path.stem}", f"_face_{face.id}.png")
            cells = (
                frame.index + 1,
                face.id,
                round(frame.timestamp, 6),
                path_text(frame.path) if frame.path else "",
            )
            self._folder.add(name, crop(frame.image, face), cells)

    def close(self, complete: bool = True) -> None:
        self._folder.close(complete)
