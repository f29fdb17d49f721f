"""The window: start-up, frame rate, delay and idle cost.

The window runs under Xvfb (this needs `xvfb-run`), on the demo at 720p and 60 fps, from an H.264 file and
from an MJPEG server on 127.0.0.1, and at 1920×1080 on the demo's face tiled 32 times. Each rate is counted
from paints over 10 s. The tour goes through every view and fitter, recording, export, stage mode, seeks and
changes of source. The paused file has been tracked whole. A physical camera and display add delays that this
does not measure.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from aomtrack.config import FITTER_NAMES
from aomtrack.sources.base import State
from aomtrack.sources.demo import DemoSource
from aomtrack_bench.bench import Bench
from aomtrack_bench.gui.driver import open_window, wait, wait_for, wait_for_a_face, write_clip
from aomtrack_bench.gui.probes import Crowding, Heartbeat, PaintLog
from aomtrack_bench.table import Row, single
from aomtrack_cli.mjpeg import MjpegServer
from aomtrack_gui.session.display_frame import TRACK
from aomtrack_gui.window import MainWindow

START_COUNT = 3
FOOTAGE = (1280, 720), 60


def rows(bench: Bench) -> Iterator[Row]:
    seconds = 2 if bench.data.quick else 10
    yield from _start_rows("warm", [_start({}) for _ in range(START_COUNT)])
    if not bench.data.quick:
        with tempfile.TemporaryDirectory() as cache:
            yield from _start_rows("compiling", [_start({"NUMBA_CACHE_DIR": cache})])
    demo = DemoSource(*FOOTAGE)
    with (
        open_window() as (window, folder),
        MjpegServer(map(demo.render, range(demo.frame_count)), demo.frame_rate) as camera,
    ):
        clip, log = write_clip(folder / "clip.mp4", demo, demo.frame_count), PaintLog(window.session)
        window.session.settings.loop.set(True)
        for name, location in (("H.264 file", clip), ("MJPEG camera", camera.url)):
            window.session.sources.open(location)
            wait_for_a_face(window)
            yield from _pace_rows(f"720p 60 fps {name}", log, seconds)
        yield from _crowd_rows(window, log, seconds)
        window.session.sources.open(camera.url)
        wait_for_a_face(window)
        yield from _hidden_panel_rows(window, log, seconds / 2)
        yield _tour(window, clip, camera.url)
        yield from _idle_rows(window, clip, camera, seconds / 2)
        yield from _blocked_rows(window, camera)


def _start(environment: dict[str, str]) -> tuple[float, float, float]:
    """Seconds from the command to its first paint and its first tracked frame, and the longest hold in ms."""
    with tempfile.TemporaryDirectory() as settings:
        environment = os.environ | environment | {"XDG_CONFIG_HOME": settings}
        command, began = [sys.executable, "-m", "aomtrack_bench.gui.start"], time.time()
        printed = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    painted, tracked, hold = map(float, printed.split()[:3])
    return painted - began, tracked - began, hold


def _start_rows(kind: str, starts: list[tuple[float, float, float]]) -> Iterator[Row]:
    painted, tracked, holds = zip(*starts, strict=True)
    yield single(f"Window up, {kind}", statistics.median(painted), "{:.2f} s")
    yield single(f"First tracked frame on screen, {kind}", statistics.median(tracked), "{:.1f} s")
    yield single(f"Longest hold of the GUI thread until then, {kind}", max(holds), "{:.0f} ms")


def _pace_rows(name: str, log: PaintLog, seconds: float) -> Iterator[Row]:
    wait(1)
    log.ages.clear()
    began, heartbeat, crowding = time.perf_counter(), Heartbeat(), Crowding()
    wait(seconds)
    rate, hold = len(log.ages) / (time.perf_counter() - began), heartbeat.stop()
    yield single(name, rate, "{:.1f} fps", note=crowding.note())
    yield single(
        "· Median from arrival to paint",
        1000 * statistics.median(log.ages),
        "{:.1f} ms",
    )
    yield single("· Longest hold of the GUI thread", hold, "{:.0f} ms")


def _crowd_rows(window: MainWindow, log: PaintLog, seconds: float) -> Iterator[Row]:
    """The demo's face 32 times, in a 1080p camera at 30 fps."""
    demo, size = DemoSource((480, 360)), window.size()
    frames = (
        np.tile(demo.render(index)[45:315, 120:360], (4, 8, 1)) for index in (*range(15), *range(15, 0, -1))
    )
    with MjpegServer(frames, 30) as camera:
        window.resize(1920, 1080)
        window.session.sources.open(camera.url)
        shown = window.session.feed.display_frame
        wait_for("32 faces", lambda: shown.value and len(shown.value.result.faces) == 32)
        yield from _pace_rows("1080p 30 fps MJPEG camera, 32 faces", log, seconds)
        window.session.sources.stop()
    window.resize(size)


def _hidden_panel_rows(window: MainWindow, log: PaintLog, seconds: float) -> Iterator[Row]:
    def cost_of_a_frame() -> float:
        wait(0.5)
        log.ages.clear()
        began = time.thread_time()
        wait(seconds)
        return 1000 * (time.thread_time() - began) / len(log.ages)

    shown = cost_of_a_frame()
    refreshes: list[object] = []
    window.picture_area.setFixedSize(
        window.picture_area.size()
    )  # Or the picture would grow into the panels' room.
    for panel in window.panels:
        panel.hide()
        panel.refresh = partial(refreshes.append, panel)  # type: ignore[method-assign]
    hidden = cost_of_a_frame()
    note = f"GUI thread's work a frame: {hidden:.1f} ms, and {shown:.1f} ms with them on"
    yield single("Refreshes of hidden panels", len(refreshes), "{:.0f}", note=note)
    for panel in window.panels:
        del panel.refresh
        panel.show()


def _tour(window: MainWindow, clip: str, camera: str) -> Row:
    """Every view and fitter, files written, the stage, seeks and new sources."""
    session, commands = window.session, window.commands
    stops: list[Callable[[], object]] = [
        *(partial(session.view.set, view) for view in window.views.all),
        partial(session.view.set, TRACK),
        *(partial(session.setup.fitter.set, name) for name in reversed(FITTER_NAMES)),
        *(commands.snapshot.trigger, commands.record.trigger, commands.record.trigger),
        *(session.learning.start, partial(wait, 6), session.learning.finish, partial(wait, 2)),
        *(session.learning.forget, commands.present.trigger),
        *[commands.next_cue.trigger] * sum(len(view.lines) for view in window.views.talk),
        commands.present.trigger,
        partial(session.sources.open, clip),
        *(commands.skip_on.trigger, commands.back.trigger, commands.play.trigger),
        partial(session.export.start, Path(clip).with_suffix(".csv")),
        *(
            partial(session.player.change_speed, 3),
            partial(session.player.speed.set, 1.0),
            session.export.cancel,
        ),
        partial(session.sources.open, camera),
    ]
    heartbeat, crowding = Heartbeat(), Crowding()
    for stop in stops:
        stop()
        wait(0.5)
    measure = "Longest hold of the GUI thread, on a tour"
    return single(measure, heartbeat.stop(), "{:.0f} ms", note=crowding.note())


def _idle_rows(window: MainWindow, clip: str, camera: MjpegServer, seconds: float) -> Iterator[Row]:
    """The time is the whole process's, so it includes that of the camera's server."""
    session = window.session

    def row(state: str) -> Row:
        wait(2)
        began = time.process_time()
        wait(seconds)
        return single(f"Share of a core, {state}", (time.process_time() - began) / seconds, "{:.1%}")

    for state, location in (("camera paused", camera.url), ("file paused", clip)):
        session.sources.open(location)
        wait_for_a_face(window)
        session.toggle_play()
        if location == clip:  # It is tracked whole in the background, paused or not.
            wait_for("the review", lambda: session.review.finished)
        yield row(state)
    camera.drop()
    session.sources.open(camera.url)
    yield row("waiting for a camera")
    camera.resume()
    session.sources.stop()
    yield row("nothing open")


def _blocked_rows(window: MainWindow, camera: MjpegServer) -> Iterator[Row]:
    session = window.session
    for name, command in (("Stop", session.sources.stop), ("Quit", session.close)):
        camera.resume()
        session.sources.open(camera.url)
        wait_for_a_face(window)
        camera.stall()
        wait_for(
            "the stall",
            lambda: session.player.status.value and session.player.status.value.state == State.STALLED,
        )
        began = time.perf_counter()
        command()
        yield single(f"{name} while a read blocks", time.perf_counter() - began, "{:.2f} s")
