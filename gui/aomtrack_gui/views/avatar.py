"""The primary face's avatar: beside the picture and the blendshapes, or alone on a key colour."""

from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QColor

from aomtrack_gui import theme
from aomtrack_gui.session.session import Session
from aomtrack_gui.session.settings import KEY_COLOURS
from aomtrack_gui.views.blendshape_bars import draw_blendshapes
from aomtrack_gui.views.context import PaintContext
from aomtrack_gui.views.painter import Painter, bounds
from aomtrack_gui.views.viewport import Viewport

_SPARE_WIDTH = 1.2  # The head is narrower than its square picture, whose sides may be cut.


def paint_alone(painter: Painter, area: QRectF, session: Session) -> None:
    colour = KEY_COLOURS[session.settings.key_colour.value]
    painter.qt.fillRect(area, QColor(colour))
    _draw_head(painter, area, session, colour)


def paint(context: PaintContext, area: QRectF) -> Viewport:
    painter, session = context.painter, context.session
    picture, card, bars = painter.columns(painter.inset(area, 0.6), 4, 5, 3)
    painter.box(card, theme.PANEL)
    if not _draw_head(
        painter, card.adjusted(painter.margin / 2, 0, -painter.margin / 2, 0), session, theme.PANEL
    ):
        painter.text(card, "Preparing the 3D head…", theme.MUTED, 16)
    draw_blendshapes(painter, bars, context.display_frame.face, context.mirrored)
    return context.draw_pane(picture)


def _draw_head(painter: Painter, area: QRectF, session: Session, background: str) -> bool:
    """It stands on the area's foot. Returns whether it is ready."""
    shown, device = session.feed.display_frame.value, painter.qt.device()
    size = max(int(min(area.height(), area.width() * _SPARE_WIDTH)), 1)
    target = QRectF(round(area.center().x() - size / 2), round(area.bottom()) - size, size, size)
    side = round(size * (device.devicePixelRatioF() if device else 1))
    face = shown.face if shown and not session.notice.value else None
    bgra = session.avatar.picture(face, side, QColor(background).rgba())
    if bgra is not None:
        painter.qt.save()
        painter.qt.setClipRect(area)
        painter.picture(bgra, Viewport(bounds(bgra), target, session.mirrored.value))
        painter.qt.restore()
    return bgra is not None
