"""Makes a panel plot the whole of the open video, with a cursor, and seek on a click."""

import pyqtgraph as pg
from PyQt6.QtCore import QPointF, Qt

from aomtrack.pose import Pose
from aomtrack_gui import theme
from aomtrack_gui.panels.plot import PlotPanel
from aomtrack_gui.session.history import Series
from aomtrack_gui.session.review.course import Course

_COLUMNS = 300


def _time_label(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02}" if minutes else f"{round(seconds, 1):g} s"


class WholeFilePlot:
    def __init__(self, panel: PlotPanel, series: Series) -> None:
        self._panel, self._series, self._session = panel, series, panel.session
        self.course: Course | None = None
        """The one that is drawn, if any."""
        self._centre: Pose | None = None
        self._cursor = pg.InfiniteLine(pen=pg.mkPen(theme.TEXT))
        self._cursor.hide()
        panel.plot.addItem(self._cursor)
        panel.plot.scene().sigMouseClicked.connect(lambda click: self._seek(click.scenePos()))

    def draw(self) -> bool:
        """Returns False if the panel is to show the last seconds instead."""
        review, feed = self._session.review, self._session.feed
        course = review.course.value if review.whole_plots.value else None
        if course is not self.course or feed.centre.value is not self._centre:
            self.course, self._centre = course, feed.centre.value
            self._cursor.setVisible(course is not None)
            self._panel.plot.setCursor(
                Qt.CursorShape.PointingHandCursor if course else Qt.CursorShape.ArrowCursor
            )
            if course:
                self._draw_curves(course)
        if course and (shown := feed.display_frame.value):
            self._cursor.setValue(shown.result.frame.index)
        return course is not None

    def _draw_curves(self, course: Course) -> None:
        frames, rows = course.outline(self._series, self._centre, _COLUMNS)
        for curve, values in zip(self._panel.curves, rows, strict=True):
            curve.setData(frames, values, connect="finite")
        if source := self._session.player.source.value:
            last = max(course.frame_count - 1, 1)
            ticks: dict[float, str] = {
                each: _time_label(source.timestamp_of(each)) for each in (0, last // 2, last)
            }
            self._panel.set_axis("bottom", 0, last, ticks)

    def _seek(self, place: QPointF) -> None:
        if self.course:
            self._session.player.seek(round(self._panel.plot.getViewBox().mapSceneToView(place).x()))
