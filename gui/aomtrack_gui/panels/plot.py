"""A small plot under a line or two of figures. Its axes are painted once, and only the curves each time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import QLineF, QPointF, QRectF, QSize, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QTransform
from PyQt6.QtWidgets import QWidget

from aomtrack_gui import theme
from aomtrack_gui.views.painter import Align, Painter, polygon

_LINE_HEIGHT, _TEXT_SIZE, _TICK_SIZE = 15, 11, 10
_LEFT, _RIGHT, _FOOT, _INDENT = 48, 20, 20, 8


class Axis(NamedTuple):
    low: float
    high: float
    ticks: dict[float, str]


class Curve(NamedTuple):
    x: NDArray
    y: NDArray
    """NaN leaves a gap."""
    colour: str
    dotted: bool = False


Figures = Sequence[tuple[str, str]]
"""Words and their colours, side by side."""


class Plot(QWidget):
    """Set its fields, and then call `update`."""

    clicked = pyqtSignal(float)
    """With the place on the x axis."""

    def __init__(self, x_axis: Axis, y_axis: Axis) -> None:
        super().__init__()
        self.x_axis, self.y_axis = x_axis, y_axis
        self.curves: list[Curve] = []
        self.figures: list[Figures] = []
        self.marker: float | None = None
        self._background: tuple[object, QPixmap] | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        font = self.font()
        font.setPixelSize(_TEXT_SIZE)
        self.setFont(font)
        self.setMinimumSize(220, 84)

    @property
    def area(self) -> QRectF:
        """Where the curves go."""
        return QRectF(self.rect()).adjusted(_LEFT, len(self.figures) * _LINE_HEIGHT + 10, -_RIGHT, -_FOOT)

    def sizeHint(self) -> QSize:
        return QSize(300, 160)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        area = self.area
        key = area, self.devicePixelRatioF(), self.x_axis, self.y_axis
        if self._background is None or self._background[0] != key:
            self._background = key, self._paint_background(area)
        with QPainter(self) as qt:
            qt.drawPixmap(0, 0, self._background[1])
            self._paint_figures(qt)
            qt.setRenderHint(QPainter.RenderHint.Antialiasing)
            qt.setClipRect(area.adjusted(-1, -1, 1, 1))
            qt.setTransform(self._transform(area))
            for curve in self.curves:
                qt.setPen(
                    QPen(
                        QColor(curve.colour),
                        0,
                        Qt.PenStyle.DotLine if curve.dotted else Qt.PenStyle.SolidLine,
                    )
                )
                points, start = np.array([curve.x, curve.y]).T, 0
                for end in (*np.isnan(curve.y).nonzero()[0].tolist(), len(points)):
                    if end > start:
                        qt.drawPolyline(polygon(points[start:end]))
                    start = end + 1
            if self.marker is not None:
                qt.setPen(QPen(QColor(theme.TEXT), 0))
                qt.drawLine(QLineF(self.marker, self.y_axis.low, self.marker, self.y_axis.high))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and event.button() == Qt.MouseButton.LeftButton:
            span = self.area.left(), self.area.right()
            self.clicked.emit(float(np.interp(event.position().x(), span, self.x_axis[:2])))

    def _transform(self, area: QRectF) -> QTransform:
        """From the axes' units to pixels."""
        (left, right, _), (low, high, _) = self.x_axis, self.y_axis
        across, up = area.width() / (right - left), area.height() / (high - low)
        return QTransform(across, 0, 0, -up, area.left() - across * left, area.bottom() + up * low)

    def _paint_figures(self, qt: QPainter) -> None:
        for row, figures in enumerate(self.figures, 1):
            for column, (words, colour) in enumerate(figures):
                qt.setPen(QColor(colour))
                qt.drawText(_INDENT + column * self.width() // len(figures), row * _LINE_HEIGHT - 3, words)

    def _paint_background(self, area: QRectF) -> QPixmap:
        pixmap = QPixmap(self.size() * self.devicePixelRatioF())
        pixmap.setDevicePixelRatio(self.devicePixelRatioF())
        pixmap.fill(QColor(theme.PANEL))
        with QPainter(pixmap) as qt:
            painter, transform = Painter(qt), self._transform(area)
            for value, words in self.y_axis.ticks.items():
                y = round(transform.map(QPointF(0, value)).y())
                qt.fillRect(QRectF(area.left(), y, area.width(), 1), QColor(theme.RAISED))
                label = QRectF(0, y - 8, _LEFT - 5, 16)
                painter.line(label, words, theme.MUTED, _TICK_SIZE, Align.AlignRight | Align.AlignVCenter)
            for value, words in self.x_axis.ticks.items():
                label = QRectF(transform.map(QPointF(value, 0)).x() - 30, area.bottom() + 2, 60, _FOOT - 4)
                painter.line(label, words, theme.MUTED, _TICK_SIZE, Align.AlignCenter)
        return pixmap
