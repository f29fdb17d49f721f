"""One pass over a whole file. The review and the export both make it, so they get the same faces."""

from collections.abc import Callable
from contextlib import ExitStack
from threading import Event
from typing import NamedTuple

from aomtrack.config import TrackerConfig
from aomtrack.finders import finder_for
from aomtrack.outputs.base import Output, Result
from aomtrack.pipeline import Pipeline
from aomtrack.sources import Source, SourceError, open_source
from aomtrack_gui.session.review.results import Results, ResultsFinder
from aomtrack_gui.session.review.tracks import Tracks


class WholeFile(NamedTuple):
    location: str | int
    config: TrackerConfig
    results: Results | None = None
    """If given, the faces are these."""

    @property
    def names(self) -> dict[int, str]:
        return self.results.names if self.results else {}

    def run(
        self,
        open_output: Callable[[Source], Output],
        cancelled: Event,
        report: Callable[[int], object] = lambda percent: None,
        threads: int = 0,
    ) -> bool:
        """Returns whether it reached the end."""
        from aomtrack.outputs.two_way import smoothed_both_ways  # It imports Numba.

        reported = 0

        def on_result(result: Result) -> None:
            nonlocal reported
            if cancelled.is_set():
                pipeline.stop()
            if (count := source.frame_count) and (
                percent := 100 * (result.frame.index + 1) // count
            ) != reported:
                report(reported := percent)

        with ExitStack() as unless_running:
            source = unless_running.enter_context(open_source(self.location, threads=threads))
            finder = finder_for(source, self.config)
            if self.results:
                finder = ResultsFinder(self.results, finder, self.config)
                output = open_output(source)
            else:
                output = smoothed_both_ways(open_output(source), source, self.config)
            pipeline = Pipeline(source, finder, [output], on_result=on_result)
            unless_running.pop_all()
        return pipeline.run()

    def fill(self, tracks: Tracks, cancelled: Event, threads: int = 0) -> None:
        """A damaged file is tracked as far as it goes, and then raises."""
        try:
            tracks.finished = self.run(lambda _: tracks, cancelled, threads=threads)
        except SourceError:
            tracks.finished = True
            raise
