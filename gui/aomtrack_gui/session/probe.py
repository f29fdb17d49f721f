"""A frozen frame, whose fit can be stepped through, and run again from anywhere."""

import time
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

import aomtrack
from aomtrack.landmarks import Points, as_complex, as_points, nme, radius
from aomtrack_gui.session.fields import Image, Inside, look_inside
from aomtrack_gui.session.fitting import Fitting
from aomtrack_gui.session.jobs import Jobs
from aomtrack_gui.session.messages import Messages
from aomtrack_gui.session.observable import Event, Value
from aomtrack_gui.session.shot import Shot

if TYPE_CHECKING:
    from aomtrack.model.model import Model

MOST_PASSES = 5
SETTLED_MOVE = 3.0
"""% of the eye span. After a pass that moves the shape less, a dropped shape is at rest."""
KNOCK_SHIFT = 0.3
"""In face radii."""
KNOCK_TURN = 0.15
ITERATION_SECONDS = 0.3
LONGEST_REPLAY = 3.5
TICK = 1 / 60


class Descent(NamedTuple):
    shapes: Points
    """(iterations + 1, 68, 2), the start first."""
    insides: list[Inside]

    @property
    def iterations(self) -> int:
        return len(self.shapes) - 1

    @property
    def steps(self) -> NDArray[np.float64]:
        """The mean move of each iteration, in % of the eye span."""
        return nme(self.shapes[:-1], self.shapes[1:])


def descend(pixels: Image, start: Points, fitter: str, model: "Model", passes: int) -> Descent:
    """Each further pass begins where the last ended, as the tracker's next frame would."""
    shapes = [start]
    for _ in range(passes):
        fit = aomtrack.fit(pixels, shapes[-1], fitter=fitter, model=model)
        shapes.extend(fit.shapes[1:])
        if nme(fit.shapes[0], fit.points) < SETTLED_MOVE:
            break
    return Descent(np.array(shapes), [look_inside(pixels, shape, model) for shape in shapes])


class Probe:
    def __init__(self, jobs: Jobs, fitting: Fitting, messages: Messages) -> None:
        self._jobs, self._fitting, self._messages = jobs, fitting, messages
        self.changed: Event[None] = Event()
        self.playing = Value(False)
        self.shot: Shot | None = None
        self.descent: Descent | None = None
        self.position = 0.0
        """The iteration on show; between two while playing."""
        self.loose: Points | None = None
        """The shape while it is in the user's hand, and until its fit is ready."""
        self._passes = 1
        self._turn = self._run = 0
        self._random = np.random.default_rng()
        fitting.fitter.subscribe(lambda _: self._fit_again())

    @property
    def shape(self) -> Points | None:
        if self.loose is not None or self.descent is None:
            return self.loose
        before, share = divmod(self.position, 1)
        first, second = self.descent.shapes[[int(before), min(int(before) + 1, self.descent.iterations)]]
        return first + share * (second - first)

    def freeze(self, shot: Shot | None) -> None:
        """None lets go of the frame."""
        self._interrupt()
        self.shot, self.descent, self.loose, self._passes = shot, None, None, 1
        if shot and shot.face:
            self._fit(as_points(shot.face.convergence.shapes[0]), play=False)
        self.changed.emit(None)

    def show_iteration(self, iteration: int) -> None:
        self.playing.set(False)
        if self.descent:
            self.position = min(max(iteration, 0), self.descent.iterations)
            self.changed.emit(None)

    def step(self, iterations: int) -> None:
        self.show_iteration(round(self.position) + iterations)

    def set_playing(self, playing: bool) -> None:
        if not playing or self.descent is None:
            self.step(0)
            return
        if self.position >= self.descent.iterations:
            self.position = 0
        self._run += 1
        self.playing.set(True)
        self._advance(self._run, time.perf_counter())

    def drag(self, offset: Points) -> None:
        if (shape := self.shape) is not None:
            self._interrupt()
            self.loose = shape + offset
            self.changed.emit(None)

    def let_go(self) -> None:
        if self.loose is not None:
            self._passes = MOST_PASSES
            self._fit(self.loose, play=True)

    def knock(self) -> None:
        """Throw the shape off the face and let go: a drag for the stage, which has no pointer."""
        if self.shot and self.shot.face:
            shape = as_complex(self.shot.face.points)
            shift = KNOCK_SHIFT * radius(self.shot.face.points) * np.exp(2j * np.pi * self._random.random())
            turn = np.exp(1j * self._random.uniform(-KNOCK_TURN, KNOCK_TURN))
            self.loose = as_points((shape - shape.mean()) * turn + shape.mean() + shift)
            self.let_go()

    def _fit_again(self) -> None:
        if self.descent:
            self._fit(self.descent.shapes[0], play=True)

    def _interrupt(self) -> None:
        self._turn += 1
        self.playing.set(False)

    def _fit(self, start: Points, play: bool) -> None:
        self._interrupt()
        turn, fitter, model, passes = (
            self._turn,
            self._fitting.fitter.value,
            self._fitting.model.value,
            self._passes,
        )
        if self.shot is None or model is None:
            return
        pixels = self.shot.result.frame.pixels

        def show(descent: Descent) -> None:
            if turn == self._turn:
                self.descent, self.loose, self.position = descent, None, 0
                self.set_playing(play)

        self._jobs.run(
            "fit", lambda: descend(pixels, start, fitter, model, passes), show, self._messages.complain
        )

    def _advance(self, run: int, since: float) -> None:
        if run != self._run or not self.playing.value or self.descent is None:
            return
        now, last = time.perf_counter(), self.descent.iterations
        pace = max(1 / ITERATION_SECONDS, last / LONGEST_REPLAY)
        self.position = min(self.position + (now - since) * pace, last)
        self.playing.set(self.position < last)
        self.changed.emit(None)
        self._jobs.later(TICK, lambda: self._advance(run, now))
