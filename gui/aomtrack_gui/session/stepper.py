"""A frozen frame, and a fit of it to step through. A step is a learned stage or a Gauss-Newton iteration."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from psygnal import Signal

import aomtrack
from aomtrack.convergence import Convergence
from aomtrack.landmarks import Points, as_complex, as_points, nme
from aomtrack_gui.session.display_frame import DisplayFrame
from aomtrack_gui.session.fit_curve import FitCurve
from aomtrack_gui.session.images import Image
from aomtrack_gui.session.jobs import CancellableJob, JobRunner
from aomtrack_gui.session.messages import Messages
from aomtrack_gui.session.playhead import Playhead
from aomtrack_gui.session.tracker_setup import TrackerSetup

if TYPE_CHECKING:
    from aomtrack.model.model import Model

MAX_PASSES = 5
SETTLED_MOVE = 3.0
"""% of the eye span. After a pass that moves the shape less, it is at rest."""
KNOCK_SHIFT, KNOCK_TURN = 0.25, 0.15
"""In face radii, and radians."""
STEP_SECONDS = 0.5
MAX_REPLAY_SECONDS = 4.0
ALL_STEPS = 10**6


def knocked(points: Points, direction: float) -> Points:
    """The shape, shifted towards an angle in radians, and turned."""
    shape = as_complex(points)
    shift, turn = KNOCK_SHIFT * shape.std() * np.exp(1j * direction), KNOCK_TURN * np.cos(direction)
    return as_points((shape - shape.mean()) * np.exp(1j * turn) + shape.mean() + shift)


def fit_until_settled(pixels: Image, start: Points, fitter: str, model: "Model") -> list[Convergence]:
    """Each further pass begins where the last ended, as the tracker's next frame would."""
    fits = []
    for _ in range(MAX_PASSES):
        fit = aomtrack.fit(pixels, start, fitter=fitter, model=model)
        fits.append(fit.convergence)
        if fit.convergence.converged or nme(start, fit.points) < SETTLED_MOVE:
            break
        start = fit.points
    return fits


class FitStepper:
    changed = Signal()

    def __init__(self, jobs: JobRunner, setup: TrackerSetup, messages: Messages) -> None:
        self._setup, self._messages = setup, messages
        self.display_frame: DisplayFrame | None = None
        self.fitter = ""
        self.start: Points | None = None
        """That of a new fit, and None for the tracker's own."""
        self.curve: FitCurve | None = None
        """None while the shape is dragged, and until its fit is ready."""
        self.playhead = Playhead(jobs)
        self.playhead.position.connect(lambda: self.changed.emit())
        self._goal = 0
        self._job = CancellableJob(jobs)

    @property
    def step_count(self) -> int:
        return len(self.curve.moves) if self.curve else 0

    @property
    def shape(self) -> Points | None:
        return self.playhead.between(self.curve.shapes) if self.curve else self.start

    @property
    def lost(self) -> bool:
        """Whether the fit ends less than half way from its start to the tracked face."""
        if not (self.curve and self.display_frame and (face := self.display_frame.face)):
            return False
        first, last = (nme(self.curve.shapes[step], face.points) for step in (0, -1))
        return bool(last > first / 2)

    def freeze(self, shown: DisplayFrame | None) -> None:
        """None unfreezes."""
        self.display_frame = shown
        self._restart(None)

    def show_trackers_fit(self) -> None:
        if face := self.display_frame.face if self.display_frame else None:
            self._restart(None)
            self._load(self._setup.fitter.value, lambda pixels, model: [face.convergence])

    def fit_from(self, start: Points, fitter: str) -> None:
        self._restart(start)
        self._load(fitter, lambda pixels, model: fit_until_settled(pixels, start, fitter, model))

    def drag(self, offset: Points) -> None:
        if (shape := self.shape) is not None:
            self._restart(shape + offset)

    def show_step(self, step: int) -> None:
        self.playhead.jump(min(max(step, 0), self.step_count))

    def play_to(self, goal: int = ALL_STEPS) -> None:
        """Now, or as soon as the fit is ready."""
        self._goal, last = goal, min(goal, self.step_count)
        self.playhead.glide(last, min(STEP_SECONDS, MAX_REPLAY_SECONDS / max(last, 1)))

    def _restart(self, start: Points | None) -> None:
        self._job = self._job.replace()
        self.start, self.curve, self._goal = start, None, 0
        self.playhead.jump(0)
        self.changed.emit()

    def _load(self, fitter: str, get_fits: Callable[[Image, "Model"], list[Convergence]]) -> None:
        model = self._setup.model.value
        if self.display_frame is None or model is None:
            return
        pixels, self.fitter = self.display_frame.result.frame.pixels, fitter

        def show(curve: FitCurve) -> None:
            self.curve = curve
            self.play_to(self._goal)
            self.changed.emit()

        self._job.run(
            "fit", lambda: FitCurve.of(get_fits(pixels, model), pixels, model), show, self._messages.error
        )
