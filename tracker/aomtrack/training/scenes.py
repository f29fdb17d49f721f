"""Face-free pictures, for the detector and the verifier to learn what a face is not."""

import string
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from aomtrack.training.examples import Image, read_grey
from aomtrack.training.parallel import each_random
from aomtrack.training.photometric import degrade

_DRAWN_SHARE = 0.12
_LONGEST_SIDE = 480
_SIDE = 320
_LETTERS = list(string.ascii_letters + string.digits + "    .,-")


def drawn_scene(random: np.random.Generator) -> Image:
    """A new picture of clouds, shapes, grids and text."""
    grey = _clouds(random)
    for draw, chance in ((_draw_shapes, 0.65), (_draw_grid, 0.25), (_draw_text, 0.3)):
        if random.random() < chance:
            draw(grey, random)
    return np.asarray(cv2.GaussianBlur(grey, (0, 0), random.uniform(0.4, 2)), np.uint8)[:, :, None]


def read_scene(path: Path) -> Image:
    grey = read_grey(path)
    size = (
        np.maximum(np.array(grey.shape[1::-1]) * min(1, _LONGEST_SIDE / max(grey.shape)), 8)
        .astype(int)
        .tolist()
    )
    return np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), np.uint8)[:, :, None]


def varied_scenes(photos: Sequence[Image], count: int, random: np.random.Generator) -> list[Image]:
    """`count` scenes: drawn ones, and face-free photos mirrored, stretched, inverted and degraded."""

    def scene(_: int, random: np.random.Generator) -> Image:
        drawn = not photos or random.random() < _DRAWN_SHARE
        grey = (drawn_scene(random) if drawn else photos[int(random.integers(len(photos)))])[
            :, :: random.choice([1, -1]), 0
        ]
        scale = np.exp(random.normal(0, 0.12, 2))
        size = np.maximum(scale * grey.shape[::-1], 8).astype(int).tolist()
        image = cv2.resize(grey, size, interpolation=cv2.INTER_AREA)
        image = (255 - image if random.random() < 0.15 else image).astype(np.uint8)
        return degrade(image.astype(np.float32), 20, random) if random.random() < 0.45 else image[:, :, None]

    return each_random(scene, count, random)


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
