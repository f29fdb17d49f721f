"""Stage mode: the picture area alone, large, on the whole of one display."""

from collections.abc import Iterable

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction, QCloseEvent, QGuiApplication, QKeySequence, QScreen, QShortcut

from aomtrack_gui.session.session import Session
from aomtrack_gui.views.picture_area import PictureArea
from aomtrack_gui.views.registry import Views


def choose_screen(name: str, home: QScreen | None) -> QScreen | None:
    """The display of that name; failing that, one that is not the main one, which is likely the projector."""
    screens = QGuiApplication.screens()
    named = [screen for screen in screens if name and screen.name() == name]
    others = [screen for screen in screens if screen is not QGuiApplication.primaryScreen()]
    return next(iter(named + others), home)


def presenter_screen(stage: QScreen | None, home: QScreen | None) -> QScreen | None:
    """A display that the audience does not see: the window's own, if it can be. A mirrored one is not."""
    screens = [screen for screen in (home, *QGuiApplication.screens()) if screen]
    return next(
        (each for each in screens if stage and not each.geometry().intersects(stage.geometry())), None
    )


class PresentationWindow(PictureArea):
    def __init__(self, session: Session, views: Views, actions: Iterable[QAction]) -> None:
        super().__init__(session, views, presenting=True)
        self.setWindowTitle("aomtrack stage")
        self.setCursor(Qt.CursorShape.BlankCursor)
        self.addActions(actions)
        self._display: QScreen | None = None
        QShortcut(QKeySequence("Esc"), self).activated.connect(self.close)
        if isinstance(app := QGuiApplication.instance(), QGuiApplication):
            app.screenRemoved.connect(self._on_screen_removed)

    def show_on(self, screen: QScreen | None) -> None:
        self._display = screen
        if screen:
            self.setScreen(screen)
            self.setGeometry(screen.geometry())
        self.showFullScreen()
        self.activateWindow()

    def closeEvent(self, event: QCloseEvent | None) -> None:
        self._session.presenting.set(False)

    def _on_screen_removed(self, screen: QScreen) -> None:
        if self._session.presenting.value and screen is self._display:
            self._session.presenting.set(False)
            self._session.messages.error("The stage's display was unplugged. F5 presents again.")
