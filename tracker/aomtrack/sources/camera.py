"""Cameras and network streams, through OpenCV."""

import math
import os
import sys
import sysconfig
import time
from functools import partial
from typing import Any, NamedTuple

import cv2

from aomtrack.opencv_log import SILENT, opencv_log
from aomtrack.sources.base import SourceError, State
from aomtrack.sources.capture import Capture, Unavailable
from aomtrack.sources.live import LiveSource
from aomtrack.sources.names import without_password
from aomtrack.sources.network import NetworkCapture
from aomtrack.sources.permission import require_camera_permission

RESOLUTIONS = ((640, 480), (1280, 720), (1920, 1080))
DEFAULT_RESOLUTION = (1280, 720)
FRAME_RATES = (15, 24, 30, 60, 120)
"""The usual ones, for a menu."""
MIN_FPS, MAX_FPS = 1, 240
DRIVER_BUFFERS = 2
"""More makes frames old, and one halves the rate of some drivers."""

_BACKEND = {"win32": cv2.CAP_MSMF, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_V4L2)
_MJPG = cv2.VideoWriter.fourcc(*"MJPG")  # Raw 720p is too much for USB 2.
_EARLY = 0.25  # In intervals: how early a frame may come and still count as the next.


class CameraInfo(NamedTuple):
    number: int
    name: str
    path: str = ""
    """The system's own name for the device, which tells two cameras of one model apart."""
    directshow_index: int | None = None
    """Set for a Windows camera that only DirectShow can open, such as OBS's virtual one."""


def list_cameras() -> list[CameraInfo]:
    """The cameras in order of number. Those that only DirectShow has come last."""
    if sysconfig.get_platform() == "win-arm64":
        return []  # cv2-enumerate-cameras has no build for it. Cameras still open by number.
    from cv2_enumerate_cameras import enumerate_cameras

    found = enumerate_cameras(_BACKEND)
    cameras = sorted(CameraInfo(each.index, each.name, each.path or "") for each in found)
    if _BACKEND == cv2.CAP_MSMF:
        names = {camera.name for camera in cameras}
        for each in enumerate_cameras(cv2.CAP_DSHOW):
            if each.name not in names:
                cameras.append(CameraInfo(len(cameras), each.name, each.path or "", each.index))
    return cameras


def open_camera(
    number: int, resolution: tuple[int, int] | None = None, fps: float | None = None
) -> LiveSource:
    """The camera gives the nearest resolution and rate that it has: with no `fps`, its fastest at that size.

    Any thread may call this. It lists the cameras, which can take a moment, so a window should use a worker.
    """
    if fps is not None and not MIN_FPS <= fps <= MAX_FPS:
        raise SourceError(f"a camera's frame rate must be from {MIN_FPS} to {MAX_FPS}, not {fps:g}")
    _silence_opencv()
    at_start = list_cameras()
    connect = partial(_connect_camera, number, at_start, resolution or DEFAULT_RESOLUTION, fps)
    return LiveSource(_distinct_name(number, at_start), connect)


def _distinct_name(number: int, cameras: list[CameraInfo]) -> str:
    """The second camera of a model is "NAME (2)", since a calibration is kept under its camera's name."""
    name = next((camera.name for camera in cameras if camera.number == number), f"Camera {number}")
    earlier = sum(camera.name == name and camera.number < number for camera in cameras)
    return f"{name} ({earlier + 1})" if earlier else name


def open_url(url: str) -> LiveSource:
    _silence_opencv()
    return LiveSource(without_password(url), partial(NetworkCapture, url))


def _silence_opencv() -> None:
    """Its log would repeat our errors less clearly, and can show a URL's password."""
    opencv_log.setLogLevel(SILENT)
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


def _connect_camera(
    number: int, at_start: list[CameraInfo], resolution: tuple[int, int], fps: float | None
) -> Capture:
    camera = _find_again(number, at_start)
    if _BACKEND == cv2.CAP_AVFOUNDATION:
        require_camera_permission()
    if camera and camera.directshow_index is not None:
        index, backend = camera.directshow_index, cv2.CAP_DSHOW
    else:
        index, backend = camera.number if camera else number, _BACKEND
    capture = cv2.VideoCapture(index, backend)
    if not capture.isOpened():
        raise _diagnose_failed_open(camera, backend)
    for setting, value in _settings(backend, resolution, fps).items():
        capture.set(setting, value)
    if backend == cv2.CAP_V4L2 and capture.get(cv2.CAP_PROP_FOURCC) == _MJPG:
        return _JpegCapture(capture)
    if backend == cv2.CAP_AVFOUNDATION and fps:
        return _ThinnedCapture(capture, fps)
    return capture


class _ThinnedCapture:
    """Skips the frames beyond `fps`. On macOS, OpenCV runs a camera that offers 1 to 30 fps at 30."""

    def __init__(self, capture: Capture, fps: float) -> None:
        self._capture, self._interval = capture, 1 / fps
        self._due = -math.inf

    def read(self) -> tuple[bool, Any]:
        while True:
            delivered, image = self._capture.read()
            if not delivered:
                return False, None
            if (now := time.perf_counter()) >= self._due:
                self._due += self._interval
                if self._due < now:  # The first frame, or one after a gap, which no burst should make up.
                    self._due = now + (1 - _EARLY) * self._interval
                return True, image

    def release(self) -> None:
        self._capture.release()


class _JpegCapture:
    """Decodes a V4L2 camera's JPEGs. OpenCV would pass a damaged one off as a copy of the frame before."""

    def __init__(self, capture: cv2.VideoCapture) -> None:
        capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
        self._capture = capture

    def read(self) -> tuple[bool, Any]:
        delivered, jpeg = self._capture.read()
        image = cv2.imdecode(jpeg, cv2.IMREAD_COLOR) if delivered else None
        return image is not None, image

    def release(self) -> None:
        self._capture.release()


def _find_again(number: int, at_start: list[CameraInfo]) -> CameraInfo | None:
    """The camera that had this number at the start, or else any that has it now.

    A camera that is plugged in again may get another number, and its old one may go to another camera.
    """
    cameras = list_cameras()
    chosen = next((camera for camera in at_start if camera.number == number), None)
    if chosen is None:
        return next((camera for camera in cameras if camera.number == number), None)
    same_model = [camera for camera in cameras if camera.name == chosen.name]
    taken = {camera.path for camera in at_start if camera.name == chosen.name and camera != chosen}
    candidates = [camera for camera in same_model if camera.path == chosen.path or camera.path not in taken]
    if not candidates:
        raise Unavailable(State.MISSING)
    return min(candidates, key=lambda camera: (camera.path != chosen.path, camera.number != number))


def _settings(backend: int, resolution: tuple[int, int], fps: float | None) -> dict[int, float]:
    """Capture properties in the order in which they must be set."""
    size = {cv2.CAP_PROP_FRAME_WIDTH: resolution[0], cv2.CAP_PROP_FRAME_HEIGHT: resolution[1]}
    if backend == cv2.CAP_DSHOW:
        # A change of rate or size resets the format. By default a virtual camera keeps its program's rate.
        return {**({cv2.CAP_PROP_FPS: fps} if fps else {}), **size, cv2.CAP_PROP_FOURCC: _MJPG}
    v4l2 = {cv2.CAP_PROP_FOURCC: _MJPG, cv2.CAP_PROP_BUFFERSIZE: DRIVER_BUFFERS}
    # The rate is last, because the format and the size decide which rates there are.
    return {**(v4l2 if backend == cv2.CAP_V4L2 else {}), **size, cv2.CAP_PROP_FPS: fps or MAX_FPS}


def _diagnose_failed_open(camera: CameraInfo | None, backend: int) -> Unavailable:
    """OpenCV gives no reason, so it is worked out from what else is known."""
    if camera is None:
        return Unavailable(State.MISSING)
    if backend == cv2.CAP_MSMF:
        return Unavailable(State.DENIED)  # A busy camera opens, and fails only on reading.
    if backend == cv2.CAP_V4L2 and not os.access(camera.path, os.R_OK | os.W_OK):
        return Unavailable(
            State.DENIED, f"Access to {camera.path} was denied. Join the video group, and log in again."
        )
    return Unavailable(State.BUSY)
