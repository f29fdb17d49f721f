"""The picture and its faces; on the stage, with the speed and the convergence of the fit."""

import time
from typing import TYPE_CHECKING

from PyQt6.QtCore import QRectF

from aomtrack.landmarks import Points
from aomtrack_gui.controls.widgets import Bar, spacer
from aomtrack_gui.session.display_frame import TRACK, DisplayFrame, ViewWork
from aomtrack_gui.session.fit_curve import FitCurve
from aomtrack_gui.session.messages import counted
from aomtrack_gui.session.metrics import milliseconds, per_second, rate_allowed
from aomtrack_gui.session.session import Session
from aomtrack_gui.views import point_editor
from aomtrack_gui.views.context import PaintContext
from aomtrack_gui.views.convergence_chart import draw_convergence
from aomtrack_gui.views.view import Entries, View
from aomtrack_gui.views.viewport import Viewport

if TYPE_CHECKING:
    from aomtrack.face import Face
    from aomtrack.model.model import Model
    from aomtrack_gui.controls.commands import Commands


CURVE_INTERVAL = 0.25
"""Seconds. A curve that changes faster cannot be read."""


class TrackView(View):
    name, key, menu = TRACK, "1", "View"
    title = "Active Orientation Models"
    lines = ("68 points follow each face, by the directions of its edges and not by its brightness.",)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._curve: FitCurve | None = None
        self._curve_time = 0.0
        session.point_editor.draft.connect(self.repaint)

    def heading(self) -> tuple[str, str]:
        """In the window, it is the tracker's state."""
        session, shown = self.session, self.display_frame
        if session.presenting.value:
            return super().heading()
        if shown is None or session.notice.value or session.setup.model.value is None:
            return "", ""
        if (count := len(shown.result.faces)) > 1:
            return (
                f"Tracking {count} faces",
                "The plots and streams follow the primary one. Click a face to choose it.",
            )
        return shown.result.state.capitalize(), ""

    def work(self, model: "Model") -> ViewWork:
        def recent_curve(shown: DisplayFrame, face: "Face") -> FitCurve | None:
            if self.session.player.paused.value or time.perf_counter() - self._curve_time > CURVE_INTERVAL:
                self._curve = FitCurve.of([face.convergence], shown.result.frame.pixels, model)
                self._curve_time = time.perf_counter()
            return self._curve

        return ViewWork(recent_curve if self.session.presenting.value else None)

    def add_controls(self, commands: "Commands", bar: Bar) -> Entries:
        bar.addActions(commands.main_overlays)
        bar.addWidget(spacer())
        bar.addAction(commands.centre)
        return ()

    def paint(self, context: PaintContext, area: QRectF) -> Viewport:
        if not context.presenting:
            if draft := self.session.point_editor.draft.value:
                return point_editor.paint(context, area, draft)
            return context.draw_frame(area)
        painter, feed, curve = context.painter, self.session.feed, context.display_frame.extra
        left, card = painter.columns(painter.inset(area, 0.6), 9, 4)
        draw_convergence(painter, card, curve if isinstance(curve, FitCurve) else None)
        above, strip = context.split_off_figures(left)
        context.draw_figures(
            strip,
            [
                (
                    counted(len(context.display_frame.result.faces), "face"),
                    f"fitted by {self.session.setup.fitter.value}",
                ),
                (milliseconds(feed.reading.fit_time), "to fit a frame"),
                (rate_allowed(feed.reading.fit_time), "the fit would allow"),
                (
                    per_second(feed.reading.display_rate),
                    "the camera's limit" if feed.camera_note else "on screen",
                ),
            ],
        )
        # One face may lose the picture's sides, but a group needs them.
        return (context.draw_frame if len(context.display_frame.result.faces) > 1 else context.draw_pane)(
            above
        )

    def grab(self, place: Points) -> bool:
        self.session.point_editor.grab(place)
        return self.session.point_editor.draft.value is not None

    def drag(self, move: Points) -> None:
        self.session.point_editor.drag(move)
