"""How far each iteration of this frame's fit moved the shape."""

import numpy as np

from aomtrack_gui import theme
from aomtrack_gui.panels.plot import PlotPanel
from aomtrack_gui.session.session import Session

_DECADES = (-2.0, 1.5)
_AXIS_LENGTHS = (8, 16, 32, 64, 128)
_TIP = "The mean move of the points at each iteration of this frame's fit, in % of the eye span"


class ConvergencePanel(PlotPanel):
    def __init__(self, session: Session) -> None:
        super().__init__("Convergence", _TIP, session, [theme.ACCENT], session.probe.changed)
        self.set_axis("left", *_DECADES, {-2: "0.01%", -1: "0.1%", 0: "1%", 1: "10%"})
        self._to_come = self.add_curve(theme.DISABLED)
        self._to_come.setZValue(-1)
        self._length = 0
        self._make_room(1)
        # The axis only grows, or it would flicker; but what one fitter needed, the next may not.
        for change in (session.fitting.fitter, session.view, session.player.source):
            change.subscribe(lambda _: setattr(self, "_length", 0))

    def refresh(self) -> None:
        shot, probe = self.session.feed.shot.value, self.session.probe
        steps, words = np.empty(0), "No face"
        if self.session.frozen:
            if probe.descent:
                steps, words = probe.descent.steps, "The frozen frame"
        elif shot and shot.face:
            convergence = shot.face.convergence
            steps = convergence.steps
            verdict = "Converged in" if convergence.converged else "Stopped after"
            words = f"{verdict} {len(steps)} iterations · correlation {convergence.correlation:.2f}"
        self._make_room(len(steps))
        heights = np.log10(np.clip(steps, *np.power(10, _DECADES)))
        numbers = np.arange(1, len(steps) + 1)
        done = round(probe.position) if self.session.frozen else len(steps)
        self.curves[0].setData(numbers[:done], heights[:done])
        self._to_come.setData(numbers[max(done - 1, 0) :], heights[max(done - 1, 0) :])
        self.readouts[0].setText(words)

    def _make_room(self, iterations: int) -> None:
        length = next((length for length in _AXIS_LENGTHS if length >= iterations), iterations)
        if length > self._length:
            self._length = length
            self.set_axis(
                "bottom", 1, length, {1: "1", length // 2: f"iteration {length // 2}", length: str(length)}
            )
