"""A small picture of every frame, to show while a seek is decoded from a distant key frame."""

import math

import cv2
import numpy as np

from aomtrack.sources.base import Frame

MAX_BYTES = 200 * 10**6
MIN_FRAME_PIXELS = 300_000
"""Smaller frames are decoded quickly enough."""
_MAX_PIXELS, _MIN_PIXELS = 640 * 360, 96 * 54
_JPEG_OPTIONS = (cv2.IMWRITE_JPEG_QUALITY, 50, cv2.IMWRITE_JPEG_OPTIMIZE, 1)


class Previews:
    """They are as large as the file's length allows. One thread adds, while others read."""

    def __init__(self, frame_count: int) -> None:
        self._frame_count, self._pixels = frame_count, float(_MAX_PIXELS)
        self._frames: list[tuple[bytes, tuple[int, int], float]] = []
        self.byte_count = 0

    def add(self, frame: Frame) -> None:
        width, height = frame.size
        if (
            width * height >= MIN_FRAME_PIXELS
            and self.byte_count < MAX_BYTES
            and frame.index == len(self._frames)
        ):
            scale = math.sqrt(self._pixels / (width * height))
            small = cv2.resize(frame.image, (math.ceil(width * scale), math.ceil(height * scale)))
            jpeg = cv2.imencode(".jpg", small, _JPEG_OPTIONS)[1].tobytes()
            self._frames.append((jpeg, frame.size, frame.timestamp))
            self.byte_count += len(jpeg)
            share = max(MAX_BYTES - self.byte_count, 0) / max(self._frame_count - len(self._frames), 1)
            self._pixels = min(max(self._pixels * math.sqrt(share / len(jpeg)), _MIN_PIXELS), _MAX_PIXELS)

    def frame(self, index: int) -> Frame | None:
        if not 0 <= index < len(self._frames):
            return None
        jpeg, size, timestamp = self._frames[index]
        small = np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR))
        return Frame(np.asarray(cv2.resize(small, size), np.uint8), index, timestamp)
