import threading

import numpy as np
import pytest

from aomtrack.sources import capture
from aomtrack.sources.base import State
from aomtrack.sources.demo import DemoSource
from aomtrack_cli.mjpeg import MjpegServer


@pytest.fixture(autouse=True)
def quick_faults(monkeypatch):
    for name, seconds in (("RETRY_AFTER", 0.02), ("STALLED_AFTER", 0.3), ("BLACK_AFTER", 0.1)):
        monkeypatch.setattr(capture, name, seconds)


def test_with_no_camera_it_says_so_and_offers_a_file_or_the_demo(launch, cameras, clip):
    cameras[0].fault = State.MISSING
    app = launch(None)
    app.until(lambda: "No camera" in app.notice)
    app.click("Open a file…")
    app.answer(clip)
    assert app.tracking().notice == ""


def test_each_camera_fault_has_its_own_message_and_clears_by_itself(launch, cameras):
    camera = cameras[0]
    camera.fault = State.DENIED
    app = launch(None)
    app.until(lambda: "denied" in app.notice)
    camera.fault = State.BUSY
    app.until(lambda: "in use by another program" in app.notice)
    for cause, cure, words in (
        (
            lambda: setattr(camera, "fault", State.MISSING),
            lambda: setattr(camera, "fault", None),
            "disconnected",
        ),
        (camera.flowing.clear, camera.flowing.set, "stalled"),
        (lambda: setattr(camera, "black", True), lambda: setattr(camera, "black", False), "is black"),
    ):
        camera.fault = None
        app.until(lambda: app.notice == "" and app.display_frame and app.display_frame.face)
        cause()
        app.until(lambda words=words: words in app.notice)
        cure()
    app.until(lambda: app.notice == "" and app.display_frame.face)


@pytest.mark.parametrize("retry", ["button", "play"])
def test_the_death_of_the_capture_thread_is_shown_and_the_camera_can_be_tried_again(launch, cameras, retry):
    app = launch(None).tracking()
    cameras[0].crash = RuntimeError("the driver fell over")
    app.until(lambda: "The camera has failed" in app.notice)
    assert "the driver fell over" in app.notice and "Waiting" not in app.notice
    app.until(lambda: "pipeline" not in [thread.name for thread in threading.enumerate()])
    cameras[0].crash, before = None, app.display_frame
    app.click("Try again") if retry == "button" else app.press("Space")
    app.until(lambda: app.display_frame is not before and app.display_frame and app.notice == "")
    assert cameras[0].held


def test_cameras_are_chosen_by_name_resolution_and_rate_and_remembered(launch, cameras):
    app = launch(None).tracking()
    app.choose(app.window.menus.cameras, "Desk && <b>more")
    app.until(lambda: cameras[2].held and not cameras[0].held)
    app.choose(app.window.menus.resolution, "640×480")
    app.until(lambda: app.display_frame and app.display_frame.result.frame.size == (640, 480))
    assert cameras[2].opened_with[0] is None
    app.choose(app.window.menus.fps, "60 fps")
    app.until(lambda: cameras[2].opened_with[0] == 60)
    app.quit()
    cameras[2].opened_with = None
    again = launch(None).tracking()
    fps, thread = cameras[2].opened_with
    assert fps == 60 and thread is not threading.main_thread()
    assert (again.session.player.location.value, again.display_frame.result.frame.size) == (2, (640, 480))


def test_the_view_is_mirrored_and_the_landmarks_are_not(launch, cameras):
    app = launch(None).tracking()
    app.press("Space")
    app.until(lambda: not cameras[0].held)  # Pausing lets go of the camera.
    left, right = app.display_frame.face.points[[36, 45]]
    assert left[0] < right[0]
    assert app.on_screen(left).x() > app.on_screen(right).x()
    for key in "PCI":
        app.press(key)
    mirrored = app.window.picture_area.snapshot()[100:].astype(int)
    app.press("M")
    assert app.on_screen(left).x() < app.on_screen(right).x()
    assert np.abs(app.window.picture_area.snapshot()[100:, ::-1] - mirrored).mean() < 2
    app.press("Space")
    app.until(lambda: cameras[0].held)


def test_it_says_when_the_camera_limits_the_rate(launch, cameras):
    cameras[0].interval = 0.1
    app = launch(None)
    app.until(lambda: "camera, not the tracker" in app.window.transport.camera_note.text())
    assert app.session.feed.reading.source_rate <= 10.1


def test_stop_and_quit_return_while_a_read_blocks(launch, cameras):
    app = launch(None).tracking()
    cameras[0].flowing.clear()
    app.wait(0.05)
    app.press("Ctrl+W")
    assert "Nothing is open" in app.notice
    app.until(lambda: "pipeline" not in [thread.name for thread in threading.enumerate()])
    app.choose(app.window.menus.cameras, "Desk")
    app.tracking()
    cameras[2].flowing.clear()
    app.wait(0.05)
    app.quit()
    assert cameras[0].held and cameras[2].held  # Both reads are still blocked.


def test_a_network_stream_is_tracked_and_its_password_is_never_kept(launch, tmp_path):
    with MjpegServer([DemoSource((320, 240)).render(index) for index in range(3)], fps=60) as server:
        app = launch("demo").tracking()
        app.press("Ctrl+U")
        app.answer(server.url.replace("://", "://ann:s3cret@"))
        app.until(lambda: app.session.player.live)
        app.tracking()
        assert "s3cret" not in app.window.windowTitle()
        app.quit()
    stored = (tmp_path / "window.json").read_text()
    assert "ann@127.0.0.1" in stored and "s3cret" not in stored
