"""Confidence, head pose and expressions over the last seconds. The data scrolls, and the axes stay."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from aomtrack_gui import theme
from aomtrack_gui.panels.plot import PlotPanel
from aomtrack_gui.panels.whole_file import WholeFilePlot
from aomtrack_gui.session.history import TRACE_SECONDS, Series
from aomtrack_gui.session.session import Session
from aomtrack_gui.views.marks import AXIS_COLOURS

if TYPE_CHECKING:
    from aomtrack.face import Face

_TIME_TICKS = {
    -TRACE_SECONDS: f"−{TRACE_SECONDS:g} s",
    -TRACE_SECONDS / 2: f"−{TRACE_SECONDS / 2:g} s",
    0: "now",
}


class TracePanel(PlotPanel):
    def __init__(
        self, title: str, tip: str, session: Session, series: Series, colours: Sequence[str]
    ) -> None:
        super().__init__(
            title,
            tip,
            session,
            colours,
            session.feed.centre,
            session.review.course,
            session.review.whole_plots,
        )
        self._series = series
        self.set_axis("bottom", -TRACE_SECONDS, 0, _TIME_TICKS)
        self.whole_file = WholeFilePlot(self, series)

    def watch(self, watched: bool) -> None:
        super().watch(watched)
        all_watched = self.session.feed.watched
        (all_watched.add if watched else all_watched.discard)(self._series)

    def refresh(self) -> None:
        shown = self.session.feed.display_frame.value
        was_whole = self.whole_file.course is not None
        if not self.whole_file.draw():
            if was_whole:
                self.set_axis("bottom", -TRACE_SECONDS, 0, _TIME_TICKS)
            times, rows = self.session.feed.history.traces[self._series].read()
            for curve, values in zip(self.curves, rows, strict=True):
                curve.setData(times, values, connect="finite")
        words = self.describe(shown.face) if shown and shown.face else [self.no_face_text()]
        for place, readout in enumerate(self.readouts):
            readout.setText(words[place] if place < len(words) else "")

    def describe(self, face: "Face") -> list[str]:
        raise NotImplementedError


class ConfidencePanel(TracePanel):
    def __init__(self, session: Session) -> None:
        tip = "How sure the tracker is that its primary fit is a face"
        super().__init__("Confidence", tip, session, Series.CONFIDENCE, [theme.GOOD])
        self.set_axis("left", 0, 1, {0: "0%", 0.5: "50%", 1: "100%"})

    def describe(self, face: "Face") -> list[str]:
        return [f"{self.session.review.label(face.id)} · {face.confidence:.0%}"]


class PosePanel(TracePanel):
    def __init__(self, session: Session) -> None:
        tip = "Nodding down, turning to the image's left and tilting clockwise are positive"
        super().__init__("Head pose", tip, session, Series.POSE, AXIS_COLOURS)
        self.set_axis("left", -95, 95, {-90: "−90°", -45: "−45°", 0: "0°", 45: "45°", 90: "90°"})
        self._position = self.add_line()

    def refresh(self) -> None:
        super().refresh()
        shown, feed, words = self.session.feed.display_frame.value, self.session.feed, ""
        if shown and shown.face:
            x, y, z = feed.history.pose_of(shown.face).position
            origin = "centre" if feed.centre.value else "camera"
            words = f"x {x:+z.0f}, y {y:+z.0f}, z {z:+z.0f} mm from the {origin}"
        self._position.setText(words)

    def describe(self, face: "Face") -> list[str]:
        degrees = self.session.feed.history.degrees_of(face)
        return [
            f"{name} {angle:+z.0f}°" for name, angle in zip(("Pitch", "Yaw", "Roll"), degrees, strict=True)
        ]


class ExpressionPanel(TracePanel):
    def __init__(self, session: Session) -> None:
        tip = "Distances on a face of average size. Pairs are left, right, as in the unmirrored image"
        super().__init__(
            "Expressions", tip, session, Series.EXPRESSION, [theme.ACCENT, theme.PINK, theme.YELLOW]
        )
        self.set_axis("left", 0, 30, {0: "0", 15: "15 mm", 30: "30 mm"})
        self._others = self.add_line()

    def refresh(self) -> None:
        super().refresh()
        shown, blinks, words = self.session.feed.display_frame.value, self.session.feed.history.blinks, ""
        if shown and shown.face:
            expression, course = shown.face.expression, self.whole_file.course
            left, right = course.blink_counts if course else (blinks["left"], blinks["right"])
            words = (
                f"Blinks {left}, {right}"
                f" · brows {expression.left_brow:.0f}, {expression.right_brow:.0f} mm"
                f" · lips {expression.mouth_width:.0f} mm wide"
            )
        self._others.setText(words)

    def describe(self, face: "Face") -> list[str]:
        expression = face.expression
        return [
            f"Left eye {expression.left_eye:.0f} mm",
            f"Right eye {expression.right_eye:.0f} mm",
            f"Mouth {expression.mouth_opening:.0f} mm",
        ]
