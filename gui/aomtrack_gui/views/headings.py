"""The strip over every view: its title and caption, and the talk's progress."""

from PyQt6.QtCore import QPointF, QRectF

from aomtrack_gui import theme
from aomtrack_gui.views.painter import Align, Painter

FITTER_LINES = {
    "cascade": "Learned steps, then the Active Orientation Model",
    "project-out": "Active Orientation Model, with one fixed template",
    "alternating": "Active Orientation Model, with a template that adapts",
    "simultaneous": "Active Orientation Model, shape and looks at once",
    "aam": "Active Appearance Model: the baseline, on brightness",
}
_ONE_LINE, _TWO_LINES = 34, 54


def heading_area(painter: Painter, area: QRectF, presenting: bool) -> QRectF:
    height = (_TWO_LINES if presenting else _ONE_LINE) * painter.scale
    return QRectF(area.left(), area.top(), area.width(), height)


def draw_heading(painter: Painter, strip: QRectF, title: str, line: str, presenting: bool) -> None:
    """In the window the line follows the title, and on the stage it is under it."""
    room = strip.adjusted(painter.margin, painter.margin / 2, -painter.margin, 0)
    if presenting:
        painter.line(room, title, theme.TEXT, 22, Align.AlignLeft | Align.AlignTop, bold=True)
        painter.line(room, line, theme.MUTED, 15, Align.AlignLeft | Align.AlignBottom)
    else:
        room.setTop(strip.top())
        left = Align.AlignLeft | Align.AlignVCenter
        width = painter.line(room, title, theme.TEXT, 14, left, bold=True)
        room.setLeft(room.left() + width + painter.margin)
        painter.line(room, painter.elided(line, 13, room), theme.MUTED, 13, left)


def draw_progress(painter: Painter, strip: QRectF, slide: int, count: int) -> None:
    """A dot for each slide, in the top right corner."""
    for number in range(count):
        place = strip.topRight() + QPointF(-5 - 10 * (count - number), 7) * painter.scale
        painter.dots([place], theme.ACCENT if number == slide else theme.LINE, 2.5)


def draw_warning(painter: Painter, strip: QRectF, words: str, colour: str) -> None:
    """In place of the heading's line, where a stage with no second display says what is wrong."""
    room = strip.adjusted(painter.margin, strip.height() * 0.62, -painter.margin, 0)
    painter.box(painter.inset(room, -0.1), theme.BACKDROP, 0)
    painter.line(room, painter.elided(words, 12, room), colour, 12, Align.AlignLeft | Align.AlignVCenter)
