"""The picture area. It paints the present view, and takes clicks on faces and drags of the shape."""

from collections.abc import Callable

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PyQt6.QtWidgets import QWidget

from aomtrack_gui import theme
from aomtrack_gui.session.fields import Image
from aomtrack_gui.session.observable import on_any
from aomtrack_gui.session.session import Session
from aomtrack_gui.session.shot import Shot, View
from aomtrack_gui.views import compare, inside, learn, shapes, step, track
from aomtrack_gui.views.ink import Ink, qimage
from aomtrack_gui.views.notice_card import NoticeCard
from aomtrack_gui.views.overlay import face_at
from aomtrack_gui.views.scene import Scene
from aomtrack_gui.views.signs import draw_signs
from aomtrack_gui.views.viewport import Viewport

_PAINTERS: dict[View, Callable[[Scene, QRectF], Viewport]] = {
    View.TRACK: track.paint,
    View.INSIDE: inside.paint,
    View.STEP: step.paint,
    View.SHAPES: shapes.paint,
    View.COMPARE: compare.paint,
    View.LEARN: learn.paint,
}
_STAGE_LAYOUT = (780, 440)
"""The stage is laid out as if it were this small, and magnified to the display."""
_FADED = 0.65


class Canvas(QWidget):
    def __init__(self, session: Session, *, on_stage: bool = False) -> None:
        super().__init__()
        self._session, self._on_stage = session, on_stage
        self.viewport: Viewport | None = None
        """Where the picture was last painted."""
        self._painted: Shot | None = None
        self._grip: QPointF | None = None
        self.card = NoticeCard(self, on_stage)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(480, 270)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

        settings, learning, player = session.settings, session.learning, session.player
        on_any(
            self.update,
            *(settings.points, settings.contours, settings.mesh, settings.labels, settings.axes),
            *(
                session.view,
                session.mirrored,
                session.notice,
                session.messages.current,
                session.probe.changed,
            ),
            *(session.modes.weights, learning.phase, learning.lesson, learning.in_use, learning.fault),
            *(
                session.recorder.recording,
                session.osc.sending,
                session.opentrack.sending,
                session.feed.measured,
            ),
            *(session.fitting.progress, session.sources.standing_by, player.paused, player.status),
        )
        session.feed.shot.when(lambda _: not session.frozen, self.update)
        session.notice.bind(lambda _: self._place_card())
        if not on_stage:
            session.view.bind(lambda _: self._show_hand())

    def snapshot(self) -> Image:
        """The view as BGRA at the screen's own resolution, without signs or messages."""
        ratio = self.devicePixelRatioF()
        bgra = np.empty((round(self.height() * ratio), round(self.width() * ratio), 4), np.uint8)
        image = qimage(bgra)
        image.setDevicePixelRatio(ratio)
        with QPainter(image) as painter:
            self._paint_view(Ink(painter, self._scale))
        return bgra

    def paintEvent(self, event: QPaintEvent | None) -> None:
        session, area = self._session, QRectF(self.rect())
        with QPainter(self) as painter:
            ink = Ink(painter, self._scale)
            self._paint_view(ink)
            if session.notice.value:
                painter.fillRect(area, theme.translucent(theme.BACKDROP, _FADED))
            draw_signs(ink, area, session)
        if self._painted and not session.frozen:
            session.feed.meters.note_paint(self._painted)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._place_card()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if not (event and event.button() == Qt.MouseButton.LeftButton and self.viewport and self._painted):
            return
        if self._session.frozen:
            self._grip = event.position()
            self._show_hand()
        elif face := face_at(self.viewport, self._painted.result, event.position()):
            self._session.choose_primary(face.id)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event and self._grip is not None and self.viewport:
            self._session.probe.drag(
                self.viewport.to_image(event.position()) - self.viewport.to_image(self._grip)
            )
            self._grip = event.position()

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        if self._grip is not None:
            self._grip = None
            self._show_hand()
            self._session.probe.let_go()

    @property
    def _scale(self) -> float:
        if not self._on_stage:
            return 1.0
        return min(self.width() / _STAGE_LAYOUT[0], self.height() / _STAGE_LAYOUT[1])

    def _paint_view(self, ink: Ink) -> None:
        session = self._session
        ink.painter.fillRect(self.rect(), QColor(theme.BACKDROP))
        shot = self._painted = session.probe.shot if session.frozen else session.feed.shot.value
        paint = _PAINTERS[session.view.value]
        self.viewport = (
            paint(Scene(ink, session, shot, self._on_stage), QRectF(self.rect())) if shot else None
        )

    def _place_card(self) -> None:
        self.card.present(self._session.notice.value, self._scale)

    def _show_hand(self) -> None:
        if self._on_stage:
            return
        hand = Qt.CursorShape.OpenHandCursor if self._grip is None else Qt.CursorShape.ClosedHandCursor
        self.setCursor(hand if self._session.frozen else Qt.CursorShape.ArrowCursor)
