"""Turns one pipeline's results into display frames and metrics, on the pipeline's thread."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from aomtrack.calibration import Calibration
from aomtrack.finders import FaceFinder, finder_for, fit_frame
from aomtrack.outputs.base import Result
from aomtrack.pipeline import Pipeline
from aomtrack.sources.base import Frame
from aomtrack_gui.session.display_frame import DisplayFrame, ViewWork, nearest_face
from aomtrack_gui.session.history import History
from aomtrack_gui.session.images import for_screen
from aomtrack_gui.session.metrics import Metrics
from aomtrack_gui.session.review.stored import Stored
from aomtrack_gui.session.tracker_setup import tracker_of

if TYPE_CHECKING:
    from aomtrack.face import Face

FAST_FORWARD_INTERVAL = 1 / 60
"""Above its real pace, a file is fitted on every frame but made ready for the screen only this often."""
_SAME_FACE_RADII = 1.0


def with_primary(result: Result, face_id: int | None, calibration: Calibration | None = None) -> Result:
    """The same result, with this face primary, calibrated and first."""
    calibration = next((face.calibration for face in result.faces if face.calibration), calibration)
    faces = [
        face
        if face.primary == (face.id == face_id)
        else replace(face, primary=not face.primary, calibration=None if face.primary else calibration)
        for face in result.faces
    ]
    return replace(result, faces=sorted(faces, key=lambda face: not face.primary))


def _match_primary(comparison: Result, primary: "Face | None") -> Result:
    """Make another tracker's primary face the same person, whom it may know by another id."""
    same = nearest_face(comparison.faces, primary.points.mean(axis=0), _SAME_FACE_RADII) if primary else None
    return with_primary(comparison, same.id if same else None)


class ResultProcessor:
    """Every method but `process` is called from the GUI thread, and takes effect between two frames."""

    def __init__(
        self,
        pipeline: Pipeline,
        history: History,
        metrics: Metrics,
        publish: Callable[[DisplayFrame], object],
        report_unreadable: Callable[[list[str]], object],
    ) -> None:
        self.fast_forward = False
        self.seen = True
        """Whether any window is on a screen. If none is, frames are only tracked, recorded and sent."""
        self._pipeline, self._history, self._metrics, self._publish = pipeline, history, metrics, publish
        self._report_unreadable = report_unreadable
        self._pending_steps = 0
        self._work = ViewWork()
        self._comparisons: list[FaceFinder] = []
        self._result: Result | None = None
        self._comparison_results: tuple[Result, ...] = ()
        self._pinned: int | None = None
        self._count = 0
        self._published_at = 0.0
        self._stored: Stored | None = None
        self._played: Result | None = None  # As the playing tracker gave it.
        # Seeks are numbered, so that no frame from before one is shown after its preview.
        self._seek_asked = self._seek_begun = self._seek_shown = self._seek_previewed = 0
        pipeline.revise = self._revise

    @property
    def frame(self) -> Frame | None:
        """The latest, whether or not it was shown."""
        return self._result.frame if self._result else None

    def process(self, result: Result) -> None:
        last, self._result = self._result, result
        fresh = last is None or result.frame is not last.frame
        if last and fresh and not self._pipeline.source.live and result.frame.index != last.frame.index + 1:
            self._history.clear_traces()
            self._reset_comparisons()
        if last and fresh:
            self._check_step(last.frame.index, result.frame.index)
        self._count += fresh and self.seen
        if fresh:
            self._seek_shown = self._seek_begun
        if self._stored is None:
            tracker = tracker_of(self._pipeline)
            self._pinned = tracker.pinned if tracker else None
        if not self.seen:
            return
        self._run_comparisons(result)
        self._metrics.record_fit(result, self._comparison_results, fresh)
        if self._pipeline.tracker:
            self._history.record(result)
        if not self.fast_forward or time.perf_counter() - self._published_at >= FAST_FORWARD_INTERVAL:
            self._show()

    def review(self, stored: Stored) -> None:
        """Show these tracks of the whole file, as far as they go. A pin then outlasts a seek."""

        def change() -> None:
            earlier, self._stored = self._stored, stored
            if stored.finished and self._pinned not in stored.people.frames_of:
                self._pinned = None
            index = self._played.frame.index if self._played else 0
            was_there = earlier and earlier.previews is stored.previews and earlier.has(index)
            if stored.finished or (stored.has(index) and not was_there):
                self._revise_again()

        self._pipeline.call(change)

    def expect_seek(self) -> None:
        self._seek_asked = number = self._seek_asked + 1
        self._pipeline.call(lambda: setattr(self, "_seek_begun", number))

    def preview(self, index: int) -> DisplayFrame | None:
        """At once: the stored picture and faces of the frame last sought, unless the real one has come."""
        stored, answered = self._stored, max(self._seek_shown, self._seek_previewed) == self._seek_asked
        if answered or stored is None or not stored.has(index):
            return None
        if (frame := stored.previews.frame(index)) is None:
            return None
        self._seek_previewed = self._seek_asked
        result = self._pinned_first(stored.recall(Result(frame, [])))
        return DisplayFrame(result, for_screen(frame.image), self._count, (), self._pinned)

    def expect_step(self, frames: int) -> None:
        def change() -> None:
            self._pending_steps += frames

        self._pipeline.call(change)

    def catch_up(self) -> None:
        """Show the latest result, which may have been skipped during fast-forward, or while unseen."""
        self._pipeline.call(self._show)

    def configure(self, work: ViewWork) -> None:
        def change() -> None:
            self._work = work
            self._comparisons = [finder_for(self._pipeline.source, config) for config in work.comparisons]
            self._comparison_results = ()
            self._metrics.clear_comparisons()
            if self._played and self._pipeline.paused:
                self._result = self._revise(self._played) if self._stored else self._result or self._played
                self._run_comparisons(self._result)
                self._metrics.record_fit(self._result, self._comparison_results, fresh=False)
                self._show()

        self._pipeline.call(change)

    def toggle_pin(self, face_id: int) -> None:
        def change() -> None:
            if face_id == self._pinned:
                self._pin(None)
            elif self._stored or face_id in self._face_ids():  # It may have gone since the click.
                self._pin(face_id)

        self._pipeline.call(change)

    def pin_next(self) -> None:
        """Pin the primary face. If one is pinned already, move the pin to the next id in view."""

        def change() -> None:
            primary, ids = self._result and self._result.primary, self._face_ids()
            if self._pinned is None and primary:
                self._pin(primary.id)
            elif ids:
                later = [each for each in ids if self._pinned is not None and each > self._pinned]
                self._pin(min(later or ids))

        self._pipeline.call(change)

    def unpin(self) -> None:
        self._pipeline.call(lambda: self._pin(None))

    def reset_tracker(self) -> None:
        self.unpin()
        self._pipeline.reset_tracking()
        self._pipeline.call(self._reset_comparisons)
        self._pipeline.refit()

    def _revise(self, result: Result) -> Result:
        self._played, stored = result, self._stored
        if stored is None:
            return result
        if stored.has(result.frame.index):
            # Other trackers are compared with the playing one, which cannot look ahead either.
            result = stored.rename(result) if self._comparisons else stored.recall(result)
        return self._pinned_first(result)

    def _pinned_first(self, result: Result) -> Result:
        calibration = self._stored.config.calibration if self._stored else None
        return result if self._pinned is None else with_primary(result, self._pinned, calibration)

    def _revise_again(self) -> None:
        if self._played and self._pipeline.paused:
            self._result = self._revise(self._played)
            self._show()

    def _check_step(self, start: int, end: int) -> None:
        """A folder passes over photos that it cannot read, so a step that goes too far has skipped some."""
        steps, self._pending_steps = self._pending_steps, 0
        photos = self._pipeline.source.photos
        if photos and steps and (skipped := range(start + steps, end, 1 if steps > 0 else -1)):
            self._report_unreadable([photos[index].name for index in skipped])

    def _face_ids(self) -> list[int]:
        return [face.id for face in self._result.faces] if self._result else []

    def _pin(self, face_id: int | None) -> None:
        """It shows at once, even in a paused frame. On a photo it lasts until the next result."""
        self._pinned = face_id
        if self._stored:
            self._revise_again()
        elif tracker := tracker_of(self._pipeline):
            tracker.set_primary(face_id)
        if self._result and face_id is not None:
            result = self._result = with_primary(self._result, face_id)
            self._comparison_results = tuple(
                _match_primary(comparison, result.primary) for comparison in self._comparison_results
            )
            self._history.follow(face_id)
        self._show()

    def _reset_comparisons(self) -> None:
        for comparison in self._comparisons:
            comparison.reset()

    def _run_comparisons(self, result: Result) -> None:
        self._comparison_results = tuple(
            _match_primary(fit_frame(comparison, result.frame), result.primary)
            for comparison in self._comparisons
        )

    def _show(self) -> None:
        if (result := self._result) is None or self._seek_shown < self._seek_previewed:
            return
        self._published_at = time.perf_counter()
        picture = for_screen(result.frame.image)
        shown = DisplayFrame(result, picture, self._count, self._comparison_results, self._pinned)
        if self._work.extra and (face := shown.face):
            shown = replace(shown, extra=self._work.extra(shown, face))
        self._publish(shown)
