"""Footage with exact truth: heads cut from labelled photos, moved over a background by known transforms.

Generated scenes are heads cut from evenly spaced "common" photos and placed on generated clutter, at 640×480
and 30 fps unless a row says otherwise. The labels move with them, so the truth is exact. Frames have noise of
3 grey levels, and no motion blur. Where nothing moves, five noisy frames repeat.
"""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from aomtrack.landmarks import LEFT_EYE_CORNER, POINT_COUNT, RIGHT_EYE_CORNER, Points
from aomtrack.sources.base import Image
from aomtrack.sources.photo import read_image
from aomtrack.training.labels import LabelledFace
from aomtrack_bench.footage.backgrounds import leaves
from aomtrack_bench.runs import Shot

FRAME_RATE = 30
FRAME_SIZE, HD, FULL_HD = (640, 480), (1280, 720), (1920, 1080)
NOISE = 3.0
"""Grey levels, added after the light is dimmed."""

# In face widths, about the middle of the landmarks' box: the head with its hair, and little else.
_HEAD_RADII, _HEAD_RISE, _HEAD_FEATHER = (0.85, 1.05), 0.12, 0.1
_NOISE_MARGIN = 64
_NOISE_CYCLE = 5


class Placement(NamedTuple):
    x: float = FRAME_SIZE[0] / 2
    y: float = FRAME_SIZE[1] / 2
    width: float = 160.0
    roll: float = 0.0
    """Degrees clockwise."""


class Sprite(NamedTuple):
    image: Image
    """BGRA, centred on the point that a `Placement` positions."""
    width: float
    """How many of its pixels make a `Placement`'s width."""
    points: Points | None = None

    def transform(self, place: Placement) -> np.ndarray:
        centre = (np.array(self.image.shape[1::-1]) - 1) / 2
        matrix = cv2.getRotationMatrix2D(tuple(centre), -place.roll, place.width / self.width)
        matrix[:, 2] += (place.x, place.y) - centre
        return matrix

    def points_at(self, place: Placement | None) -> Points:
        if place is None or self.points is None:
            return np.full((POINT_COUNT, 2), np.nan)
        return cv2.transform(self.points[None], self.transform(place))[0]

    def draw(self, canvas: Image, place: Placement) -> None:
        shrink = self.width / place.width
        reach = math.hypot(*self.image.shape[:2]) / shrink / 2
        corners = np.array([[-reach], [reach]]) + np.array([place.x, place.y])
        (left, top), (right, bottom) = np.clip(corners, 0, canvas.shape[1::-1]).astype(int).tolist()
        if left == right or top == bottom:
            return
        # A lens blurs what it shrinks; a bare warp would alias it.
        image = (
            cv2.GaussianBlur(self.image, (0, 0), math.sqrt(shrink**2 - 1) / 2) if shrink > 1 else self.image
        )
        matrix = self.transform(place) - [[0, 0, left], [0, 0, top]]
        layer = cv2.warpAffine(image, matrix, (right - left, bottom - top))
        cover = layer[..., 3] * np.float32(1 / 255)
        region = canvas[top:bottom, left:right]
        region[:] = cv2.blendLinear(cv2.cvtColor(layer, cv2.COLOR_BGRA2BGR), region, cover, 1 - cover)


def portrait(face: LabelledFace) -> Sprite:
    """The head, with its eyes level and a soft edge. Its width is that of the landmarks."""
    across, down = face.points[RIGHT_EYE_CORNER] - face.points[LEFT_EYE_CORNER]
    matrix = cv2.getRotationMatrix2D((0, 0), math.degrees(math.atan2(down, across)), 1)
    level = face.points @ matrix[:, :2].T
    width = float(np.ptp(level[:, 0]))
    half = np.ceil(width * (np.array(_HEAD_RADII) + np.array([0, _HEAD_RISE])) + 2).astype(int)
    matrix[:, 2] = half - (level.min(axis=0) + level.max(axis=0)) / 2
    columns, rows = (2 * half + 1).tolist()
    image = cv2.warpAffine(
        read_image(face.image),
        matrix,
        (columns, rows),
        flags=cv2.INTER_CUBIC,
        borderMode=cv2.BORDER_REPLICATE,
    )
    y, x = np.indices((rows, columns))
    distance = np.hypot((x - half[0]) / _HEAD_RADII[0], (y - half[1] + _HEAD_RISE * width) / _HEAD_RADII[1])
    cover = 255 * np.clip((1 - distance / width) / _HEAD_FEATHER, 0, 1)
    return Sprite(np.dstack([image, cover.astype(np.uint8)]), width, level + matrix[:, 2])


class Scene:
    """A seeded camera: each `shoot` gives the next frame, with fresh noise."""

    def __init__(self, seed: int, size: tuple[int, int] = FRAME_SIZE) -> None:
        self._random = np.random.default_rng(seed)
        self._size = size
        self._frame = 0
        self.cut()

    def cut(self) -> None:
        """Change to another background."""
        self.background = leaves(self._random, self._size)

    def shoot(self, *layers: tuple[Sprite, Placement | None], light: float = 1.0) -> Shot:
        """Later layers are in front. The truth has a slot for each layer with points, shown or not."""
        canvas = self.background.copy()
        for sprite, place in layers:
            if place:
                sprite.draw(canvas, place)
        left, top = self._random.integers(_NOISE_MARGIN, size=2)
        noise = _noise(self._size)[top : top + self._size[1], left : left + self._size[0]]
        image = cv2.addWeighted(canvas, light, noise, 1, 0, dtype=cv2.CV_8U)
        truth = [sprite.points_at(place) for sprite, place in layers if sprite.points is not None]
        return Shot(image, self._tick(), np.reshape(truth, (-1, POINT_COUNT, 2)))

    def hold(self, seconds: float, *layers: tuple[Sprite, Placement | None]) -> Iterator[Shot]:
        """Nothing moves. A few noisy frames repeat, since drawing each would take longer than tracking it."""
        count = round(seconds * FRAME_RATE)
        shots = [self.shoot(*layers) for _ in range(min(count, _NOISE_CYCLE))]
        yield from shots
        for frame in range(len(shots), count):
            yield shots[frame % _NOISE_CYCLE]._replace(time=self._tick())

    def skip(self, seconds: float) -> None:
        """Let time pass with no frames."""
        self._frame += round(seconds * FRAME_RATE)

    def _tick(self) -> float:
        self._frame += 1
        return (self._frame - 1) / FRAME_RATE


@functools.cache
def _noise(size: tuple[int, int]) -> np.ndarray:
    """The same in each channel, so that conversion to grey does not average it away."""
    grey = np.random.default_rng(0).normal(0, NOISE, (size[1] + _NOISE_MARGIN, size[0] + _NOISE_MARGIN))
    return np.dstack([grey.round().astype(np.int16)] * 3)
