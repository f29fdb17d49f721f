"""Footage as a video file, for what takes whole recordings."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av

from aomtrack.sources.base import Image


def write_video(path: Path, images: Iterable[Image], rate: float) -> Path:
    with av.open(str(path), "w") as container:
        options = {"preset": "veryfast", "crf": "20", "threads": "1"}
        stream = container.add_stream("libx264", Fraction(rate).limit_denominator(1001), options)
        assert isinstance(stream, av.VideoStream)
        for number, image in enumerate(images):
            if not number:
                stream.height, stream.width = image.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode())
    return path
