"""What cameras, rooms and hands do to a picture."""

from typing import Any

import cv2
import numpy as np

from aomtrack import landmarks
from aomtrack.landmarks import as_points
from aomtrack.training.disguises import Canvas, draw_beard, draw_glasses, occlude, pixel, shade_lips
from aomtrack.training.warping import Example


def spoil(example: Example, other: Example, random: np.random.Generator) -> Example:
    """A copy with some of: a disguise, an occluder from `other`, uneven light, blur, noise, an edge."""
    canvas: Any = example.frame[:, :, 0].astype(np.float32)  # OpenCV's stubs lose the dtype.
    shape = example.shape
    size = float(landmarks.radius(as_points(shape)))
    if random.random() < 0.25:
        shade_lips(canvas, shape, size, random)
    if random.random() < 0.16:
        draw_beard(canvas, shape, size, random)
    if random.random() < 0.07:
        draw_glasses(canvas, shape, size, random)
    if random.random() < 0.33:
        occlude(canvas, shape, size, other, random)
    if random.random() < 0.3:
        shade = cv2.resize(
            random.standard_normal((5, 5), np.float32), canvas.shape[::-1], interpolation=cv2.INTER_CUBIC
        )
        canvas *= 0.7 + 0.4 * np.tanh(shade * np.float32(random.uniform(0.5, 4)))
    if random.random() < 0.5:
        canvas = 255 * cv2.pow(canvas * np.float32(1 / 255), float(np.exp(random.normal(0.2, 0.4))))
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


def _smear(canvas: Canvas, length: float, random: np.random.Generator) -> Canvas:
    reach = int(length / 2) + 1
    streak = np.zeros((2 * reach + 1, 2 * reach + 1), np.float32)
    offset = np.array(pixel(length / 2 * np.exp(1j * np.pi * random.random())))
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
