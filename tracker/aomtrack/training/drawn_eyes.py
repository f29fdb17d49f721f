"""Drawing an eye between its lids, in the shades of the photo's own eyes."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline

from aomtrack import landmarks
from aomtrack.kernels.shapes import Shape
from aomtrack.training.occlusion import FloatImage, soft_region

EYES = np.array([landmarks.LEFT_EYE, landmarks.RIGHT_EYE])
_ALONG = np.linspace(0, 3, 13)
_LID = CubicSpline(np.arange(4), np.eye(4), bc_type="natural")(_ALONG)  # From a lid's four points to a curve.
_ARCH = np.sin(np.pi * _ALONG / 3) ** 0.5


class EyeColours(NamedTuple):
    """Each is (channels,)."""

    white: NDArray[np.float32]
    iris: NDArray[np.float32]
    lashes: NDArray[np.float32]

    @classmethod
    def of(cls, image: NDArray[np.uint8], shape: Shape) -> "EyeColours":
        mask = np.zeros(image.shape[:2], np.uint8)
        cv2.fillPoly(mask, list(landmarks.as_points(shape[EYES]).round().astype(np.int32)), (1,))
        pixels = image[mask > 0].astype(np.float32)
        # From dark to light, an eye's pixels are lashes and pupil, iris, shadows, and the white.
        tenths = np.array_split(pixels[pixels.sum(axis=1).argsort()].repeat(10, axis=0), 10)
        return cls(*(tenths[index].mean(axis=0) for index in (9, 2, 0)))


class EyeStyle(NamedTuple):
    """What one picture's eyes share. Lengths are in mm."""

    colours: EyeColours
    iris_radius: float
    pupil_radius: float
    shadow: float
    """How much of the light the upper lid takes from the eyeball just below it."""
    glint: complex
    glint_strength: float
    lash_length: float
    softness: float

    @classmethod
    def random(cls, colours: EyeColours, random: np.random.Generator) -> "EyeStyle":
        white, iris, lashes = colours
        white = (white + white.mean()) / 2 * random.uniform(0.9, 1.25)
        iris = iris + (white - iris) * random.uniform(-0.1, 0.3) * random.random()
        return cls(
            EyeColours(white, iris, lashes),
            random.uniform(5.3, 6.5),
            random.uniform(1.4, 3),
            random.uniform(0.2, 0.65),
            complex(*random.normal((0, -1), 1.3)),
            max(random.uniform(-0.5, 1), 0),
            random.uniform(0.8, 2),
            random.uniform(0.3, 0.7),
        )


def draw_eyeball(
    image: FloatImage, lids: Shape, pupil: complex, gaze: complex, millimetre: float, style: EyeStyle
) -> None:
    """`lids` has the eye's six points, and `gaze` is x + iy of a unit vector. `millimetre` is in pixels."""
    window, corner = _window(image, lids, 4 * millimetre)
    if not window.size:
        return
    lids, blur = lids - corner, max(style.softness * millimetre, 0.4)
    upper, lower = _LID @ lids[:4], _LID @ lids[[0, 5, 4, 3]]
    rows, columns = np.indices(window.shape[:2])
    pixels = columns + 1j * rows
    offsets = (pixels - (pupil - corner)) / millimetre
    # The iris is a disc, so it is foreshortened along the gaze.
    radii = np.sqrt(abs(offsets) ** 2 + (offsets * gaze.conjugate()).real ** 2 / max(1 - abs(gaze) ** 2, 0.1))

    def within(radius: float, distances: NDArray[np.float64] = radii) -> NDArray[np.float64]:
        return (0.5 + 0.5 * np.tanh((radius - distances) * millimetre / (1.2 * blur)))[..., None]

    white, iris, lashes = style.colours
    outwards = np.abs(pixels - lids.mean()) / (abs(lids[3] - lids[0]) / 2 + 1e-6)
    ball = white * (1 - 0.4 * outwards.clip(0, 1) ** 3)[..., None]
    ball += within(style.iris_radius) * (iris * (0.75 + 0.4 * within(style.iris_radius - 1.2)) - ball)
    ball += within(style.pupil_radius) * (0.7 * lashes - ball)
    opening = np.r_[upper, lower[::-1]]
    drop = 1j * (lids[3] - lids[0]) / (abs(lids[3] - lids[0]) + 1e-6) * millimetre
    shadow = soft_region(window[..., 0], np.r_[upper + 1.3 * drop, upper[::-1] - 4 * drop], millimetre)
    ball *= 1 - style.shadow * shadow[..., None]
    ball += style.glint_strength * within(0.7, np.abs(offsets - style.glint + 3 * gaze)) * (255 - ball)
    parted = min(abs(upper - lower).max() / millimetre, 1)
    window += parted * soft_region(window[..., 0], opening, blur)[..., None] * (ball - window)


def draw_lashes(image: FloatImage, lids: Shape, lowered: float, millimetre: float, style: EyeStyle) -> None:
    """A dark line along the upper lid. It hangs below the lid's edge as that is `lowered`, from 0 to 1."""
    window, corner = _window(image, lids, 5 * millimetre)
    if not window.size:
        return
    edge = _LID @ lids[:4] - corner
    down = 1j * (lids[3] - lids[0]) / (abs(lids[3] - lids[0]) + 1e-6) * millimetre * style.lash_length * _ARCH
    outline = np.r_[edge - down * (0.7 - 0.4 * lowered), (edge + down * 0.6 * lowered)[::-1]]
    share = soft_region(window[..., 0], outline, max(style.softness * millimetre, 0.4))
    window += 0.8 * share[..., None] * (np.minimum(style.colours.lashes, window) - window)


def _window(image: FloatImage, points: Shape, room: float) -> tuple[FloatImage, complex]:
    """The part of the image round these points, and its first pixel's place."""
    (left, right), (top, bottom) = (
        (max(int(part.min() - room), 0), max(int(part.max() + room) + 2, 0))
        for part in (points.real, points.imag)
    )
    return image[top:bottom, left:right], complex(left, top)
