"""How far each learned stage and each iteration of this frame's fit moved the shape."""

import numpy as np

from aomtrack_gui import theme
from aomtrack_gui.panels.panel import Panel
from aomtrack_gui.panels.plot import Axis, Curve, Plot
from aomtrack_gui.session.messages import counted
from aomtrack_gui.session.session import Session

_DECADES = Axis(-2.0, 1.5, {-2: "0.01%", -1: "0.1%", 0: "1%", 1: "10%"})
_AXIS_LENGTHS = (8, 16, 32, 64, 128)
_TIP = (
    "The mean move of the points at each step of this frame's fit, in % of the eye span."
    " Pink steps are learned stages, and blue ones are the paper's iterations"
)


def _step_axis(step_count: int) -> Axis:
    length = next((length for length in _AXIS_LENGTHS if length >= step_count), step_count)
    return Axis(0.5, length + 0.5, {1: "1", length // 2: f"step {length // 2}", length: str(length)})


class ConvergencePanel(Panel):
    def __init__(self, session: Session) -> None:
        self.plot = Plot(_step_axis(1), _DECADES)
        self.plot.setToolTip(_TIP)
        super().__init__(
            "Convergence", "Convergence", self.plot, session, session.feed.measured, session.feed.pinned
        )
        # The axis only grows, or it would flicker; but what one fitter needed, the next may not.
        for change in (session.setup.fitter, session.player.source):
            change.connect(lambda: setattr(self.plot, "x_axis", _step_axis(1)))

    def refresh(self) -> None:
        shown, plot = self.session.feed.display_frame.value, self.plot
        plot.curves, plot.figures = [], [[(self.no_face_text(), theme.MUTED)], []]
        if shown and shown.face:
            fit = shown.face.convergence
            # A staircase, so that a single stage or iteration has a line of its own.
            y = np.log10(fit.steps + 1e-9).clip(_DECADES.low, _DECADES.high).repeat(2)
            x, split = np.arange(1, len(y) + 1) // 2 + 0.5, 2 * fit.stages
            if len(y) / 2 > plot.x_axis.high:
                plot.x_axis = _step_axis(len(y) // 2)
            plot.curves = [
                Curve(x, y, theme.DISABLED),
                Curve(x[:split], y[:split], theme.PINK),
                Curve(x[split:], y[split:], theme.ACCENT),
            ]
            verdict = "Converged" if fit.converged else "Not converged"
            plot.figures = [
                [
                    (counted(fit.stages, "learned stage"), theme.PINK),
                    (counted(fit.iterations, "iteration"), theme.ACCENT),
                ],
                [(f"{verdict} · correlation {fit.correlation:.2f}", theme.MUTED)],
            ]
        plot.update()
