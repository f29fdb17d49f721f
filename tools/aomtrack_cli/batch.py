"""Many inputs into a folder, with a process for each core."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection, wait
from pathlib import Path

import typer

import aomtrack
from aomtrack.errors import AomtrackError
from aomtrack_cli.console import complain, prepare_kernels, progress_bar, say
from aomtrack_cli.corpus import ANNOTATED, Item, Names, gather
from aomtrack_cli.job import Job
from aomtrack_cli.single import INTERRUPTED, PROGRESS_INTERVAL, Tally, stopping_on_signal


def core_count() -> int:
    """Those that this process may use, which on a cluster are not all that the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_batch(
    inputs: Sequence[Path], template: Job, format: str, processes: int | None, shard: tuple[int, int]
) -> None:
    """`template`'s table and video are folders. Of `shard[1]` equal parts, number `shard[0]` is done."""
    items = gather(inputs, each_image=format == "pts")
    names = Names(template.table or template.video or Path(), items)
    items = items[shard[0] :: shard[1]]
    work = [
        (job, item.size + 1) for item in items if (job := _unfinished(item, names, template, format)).files
    ]
    done = failed = 0
    if work:
        processes = min(processes or core_count(), len(work))
        threads = max(1, core_count() // processes)
        prepare_kernels()
        aomtrack.Tracker.from_config(template.config)  # Reports a bad model once, and not for each input.
        done, failed = _run([(replace(job, threads=threads), size) for job, size in work], processes)
    skipped, left = len(items) - len(work), len(work) - done - failed
    counts = {"finished before (--force redoes them)": skipped, "failed": failed, "left for a rerun": left}
    say(", ".join([f"{done} done", *(f"{count} {what}" for what, count in counts.items() if count)]) + ".")
    if left or failed:
        raise typer.Exit(INTERRUPTED if left else 1)


def _unfinished(item: Item, names: Names, template: Job, format: str) -> Job:
    name = names.claim(item)

    def wanted(folder: Path | None, ending: str) -> Path | None:
        path = folder / f"{name}{ending}" if folder else None
        return path if path and (template.force or not os.path.isfile(path)) else None  # noqa: PTH113

    table, video = wanted(template.table, f".{format}"), wanted(template.video, f"{ANNOTATED}.mp4")
    return replace(template, input=item.path, table=table, video=video)


@dataclass
class _Worker:
    process: multiprocessing.process.BaseProcess
    job: Job
    size: int = 0
    share: float = 0.0


def _run(work: list[tuple[Job, int]], processes: int) -> tuple[int, int]:
    """Returns how many jobs were done, and how many failed."""
    waiting = deque(sorted(work, key=lambda each: -each[1]))  # Largest first, so that all end together.
    total = sum(size for _, size in work)
    busy: dict[Connection, _Worker] = {}
    started: list[multiprocessing.process.BaseProcess] = []
    done = failed = finished_size = 0
    stop = threading.Event()
    with progress_bar("Tracking") as report, stopping_on_signal(stop.set):
        while (waiting or busy) and not stop.is_set():
            while waiting and len(busy) < processes:
                pipe, process = _spawn()
                started.append(process)
                busy[pipe] = _Worker(process, *waiting.popleft())
                _give(pipe, busy[pipe].job)
            ready = wait(list(busy), PROGRESS_INTERVAL)
            for pipe in [each for each in busy if each in ready]:
                worker = busy[pipe]
                message, alive = _receive(pipe, worker)
                if isinstance(message, float):
                    worker.share = message
                    continue
                if message:
                    complain(message)
                done, failed = done + (not message), failed + bool(message)
                finished_size += worker.size
                if alive and waiting:
                    busy[pipe] = _Worker(worker.process, *waiting.popleft())
                    _give(pipe, busy[pipe].job)
                else:
                    del busy[pipe]
                    pipe.close()
            under_way = sum(worker.size * worker.share for worker in busy.values())
            report(f"{done + failed} of {len(work)}", (finished_size + under_way) / total)
        for pipe in busy:
            pipe.close()
        for process in started:
            process.join()
    return done, failed


def _spawn() -> tuple[Connection, multiprocessing.process.BaseProcess]:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Or each process would start a thread for each core.
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(theirs,))
    # The child inherits this, so that Ctrl-C is the parent's alone to act on, even while the child starts.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    process.start()
    signal.signal(signal.SIGINT, handler)
    theirs.close()
    return ours, process


def _give(pipe: Connection, job: Job) -> None:
    with suppress(OSError):  # A dead worker shows when its answer is read.
        pipe.send(job)


def _receive(pipe: Connection, worker: _Worker) -> tuple[float | str, bool]:
    """A share done, an error, or "" for success; and whether the worker is still alive."""
    try:
        return pipe.recv(), True
    except (EOFError, OSError):
        worker.process.join()
        return (
            f"{worker.job.input}: its process ended with code {worker.process.exitcode}.{worker.job.kept()}",
            False,
        )


def _serve(pipe: Connection) -> None:
    """Do jobs until the parent closes the pipe or dies, which also stops a job at its next report."""
    import cv2

    cv2.setNumThreads(1)
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(_attempt(pipe.recv(), pipe.send))


def _attempt(job: Job, report: Callable[[float | None], object]) -> str:
    try:
        with job.open_source() as source:
            job.pipeline(source, Tally(source, report).add).run()
    except AomtrackError as error:
        named = str(error) if str(job.input) in str(error) else f"{job.input}: {error}"
        return f"{named}.{job.kept()}"
    return ""
