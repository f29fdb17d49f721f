"""From a decoded frame to the picture that a player would show."""

import threading
from typing import SupportsFloat, cast

import av
import cv2
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, VideoReformatter
from av.video.stream import VideoStream

from aomtrack.luma import Chroma, with_chroma
from aomtrack.sources.base import Image, SourceError, check_frame_size
from aomtrack.sources.hdr import HDR_TRANSFERS, tone_map
from aomtrack.sources.orientation import Orientation

_THREE_PLANES = {
    *("yuv410p", "yuv411p", "yuv420p", "yuv422p", "yuv440p", "yuv444p"),
    *("yuva420p", "yuvj411p", "yuvj420p", "yuvj422p", "yuvj440p", "yuvj444p"),
}
_GREY_PLANE_FIRST = _THREE_PLANES | {"gray", "nv12", "nv21"}

# Matrix coefficients, as ITU-T H.273 numbers them.
_UNSPECIFIED, _RESERVED, _YCGCO, _BT2020 = 2, 3, 8, 9
_YCGCO_TO_BGR = np.array([[1, -1, -1, 256], [1, 1, 0, -128], [1, -1, 1, 0]], np.float32)


class Display:
    """Gives upright pictures of the first frame's size, with square pixels and standard dynamic range."""

    def __init__(
        self, name: str, first: av.VideoFrame, stream: VideoStream, decoder_ratio: SupportsFloat | None
    ) -> None:
        self._name = name
        self._first_ratio = decoder_ratio
        # A DV stream's ratio is that of the last frame which FFmpeg probed.
        stated = self._first_ratio if stream.container.format.name == "dv" else stream.sample_aspect_ratio
        self._first_aspect = float(stated or 1)
        self._stored = first.width, first.height, self._first_aspect
        self._size = max(1, round(first.width * self._first_aspect)), first.height
        check_frame_size(name, *self._size)
        tag = first.side_data.get("DISPLAYMATRIX")
        matrix = np.frombuffer(bytes(tag), np.int32).reshape(3, 3) if tag else np.eye(3, dtype=np.int32)
        self._orientation = Orientation.from_display_matrix(matrix)
        self._transfer, self._primaries = stream.codec_context.color_trc, stream.codec_context.color_primaries
        self._to_grey, self._to_chroma, self._to_colour = (VideoReformatter() for _ in range(3))
        self._colour_lock = threading.Lock()  # Whoever first wants a frame's colours converts it.

    def pixel_aspect(self, decoder_ratio: SupportsFloat | None) -> float:
        """The container's ratio overrides the one that the video starts with, but not a later one."""
        return self._first_aspect if decoder_ratio == self._first_ratio else float(decoder_ratio or 1)

    def grey(self, frame: av.VideoFrame, pixel_aspect: float) -> Image:
        check_frame_size(self._name, frame.width, frame.height)
        return with_chroma(self._luma(frame, pixel_aspect), self._chroma(frame, pixel_aspect))

    def _luma(self, frame: av.VideoFrame, pixel_aspect: float) -> Image:
        if frame.format.name not in _GREY_PLANE_FIRST or self._transfer in HDR_TRANSFERS:
            frame = self._convert(self._to_grey, frame, "gray")
        if frame.planes[0].line_size < 0:  # Stored from the bottom up.
            return self._finish(cast(Image, frame.to_ndarray(format="gray")), pixel_aspect)
        return self._finish(_levels(frame.planes[0]), pixel_aspect)

    def _chroma(self, frame: av.VideoFrame, pixel_aspect: float) -> Chroma:
        is_full_range = frame.color_range == ColorRange.JPEG or frame.format.name.startswith("yuvj")
        if frame.format.name not in _THREE_PLANES or frame.planes[0].line_size < 0:
            # Any change of format gives rows from the top down.
            target = "yuvj422p" if frame.format.name == "yuvj420p" else "yuvj420p"
            frame, is_full_range = self._convert(self._to_chroma, frame, target), True
        planes = [_levels(plane) for plane in frame.planes[1:3]]
        if (frame.width, frame.height, pixel_aspect) != self._stored:
            aspect = pixel_aspect * frame.width / frame.height * planes[0].shape[0] / planes[0].shape[1]
            planes = [letterbox(plane, self._size, aspect) for plane in planes]
        blue, red = map(self._orientation.apply, planes)
        return Chroma(blue, red, is_full_range)

    def colour(self, frame: av.VideoFrame, pixel_aspect: float) -> Image:
        with self._colour_lock:
            if frame.colorspace == _YCGCO and not frame.format.is_rgb:
                planes = self._convert(self._to_colour, frame, "yuvj444p").to_ndarray()
                image = cv2.transform(cv2.merge(list(planes)), _YCGCO_TO_BGR)
            else:
                image = self._convert(self._to_colour, frame, "bgr24").to_ndarray()
        return np.ascontiguousarray(self._finish(cast(Image, image), pixel_aspect))

    def _convert(self, reformatter: VideoReformatter, frame: av.VideoFrame, format: str) -> av.VideoFrame:
        """FFmpeg refuses the rarer matrices even where it needs none. The nearest that it knows stands in."""
        matrix = frame.colorspace
        frame.colorspace = _UNSPECIFIED if matrix in (_RESERVED, _YCGCO) else min(matrix, _BT2020)
        # Older PyAV takes the range to be limited unless it is told. Untagged grey has the full range.
        levels = frame.color_range or ("JPEG" if frame.format.name.startswith(("gray", "ya")) else 0)
        threads = 1 if frame.format.name in _THREE_PLANES else 0  # Waking more costs as much as these take.
        try:
            return reformatter.reformat(
                frame, format=format, src_color_range=levels, dst_color_range="JPEG", threads=threads
            )
        except av.FFmpegError as error:
            raise SourceError(f"{self._name} has a pixel format that cannot be converted") from error
        finally:
            frame.colorspace = matrix

    def _finish(self, image: Image, pixel_aspect: float) -> Image:
        if self._transfer in HDR_TRANSFERS:
            image = tone_map(image, self._transfer, self._primaries)
        height, width = image.shape[:2]
        if (width, height, pixel_aspect) != self._stored:
            image = letterbox(image, self._size, pixel_aspect)
        elif (width, height) != self._size:
            image = cast(Image, cv2.resize(image, self._size, interpolation=cv2.INTER_CUBIC))
        return self._orientation.apply(image)


def _levels(plane: VideoPlane) -> Image:
    """A plane of bytes, with no copy."""
    rows = np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)
    rows.flags.writeable = False  # The decoder predicts later frames from it.
    return rows[: plane.height, : plane.width]


def letterbox(image: Image, size: tuple[int, int], pixel_aspect: float = 1.0) -> Image:
    """Scale to fit `size` with the same proportions, centred on black."""
    shown_width, shown_height = image.shape[1] * pixel_aspect, image.shape[0]
    scale = min(size[0] / shown_width, size[1] / shown_height)
    width, height = max(1, round(shown_width * scale)), max(1, round(shown_height * scale))
    left, top = (size[0] - width) // 2, (size[1] - height) // 2
    canvas = np.zeros((size[1], size[0], *image.shape[2:]), np.uint8)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    canvas[top : top + height, left : left + width] = cv2.resize(image, (width, height), interpolation=method)
    return canvas
