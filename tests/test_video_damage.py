import io
from functools import cache

import av
import numpy as np
import pytest

from aomtrack.sources import SourceError, open_source
from aomtrack.sources.blanks import nal_has_blank_run
from aomtrack.sources.damage import find_damage
from media import RATE, numbered

COUNT = 36
KINDS = {
    "wmv": ("asf", "wmv2", "yuv420p"),
    "mkv": ("matroska", "mjpeg", "yuvj420p"),
    "flv": ("flv", "flv", "yuv420p"),
    "avi": ("avi", "mjpeg", "yuvj420p"),
    "mp4": ("mp4", "mpeg4", "yuv420p"),
    "ts": ("mpegts", "mpeg2video", "yuv420p"),
    "m2ts": ("mpegts", "mpeg2video", "yuv420p"),
    "h264": ("h264", "libx264", "yuv420p"),
}
OPTIONS = {"mp4": {"movflags": "frag_keyframe+empty_moov"}, "m2ts": {"mpegts_m2ts_mode": "1"}}
QUALITY = {"libx264": {"crf": "8"}}


class Pipe(io.BytesIO):
    """A muxer cannot go back to put the duration in the header."""

    def seekable(self):
        return False


@cache
def encoded(kind, streamed):
    format, codec, pix_fmt = KINDS[kind]
    file = Pipe() if streamed else io.BytesIO()
    with av.open(file, "w", format, container_options=OPTIONS.get(kind, {})) as container:
        quality = {"g": "6", "qmin": "8", "qmax": "8", **QUALITY.get(codec, {})}  # Even frames.
        stream = container.add_stream(codec, RATE, quality, width=96, height=64, pix_fmt=pix_fmt)
        for image in numbered(COUNT):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode())
    return file.getvalue()


def read(folder, kind, data):
    """The number of frames, and the error that followed them."""
    (path := folder / f"clip.{kind}").write_bytes(data)
    frames = []
    try:
        with open_source(path) as source:
            frames.extend(source)
    except SourceError as error:
        return len(frames), str(error)
    return len(frames), ""


def zeroed(data, start, length):
    return data[:start] + bytes(length) + data[start + length :]


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_a_whole_file_passes_and_a_cut_or_zeroed_one_does_not(tmp_path, kind, streamed):
    data = encoded(kind, streamed)
    assert read(tmp_path, kind, data) == (COUNT, "")
    if kind != "h264":  # Nothing in a raw stream tells its length.
        for share in (0.6, 0.9):
            count, error = read(tmp_path, kind, data[: int(share * len(data)) | 1])
            assert count >= COUNT // 3 and " after frame " in error
    count, error = read(tmp_path, kind, zeroed(data, len(data) // 2, len(data) // 5))
    assert COUNT // 4 < int(error.partition(" after frame ")[2].partition(",")[0]) < COUNT * 3 // 4


@pytest.mark.parametrize("kind", ["mkv", "wmv"])
def test_a_cut_is_called_a_cut(tmp_path, kind):
    data = encoded(kind, streamed=True)
    assert "cut short" in read(tmp_path, kind, data[: len(data) * 7 // 10])[1]


@pytest.mark.parametrize("kind", ["wmv", "mkv", "avi", "mp4"])
@pytest.mark.parametrize("tail", [bytes(999), b"TAG of some other program"])
def test_bytes_after_a_whole_file_are_not_damage(tmp_path, kind, tail):
    (path := tmp_path / "clip").write_bytes(encoded(kind, streamed=False) + tail)
    with av.open(str(path)) as container:
        assert find_damage(path, container.format.name) is None


def test_zeros_between_nal_units_are_padding():
    unit = b"\x65\x88\x80"
    padded, broken = unit + bytes(600), unit + bytes(600) + unit
    for first, expected in [(padded, False), (broken, True)]:
        assert nal_has_blank_run(b"\0\0\1" + first + b"\0\0\1" + unit, False) is expected
        assert nal_has_blank_run(len(first).to_bytes(4) + first + (3).to_bytes(4) + unit, True) is expected


@pytest.mark.parametrize("kind", KINDS)
def test_any_bytes_give_a_verdict(tmp_path, kind):
    whole, random = np.frombuffer(encoded(kind, streamed=False), np.uint8), np.random.default_rng(0)
    with av.open(io.BytesIO(whole.tobytes())) as container:
        format_name = container.format.name
    for length in np.geomspace(1, len(whole), 40).astype(int):
        data = whole[:length].copy()
        data[random.integers(length, size=4)] = random.choice([0, 1, 255], 4)
        data.tofile(tmp_path / "clip")
        damage = find_damage(tmp_path / "clip", format_name)
        assert damage is None or damage.position >= 0
