"""Measures of a running window that do not rely on its own metrics."""

import time

import psutil
from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtGui import QPaintEvent

from aomtrack_gui.session.display_frame import DisplayFrame
from aomtrack_gui.session.session import Session
from aomtrack_gui.views.picture_area import PictureArea

HEARTBEAT_MS = 2
NOTABLE_CORES = 0.25


class Heartbeat:
    """A timer on the GUI thread. A gap between two beats is time in which a key would have gone unheard."""

    def __init__(self) -> None:
        self.longest_gap = 0.0
        self._last = time.perf_counter()
        self._timer = QTimer()
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._beat)
        self._timer.start(HEARTBEAT_MS)

    def stop(self) -> float:
        """The longest gap, in ms."""
        self._timer.stop()
        return 1000 * self.longest_gap

    def _beat(self) -> None:
        now = time.perf_counter()
        self.longest_gap, self._last = max(self.longest_gap, now - self._last), now


class Crowding:
    """What other programs take of the processors from now on. A busy machine spoils wall-clock figures."""

    def __init__(self) -> None:
        self._began, self._before = time.perf_counter(), self._others_time()

    def note(self) -> str:
        cores = (self._others_time() - self._before) / (time.perf_counter() - self._began)
        return f"other programs took {cores:.1f} cores" if cores >= NOTABLE_CORES else ""

    def _others_time(self) -> float:
        times = psutil.cpu_times()
        return times.user + times.nice + times.system - time.process_time()


class PaintLog:
    """The age of each new frame once its paint has been handed to the display, on any picture area."""

    def __init__(self, session: Session) -> None:
        self.ages: list[float] = []
        self._last: DisplayFrame | None = None
        paint = PictureArea.paintEvent

        def logged(area: PictureArea, event: QPaintEvent | None) -> None:
            paint(area, event)
            shown = session.feed.display_frame.value
            if shown and (self._last is None or shown.result.frame is not self._last.result.frame):
                self._last, arrival = shown, shown.result.frame.arrival
                # Qt flushes after the paint, so the clock is read on the next turn of the loop.
                QTimer.singleShot(0, lambda: self.ages.append(time.perf_counter() - arrival))

        PictureArea.paintEvent = logged  # type: ignore[method-assign, assignment]
