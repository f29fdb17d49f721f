"""Photometric augmentation: what rooms and cameras do to a picture."""

import math
from typing import Any

import cv2
import numpy as np

from aomtrack.training.examples import Image
from aomtrack.training.occlusion import FloatImage, pixel

_NOISE_SIDE = 512  # More than any copy's.
_MOST_NOISE = 5.5  # Grey levels. Most copies get far less.
_DARKEST = 0.03  # The least gain.
_DIM = 30  # A mean grey level. Under it noise falls with the root of the light, as a sensor's does.


def degrade(image: Any, size: float, random: np.random.Generator) -> Image:
    """A float `image` of a face `size` pixels per rms, with some of: uneven light, blur, noise and JPEG."""
    if random.random() < 0.3:
        shade = cv2.resize(
            random.standard_normal((5, 5), np.float32), image.shape[::-1], interpolation=cv2.INTER_CUBIC
        )
        image *= 0.7 + 0.4 * np.tanh(shade * np.float32(random.uniform(0.5, 4)))
    if random.random() < 0.5:
        image = 255 * cv2.pow(image * np.float32(1 / 255), float(np.exp(random.normal(0.1, 0.4))))
    if random.random() < 0.25:
        image = cv2.GaussianBlur(image, (0, 0), size * random.uniform(0.01, 0.065))
    elif random.random() < 0.1:
        image = smear(image, size * random.uniform(0.05, 0.2), random)
    if random.random() < 0.4:
        image = image * (_DARKEST ** random.uniform(0.2, 1) if random.random() < 0.4 else 1)
        noise = random.uniform(0.3, 4) * _noise_share(image)
        image = image + random.standard_normal(image.shape, np.float32) * noise
    grey = np.clip(image + 0.5, 0, 255).astype(np.uint8)
    if random.random() < 0.15:
        encoded = cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(25, 80))])[1]
        grey = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_GRAYSCALE), np.uint8)
    return grey[:, :, None]


class SensorNoise:
    """Fine and coarse noise from a store, which is quick enough to add afresh at every training step."""

    def __init__(self, random: np.random.Generator) -> None:
        fields = (
            cv2.GaussianBlur(random.standard_normal((_NOISE_SIDE, _NOISE_SIDE), np.float32), (0, 0), grain)
            for grain in (0.3, 0.6, 0.9, 1.3)
        )
        self._fields = [np.round(field / field.std() * 16).astype(np.int8) for field in fields]

    def added_to(self, frame: Image, random: np.random.Generator) -> Image:
        (height, width, _), (kind, top, left, strength) = frame.shape, random.random(4).tolist()
        field = self._fields[int(kind * len(self._fields))]
        noise = field[int(top * (_NOISE_SIDE - height)) :, int(left * (_NOISE_SIDE - width)) :][
            :height, :width
        ]
        deviation = _MOST_NOISE * strength**2 * _noise_share(frame)
        noisy = cv2.addWeighted(frame, 1, noise, deviation / 16, 0, dtype=cv2.CV_8U)
        return np.asarray(noisy, np.uint8).reshape(frame.shape)


def _noise_share(image: Any) -> float:
    return math.sqrt(min(max(cv2.mean(image)[0] / _DIM, 0), 1))


def smear(image: FloatImage, length: float, random: np.random.Generator) -> FloatImage:
    reach = int(length / 2) + 1
    streak = np.zeros((2 * reach + 1, 2 * reach + 1), np.float32)
    offset = np.array(pixel(length / 2 * np.exp(1j * np.pi * random.random())))
    cv2.line(streak, (reach - offset).tolist(), (reach + offset).tolist(), (1,))
    streak += streak[::-1, ::-1].copy()  # Symmetric, so that the labels stay where they are.
    return np.asarray(cv2.filter2D(image, -1, streak / streak.sum()), np.float32)
