"""Where an image's pixels fall in the picture area."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PyQt6.QtCore import QPointF, QRectF
from PyQt6.QtGui import QTransform

from aomtrack.landmarks import Points, radius

_FACE_REACH = 1.8
"""Radii from the middle of a face to a little past its ear."""


def letterboxed(width: float, height: float, area: QRectF) -> QRectF:
    """The largest rectangle of these proportions in the middle of `area`."""
    scale = min(area.width() / width, area.height() / height)
    box = QRectF(0, 0, width * scale, height * scale)
    box.moveCenter(area.center())
    return box


def close_up(points: Points, image: QRectF, area: QRectF, radii: float) -> QRectF:
    """A part of the image around a face, in the proportions of `area`, and `radii` across if it can be."""
    scale = radii * float(radius(points)) / min(area.width(), area.height())
    scale = min(scale, image.width() / area.width(), image.height() / area.height())
    size = np.array([area.width(), area.height()]) * scale
    corner = np.minimum(points.mean(axis=0) - size / 2, (image.width(), image.height()) - size).clip(0)
    return QRectF(*corner, *size)


@dataclass(frozen=True)
class Viewport:
    """Shows the part `region` of an image in `target`. The first pixel reaches from (0, 0) to (1, 1)."""

    region: QRectF
    target: QRectF
    mirrored: bool = False

    @classmethod
    def fitting(cls, region: QRectF, area: QRectF, mirrored: bool = False) -> "Viewport":
        return cls(region, letterboxed(region.width(), region.height(), area), mirrored)

    @cached_property
    def scale(self) -> tuple[float, float]:
        zoom = self.target.width() / self.region.width()
        return -zoom if self.mirrored else zoom, zoom

    @cached_property
    def shift(self) -> tuple[float, float]:
        source, target = self.region.center(), self.target.center()
        return target.x() - self.scale[0] * source.x(), target.y() - self.scale[1] * source.y()

    @property
    def transform(self) -> QTransform:
        return QTransform(self.scale[0], 0, 0, self.scale[1], *self.shift)

    def to_widget(self, points: Points) -> Points:
        """Landmarks count from the first pixel's centre, hence the half."""
        return (points + 0.5) * self.scale + self.shift

    def to_image(self, position: QPointF) -> Points:
        return (np.array([position.x(), position.y()]) - self.shift) / self.scale - 0.5


def filling(image: QRectF, area: QRectF, points: Points | None) -> QRectF:
    """The image, less its sides if `area` is narrower: the middle, or as near to it as keeps a face in."""
    width = min(image.width(), image.height() * area.width() / area.height())
    left = (image.width() - width) / 2
    if points is not None:
        middle, reach = points[:, 0].mean(), min(_FACE_REACH * float(radius(points)), image.width() / 2)
        width = max(width, 2 * reach)
        left = (image.width() - width) / 2
        left = min(max(left, middle + reach - width), middle - reach)
    return QRectF(min(max(left, 0), image.width() - width), 0, width, image.height())
