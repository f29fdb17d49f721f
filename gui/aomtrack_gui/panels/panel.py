"""What the instruments share: a dock that does no work while it cannot be seen."""

from PyQt6.QtWidgets import QDockWidget, QWidget

from aomtrack_gui.session.jobs import Throttle
from aomtrack_gui.session.observable import Event
from aomtrack_gui.session.session import Session


class Panel(QDockWidget):
    """Calls `refresh` after any of `events`, at most once in `interval` seconds, and only while on show."""

    def __init__(self, title: str, tip: str, session: Session, interval: float, *events: Event) -> None:
        super().__init__(title)
        self.setObjectName(title)
        self.session = session
        self.watched = False
        self.body = QWidget()
        self.body.setToolTip(tip)
        self.setWidget(self.body)
        self._refreshing = Throttle(session.jobs, interval, lambda: self.refresh() if self.watched else None)
        for event in events:
            event.when(lambda _: self.watched, self._refreshing.request)
        # Unlike isVisible, this knows of a tab that is behind another.
        self.visibilityChanged.connect(self.watch)

    def watch(self, watched: bool) -> None:
        self.watched = watched
        if watched:
            self._refreshing.request()

    def refresh(self) -> None:
        raise NotImplementedError
