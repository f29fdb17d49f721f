"""A recording is tracked, resolved with hindsight and corrected: for the command, the window and the API."""

import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import aomtrack
from aomtrack.config import TrackerConfig
from aomtrack.errors import AomtrackError
from aomtrack.finders import config_for
from aomtrack.outputs.base import Output, Result
from aomtrack.outputs.tables import Table, layout_for
from aomtrack.pipeline import FLAT_OUT, Pipeline
from aomtrack.results.faces import FaceMaker
from aomtrack.results.index import in_order
from aomtrack.results.people import People
from aomtrack.results.provenance import Provenance
from aomtrack.results.refitting import Refitter
from aomtrack.results.store import Corrections, corrections_folder
from aomtrack.results.table import Collector, Results
from aomtrack.sources import Source, SourceError, open_source


def is_recording(source: Source) -> bool:
    """Whether it has an end to wait for, and faces to follow from frame to frame."""
    return not (source.live or source.stills)


def track_video(
    path: str | os.PathLike[str], *, corrections: bool = True, fps: float | None = None, **options: Any
) -> Results:
    """What `aomtrack track` writes for a video, with any corrections that were made to it in the window.

    `options` are the fields of `TrackerConfig`. With `fps`, a folder's images are the frames.
    It warns of each correction that no longer fits.
    """
    config = TrackerConfig(**options)

    def reopen() -> Source:
        return open_source(Path(path), frame_rate=fps)

    with reopen() as source:
        if not is_recording(source):
            raise AomtrackError(f"{path} holds separate photos: use find_faces, or give their rate as fps")
        saved = Corrections.of(source, corrections_folder()) if corrections else None
        tracker = RecordingTracker(source, config, reopen)
        tracks = tracker.run()
    if tracker.fault:
        raise tracker.fault
    people = People(tracks, saved.made if saved else (), Refitter(tracks, config, reopen))
    for note in people.misfit_notes:
        warnings.warn(f"A correction to {path} no longer fits. {note}", stacklevel=2)
    return people.results


class RecordingTracker:
    """One pass over a recording, and the hindsight after it. `reopen` gives the same source afresh.

    `drafts` get the rows while they are tracked, before their ids are linked. `outputs` get each frame's
    result as the tracker gives it. The temporary file of a long recording goes in `scratch`.
    """

    def __init__(
        self,
        source: Source,
        config: TrackerConfig,
        reopen: Callable[[], Source],
        *,
        drafts: Sequence[Table] = (),
        outputs: Sequence[Output] = (),
        on_result: Callable[[Result], object] = lambda result: None,
        scratch: Path | None = None,
    ) -> None:
        from aomtrack.outputs.hindsight import HindsightOutput  # These import Numba.
        from aomtrack.results.hindsight import Hindsight

        self.complete = False
        self.fault: SourceError | None = None
        """If the file is damaged. The results then reach as far as it could be read."""
        self._config, self._on_result = config, on_result
        self._provenance = Provenance.of(source, config)
        self._rows = Collector(layout_for(source), scratch)
        self._maker: FaceMaker | None = None
        tracker = aomtrack.Tracker.from_config(config_for(source, config))
        self._hindsight = Hindsight(tracker, reopen)
        recorder = HindsightOutput(self._hindsight, self._rows, *drafts)
        speed = 1.0 if any(output.is_stream for output in outputs) else FLAT_OUT
        self._pipeline = Pipeline(source, tracker, [*outputs, recorder], speed=speed, on_result=self._note)

    def run(self) -> Results:
        """It closes the source and the outputs."""
        try:
            self.complete = self._pipeline.run()
        except SourceError as error:
            self.fault = error
        tracks = self.so_far()
        linked = self._hindsight.linker.linked(tracks.index)
        return replace(tracks, index=in_order(linked))

    def stop(self) -> None:
        """Safe from any thread, and in a signal handler."""
        self._pipeline.stop()

    def so_far(self) -> Results:
        """Any thread may ask."""
        return replace(self._rows.results(), describe=self._provenance.record, maker=self._maker)

    def _note(self, result: Result) -> None:
        self._maker = self._maker or FaceMaker.of(self._config, result.frame.size)
        self._on_result(result)


def replay(
    results: Results,
    source: Source,
    config: TrackerConfig,
    outputs: Sequence[Output],
    on_result: Callable[[Result], object] = lambda result: None,
) -> Pipeline:
    """A pipeline that gives the source's frames with the faces of `results`, as an annotated video needs."""
    makers: dict[tuple[int, int], FaceMaker] = {}

    def with_faces(result: Result) -> Result:
        size = result.frame.size
        if size not in makers:
            makers[size] = FaceMaker.of(config, size)
        rows = results.rows(results.faces_in(result.frame.index))
        return replace(result, faces=[makers[size].face(row) for row in rows])

    pipeline = Pipeline(source, None, outputs, on_result=on_result)
    pipeline.revise = with_faces
    return pipeline
