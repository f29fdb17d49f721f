"""Background jobs, whose results are delivered on the GUI thread."""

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


def ignore(_: object) -> None:
    """The callback for a result that nobody needs."""


class JobRunner:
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

    def post(self, callback: Callable[[T], object], value: T) -> None:
        """From any thread: have the GUI thread call `callback(value)`, unless the app has closed by then."""
        if not self._closed:
            self._scheduler.post(lambda: self._closed or callback(value))

    def later(self, seconds: float, action: Callable[[], object]) -> None:
        self._scheduler.later(seconds, lambda: self._closed or action())

    def close(self, timeout: float) -> None:
        """Report nothing more, and wait for running jobs, but no longer than `timeout` seconds in all."""
        self._closed = True
        deadline = time.monotonic() + timeout
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))


class CancellableJob:
    """Work whose callbacks are dropped once it is cancelled, so that a late result changes nothing.

    A thread cannot be interrupted, so the work itself runs on unless it watches `cancelled`.
    """

    def __init__(self, runner: JobRunner) -> None:
        self._runner = runner
        self.cancelled = threading.Event()

    def cancel(self) -> None:
        self.cancelled.set()

    def replace(self) -> "CancellableJob":
        """Cancel this job, and return a new one."""
        self.cancel()
        return CancellableJob(self._runner)

    def run(
        self,
        name: str,
        work: Callable[[], T],
        done: Callable[[T], object],
        failed: Callable[[str], object],
        discard: Callable[[T], object] = ignore,
    ) -> threading.Thread:
        """As `JobRunner.run`. A result that comes too late goes to `discard`, which can close it."""
        return self._runner.run(name, work, self._guard(done, discard), self._guard(failed))

    def post(self, callback: Callable[[T], object], value: T) -> None:
        self._runner.post(self._guard(callback), value)

    def later(self, seconds: float, action: Callable[[], object]) -> None:
        self._runner.later(seconds, lambda: self.cancelled.is_set() or action())

    def _guard(
        self, callback: Callable[[T], object], otherwise: Callable[[T], object] = ignore
    ) -> Callable[[T], object]:
        return lambda value: otherwise(value) if self.cancelled.is_set() else callback(value)


class Throttle:
    """Collapses a burst of requests into one call each `interval` seconds. No timer runs between bursts."""

    def __init__(self, jobs: JobRunner, interval: float, action: Callable[[], object]) -> None:
        self._jobs, self._interval, self._action = jobs, interval, action
        self._pending = False

    def request(self) -> None:
        if not self._pending:
            self._pending = True
            self._jobs.later(self._interval, self._fire)

    def _fire(self) -> None:
        self._pending = False
        self._action()
