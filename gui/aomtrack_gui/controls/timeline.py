"""A file's timeline: confidence along its length, so that lost stretches stand out, and a place to scrub."""

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import QLineF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from aomtrack_gui import theme
from aomtrack_gui.session.session import Session
from aomtrack_gui.views.painter import Painter, qimage

_HEIGHT = 26


def confidence_strip(confidence: NDArray[np.float32], width: int, height: int) -> NDArray[np.uint8]:
    """(height, width, 4) BGRA bars. A column shows the worst of its frames, so one lost frame is seen."""
    worst = np.fmin.reduceat(confidence, np.arange(width) * len(confidence) // width)
    levels = np.linspace(1, 0, height, endpoint=False)[:, None]
    unseen, held, lost = (
        np.uint32(QColor(colour).rgb()) for colour in (theme.RAISED, theme.TIMELINE, theme.BAD)
    )
    strip = np.where(worst == 0, lost, np.where(worst >= levels, held, unseen))
    return strip.view(np.uint8).reshape(height, width, 4)


class Timeline(QWidget):
    moved = pyqtSignal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._held_at: int | None = None
        self._was_paused = False
        self.setFixedHeight(_HEIGHT)
        self.setMinimumWidth(80)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip("Click or drag to seek. Blue is confidence, and orange had no primary face.")
        session.review.course.connect(lambda: self.update())

    @property
    def playhead(self) -> float:
        """In pixels from the left."""
        shown = self._session.feed.display_frame.value
        index = self._held_at if self._held_at is not None else shown.result.frame.index if shown else 0
        return min(
            max((index + 0.5) / max(self._session.player.frame_count, 1) * self.width(), 1), self.width() - 1
        )

    def refresh(self) -> None:
        self.update()
        self.moved.emit()

    def hold(self, x: float) -> None:
        self._was_paused = self._session.player.paused.value
        self._session.player.set_paused(True)
        self._scrub(x)

    def drag(self, x: float) -> None:
        if self._held_at is not None:
            self._scrub(x)

    def let_go(self) -> None:
        if self._held_at is not None:
            self._held_at = None
            self._session.player.set_paused(self._was_paused)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        course = self._session.review.course.value
        confidence = course.confidence if course else self._session.feed.history.timeline
        if not len(confidence):
            return
        strip = confidence_strip(confidence, self.width(), _HEIGHT - 6)
        with QPainter(self) as qt:
            qt.drawImage(QRectF(self.rect()).adjusted(0, 3, 0, -3), qimage(strip))
            Painter(qt).pen(theme.TEXT, 2)
            qt.drawLine(QLineF(self.playhead, 1, self.playhead, _HEIGHT - 1))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self.moved.emit()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and event.button() == Qt.MouseButton.LeftButton:
            self.hold(event.position().x())

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event:
            self.drag(event.position().x())

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        self.let_go()

    def _scrub(self, x: float) -> None:
        count = self._session.player.frame_count
        index = min(max(int(x / self.width() * count), 0), count - 1)
        if index != self._held_at:
            self._held_at = index
            self._session.player.seek(index)
            self.refresh()
