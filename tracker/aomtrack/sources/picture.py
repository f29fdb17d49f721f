"""From a decoded frame to the picture that a player would show."""

import threading
from typing import cast

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from aomtrack.sources.base import Image, check_frame_size
from aomtrack.sources.orientation import Orientation

_GREY_PLANE_FIRST = {
    *("gray", "nv12", "nv21", "yuv410p", "yuv411p", "yuv420p", "yuv422p", "yuv440p", "yuv444p"),
    *("yuva420p", "yuvj411p", "yuvj420p", "yuvj422p", "yuvj440p", "yuvj444p"),
}


class Display:
    """Makes pixels square, keeps the first frame's size throughout, and applies the rotation tag."""

    def __init__(self, name: str, first: av.VideoFrame, pixel_aspect: float) -> None:
        self._name = name
        self._stored_size = first.width, first.height
        self._size = max(1, round(first.width * pixel_aspect)), first.height
        check_frame_size(name, *self._size)
        tag = first.side_data.get("DISPLAYMATRIX")
        matrix = np.frombuffer(bytes(tag), np.int32).reshape(3, 3) if tag else np.eye(3, dtype=np.int32)
        self._orientation = Orientation.from_display_matrix(matrix)
        self._to_grey, self._to_colour = VideoReformatter(), VideoReformatter()
        self._colour_lock = threading.Lock()  # Whoever first wants a frame's colours converts it.

    def grey(self, frame: av.VideoFrame) -> Image:
        check_frame_size(self._name, frame.width, frame.height)
        if frame.format.name not in _GREY_PLANE_FIRST:
            frame = self._to_grey.reformat(frame, format="gray")
        plane = frame.planes[0]
        if plane.line_size < 0:  # Stored from the bottom up.
            return self._upright(cast(Image, frame.to_ndarray(format="gray")))
        rows = np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)
        rows.flags.writeable = False  # The decoder predicts later frames from it.
        return self._upright(rows[: frame.height, : frame.width])

    def colour(self, frame: av.VideoFrame) -> Image:
        with self._colour_lock:
            image = self._to_colour.reformat(frame, format="bgr24").to_ndarray()
        return np.ascontiguousarray(self._upright(cast(Image, image)))

    def _upright(self, image: cv2.typing.MatLike) -> Image:
        size = image.shape[1], image.shape[0]
        if size != self._stored_size:
            image = letterbox(cast(Image, image), self._stored_size)
        if self._size != self._stored_size:
            image = cv2.resize(image, self._size, interpolation=cv2.INTER_CUBIC)
        return self._orientation.apply(image)


def letterbox(image: Image, size: tuple[int, int]) -> Image:
    """Scale to fit `size` with the same proportions, centred on black."""
    scale = min(size[0] / image.shape[1], size[1] / image.shape[0])
    width, height = max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale))
    left, top = (size[0] - width) // 2, (size[1] - height) // 2
    canvas = np.zeros((size[1], size[0], *image.shape[2:]), np.uint8)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    canvas[top : top + height, left : left + width] = cv2.resize(image, (width, height), interpolation=method)
    return canvas
