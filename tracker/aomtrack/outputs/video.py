"""H.264 video output. The file is fragmented, so it stays playable if the program is killed."""

import math
import queue
import threading
from collections.abc import Callable
from contextlib import ExitStack
from fractions import Fraction

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from aomtrack.files import PendingFile, write_error
from aomtrack.outputs.base import Output, OutputError, Result
from aomtrack.outputs.drawing import annotate
from aomtrack.outputs.sound import Sound
from aomtrack.sources.base import DEFAULT_FRAME_RATE, Image, Source
from aomtrack.sources.picture import letterbox
from aomtrack.sources.video import VideoSource

TICK = Fraction(1, 90000)
QUEUE_LENGTH = 8
_ENCODER = {"preset": "veryfast", "crf": "20", "tune": "zerolatency", "colorspace": "smpte170m"}
"""With zero latency, no frame waits inside the encoder, where a kill would lose it."""
_FLUSH_OFTEN = {"max_interleave_delta": "400000", "flush_packets": "1"}
_MATROSKA = _FLUSH_OFTEN | {"cluster_time_limit": "400"}
_MP4 = _FLUSH_OFTEN | {"movflags": "delay_moov+hybrid_fragmented", "frag_duration": "400000"}
"""The file grows in fragments of 0.4 s that each play, and becomes an ordinary MP4 when it is closed."""


class VideoOutput(Output):
    """Encodes `render(result)` on a thread, at the frames' timestamps, with `audio_source`'s sound."""

    def __init__(
        self,
        file: PendingFile,
        render: Callable[[Result], Image],
        frame_rate: float = DEFAULT_FRAME_RATE,
        audio_source: VideoSource | None = None,
    ) -> None:
        self._file, self._render, self._frame_rate, self._audio_source = (
            file,
            render,
            frame_rate,
            audio_source,
        )
        self._queue: queue.Queue[Result | None] = queue.Queue(QUEUE_LENGTH)
        self._thread: threading.Thread | None = None
        self._fault: Exception | None = None
        self._complete = self._drained = False

    @property
    def behind(self) -> bool:
        """Whether `write` would have to wait for the encoder."""
        return self._queue.full()

    def write(self, result: Result) -> None:
        self._raise_fault()
        if self._thread is None:
            self._thread = threading.Thread(
                target=self._work, args=result.frame.size, name="encode", daemon=True
            )
            self._thread.start()
        self._queue.put(result)

    def close(self, complete: bool = True) -> None:
        if self._thread is None:
            if complete:
                raise OutputError(f"there were no frames to write to {self._file.path}")
            return
        self._complete = complete
        self._queue.put(None)
        self._thread.join()
        self._raise_fault()
        if complete:
            self._file.commit()

    def _raise_fault(self) -> None:
        if isinstance(self._fault, OSError | av.FFmpegError):
            raise write_error(self._file.partial, self._fault) from self._fault
        if self._fault:
            raise self._fault

    def _next_result(self) -> Result | None:
        result = self._queue.get()
        self._drained = result is None
        return result

    def _work(self, width: int, height: int) -> None:
        try:
            self._encode(width, height)
        except Exception as error:  # Raised again on the pipeline's thread.
            self._fault = error
        while not self._drained:
            self._next_result()

    def _encode(self, width: int, height: int) -> None:
        with ExitStack() as stack:
            self._file.create().close()
            name = str(self._file.partial.absolute())
            options = _MATROSKA if name.lower().endswith(".mkv") else _MP4
            container = stack.enter_context(av.open(name, "w", container_options=dict(options)))
            rate = Fraction(self._frame_rate).limit_denominator(1001)
            stream = container.add_stream("libx264", rate, options=dict(_ENCODER))
            assert isinstance(stream, av.VideoStream)
            encoder = stream.codec_context
            encoder.width, encoder.height = width + width % 2, height + height % 2
            encoder.pix_fmt = "yuv420p"
            stream.time_base = encoder.time_base = TICK
            sound = None
            if self._audio_source:
                sound = Sound(self._audio_source.path, self._audio_source.start_time, container)
                stack.callback(sound.close)
            converter, tick = VideoReformatter(), -1
            while (result := self._next_result()) is not None:
                picture = av.VideoFrame.from_ndarray(
                    _fit_to_size(self._render(result), width, height), "bgr24"
                )
                frame = converter.reformat(picture, format="yuv420p")
                frame.pts = tick = max(tick + 1, round(result.frame.timestamp / TICK))
                frame.time_base = TICK
                for packet in stream.encode(frame):
                    packet.duration = round(1 / (rate * TICK))
                    container.mux(packet)
                if sound:
                    sound.copy_until(result.frame.timestamp)
            container.mux(stream.encode(None))
            if sound and self._complete:
                sound.copy_until(math.inf)


def _fit_to_size(image: Image, width: int, height: int) -> Image:
    """A video keeps one size, and players need it even. Padding keeps the landmarks where they were."""
    if image.shape[:2] != (height, width):
        image = letterbox(image, (width, height))
    return np.pad(image, ((0, height % 2), (0, width % 2), (0, 0)), "edge") if (width | height) % 2 else image


def annotated_video(file: PendingFile, source: Source) -> VideoOutput:
    return VideoOutput(file, annotate, source.frame_rate, source if isinstance(source, VideoSource) else None)
