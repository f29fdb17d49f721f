"""The Step view's state: a frozen frame, and the fit that is stepped through.

A step is one learned stage or one Gauss-Newton iteration.
"""

import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from psygnal import Signal

import aomtrack
from aomtrack.convergence import Convergence
from aomtrack.landmarks import Points, as_complex, as_points, nme, radius
from aomtrack_gui.session.display_frame import DisplayFrame
from aomtrack_gui.session.fit_curve import FitCurve
from aomtrack_gui.session.images import Image, InsideImages, inside_images
from aomtrack_gui.session.jobs import CancellableJob, JobRunner
from aomtrack_gui.session.messages import Messages
from aomtrack_gui.session.tracker_setup import TrackerSetup
from aomtrack_gui.session.value import Value

if TYPE_CHECKING:
    from aomtrack.model.model import Model

MAX_PASSES = 5
SETTLED_MOVE = 3.0
"""% of the eye span. After a pass that moves the shape less, a dropped shape is at rest."""
KNOCK_SHIFT = 0.3
"""In face radii."""
KNOCK_TURN = 0.15
STEP_SECONDS = 0.3
MAX_REPLAY_SECONDS = 3.5
TICK = 1 / 60


def stage_mask(fit: Convergence) -> NDArray[np.bool_]:
    """For each step, whether it is a learned stage and not an iteration."""
    return np.arange(fit.stages + fit.iterations) < fit.stages


class FitTrajectory(NamedTuple):
    """One fit, or several of which each starts where the last ended."""

    shapes: Points
    """(1 + steps, 68, 2), the start first."""
    is_stage: NDArray[np.bool_]
    insides: list[InsideImages]
    """For each shape."""
    curve: FitCurve
    last_fit: Convergence

    @classmethod
    def of(cls, fits: Sequence[Convergence], pixels: Image, model: "Model") -> "FitTrajectory":
        shapes = as_points(np.concatenate([fits[0].shapes[:1], *(fit.shapes[1:] for fit in fits)]))
        is_stage = np.concatenate([stage_mask(fit) for fit in fits])
        insides = [inside_images(pixels, shape, model) for shape in shapes]
        return cls(shapes, is_stage, insides, FitCurve.of(shapes, pixels, model), fits[-1])

    @property
    def step_count(self) -> int:
        return len(self.shapes) - 1

    @property
    def steps(self) -> NDArray[np.float64]:
        """The mean move of each step, in % of the eye span."""
        return self.curve.moves


def fit_until_settled(
    pixels: Image, start: Points, fitter: str, model: "Model", max_passes: int
) -> list[Convergence]:
    """Each further pass begins where the last ended, as the tracker's next frame would."""
    fits = []
    for _ in range(max_passes):
        fit = aomtrack.fit(pixels, start, fitter=fitter, model=model)
        fits.append(fit.convergence)
        # The learned stages reach far enough in one pass.
        if nme(start, fit.points) < SETTLED_MOVE or (fit.convergence.stages and fit.convergence.converged):
            break
        start = fit.points
    return fits


class FitStepper:
    changed = Signal()

    def __init__(self, jobs: JobRunner, setup: TrackerSetup, messages: Messages) -> None:
        self._setup, self._messages = setup, messages
        self.playing = Value(False)
        self.display_frame: DisplayFrame | None = None
        self.trajectory: FitTrajectory | None = None
        self.position = 0.0
        """How many steps have been taken: fractional while playing."""
        self.dragged: Points | None = None
        """The shape while the user drags it, and until its fit is ready."""
        self._passes = 1
        self._fit_job, self._playback = CancellableJob(jobs), CancellableJob(jobs)
        self._random = np.random.default_rng()
        setup.fitter.connect(self._fit_again)

    @property
    def is_trackers_fit(self) -> bool:
        """Whether the fit on show is the one that the tracker made, and not one that the user started."""
        face = self.display_frame.face if self.display_frame else None
        refitted = self.trajectory and face and self.trajectory.last_fit is not face.convergence
        return self.dragged is None and not refitted

    @property
    def shape(self) -> Points | None:
        if self.dragged is not None or self.trajectory is None:
            return self.dragged
        before, share = divmod(self.position, 1)
        first, second = self.trajectory.shapes[
            [int(before), min(int(before) + 1, self.trajectory.step_count)]
        ]
        return first + share * (second - first)

    def freeze(self, shown: DisplayFrame | None) -> None:
        """None unfreezes."""
        self._interrupt()
        self.display_frame, self.trajectory, self.dragged, self._passes = shown, None, None, 1
        if face := shown.face if shown else None:
            self._load(lambda pixels, model: [face.convergence], play=False)
        self.changed.emit()

    def show_step(self, step: int) -> None:
        self.playing.set(False)
        if self.trajectory:
            self.position = min(max(step, 0), self.trajectory.step_count)
            self.changed.emit()

    def step(self, steps: int) -> None:
        self.show_step(round(self.position) + steps)

    def set_playing(self, playing: bool) -> None:
        if not playing or self.trajectory is None:
            self.step(0)
            return
        if self.position >= self.trajectory.step_count:
            self.position = 0
        self._playback = self._playback.replace()
        self.playing.set(True)
        self._advance(time.perf_counter())

    def drag(self, offset: Points) -> None:
        if (shape := self.shape) is not None:
            self._interrupt()
            self.dragged = shape + offset
            self.changed.emit()

    def drop(self) -> None:
        if self.dragged is not None:
            self._passes = MAX_PASSES
            self._fit_from(self.dragged)

    def knock(self) -> None:
        """Displace the shape at random and fit from there. Stage mode has no pointer to drag it with."""
        if self.display_frame and self.display_frame.face:
            shape = as_complex(self.display_frame.face.points)
            shift = (
                KNOCK_SHIFT
                * radius(self.display_frame.face.points)
                * np.exp(2j * np.pi * self._random.random())
            )
            turn = np.exp(1j * self._random.uniform(-KNOCK_TURN, KNOCK_TURN))
            self.dragged = as_points((shape - shape.mean()) * turn + shape.mean() + shift)
            self.drop()

    def _fit_again(self) -> None:
        if self.trajectory:
            self._fit_from(self.trajectory.shapes[0])

    def _interrupt(self) -> None:
        self._fit_job = self._fit_job.replace()
        self.playing.set(False)

    def _fit_from(self, start: Points) -> None:
        fitter, passes = self._setup.fitter.value, self._passes
        self._load(lambda pixels, model: fit_until_settled(pixels, start, fitter, model, passes), play=True)

    def _load(self, get_fits: Callable[[Image, "Model"], list[Convergence]], play: bool) -> None:
        """Make the trajectory on another thread, and then show its start."""
        self._interrupt()
        model = self._setup.model.value
        if self.display_frame is None or model is None:
            return
        pixels = self.display_frame.result.frame.pixels

        def show(trajectory: FitTrajectory) -> None:
            self.trajectory, self.dragged, self.position = trajectory, None, 0
            self.set_playing(play)

        self._fit_job.run(
            "fit",
            lambda: FitTrajectory.of(get_fits(pixels, model), pixels, model),
            show,
            self._messages.error,
        )

    def _advance(self, since: float) -> None:
        if not self.playing.value or self.trajectory is None:
            return
        now, last = time.perf_counter(), self.trajectory.step_count
        pace = max(1 / STEP_SECONDS, last / MAX_REPLAY_SECONDS)
        self.position = min(self.position + (now - since) * pace, last)
        self.playing.set(self.position < last)
        self.changed.emit()
        self._playback.later(TICK, lambda: self._advance(now))
