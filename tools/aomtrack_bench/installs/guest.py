"""Runs inside the Python that is being checked, which has only aomtrack's wheel. Give it a step's name."""

import json
import sys
from pathlib import Path

FRAMES = 10
WINDOW_FRAME = 30


def write_clip(path: str) -> None:
    import av

    from aomtrack.sources.demo import DemoSource

    demo = DemoSource((320, 240))
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", rate=30, width=320, height=240)
        for index in range(FRAMES):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(demo.render(index), "bgr24")))
        container.mux(stream.encode())


def write_points(clip: str, path: str) -> None:
    """Track in this process, because qemu cannot start the child that the command compiles in."""
    import aomtrack
    from aomtrack.sources import open_source

    tracker = aomtrack.Tracker()
    with open_source(clip) as source:
        points = [face.points.tolist() for frame in source for face in tracker.update(frame.pixels)]
    Path(path).write_text(json.dumps(points))


def show_window(screenshot: str) -> None:
    """Open the demo, and quit once the window shows a face."""
    from PyQt6.QtCore import QTimer
    from PyQt6.QtGui import QGuiApplication

    from aomtrack_gui import app
    from aomtrack_gui.window import MainWindow

    QGuiApplication.setDesktopSettingsAware(False)  # Qt aborts when Wine 8 has no accent colour to give.
    application = app.application()

    def look() -> None:
        (window,) = (each for each in application.topLevelWidgets() if isinstance(each, MainWindow))
        shown = window.session.feed.display_frame.value
        if shown and shown.result.faces and shown.result.frame.index >= WINDOW_FRAME:
            timer.stop()
            window.grab().save(screenshot)
            print(f"a face on Qt's {application.platformName()} platform")
            window.close()

    timer = QTimer()
    timer.timeout.connect(look)
    timer.start(100)
    app.run("demo")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
