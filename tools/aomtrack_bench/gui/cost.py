"""The processor time of the whole window, beside a bare loop of MediaPipe and `cv2.imshow`.

Each figure is the processor time of a whole program, as a share of one core, on the demo at 720p and 30 fps.
The window has its default size and layout, and the file has already been tracked whole. The other program
only reads each frame, runs Face Landmarker on it, and shows it with `cv2.imshow`, with nothing drawn. They
take turns under Xvfb (this needs `xvfb-run`), whose own time is not counted. Each figure is the median of
three turns of 6 s. If the window leaves frames unpainted, as it does on a busy machine, its figure is scaled
up for them. Decoding and tracking alone cost what the minimised window does.
"""

import multiprocessing
import signal
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path

import psutil
from PyQt6.QtWidgets import QWidget

from aomtrack.files import partial_path
from aomtrack.sources.demo import DemoSource
from aomtrack_bench import peers
from aomtrack_bench.bench import Bench
from aomtrack_bench.gui.driver import open_window, wait, wait_for, wait_for_a_face, write_clip
from aomtrack_bench.table import Row, row
from aomtrack_cli.mjpeg import MjpegServer
from aomtrack_gui.window import MainWindow

SIZE, FRAME_RATE = (1280, 720), 30
SECONDS, ROUNDS = 6, 3
CAMERA, FILE = "MJPEG camera", "H.264 file"
WINDOW, LOOP = "The window", "MediaPipe and `cv2.imshow`"


def rows(bench: Bench) -> Iterator[Row]:
    """The contenders take turns, and each figure is the median of its rounds."""
    shares: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    demo = DemoSource(SIZE, FRAME_RATE)
    with _camera() as url, open_window() as (window, folder):
        clip = write_clip(folder / "clip.mp4", demo, (SECONDS + 3) * FRAME_RATE)
        window.session.settings.loop.set(True)
        for _ in range(1 if bench.data.quick else ROUNDS):
            for source, location in ((CAMERA, url), (FILE, clip)):
                for state, share in _window_shares(window, location, hide=source == CAMERA):
                    shares[state][source].append(share)
                if bench.peer_environment:
                    shares[LOOP][source].append(_loop_share(bench, location))
            shares["`aomtrack track`, to a CSV"][CAMERA].append(_command_share(url, folder))
    medians = {
        name: {source: statistics.median(each) for source, each in found.items()}
        for name, found in shares.items()
    }
    for name, values in medians.items():
        yield row(name, values, "{:.0%}")
    if LOOP in medians:
        ratios = {source: medians[WINDOW][source] / medians[LOOP][source] for source in (CAMERA, FILE)}
        yield row("The window over MediaPipe's loop", ratios, "{:.2f}")


def _serve(pipe: Connection) -> None:
    demo = DemoSource(SIZE, FRAME_RATE)
    with MjpegServer(map(demo.render, range(demo.frame_count)), FRAME_RATE) as server:
        pipe.send(server.url)
        pipe.recv()


@contextmanager
def _camera() -> Iterator[str]:
    """In a process of its own, whose time is nobody's."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_serve, args=(theirs,), daemon=True)
    process.start()
    try:
        yield ours.recv()
    finally:
        ours.send(None)
        process.join()


def _window_shares(window: MainWindow, location: str, hide: bool) -> Iterator[tuple[str, float]]:
    session = window.session

    def share(painting: bool) -> float:
        """Of a core. It is scaled up for frames that were not painted, so that dropping never pays."""
        wait_for("the window to be seen or hidden", lambda: session.seen.value == painting)
        wait(1)
        dropped, began = session.feed.metrics.read().dropped, time.process_time()
        wait(SECONDS)
        used = time.process_time() - began
        return used / (SECONDS - (session.feed.metrics.read().dropped - dropped) / FRAME_RATE)

    session.sources.open(location)
    wait_for_a_face(window)
    wait_for("the whole file to be tracked", lambda: session.player.live or session.review.finished)
    yield WINDOW, share(painting=True)
    if hide:
        cover = QWidget()
        cover.setGeometry(window.frameGeometry())
        cover.show()
        yield "· covered", share(painting=False)
        cover.close()
        window.showMinimized()
        yield "· minimised", share(painting=False)
        window.showNormal()
    session.sources.stop()
    wait(0.5)


def _loop_share(bench: Bench, location: str) -> float:
    assert bench.peer_environment
    script, model = Path(__file__).with_name("peer_loop.py"), bench.data.folder / "peers" / peers.MODEL
    command = [
        peers.install(bench.peer_environment),
        "-P",
        script,
        model,
        location,
        SECONDS * FRAME_RATE,
        FRAME_RATE,
    ]
    return FRAME_RATE * float(subprocess.run(list(map(str, command)), capture_output=True, check=True).stdout)


def _command_share(url: str, folder: Path) -> float:
    command = [sys.executable, "-m", "aomtrack_cli", "track", url, "-o", str(folder / "live.csv"), "--force"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as child:
        try:
            partial = partial_path(folder / "live.csv")
            wait_for("the command's rows", lambda: partial.exists() and partial.stat().st_size)
            wait(1)
            began = sum(psutil.Process(child.pid).cpu_times()[:2])
            wait(SECONDS)
            return (sum(psutil.Process(child.pid).cpu_times()[:2]) - began) / SECONDS
        finally:
            child.send_signal(signal.SIGINT)
