"""Choosing and opening cameras on each system, with stand-ins for OpenCV's capture and the system's lists."""

import itertools
import os
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from aomtrack.sources import SourceError, State, camera, capture, open_source, permission
from aomtrack.sources.identity import identity_of
from media import wait_until

FPS, WIDTH, HEIGHT = cv2.CAP_PROP_FPS, cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT
DENIED = 2


class System:
    """`cameras` has the name and path of each camera, by backend. `opened` records the captures."""

    def __init__(self, monkeypatch, backend, cameras):
        self.cameras, self.opened = cameras, []
        monkeypatch.setattr(camera, "_BACKEND", backend)
        monkeypatch.setattr(cv2, "VideoCapture", self.open)
        monkeypatch.setattr(capture, "RETRY_AFTER", 0.01)
        monkeypatch.setitem(sys.modules, "cv2_enumerate_cameras", self)

    def enumerate_cameras(self, backend):
        listed = enumerate(self.cameras.get(backend, []))
        return [SimpleNamespace(index=index, name=name, path=path) for index, (name, path) in listed]

    def open(self, index, backend):
        device, settings = self.cameras[backend][index], {}

        def read():
            time.sleep(0.001)
            return device in self.cameras[backend], np.full((4, 4, 3), 120, np.uint8)

        opened = SimpleNamespace(device=device, backend=backend, settings=settings, read=read)
        opened.set, opened.isOpened, opened.release = settings.__setitem__, lambda: True, lambda: None
        opened.thread = threading.current_thread()
        self.opened.append(opened)
        return opened


@pytest.fixture
def windows(monkeypatch):
    desk, obs = ("Desk cam", "usb1"), ("OBS Virtual Camera", "")
    return System(monkeypatch, cv2.CAP_MSMF, {cv2.CAP_MSMF: [desk], cv2.CAP_DSHOW: [obs, desk]})


@pytest.fixture
def mac(monkeypatch):
    system = System(monkeypatch, cv2.CAP_AVFOUNDATION, {cv2.CAP_AVFOUNDATION: [("FaceTime", "a")]})
    system.status, system.prompts = permission.NOT_DETERMINED, []
    device = SimpleNamespace(
        authorizationStatusForMediaType_=lambda _: system.status,
        requestAccessForMediaType_completionHandler_=lambda _, answer: system.prompts.append(answer),
    )
    framework = SimpleNamespace(AVCaptureDevice=device, AVMediaTypeVideo="vide")
    monkeypatch.setitem(sys.modules, "AVFoundation", framework)
    permission._request_access.cache_clear()
    return system


def test_directshow_cameras_are_listed_once_and_last(windows):
    assert [each[:2] for each in camera.list_cameras()] == [(0, "Desk cam"), (1, "OBS Virtual Camera")]


@pytest.mark.parametrize(
    ("number", "backend", "order"),
    [(0, cv2.CAP_MSMF, [WIDTH, HEIGHT, FPS]), (1, cv2.CAP_DSHOW, [FPS, WIDTH, HEIGHT, cv2.CAP_PROP_FOURCC])],
)
def test_each_windows_camera_opens_through_its_own_backend(windows, number, backend, order):
    with open_source(number, fps=60) as source:
        next(iter(source))
    (opened,) = windows.opened
    assert (opened.device[0], opened.backend, list(opened.settings)) == (source.name, backend, order)
    assert opened.settings[FPS] == 60


def test_the_setting_for_windows_is_made_before_opencv_is_imported():
    name = "OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS"
    script = f"import os, sys, aomtrack; print(os.environ[{name!r}], 'cv2' in sys.modules)"
    environment = {key: value for key, value in os.environ.items() if key != name}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment).split() == [
        b"0",
        b"False",
    ]


@pytest.mark.parametrize("other", ["Another camera", "Desk cam"])
def test_a_camera_is_found_again_under_another_number_and_never_swapped(windows, other):
    windows.cameras = {cv2.CAP_MSMF: [("Desk cam", "usb1"), (other, "usb2")]}
    with open_source(0) as source:
        next(iter(source))
        del windows.cameras[cv2.CAP_MSMF][0]
        wait_until(lambda: source.status.state == State.UNPLUGGED)
        time.sleep(5 * capture.RETRY_AFTER)
        windows.cameras[cv2.CAP_MSMF].append(("Desk cam", "usb3"))
        wait_until(lambda: source.status.state == State.RUNNING)
    assert [opened.device[1] for opened in windows.opened] == ["usb1", "usb3"]


def test_macos_is_asked_once_and_waited_for_off_the_callers_thread(mac):
    with open_source(0) as source:
        wait_until(lambda: "permission" in source.status.message)
        assert source.read() is None
        source.check()
        mac.status = permission.AUTHORIZED
        next(iter(source))
    assert len(mac.prompts) == 1
    assert [opened.thread.name for opened in mac.opened] == ["capture"]


@pytest.mark.parametrize("status", [DENIED, permission.NOT_DETERMINED])
def test_a_refusal_on_macos_is_named(mac, status):
    with open_source(0) as source:
        wait_until(lambda: mac.prompts)
        mac.status = status
        mac.prompts[0](False)
        with pytest.raises(SourceError, match="Access to FaceTime was denied"):
            next(iter(source))
    assert not mac.opened


def arrivals(monkeypatch, mac, fps, times):
    """When the first two seconds' frames are passed on, by a Mac whose camera sends them at these times."""
    mac.status, sent, clock = permission.AUTHORIZED, iter(times), SimpleNamespace(now=0.0)

    def read():
        clock.now = next(sent)
        return True, clock.now

    monkeypatch.setattr(camera, "time", SimpleNamespace(perf_counter=lambda: clock.now))
    opened = camera._connect_camera(0, camera.list_cameras(), (640, 480), fps)
    mac.opened[-1].read = read
    return np.array(list(itertools.takewhile(lambda at: at < 1.99, (opened.read()[1] for _ in times))))


@pytest.mark.parametrize(
    ("sent", "fps"), [(30, 15), (30, 24), (60, 25), (30, 1), (30, 30), (30, 60), (30, None)]
)
def test_macos_keeps_to_the_rate_that_is_asked(monkeypatch, mac, sent, fps):
    times = np.arange(4 * sent) / sent + np.random.default_rng(0).uniform(0, 0.004, 4 * sent)
    passed, rate = arrivals(monkeypatch, mac, fps, times), min(sent, fps or sent)
    assert len(passed) - 2 * rate in (0, 1)
    assert np.diff(passed).max() < 1 / rate + 1 / sent


def test_macos_sends_no_burst_after_a_gap(monkeypatch, mac):
    passed = arrivals(monkeypatch, mac, 15, np.r_[0:10, 40:90] / 30)
    assert np.diff(passed).min() == pytest.approx(1 / 15)


@pytest.mark.parametrize("fps", [0, -30, 1000, float("nan")])
def test_an_impossible_rate_is_refused(fps):
    with pytest.raises(SourceError, match="from 1 to 240"):
        open_source(0, fps=fps)


def test_two_cameras_of_one_model_are_known_apart(monkeypatch):
    def unplugged(*_):
        raise capture.Unavailable(State.MISSING)

    listed = [camera.CameraInfo(*each) for each in [(0, "Lid"), (2, "C920"), (4, "C920")]]
    monkeypatch.setattr(camera, "list_cameras", lambda: listed)
    monkeypatch.setattr(camera, "_connect_camera", unplugged)
    with camera.open_camera(2) as first, camera.open_camera(4) as second:
        assert (first.name, second.name) == ("C920", "C920 (2)")
        assert identity_of(first) != identity_of(second)
