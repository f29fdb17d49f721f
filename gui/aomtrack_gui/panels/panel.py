"""The base of every panel: a dock that does no work while it is hidden."""

from psygnal import SignalInstance
from PyQt6.QtWidgets import QDockWidget, QWidget

from aomtrack_gui.session.session import Session
from aomtrack_gui.session.value import connect_all


class Panel(QDockWidget):
    """Calls `refresh` after any of `signals`, but only while on show. A saved layout knows it by `name`."""

    def __init__(
        self, name: str, title: str, body: QWidget, session: Session, *signals: SignalInstance
    ) -> None:
        super().__init__(title)
        self.setObjectName(name)
        self.setWidget(body)
        self.session = session
        self.watched = False
        connect_all(lambda: self.refresh() if self.watched else None, *signals)
        # Unlike isVisible, this knows of a tab that is behind another.
        self.visibilityChanged.connect(self.watch)

    def watch(self, watched: bool) -> None:
        self.watched = watched
        if watched:
            self.refresh()

    def refresh(self) -> None:
        raise NotImplementedError

    def no_face_text(self) -> str:
        shown = self.session.feed.display_frame.value
        return "Primary face hidden" if shown and shown.result.faces and not shown.face else "No face"
