"""A real window to drive, and footage for it."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from PyQt6.QtCore import QEventLoop, QTimer

from aomtrack.compilation import ensure_compiled
from aomtrack.errors import AomtrackError
from aomtrack.sources.demo import DemoSource
from aomtrack_cli.console import say
from aomtrack_gui import app
from aomtrack_gui.window import MainWindow

PATIENCE = 30.0


@contextmanager
def open_window() -> Iterator[tuple[MainWindow, Path]]:
    """A window that is tracking the demo with fresh settings, and a folder that goes when it does."""
    ensure_compiled(say)
    os.environ["WAKEPY_FAKE_SUCCESS"] = "1"  # This display is not the desktop's.
    application = app.application()
    with tempfile.TemporaryDirectory() as folder:
        window = app.open_window("demo", Path(folder, "window.json"))
        window.session.settings.save_folder.set(folder)
        try:
            wait_for_a_face(window)
            yield window, Path(folder)
        finally:
            window.close()
            window.session.close()
            application.processEvents()


def wait(seconds: float) -> None:
    """Let the window run. It sleeps between events, as it does in use."""
    loop = QEventLoop()
    QTimer.singleShot(round(seconds * 1000), loop.quit)
    loop.exec()
    loop.deleteLater()


def wait_for(what: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise AomtrackError(f"waited {PATIENCE:g} s in vain for {what}")
        wait(0.02)


def wait_for_a_face(window: MainWindow) -> None:
    feed, notice = window.session.feed, window.session.notice
    wait_for(
        "a face", lambda: feed.display_frame.value and feed.display_frame.value.face and not notice.value
    )


def write_clip(path: Path, demo: DemoSource, frame_count: int) -> str:
    """The start of the demo, as H.264."""
    with av.open(str(path), "w") as file:
        stream = file.add_stream("libx264", round(demo.frame_rate), {"preset": "veryfast"})
        stream.width, stream.height = demo.size
        for index in range(frame_count):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(demo.render(index), "bgr24")))
        file.mux(stream.encode())
    return str(path)
