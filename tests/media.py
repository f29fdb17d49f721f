"""Small videos and results, made on the spot."""

import time
from fractions import Fraction
from functools import cache

import av
import numpy as np

from aomtrack.outputs import Result
from aomtrack.sources import Frame
from aomtrack.sources.demo import DemoSource

RATE = 25
_QUICK = {
    "libx264": {"preset": "superfast", "crf": "14", "g": "8", "bf": "2"},
    "libx265": {"preset": "ultrafast", "crf": "14", "x265-params": "log-level=none:keyint=8:pools=none"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8", "crf": "14", "g": "8"},
    "libsvtav1": {"preset": "12", "crf": "14", "g": "8", "svtav1-params": "lp=1"},
    "mpeg4": {"qmax": "2", "g": "8", "bf": "2"},
    "mjpeg": {"qmax": "2"},
}


def numbered(count, size=(96, 64)):
    """Frames whose grey level tells their number, with some texture so that packets have a size."""
    texture = np.random.default_rng(0).integers(0, 255, (size[1] // 2, size[0], 3), np.uint8)
    for index in range(count):
        image = np.full((size[1], size[0], 3), 20 + 6 * index, np.uint8)
        image[-len(texture) :] = np.roll(texture, 3 * index, axis=1)
        yield image


def number_of(image):
    return round((float(image[4:12, 4:12, 1].mean()) - 19.5) / 6)  # Conversions to and from YUV round down.


@cache
def faces(count, size=(320, 240)):
    clip = DemoSource(size)
    return tuple(clip.render(index) for index in range(count))


def write_video(
    path,
    images,
    codec="libx264",
    pix_fmt="yuv420p",
    *,
    times=None,
    rotation=0,
    hflip=False,
    aspect=None,
    sound=None,
):
    """`sound` is a codec's name: silence, with a beep from 0.5 s after the first frame."""
    images = list(images)
    times = times or [index / RATE for index in range(len(images))]
    options = {"movflags": "faststart"} if path.suffix.lower() in (".mp4", ".mov") else {}
    with av.open(str(path), "w", container_options=options) as container:
        stream = container.add_stream(codec, RATE, options=dict(_QUICK.get(codec, {})))
        stream.codec_context.height, stream.codec_context.width = images[0].shape[:2]
        stream.codec_context.pix_fmt = pix_fmt
        if aspect:
            stream.codec_context.sample_aspect_ratio = aspect
        track = container.add_stream(sound, 48000, layout="mono") if sound else None
        for image, shown in zip(images, times, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "bgr24")
            frame.pts, frame.time_base = round(shown * RATE), Fraction(1, RATE)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if track:
            clock = np.arange(round(48000 * (times[-1] - times[0]))) / 48000
            wave = (0.5 * np.sin(3000 * clock) * (clock >= 0.5)).astype(np.float32)
            frame = av.AudioFrame.from_ndarray(wave[None], "fltp", "mono")
            frame.rate, frame.pts, frame.time_base = 48000, round(48000 * times[0]), Fraction(1, 48000)
            container.mux(track.encode(frame) + track.encode())
    if rotation or hflip:
        _set_display_matrix(path, rotation, hflip)
    return path


def _set_display_matrix(path, rotation, hflip):
    """Edit a MOV's track header, which older PyAV has no call for. `rotation` is anticlockwise."""
    cos, sin, flip = np.cos(np.radians(rotation)), np.sin(np.radians(rotation)), -1 if hflip else 1
    matrix = np.round(2**16 * np.array([[flip * cos, -sin, 0], [flip * sin, cos, 0], [0, 0, 2**14]]))
    content = path.read_bytes()
    start = content.index(b"tkhd") + 44
    path.write_bytes(content[:start] + matrix.astype(">i4").tobytes() + content[start + 36 :])


def beep_time(path):
    with av.open(str(path)) as container:
        for frame in container.decode(audio=0):
            if (loud := np.flatnonzero(abs(frame.to_ndarray()[0]) > 0.2)).size:
                return frame.time + loud[0] / frame.rate
    return None


def result(image, found=(), index=0, timestamp=None, path=None):
    return Result(Frame(image, index, index / RATE if timestamp is None else timestamp, path=path), found)


def wait_until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
