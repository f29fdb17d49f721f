"""Look for leaks and slowing over a long run of the pipeline, and many changes of source in the window.

The soak sends 100,000 frames with one face, two faces and none through the pipeline into a CSV. It then
changes the window's source 200 times, with a camera that stalls, drops and comes back. Growth is counted
after a warm-up. The window's time a frame is one 12 s sample at each end. Two such samples taken back to back
differed by up to 23%, so a smaller slowing can be neither shown nor ruled out.
"""

import gc
import itertools
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import psutil

import aomtrack
from aomtrack.outputs import open_file_output
from aomtrack.outputs.base import Result
from aomtrack.pipeline import Pipeline
from aomtrack.sources.base import Frame, Source, State
from aomtrack.sources.demo import DURATION, DemoSource
from aomtrack_bench.bench import Bench
from aomtrack_bench.gui.driver import open_window, wait, wait_for, wait_for_a_face, write_clip
from aomtrack_bench.table import Row, single
from aomtrack_cli.mjpeg import MjpegServer
from aomtrack_gui.session.display_frame import TRACK
from aomtrack_gui.session.memory import release_memory, share_one_heap
from aomtrack_gui.views.registry import VIEWS
from aomtrack_gui.window import MainWindow

LAP = 250
"""Frames of footage: one face, then two, then none."""
WARM_UP_LAPS = 4
TIMED_LAPS = 20
WARM_UP_SWITCHES = 30
FAULT_EVERY = 25


class Usage(NamedTuple):
    megabytes: float
    threads: int
    handles: int

    @classmethod
    def now(cls) -> "Usage":
        gc.collect()
        process = psutil.Process()
        return cls(process.memory_info().rss / 1e6, process.num_threads(), process.num_fds())

    def rows_since(self, before: "Usage") -> Iterator[Row]:
        growth, note = self.megabytes - before.megabytes, f"from {before.megabytes:.0f} MB"
        yield single("· Memory growth", growth, "{:.1f} MB", note=note)
        yield single("· Threads leaked", self.threads - before.threads, "{:.0f}")
        yield single("· Handles leaked", self.handles - before.handles, "{:.0f}")


class _Laps(Source):
    """The same footage over and over from memory, so that each lap is the same work."""

    name = "soak"

    def __init__(self, count: int) -> None:
        demo = DemoSource()
        self.frame_count, self._indices = count, iter(range(count))
        self._images = [demo.render(index) for index in range(LAP)]
        for image in self._images[LAP - 60 : LAP - 20]:
            image[:] = cv2.copyMakeBorder(
                np.hstack([image[::2, ::2]] * 2), 120, 120, 0, 0, cv2.BORDER_CONSTANT
            )
        for image in self._images[LAP - 20 :]:
            image[:] = cv2.blur(image[::-1], (31, 31))

    def read(self) -> Frame | None:
        index = next(self._indices, None)
        return None if index is None else Frame(self._images[index % LAP], index, self.timestamp_of(index))


def rows(bench: Bench) -> Iterator[Row]:
    share_one_heap()  # As the window does at its start, which here comes after other threads'.
    yield from _long_run(10_000 if bench.data.quick else 100_000)
    yield from _switching(10 if bench.data.quick else 200)


def _long_run(count: int) -> Iterator[Row]:
    laps = count // LAP
    source = _Laps((WARM_UP_LAPS + laps) * LAP)
    clocks: list[float] = []
    usages: list[Usage] = []
    faces = 0

    def note(result: Result) -> None:
        nonlocal faces
        lap, place = divmod(result.frame.index + 1, LAP)
        faces += len(result.faces) * (result.frame.index >= WARM_UP_LAPS * LAP)
        if place == 0 and lap in (WARM_UP_LAPS, WARM_UP_LAPS + laps):
            if not usages:
                release_memory()  # Or what the start left free could hide a leak.
            usages.append(Usage.now())
        if place == 0 and lap >= WARM_UP_LAPS:
            clocks.append(time.thread_time())

    with tempfile.TemporaryDirectory() as folder:
        table = open_file_output(Path(folder, "soak.csv"), source)
        Pipeline(source, aomtrack.Tracker(), [table], on_result=note).run()
    yield single("Frames through the tracker into a CSV", laps * LAP, "{:,.0f}", note=f"{faces:,} faces")
    yield from usages[1].rows_since(usages[0])
    yield _slowing_row((np.diff(clocks) / LAP).tolist(), TIMED_LAPS)


def _slowing_row(seconds: list[float], count: int) -> Row:
    first, last = statistics.median(seconds[:count]), statistics.median(seconds[-count:])
    note = f"{1000 * first:.2f} ms, then {1000 * last:.2f} ms"
    return single("· Processor time a frame, last over first", last / first, "{:.2f}×", note=note)


def _switching(count: int) -> Iterator[Row]:
    demo = DemoSource()
    with open_window() as (window, folder), MjpegServer(map(demo.render, range(30))) as camera:
        session = window.session
        cv2.imwrite(photo := str(folder / "photo.jpg"), demo.render(0))
        missing = str(folder / "missing.mp4")
        locations = itertools.cycle(
            [camera.url, write_clip(folder / "clip.mp4", demo, 60), photo, missing, "demo"]
        )
        views = itertools.cycle(view.name for view in VIEWS)

        def switch(times: int) -> int:
            recoveries = 0
            for number in range(times):
                session.sources.open(location := next(locations))
                if location == missing:
                    _wait_for_state(window, State.BROKEN)
                    continue
                wait_for_a_face(window)
                session.view.set(next(views))
                wait(0.1)
                if location == camera.url and number % FAULT_EVERY < 5:
                    recoveries += _fail_and_recover(window, camera)
            return recoveries

        switch(WARM_UP_SWITCHES)
        first, before = _frame_cost(window), _usage_at_rest(window)
        recoveries = switch(count)
        last, after = _frame_cost(window), _usage_at_rest(window)
    yield single("Changes of source in the window", count, "{:,.0f}")
    yield single(
        "· Stalls and drops of the camera that it came back from",
        recoveries,
        "{:.0f}",
    )
    yield from after.rows_since(before)
    yield _slowing_row([first, last], 1)


def _wait_for_state(window: MainWindow, *states: State) -> None:
    status = window.session.player.status
    wait_for(f"the source to be {states[0]}", lambda: status.value and status.value.state in states)


def _fail_and_recover(window: MainWindow, camera: MjpegServer) -> int:
    faults = {camera.stall: State.STALLED, camera.drop: State.UNPLUGGED}
    for fault, state in faults.items():
        fault()
        _wait_for_state(window, state)
        camera.resume()
        window.session.feed.display_frame.set(None)
        wait_for_a_face(window)
    return len(faults)


def _frame_cost(window: MainWindow) -> float:
    """The whole process's time for each frame of one lap of the demo."""
    session = window.session
    session.view.set(TRACK)
    session.sources.open_demo()
    wait_for_a_face(window)
    began = time.process_time()
    wait(DURATION)
    return (time.process_time() - began) / (
        session.feed.display_frame.value.number if session.feed.display_frame.value else 1
    )


def _usage_at_rest(window: MainWindow) -> Usage:
    window.session.sources.stop()
    wait(2)
    return Usage.now()
