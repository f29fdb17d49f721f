"""Frames, and fields in the model's reference frame, made ready for display. Fields become BGRA."""

from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import Points

if TYPE_CHECKING:
    from aomtrack.model.model import Model

Image = NDArray[np.uint8]
Mask = NDArray[np.bool_]

_OUTSIDE = (29, 24, 21)
"""The colour of the card that they are shown on."""
_ENLARGEMENT = 3
_LONGEST_SIDE = 2600
_OUTLIER_LEVELS = (0.46, 0.34)
"""The agreement at which an outlier's tint begins, and at which it is full."""
_OUTLIER_REACH = 0.09
"""Of the face's height. A smaller spot that disagrees is a dimple or plain skin, and covers nothing."""
_RIM = np.ones((7, 7), np.uint8)
"""The outline's pixels do not count, since they hold the background."""
_USUAL_AGREEMENT, _USUAL_WEIGHT = 0.7, 0.05
_OUTLIER_TINT, _FACE_TINT = np.array([20, 110, 255]), np.array([1.0, 0.94, 0.87])
_BRIGHTEST_PERCENTILE = 90


class InsideImages(NamedTuple):
    face: Image
    orientation: Image
    reconstruction: Image
    agreement: Image


def inside_images(pixels: Image, points: Points, model: "Model") -> InsideImages:
    from aomtrack.fitting.inspection import inspect  # Brings in Numba, which the window must not wait for.

    appearance = inspect(pixels, points, model)
    return InsideImages(
        grey_image(appearance.grey, appearance.mask),
        orientation_image(
            appearance.orientation, appearance.mask, full_strength(appearance.orientation, appearance.mask)
        ),
        orientation_image(
            appearance.reconstruction,
            appearance.mask,
            full_strength(appearance.reconstruction, appearance.mask),
        ),
        agreement_image(appearance.grey, appearance.agreement, appearance.mask),
    )


def to_bgra(image: Image) -> Image:
    """A contiguous copy of a BGR, BGRA or grey frame."""
    if image.ndim == 2 or image.shape[2] == 1:
        return np.asarray(cv2.cvtColor(image, cv2.COLOR_GRAY2BGRA))
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2BGRA))


def for_screen(image: Image) -> Image:
    """Contiguous BGR, and reduced if it is far larger than a screen, or scaling would make it sparkle."""
    height, width = image.shape[:2]
    if (factor := -(-max(height, width) // _LONGEST_SIDE)) > 1:
        size = max(width // factor, 1), max(height // factor, 1)
        image = np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA))
    return np.ascontiguousarray(image if image.shape[2:] == (3,) else to_bgra(image)[..., :3])


def grey_image(grey: NDArray[np.floating], mask: Mask) -> Image:
    return _masked(np.clip(grey, 0, 255).astype(np.uint8), mask)


def full_strength(field: NDArray[np.complexfloating], mask: Mask) -> float:
    """The gradient strength that is shown at full brightness."""
    return float(np.percentile(np.abs(field[mask]), _BRIGHTEST_PERCENTILE)) or 1.0


def orientation_image(field: NDArray[np.complexfloating], mask: Mask, strength: float) -> Image:
    """Orientation as hue, and strength as brightness."""
    hue = np.angle(field) % (2 * np.pi) * (255 / (2 * np.pi))
    brightness = np.minimum(np.abs(field) * (255 / strength), 255)
    hsv = np.dstack([hue, np.full_like(hue, 190), brightness]).astype(np.uint8)
    return _masked(np.asarray(cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR_FULL)), mask)


def agreement_image(grey: NDArray[np.floating], agreement: NDArray[np.floating], mask: Mask) -> Image:
    """The face, tinted orange where a whole region disagrees with the model."""
    weight = cv2.erode(mask.astype(np.float32), _RIM, borderValue=(0,))
    total, count = (
        cv2.GaussianBlur(each, (0, 0), _OUTLIER_REACH * len(mask)) for each in (agreement * weight, weight)
    )
    regions = (total + _USUAL_AGREEMENT * _USUAL_WEIGHT) / (count + _USUAL_WEIGHT)
    share = np.interp(-regions, np.negative(_OUTLIER_LEVELS), (0, 0.7))[..., None]
    face = np.clip(grey, 0, 255)[..., None] * _FACE_TINT
    return _masked((face + share * (_OUTLIER_TINT - face)).astype(np.uint8), mask)


@lru_cache(maxsize=1)
def hue_wheel() -> Image:
    """The legend of `orientation_image`: a ring, in the hue of the direction from its middle."""
    line = np.linspace(-1.15, 1.15, 48)
    field = line + 1j * line[:, None]
    return orientation_image(field, (abs(field) > 0.35) & (abs(field) < 1.13), 0.1)


def _masked(image: Image, mask: Mask) -> Image:
    """Enlarged, so that the face can have a smooth outline in place of the mask's steps."""
    inside, ground = _outline(mask.tobytes(), mask.shape)
    large = cv2.resize(to_bgra(image), inside.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    return np.asarray(cv2.add(cv2.multiply(large, inside, scale=1 / 255), ground))


@lru_cache(maxsize=4)
def _outline(mask: bytes, shape: tuple[int, ...]) -> tuple[Image, Image]:
    """How much of each enlarged pixel is face, and the ground that makes up the rest."""
    small = np.frombuffer(mask, np.bool_).reshape(shape).astype(np.float32)
    large = cv2.resize(small, None, fx=_ENLARGEMENT, fy=_ENLARGEMENT)
    blurred = cv2.GaussianBlur(large, (0, 0), 1.5 * _ENLARGEMENT, borderType=cv2.BORDER_CONSTANT)
    share = np.interp(blurred, (0.68, 0.8), (0, 1))[..., None]
    inside = (share * (255, 255, 255, 0)).round().astype(np.uint8)
    return inside, ((1 - share) * (*_OUTSIDE, 0) + (0, 0, 0, 255)).round().astype(np.uint8)
