"""A file's timeline: confidence along its length, so that lost stretches stand out, and a place to scrub."""

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import QLineF, QRectF, Qt
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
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

    def paintEvent(self, event: QPaintEvent | None) -> None:
        feed = self._session.feed
        confidence, shown = feed.history.timeline, feed.display_frame.value
        if not len(confidence):
            return
        strip = confidence_strip(confidence, self.width(), _HEIGHT - 6)
        with QPainter(self) as qt:
            qt.drawImage(QRectF(self.rect()).adjusted(0, 3, 0, -3), qimage(strip))
            index = self._held_at if self._held_at is not None else shown.result.frame.index if shown else 0
            place = min(max((index + 0.5) / len(confidence) * self.width(), 1), self.width() - 1)
            Painter(qt).pen(theme.TEXT, 2)
            qt.drawLine(QLineF(place, 1, place, _HEIGHT - 1))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and event.button() == Qt.MouseButton.LeftButton:
            self._was_paused = self._session.player.paused.value
            self._session.player.set_paused(True)
            self._scrub(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event and self._held_at is not None:
            self._scrub(event)

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        if self._held_at is not None:
            self._held_at = None
            self._session.player.set_paused(self._was_paused)

    def _scrub(self, event: QMouseEvent) -> None:
        count = self._session.player.frame_count
        index = min(max(int(event.position().x() / self.width() * count), 0), count - 1)
        if index != self._held_at:
            self._held_at = index
            self._session.player.seek(index)
            self.update()
