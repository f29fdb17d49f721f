"""A painter on pixels of its own, so that the kernels of `raster.py` can paint them too."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QColor, QPainter
from PyQt6.QtWidgets import QWidget

from aomtrack.landmarks import Points
from aomtrack_gui.session.images import Image
from aomtrack_gui.views.painter import Colour, Painter, qimage
from aomtrack_gui.views.viewport import Viewport


class Surface:
    """The pixels of one widget, at the screen's own resolution. They are kept from one paint to the next."""

    def __init__(self, width: int, height: int, ratio: float = 1.0) -> None:
        self.size = width, height, ratio
        self.bgra = np.zeros((round(height * ratio), round(width * ratio), 4), np.uint8)
        self.words, self.coverage = self.bgra.view(np.uint32)[..., 0], np.zeros(self.bgra.shape[:2], np.uint8)
        self.heading: object = None
        """The one that is painted on it."""
        self.image = qimage(self.bgra)
        self.image.setDevicePixelRatio(ratio)

    @classmethod
    def for_widget(cls, widget: QWidget, last: "Surface | None" = None) -> "Surface":
        size = widget.width(), widget.height(), widget.devicePixelRatioF()
        return last if last and last.size == size else cls(*size)

    @contextmanager
    def painting(self, scale: float = 1.0) -> Iterator["Canvas"]:
        with QPainter(self.image) as qt:
            yield Canvas(qt, scale, self)

    def copy_to(self, widget: QWidget) -> None:
        with QPainter(widget) as qt:
            qt.drawImage(0, 0, self.image)


class Canvas(Painter):
    """`frame` and `lines` wait for Numba if the tracker is not yet loaded."""

    def __init__(self, qt: QPainter, scale: float, surface: Surface) -> None:
        super().__init__(qt, scale)
        self.surface, self.ratio = surface, surface.size[2]
        self._box = 0, 0, surface.bgra.shape[1], surface.bgra.shape[0]

    @contextmanager
    def clipped(self, area: QRectF) -> Iterator[None]:
        outer, self._box = self._box, self._part(area)
        self.qt.save()
        self.qt.setClipRect(area)
        yield
        self.qt.restore()
        self._box = outer

    def frame(self, bgr: Image, viewport: Viewport, whole: QRectF) -> None:
        """As `picture`, for a contiguous BGR image."""
        from aomtrack_gui import raster

        (across, down), (left, top), ratio = viewport.scale, viewport.shift, self.ratio
        scale = ratio * across * whole.width() / bgr.shape[1], ratio * down * whole.height() / bgr.shape[0]
        raster.scale_picture(
            self.surface.words, self._part(viewport.target), bgr, scale, (ratio * left, ratio * top)
        )

    def lines(
        self,
        points: Points,
        pairs: NDArray[np.int64],
        opacities: NDArray[np.float64],
        colour: Colour,
        width: float,
    ) -> None:
        """Between `pairs` of the points, which each have an opacity. A point paired with itself is a dot."""
        from aomtrack_gui import raster

        surface, width, argb = self.surface, width * self.scale * self.ratio, QColor(colour).rgba()
        raster.stroke(
            surface.words,
            surface.coverage,
            self._box,
            np.ascontiguousarray(points),
            pairs,
            opacities,
            self.ratio,
            width,
            argb,
        )

    def _part(self, area: QRectF) -> tuple[int, int, int, int]:
        """The pixels of `area` that may be painted."""
        left, top, right, bottom = self._box
        x0, y0, x1, y1 = (round(self.ratio * each) for each in area.getCoords())
        left, top = min(max(x0, left), right), min(max(y0, top), bottom)
        return left, top, max(min(x1, right), left), max(min(y1, bottom), top)
