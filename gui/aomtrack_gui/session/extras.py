"""The work that a view needs besides tracking. It is done only while that view is on show."""

import time
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from aomtrack.landmarks import as_points
from aomtrack_gui.session.display_frame import DisplayFrame
from aomtrack_gui.session.fit_curve import FitCurve
from aomtrack_gui.session.images import inside_images
from aomtrack_gui.session.shadow import Cover, shadow_trial

if TYPE_CHECKING:
    from aomtrack.model.model import Model

CURVE_INTERVAL = 0.25
"""Seconds. A curve that changes faster cannot be read."""


@dataclass
class Extras:
    model: "Model"
    inside: bool = False
    curve: bool = False
    cover: Cover | None = None
    _last_curve: FitCurve | None = None
    _curve_time: float = 0.0

    def add_to(self, shown: DisplayFrame, paused: bool) -> DisplayFrame:
        if (face := shown.face) is None:
            return shown
        frame = shown.result.frame
        if self.inside:
            return replace(shown, inside=inside_images(frame.pixels, face.points, self.model))
        if self.cover:
            points = face.points * shown.bgra.shape[1] / frame.size[0]
            return replace(
                shown, trial=shadow_trial(shown.bgra, points, self.cover, frame.timestamp, self.model)
            )
        if self.curve and (paused or time.perf_counter() - self._curve_time > CURVE_INTERVAL):
            fit, self._curve_time = face.convergence, time.perf_counter()
            self._last_curve = FitCurve.of(as_points(fit.shapes), frame.pixels, self.model)
        return replace(shown, curve=self._last_curve)
