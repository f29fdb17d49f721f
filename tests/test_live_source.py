import queue
import threading
import weakref

import cv2
import numpy as np
import pytest

import aomtrack
from aomtrack.landmarks import nme
from aomtrack.sources import State, capture, live, open_source
from aomtrack.sources.names import without_password
from aomtrack_cli.mjpeg import MjpegServer
from media import faces, wait_until

LIT, DARK = np.full((48, 64, 3), 120, np.uint8), np.zeros((48, 64, 3), np.uint8)
FAILURES = [None] * capture.MAX_FAILED_READS
HAND_FED = weakref.WeakSet()


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    for name, seconds in {
        "RETRY_AFTER": 0.01,
        "STALLED_AFTER": 0.2,
        "BLACK_AFTER": 0,
        "CLOSE_WAIT": 0.05,
    }.items():
        monkeypatch.setattr(capture, name, seconds)
    yield
    for camera in list(HAND_FED):  # Or Python would wait for its thread at exit.
        camera.images.put(None)


class HandFed:
    """A capture whose read blocks until the test gives it an image, an exception, or None to fail."""

    def __init__(self, *images):
        self.images, self.released = queue.Queue(), threading.Event()
        for image in images:
            self.images.put(image)
        HAND_FED.add(self)

    def read(self):
        image = self.images.get()
        if isinstance(image, Exception):
            raise image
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
    camera = HandFed(LIT, LIT + 1, LIT + 2, *FAILURES)
    with live.LiveSource("Camera", lambda: camera) as source:
        camera.released.wait()
        frame = source.read()
        assert (frame.image.max(), frame.index, frame.dropped) == (122, 2, 2)


def test_closing_does_not_wait_for_a_blocked_read_and_the_camera_is_released_later():
    camera = HandFed(LIT)
    source = live.LiveSource("Camera", lambda: camera)
    reaches(source, State.STALLED)
    source.close()
    assert not camera.released.is_set()
    camera.images.put(LIT)
    assert camera.released.wait(20)


def test_a_covered_lens_is_told_and_forgotten():
    camera = HandFed()
    with live.LiveSource("Camera", lambda: camera) as source:
        for image, state in ((DARK, State.BLACK), (LIT, State.RUNNING)):
            wait_until(
                lambda image=image, state=state: camera.images.put(image) or source.status.state == state
            )


def test_an_unexpected_exception_is_reported():
    camera = HandFed(ValueError("no such\nluck"))
    with live.LiveSource("Camera", lambda: camera) as source:
        with pytest.raises(aomtrack.AomtrackError, match=r"^cannot read Camera: ValueError: no such luck$"):
            next(iter(source))
        assert camera.released.is_set()


def test_a_slow_start_and_a_few_failed_reads_are_no_fault():
    camera = HandFed(None, None, LIT, cv2.error(), None, LIT + 1)
    with live.LiveSource("Camera", lambda: camera) as source:
        assert any(frame.image.max() == 121 for frame in source)
        assert not camera.released.is_set()


@pytest.mark.parametrize(
    ("patience", "state", "words"),
    [(60, State.BUSY, "Another program"), (0, State.STALLED, "is open, but sends no pictures")],
)
def test_reads_that_time_out_are_told_from_reads_that_fail_at_once(monkeypatch, patience, state, words):
    monkeypatch.setattr(capture, "RECONNECT_AFTER", patience)
    with live.LiveSource("Camera", lambda: HandFed(*FAILURES)) as source:
        reaches(source, state)
        with pytest.raises(aomtrack.AomtrackError, match=words):
            next(iter(source))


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
