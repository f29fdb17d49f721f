"""Loads the tracker in the background, and applies the user's choice of fitter and model to it."""

import gc
from dataclasses import replace
from typing import TYPE_CHECKING

from psygnal import Signal

import aomtrack
from aomtrack.compilation import ensure_compiled
from aomtrack.config import FITTER_NAMES, TrackerConfig
from aomtrack.finders import finder_for
from aomtrack.pipeline import Pipeline
from aomtrack.sources.demo import DemoSource
from aomtrack_gui.session.jobs import CancellableJob, JobRunner
from aomtrack_gui.session.messages import Messages
from aomtrack_gui.session.player import Player
from aomtrack_gui.session.value import Value

if TYPE_CHECKING:
    from aomtrack.model.model import Model
    from aomtrack.tracking.tracker import Tracker


class TrackerSetup:
    model_loaded = Signal()
    """After every load, even of the model that was loaded already."""

    def __init__(self, jobs: JobRunner, player: Player, messages: Messages, config: TrackerConfig) -> None:
        self._jobs, self._player, self._messages = jobs, player, messages
        self._initial_config = config
        self.fitter = Value(config.fitter)
        self.compared_fitter = Value(next(name for name in FITTER_NAMES if name != config.fitter))
        self.model: Value[Model | None] = Value(None)
        """The one in use: `generic`, or a personal one. None until the tracker is ready."""
        self.generic: Value[Model | None] = Value(None)
        self.progress = Value("")
        self.error = Value("")
        # Two jobs, because a load that fails must not have cancelled the start-up.
        self._start_job, self._load_job = CancellableJob(jobs), CancellableJob(jobs)
        for change in (player.pipeline, self.fitter, self.model):
            change.connect(self._apply)

    @property
    def config(self) -> TrackerConfig:
        """The command line's settings, with the present fitter and model."""
        model = self.model.value or self._initial_config.model
        return replace(self._initial_config, fitter=self.fitter.value, model=model)

    @property
    def max_faces(self) -> int:
        return self._initial_config.max_faces

    def prepare(self) -> None:
        """Compile or load the kernels, and load the model, on another thread."""
        self.error.set("")
        self.progress.set("Starting the tracker…")
        config, job = self.config, self._start_job.replace()
        self._start_job = job
        job.run("prepare", lambda: self._load(config, job), self._use, self._fail)

    def prepare_with_defaults(self) -> None:
        self._initial_config = TrackerConfig()
        self.fitter.set(self._initial_config.fitter)
        self.prepare()

    def load_model(self, path: str | None) -> None:
        """None is the built-in model. A bad file leaves the present one in use."""

        def use(model: "Model") -> None:
            self._start_job.cancel()
            self._use(model)
            self._messages.info(f"Using {path or 'the built-in model'}")

        config, job = replace(self.config, model=path), self._load_job.replace()
        self._load_job = job
        job.run("model", lambda: self._load(config, job), use, self._messages.error)

    def next_fitter(self) -> None:
        self.fitter.set(FITTER_NAMES[(FITTER_NAMES.index(self.fitter.value) + 1) % len(FITTER_NAMES)])
        self._messages.info(f"Fitter: {self.fitter.value}")

    def _load(self, config: TrackerConfig, job: CancellableJob) -> "Model":
        ensure_compiled(lambda message: job.post(self.progress.set, message))
        # Numba makes so many lasting objects that one pass of the collector over them is a visible stall.
        gc.disable()
        try:
            tracker = aomtrack.Tracker.from_config(config)
            # Kernels load when first used, which would hold up the first frames and spoil their times.
            portrait = DemoSource().render(0)
            for face in tracker.update(portrait) + tracker.update(portrait):
                _ = face.expression
        finally:
            gc.freeze()
            gc.enable()
        return tracker.model

    def _use(self, model: "Model") -> None:
        self.progress.set("")
        self.error.set("")
        self.generic.set(model)
        self.model.set(model)
        self.model_loaded.emit()
        self._player.waiting_for_tracker.set(False)

    def _fail(self, message: str) -> None:
        self.progress.set("")
        self.error.set(message)

    def _apply(self) -> None:
        pipeline, model, config = self._player.pipeline.value, self.model.value, self.config
        if pipeline is None or model is None:
            return

        def change() -> None:
            try:
                if tracker := tracker_of(pipeline):  # It keeps its tracks.
                    if tracker.model is not model:
                        tracker.set_model(model)
                    tracker.set_fitter(config.fitter)
                else:
                    pipeline.tracker = finder_for(pipeline.source, config)
            except aomtrack.AomtrackError as error:
                self._jobs.post(self._messages.error, str(error))

        pipeline.call(change)
        pipeline.refit()


def tracker_of(pipeline: Pipeline) -> "Tracker | None":
    """None while there is no tracker yet, and for stills, which have no tracks."""
    return None if pipeline.source.stills else pipeline.tracker  # type: ignore[return-value]
