"""A frozen frame, close up, and a fit of it from a bad start, step by step."""

import random
from typing import TYPE_CHECKING

import numpy as np
from PyQt6.QtCore import QRectF, QSignalBlocker, Qt
from PyQt6.QtWidgets import QSlider

from aomtrack.landmarks import Points, nme
from aomtrack_gui import theme
from aomtrack_gui.controls.widgets import Bar, plain_label
from aomtrack_gui.session.display_frame import TRACK, DisplayFrame
from aomtrack_gui.session.fit_curve import ITERATIONS, LEVELS, RESTART, STAGES
from aomtrack_gui.session.session import Session
from aomtrack_gui.session.stepper import ALL_STEPS, FitStepper, knocked
from aomtrack_gui.session.value import connect_all
from aomtrack_gui.views.canvas import Canvas
from aomtrack_gui.views.context import PaintContext
from aomtrack_gui.views.convergence_chart import draw_convergence
from aomtrack_gui.views.headings import FITTER_LINES
from aomtrack_gui.views.marks import Marks
from aomtrack_gui.views.overlay import colour_of
from aomtrack_gui.views.view import Entries, View
from aomtrack_gui.views.viewport import Viewport, close_up

if TYPE_CHECKING:
    from aomtrack.face import Face
    from aomtrack_gui.controls.commands import Commands


PAPERS_FITTER = "project-out"
_STEPS_AT_CUE = (0, 1, 2, ALL_STEPS, ALL_STEPS)
_LEVELS_CUE = 3
_LOST = "It goes from a coarse model to a fine one, but this face is too hard from so far away."
_BAD_DIRECTION = 0.6
"""Radians: down and to the right. The talk's start is always the same, so that it can be rehearsed."""
_CLOSE_UP_RADII = 4.4
_STEP_NAMES = {STAGES: "a learned stage", ITERATIONS: "an AOM iteration", RESTART: "after a restart"} | {
    level: f"on the {level} level" for level in LEVELS
}


class StepView(View):
    name, key = "A fit, step by step", "3"
    title = "One fit, step by step"
    lines = (
        "We freeze a frame, and put the shape in the wrong place on purpose.",
        "One Gauss-Newton step compares the edges' directions with the model's, and moves the shape.",
        "The next step starts from there.",
        "It goes from a coarse model to a fine one. Each level starts its own run of steps.",
        "The fitter that is tracking, from the start in yellow.",
    )
    opening_cue, frozen = 4, True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.stepper = FitStepper(session.jobs, session.setup, session.messages)
        self._resume = False
        connect_all(self.repaint, self.stepper.changed, self.stepper.playhead.playing)
        session.feed.display_frame.connect(self._follow)
        session.player.location.connect(self._change_source)
        session.setup.fitter.connect(self._change_fitter)

    @property
    def display_frame(self) -> DisplayFrame | None:
        return self.stepper.display_frame

    def heading(self) -> tuple[str, str]:
        if self.cue == _LEVELS_CUE and self.stepper.lost:
            return self.title, _LOST
        if self.cue != self.opening_cue or self.stepper.curve is None:
            return super().heading()
        if self.stepper.start is None:
            return self.title, "The tracker's own fit starts near the last frame's, so it has little to do."
        if STAGES in self.stepper.curve.phases.values():
            return self.title, "Our tracker takes a few learned steps from a bad start, and then the paper's."
        return super().heading()

    def enter(self) -> None:
        """A file pauses. A camera goes on behind the frozen frame, and so do its recording and streams."""
        if self.display_frame is None:
            self._freeze(self.session.feed.display_frame.value)
        else:
            self._play_cue()

    def leave(self) -> None:
        self.stepper.freeze(None)
        if self._resume:
            self._resume = False
            self.session.player.set_paused(False)

    def add_controls(self, commands: "Commands", bar: Bar) -> Entries:
        def follow() -> None:
            with QSignalBlocker(slider):
                slider.setRange(0, self.stepper.step_count)
                slider.setValue(self.stepper.playhead.step)

        slider = QSlider(Qt.Orientation.Horizontal)
        slider.setToolTip("The step on show (Left and Right; Space plays them)")
        slider.setPageStep(1)
        slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        slider.valueChanged.connect(self.stepper.show_step)
        self.stepper.changed.connect(follow)
        bar.addWidget(slider)
        bar.addWidget(plain_label("  Drag the shape away, and let go  ", muted=True))
        bar.add_command("The tracker's own", "Show the fit that tracked this frame", self._show_trackers_fit)
        actions = [
            commands.add("Knock the shape away", "K", self._knock, short="Knock it away"),
            commands.add("Freeze the frame, or go on", "F", self._toggle_freeze, short="Unfreeze"),
        ]
        bar.addActions(actions)
        return actions

    def paint(self, context: PaintContext, area: QRectF) -> Viewport:
        painter, stepper, face = context.painter, self.stepper, context.display_frame.face
        if face is None:
            return context.draw_absence(area)
        left, right = painter.columns(painter.inset(area, 0.6), 3, 2)
        pane, strip = context.split_off_figures(left)
        viewport = Viewport.fitting(
            close_up(face.points, context.extent, pane, _CLOSE_UP_RADII), pane, context.mirrored
        )
        context.draw_picture(viewport)
        with painter.clipped(viewport.target):
            self._draw_shapes(painter, viewport, face)
        step, shape, curve = stepper.playhead.step, stepper.shape, stepper.curve
        painter.box(right, theme.PANEL)
        right.setTop(right.top() + painter.margin / 2)
        chart = context.draw_title(right, stepper.fitter, FITTER_LINES.get(stepper.fitter, ""), theme.ACCENT)
        if curve:
            draw_convergence(painter, chart, curve, step)
        progress = ("Start", "in yellow")
        if curve and step:
            progress = f"Step {step} of {stepper.step_count}", _STEP_NAMES[curve.phase_of(step)]
        distance = "–" if shape is None else f"{nme(shape, face.points):.1f}%"
        context.draw_figures(strip, [progress, (distance, "of the eye span off the face")])
        return viewport

    @property
    def playing(self) -> bool:
        return self.stepper.playhead.playing.value

    def toggle_play(self) -> None:
        if self.playing:
            self.step(0)
            return
        if self.stepper.playhead.step == self.stepper.step_count:
            self.stepper.show_step(0)
        self.stepper.play_to()

    def step(self, steps: int) -> None:
        self.stepper.show_step(self.stepper.playhead.step + steps)

    def grab(self, place: Points) -> bool:
        return True

    def drag(self, move: Points) -> None:
        self.stepper.drag(move)

    def drop(self) -> None:
        if self.stepper.curve is None and self.stepper.start is not None:
            self._fit_from(self.stepper.start)

    def _draw_shapes(self, painter: Canvas, viewport: Viewport, face: "Face") -> None:
        stepper, model = self.stepper, self.session.setup.model.value
        if (shape := stepper.shape) is None:
            return
        colour, marks = colour_of(face).name(), Marks(painter, viewport.to_widget(shape), face.visibility)
        if stepper.curve and stepper.playhead.position.value:
            start = viewport.to_widget(stepper.curve.shapes[0])
            Marks(painter, start, face.visibility).contours(theme.translucent(theme.YELLOW, 0.6), 1.2)
        else:
            colour = theme.YELLOW
        if self.session.settings.mesh.value and model:
            marks.mesh(model.shape.triangles, colour)
        marks.contours(colour, 2.5)
        marks.dots(theme.TEXT)

    def _freeze(self, shown: DisplayFrame | None) -> None:
        """A file goes on until there is a face to freeze."""
        player = self.session.player
        if shown and shown.face and not (player.live or player.paused.value):
            self._resume = True
            player.set_paused(True)
        self.stepper.freeze(shown)
        self._play_cue()

    def _play_cue(self) -> None:
        if face := self.display_frame.face if self.display_frame else None:
            fitter = self.session.setup.fitter.value if self.cue == self.opening_cue else PAPERS_FITTER
            start = knocked(face.points, _BAD_DIRECTION)
            if fitter != self.stepper.fitter or not np.array_equal(start, self.stepper.start):  # type: ignore[arg-type]
                self.stepper.fit_from(start, fitter)
            self.stepper.play_to(_STEPS_AT_CUE[self.cue])

    def _fit_from(self, start: Points) -> None:
        self.cue = self.opening_cue
        self.stepper.fit_from(start, self.session.setup.fitter.value)
        self.stepper.play_to()

    def _show_trackers_fit(self) -> None:
        self.cue = self.opening_cue
        self.stepper.show_trackers_fit()

    def _knock(self) -> None:
        """The stage has no pointer to drag the shape with."""
        self.session.view.set(self.name)
        if self.display_frame and self.display_frame.face:
            self._fit_from(knocked(self.display_frame.face.points, random.uniform(0, 2 * np.pi)))

    def _toggle_freeze(self) -> None:
        self.session.view.set(TRACK if self.on_show else self.name)

    def _change_fitter(self) -> None:
        if self.stepper.curve:
            self._fit_from(self.stepper.curve.shapes[0])

    def _change_source(self) -> None:
        self._resume = False
        self.stepper.freeze(None)

    def _follow(self, shown: DisplayFrame | None) -> None:
        """Freeze another frame if the frozen one had no face, or after a seek or a change of primary face."""
        if not (self.on_show and shown):
            return
        self.session.feed.metrics.record_frozen(shown)
        frozen = self.display_frame
        moved = frozen and not self.session.player.live and frozen.result.frame is not shown.result.frame
        if frozen is None or frozen.face is None or moved or shown.pinned not in (None, frozen.pinned):
            self._freeze(shown)
