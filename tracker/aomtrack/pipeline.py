"""Source → tracker → outputs: the one loop that the window and the command share."""

import math
import queue
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from dataclasses import replace

from aomtrack.analysis.analyser import FaceAnalyser
from aomtrack.finders import FaceFinder, fit_frame
from aomtrack.outputs.base import Output, OutputError, Result
from aomtrack.sources.base import Frame, Source, SourceError, State, Status

FLAT_OUT = math.inf
MAX_LATENESS = 0.25
"""Seconds behind a file's clock after which playback goes on from there, and does not rush to catch up."""


class Pipeline:
    """Reads frames, tracks and analyses them, and hands each result to the outputs and then to `on_result`.

    `run` blocks, and the callbacks are made on its thread. Every other method may be called from any thread,
    returns at once, and takes effect in order between two frames.

    With no `tracker`, frames pass with no faces. `speed` is a multiple of a file's real pace.
    An `interactive` pipeline runs until it is stopped: it pauses at the end of a file, tells `on_status` of a
    damaged one, and drops an output that fails after telling `on_error`. Any other raises the fault.
    """

    def __init__(
        self,
        source: Source,
        tracker: FaceFinder | None,
        outputs: Iterable[Output] = (),
        *,
        speed: float = FLAT_OUT,
        loop: bool = False,
        interactive: bool = False,
        on_result: Callable[[Result], object] = lambda result: None,
        on_status: Callable[[Status], object] = lambda status: None,
        on_error: Callable[[Output, OutputError], object] = lambda output, error: None,
    ) -> None:
        self.source = source
        self.tracker = tracker
        self.loop = loop
        self.paused = False
        self.revise: Callable[[Result], Result] = lambda result: result
        """Applied to each result before anything else sees it."""
        self._outputs = sorted(outputs, key=lambda output: not output.is_stream)
        self._analyser = FaceAnalyser()
        self._speed = speed
        self._interactive = interactive
        self._on_result, self._on_status, self._on_error = on_result, on_status, on_error
        self._commands: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._stopped = False
        self._status: Status | None = None
        self._current: Frame | None = None
        self._waiting: Frame | None = None  # Read, but not yet due.
        self._written_size: tuple[int, int] | None = None
        self._seek_to: int | None = None
        self._clock_start: float | None = None  # When timestamp 0 was due.

    def run(self) -> bool:
        """Go on to the end or until stopped, then close the outputs and the source.

        Returns whether the outputs are complete: a file's are at its end, a live source's when it is stopped.
        """
        complete = False
        try:
            while not self._stopped and not complete:
                complete = self._advance()
            self._run_commands(0)
            complete = complete or self.source.live or self._interactive
        finally:
            with ExitStack() as closing:
                closing.callback(self.source.close)
                for output in self._outputs:
                    closing.callback(self._close, output, complete)
        return complete

    def stop(self) -> None:
        """Safe in a signal handler too."""
        self._stopped = True
        self.call(lambda: None)

    def call(self, action: Callable[[], object]) -> None:
        """Do `action` between two frames, even while paused: the way to change the tracker's settings."""
        self._commands.put(action)

    def refit(self) -> None:
        """If paused, fit the current frame again, so that a change of settings is seen. Outputs skip it."""
        self.call(lambda: self.paused and self._current and self._on_result(self._revised(self._current)))

    def reset_tracking(self) -> None:
        """Forget every track, in the tracker and in the analysis."""
        self.call(self._reset_tracking)

    def set_paused(self, paused: bool) -> None:
        """Going on from the end of a file starts it again."""
        self.call(lambda: self._set_paused(paused))

    def set_speed(self, speed: float) -> None:
        def change() -> None:
            self._speed, self._clock_start = speed, None

        self.call(change)

    def seek(self, index: int) -> None:
        """Show frame `index` of a file with a fresh tracker, paused or not. Of a burst, the last counts."""
        self.call(lambda: self._request_seek(index))

    def step(self, frames: int = 1) -> None:
        """Pause, and move by `frames`. One step forward keeps the tracks."""
        self.call(lambda: self._step(frames))

    def add_output(self, output: Output) -> None:
        self.call(lambda: self._outputs.insert(0 if output.is_stream else len(self._outputs), output))

    def remove_output(self, output: Output) -> None:
        """Close it as complete."""
        self.call(lambda: self._drop(output, complete=True))

    def _advance(self) -> bool:
        """One iteration of the loop. Returns whether the work is done."""
        self._run_commands(None if self.paused and self._seek_to is None else 0)
        if self._stopped or (self.paused and self._seek_to is None):
            return False
        try:
            frame = self._waiting = self._next_frame()
        except SourceError as error:
            if not self._interactive:
                raise
            self.paused = True
            self._report(Status(State.BROKEN, str(error)))
            return False
        if frame is None and not self.source.live:
            return self._reach_end()
        if frame is None and not self._interactive:
            self.source.check()
        self._report(self.source.status)
        if frame is not None:
            if (delay := self._time_until(frame)) > 0:
                self._run_commands(delay)
            else:
                self._waiting = None
                self._deliver(frame)
        return False

    def _run_commands(self, timeout: float | None) -> None:
        """Run the queued commands, waiting up to `timeout` for the first."""
        if timeout != 0:
            try:
                action = self._commands.get(timeout=timeout)
            except queue.Empty:
                return
            action()
        while not self._commands.empty():
            self._commands.get()()

    def _next_frame(self) -> Frame | None:
        index, self._seek_to = self._seek_to, None
        if index is not None:
            self._clock_start = None
            if index != self._position + 1 or self._at_end:
                self._waiting = None
                self.source.seek(index)
                self._reset_tracking()
        return self._waiting or self.source.read()

    def _reset_tracking(self) -> None:
        self._analyser.reset()
        if self.tracker:
            self.tracker.reset()

    def _time_until(self, frame: Frame) -> float:
        if self.source.live or self._speed == FLAT_OUT:
            return 0
        start_if_due_now = time.perf_counter() - frame.timestamp / self._speed
        if self._clock_start is None or start_if_due_now - self._clock_start > MAX_LATENESS:
            self._clock_start = start_if_due_now
        return self._clock_start - start_if_due_now

    def _revised(self, frame: Frame) -> Result:
        return self.revise(self._process(frame))

    def _process(self, frame: Frame) -> Result:
        result = fit_frame(self.tracker, frame)
        if result.still:
            return result
        return replace(result, analysis=self._analyser.update(result.faces, frame.timestamp))

    def _keep_size(self, frame: Frame) -> Frame:
        """A camera can reconnect at another size. While files are written, the first size is kept."""
        if not self.source.live or all(output.is_stream for output in self._outputs):
            self._written_size = None
            return frame
        self._written_size = self._written_size or frame.size
        if frame.size == self._written_size:
            return frame
        from aomtrack.sources.picture import letterbox  # It imports PyAV.

        return replace(frame, pixels=letterbox(frame.image, self._written_size), make_colour=None)

    def _deliver(self, frame: Frame) -> None:
        if self._interactive and not self.source.live:
            frame = replace(frame, arrival=time.perf_counter())
        self._current = frame = self._keep_size(frame)
        result = self._revised(frame)
        for output in tuple(self._outputs):
            try:
                output.write(result)
            except OutputError as error:
                if not self._interactive:
                    raise
                self._outputs.remove(output)
                with suppress(OutputError):  # The same fault again.
                    output.close(complete=False)
                self._on_error(output, error)
        self._on_result(result)

    def _reach_end(self) -> bool:
        if self.loop and not self.paused and self._position > 0:
            self._seek_to = 0
            return False
        self.paused = True
        self._report(Status(State.ENDED))
        return not self._interactive

    @property
    def _position(self) -> int:
        return self._current.index if self._current else -1

    @property
    def _at_end(self) -> bool:
        return self._status is not None and self._status.state in (State.ENDED, State.BROKEN)

    def _set_paused(self, paused: bool) -> None:
        self.paused, self._clock_start = paused, None
        if not paused and self._at_end and self._seek_to is None:
            self._seek_to = 0

    def _request_seek(self, index: int) -> None:
        if not self.source.live:
            self._seek_to = max(0, min(index, (self.source.frame_count or index + 1) - 1))

    def _step(self, frames: int) -> None:
        self.paused = True
        self._request_seek((self._position if self._seek_to is None else self._seek_to) + frames)

    def _report(self, status: Status) -> None:
        if status != self._status:
            self._status = status
            self._on_status(status)

    def _drop(self, output: Output, complete: bool) -> None:
        if output in self._outputs:
            self._outputs.remove(output)
            self._close(output, complete)

    def _close(self, output: Output, complete: bool) -> None:
        try:
            output.close(complete)
        except OutputError as error:
            if not self._interactive:
                raise
            self._on_error(output, error)
