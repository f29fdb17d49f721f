"""The thread that reads a camera or stream: it keeps only the newest frame, and reconnects after a fault."""

import atexit
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any, Protocol

import cv2

from aomtrack.sources.base import (
    DEFAULT_FRAME_RATE,
    Frame,
    Image,
    SourceError,
    State,
    Status,
    check_frame_size,
)

# Times are in seconds.
CLOSE_WAIT = 0.5
EXIT_WAIT = 12.0
"""OpenCV gives up a read of a camera after 10 s."""
RETRY_AFTER = 0.5
STALLED_AFTER = 2.0
RECONNECT_AFTER = 5.0
MAX_FAILED_READS = 20
BLACK_AFTER = 1.0
BLACK_LEVEL = 20
"""Just above video's black, 16."""
BLACK_SAMPLE_PITCH = 16
RATE_WINDOW = 30

_MESSAGES = {
    State.OPENING: "Opening {}…",
    State.MISSING: "{} was not found.",
    State.BUSY: "{} is in use by another program.",
    State.DENIED: "Access to {} was denied. Allow it in the system's privacy settings.",
    State.UNPLUGGED: "{} was disconnected. Waiting for it to come back.",
    State.STALLED: "{} has stopped sending pictures. Waiting for it to go on.",
    State.BLACK: "The picture from {} is black. Is the lens covered, or its shutter closed?",
    State.RUNNING: "",
    State.ENDED: "",
}


class Capture(Protocol):
    """The part of `cv2.VideoCapture` that is used."""

    def read(self) -> tuple[bool, Any]: ...

    def release(self) -> None: ...


class Unavailable(Exception):
    """Why there is no picture for now, with a sentence for the user if the usual one will not do."""

    def __init__(self, state: State, message: str = "") -> None:
        self.state, self.message = state, message


class CaptureThread(threading.Thread):
    """`connect` gives a capture or raises `Unavailable`. It is called again after each fault."""

    def __init__(self, source_name: str, connect: Callable[[], Capture]) -> None:
        super().__init__(name="capture", daemon=True)  # Nothing can interrupt a driver that blocks.
        self.frame_count = 0
        self.frame_rate = DEFAULT_FRAME_RATE
        self._source_name, self._connect = source_name, connect
        self._status = self._describe(State.OPENING)
        self._stopping = threading.Event()
        self._fresh = threading.Condition()
        self._newest: Frame | None = None
        self._first_arrival = self._last_lit = 0.0
        self._last_arrival = time.perf_counter()
        self._arrivals: deque[float] = deque(maxlen=RATE_WINDOW)

    @property
    def status(self) -> Status:
        if self._stopping.is_set():
            return self._describe(State.ENDED)
        silent = time.perf_counter() - self._last_arrival > STALLED_AFTER
        if silent and self._status.state in (State.RUNNING, State.BLACK):
            return self._describe(State.STALLED)
        return self._status

    def take(self, timeout: float) -> Frame | None:
        """The newest frame that has not been taken yet."""
        with self._fresh:
            self._fresh.wait_for(lambda: self._newest, timeout)
            frame, self._newest = self._newest, None
        return frame

    def stop(self) -> None:
        """Release the capture: at once, or when a blocked read returns."""
        self._stopping.set()
        if threading.current_thread() is not self:  # The garbage collector may call this on any thread.
            self.join(CLOSE_WAIT)

    def run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._read_until_fault(self._connect())
            except Unavailable as fault:
                if fault.state == State.MISSING and self.frame_count:
                    self._status = self._describe(State.UNPLUGGED)
                else:
                    self._status = Status(fault.state, fault.message or self._describe(fault.state).message)
            except SourceError as error:
                self._status = Status(State.BROKEN, str(error))
                return
            except Exception as error:
                cause = f"{type(error).__name__}: {' '.join(str(error).split())}"
                self._status = Status(State.BROKEN, f"cannot read {self._source_name}: {cause}")
                return
            self._stopping.wait(RETRY_AFTER)

    def _describe(self, state: State) -> Status:
        return Status(state, _MESSAGES[state].format(self._source_name))

    def _read_until_fault(self, capture: Capture) -> None:
        """One failed read is no fault: a frame may be damaged, and macOS gives up waiting after a second."""
        self._arrivals.clear()
        failures, waiting_since = 0, time.perf_counter()
        try:
            while not self._stopping.is_set():
                if (image := _read(capture)) is not None:
                    self._publish(image)
                    failures, waiting_since = 0, time.perf_counter()
                    continue
                failures += 1
                timed_out = time.perf_counter() - waiting_since >= RECONNECT_AFTER
                if timed_out or failures == MAX_FAILED_READS:
                    raise self._diagnose(timed_out)
        finally:
            capture.release()

    def _diagnose(self, timed_out: bool) -> Unavailable:
        if self._arrivals or (timed_out and self.frame_count):
            return Unavailable(State.STALLED if timed_out else State.UNPLUGGED)
        if timed_out:
            return Unavailable(State.STALLED, f"{self._source_name} is open, but sends no pictures.")
        # Windows opens a camera that another program holds, and then every read fails at once.
        return Unavailable(
            State.BUSY, f"{self._source_name} sends no pictures. Another program may be using it."
        )

    def _publish(self, image: Image) -> None:
        now = self._last_arrival = time.perf_counter()
        check_frame_size(self._source_name, image.shape[1], image.shape[0])
        if not self.frame_count:
            self._first_arrival = now
        if not self._arrivals or image[::BLACK_SAMPLE_PITCH, ::BLACK_SAMPLE_PITCH].max() > BLACK_LEVEL:
            self._last_lit = now
        self._status = self._describe(State.BLACK if now - self._last_lit > BLACK_AFTER else State.RUNNING)
        self._arrivals.append(now)
        if now > self._arrivals[0]:
            self.frame_rate = (len(self._arrivals) - 1) / (now - self._arrivals[0])
        with self._fresh:
            self._newest = Frame(image, self.frame_count, now - self._first_arrival, arrival=now)
            self.frame_count += 1
            self._fresh.notify()


def _read(capture: Capture) -> Image | None:
    try:
        delivered, image = capture.read()
    except cv2.error:  # As for an empty MJPEG buffer, which USB cameras send now and then.
        return None
    return image if delivered else None


@atexit.register
def _stop_all() -> None:
    """A thread that returns from OpenCV while Python shuts down aborts the process."""
    for thread in threading.enumerate():
        if isinstance(thread, CaptureThread):
            thread.stop()
            thread.join(EXIT_WAIT)
