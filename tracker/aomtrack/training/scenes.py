"""Face-free pictures, for the detector and the verifier to learn what a face is not."""

import string
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import LEFT_EYE_CORNER, RIGHT_EYE_CORNER
from aomtrack.training.warping import Example

Image = NDArray[np.uint8]
_SIDE = 320
_LETTERS = list(string.ascii_letters + string.digits + "    .,-")


def face_free_scene(originals: Sequence[Example], random: np.random.Generator) -> Image:
    """A new picture, (height, width, 1), with no upright face in it."""
    photo, kind = originals[int(random.integers(len(originals)))], random.random()
    if kind < 0.55:
        grey = _turned(photo, random)
    else:
        grey = _clouds(random)
        for draw, chance in ((_draw_shapes, 0.65), (_draw_grid, 0.25), (_draw_text, 0.3)):
            if random.random() < chance:
                draw(grey, random)
        grey = np.asarray(cv2.GaussianBlur(grey, (0, 0), random.uniform(0.4, 2)), np.uint8)
    if random.random() < 0.4:
        noise = random.standard_normal(grey.shape, np.float32) * random.uniform(0, 5)
        grey = np.clip(grey * np.float32(random.uniform(0.1, 1)) + noise, 0, 255).astype(np.uint8)
    return grey[:, :, None]


def _turned(photo: Example, random: np.random.Generator) -> Image:
    """No part of an upright photo will do: many show unlabelled faces, and mining would pick just those."""
    height, width, _ = photo.frame.shape
    roll = np.degrees(np.angle(photo.shape[RIGHT_EYE_CORNER] - photo.shape[LEFT_EYE_CORNER]))
    angle, zoom = random.choice([180, random.uniform(105, 255)]), random.uniform(1, 1.3)
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), roll + angle, zoom)
    return np.asarray(cv2.warpAffine(photo.frame, turn, (width, height)), np.uint8)


def _clouds(random: np.random.Generator) -> Image:
    total = np.zeros((_SIDE, _SIDE), np.float32)
    for cells in (3, 6, 12, 24, 48, 96):
        noise = random.standard_normal((cells, cells), np.float32) * random.random() ** 2
        total += cv2.resize(noise, total.shape, interpolation=cv2.INTER_CUBIC)
    return np.clip(random.uniform(60, 220) + 70 * random.random() ** 2 * total, 0, 255).astype(np.uint8)


def _draw_shapes(grey: Image, random: np.random.Generator) -> None:
    for size in np.sort(np.exp(random.uniform(1.2, 5, random.integers(10, 160))))[::-1]:
        box = (
            random.uniform(0, _SIDE, 2).tolist(),
            (size * random.uniform(0.1, 1.5, 2)).tolist(),
            random.uniform(0, 180),
        )
        colour, thickness = (random.uniform(0, 255),), int(random.choice([-1, -1, -1, 2]))
        if random.random() < 0.6:
            cv2.ellipse(grey, box, colour, thickness, cv2.LINE_AA)
        else:
            cv2.drawContours(grey, [cv2.boxPoints(box).astype(np.int32)], 0, colour, thickness, cv2.LINE_AA)


def _draw_grid(grey: Image, random: np.random.Generator) -> None:
    """Windows, shelves and keys: rows of dark patches pass for eyes."""
    pitch, colour, missing = random.integers(12, 70, 2), random.uniform(0, 160), random.uniform(0, 0.5)
    across, down = (pitch * random.uniform(0.15, 0.85, 2)).astype(int).tolist()
    for x in range(0, _SIDE, pitch[0]):
        for y in range(0, _SIDE, pitch[1]):
            if random.random() > missing:
                cv2.rectangle(grey, (x, y), (x + across, y + down), (colour,), -1)


def _draw_text(grey: Image, random: np.random.Generator) -> None:
    scale, colour, thickness = (
        random.uniform(0.4, 2.5),
        (255 * (random.random() < 0.3),),
        int(random.integers(1, 4)),
    )
    for baseline in range(0, _SIDE, int(scale * random.uniform(26, 50))):
        text = "".join(random.choice(_LETTERS, 50))
        cv2.putText(
            grey, text, (0, baseline), cv2.FONT_HERSHEY_SIMPLEX, scale, colour, thickness, cv2.LINE_AA
        )
