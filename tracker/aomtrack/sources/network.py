"""Live streams at a URL, through OpenCV. A file at a URL is refused: each reconnection would replay it."""

import math
from contextlib import suppress
from typing import Any

import cv2

from aomtrack.sources.base import SourceError, State
from aomtrack.sources.capture import Unavailable
from aomtrack.sources.names import without_password

NETWORK_TIMEOUT_MS = 5000
LENGTH_TIMEOUT = 1.0
"""Seconds."""
MAX_TRUE_LENGTH = 2**31 - 2
"""Some live servers claim a length, as the largest number that they can write."""
_FILE_SCHEMES = ("file:", "ftp:", "http:", "https:")
_PLAYLIST_STARTS = (b"#EXTM3U", b"<", b"v=0")
"""HLS, DASH and SDP, which have a length even when they are live."""


class NetworkCapture:
    """One connection to a stream."""

    def __init__(self, url: str) -> None:
        settings = [
            *(cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, NETWORK_TIMEOUT_MS),
            *(cv2.CAP_PROP_READ_TIMEOUT_MSEC, NETWORK_TIMEOUT_MS),
            *(cv2.CAP_PROP_N_THREADS, 1),  # Each further decoding thread delays the picture by a frame.
        ]
        self._url, self._name = url, without_password(url)
        self._capture = cv2.VideoCapture(url, cv2.CAP_FFMPEG, settings)
        if not self._capture.isOpened():
            raise Unavailable(
                State.MISSING, f"No video at {self._name}. Check the address, and the password if any."
            )
        self._stated_count = self._capture.get(cv2.CAP_PROP_FRAME_COUNT)
        self._count = 0
        self._asked = False
        # Many cameras serve one client at a time, so the length is asked for only when there is cause.
        if self._stated_count > 1 and _has_length(url):
            raise self._refusal()

    def read(self) -> tuple[bool, Any]:
        delivered, image = self._capture.read()
        self._count += delivered
        # One picture for each connection is a camera's snapshot address.
        if not delivered and self._count > 1 and not self._asked:
            self._asked = True
            ended_as_stated = math.isclose(self._count, self._stated_count, rel_tol=0.02, abs_tol=2)
            if (self._stated_count > 1 and ended_as_stated) or _has_length(self._url):
                raise self._refusal()
        return delivered, image

    def release(self) -> None:
        self._capture.release()

    def _refusal(self) -> SourceError:
        self.release()
        return SourceError(f"{self._name} is a file, not a live stream: save it to disk and open it there")


def _has_length(url: str) -> bool:
    """Whether the server says how many bytes there are. FFmpeg asks, so that passwords work alike."""
    import av

    if url.lower().startswith(_FILE_SCHEMES):
        with (
            suppress(av.FFmpegError, OSError),
            av.open(url, format="data", timeout=LENGTH_TIMEOUT) as resource,
        ):
            if 0 < (resource.size or 0) <= MAX_TRUE_LENGTH:
                return not bytes(next(resource.demux())).startswith(_PLAYLIST_STARTS)
    return False
