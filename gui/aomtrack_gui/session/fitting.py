"""Gets the tracker ready behind the window, and keeps the pipeline's tracker to the user's choices."""

import gc
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import aomtrack
from aomtrack.compilation import ensure_compiled
from aomtrack.config import FITTER_NAMES
from aomtrack.finders import FaceFinder, finder_for
from aomtrack.pipeline import Pipeline
from aomtrack.sources.base import Source
from aomtrack.sources.demo import DemoSource
from aomtrack_gui.session.jobs import Jobs
from aomtrack_gui.session.messages import Messages
from aomtrack_gui.session.observable import Value
from aomtrack_gui.session.player import Player

if TYPE_CHECKING:
    from aomtrack.model.model import Model
    from aomtrack.tracking.tracker import Tracker


class Fitting:
    def __init__(self, jobs: Jobs, player: Player, messages: Messages, options: dict[str, Any]) -> None:
        self._jobs, self._player, self._messages = jobs, player, messages
        self._options = options
        self.fitter: Value[str] = Value(options.get("fitter", FITTER_NAMES[0]))
        self.rival: Value[str] = Value(next(name for name in FITTER_NAMES if name != self.fitter.value))
        self.model: Value[Model | None] = Value(None)
        """The one in use: `generic`, or a personal one. None until the tracker is ready."""
        self.generic: Value[Model | None] = Value(None)
        self.progress = Value("")
        self.fault = Value("")
        for change in (player.pipeline, self.fitter, self.model):
            change.subscribe(lambda _: self._equip())

    def prepare(self) -> None:
        """Compile or load the kernels, and load the model, on another thread."""
        self.fault.set("")
        self.progress.set("Starting the tracker…")
        options = self._options | {"fitter": self.fitter.value}
        self._jobs.run("prepare", lambda: self._load(options), self._adopt, self._fail)

    def prepare_with_defaults(self) -> None:
        self._options = {}
        self.fitter.set(FITTER_NAMES[0])
        self.prepare()

    def load_model(self, path: str | None) -> None:
        """None is the built-in model. A bad file leaves the present one in use."""

        def adopt(model: "Model") -> None:
            self._adopt(model)
            self._messages.say(f"Using {path or 'the built-in model'}")

        options = self._options | {"fitter": self.fitter.value, "model": path}
        self._jobs.run("model", lambda: self._load(options), adopt, self._messages.complain)

    def recipe(self, **changes: Any) -> Callable[[Source], FaceFinder]:
        """A maker, for use on any thread, of trackers with the present choices and these changes to them."""
        options: dict[str, Any] = self._options | {"fitter": self.fitter.value, "model": self.model.value}
        options |= changes
        return lambda source: finder_for(source, aomtrack.TrackerConfig(**options))

    def next_fitter(self) -> None:
        self.fitter.set(FITTER_NAMES[(FITTER_NAMES.index(self.fitter.value) + 1) % len(FITTER_NAMES)])
        self._messages.say(f"Fitter: {self.fitter.value}")

    def _load(self, options: dict[str, Any]) -> "Model":
        ensure_compiled(lambda message: self._jobs.post(self.progress.set, message))
        # Numba makes so many lasting objects that one pass of the collector over them is a visible stall.
        gc.disable()
        try:
            tracker = aomtrack.Tracker.from_config(aomtrack.TrackerConfig(**options))
            # Kernels load when first used, which would hold up the first frames and spoil their times.
            portrait = DemoSource().render(0)
            for face in tracker.update(portrait) + tracker.update(portrait):
                _ = face.expression
        finally:
            gc.freeze()
            gc.enable()
        return tracker.model

    def _adopt(self, model: "Model") -> None:
        self.progress.set("")
        self.fault.set("")
        self.generic.set(model)
        self.model.set(model)
        self._player.held.set(False)

    def _fail(self, message: str) -> None:
        self.progress.set("")
        self.fault.set(message)

    def _equip(self) -> None:
        pipeline, model, fitter = self._player.pipeline.value, self.model.value, self.fitter.value
        if pipeline is None or model is None:
            return
        make = self.recipe()

        def change() -> None:
            try:
                if tracker := tracker_of(pipeline):  # It keeps its tracks.
                    if tracker.model is not model:
                        tracker.set_model(model)
                    tracker.set_fitter(fitter)
                else:
                    pipeline.tracker = make(pipeline.source)
            except aomtrack.AomtrackError as error:
                self._jobs.post(self._messages.complain, str(error))

        pipeline.call(change)
        pipeline.refit()


def tracker_of(pipeline: Pipeline) -> "Tracker | None":
    """None while there is no tracker yet, and for stills, which have no tracks."""
    return None if pipeline.source.stills else pipeline.tracker  # type: ignore[return-value]
