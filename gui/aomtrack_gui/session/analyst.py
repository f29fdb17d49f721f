"""Turns one pipeline's results into shots and measurements, on the pipeline's thread."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from aomtrack.finders import FaceFinder, fit_frame
from aomtrack.outputs.base import Result
from aomtrack.pipeline import Pipeline
from aomtrack.sources.base import Source
from aomtrack_gui.session.fields import for_screen, look_inside
from aomtrack_gui.session.fitting import tracker_of
from aomtrack_gui.session.history import History
from aomtrack_gui.session.meters import Meters
from aomtrack_gui.session.shot import Shot

if TYPE_CHECKING:
    from aomtrack.model.model import Model

FAST_FORWARD_INTERVAL = 1 / 60
"""Above its real pace, a file is fitted on every frame but made ready for the screen only this often."""


class Analyst:
    """All but `take` is called from the GUI thread, and takes effect between two frames."""

    def __init__(
        self, pipeline: Pipeline, history: History, meters: Meters, publish: Callable[[Shot], object]
    ) -> None:
        self.hurried = False
        self._pipeline, self._history, self._meters, self._publish = pipeline, history, meters, publish
        self._inspecting: Model | None = None
        self._rivals: list[FaceFinder] = []
        self._result: Result | None = None
        self._rival_results: tuple[Result, ...] = ()
        self._count = 0
        self._published_at = 0.0

    def take(self, result: Result) -> None:
        last, self._result = self._result, result
        fresh = last is None or result.frame is not last.frame
        if last and fresh and not self._pipeline.source.live and result.frame.index != last.frame.index + 1:
            self._history.forget_traces()
            self._reset_rivals()
        self._count += fresh
        self._run_rivals(result)
        self._meters.note_fit(result, self._rival_results, fresh)
        if self._pipeline.tracker:
            self._history.record(result)
        if not self.hurried or time.perf_counter() - self._published_at >= FAST_FORWARD_INTERVAL:
            self._show()

    def catch_up(self) -> None:
        """Show the latest result, which a hurried analyst may have passed over."""
        self._pipeline.call(self._show)

    def ask_for(self, inspecting: "Model | None", rivals: Sequence[Callable[[Source], FaceFinder]]) -> None:
        """Do only what the present view shows: look inside this model, and run these other trackers."""

        def change() -> None:
            self._inspecting = inspecting
            self._rivals = [make(self._pipeline.source) for make in rivals]
            self._rival_results = ()
            self._meters.forget_rivals()
            if self._result and self._pipeline.paused:
                self._run_rivals(self._result)
                self._meters.note_fit(self._result, self._rival_results, fresh=False)
                self._show()

        self._pipeline.call(change)

    def choose_primary(self, face_id: int) -> None:
        def change() -> None:
            if not self._result or all(face.id != face_id for face in self._result.faces):
                return  # It has gone since the click.
            if tracker := tracker_of(self._pipeline):
                tracker.set_primary(face_id)
            faces = sorted(self._result.faces, key=lambda face: face.id != face_id)
            self._result = replace(self._result, faces=faces)
            self._show()

        self._pipeline.call(change)

    def search_afresh(self) -> None:
        def change() -> None:
            if self._pipeline.tracker:
                self._pipeline.tracker.reset()
            self._reset_rivals()

        self._pipeline.call(change)
        self._pipeline.refit()

    def _reset_rivals(self) -> None:
        for rival in self._rivals:
            rival.reset()

    def _run_rivals(self, result: Result) -> None:
        self._rival_results = tuple(fit_frame(rival, result.frame) for rival in self._rivals)

    def _show(self) -> None:
        if (result := self._result) is None:
            return
        self._published_at = time.perf_counter()
        inside = None
        if result.faces and self._inspecting:
            inside = look_inside(result.frame.pixels, result.faces[0].points, self._inspecting)
        self._publish(Shot(result, for_screen(result.frame.image), self._count, inside, self._rival_results))
