"""One photo in which a part of the face moves along a sine, so that the true motion is known exactly."""

import io
from collections.abc import Iterable, Iterator

import av
import cv2
import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import Points, as_complex, eye_span
from aomtrack_bench.footage.scene import FRAME_RATE, Placement, Scene, Sprite
from aomtrack_bench.runs import Shot

EYE_SPAN = 100.0
"""Pixels."""
PARTS = {
    "mouth corners": {48: -0.8 - 0.6j, 54: 0.8 - 0.6j},
    "brows": {19: -1j, 24: -1j},
    "head": {},
}
"""The points round which each part moves, and their directions. With none, the whole picture moves."""

_REACH = 0.15 * EYE_SPAN  # The deviation of the Gaussian by which the skin follows each point.
_SIZE = (400, 400)
_QUALITY = "23"  # x264's default.


def moves(points: Points, part: str, places: NDArray[np.complex128]) -> NDArray[np.complex128]:
    """How far these places move for each pixel that the part does."""
    anchors = as_complex(points)
    bumps = [
        way * np.exp(-(abs(places - anchors[at]) ** 2) / (2 * _REACH**2)) for at, way in PARTS[part].items()
    ]
    return np.sum(bumps, axis=0) if bumps else np.ones_like(places)


def oscillating(
    seed: int, face: Sprite, part: str, pixels: float, hertz: float, seconds: float, noise: float
) -> Iterator[Shot]:
    """The truth is the face at rest. Each frame has fresh `noise`, in grey levels."""
    assert face.points is not None
    place = Placement(_SIZE[0] / 2, _SIZE[1] / 2, face.width * EYE_SPAN / float(eye_span(face.points)))
    still, points, random = Scene(seed, _SIZE).background, face.points_at(place), np.random.default_rng(seed)
    face.draw(still, place)
    rows, columns = np.indices(_SIZE[::-1])
    field = moves(points, part, grid := columns + 1j * rows)
    for time in np.arange(round(seconds * FRAME_RATE)) / FRAME_RATE:
        source = (grid - field * pixels * np.sin(2 * np.pi * hertz * time)).astype(np.complex64)
        image = cv2.remap(still, source.real.copy(), source.imag.copy(), cv2.INTER_CUBIC)
        grain = noise * random.standard_normal((*_SIZE[::-1], 1), np.float32)
        yield Shot(np.clip(image + grain + 0.5, 0, 255).astype(np.uint8), time, points[None])


def through_h264(shots: Iterable[Shot]) -> Iterator[Shot]:
    originals, file = list(shots), io.BytesIO()
    with av.open(file, "w", "mp4") as container:
        stream = container.add_stream("libx264", FRAME_RATE, {"crf": _QUALITY, "threads": "1"})
        assert isinstance(stream, av.VideoStream)
        stream.height, stream.width = originals[0].image.shape[:2]
        for shot in originals:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(shot.image, "bgr24")))
        container.mux(stream.encode())
    file.seek(0)
    with av.open(file, "r") as coded:
        for shot, frame in zip(originals, coded.decode(video=0), strict=True):
            yield shot._replace(image=frame.to_ndarray(format="bgr24"))
