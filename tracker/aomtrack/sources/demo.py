"""A synthetic clip with exactly known motion, made from one photo.

The photo is NASA's public-domain portrait of the astronaut Eileen Collins, as distributed with scikit-image.
"""

from pathlib import Path
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import Points
from aomtrack.sources.base import DEFAULT_FRAME_RATE, Frame, Image, Source
from aomtrack.sources.photo import read_image

PORTRAIT = Path(__file__).with_name("astronaut.jpg")
PORTRAIT_POINTS = PORTRAIT.with_suffix(".txt")
"""Model-labelled. They may be a little off the face, but the way they move is exact."""

LABEL = "Synthetic demo: a NASA photo, animated"
DURATION = 12.0
FACE_CENTRE = (224.0, 124.0)
PORTRAIT_ROWS_IN_VIEW = 260
SWAY = (0.14, 0.05)
"""Across and down, in frame heights."""
ROLL = 20.0
ZOOM = 0.15
SHADOW_PERIOD = (0.35, 0.65)
"""The part of the clip in which the light moves to one side and dims."""
DARKEST = 0.2
OCCLUDER_PERIOD = (0.7, 0.95)
OCCLUDER_COLOUR = (150, 110, 60)
OCCLUDER_RADIUS = 0.075
OCCLUDER_HEIGHT = 0.62


def _progress(phase: float, period: tuple[float, float]) -> float:
    return (phase - period[0]) / (period[1] - period[0])


class DemoSource(Source):
    """The portrait sways, rolls and zooms; the light changes; a ball passes. The end joins the start."""

    name = "Demo (synthetic)"
    frame_count: int

    def __init__(self, size: tuple[int, int] = (640, 480), frame_rate: float = DEFAULT_FRAME_RATE) -> None:
        self.size = size
        self.frame_rate = frame_rate
        self.frame_count = round(DURATION * frame_rate)
        self._portrait = read_image(PORTRAIT)
        self._next = 0

    def seek(self, index: int) -> None:
        self._next = index

    def read(self) -> Frame | None:
        if (index := self._next) >= self.frame_count:
            return None
        self._next += 1
        return Frame(self.render(index), index, self.timestamp_of(index))

    def motion(self, index: int) -> NDArray[np.float64]:
        """The (2, 3) similarity that takes the portrait's pixels to those of frame `index`."""
        width, height = self.size
        turn = 2 * np.pi * index / self.frame_count
        scale = height / PORTRAIT_ROWS_IN_VIEW * (1 + ZOOM * np.sin(2 * turn))
        matrix = np.array(cv2.getRotationMatrix2D(FACE_CENTRE, ROLL * np.sin(3 * turn), scale), np.float64)
        sway = height * np.multiply(SWAY, np.sin([4 * turn, 5 * turn]))
        matrix[:, 2] += np.array([width, height]) / 2 + sway - FACE_CENTRE
        return matrix

    def truth(self, index: int) -> Points:
        """Where the portrait's own landmarks are in frame `index`."""
        matrix = self.motion(index)
        return np.loadtxt(PORTRAIT_POINTS) @ matrix[:, :2].T + matrix[:, 2]

    def render(self, index: int) -> Image:
        width, height = self.size
        phase = index / self.frame_count
        image = cv2.warpAffine(
            self._lit(phase), self.motion(index), self.size, borderMode=cv2.BORDER_REPLICATE
        )
        if 0 < (crossed := _progress(phase, OCCLUDER_PERIOD)) < 1:
            radius = round(OCCLUDER_RADIUS * height)
            centre = round(crossed * (width + 2 * radius) - radius), round(OCCLUDER_HEIGHT * height)
            cv2.circle(image, centre, radius, OCCLUDER_COLOUR, cv2.FILLED, cv2.LINE_AA)
        line = height // 16
        image[height - line :] = image[height - line :] // 4
        corner = line // 3, height - line // 3
        cv2.putText(
            image, LABEL, corner, cv2.FONT_HERSHEY_SIMPLEX, line / 60, (255, 255, 255), 1, cv2.LINE_AA
        )
        return cast(Image, image)

    def _lit(self, phase: float) -> Image:
        if not 0 < (passed := _progress(phase, SHADOW_PERIOD)) < 1:
            return self._portrait
        rows, columns, channels = self._portrait.shape
        side = np.tanh((np.arange(columns) - FACE_CENTRE[0]) / (columns / 10)) * np.cos(np.pi * passed)
        gain = 1 - (1 - DARKEST) * np.sin(np.pi * passed) ** 0.5 * (0.7 + 0.3 * side)
        gains = np.tile((255 * gain).astype(np.uint8).repeat(channels), rows).reshape(self._portrait.shape)
        return cast(Image, cv2.multiply(self._portrait, gains, scale=1 / 255))
