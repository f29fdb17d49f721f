"""Qt's event loop, as the session's scheduler."""

from collections.abc import Callable

from PyQt6.QtCore import QObject, Qt, QTimer, pyqtSignal, pyqtSlot


class QtScheduler(QObject):
    _posted = pyqtSignal(object)

    def __init__(self) -> None:
        super().__init__()
        self._posted.connect(self._do, Qt.ConnectionType.QueuedConnection)  # type: ignore[call-arg]

    def post(self, action: Callable[[], object]) -> None:
        self._posted.emit(action)

    def later(self, seconds: float, action: Callable[[], object]) -> None:
        QTimer.singleShot(round(seconds * 1000), action)

    @pyqtSlot(object)
    def _do(self, action: Callable[[], object]) -> None:
        action()
