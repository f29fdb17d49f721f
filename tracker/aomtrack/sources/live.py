"""A source that runs at its own pace, such as a camera."""

import weakref
from collections.abc import Callable
from dataclasses import replace

from aomtrack.sources.base import Frame, Source, SourceError, State, Status
from aomtrack.sources.capture import Capture, CaptureThread, Unavailable

__all__ = ["LiveSource", "Unavailable", "camera_limit_note"]

READ_WAIT = 0.1
SLOW_CAMERA_FPS = 24.0


class LiveSource(Source):
    """The newest frames of a capture. `connect` gives one or raises `Unavailable`, on the capture thread."""

    live = True

    def __init__(self, name: str, connect: Callable[[], Capture]) -> None:
        self.name = name
        self._taken = 0
        self._thread = CaptureThread(name, connect)
        self._thread.start()
        # Like a file, a source that is dropped without being closed is closed then.
        weakref.finalize(self, self._thread.stop)

    @property
    def status(self) -> Status:
        return self._thread.status

    @property
    def frame_rate(self) -> float:  # type: ignore[override]
        return self._thread.frame_rate

    def read(self) -> Frame | None:
        frame = self._thread.take(READ_WAIT)
        if frame is None:
            return None
        self._taken += 1
        return replace(frame, dropped=frame.index + 1 - self._taken)

    def check(self) -> None:
        state, message = self.status
        failed = state in (State.MISSING, State.BUSY, State.DENIED, State.STALLED)
        if state == State.BROKEN or (failed and not self._thread.frame_count):
            raise SourceError(message)

    def close(self) -> None:
        self._thread.stop()


def camera_limit_note(camera_rate: float, fit_time: float) -> str:
    """A sentence for the user if a slow camera, and not the tracker, sets the frame rate."""
    if 0 < camera_rate < SLOW_CAMERA_FPS and fit_time * SLOW_CAMERA_FPS < 1:
        return f"The camera, not the tracker, limits the rate to {camera_rate:.0f} fps. More light may help."
    return ""
