"""Loads the tracker in the background, and applies the user's settings to it."""

import gc
import importlib
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from psygnal import Signal

import aomtrack
from aomtrack.compilation import ensure_compiled
from aomtrack.config import FITTER_NAMES, TrackerConfig
from aomtrack.finders import config_for, finder_for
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

    def __init__(
        self,
        jobs: JobRunner,
        player: Player,
        messages: Messages,
        remembered: Value[dict[str, Any]],
        config: TrackerConfig,
        given: Collection[str] = (),
    ) -> None:
        """`config` wins over what is `remembered`, in the fields that are `given` or not at their default."""
        self._jobs, self._player, self._messages, self._remembered = jobs, player, messages, remembered
        defaults = vars(TrackerConfig())
        flags = {
            name: value for name, value in vars(config).items() if name in given or value != defaults[name]
        }
        config = TrackerConfig(**(_to_remember(remembered.value) | flags))
        self.remembered_in_use = [
            name.replace("_", " ")
            for name, value in vars(config).items()
            if name not in flags and value != defaults[name]
        ]
        self.options = Value(config)
        """Its model is the file that `generic` came from."""
        self.fitter = Value(config.fitter)
        self.compared_fitter = Value(next(name for name in FITTER_NAMES if name != config.fitter))
        self.model: Value[Model | None] = Value(None)
        """The one in use: `generic`, or a personal one. None until the tracker is ready."""
        self.generic: Value[Model | None] = Value(None)
        self.progress = Value("")
        self.error = Value("")
        # Two jobs, because a load that fails must not have cancelled the start-up.
        self._start_job, self._load_job = CancellableJob(jobs), CancellableJob(jobs)
        self.fitter.connect(self._choose_fitter)
        self.options.connect(lambda options: self.fitter.set(options.fitter))
        for change in (player.pipeline, self.options, self.model):
            change.connect(self._apply)

    @property
    def config(self) -> TrackerConfig:
        """The options, with the model in use."""
        return replace(self.options.value, model=self.model.value or self.options.value.model)

    @property
    def max_faces(self) -> int:
        return self.options.value.max_faces

    def change(self, **options: Any) -> None:
        """Set these fields of `TrackerConfig`, now and for later runs."""
        self.change_for_now(**options)
        self._remembered.set(self._remembered.value | _to_remember(options))

    def change_for_now(self, **options: Any) -> None:
        self.options.set(replace(self.options.value, **options))

    def prepare(self) -> None:
        """Compile or load the kernels, and load the model, on another thread."""
        self.error.set("")
        self.progress.set("Starting the tracker…")
        config, job = self.options.value, self._start_job.replace()
        self._start_job = job
        job.run("prepare", lambda: self._load(config, job), self._use, self._fail)

    def prepare_with_defaults(self) -> None:
        self._load_job.cancel()
        reload = self.model.value is None or self.options.value.model is not None
        self.options.set(TrackerConfig())
        self._remembered.set({})
        if reload:  # Only then, since it forgets a personal model.
            self.prepare()

    def load_model(self, path: str | None) -> None:
        """None is the built-in model. A bad file leaves the present one in use."""

        def use(model: "Model") -> None:
            self._start_job.cancel()
            self.change(model=_absolute(path))
            self._use(model)
            self._messages.info(f"Using {path or 'the built-in model'}")

        config, job = replace(self.config, model=path), self._load_job.replace()
        self._load_job = job
        job.run("model", lambda: self._load(config, job), use, self._messages.error)

    def load_detector(self, path: str | None) -> None:
        """None is the built-in detector. A bad file leaves the present one in use."""

        def use(_: object) -> None:
            self.change(detector=_absolute(path))
            self._messages.info(f"Using {path or 'the built-in detector'}")

        config, job = replace(self.config, detector=path), self._load_job.replace()
        self._load_job = job
        job.run("detector", lambda: self._load(config, job), use, self._messages.error)

    def next_fitter(self) -> None:
        """It is not remembered, since one key is easily pressed by mistake."""
        self.change_for_now(fitter=_after(self.fitter.value))
        self._messages.info(f"Fitter: {self.fitter.value}, until you quit")

    def next_compared_fitter(self) -> None:
        self.compared_fitter.set(_after(self.compared_fitter.value))

    def _choose_fitter(self, name: str) -> None:
        if name != self.options.value.fitter:  # Otherwise it only follows the options.
            self.change(fitter=name)

    def _load(self, config: TrackerConfig, job: CancellableJob) -> "Model":
        ensure_compiled(lambda message: job.post(self.progress.set, message))
        # Numba makes so many lasting objects that one pass of the collector over them is a visible stall.
        gc.disable()
        try:
            tracker = aomtrack.Tracker.from_config(config)
            importlib.import_module("aomtrack_gui.raster")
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
                    tracker.set_config(config_for(pipeline.source, config))
                else:
                    pipeline.tracker = finder_for(pipeline.source, config)
            except aomtrack.AomtrackError as error:
                self._jobs.post(self._messages.error, str(error))

        pipeline.call(change)
        pipeline.refit()


def _to_remember(options: dict[str, Any]) -> dict[str, Any]:
    """A calibration is kept with its source, by `Calibrator`."""
    return {name: value for name, value in options.items() if name != "calibration"}


def _after(fitter: str) -> str:
    return FITTER_NAMES[(FITTER_NAMES.index(fitter) + 1) % len(FITTER_NAMES)]


def _absolute(path: str | None) -> str | None:
    """The next run may start in another folder."""
    return path and str(Path(path).absolute())


def tracker_of(pipeline: Pipeline) -> "Tracker | None":
    """None while there is no tracker yet, and for stills, which have no tracks."""
    return None if pipeline.source.stills else pipeline.tracker  # type: ignore[return-value]
