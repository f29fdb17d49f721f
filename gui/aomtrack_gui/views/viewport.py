"""Where an image's pixels fall in the picture area."""

from dataclasses import dataclass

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

    @property
    def transform(self) -> QTransform:
        (scale_x, scale_y), (shift_x, shift_y) = self._scale_and_shift()
        return QTransform(scale_x, 0, 0, scale_y, shift_x, shift_y)

    def to_widget(self, points: Points) -> Points:
        """Landmarks count from the first pixel's centre, hence the half."""
        scale, shift = self._scale_and_shift()
        return (points + 0.5) * scale + shift

    def to_image(self, position: QPointF) -> Points:
        scale, shift = self._scale_and_shift()
        return (np.array([position.x(), position.y()]) - shift) / scale - 0.5

    def _scale_and_shift(self) -> tuple[Points, Points]:
        zoom = self.target.width() / self.region.width()
        scale = np.array([-zoom if self.mirrored else zoom, zoom])
        source, target = self.region.center(), self.target.center()
        return scale, np.array([target.x(), target.y()]) - scale * (source.x(), source.y())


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
