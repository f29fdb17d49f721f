"""Occlusion augmentation: glasses, beards, masks and hands, of which photo collections have too few."""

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
_SIDES = [0, 1, 2, 3, 36, 41, 45, 46, 13, 14, 15, 16]


def pixel(point: complex) -> tuple[int, int]:
    return round(point.real), round(point.imag)


def draw_glasses(image: FloatImage, shape: Shape, size: float, random: np.random.Generator) -> None:
    eyes = shape[landmarks.LEFT_EYE].mean(), shape[landmarks.RIGHT_EYE].mean()
    across = eyes[1] - eyes[0]
    circle, squareness = np.exp(2j * np.pi * np.arange(24) / 24), random.uniform(0.45, 1)
    lens = np.sign(circle.real) * abs(circle.real) ** squareness * random.uniform(0.36, 0.44)
    lens = lens + 1j * np.sign(circle.imag) * abs(circle.imag) ** squareness * random.uniform(0.2, 0.36)
    lenses = [eye + across * (lens + 0.06j) for eye in eyes]
    wires = [*lenses, [lenses[0][22], lenses[1][14]], [lenses[0][14], shape[0]], [lenses[1][22], shape[16]]]
    mask = np.zeros(image.shape, np.uint8)
    outlines = [np.round(as_points(np.asarray(wire))).astype(np.int32) for wire in wires]
    if random.random() < 0.25:
        cv2.fillPoly(mask, outlines[:2], (random.uniform(80, 250),))
    cv2.polylines(mask, outlines, True, (255,), max(1, round(size * random.uniform(0.01, 0.06))), cv2.LINE_AA)
    _blend(image, np.float32(random.uniform(0, 60)), mask)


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


def occlude(
    image: FloatImage, shape: Shape, size: float, other: Image, random: np.random.Generator
) -> Coverage:
    """Cover part of the face with a patch of another photo, or with something like a hand."""
    # The edge of something that hides one side is easily taken for the far cheek of a turned head.
    near = shape[_SIDES] if random.random() < 0.45 else shape
    centre = random.choice(near) + size * 0.4 * complex(*random.normal(size=2))
    resized = cv2.resize(other[:, :, 0], image.shape[::-1])
    cover = np.roll(resized, random.integers(0, len(image), 2), (0, 1)).astype(np.float32)
    mask = np.zeros(image.shape, np.uint8)
    if random.random() < 0.72:
        skin = np.median(cv2.getRectSubPix(image, (9, 9), (shape[29].real, shape[29].imag)))
        shading = _draw_hand(mask, centre, size, random)
        cover = shading * np.float32(skin * random.uniform(0.7, 1.25)) * (0.9 + cover * np.float32(1 / 1200))
        if random.random() < 0.4:
            _cast_shadow(image, mask, size, random)
    else:
        box = (
            (centre.real, centre.imag),
            (size * random.uniform(0.4, 1.7, 2)).tolist(),
            random.uniform(0, 180),
        )
        if random.random() < 0.5:
            cv2.ellipse(mask, box, (255,), -1)
        else:
            cv2.fillConvexPoly(mask, cv2.boxPoints(box).astype(np.int32), (255,))
        if random.random() < 0.3:
            cover = cover * 0.05 + random.uniform(0, 240)
    _blend(image, cover, mask)
    return mask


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
    _blend(image, np.minimum(cv2.blur(shading, (3, 3)) * np.float32(colour), 255), mask)
    return mask


def _draw_hand(
    mask: NDArray[np.uint8], centre: complex, size: float, random: np.random.Generator
) -> FloatImage:
    """Draw an arm, a palm and fingers, most often from below, into `mask`. Returns their shading."""
    direction = np.exp(1j * random.normal(-np.pi / 2, random.choice([0.4, 1.2])))
    thickness, spread = size * random.uniform(0.24, 0.5), 0.25 * random.random() ** 2
    palm = centre - direction * size * random.uniform(0.2, 1.4)

    def finger(root: complex, angle: float, length: float) -> tuple[complex, complex, float]:
        return root, root + direction * np.exp(1j * angle) * thickness * length, thickness

    strokes = [
        finger(palm + 1j * direction * place * thickness, place * spread, random.uniform(3.4, 5.4))
        for place in np.arange(4)[: random.integers(1, 12)] - 1.5
    ]
    if random.random() < 0.5:  # A thumb.
        side = random.choice([-1, 1])
        root = palm + direction * thickness * (1.5j * side - 2.5)
        strokes.append(finger(root, side * random.uniform(0.3, 1.1), 3.5))
    wrist = palm - direction * thickness * 3
    strokes.append((wrist, wrist - direction * size * 3, thickness * random.uniform(2.6, 3.4)))
    strokes.append((palm - direction * thickness, wrist, thickness * random.uniform(3.4, 4.4)))
    shading, edge = np.ones(mask.shape, np.float32), random.uniform(0.3, 0.8)
    rim, detailed = random.uniform(0.08, 0.4), random.random() < 0.5
    for start, end, width in strokes:
        cv2.line(mask, pixel(start), pixel(end), (255,), max(1, round(width)))
        cv2.line(shading, pixel(start), pixel(end), (edge,), max(1, round(width * 1.1)))
        cv2.line(shading, pixel(start), pixel(end), (1,), max(1, round(width - rim * thickness)))
        if detailed and width == thickness:
            _draw_nail_and_creases(shading, start, end, width, random)
    return np.asarray(cv2.GaussianBlur(shading, (0, 0), thickness * random.uniform(0.03, 0.18)), np.float32)


def _draw_nail_and_creases(
    shading: FloatImage, root: complex, tip: complex, width: float, random: np.random.Generator
) -> None:
    along = (tip - root) / abs(tip - root) * width
    cv2.line(
        shading,
        pixel(tip - 0.5 * along),
        pixel(tip),
        (random.uniform(0.8, 1.35),),
        max(1, round(0.6 * width)),
    )
    for share in random.normal((0.35, 0.4, 0.7), 0.04):
        joint = root + share * (tip - root)
        cv2.line(shading, pixel(joint - 0.3j * along), pixel(joint + 0.3j * along), (random.uniform(0.6, 1),))


def _cast_shadow(image: FloatImage, mask: Coverage, size: float, random: np.random.Generator) -> None:
    shifted = np.roll(mask, np.round(random.normal(0, 0.12 * size, 2)).astype(int), (0, 1))
    blur = 1 + int(size * random.uniform(0.08, 0.35))
    image *= 1 - cv2.blur(shifted, (blur, blur)) * np.float32(random.uniform(0.1, 0.5) / 255)


def _blend(image: FloatImage, cover: FloatImage | np.float32, mask: NDArray[np.uint8]) -> None:
    image += (cover - image) * (cv2.GaussianBlur(mask, (3, 3), 0.7) / np.float32(255))
