"""Cameras and network streams, through OpenCV."""

import os
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2

from aomtrack.sources.base import SourceError, State
from aomtrack.sources.images import quieten_opencv
from aomtrack.sources.live import LiveSource, Unavailable
from aomtrack.sources.names import VIDEO_SUFFIXES, without_password
from aomtrack.sources.permission import require_camera_permission

RESOLUTIONS = ((640, 480), (1280, 720), (1920, 1080))
DEFAULT_RESOLUTION = (1280, 720)
FRAME_RATES = (15, 24, 30, 60, 120)
"""The usual ones, for a menu."""
MIN_FPS, MAX_FPS = 1, 240
NETWORK_TIMEOUT_MS = 5000
DRIVER_BUFFERS = 2
"""More makes frames old, and one halves the rate of some drivers."""

_BACKEND = {"win32": cv2.CAP_MSMF, "darwin": cv2.CAP_AVFOUNDATION}.get(sys.platform, cv2.CAP_V4L2)
_DEVICES = Path("/dev")


class CameraInfo(NamedTuple):
    number: int
    name: str


def list_cameras() -> list[CameraInfo]:
    from cv2_enumerate_cameras import enumerate_cameras

    return sorted(CameraInfo(camera.index, camera.name) for camera in enumerate_cameras(_BACKEND))


def open_camera(
    number: int, resolution: tuple[int, int] | None = None, fps: float | None = None
) -> LiveSource:
    """The camera gives the nearest resolution and rate that it has: with no `fps`, its fastest at that size.

    Any thread may call this. It lists the cameras, which can take a moment, so a window should use a worker.
    """
    if fps is not None and not MIN_FPS <= fps <= MAX_FPS:
        raise SourceError(f"a camera's frame rate must be from {MIN_FPS} to {MAX_FPS}, not {fps:g}")
    quieten_opencv()
    os.environ.setdefault("OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS", "0")  # Cures a slow open on Windows.
    name = dict(list_cameras()).get(number)
    connect = partial(_connect_camera, number, name, resolution or DEFAULT_RESOLUTION, fps or MAX_FPS)
    return LiveSource(name or f"Camera {number}", connect)


def open_url(url: str) -> LiveSource:
    quieten_opencv()
    return LiveSource(without_password(url), partial(_connect_url, url))


def _connect_camera(
    number: int, name: str | None, resolution: tuple[int, int], fps: float
) -> cv2.VideoCapture:
    cameras = dict(list_cameras())
    if name and cameras.get(number) != name:
        # A camera that is plugged in again may get another number, and its old one may go to another camera.
        number = next((other for other in cameras if cameras[other] == name), -1)
        if number < 0:
            raise Unavailable(State.MISSING)
    if _BACKEND == cv2.CAP_AVFOUNDATION:
        require_camera_permission()
    capture = cv2.VideoCapture(number, _BACKEND)
    if not capture.isOpened():
        raise _why_not(number, listed=number in cameras)
    if _BACKEND == cv2.CAP_V4L2:
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))  # Raw 720p is too much for USB 2.
        capture.set(cv2.CAP_PROP_BUFFERSIZE, DRIVER_BUFFERS)
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, resolution[0])
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, resolution[1])
    capture.set(cv2.CAP_PROP_FPS, fps)  # Last, because the format and the size decide which rates there are.
    return capture


def _why_not(number: int, listed: bool) -> Unavailable:
    """OpenCV gives no reason for a failed open, so it is worked out from what else is known."""
    if not listed:
        return Unavailable(State.MISSING)
    if _BACKEND != cv2.CAP_V4L2:
        return Unavailable(State.DENIED)  # macOS shares cameras, and Windows opens a busy one.
    device = _DEVICES / f"video{number}"
    if os.access(device, os.R_OK | os.W_OK):
        return Unavailable(State.BUSY)
    return Unavailable(
        State.DENIED, f"Access to {device} was denied. Join the video group, and log in again."
    )


def _connect_url(url: str) -> cv2.VideoCapture:
    settings = [
        *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, NETWORK_TIMEOUT_MS),
        *(cv2.CAP_PROP_READ_TIMEOUT_MSEC, NETWORK_TIMEOUT_MS),
        *(cv2.CAP_PROP_N_THREADS, 1),  # Each further decoding thread delays the picture by a frame.
    ]
    capture = cv2.VideoCapture(url, cv2.CAP_FFMPEG, settings)
    name = without_password(url)
    if not capture.isOpened():
        raise Unavailable(State.MISSING, f"No video at {name}. Check the address, and the password if any.")
    if url.partition("?")[0].lower().endswith(VIDEO_SUFFIXES) and capture.get(cv2.CAP_PROP_FRAME_COUNT) > 1:
        capture.release()
        raise SourceError(f"{name} is a file, not a live stream: save it to disk and open it there")
    return capture
