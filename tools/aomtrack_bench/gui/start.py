"""Runs `aomtrack gui demo`. Prints when it first paints and first tracks, and its longest hold between."""

import sys
import time

from PyQt6.QtGui import QPaintEvent

from aomtrack_bench.gui.probes import Heartbeat
from aomtrack_cli.main import main
from aomtrack_gui.views.picture_area import PictureArea
from aomtrack_gui.window import MainWindow

_paint = PictureArea.paintEvent
_first_paint: list[tuple[float, Heartbeat]] = []


def _watch(area: PictureArea, event: QPaintEvent | None) -> None:
    _paint(area, event)
    if not _first_paint:
        _first_paint.append((time.time(), Heartbeat()))
    window = area.window()
    if isinstance(window, MainWindow) and (shown := window.session.feed.display_frame.value) and shown.face:
        painted_at, heartbeat = _first_paint[0]
        print(painted_at, time.time(), heartbeat.stop(), flush=True)
        window.session.jobs.later(0, window.close)


if __name__ == "__main__":
    PictureArea.paintEvent = _watch  # type: ignore[method-assign, assignment]
    sys.argv[1:] = ["gui", "demo"]
    main()
