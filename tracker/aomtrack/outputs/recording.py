"""A live source's video with nothing drawn on it, and its CSV."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from aomtrack.config import TrackerConfig
from aomtrack.files import PendingFile
from aomtrack.outputs import VIDEO_FORMATS
from aomtrack.outputs.base import Output, OutputError, Result
from aomtrack.outputs.tables import TableOutput, TextTable
from aomtrack.outputs.video import VideoOutput
from aomtrack.results.formats import CsvFormat, Layout
from aomtrack.results.provenance import Provenance, ResultFile
from aomtrack.sources.base import DEFAULT_FRAME_RATE


def recording_paths(path: Path) -> tuple[Path, Path]:
    if path.suffix.lower() not in VIDEO_FORMATS:
        raise OutputError(f"cannot record to {path}: use one of {', '.join(VIDEO_FORMATS)}")
    return path, path.with_suffix(".csv")


class Recording(Output):
    """Frame n of the CSV is frame n of the video, and both start at time 0.

    If the encoder cannot keep up, frames are left out of both, so that tracking never waits.
    """

    def __init__(self, path: Path | str, *, config: TrackerConfig | None = None, force: bool = False) -> None:
        self.paths = recording_paths(Path(path))
        provenance = Provenance(self.paths[0].name, (), config)
        with ExitStack() as locks:
            video = PendingFile(self.paths[0], force=force, keep_partial=not force)
            locks.callback(video.release)
            table = ResultFile(self.paths[1], provenance.record, force=force, keep_partial=not force)
            locks.callback(table.release)
            self._locks = locks.pop_all()
        self._video = VideoOutput(video, lambda result: result.frame.image)
        self._table = TableOutput(TextTable(table, CsvFormat(Layout())))
        self._count = 0
        self._size: tuple[int, int] | None = None
        self._time = self._source_time = 0.0

    def write(self, result: Result) -> None:
        self._size = self._size or result.frame.size
        if result.frame.size != self._size:
            raise OutputError(f"cannot record frames of different sizes to {self.paths[0]}")
        if self._video.behind:
            return
        if self._count:
            elapsed = result.frame.timestamp - self._source_time
            self._time += elapsed if elapsed > 0 else 1 / DEFAULT_FRAME_RATE  # A file can be wound back.
        self._source_time = result.frame.timestamp
        result = replace(result, frame=replace(result.frame, index=self._count, timestamp=self._time))
        self._count += 1
        self._video.write(result)
        self._table.write(result)

    def close(self, complete: bool = True) -> None:
        with self._locks, ExitStack() as closing:
            closing.push(lambda fault, *_: self._table.close(complete and fault is None))
            self._video.close(complete)
