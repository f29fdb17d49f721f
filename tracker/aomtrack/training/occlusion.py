"""What people wear: glasses, beards and masks, of which photo collections have too few."""

import cv2
import numpy as np
from numpy.typing import NDArray

from aomtrack import landmarks
from aomtrack.kernels.shapes import Shape
from aomtrack.landmarks import as_points
from aomtrack.training.examples import Image

FloatImage = NDArray[np.float32]

Coverage = NDArray[np.uint8]
"""255 where something was drawn over the face."""

_UPPER_LIP_LINE = [48, 49, 50, 51, 52, 53, 54]


def pixel(point: complex) -> tuple[int, int]:
    return round(point.real), round(point.imag)


def draw_glasses(image: FloatImage, shape: Shape, size: float, random: np.random.Generator) -> None:
    """Glasses through which the eyes can be seen."""
    lenses = _lenses(shape, random.uniform(0.2, 0.36), random)
    if random.random() < 0.25:
        image *= 1 - _filled(image, lenses) * np.float32(random.uniform(0.2, 0.55) / 255)
    _draw_frame(image, shape, lenses, size * random.uniform(0.01, 0.06), random)


def draw_sunglasses(
    image: FloatImage, shape: Shape, size: float, other: Image, random: np.random.Generator
) -> Coverage:
    """Dark or mirrored lenses, which reflect `other`."""
    lenses = _lenses(shape, random.uniform(0.22, 0.42), random)
    mask, light = _filled(image, lenses), float(np.median(image))
    reflection = cv2.resize(other[:, :, 0], image.shape[::-1]) * np.float32(1 / 255)
    sheen = cv2.resize(random.random((6, 6), np.float32), image.shape[::-1])
    glints = cv2.GaussianBlur(reflection, (0, 0), size * random.uniform(0.005, 0.05)) ** random.uniform(1, 6)
    lens = light * (random.uniform(0.03, 0.3) * (0.5 + sheen) + random.random() ** 2 * glints)
    blend(image, lens + image * np.float32(0.1 * random.random() ** 2), mask)
    _draw_frame(image, shape, lenses, size * random.uniform(0.01, 0.13), random)
    return mask


def _lenses(shape: Shape, half_height: float, random: np.random.Generator) -> list[Shape]:
    """Two outlines, from round to nearly square. `half_height` is a share of the eyes' distance."""
    left, right = shape[landmarks.LEFT_EYE].mean(), shape[landmarks.RIGHT_EYE].mean()
    circle, squareness = np.exp(2j * np.pi * np.arange(24) / 24), random.uniform(0.45, 1)
    across = np.sign(circle.real) * abs(circle.real) ** squareness * random.uniform(0.36, 0.46)
    down = np.sign(circle.imag) * abs(circle.imag) ** squareness * half_height + random.uniform(0, 0.12)
    # A turned head narrows the lenses, but makes them no lower.
    height = max(abs(right - left), 0.9 * shape.std()) * landmarks.roll_of(shape)
    return [eye + (right - left) * across + 1j * height * down for eye in (left, right)]


def _filled(image: FloatImage, outlines: list[Shape]) -> Coverage:
    mask = np.zeros(image.shape, np.uint8)
    for outline in outlines:
        cv2.fillPoly(mask, [np.round(as_points(outline)).astype(np.int32)], (255,))
    return mask


def _draw_frame(
    image: FloatImage, shape: Shape, lenses: list[Shape], width: float, random: np.random.Generator
) -> None:
    left, right = lenses
    wires = [left, right, [left[22], right[14]], [left[14], shape[0]], [right[22], shape[16]]]
    outlines = [np.round(as_points(np.asarray(wire))).astype(np.int32) for wire in wires]
    mask = np.zeros(image.shape, np.uint8)
    cv2.polylines(mask, outlines, True, (255,), max(1, round(width)), cv2.LINE_AA)
    blend(image, np.float32(random.uniform(0, 60 if random.random() < 0.7 else 240)), mask)


def soft_region(image: FloatImage, outline: Shape, softness: float) -> FloatImage:
    mask = np.zeros(image.shape, np.uint8)
    cv2.fillPoly(mask, [np.round(as_points(outline) * 16).astype(np.int32)], (255,), cv2.LINE_AA, 4)
    return np.asarray(cv2.GaussianBlur(mask, (0, 0), softness) * np.float32(1 / 255), np.float32)


def shade_lips(image: FloatImage, shape: Shape, size: float, random: np.random.Generator) -> None:
    """Lips are darker than the skin in most photos, but in grey they can as well match it or be paler."""
    lips = soft_region(image, shape[landmarks.OUTER_LIPS], 0.012 * size)
    lips = np.maximum(lips - soft_region(image, shape[landmarks.INNER_LIPS], 0.012 * size), 0)
    around = soft_region(image, shape[[31, 35, 12, 8, 4]], 0.02 * size) * (
        1 - soft_region(image, shape[landmarks.OUTER_LIPS], 0.03 * size)
    )
    lip, skin = ((np.vdot(image, mask) + 1) / (mask.sum() + 1) for mask in (lips, around))
    image *= 1 + lips * np.float32(np.clip(skin / lip * random.uniform(0.9, 1.25), 0.6, 1.6) - 1)


def draw_beard(image: FloatImage, shape: Shape, size: float, random: np.random.Generator) -> None:
    """A moustache, and often a goatee or a full beard with it."""
    lip, across = shape[_UPPER_LIP_LINE], (shape[54] - shape[48]) / (abs(shape[54] - shape[48]) + 1e-6) * size
    top = lip[1:-1] + (shape[landmarks.NOSE_BASE] - lip[1:-1]) * random.uniform(0.5, 0.95)
    left, right = (
        shape[48] - across * random.uniform(0.05, 0.2),
        shape[54] + across * random.uniform(0.05, 0.2),
    )
    droop, style = 1j * across * random.uniform(0, 0.25), random.integers(3)
    below = ([right + droop, *lip[::-1], left + droop], shape[10:5:-1], shape[14:1:-1])[style]
    hair = soft_region(image, np.r_[left, top, right, below], size * random.uniform(0.015, 0.04))
    lips = shape[landmarks.OUTER_LIPS]
    bare = lips + 1j * across * random.uniform(0, 0.25) * (np.array(landmarks.OUTER_LIPS) > 54)
    hair *= 1 - soft_region(image, bare, 0.015 * size)
    grain = cv2.blur(random.standard_normal(image.shape, np.float32), (1, 3)) * random.uniform(0, 0.3)
    shade = random.uniform(0.15, 0.65) if random.random() < 0.85 else random.uniform(1.1, 1.4)
    image *= 1 + hair * (shade * np.exp(grain) - 1)


def draw_mask(
    image: FloatImage, shape: Shape, size: float, other: Image, random: np.random.Generator
) -> Coverage:
    """A surgical or a cloth mask, with pleats or a pattern, and its loops."""
    down = 1j * landmarks.roll_of(shape) * size
    height, bridge = random.uniform(0, 1.6), np.interp(random.uniform(0.4, 2.2), range(4), shape[27:31])
    left, right = (np.interp(0.8 + height, range(5), side) for side in (shape[:5], shape[16:11:-1]))
    inset = random.uniform(-0.04, 0.3)
    corners = np.array([left, right]) + (shape[30] - np.array([left, right])) * inset
    jaw = shape[4:13] + (shape[4:13] - shape[30]) * random.uniform(-0.02, 0.14)
    nose = shape[30] + (shape[30] - shape.mean()) * random.uniform(0, 0.2)
    hull = cv2.convexHull(
        np.round(as_points(np.r_[bridge, corners, jaw, nose, shape[48:60]])).astype(np.int32)
    )
    mask = np.zeros(image.shape, np.uint8)
    cv2.fillConvexPoly(mask, hull, (255,))
    shading = cv2.resize(
        random.standard_normal((7, 7), np.float32), image.shape[::-1], interpolation=cv2.INTER_CUBIC
    )
    shading = 1 + shading * np.float32(random.uniform(0.02, 0.18))
    for drop in np.cumsum(random.uniform(0.1, 0.35, random.integers(0, 8))):
        fold = np.array(
            [corners[0] + 0.6 * drop * down, bridge + (0.2 + drop) * down, corners[1] + 0.6 * drop * down]
        )
        shade, width = random.uniform(0.5, 1.3), max(1, round(size * random.uniform(0.02, 0.12)))
        cv2.polylines(shading, [np.round(as_points(fold)).astype(np.int32)], False, (shade,), width)
    if random.random() < 0.3:  # A pale hem.
        cv2.polylines(shading, [hull], True, (random.uniform(1.1, 1.6),), max(1, round(0.2 * size)))
    if random.random() < 0.2:
        shading *= cv2.resize(other, image.shape[::-1]) * np.float32(1 / 160) + np.float32(0.3)
    if random.random() < 0.7:
        for corner, ear, low in zip(corners, shape[[0, 16]], shape[[4, 12]], strict=True):
            cv2.line(mask, pixel(corner), pixel(ear), (255,), max(1, round(0.03 * size)))
            cv2.line(mask, pixel(low), pixel(ear + 0.7 * down), (255,), max(1, round(0.03 * size)))
    colour = random.choice(
        [random.uniform(160, 250), random.uniform(8, 50), random.uniform(50, 160)], p=[0.45, 0.25, 0.3]
    )
    blend(image, np.minimum(cv2.blur(shading, (3, 3)) * np.float32(colour), 255), mask)
    return mask


def blend(image: FloatImage, cover: FloatImage | np.float32, mask: NDArray[np.uint8]) -> None:
    image += (cover - image) * (cv2.GaussianBlur(mask, (3, 3), 0.7) / np.float32(255))
