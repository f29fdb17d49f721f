"""How far each learned stage and each iteration of this frame's fit moved the shape."""

import numpy as np

from aomtrack_gui import theme
from aomtrack_gui.panels.plot import PlotPanel
from aomtrack_gui.session.messages import counted
from aomtrack_gui.session.session import Session
from aomtrack_gui.session.stepper import stage_mask

_DECADES = (-2.0, 1.5)
_AXIS_LENGTHS = (8, 16, 32, 64, 128)
_TIP = (
    "The mean move of the points at each step of this frame's fit, in % of the eye span."
    " Pink steps are learned stages, and blue ones are the paper's iterations"
)


class ConvergencePanel(PlotPanel):
    def __init__(self, session: Session) -> None:
        super().__init__("Convergence", _TIP, session, [theme.PINK, theme.ACCENT], session.stepper.changed)
        self.set_axis("left", *_DECADES, {-2: "0.01%", -1: "0.1%", 0: "1%", 1: "10%"})
        self.verdict = self.add_line()
        self._all_steps = self.add_curve(theme.DISABLED)
        self._all_steps.setZValue(-1)
        self._axis_length = 0
        self._extend_axis(1)
        # The axis only grows, or it would flicker; but what one fitter needed, the next may not.
        for change in (session.setup.fitter, session.view, session.player.source):
            change.connect(lambda: setattr(self, "_axis_length", 0))

    def refresh(self) -> None:
        shown, stepper = self.session.feed.display_frame.value, self.session.stepper
        fit, moves, is_stage = None, np.empty(0), np.empty(0, bool)
        if self.session.frozen:
            if trajectory := stepper.trajectory:
                fit, moves, is_stage = trajectory.last_fit, trajectory.steps, trajectory.is_stage
        elif shown and shown.face:
            fit = shown.face.convergence
            moves, is_stage = fit.steps, stage_mask(fit)
        self._extend_axis(len(moves))

        # A staircase, so that a single stage or iteration has a line of its own.
        numbers = np.arange(1, len(moves) + 1)
        x = (numbers[:, None] + (-0.5, 0.5)).ravel()
        y = np.log10(np.clip(moves, *np.power(10, _DECADES))).repeat(2)
        taken = numbers <= (round(stepper.position) if self.session.frozen else len(moves))
        self._all_steps.setData(x, y)
        for curve, kind in zip(self.curves, (is_stage, ~is_stage), strict=True):
            curve.setData(x, np.where((kind & taken).repeat(2), y, np.nan), connect="finite")

        self.readouts[0].setText(counted(is_stage.sum(), "learned stage") if fit else "")
        self.readouts[1].setText(counted((~is_stage).sum(), "iteration") if fit else "")
        if fit:
            verdict = "Converged" if fit.converged else "Not converged"
            self.verdict.setText(f"{verdict} · correlation {fit.correlation:.2f}")
        else:
            self.verdict.setText(self.no_face_text())

    def _extend_axis(self, step_count: int) -> None:
        length = next((length for length in _AXIS_LENGTHS if length >= step_count), step_count)
        if length > self._axis_length:
            self._axis_length = length
            ticks: dict[float, str] = {1: "1", length // 2: f"step {length // 2}", length: str(length)}
            self.set_axis("bottom", 0.5, length + 0.5, ticks)
