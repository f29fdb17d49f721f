"""The few icons, drawn here so that they are the same on every desktop."""

from PyQt6.QtCore import QPointF, Qt
from PyQt6.QtGui import QColor, QIcon, QPainter, QPixmap

from aomtrack_gui import theme

_GRID = 16
_PIXELS = 64

Polygon = tuple[tuple[float, float], ...]


def _upright(left: float, right: float) -> Polygon:
    return ((left, 3), (right, 3), (right, 13), (left, 13))


_POLYGONS: dict[str, tuple[Polygon, ...]] = {
    "play": (((4, 2.5), (13.5, 8), (4, 13.5)),),
    "pause": (_upright(4, 7), _upright(9, 12)),
    "stop": (_upright(3, 13),),
    "forward": (((3, 3), (10.5, 8), (3, 13)), _upright(11, 13)),
    "back": (((13, 3), (5.5, 8), (13, 13)), _upright(3, 5)),
}


def icon(name: str) -> QIcon:
    """One of play, pause, stop, forward, back and record."""
    pixmap = QPixmap(_PIXELS, _PIXELS)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(_PIXELS / _GRID, _PIXELS / _GRID)
        painter.setPen(Qt.PenStyle.NoPen)
        if name == "record":
            painter.setBrush(QColor(theme.BAD))
            painter.drawEllipse(QPointF(8, 8), 5, 5)
        else:
            painter.setBrush(QColor(theme.TEXT))
            for polygon in _POLYGONS[name]:
                painter.drawPolygon(*(QPointF(x, y) for x, y in polygon))
    return QIcon(pixmap)
