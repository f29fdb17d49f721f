"""Worker processes for a batch. A task fails alone, and no worker outlives the command.

The standard pools will not do: one worker's crash breaks them, and they cannot stop a task that has started.
"""

import ctypes
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, NamedTuple

from aomtrack.errors import AomtrackError
from aomtrack_cli.console import complain, progress_bar, say
from aomtrack_cli.single import PROGRESS_INTERVAL, stopping_on_signal

STOP_TIMEOUT = 5.0
"""Seconds that a worker has to close its files before it is killed."""


class Task(NamedTuple):
    name: str
    size: int
    """Its amount of work, in any unit."""
    function: Callable[..., object]
    """Takes a `Report`, and then the arguments."""
    arguments: tuple[Any, ...] = ()


class Report(NamedTuple):
    """A task's line to the parent. Once the batch has stopped, using it raises, which ends the task."""

    pipe: Connection

    def share(self, done: float | None) -> None:
        self.pipe.send(("share", done or 0.0))

    def say(self, message: str) -> None:
        self.pipe.send(("say", message))


@dataclass
class _Assignment:
    process: BaseProcess
    task: Task
    share: float = 0.0


def run_tasks(tasks: Sequence[Task], processes: int) -> tuple[int, int]:
    """Returns how many were done, and how many failed. Ctrl-C leaves the rest."""
    waiting = deque(sorted(tasks, key=lambda task: -task.size))  # Largest first, so that all end together.
    total = sum(task.size for task in tasks)
    busy: dict[Connection, _Assignment] = {}
    done = failed = finished_size = 0
    stop = threading.Event()

    def assign(pipe: Connection, process: BaseProcess) -> None:
        busy[pipe] = _Assignment(process, waiting.popleft())
        with suppress(OSError):  # A dead worker shows when its answer is read.
            pipe.send(busy[pipe].task)

    with progress_bar("Tracking") as show, stopping_on_signal(stop.set), _workers() as spawn:
        while (waiting or busy) and not stop.is_set():
            while waiting and len(busy) < processes:
                assign(*spawn())
            ready = wait(list(busy), PROGRESS_INTERVAL)
            for pipe in [each for each in busy if each in ready]:
                assignment = busy[pipe]
                kind, value = _receive(pipe, assignment)
                if kind == "share":
                    assignment.share = value
                elif kind == "say":
                    say(value)
                elif kind != "died" or not stop.is_set():  # A scheduler may signal the workers too.
                    if kind == "done":
                        done += 1
                    else:
                        complain(value)
                        failed += 1
                    finished_size += busy.pop(pipe).task.size
                    if waiting and kind != "died":
                        assign(pipe, assignment.process)
                    else:
                        pipe.close()
            under_way = sum(each.task.size * each.share for each in busy.values())
            show(f"{done + failed} of {len(tasks)}", (finished_size + under_way) / total)
    return done, failed


@contextmanager
def _workers() -> Iterator[Callable[[], tuple[Connection, BaseProcess]]]:
    """Gives a function that starts a worker. All have ended when the block is left."""
    started: list[tuple[Connection, BaseProcess]] = []

    def spawn() -> tuple[Connection, BaseProcess]:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Or each would start a thread for each core.
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs,))
        with _ignoring_ctrl_c():
            process.start()
        theirs.close()
        started.append((ours, process))
        return ours, process

    try:
        yield spawn
    finally:
        for pipe, _ in started:
            pipe.close()
        deadline = time.monotonic() + STOP_TIMEOUT
        for _, process in started:
            process.join(max(0, deadline - time.monotonic()))
            process.kill()
            process.join()


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """A child inherits this, so only the parent acts on Ctrl-C, even while the child starts."""
    if sys.platform == "win32":  # There a child inherits the console's setting, and no signal handler.
        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, True)
        try:
            yield
        finally:
            ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
    else:
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, handler)


def _receive(pipe: Connection, assignment: _Assignment) -> tuple[str, Any]:
    try:
        return pipe.recv()
    except (EOFError, OSError):
        assignment.process.join(STOP_TIMEOUT)
        return "died", f"{assignment.task.name}: its process ended with code {assignment.process.exitcode}."


def _serve(pipe: Connection) -> None:
    """Do tasks until the parent closes the pipe or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_after_parent, daemon=True).start()
    import cv2

    cv2.setNumThreads(1)
    with suppress(EOFError, OSError):
        while True:
            pipe.send(_attempt(pipe.recv(), Report(pipe)))


def _attempt(task: Task, report: Report) -> tuple[str, str]:
    try:
        task.function(report, *task.arguments)
    except AomtrackError as error:
        return "failed", str(error)
    except Exception as error:
        return "failed", f"{task.name}: {type(error).__name__}: {error}"
    return "done", ""


def _exit_after_parent() -> None:
    """A task that is stuck never reports, so it would not notice that the parent has died."""
    if parent := multiprocessing.parent_process():
        parent.join()
        time.sleep(STOP_TIMEOUT)
        os._exit(1)
