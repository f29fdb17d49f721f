"""Learn my face: gather key frames, solve in the background, and swap the personal model in."""

from collections.abc import Callable
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

import aomtrack
from aomtrack.files import safe_output
from aomtrack.outputs.base import Output, Result
from aomtrack.sources.base import State
from aomtrack_gui.session.images import Image, full_strength, orientation_image
from aomtrack_gui.session.jobs import CancellableJob, JobRunner
from aomtrack_gui.session.messages import Messages
from aomtrack_gui.session.player import Player
from aomtrack_gui.session.tracker_setup import TrackerSetup
from aomtrack_gui.session.value import Value

if TYPE_CHECKING:
    from aomtrack.model.model import Model
    from aomtrack.training.personal import KeyFrames

MIN_FRAMES = 120
MAX_FRAMES = 900
"""Frames of the face. Between the two, collection ends as soon as every pose is covered."""
REPORT_EVERY = 5
SAMPLE_COUNT = 5
PERSONAL_FITTER = "cascade"
"""The only one that a personal model changes."""

Coverage = dict[str, float]


class Phase(Enum):
    IDLE = auto()
    COLLECTING = auto()
    SOLVING = auto()


class PersonalisationResult(NamedTuple):
    model: "Model"
    frame_count: int
    appearance_rank: int
    shape_rank: int
    aligned: Image
    """A few of the key frames in a row, as are the next two."""
    low_rank: Image
    sparse: Image


class _KeyFrameCollector(Output):
    """Collects the primary face's frames on the pipeline's thread, and calls `finish` when it is closed.

    It starts again if another person becomes primary, so that a model never mixes two people.
    """

    def __init__(
        self,
        model: "Model",
        report: Callable[[int, Coverage], object],
        finish: Callable[["KeyFrames | None"], object],
    ) -> None:
        self._model, self._report, self._finish = model, report, finish
        self._key_frames: KeyFrames | None = None
        self._face_id: int | None = None
        self._count = 0

    def write(self, result: Result) -> None:
        from aomtrack.training.personal import KeyFrames  # Slow to import, so not on the GUI thread.

        if (face := result.primary) is None:
            return
        if self._key_frames is None or (face.id != self._face_id and not result.still):
            self._key_frames, self._face_id, self._count = KeyFrames(self._model), face.id, 0
        self._key_frames.add(result.frame.pixels, face)
        if self._count % REPORT_EVERY == 0:
            self._report(self._count, self._key_frames.coverage())
        self._count += 1

    def close(self, complete: bool = True) -> None:
        self._finish(self._key_frames)


def solve(key_frames: "KeyFrames | None") -> PersonalisationResult:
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
    return PersonalisationResult(personal.model, count, ensemble.appearance_rank, ensemble.shape_rank, *rows)


class Learning:
    """A personal model holds a likeness, so it stays in memory unless the user saves it."""

    def __init__(self, jobs: JobRunner, player: Player, setup: TrackerSetup, messages: Messages) -> None:
        self._jobs, self._player, self._setup, self._messages = jobs, player, setup, messages
        self.phase = Value(Phase.IDLE)
        self.coverage: Value[Coverage] = Value({})
        self.result: Value[PersonalisationResult | None] = Value(None)
        self.in_use = Value(False)
        self.error = Value("")
        self._collector: _KeyFrameCollector | None = None
        self._job = CancellableJob(jobs)
        # A solve needs no source, so it outlasts a change of source.
        player.pipeline.connect(lambda: self.cancel() if self.phase.value == Phase.COLLECTING else None)
        player.status.connect(
            lambda status: self.finish() if status and status.state == State.ENDED else None
        )
        setup.model_loaded.connect(self.forget)

    def start(self) -> None:
        pipeline, model = self._player.pipeline.value, self._setup.generic.value
        if pipeline is None or model is None or self.phase.value != Phase.IDLE:
            return
        self.use(False)
        self.coverage.set({})
        job = self._job = self._job.replace()
        self._collector = _KeyFrameCollector(
            model,
            lambda count, coverage: job.post(self._update_coverage, (count, coverage)),
            lambda key_frames: job.post(self._solve, key_frames),
        )
        pipeline.add_output(self._collector)
        self.phase.set(Phase.COLLECTING)
        self._player.set_paused(False)

    def finish(self) -> None:
        if self.phase.value == Phase.COLLECTING:
            self.phase.set(Phase.SOLVING)
            self._detach()

    def cancel(self) -> None:
        """Stop collecting, or drop the result of the solve that is running."""
        self._job.cancel()
        self._detach()
        self.phase.set(Phase.IDLE)

    def use(self, in_use: bool) -> None:
        result = self.result.value if in_use else None
        self.error.set("")
        self.in_use.set(result is not None)
        if result:
            self._setup.change_for_now(fitter=PERSONAL_FITTER)
        self._setup.model.set(result.model if result else self._setup.generic.value)

    def forget(self) -> None:
        self.cancel()
        self.use(False)
        self.result.set(None)

    def save(self, path: Path) -> None:
        """Replaces any file at `path`, so the caller must ask first."""
        if (result := self.result.value) is None:
            return

        def write() -> None:
            with safe_output(path, force=True) as partial:
                aomtrack.save_model(result.model, partial)

        self._jobs.run("save", write, lambda _: self._messages.info(f"Saved {path}"), self._messages.error)

    def _detach(self) -> None:
        if self._collector and (pipeline := self._player.pipeline.value):
            pipeline.remove_output(self._collector)
        self._collector = None

    def _update_coverage(self, report: tuple[int, Coverage]) -> None:
        count, coverage = report
        if self.phase.value == Phase.COLLECTING:
            self.coverage.set(coverage)
            if count >= (MIN_FRAMES if min(coverage.values()) >= 1 else MAX_FRAMES):
                self.finish()

    def _solve(self, key_frames: "KeyFrames | None") -> None:
        self._job.run("learn", lambda: solve(key_frames), self._use_result, self._fail)

    def _use_result(self, result: PersonalisationResult) -> None:
        self.result.set(result)
        self.use(True)
        self.phase.set(Phase.IDLE)
        self._messages.info("Learnt your face. It is not on disk unless you save it.")

    def _fail(self, message: str) -> None:
        self.phase.set(Phase.IDLE)
        self.error.set(message)
