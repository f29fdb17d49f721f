"""Learn my face: gather key frames, solve in the background, and swap the personal model in."""

from collections.abc import Callable
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

import aomtrack
from aomtrack.outputs.base import Output, Result
from aomtrack.outputs.safety import safe_output
from aomtrack.sources.base import State
from aomtrack_gui.session.fields import Image, full_strength, orientation_image
from aomtrack_gui.session.fitting import Fitting
from aomtrack_gui.session.jobs import Jobs
from aomtrack_gui.session.messages import Messages
from aomtrack_gui.session.observable import Value
from aomtrack_gui.session.player import Player

if TYPE_CHECKING:
    from aomtrack.model.model import Model
    from aomtrack.training.personal import KeyFrames

FEWEST_FRAMES = 120
MOST_FRAMES = 900
"""Of the face. Gathering ends between the two once everything is covered, or when the user says."""
REPORT_EVERY = 5
SAMPLE_COUNT = 5
PERSONAL_FITTER = "cascade"
"""The only one that a personal model changes."""

Coverage = dict[str, float]


class Phase(Enum):
    IDLE = auto()
    GATHERING = auto()
    SOLVING = auto()


class Lesson(NamedTuple):
    model: "Model"
    frame_count: int
    appearance_rank: int
    shape_rank: int
    aligned: Image
    """A few of the key frames in a row, as are the next two."""
    low_rank: Image
    sparse: Image


class _Gatherer(Output):
    """Takes the primary face's frames on the pipeline's thread, and hands them over when it is closed."""

    def __init__(
        self,
        model: "Model",
        report: Callable[[int, Coverage], object],
        finish: Callable[["_Gatherer"], object],
    ) -> None:
        self._model, self._report, self._finish = model, report, finish
        self.key_frames: KeyFrames | None = None
        self._count = 0

    def write(self, result: Result) -> None:
        from aomtrack.training.personal import KeyFrames  # Slow to import, so not on the GUI thread.

        if not result.faces:
            return
        if self.key_frames is None:
            self.key_frames = KeyFrames(self._model)
        self.key_frames.add(result.frame.pixels, result.faces[0])
        if self._count % REPORT_EVERY == 0:
            self._report(self._count, self.key_frames.coverage())
        self._count += 1

    def close(self, complete: bool = True) -> None:
        self._finish(self)


def solve(key_frames: "KeyFrames | None") -> Lesson:
    from aomtrack.training.personal import personalise

    if key_frames is None:
        raise aomtrack.AomtrackError("no face was in view, so there is nothing to learn from")
    personal = personalise(key_frames)
    ensemble = personal.ensemble
    count = len(ensemble.aligned)
    samples = np.linspace(0, count - 1, min(count, SAMPLE_COUNT)).round().astype(int)
    strength = full_strength(ensemble.aligned[0], ensemble.mask)  # One scale, so that the rows add up.
    rows = (
        np.hstack([orientation_image(field, ensemble.mask, strength) for field in fields[samples]])
        for fields in (ensemble.aligned, ensemble.low_rank, ensemble.sparse)
    )
    return Lesson(personal.model, count, ensemble.appearance_rank, ensemble.shape_rank, *rows)


class Learning:
    """A personal model holds a likeness, so it stays in memory unless the user saves it."""

    def __init__(self, jobs: Jobs, player: Player, fitting: Fitting, messages: Messages) -> None:
        self._jobs, self._player, self._fitting, self._messages = jobs, player, fitting, messages
        self.phase = Value(Phase.IDLE)
        self.coverage: Value[Coverage] = Value({})
        self.lesson: Value[Lesson | None] = Value(None)
        self.in_use = Value(False)
        self.fault = Value("")
        self._gatherer: _Gatherer | None = None
        player.pipeline.subscribe(lambda _: self.cancel())
        player.status.when(lambda status: status and status.state == State.ENDED, self.finish)
        fitting.generic.subscribe(lambda _: self.forget())

    def start(self) -> None:
        pipeline, model = self._player.pipeline.value, self._fitting.generic.value
        if pipeline is None or model is None or self.phase.value != Phase.IDLE:
            return
        self.use(False)
        self.coverage.set({})
        self._gatherer = _Gatherer(
            model,
            lambda count, coverage: self._jobs.post(self._note, (count, coverage)),
            lambda gatherer: self._jobs.post(self._solve, gatherer),
        )
        pipeline.add_output(self._gatherer)
        self.phase.set(Phase.GATHERING)
        self._player.set_paused(False)

    def finish(self) -> None:
        if self.phase.value == Phase.GATHERING:
            self.phase.set(Phase.SOLVING)
            self._detach()

    def cancel(self) -> None:
        if self.phase.value == Phase.GATHERING:
            self._detach()
            self._gatherer = None
            self.phase.set(Phase.IDLE)

    def use(self, in_use: bool) -> None:
        lesson = self.lesson.value if in_use else None
        self.fault.set("")
        self.in_use.set(lesson is not None)
        if lesson:
            self._fitting.fitter.set(PERSONAL_FITTER)
        self._fitting.model.set(lesson.model if lesson else self._fitting.generic.value)

    def forget(self) -> None:
        self.cancel()
        self.use(False)
        self.lesson.set(None)

    def save(self, path: Path) -> None:
        """Replaces the file: ask first."""
        if (lesson := self.lesson.value) is None:
            return

        def write() -> None:
            with safe_output(path, force=True) as partial:
                aomtrack.save_model(lesson.model, partial)

        self._jobs.run("save", write, lambda _: self._messages.say(f"Saved {path}"), self._messages.complain)

    def _detach(self) -> None:
        if self._gatherer and (pipeline := self._player.pipeline.value):
            pipeline.remove_output(self._gatherer)

    def _note(self, report: tuple[int, Coverage]) -> None:
        count, coverage = report
        if self.phase.value == Phase.GATHERING:
            self.coverage.set(coverage)
            if count >= (FEWEST_FRAMES if min(coverage.values()) >= 1 else MOST_FRAMES):
                self.finish()

    def _solve(self, gatherer: _Gatherer) -> None:
        if gatherer is self._gatherer:
            self._gatherer = None
            self._jobs.run("learn", lambda: solve(gatherer.key_frames), self._adopt, self._fail)

    def _adopt(self, lesson: Lesson) -> None:
        self.lesson.set(lesson)
        self.use(True)
        self.phase.set(Phase.IDLE)
        self._messages.say("Learnt your face. It is not on disk unless you save it.")

    def _fail(self, message: str) -> None:
        self.phase.set(Phase.IDLE)
        self.fault.set(message)
