"""The base of every panel: a dock that does no work while it is hidden."""

from psygnal import SignalInstance
from PyQt6.QtWidgets import QDockWidget, QWidget

from aomtrack_gui.session.jobs import Throttle
from aomtrack_gui.session.session import Session


class Panel(QDockWidget):
    """Calls `refresh` after any of `signals`, at most once in `interval` seconds, and only while on show."""

    def __init__(
        self, title: str, tip: str, session: Session, interval: float, *signals: SignalInstance
    ) -> None:
        super().__init__(title)
        self.setObjectName(title)
        self.session = session
        self.watched = False
        self.body = QWidget()
        self.body.setToolTip(tip)
        self.setWidget(self.body)
        self._refreshing = Throttle(session.jobs, interval, lambda: self.refresh() if self.watched else None)
        for signal in signals:
            signal.connect(lambda: self._refreshing.request() if self.watched else None)
        # Unlike isVisible, this knows of a tab that is behind another.
        self.visibilityChanged.connect(self.watch)

    def watch(self, watched: bool) -> None:
        self.watched = watched
        if watched:
            self._refreshing.request()

    def refresh(self) -> None:
        raise NotImplementedError
