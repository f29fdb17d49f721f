"""A source that runs at its own pace: read on a thread that keeps only the newest frame, and reconnects."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Protocol

from aomtrack.sources.base import Frame, Image, Source, SourceError, State, Status, check_frame_size

READ_WAIT = 0.1
CLOSE_WAIT = 0.5
RETRY_AFTER = 0.5
STALLED_AFTER = 2.0
BLACK_AFTER = 1.0
BLACK_LEVEL = 20
"""Just above video's black, 16."""
BLACK_SAMPLE_PITCH = 16
RATE_WINDOW = 30
SLOW_CAMERA = 24.0
"""Frames a second."""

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
    """Why a connection could not be made, with a sentence for the user if the usual one will not do."""

    def __init__(self, state: State, message: str = "") -> None:
        self.state, self.message = state, message


class LiveSource(Source):
    """`connect` gives a capture or raises `Unavailable`. It is called again after each fault."""

    live = True

    def __init__(self, name: str, connect: Callable[[], Capture]) -> None:
        self.name = name
        self._connect = connect
        self._status = self._describe(State.OPENING)
        self._closed = threading.Event()
        self._fresh = threading.Condition()
        self._newest: Frame | None = None
        self._count = self._taken = 0
        self._first_arrival = self._last_lit = 0.0
        self._last_arrival = time.perf_counter()
        self._arrivals: deque[float] = deque(maxlen=RATE_WINDOW)
        # A daemon, because nothing can interrupt a driver that blocks.
        self._thread = threading.Thread(target=self._keep_connected, name="capture", daemon=True)
        self._thread.start()

    @property
    def status(self) -> Status:
        if self._closed.is_set():
            return self._describe(State.ENDED)
        silent = time.perf_counter() - self._last_arrival > STALLED_AFTER
        if silent and self._status.state in (State.RUNNING, State.BLACK):
            return self._describe(State.STALLED)
        return self._status

    def read(self) -> Frame | None:
        with self._fresh:
            self._fresh.wait_for(lambda: self._newest, READ_WAIT)
            frame, self._newest = self._newest, None
        if frame is None:
            return None
        self._taken += 1
        return replace(frame, dropped=frame.index + 1 - self._taken)

    def check(self) -> None:
        state, message = self._status
        if state == State.BROKEN or (not self._count and state in (State.MISSING, State.BUSY, State.DENIED)):
            raise SourceError(message)

    def close(self) -> None:
        self._closed.set()
        self._thread.join(CLOSE_WAIT)

    def _describe(self, state: State) -> Status:
        return Status(state, _MESSAGES[state].format(self.name))

    def _keep_connected(self) -> None:
        while not self._closed.is_set():
            try:
                self._drain(self._connect())
            except Unavailable as fault:
                if fault.state == State.MISSING and self._count:
                    self._status = self._describe(State.UNPLUGGED)
                else:
                    self._status = Status(fault.state, fault.message or self._describe(fault.state).message)
            except SourceError as error:
                self._status = Status(State.BROKEN, str(error))
                return
            self._closed.wait(RETRY_AFTER)

    def _drain(self, capture: Capture) -> None:
        count_before = self._count
        self._arrivals.clear()
        try:
            while not self._closed.is_set():
                delivered, image = capture.read()
                if not delivered:
                    break
                self._publish(image)
        finally:
            capture.release()
        if self._count == count_before:
            # Windows opens a camera that another program holds, and fails only on reading.
            raise Unavailable(State.BUSY, f"{self.name} sends no pictures. Another program may be using it.")
        if self.status.state != State.STALLED:
            raise Unavailable(State.UNPLUGGED)

    def _publish(self, image: Image) -> None:
        now = self._last_arrival = time.perf_counter()
        check_frame_size(self.name, image.shape[1], image.shape[0])
        if not self._count:
            self._first_arrival = now
        if not self._arrivals or image[::BLACK_SAMPLE_PITCH, ::BLACK_SAMPLE_PITCH].max() > BLACK_LEVEL:
            self._last_lit = now
        self._status = self._describe(State.BLACK if now - self._last_lit > BLACK_AFTER else State.RUNNING)
        self._arrivals.append(now)
        if now > self._arrivals[0]:
            self.frame_rate = (len(self._arrivals) - 1) / (now - self._arrivals[0])
        with self._fresh:
            self._newest = Frame(image, self._count, now - self._first_arrival, arrival=now)
            self._count += 1
            self._fresh.notify()


def camera_limit_note(camera_rate: float, fit_time: float) -> str:
    """A sentence for the user if a slow camera, and not the tracker, sets the frame rate."""
    if 0 < camera_rate < SLOW_CAMERA and fit_time * SLOW_CAMERA < 1:
        return f"The camera, not the tracker, limits the rate to {camera_rate:.0f} fps. More light may help."
    return ""
