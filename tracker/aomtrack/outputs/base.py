"""The output interface, and the per-frame result that outputs take."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from aomtrack.analysis.analyser import FaceAnalysis
from aomtrack.errors import OutputError
from aomtrack.face import Face
from aomtrack.files import PendingFile
from aomtrack.sources.base import Frame

__all__ = ["FileOutput", "Output", "OutputError", "Result"]


@dataclass(frozen=True, eq=False)
class Result:
    """A frame, and the faces that were fitted to it."""

    frame: Frame
    faces: Sequence[Face]
    """The primary face comes first, if there is one."""
    state: str = "searching"
    """The tracker's: searching, tracking or lost."""
    fit_time: float = 0.0
    """Seconds spent in the tracker."""
    still: bool = False
    """Whether the frame is a separate photo, so that its face ids mean nothing in another frame."""
    analysis: Mapping[int, FaceAnalysis] = field(default_factory=dict)
    """By face id. The pipeline fills it in, for video."""
    left_out: int = 0
    """How many more faces were seen, and not reported because of `max_faces`."""

    @property
    def primary(self) -> Face | None:
        """The face that streams follow. None while that person is hidden, even if others are in view."""
        return next((face for face in self.faces if face.primary), None)

    def analysis_of(self, face: Face) -> FaceAnalysis:
        return self.analysis.get(face.id, FaceAnalysis())


class Output(ABC):
    is_stream = False
    """Whether it is a live stream, which gets each result before the files do."""

    @abstractmethod
    def write(self, result: Result) -> None: ...

    @abstractmethod
    def close(self, complete: bool = True) -> None:
        """Finish. A file gets its real name only if it is `complete`, and otherwise stays `.partial`."""


class FileOutput(Output):
    """Holds a file's lock until its writer is closed, however that ends."""

    def __init__(self, file: PendingFile, make_writer: Callable[[PendingFile], Output]) -> None:
        self._file = file
        try:
            self._writer = make_writer(file)
        except BaseException:
            file.release()
            raise

    def write(self, result: Result) -> None:
        self._writer.write(result)

    def close(self, complete: bool = True) -> None:
        try:
            self._writer.close(complete)
        finally:
            self._file.release()
