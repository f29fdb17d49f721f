from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from aomtrack.sources import open_source
from media import RATE, number_of, numbered, write_video

SWATCHES = np.array(
    [[[120, 150, 200], [60, 85, 130], [128, 128, 128], [190, 110, 40], [40, 160, 60]]], np.uint8
)
PICTURE = SWATCHES.repeat(16, axis=0).repeat(16, axis=1)


def first_frame(path):
    with open_source(path) as source:
        return source.read()


def swatches_of(image):
    return image[8:9, 8::16].astype(int)


def write_planes(path, planes, bits=8, **tags):
    """`planes` are luma from 0 to 1, and two colour differences about 0. They are stored in video range."""
    levels = np.stack(planes) * np.reshape([219, 224, 224], (3, 1, 1)) + np.reshape([16, 128, 128], (3, 1, 1))
    levels = np.rint(levels * 2 ** (bits - 8)).astype(np.uint8 if bits == 8 else np.uint16)
    pix_fmt = "yuv444p" if bits == 8 else f"yuv444p{bits}le"
    frame = av.VideoFrame(PICTURE.shape[1], PICTURE.shape[0], pix_fmt)
    for plane, values in zip(frame.planes, levels, strict=True):
        rows = np.frombuffer(plane, levels.dtype).reshape(frame.height, -1)
        rows[:, : frame.width] = values
    with av.open(str(path), "w") as container:
        stream = container.add_stream("ffv1", RATE, width=frame.width, height=frame.height, pix_fmt=pix_fmt)
        for name, value in {"color_range": 1, **tags}.items():
            setattr(stream.codec_context, name, value)
        container.mux(stream.encode(frame) + stream.encode())
    return path


@pytest.mark.parametrize("bits", [8, 10])
def test_ycgco_gives_its_true_colours(tmp_path, bits):
    blue, green, red = np.moveaxis(PICTURE / 255, 2, 0)
    planes = green / 2 + (red + blue) / 4, green / 2 - (red + blue) / 4, (red - blue) / 2
    frame = first_frame(write_planes(tmp_path / "a.mkv", planes, bits, colorspace=8))
    assert abs(swatches_of(frame.image) - SWATCHES).max() <= 3


@pytest.mark.parametrize("matrix", range(1, 18))
def test_grey_stays_grey_under_every_matrix(tmp_path, matrix):
    flat = np.zeros(PICTURE.shape[:2])
    frame = first_frame(write_planes(tmp_path / "a.mkv", (flat + 0.4, flat, flat), 10, colorspace=matrix))
    assert abs(frame.image.astype(int) - 102).max() <= 2 and abs(frame.pixels.astype(int) - 102).max() <= 2


def hlg(light):
    scene = (light / 1000) ** (1 / 1.2)
    upper = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)


def pq(light):
    power = (light / 10_000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


@pytest.mark.parametrize(("transfer", "encode"), [(18, hlg), (16, pq)])
def test_hdr_gives_the_colours_that_it_was_made_from(tmp_path, transfer, encode):
    to_bt2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
    red, green, blue = np.moveaxis(encode(203 * (PICTURE[..., ::-1] / 255) ** 2.4 @ to_bt2020.T), 2, 0)
    luma = 0.2627 * red + 0.678 * green + 0.0593 * blue
    planes = luma, (blue - luma) / 1.8814, (red - luma) / 1.4746
    path = write_planes(tmp_path / "a.mkv", planes, 10, colorspace=9, color_primaries=9, color_trc=transfer)
    frame = first_frame(path)
    assert abs(swatches_of(frame.image) - SWATCHES)[:, :3].max() <= 3  # Skin and grey.
    assert abs(swatches_of(frame.image) - SWATCHES).max() <= 25
    assert abs(int(frame.pixels[8, 40]) - 128) <= 3


def disc(width):
    """A disc of radius 20 on a picture 72 high, squeezed into 96 columns."""
    image = cv2.circle(np.zeros((72, width, 3), np.uint8), (width // 2, 36), 20, (255, 255, 255), cv2.FILLED)
    return cv2.resize(image, (96, 72), interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("codec", ["libx264", "mpeg2video"])
@pytest.mark.parametrize("widths", [(96, 128, 96), (128, 96, 128)])
def test_a_change_of_aspect_keeps_every_frames_proportions(tmp_path, widths, codec, threads):
    parts = [
        write_video(tmp_path / "part.ts", [disc(width)] * 6, codec, aspect=Fraction(width, 96)).read_bytes()
        for width in widths
    ]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    with open_source(tmp_path / "joined.ts", threads=threads) as source:
        frames = list(source)
        source.seek(7)
        frames.append(source.read())
    assert len(frames) >= 17  # Before version 8, FFmpeg drops a frame of MPEG-2 at each change.
    for frame in frames:
        for image in (frame.pixels, frame.image[..., 1]):
            _, _, width, height = cv2.boundingRect((image > 128).astype(np.uint8))
            assert image.shape == (72, widths[0]) and abs(width - height) <= 1


@pytest.mark.parametrize(("default", "expected"), [(None, 0), (0, 0), (1, 1)])
def test_the_default_track_is_read(tmp_path, default, expected):
    with av.open(str(tmp_path / "two.mkv"), "w") as container:
        streams = [container.add_stream("ffv1", RATE, width=96, height=64) for _ in range(2)]
        if default is not None:
            streams[default].disposition = av.stream.Disposition.default.value
        for stream, image in zip(streams, numbered(2), strict=True):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")) + stream.encode())
    assert number_of(first_frame(tmp_path / "two.mkv").image) == expected


def test_a_tape_that_turns_widescreen_starts_at_its_own_aspect(tmp_path):
    white = [np.full((576, 720, 3), 255, np.uint8)] * 5
    parts = [
        write_video(tmp_path / "part.dv", white, "dvvideo", aspect=aspect).read_bytes()
        for aspect in (Fraction(16, 15), Fraction(64, 45))
    ]
    (tmp_path / "tape.dv").write_bytes(b"".join(parts))
    with open_source(tmp_path / "tape.dv", threads=2) as source:
        boxes = [cv2.boundingRect(frame.pixels.copy()) for frame in source]
    assert boxes == [(0, 0, 768, 576)] * 5 + [(0, 72, 768, 432)] * 5


@pytest.mark.parametrize("suffix", [".mkv", ".avi"])
def test_interlaced_video_loses_its_combs_and_keeps_its_frames(tmp_path, suffix):
    with av.open(str(path := tmp_path / f"fields{suffix}"), "w") as container:
        options = {"flags": "+ildct", "crf": "5", "g": "4"}
        stream = container.add_stream("libx264", 25, width=192, height=64, options=options)
        for index in range(10):
            image = np.zeros((64, 192, 3), np.uint8)
            image[::2, 16 * index : 16 * index + 16] = image[1::2, 16 * index + 8 : 16 * index + 24] = 200
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode())
    with open_source(path) as source:
        frames = list(source)
        source.seek(6)
        assert np.array_equal(source.read().pixels, frames[6].pixels)
    assert [frame.timestamp for frame in frames] == pytest.approx(np.arange(10) / 25)
    assert max(abs(np.diff(frame.pixels.astype(int), axis=0)).mean() for frame in frames[1:-1]) < 2
