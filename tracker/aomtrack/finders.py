"""The middle of the pipeline: a `Tracker` for video, or a fresh search for each photo."""

import time
from typing import TYPE_CHECKING, Any, Protocol

import aomtrack
from aomtrack.outputs.base import Result
from aomtrack.sources.base import Frame, Image

if TYPE_CHECKING:
    from aomtrack.face import Face


class FaceFinder(Protocol):
    """What the pipeline needs of a `Tracker`."""

    @property
    def state(self) -> str: ...

    def update(self, frame: Image, timestamp: float | None = None, /) -> list["Face"]: ...

    def reset(self) -> None: ...


class StillFinder:
    """`find_faces` in a tracker's place. It takes a tracker's options, and has nothing to smooth."""

    def __init__(self, *, model: Any = None, smoothing: float = 0.0, **options: Any) -> None:
        self.model = aomtrack.load_model(model)
        self.state = "searching"
        self._options = options

    def update(self, frame: Image, timestamp: float | None = None, /) -> list["Face"]:
        faces = aomtrack.find_faces(frame, model=self.model, **self._options)
        self.state = "tracking" if faces else "searching"
        return faces

    def reset(self) -> None:
        self.state = "searching"


def fit_frame(tracker: FaceFinder | None, frame: Frame) -> Result:
    """One frame through the tracker, timed."""
    if tracker is None:
        return Result(frame, [])
    started = time.perf_counter()
    faces = tracker.update(frame.pixels, frame.timestamp)
    return Result(
        frame, faces, tracker.state, time.perf_counter() - started, isinstance(tracker, StillFinder)
    )
