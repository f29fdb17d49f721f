"""What cameras, rooms and hands do to a picture."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from aomtrack import landmarks
from aomtrack.kernels.shapes import Shape
from aomtrack.model.shape import as_points
from aomtrack.training.warping import Example

Canvas = NDArray[np.float32]


def spoil(example: Example, other: Example, random: np.random.Generator) -> Example:
    """A copy with some of: glasses, an occluder from `other`, uneven light, blur, noise, a frame's edge."""
    canvas: Any = example.frame[:, :, 0].astype(np.float32)  # OpenCV's stubs lose the dtype.
    shape = example.shape
    size = float(landmarks.radius(as_points(shape)))
    if random.random() < 0.07:
        _draw_glasses(canvas, shape, size, random)
    if random.random() < 0.33:
        _occlude(canvas, shape, size, other, random)
    if random.random() < 0.3:
        shade = cv2.resize(
            random.standard_normal((5, 5), np.float32), canvas.shape[::-1], interpolation=cv2.INTER_CUBIC
        )
        canvas *= 0.7 + 0.4 * np.tanh(shade * np.float32(random.uniform(0.5, 4)))
    if random.random() < 0.5:
        canvas = 255 * cv2.pow(canvas * np.float32(1 / 255), float(np.exp(random.normal(0.1, 0.35))))
    if random.random() < 0.2:
        canvas = cv2.GaussianBlur(canvas, (0, 0), size * random.uniform(0.01, 0.04))
    elif random.random() < 0.1:
        canvas = _smear(canvas, size * random.uniform(0.05, 0.2), random)
    if random.random() < 0.4:
        gain = random.uniform(0.12, 0.5) if random.random() < 0.35 else 1
        canvas = canvas * gain + random.standard_normal(canvas.shape, np.float32) * random.uniform(0.5, 4)
    grey = np.clip(canvas + 0.5, 0, 255).astype(np.uint8)
    if random.random() < 0.15:
        encoded = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(25, 80))])[1]
        grey = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE), np.uint8)
    spoiled = example._replace(frame=grey[:, :, None])
    return _cut(spoiled, random) if random.random() < 0.14 else spoiled


def _pixel(point: complex) -> tuple[int, int]:
    return round(point.real), round(point.imag)


def _draw_glasses(canvas: Canvas, shape: Shape, size: float, random: np.random.Generator) -> None:
    eyes = shape[landmarks.LEFT_EYE].mean(), shape[landmarks.RIGHT_EYE].mean()
    across = eyes[1] - eyes[0]
    circle, squareness = np.exp(2j * np.pi * np.arange(24) / 24), random.uniform(0.45, 1)
    lens = np.sign(circle.real) * abs(circle.real) ** squareness * random.uniform(0.36, 0.44)
    lens = lens + 1j * np.sign(circle.imag) * abs(circle.imag) ** squareness * random.uniform(0.2, 0.36)
    lenses = [eye + across * (lens + 0.06j) for eye in eyes]
    wires = [*lenses, [lenses[0][22], lenses[1][14]], [lenses[0][14], shape[0]], [lenses[1][22], shape[16]]]
    mask = np.zeros(canvas.shape, np.uint8)
    outlines = [np.round(as_points(np.asarray(wire))).astype(np.int32) for wire in wires]
    if random.random() < 0.25:
        cv2.fillPoly(mask, outlines[:2], (random.uniform(80, 250),))
    cv2.polylines(mask, outlines, True, (255,), max(1, round(size * random.uniform(0.01, 0.06))), cv2.LINE_AA)
    _blend(canvas, np.float32(random.uniform(0, 60)), mask)


def _occlude(canvas: Canvas, shape: Shape, size: float, other: Example, random: np.random.Generator) -> None:
    """Cover part of the face with a patch of another photo, or with something like a hand."""
    centre = random.choice(shape) + size * 0.4 * complex(*random.normal(size=2))
    sideways = cv2.resize(other.frame[:, :, 0].T, canvas.shape[::-1])
    cover = np.roll(sideways, random.integers(0, len(canvas), 2), (0, 1)).astype(np.float32)
    mask = np.zeros(canvas.shape, np.uint8)
    if random.random() < 0.6:
        skin = np.median(cv2.getRectSubPix(canvas, (9, 9), (shape[29].real, shape[29].imag)))
        shading = _draw_hand(mask, centre, size, random)
        cover = shading * np.float32(skin * random.uniform(0.7, 1.25)) * (0.9 + cover * np.float32(1 / 1200))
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
    _blend(canvas, cover, mask)


def _draw_hand(mask: NDArray[np.uint8], centre: complex, size: float, random: np.random.Generator) -> Canvas:
    """Draw an arm, a palm and fingers, most often from below, into `mask`. Returns their shading."""
    direction = np.exp(1j * random.normal(-np.pi / 2, 1.1))
    thickness, spread = size * random.uniform(0.24, 0.4), random.uniform(0, 0.18)
    palm = centre - direction * size * random.uniform(0.5, 1.3)
    strokes = []
    for finger in np.arange(4)[: random.integers(1, 9)] - 1.5:
        root = palm + 1j * direction * finger * thickness
        strokes.append(
            (
                root,
                root + direction * np.exp(1j * finger * spread) * size * random.uniform(1.1, 1.8),
                thickness,
            )
        )
    strokes.append(
        (palm - direction * thickness, palm - direction * size * 3, thickness * random.uniform(3, 4.2))
    )
    shading, edge = np.ones(mask.shape, np.float32), random.uniform(0.3, 0.8)
    for start, end, width in strokes:
        cv2.line(mask, _pixel(start), _pixel(end), (255,), max(1, round(width)))
        cv2.line(shading, _pixel(start), _pixel(end), (edge,), max(1, round(width * 1.1)))
        cv2.line(shading, _pixel(start), _pixel(end), (1,), max(1, round(width - 0.25 * thickness)))
    return np.asarray(cv2.GaussianBlur(shading, (0, 0), thickness * random.uniform(0.04, 0.2)), np.float32)


def _blend(canvas: Canvas, cover: Canvas | np.float32, mask: NDArray[np.uint8]) -> None:
    canvas += (cover - canvas) * (cv2.GaussianBlur(mask, (3, 3), 0.7) / np.float32(255))


def _smear(canvas: Canvas, length: float, random: np.random.Generator) -> Canvas:
    reach = int(length / 2) + 1
    streak = np.zeros((2 * reach + 1, 2 * reach + 1), np.float32)
    offset = np.array(_pixel(length / 2 * np.exp(1j * np.pi * random.random())))
    cv2.line(streak, (reach - offset).tolist(), (reach + offset).tolist(), (1,))
    streak += streak[::-1, ::-1].copy()  # Symmetric, so that the labels stay where they are.
    return np.asarray(cv2.filter2D(canvas, -1, streak / streak.sum()), np.float32)


def _cut(example: Example, random: np.random.Generator) -> Example:
    """Let one edge of the frame take up to two fifths of the face."""
    axis, far_side, share = int(random.integers(2)), random.random() < 0.5, random.uniform(-0.05, 0.4)
    along = example.shape.real if axis else example.shape.imag
    edge = along.min() + np.ptp(along) * (1 - share if far_side else share)
    edge = int(np.clip(edge, 1, example.frame.shape[axis] - 1))
    before, after = np.split(example.frame, [edge], axis)
    if far_side:
        return example._replace(frame=before.copy())
    return example._replace(frame=after.copy(), shape=example.shape - edge * (1 if axis else 1j))
