"""The picture area. It paints the present view, and takes clicks on faces and drags of the shape."""

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QMouseEvent, QPaintEvent, QResizeEvent
from PyQt6.QtWidgets import QWidget

from aomtrack_gui import theme
from aomtrack_gui.session.display_frame import DisplayFrame, nearest_face
from aomtrack_gui.session.images import Image
from aomtrack_gui.session.session import Session
from aomtrack_gui.session.value import connect_all
from aomtrack_gui.views.canvas import Canvas, Surface
from aomtrack_gui.views.context import PaintContext
from aomtrack_gui.views.headings import Heading, draw_heading, draw_stage_heading, heading_area
from aomtrack_gui.views.indicators import draw_messages, list_indicators, stage_indicators, stage_warning
from aomtrack_gui.views.notice_card import NoticeCard
from aomtrack_gui.views.registry import Views
from aomtrack_gui.views.viewport import Viewport

_PRESENTATION_LAYOUT = (780, 440)
"""Stage mode is laid out as if it were this small, and magnified to the display."""
_FADED = 0.65
_CLICK_RADII = 2.0


class PictureArea(QWidget):
    def __init__(self, session: Session, views: Views, *, presenting: bool = False) -> None:
        super().__init__()
        self._session, self._views, self._presenting = session, views, presenting
        self.viewport: Viewport | None = None
        """Where the picture was last painted."""
        self._painted: DisplayFrame | None = None
        self._surface: Surface | None = None
        self._drag_position: QPointF | None = None
        self.card = NoticeCard(self)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(480, 270)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

        player, feed = session.player, session.feed
        connect_all(
            self.update,
            *(views.changed, *session.settings.overlays, session.mirrored, session.avatar.renderer),
            *(session.notice, session.messages.current, session.presenter_screen, session.setup.progress),
            *(session.recorder.recording, *(stream.sending for stream in session.streams)),
            *(
                session.editor.span_start,
                session.review.percent,
                session.sources.standing_by,
                player.paused,
                player.status,
            ),
        )
        feed.display_frame.connect(
            lambda: None if views.current.frozen or self._is_prompter else self.update()
        )
        feed.measured.connect(lambda: None if feed.reading.display_rate else self.update())
        connect_all(self._place_card, session.notice, session.presenter_screen)
        connect_all(self._update_cursor, session.view)

    def snapshot(self) -> Image:
        """The view as BGRA at the screen's own resolution, without indicators or messages."""
        surface = Surface.for_widget(self)
        with surface.painting(self._scale) as painter:
            self._paint_view(painter, indicators=False)
        return surface.bgra

    def paintEvent(self, event: QPaintEvent | None) -> None:
        self._surface = Surface.for_widget(self, self._surface)
        with self._surface.painting(self._scale) as painter:
            self._paint_view(painter, indicators=True)
        self._surface.copy_to(self)
        if self._painted and not self._views.current.frozen:
            self._session.feed.metrics.record_paint(self._painted)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._place_card()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if not (event and event.button() == Qt.MouseButton.LeftButton and self.viewport and self._painted):
            return
        point = self.viewport.to_image(event.position())
        if self._views.current.grab(point):
            self._drag_position = event.position()
            self._update_cursor()
        elif self.viewport.target.contains(event.position()) and (
            face := nearest_face(self._painted.result.faces, point, _CLICK_RADII)
        ):
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self._session.feed.toggle_second(face.id)
            else:
                self._session.toggle_pin(face.id)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event and self._drag_position is not None and self.viewport:
            move = self.viewport.to_image(event.position()) - self.viewport.to_image(self._drag_position)
            self._views.current.drag(move)
            self._drag_position = event.position()

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        if self._drag_position is not None:
            self._drag_position = None
            self._update_cursor()
            self._views.current.drop()

    @property
    def _scale(self) -> float:
        if not self._presenting:
            return 1.0
        return min(self.width() / _PRESENTATION_LAYOUT[0], self.height() / _PRESENTATION_LAYOUT[1])

    @property
    def _is_prompter(self) -> bool:
        """While the view is on another display, this area has only what the audience should not see."""
        return self._session.presenter_screen.value and not self._presenting

    def _paint_view(self, painter: Canvas, *, indicators: bool) -> None:
        surface = painter.surface
        session, view, area = self._session, self._views.current, QRectF(self.rect())
        shown = self._painted = None if self._is_prompter else view.display_frame
        self.viewport = None
        if view.bare and not self._is_prompter:
            view.paint_bare(painter, area)
            surface.heading = None
            return
        strip = heading_area(painter, area, self._presenting)
        area.setTop(strip.bottom())
        painter.qt.fillRect(area.toRect(), QColor(theme.BACKDROP))
        if shown:
            self.viewport = view.paint(PaintContext(painter, session, shown, self._presenting), area)
        elif self._is_prompter and session.notice.value is None:
            painter.text(painter.inset(area, 3), self._prompt(), theme.MUTED, 16)
        if indicators and not self._presenting:
            if session.notice.value:
                painter.qt.fillRect(area, theme.translucent(theme.BACKDROP, _FADED))
            draw_messages(painter, area, session)
        if (heading := self._heading(indicators)) != surface.heading:  # It seldom changes.
            surface.heading = heading
            (draw_stage_heading if self._presenting else draw_heading)(painter, strip, heading)

    def _heading(self, indicators: bool) -> Heading:
        session, view, talk = self._session, self._views.current, self._views.talk
        heading = Heading(*view.heading()) if self._painted or self._presenting else Heading("", "")
        if not indicators:
            return heading
        if not self._presenting:
            return heading._replace(indicators=list_indicators(session, view.frozen))
        return heading._replace(
            indicators=stage_indicators(session, view.frozen),
            warning=None if session.presenter_screen.value else stage_warning(session),
            slides=[each is view for each in talk] if view.in_talk else (),
        )

    def _prompt(self) -> str:
        now, coming = "\n".join(self._views.current.heading()), self._views.cue_after(1)
        then = f"Next: {coming[0].lines[coming[1]]}" if coming else "This is the last slide."
        return f"On the stage: {now}\n\n{then}\n\nWarnings appear here. F5 ends, and ? lists the keys."

    def _place_card(self) -> None:
        self.card.present(None if self._presenting else self._session.notice.value)

    def _update_cursor(self) -> None:
        if self._presenting:
            return
        hand = (
            Qt.CursorShape.OpenHandCursor if self._drag_position is None else Qt.CursorShape.ClosedHandCursor
        )
        self.setCursor(hand if self._views.current.frozen else Qt.CursorShape.ArrowCursor)
