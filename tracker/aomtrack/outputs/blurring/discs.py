"""The disc that holds a whole head, and blurring it."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from numpy.typing import NDArray

from aomtrack.face import Face
from aomtrack.landmarks import as_complex
from aomtrack.outputs.drawing import bgr_frame, listed_faces
from aomtrack.pose import rotation_of
from aomtrack.sources.base import Image

if TYPE_CHECKING:
    from aomtrack.sources.given import ImageLike

Disc = tuple[complex, float]
"""A centre and a radius, in pixels."""

HEAD_RADIUS = 2.9
"""In the face's rms: about 155 mm, which leaves room for hair and a beard."""
_HEAD_CENTRE = np.array([0, -0.7, 1.25])  # In rms, in the head's axes: above and behind the face's middle.
_PROFILE_GAIN = 0.25  # The rms of a profile is smaller than that of the same face from the front.
_CELLS = 3  # Across a disc. Only their mean colours are kept, so no sharpening can bring a face back.
_FEATHER = 0.15  # Of the radius, outside it.


def head_discs(
    middles: NDArray[Any], radii: NDArray[Any], angles: NDArray[Any]
) -> tuple[NDArray[np.complex128], NDArray[np.float64]]:
    """From (n,) centroids and rms of faces, and their (n, 3) `Pose.angles`."""
    rotations = rotation_of(np.nan_to_num(angles.astype(np.float64)))
    sizes = radii * (1 + _PROFILE_GAIN * (1 - rotations[:, 2, 2] ** 2))
    return middles + sizes * as_complex((rotations @ _HEAD_CENTRE)[:, :2]), HEAD_RADIUS * sizes


def heads_of(faces: Sequence[Face]) -> list[Disc]:
    if not faces:
        return []
    shapes, angles = [as_complex(face.points) for face in faces], [face.pose.angles for face in faces]
    centres, radii = head_discs(np.mean(shapes, axis=1), np.std(shapes, axis=1), np.array(angles))
    return list(zip(centres.tolist(), radii.tolist(), strict=True))


def blur(image: "ImageLike", faces: Face | Iterable[Face]) -> Image:
    """A BGR copy of any image that `find_faces` takes, with the whole head of each of these faces blurred."""
    image = bgr_frame(image).copy()
    blur_discs(image, heads_of(listed_faces(faces)))
    return image


def blur_discs(image: Image, discs: Iterable[Disc]) -> None:
    """In place."""
    for centre, radius in discs:
        if found := _mask(image, centre, radius):
            place, mask = found
            height, width = mask.shape
            cell = 2 * radius * (1 + _FEATHER) / _CELLS
            cells = max(round(width / cell), 1), max(round(height / cell), 1)
            means = cv2.resize(image[place], cells, interpolation=cv2.INTER_AREA)
            smooth = cv2.resize(means, (width, height), interpolation=cv2.INTER_CUBIC)
            image[place] = cv2.blendLinear(smooth, image[place], mask, 1 - mask)


def restore_discs(image: Image, original: Image, discs: Iterable[Disc]) -> None:
    for centre, radius in discs:
        if found := _mask(image, centre, radius):
            place, mask = found
            image[place] = cv2.blendLinear(original[place], image[place], mask, 1 - mask)


def _mask(
    image: Image, centre: complex, radius: float
) -> tuple[tuple[slice, slice], NDArray[np.float32]] | None:
    """Where in the image a disc is, and its weights there: 1 all over it, and fading outside."""
    reach, (height, width) = radius * (1 + _FEATHER), image.shape[:2]
    left, right = max(math.floor(centre.real - reach), 0), min(math.ceil(centre.real + reach) + 1, width)
    top, bottom = max(math.floor(centre.imag - reach), 0), min(math.ceil(centre.imag + reach) + 1, height)
    if left >= right or top >= bottom:
        return None
    across, down = (
        np.arange(left, right, dtype="f4") - centre.real,
        np.arange(top, bottom, dtype="f4") - centre.imag,
    )
    weights = (reach - np.sqrt(across**2 + down[:, None] ** 2)) / (reach - radius)
    return (slice(top, bottom), slice(left, right)), weights.clip(0, 1).astype(np.float32, copy=False)
