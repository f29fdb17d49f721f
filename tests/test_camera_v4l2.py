"""OpenCV's own V4L2 code on a mock device. The library must be preloaded, so cameras open in a child."""

import multiprocessing
import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from aomtrack.sources import SourceError, State, capture, open_source
from media import wait_until
from mock_camera import camera_environment

NUMBER = 61  # No real camera has it, so the system has no name for it.
PATIENCE = 30
GREY = 120


def control(name):
    return Path(os.environ["MOCK_V4L2"], name)


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    return camera_environment(tmp_path_factory)


@pytest.fixture(scope="module")
def child(environment):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        pool = multiprocessing.get_context("spawn").Pool(1, be_impatient)
    with pool:
        yield lambda function, *arguments: pool.apply_async(function, arguments).get(2 * PATIENCE)


def be_impatient():
    capture.RETRY_AFTER = 0.01


@pytest.fixture(autouse=True)
def plugged_in(environment, monkeypatch):
    monkeypatch.setenv("MOCK_V4L2", environment["MOCK_V4L2"])
    for path in control("").iterdir():
        path.unlink()
    control(f"video{NUMBER}").touch()
    for width, height in ((640, 480), (1280, 720)):
        cv2.imwrite(str(control(f"{width}x{height}.jpg")), np.full((height, width, 3), GREY, np.uint8))


def first_frame(options):
    with open_source(NUMBER, **options) as source:
        return next(iter(source)).size


@pytest.mark.parametrize(
    ("options", "mode"),
    [
        ({}, "MJPG 1280x720 60"),
        ({"fps": 30}, "MJPG 1280x720 30"),
        ({"fps": 14}, "MJPG 1280x720 15"),
        ({"resolution": (640, 480)}, "MJPG 640x480 120"),
        ({"resolution": (1920, 1080), "fps": 120}, "MJPG 1280x720 60"),
    ],
)
def test_a_camera_runs_at_the_nearest_rate_and_by_default_its_fastest(child, options, mode):
    width, height = child(first_frame, options)
    assert control("mode").read_text() == mode
    assert f"{width}x{height}" in mode


def test_a_camera_without_mjpg_sends_raw_frames(child):
    control("no-mjpg").touch()
    assert child(first_frame, {"resolution": (640, 480)}) == (640, 480)
    assert control("mode").read_text() == "YUYV 640x480 30"


def frames_around(buffer):
    """The darkest pixel of each frame that follows one bad buffer, and whether the camera was restarted."""
    with open_source(NUMBER) as source:
        frames = iter(source)
        next(frames)
        control("mode").unlink()
        control("draft").write_bytes(buffer)
        control("draft").rename(control("next"))
        wait_until(lambda: not control("next").exists())
        return [int(next(frames).image.min()) for _ in range(3)], control("mode").exists()


@pytest.mark.parametrize("buffer", [b"", b"\xff\xd8\xff\xe0 cut short", bytes(500)], ids=len)
def test_a_bad_buffer_costs_one_frame_and_no_restart(child, buffer):
    assert child(frames_around, buffer) == ([GREY] * 3, False)


def state_once_every_frame_is_damaged():
    with open_source(NUMBER, resolution=(640, 480)) as source:
        next(iter(source))
        control("640x480.jpg").write_bytes(bytes(500))
        wait_until(lambda: source.status.state != State.RUNNING)
        return source.status.state


def test_damaged_frames_do_not_pass_as_a_frozen_picture(child):
    assert child(state_once_every_frame_is_damaged) in (State.UNPLUGGED, State.BUSY)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("busy", "video61 is in use by another program"),
        ("denied", "/dev/video61 was denied. Join the video group"),
        ("unplugged", "Camera 61 was not found"),
    ],
)
def test_each_reason_for_a_failed_open_is_named(child, fault, words):
    control(f"video{NUMBER}").unlink() if fault == "unplugged" else control(fault).touch()
    with pytest.raises(SourceError, match=words):
        child(first_frame, {})


def frames_before_and_after_unplugging():
    with open_source(NUMBER) as source:
        before = next(iter(source))
        control(f"video{NUMBER}").unlink()
        wait_until(lambda: source.status.state == State.UNPLUGGED)
        control("mode").unlink()
        control(f"video{NUMBER}").touch()
        wait_until(lambda: source.status.state == State.RUNNING)
        return before.timestamp, next(iter(source)).timestamp


def test_a_camera_comes_back_in_the_same_mode(child):
    before, after = child(frames_before_and_after_unplugging)
    assert after > before
    assert control("mode").read_text() == "MJPG 1280x720 60"


def sizes_without_closing():
    return [next(iter(open_source(NUMBER))).size for _ in range(2)]


def test_a_source_that_is_dropped_frees_the_camera(child):
    assert child(sizes_without_closing) == [(1280, 720)] * 2


UNCLOSED = f"""
import time
from aomtrack.sources import open_source

class SlowToShutDown:
    def __del__(self, sleep=time.sleep):
        sleep(0.1)

slow = SlowToShutDown()
source = open_source({NUMBER})
for frame in source:
    break
"""


def test_python_exits_cleanly_with_a_camera_still_open(environment):
    done = subprocess.run(
        [sys.executable, "-c", UNCLOSED], env=os.environ | environment, capture_output=True, timeout=PATIENCE
    )
    assert (done.returncode, done.stderr) == (0, b"")
