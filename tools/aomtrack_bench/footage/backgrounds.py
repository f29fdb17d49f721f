"""Seeded pictures with no face in them. Each takes a generator and a (width, height), and gives BGR."""

import string
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from aomtrack.sources.base import Image

Size = tuple[int, int]


def flat(random: Generator, size: Size) -> Image:
    return np.full((size[1], size[0], 3), random.choice([0, 30, 128, 255]), np.uint8)


def leaves(random: Generator, size: Size) -> Image:
    """Overlapping ovals and boxes of every size: the dead-leaves model of natural clutter."""
    image = flat(random, size)
    for reach in np.geomspace(0.6, 0.01, 200) * min(size):
        box = (
            tuple(random.uniform(0, size)),
            tuple(reach * random.uniform(0.4, 2, 2)),
            random.uniform(0, 180),
        )
        colour = (random.uniform(40, 215) + random.uniform(-35, 35, 3)).tolist()
        if random.random() < 0.5:
            cv2.ellipse(image, box, colour, -1, cv2.LINE_AA)
        else:
            cv2.fillConvexPoly(image, cv2.boxPoints(box).astype(np.int32), colour, cv2.LINE_AA)
    return np.asarray(cv2.GaussianBlur(image, (0, 0), 1.0), np.uint8)


def clouds(random: Generator, size: Size) -> Image:
    """Noise at every scale, in which detectors see faces as people do."""
    roughness = random.uniform(0.3, 1)
    total = sum(
        cv2.resize(random.normal(size=(cells, cells)), size, interpolation=cv2.INTER_CUBIC) / cells**roughness
        for cells in (4, 8, 16, 32, 64, 128)
    )
    grey = (total - np.min(total)) / np.ptp(total)
    return (grey[..., None] * random.uniform(170, 255, 3)).astype(np.uint8)


def print_page(random: Generator, size: Size) -> Image:
    image = np.full((size[1], size[0], 3), 235, np.uint8)
    scale = random.uniform(0.6, 3)
    for baseline in range(0, size[1], round(30 * scale)):
        line = "".join(random.choice(list(string.ascii_letters + string.digits + "  ()-_="), 120))
        cv2.putText(image, line, (0, baseline), cv2.FONT_HERSHEY_SIMPLEX, scale, (30, 30, 30), 2, cv2.LINE_AA)
    return image


def windows(random: Generator, size: Size) -> Image:
    """Rows of dark patches on a wall: pairs of them pass for eyes."""
    pitch = random.integers(20, 70, 2)
    y, x = np.indices(size[::-1])
    lit = random.random((size[1] // pitch[1] + 1, size[0] // pitch[0] + 1)) < 0.3
    dark = (
        (x % pitch[0] < 0.55 * pitch[0])
        & (y % pitch[1] < 0.35 * pitch[1])
        & ~lit[y // pitch[1], x // pitch[0]]
    )
    wall = np.where(dark[..., None], 40, clouds(random, size) // 4 + (90, 120, 160)).astype(np.uint8)
    return np.asarray(cv2.GaussianBlur(wall, (0, 0), 1.5), np.uint8)


def jigsaw(random: Generator, size: Size, photos: Sequence[Image]) -> Image:
    """Shuffled pieces of portraits: skin, hair, eyes and mouths, but never a whole face."""
    side = 32

    def piece() -> Image:
        photo = photos[int(random.integers(len(photos)))]
        reach = photo.shape[1] // 6
        top, left = random.integers(0, np.array(photo.shape[:2]) - reach)
        return np.asarray(
            cv2.resize(photo[top : top + reach, left : left + reach, :3], (side, side)), np.uint8
        )

    rows = [np.hstack([piece() for _ in range(0, size[0], side)]) for _ in range(0, size[1], side)]
    return np.ascontiguousarray(np.vstack(rows)[: size[1], : size[0]])
