"""A position in a solver's steps that glides to a goal, so that an audience can follow each one."""

import time

import numpy as np

from aomtrack_gui.session.jobs import CancellableJob, JobRunner
from aomtrack_gui.session.value import Value

TICK = 1 / 60


class Playhead:
    def __init__(self, jobs: JobRunner) -> None:
        self.position = Value(0.0)
        """How many steps have been taken: fractional while playing."""
        self.playing = Value(False)
        self._job = CancellableJob(jobs)

    @property
    def step(self) -> int:
        return round(self.position.value)

    def jump(self, step: int) -> None:
        self._job.cancel()
        self.playing.set(False)
        self.position.set(step)

    def glide(self, goal: int, step_seconds: float) -> None:
        """It jumps to a goal that lies behind."""
        self._job, start, began = self._job.replace(), self.position.value, time.perf_counter()

        def advance() -> None:
            position = start + (time.perf_counter() - began) / step_seconds
            if position >= goal:
                self.jump(goal)
            else:
                self.playing.set(True)
                self.position.set(position)
                self._job.later(TICK, advance)

        advance()

    def between(self, values: np.ndarray) -> np.ndarray:
        """The value at this position, given one for each step."""
        before, share = divmod(min(self.position.value, len(values) - 1), 1)
        first, second = values[int(before)], values[min(int(before) + 1, len(values) - 1)]
        return first + share * (second - first)
