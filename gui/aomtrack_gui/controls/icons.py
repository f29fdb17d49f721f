"""The few icons, drawn here so that they are the same on every desktop."""

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QIcon, QPainter, QPixmap

from aomtrack_gui import theme
from aomtrack_gui.views.painter import Painter

_GRID = 16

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
_FACE = (
    *((3, 5.5), (3.3, 8.2), (4.2, 10.7), (5.9, 12.6), (8, 13.3), (10.1, 12.6), (11.8, 10.7), (12.7, 8.2)),
    *((13, 5.5), (6, 5), (10, 5), (8, 7.5), (6.6, 9.8), (8, 10.3), (9.4, 9.8)),
)


def icon(name: str) -> QIcon:
    """One of play, pause, stop, forward, back, record and app."""
    result = QIcon(draw(name, theme.BAD if name == "record" else theme.TEXT))
    result.addPixmap(draw(name, theme.DISABLED), QIcon.Mode.Disabled)
    return result


def draw(name: str, colour: str = theme.TEXT, pixels: int = 64) -> QPixmap:
    pixmap = QPixmap(pixels, pixels)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as qt:
        qt.scale(pixels / _GRID, pixels / _GRID)
        painter = Painter(qt)
        if name == "app":
            painter.box(QRectF(0, 0, _GRID, _GRID), theme.PANEL, 3)
            painter.dots([QPointF(x, y) for x, y in _FACE], theme.ACCENT, 0.85)
        elif name == "record":
            painter.dots([QPointF(8, 8)], colour, 5)
        else:
            painter.fill_with(colour)
            for polygon in _POLYGONS[name]:
                qt.drawPolygon(*(QPointF(x, y) for x, y in polygon))
    return pixmap
