"""The strip over every view: its title and caption, the indicators, and the talk's progress."""

from collections.abc import Sequence
from typing import NamedTuple

from PyQt6.QtCore import QPointF, QRectF
from PyQt6.QtGui import QColor

from aomtrack_gui import theme
from aomtrack_gui.views.painter import Align, Painter

FITTER_LINES = {
    "cascade": "Learned steps, then the paper's iteration",
    "project-out": "Active Orientation Model, one fixed template",
    "alternating": "Active Orientation Model, a template that adapts",
    "simultaneous": "Active Orientation Model, shape and looks at once",
    "aam": "Active Appearance Model: the baseline, on brightness",
}
_ONE_LINE, _TWO_LINES = 34, 54
_LEFT, _RIGHT = Align.AlignLeft | Align.AlignVCenter, Align.AlignRight | Align.AlignVCenter


class Heading(NamedTuple):
    title: str
    line: str
    indicators: Sequence[tuple[str, str]] = ()
    """Words and colours, the most important first."""
    warning: tuple[str, str] | None = None
    """It takes the place of the line, on a stage with no second display."""
    slides: Sequence[bool] = ()
    """For each slide of the talk, whether it is this one."""


def heading_area(painter: Painter, area: QRectF, presenting: bool) -> QRectF:
    height = round((_TWO_LINES if presenting else _ONE_LINE) * painter.scale)
    return QRectF(area.left(), area.top(), area.width(), height)


def draw_heading(painter: Painter, strip: QRectF, heading: Heading) -> None:
    """One line. The indicators have the first claim on its room."""
    painter.qt.fillRect(strip, QColor(theme.BACKDROP))
    room = _draw_indicators(painter, strip.adjusted(painter.margin, 0, -painter.margin, 0), heading, 13)
    width = painter.line(room, painter.elided(heading.title, 16, room), theme.TEXT, 14, _LEFT, bold=True)
    room.setLeft(room.left() + width + painter.margin)
    painter.line(room, painter.elided(heading.line, 13, room), theme.MUTED, 13, _LEFT)


def draw_stage_heading(painter: Painter, strip: QRectF, heading: Heading) -> None:
    painter.qt.fillRect(strip, QColor(theme.BACKDROP))
    room = strip.adjusted(painter.margin, painter.margin / 2, -painter.margin, 0)
    width = painter.line(room, heading.title, theme.TEXT, 22, Align.AlignLeft | Align.AlignTop, bold=True)
    _draw_indicators(
        painter, room.adjusted(width + painter.margin, 0, 0, -strip.height() * 0.35), heading, 11
    )
    if heading.warning:
        words, colour = heading.warning
        painter.line(room, painter.elided(words, 12, room), colour, 12, Align.AlignLeft | Align.AlignBottom)
    else:
        painter.line(room, heading.line, theme.MUTED, 15, Align.AlignLeft | Align.AlignBottom)
    for number, on_show in enumerate(reversed(heading.slides)):
        place = strip.topRight() + QPointF(-15 - 10 * number, 7) * painter.scale
        painter.dots([place], theme.ACCENT if on_show else theme.LINE, 2.5)


def _draw_indicators(painter: Painter, room: QRectF, heading: Heading, size: float) -> QRectF:
    """From the right. Returns the room that is left."""
    for words, colour in heading.indicators:
        if room.width() > 6 * painter.margin:
            room.setRight(
                room.right() - painter.line(room, words, theme.TEXT, size, _RIGHT) - 9 * painter.scale
            )
            painter.dots([QPointF(room.right(), room.center().y())], colour, 0.3 * size)
            room.setRight(room.right() - 1.5 * painter.margin)
    return room
