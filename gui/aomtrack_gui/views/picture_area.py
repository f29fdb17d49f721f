"""The picture area. It paints the present view, and takes clicks on faces and drags of the shape."""

from collections.abc import Callable

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PyQt6.QtWidgets import QWidget

from aomtrack_gui import theme
from aomtrack_gui.session.display_frame import DisplayFrame, View, nearest_face
from aomtrack_gui.session.images import Image
from aomtrack_gui.session.session import Session
from aomtrack_gui.session.value import connect_all
from aomtrack_gui.views import avatar, compare, inside, learn, shadow, shapes, step, track
from aomtrack_gui.views.context import PaintContext
from aomtrack_gui.views.headings import HEADINGS, draw_heading, heading_area
from aomtrack_gui.views.indicators import draw_indicators, draw_stage_indicators
from aomtrack_gui.views.notice_card import NoticeCard
from aomtrack_gui.views.painter import Painter, qimage
from aomtrack_gui.views.viewport import Viewport

_PAINTERS: dict[View, Callable[[PaintContext, QRectF], Viewport | None]] = {
    View.TRACK: track.paint,
    View.INSIDE: inside.paint,
    View.STEP: step.paint,
    View.SHAPES: shapes.paint,
    View.COMPARE: compare.paint,
    View.LEARN: learn.paint,
    View.SHADOW: shadow.paint,
    View.AVATAR: avatar.paint,
}
_PRESENTATION_LAYOUT = (780, 440)
"""Stage mode is laid out as if it were this small, and magnified to the display."""
_FADED = 0.65
_CLICK_RADII = 2.0


class PictureArea(QWidget):
    def __init__(self, session: Session, *, presenting: bool = False) -> None:
        super().__init__()
        self._session, self._presenting = session, presenting
        self.viewport: Viewport | None = None
        """Where the picture was last painted."""
        self._painted: DisplayFrame | None = None
        self._drag_position: QPointF | None = None
        self.card = NoticeCard(self)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(480, 270)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

        settings, learning, player = session.settings, session.learning, session.player
        connect_all(
            self.update,
            *(settings.points, settings.contours, settings.mesh, settings.labels, settings.axes),
            *(settings.picture, session.presenter_screen, session.shape_modes.playing),
            *(settings.head_mesh, settings.avatar_alone, settings.key_colour, session.avatar.renderer),
            *(session.view, session.mirrored, session.notice, session.messages.current),
            *(session.stepper.changed, session.shape_modes.weights, session.feed.measured),
            *(learning.phase, learning.result, learning.in_use, learning.error),
            *(session.recorder.recording, *(stream.sending for stream in session.streams)),
            *(session.point_editor.draft, session.editor.span_start),
            *(session.setup.progress, session.sources.standing_by, player.paused, player.status),
        )
        session.feed.display_frame.connect(
            lambda: None if session.frozen or self._is_prompter else self.update()
        )
        connect_all(self._place_card, session.notice, session.presenter_screen)
        if not presenting:
            session.view.bind(lambda _: self._update_cursor())

    def snapshot(self) -> Image:
        """The view as BGRA at the screen's own resolution, without indicators or messages."""
        ratio = self.devicePixelRatioF()
        bgra = np.empty((round(self.height() * ratio), round(self.width() * ratio), 4), np.uint8)
        image = qimage(bgra)
        image.setDevicePixelRatio(ratio)
        with QPainter(image) as qt:
            self._paint_view(Painter(qt, self._scale))
        return bgra

    def paintEvent(self, event: QPaintEvent | None) -> None:
        session, area = self._session, QRectF(self.rect())
        with QPainter(self) as qt:
            painter = Painter(qt, self._scale)
            heading = heading_area(painter, area, self._presenting)
            if self._is_prompter:
                self._paint_prompter(painter, area)
            else:
                self._paint_view(painter)
            captured = session.avatar_is_alone and not self._is_prompter
            if self._presenting and not captured:
                draw_stage_indicators(painter, heading, session)
            elif not captured:
                if session.notice.value:
                    qt.fillRect(area, theme.translucent(theme.BACKDROP, _FADED))
                draw_indicators(painter, area.adjusted(0, heading.height(), 0, 0), session)
        if self._painted and not session.frozen:
            session.feed.metrics.record_paint(self._painted)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._place_card()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if not (event and event.button() == Qt.MouseButton.LeftButton and self.viewport and self._painted):
            return
        if self._session.frozen or self._session.point_editor.draft.value:
            self._session.point_editor.grab(self.viewport.to_image(event.position()))
            self._drag_position = event.position()
            self._update_cursor()
        elif self.viewport.target.contains(event.position()):
            point = self.viewport.to_image(event.position())
            if face := nearest_face(self._painted.result.faces, point, _CLICK_RADII):
                self._session.toggle_pin(face.id)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event and self._drag_position is not None and self.viewport:
            move = self.viewport.to_image(event.position()) - self.viewport.to_image(self._drag_position)
            (self._session.stepper if self._session.frozen else self._session.point_editor).drag(move)
            self._drag_position = event.position()

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        if self._drag_position is not None:
            self._drag_position = None
            self._update_cursor()
            if self._session.frozen:
                self._session.stepper.drop()

    @property
    def _scale(self) -> float:
        if not self._presenting:
            return 1.0
        return min(self.width() / _PRESENTATION_LAYOUT[0], self.height() / _PRESENTATION_LAYOUT[1])

    @property
    def _is_prompter(self) -> bool:
        """While the view is on another display, this area has only what the audience should not see."""
        return self._session.presenter_screen.value and not self._presenting

    def _paint_prompter(self, painter: Painter, area: QRectF) -> None:
        self._painted = self.viewport = None
        painter.qt.fillRect(area, QColor(theme.BACKDROP))
        if self._session.notice.value is None:
            title, line = HEADINGS[self._session.view.value]
            words = f"On the stage: {title}\n\n{line}\n\nWarnings appear here. F5 ends, and ? lists the keys."
            painter.text(painter.inset(area, 3), words, theme.MUTED, 16)

    def _paint_view(self, painter: Painter) -> None:
        session = self._session
        painter.qt.fillRect(self.rect(), QColor(theme.BACKDROP))
        shown = self._painted = (
            session.stepper.display_frame if session.frozen else session.feed.display_frame.value
        )
        paint = _PAINTERS[session.view.value]
        area = QRectF(self.rect())
        if session.avatar_is_alone:
            self.viewport = None
            avatar.paint_alone(painter, area, session)
            return
        heading = heading_area(painter, area, self._presenting)
        if shown or self._presenting:
            draw_heading(painter, heading, session.view.value, self._presenting)
        area.setTop(heading.bottom())
        self.viewport = (
            paint(PaintContext(painter, session, shown, self._presenting), area) if shown else None
        )

    def _place_card(self) -> None:
        self.card.present(None if self._presenting else self._session.notice.value)

    def _update_cursor(self) -> None:
        if self._presenting:
            return
        hand = (
            Qt.CursorShape.OpenHandCursor if self._drag_position is None else Qt.CursorShape.ClosedHandCursor
        )
        self.setCursor(hand if self._session.frozen else Qt.CursorShape.ArrowCursor)
