import queue
import threading

import cv2
import numpy as np
import pytest

import aomtrack
from aomtrack.landmarks import nme
from aomtrack.sources import State, camera, live, open_source
from aomtrack.sources.names import without_password
from aomtrack_cli.mjpeg import MjpegServer
from media import faces, wait_until

LIT, DARK = np.full((48, 64, 3), 120, np.uint8), np.zeros((48, 64, 3), np.uint8)


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    for name, seconds in {
        "RETRY_AFTER": 0.01,
        "STALLED_AFTER": 0.2,
        "BLACK_AFTER": 0,
        "CLOSE_WAIT": 0.1,
    }.items():
        monkeypatch.setattr(live, name, seconds)


class HandFed:
    """A capture whose read blocks until the test gives it an image, or None to fail."""

    def __init__(self):
        self.images, self.released = queue.Queue(), threading.Event()

    def read(self):
        image = self.images.get()
        return image is not None, image

    def release(self):
        self.released.set()


def reaches(source, state):
    wait_until(lambda: source.status.state == state)
    return source.status.message


def test_a_stream_is_tracked_and_survives_a_stall_and_a_drop():
    image = faces(1)[0]
    with MjpegServer([image], fps=60) as server, open_source(server.url) as source:
        first = next(iter(source))
        assert (
            nme(aomtrack.Tracker().update(first.pixels)[0].points, aomtrack.find_faces(image)[0].points) < 2
        )
        server.stall()
        assert "stopped sending" in reaches(source, State.STALLED)
        server.resume()
        reaches(source, State.RUNNING)
        server.drop()
        assert "disconnected" in reaches(source, State.UNPLUGGED)
        server.resume()
        reaches(source, State.RUNNING)
        assert next(iter(source)).timestamp > first.timestamp + 0.2
    assert source.status.state == State.ENDED


def test_a_stream_that_refuses_is_named_without_its_password(capfd):
    with MjpegServer([LIT]) as server:
        server.drop()
        with open_source(server.url.replace("//", "//me:secret@")) as source:
            message = reaches(source, State.MISSING)
    assert "me@127.0.0.1" in message
    assert "secret" not in message + source.name + capfd.readouterr().err


def test_a_slow_reader_gets_the_newest_frame_and_a_count_of_the_rest():
    capture = HandFed()
    with live.LiveSource("Camera", lambda: capture) as source:
        for image in (LIT, LIT + 1, LIT + 2, None):
            capture.images.put(image)
        capture.released.wait()
        frame = source.read()
        assert (frame.image.max(), frame.index, frame.dropped) == (122, 2, 2)
    capture.images.put(None)


def test_closing_does_not_wait_for_a_blocked_read_and_the_camera_is_released_later():
    capture = HandFed()
    source = live.LiveSource("Camera", lambda: capture)
    capture.images.put(LIT)
    reaches(source, State.STALLED)
    source.close()
    assert not capture.released.is_set()
    capture.images.put(LIT)
    assert capture.released.wait(20)


def test_a_covered_lens_is_told_and_forgotten():
    capture = HandFed()
    with live.LiveSource("Camera", lambda: capture) as source:
        for image, state in ((DARK, State.BLACK), (LIT, State.RUNNING)):
            wait_until(
                lambda image=image, state=state: capture.images.put(image) or source.status.state == state
            )
    capture.images.put(None)


@pytest.mark.parametrize(
    ("listed", "allowed", "state", "words"),
    [
        (False, False, State.MISSING, "Camera 3 was not found"),
        (True, True, State.BUSY, "Desk cam is in use"),
        (True, False, State.DENIED, "video group"),
    ],
)
def test_each_reason_for_a_failed_open_has_its_message(monkeypatch, tmp_path, listed, allowed, state, words):
    monkeypatch.setattr(camera, "list_cameras", lambda: [camera.CameraInfo(3, "Desk cam")] * listed)
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_, unopened=cv2.VideoCapture: unopened())
    monkeypatch.setattr(camera, "_BACKEND", cv2.CAP_V4L2)
    monkeypatch.setattr(camera, "_DEVICES", tmp_path)
    if allowed:
        (tmp_path / "video3").touch()
    with open_source("3") as source:
        assert words in reaches(source, state)
        with pytest.raises(aomtrack.AomtrackError, match=words):
            next(iter(source))


def test_a_camera_is_found_again_by_name_under_another_number(monkeypatch):
    plugged, opened = {0: "Desk cam"}, []

    class Device(HandFed):
        def __init__(self, number, backend):
            super().__init__()
            self.number, self.settings = number, {}
            self.set, self.isOpened = self.settings.__setitem__, lambda: True
            self.images.put(LIT)
            opened.append(self)

    monkeypatch.setattr(
        camera, "list_cameras", lambda: [camera.CameraInfo(*each) for each in plugged.items()]
    )
    monkeypatch.setattr(cv2, "VideoCapture", Device)
    monkeypatch.setattr(live, "STALLED_AFTER", 60)
    with open_source(0, resolution=(640, 480)) as source:
        reaches(source, State.RUNNING)
        plugged = {0: "Another camera"}
        opened[-1].images.put(None)
        reaches(source, State.UNPLUGGED)
        plugged = {0: "Another camera", 2: "Desk cam"}
        reaches(source, State.RUNNING)
    assert (opened[-1].number, opened[-1].settings[cv2.CAP_PROP_FRAME_WIDTH]) == (2, 640)
    opened[-1].images.put(None)


def test_only_a_slow_camera_is_blamed():
    assert "15 fps" in live.camera_limit_note(15, 0.001)
    assert live.camera_limit_note(30, 0.001) == live.camera_limit_note(15, 0.1) == ""


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://me:p@ss/w:rd@cam.invalid:554/live", "rtsp://me@cam.invalid:554/live"),
        ("rtsp://me:12/34@cam.invalid/live", "rtsp://me@cam.invalid/live"),
        ("http://cam.invalid/v.cgi?usr=me&pwd=secret&n=1", "http://cam.invalid/v.cgi?usr=me&pwd=&n=1"),
        ("http://cam.invalid:81/video", "http://cam.invalid:81/video"),
    ],
)
def test_passwords_are_left_out(url, shown):
    assert without_password(url) == shown
