"""A window for OBS to capture: the avatar or the overlay on a key colour, at a fixed size."""

from collections.abc import Iterable

from PyQt6.QtCore import QRectF, QSize, Qt
from PyQt6.QtGui import QAction, QCloseEvent, QColor, QPaintEvent
from PyQt6.QtWidgets import QWidget

from aomtrack_gui.session.session import Session
from aomtrack_gui.session.settings import KEY_COLOURS
from aomtrack_gui.session.value import connect_all
from aomtrack_gui.views.avatar import draw_head
from aomtrack_gui.views.canvas import Surface
from aomtrack_gui.views.overlay import draw_faces
from aomtrack_gui.views.painter import bounds
from aomtrack_gui.views.viewport import Viewport

_HEIGHT_AT_SCALE_ONE = 540


class OutputWindow(QWidget):
    """It never shows the picture. Its title never changes, since OBS finds it by that."""

    def __init__(self, session: Session, actions: Iterable[QAction]) -> None:
        super().__init__()
        self._session, settings = session, session.settings
        self._surface: Surface | None = None
        self.setWindowTitle("aomtrack output")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.addActions(actions)
        connect_all(
            self.update,
            *(session.feed.display_frame, session.notice, session.mirrored, session.avatar.renderer),
            *(settings.output_content, settings.key_colour, *settings.overlays),
        )
        connect_all(self._arrange, settings.output_window, settings.output_size, session.setup.model)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        session, area = self._session, QRectF(self.rect())
        shown, colour = session.feed.display_frame.value, KEY_COLOURS[session.settings.key_colour.value]
        self._surface = Surface.for_widget(self, self._surface)
        with self._surface.painting(self.height() / _HEIGHT_AT_SCALE_ONE) as painter:
            painter.qt.fillRect(area, QColor(colour))
            if session.settings.output_content.value == "avatar":
                draw_head(painter, area, session, colour)
            elif shown and not session.notice.value:
                viewport = Viewport.fitting(bounds(shown.result.frame.pixels), area, session.mirrored.value)
                draw_faces(painter, viewport, shown.result, session, bare=True)
        self._surface.copy_to(self)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        self._session.settings.output_window.set(False)

    def _arrange(self) -> None:
        """The size is in the screen's own pixels, which are what OBS gets."""
        settings = self._session.settings
        self.setFixedSize(QSize(*map(int, settings.output_size.value.split("x"))) / self.devicePixelRatioF())
        self.setVisible(settings.output_window.value)
        if settings.output_window.value and self._session.setup.model.value:
            self._session.avatar.prepare()
