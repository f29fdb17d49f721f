"""Work that must not hold the GUI thread, and the way back to it."""

import threading
import time
from collections.abc import Callable
from typing import Protocol, TypeVar

from aomtrack.errors import AomtrackError

T = TypeVar("T")


class Scheduler(Protocol):
    """The GUI thread's event loop."""

    def post(self, action: Callable[[], object]) -> None:
        """From any thread: have the GUI thread do `action` soon."""

    def later(self, seconds: float, action: Callable[[], object]) -> None:
        """From the GUI thread: do `action` after a delay."""


class Jobs:
    """Runs each job on a thread of its own, and reports on the GUI thread."""

    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._threads: list[threading.Thread] = []
        self._closed = False

    def run(
        self, name: str, work: Callable[[], T], done: Callable[[T], object], failed: Callable[[str], object]
    ) -> threading.Thread:
        def job() -> None:
            try:
                self.post(done, work())
            except AomtrackError as error:
                self.post(failed, str(error))
            except Exception as error:
                self.post(failed, f"unexpected fault: {error!r}")
                raise

        thread = threading.Thread(target=job, name=name, daemon=True)
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
        thread.start()
        return thread

    def post(self, listener: Callable[[T], object], value: T) -> None:
        """From any thread: have the GUI thread call `listener(value)`, unless the app has closed by then."""
        if not self._closed:
            self._scheduler.post(lambda: self._closed or listener(value))

    def later(self, seconds: float, action: Callable[[], object]) -> None:
        self._scheduler.later(seconds, lambda: self._closed or action())

    def close(self, patience: float) -> None:
        """Report nothing more, and wait for running jobs, but no longer than `patience` seconds in all."""
        self._closed = True
        deadline = time.monotonic() + patience
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))


class Throttle:
    """Collapses a burst of requests into one call each `interval` seconds. It is silent between bursts."""

    def __init__(self, jobs: Jobs, interval: float, action: Callable[[], object]) -> None:
        self._jobs, self._interval, self._action = jobs, interval, action
        self._pending = False

    def request(self, _: object = None) -> None:
        if not self._pending:
            self._pending = True
            self._jobs.later(self._interval, self._fire)

    def _fire(self) -> None:
        self._pending = False
        self._action()
