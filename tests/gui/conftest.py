import threading

import av
import numpy as np
import pytest
from gui_driver import CLIP_FRAMES, LOST_FRAMES, Driver, FakeCamera

from aomtrack.compilation import ensure_compiled
from aomtrack.sources.camera import CameraInfo
from aomtrack.sources.demo import DemoSource
from aomtrack.sources.live import LiveSource
from aomtrack_gui import app
from aomtrack_gui.session import player, sources


@pytest.fixture(scope="session")
def application(qapp):
    ensure_compiled()
    return app.application()


@pytest.fixture
def launch(application, qtbot, tmp_path, monkeypatch):
    """Opens windows that keep their settings and files in the test's own folder."""
    monkeypatch.setenv("WAKEPY_FAKE_SUCCESS", "1")
    monkeypatch.setattr(sources, "list_cameras", list)
    drivers = []

    def launch(source, **options):
        window = app.open_window(source and str(source), tmp_path / "window.json", **options)
        window.session.settings.save_folder.set(str(tmp_path / "saved"))
        window.resize(1280, 720)
        drivers.append(Driver(qtbot, window))
        return drivers[-1]

    yield launch
    for driver in drivers:
        driver.quit()


@pytest.fixture
def cameras(launch, monkeypatch):
    """Two cameras in place of the machine's own, behind the real live source."""
    fakes = {0: FakeCamera("Front"), 2: FakeCamera("Desk & <b>more")}
    open_other = player.open_source

    def open_source(location, *, resolution=None, fps=None):
        if not isinstance(location, int):
            return open_other(location)
        fakes[location].opened_with = fps, threading.current_thread()
        return LiveSource(fakes[location].name, lambda: fakes[location].connect(resolution))

    monkeypatch.setattr(player, "open_source", open_source)
    monkeypatch.setattr(
        sources, "list_cameras", lambda: [CameraInfo(n, fake.name) for n, fake in fakes.items()]
    )
    yield fakes
    for fake in fakes.values():
        fake.flowing.set()


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """The start of the demo, with a stretch of no face."""
    path, demo = tmp_path_factory.mktemp("clips") / "a clip.mp4", DemoSource((320, 240))
    with av.open(str(path), "w") as file:
        stream = file.add_stream(
            "libx264", 30, width=320, height=240, options={"preset": "ultrafast", "g": "10"}
        )
        for index in range(CLIP_FRAMES):
            image = np.full((240, 320, 3), 90, np.uint8) if index in LOST_FRAMES else demo.render(index)
            file.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        file.mux(stream.encode())
    return path
