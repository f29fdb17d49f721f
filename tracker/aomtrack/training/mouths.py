"""Drawing the inside of a mouth that a warp has opened."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline

from aomtrack.kernels.shapes import Shape
from aomtrack.training.occlusion import FloatImage, soft_region

_UPPER, _LOWER = [60, 61, 62, 63, 64], [60, 67, 66, 65, 64]
_ALONG = np.linspace(-1, 1, 17)
_CURVE = CubicSpline(np.linspace(-1, 1, 5), np.eye(5))(_ALONG)  # From a lip's five points to a smooth line.


def draw_open_mouth(grey: NDArray[np.uint8], shape: Shape, drop: float, random: np.random.Generator) -> None:
    """Fill the gap that a jaw opens by dropping `drop` pixels, where the warp has only stretched the lips."""
    size, skin = shape.std(), np.median(cv2.getRectSubPix(grey, (9, 9), (shape[29].real, shape[29].imag)))
    lips, room = shape[48:], 0.15 * size
    left, top = (max(int(part.min() - room), 0) for part in (lips.real, lips.imag))
    window = grey[top : max(int(lips.imag.max() + room), 0), left : max(int(lips.real.max() + room), 0)]
    if min(window.shape) < 2:
        return
    image = window.astype(np.float32)
    upper, lower = (_CURVE @ (shape[lip] - complex(left, top)) for lip in (_UPPER, _LOWER))
    gaps, gap = lower - upper, abs(shape[66] - shape[62]) + 1e-6

    def paint(outline: Shape, shade: float, softness: float, within: FloatImage | float = 1) -> None:
        colour = skin * shade * _mottle(image.shape, random)
        image[:] += (colour - image) * soft_region(image, outline, softness * size) * within

    def paint_teeth(lip: Shape, towards: Shape, shade: float) -> None:
        reach = abs(_ALONG - random.normal(0, 0.1)) < random.uniform(0.5, 0.95)
        roots, tips = lip[reach], (lip + towards)[reach]
        paint(np.r_[roots, tips[::-1]], shade, 0.012, inside)
        for root, tip in zip(roots[1::2], tips[1::2], strict=True):
            paint(np.array([root, tip, tip + 0.01 * size]), 0.6 * shade, 0.008, inside * 0.5)

    shown = (1 - min(drop / gap, 1)) * 0.8  # What the photo showed between the lips stays, as upper teeth.
    opening = np.r_[upper + gaps * shown, lower[::-1]]
    inside, tooth = soft_region(image, opening, 0.012 * size), min(0.12 * size / gap, 0.45)
    paint(opening, random.uniform(0.05, 0.4), 0.015)
    if random.random() < 0.8:
        # The tongue is a dome, which may fill the mouth and be as bright as the lips.
        height, middle = random.uniform(0.25, 1.0) * (1 - shown), random.normal(0, 0.15)
        dome = np.sqrt(np.maximum(1 - ((_ALONG - middle) / random.uniform(0.55, 1.1)) ** 2, 0))
        base = lower - gaps * random.uniform(-0.1, 0.15)
        tongue = np.r_[base - gaps * height * dome, (base - 0.3 * gaps * height * (1 - dome))[::-1]]
        paint(tongue, random.uniform(0.35, 1.15), random.uniform(0.012, 0.05), inside)
    if shown < tooth / 2 and random.random() < 0.6:
        paint_teeth(upper, gaps * tooth * random.uniform(0.5, 1.2), random.uniform(0.7, 1.3))
    if random.random() < 0.5:
        paint_teeth(lower, -gaps * tooth * random.uniform(0.4, 1.1), random.uniform(0.6, 1.2))
    window[:] = image.clip(0, 255)


def _mottle(size: tuple[int, ...], random: np.random.Generator) -> FloatImage:
    knots = 1 + random.standard_normal((6, 6), np.float32) * np.float32(random.uniform(0.03, 0.2))
    return np.asarray(cv2.resize(knots, size[::-1], interpolation=cv2.INTER_CUBIC), np.float32)
