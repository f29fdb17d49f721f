"""One input, its outputs and its options: what `track` runs alone or in a batch."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from aomtrack.config import TrackerConfig
from aomtrack.files import check_output, partial_path
from aomtrack.finders import finder_for
from aomtrack.outputs import Output, OutputError, Result, open_file_output
from aomtrack.outputs.streams import StreamRequest
from aomtrack.pipeline import FLAT_OUT, Pipeline
from aomtrack.sources import Source, Status, open_source


@dataclass(frozen=True)
class Job:
    input: str | Path
    table: Path | None = None
    video: Path | None = None
    record: Path | None = None
    print_as: str | None = None
    """The format of standard output, if results go there."""
    streams: tuple[StreamRequest, ...] = ()
    force: bool = False
    stale: frozenset[Path] = frozenset()
    """Our own out-of-date results, which are replaced without `force`."""
    sub_folders: bool = False
    """Whether a folder of photos includes those of its sub-folders."""
    resolution: tuple[int, int] | None = None
    fps: float | None = None
    """Asked of a camera. It makes photos the frames of a video."""
    threads: int = 0
    config: TrackerConfig = field(default_factory=TrackerConfig)

    @property
    def files(self) -> list[Path]:
        files = [path for path in (self.table, self.video) if path]
        if self.record:
            from aomtrack.outputs.recording import recording_paths

            files += recording_paths(self.record)
        return files

    def partial_note(self) -> str:
        """A sentence on what an unfinished run has left, or nothing."""
        partials = list(filter(os.path.isfile, (str(partial_path(path)) for path in self.files)))
        return f" What was tracked is in {' and '.join(partials)}." if partials else ""

    def open_source(self) -> Source:
        """Also checks the outputs, so that a mistake shows before anything slow is done."""
        if self.sub_folders:
            from aomtrack.sources.images import ImageSource

            source: Source = ImageSource(Path(self.input), deep=True)
        else:
            source = open_source(
                self.input,
                resolution=self.resolution,
                fps=self.fps,
                frame_rate=self.fps,
                threads=self.threads,
            )
        try:
            if len({os.path.realpath(path) for path in self.files}) < len(self.files):
                raise OutputError("two outputs have the same name")
            own = [
                Path(each)
                for each in (self.config.model, self.config.detector)
                if isinstance(each, str | Path)
            ]
            for path in self.files:
                check_output(path, inputs=[*source.paths, *own], force=self._may_replace(path))
        except OutputError:
            source.close()
            raise
        return source

    def pipeline(
        self,
        source: Source,
        on_result: Callable[[Result], object],
        on_status: Callable[[Status], object] = lambda status: None,
    ) -> Pipeline:
        from aomtrack.outputs.two_way import smoothed_both_ways

        finder = finder_for(source, self.config)
        outputs: list[Output] = []
        with ExitStack() as undo:
            for output in self._outputs(source):
                undo.callback(output.close, False)
                outputs.append(smoothed_both_ways(output, source, self.config))
            undo.pop_all()
        speed = 1.0 if any(output.is_stream for output in outputs) else FLAT_OUT
        return Pipeline(source, finder, outputs, speed=speed, on_result=on_result, on_status=on_status)

    def _may_replace(self, path: Path) -> bool:
        return self.force or path in self.stale

    def _outputs(self, source: Source) -> Iterator[Output]:
        yield from (stream.open() for stream in self.streams)
        if self.print_as:
            from aomtrack.outputs.tables import CsvOutput, JsonLinesOutput

            yield (
                CsvOutput(None, with_files=bool(source.photos))
                if self.print_as == "csv"
                else JsonLinesOutput(None)
            )
        yield from (
            open_file_output(path, source, config=self.config, force=self._may_replace(path))
            for path in (self.table, self.video)
            if path
        )
        if self.record:
            from aomtrack.outputs.recording import Recording

            yield Recording(self.record, config=self.config, force=self.force)
