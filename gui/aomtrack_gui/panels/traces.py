"""Plots over time: of the last seconds, or of the whole of an open video."""

import math
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QMenu, QVBoxLayout, QWidget

from aomtrack_gui import theme
from aomtrack_gui.controls.widgets import add_entry, menu_button, on_demand
from aomtrack_gui.panels.panel import Panel
from aomtrack_gui.panels.plot import Axis, Curve, Figures, Plot
from aomtrack_gui.session.history import TRACE_SECONDS
from aomtrack_gui.session.jobs import CancellableJob
from aomtrack_gui.session.review.course import Course
from aomtrack_gui.session.series import OPENINGS, PLOTTED_COLUMNS, POSE, Series, column_series
from aomtrack_gui.session.session import Session
from aomtrack_gui.views.marks import AXIS_COLOURS

if TYPE_CHECKING:
    from aomtrack.face import Face

_LAST_SECONDS = Axis(-TRACE_SECONDS, 0, {-TRACE_SECONDS: f"−{TRACE_SECONDS:g} s", 0: "now"})
_OUTLINE_COLUMNS = 300

Outline = tuple[NDArray, NDArray]
"""(n,) times or frames, and (curves, n) values."""


def _time_label(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02}" if minutes else f"{round(seconds, 1):g} s"


class TracePanel(Panel):
    """The primary face's curves are solid, and a second person's are dotted."""

    colours: Sequence[str]

    def __init__(self, name: str, title: str, tip: str, session: Session, series: Series, axis: Axis) -> None:
        self.plot, self.series = Plot(_LAST_SECONDS, axis), series
        self.plot.setToolTip(tip)
        self.plot.clicked.connect(lambda frame: session.player.seek(round(frame)) if self.outlines else None)
        self.outlines: list[Outline] = []
        """Of the whole video, for each person, while that is what is plotted."""
        self._outlined: object = None
        self._job = CancellableJob(session.jobs)
        feed, review = session.feed, session.review
        signals = feed.measured, feed.centre, feed.second, review.course, review.percent, review.whole_plots
        super().__init__(name, title, self.plot, session, *signals)

    def watch(self, watched: bool) -> None:
        all_watched = self.session.feed.watched
        (all_watched.add if watched else all_watched.discard)(self.series)
        super().watch(watched)

    def refresh(self) -> None:
        feed, plot, course = self.session.feed, self.plot, self.whole_course()
        shown, people = feed.display_frame.value, dict.fromkeys((None, feed.second.value))
        self._outline(course)
        outlines = self.outlines or [feed.history.trace(self.series, each).read() for each in people]
        plot.curves = [
            Curve(x, values, colour, dotted=bool(number))
            for number, (x, rows) in enumerate(outlines)
            for values, colour in zip(rows, self.colours, strict=True)
        ]
        plot.marker = shown.result.frame.index if shown and self.outlines else None
        plot.figures = (
            self.describe(shown.face) if shown and shown.face else [[(self.no_face_text(), theme.MUTED)], []]
        )
        if feed.second.value is not None:
            plot.figures.append([(f"Dotted: {self.session.review.label(feed.second.value)}", theme.MUTED)])
        plot.update()

    def describe(self, face: "Face") -> list[Figures]:
        """Two lines."""
        raise NotImplementedError

    def whole_course(self) -> Course | None:
        review = self.session.review
        return review.course.value if review.whole_plots.value and review.finished else None

    def _outline(self, course: Course | None) -> None:
        """On another thread, since a long video has many rows."""
        centre, second, series = self.session.feed.centre.value, self.session.feed.second.value, self.series
        if (wanted := course and (course, id(centre), second, series)) == self._outlined:
            return
        self._outlined, self._job, source = wanted, self._job.replace(), self.session.player.source.value
        if course is None or source is None:
            self.outlines, self.plot.x_axis = [], _LAST_SECONDS
            self.plot.unsetCursor()
            return

        def work() -> list[Outline]:
            others = [] if second is None else [Course(course.people, second, course.frame_count)]
            outlines = [each.outline(series, None, _OUTLINE_COLUMNS) for each in others]
            return [course.outline(series, centre, _OUTLINE_COLUMNS), *outlines]

        def show(outlines: list[Outline]) -> None:
            last = max(course.frame_count - 1, 1)
            ticks: dict[float, str] = {
                each: _time_label(source.timestamp_of(each)) for each in (0, last // 2, last)
            }
            self.outlines, self.plot.x_axis = outlines, Axis(0, last, ticks)
            self.plot.setCursor(Qt.CursorShape.PointingHandCursor)
            self.refresh()

        self._job.run("outline", work, show, self.session.messages.error)


class PosePanel(TracePanel):
    colours = AXIS_COLOURS

    def __init__(self, session: Session) -> None:
        tip = "Nodding down, turning to the image's left and tilting clockwise are positive"
        axis = Axis(-90, 90, {-90: "−90°", -45: "−45°", 0: "0°", 45: "45°", 90: "90°"})
        super().__init__("Head pose", "Head pose", tip, session, POSE, axis)

    def describe(self, face: "Face") -> list[Figures]:
        centre = self.session.feed.centre.value
        x, y, z = (face.pose.relative_to(centre) if centre else face.pose).position
        angles = zip(("Pitch", "Yaw", "Roll"), POSE.of_face(face, centre), self.colours, strict=True)
        return [
            [(f"{name} {angle:+z.0f}°", colour) for name, angle, colour in angles],
            [
                (
                    f"x {x:+z.0f}, y {y:+z.0f}, z {z:+z.0f} mm from the {'centre' if centre else 'camera'}",
                    theme.MUTED,
                )
            ],
        ]


class OpeningsPanel(TracePanel):
    colours = theme.ACCENT, theme.PINK, theme.YELLOW

    def __init__(self, session: Session) -> None:
        tip = "Distances on a face of average size. Pairs are left, right, as in the unmirrored image"
        axis = Axis(0, 30, {0: "0", 15: "15 mm", 30: "30 mm"})
        super().__init__("Expressions", "Eyes and mouth", tip, session, OPENINGS, axis)

    def describe(self, face: "Face") -> list[Figures]:
        blinks, course, expression = (
            self.session.feed.history.blinks,
            self.whole_course(),
            face.visible_expression,
        )
        count = (
            course.blink_count(self.session.review.events.value)
            if course
            else f"{blinks['left']}, {blinks['right']}"
        )
        gaps = zip(
            ("Left eye", "Right eye", "Mouth"), OPENINGS.of_face(face, None), self.colours, strict=True
        )
        others = (
            f"Blinks {count} · brows {expression.left_brow:.0f}, {expression.right_brow:.0f} mm"
            f" · lips {expression.mouth_width:.0f} mm wide"
        ).replace("nan", "?")
        return [
            [
                (f"{name} hidden" if math.isnan(gap) else f"{name} {gap:.0f} mm", colour)
                for name, gap, colour in gaps
            ],
            [(others, theme.MUTED)],
        ]


class ColumnPanel(TracePanel):
    """It began as the plot of the confidence, and saved layouts know it by that name."""

    colours = (theme.GOOD,)

    def __init__(self, session: Session) -> None:
        header, tip = session.settings.plotted_column, "A column of the CSV, in its units"
        super().__init__(
            "Confidence", "Any column", tip, session, column_series(header.value), round_axis([])
        )
        self.columns = QMenu(self)
        for column in PLOTTED_COLUMNS:
            if len(column.cells) == 1:
                self._list(column.cells, self.columns)
            else:
                title = column.key.replace("_", " ").capitalize()
                self.columns.addMenu(on_demand(title, self.columns, partial(self._list, column.cells)))
        chooser, body = menu_button(self.columns, "Choose the column"), QWidget()
        layout = QVBoxLayout(body)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(chooser)
        layout.addWidget(self.plot, stretch=1)
        self.setWidget(body)
        header.bind(chooser.setText)
        header.connect(self._choose)

    def refresh(self) -> None:
        super().refresh()
        self.plot.y_axis = round_axis([curve.y for curve in self.plot.curves])

    def describe(self, face: "Face") -> list[Figures]:
        (value,) = self.series.of_face(face, None)
        words = "not seen" if math.isnan(value) else f"{value:.4g}"
        return [[(f"{self.session.review.label(face.id)}: {words}", theme.GOOD)], []]

    def _list(self, headers: Sequence[str], menu: QMenu) -> None:
        for header in headers:
            add_entry(menu, header, partial(self.session.settings.plotted_column.set, header))

    def _choose(self, header: str) -> None:
        self.session.feed.watched.discard(self.series)
        self.series = column_series(header)
        self.watch(self.watched)


def round_axis(curves: Sequence[NDArray]) -> Axis:
    """One with round ends that holds all the values, so that it seldom moves."""
    values = np.concatenate([np.empty(0), *curves])
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if len(values) else (0, 1)
    unit = max(10 ** math.floor(math.log10(max(high - low, 1e-9))), 0.5)
    low = math.floor(low / unit) * unit
    high = max(math.ceil(high / unit) * unit, low + unit)
    return Axis(low, high, {each: f"{each:g}" for each in (low, (low + high) / 2, high)})
