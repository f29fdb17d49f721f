from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

import aomtrack
from aomtrack.landmarks import nme
from aomtrack.sources import SourceError, base, open_source
from media import RATE, faces, number_of, numbered, write_video

KINDS = [
    ("h264.mp4", "libx264", "yuv420p"),
    ("h264.ts", "libx264", "yuv420p"),
    ("h264.avi", "libx264", "yuv420p"),
    ("raw.h264", "libx264", "yuv420p"),
    ("ten.mkv", "libx264", "yuv420p10le"),
    ("hevc.mov", "libx265", "yuv420p"),
    ("vp9.webm", "libvpx-vp9", "yuv420p"),
    ("av1.mkv", "libsvtav1", "yuv420p"),
    ("mjpeg.avi", "mjpeg", "yuvj420p"),
    ("mpeg4.avi", "mpeg4", "yuv420p"),
    ("grey.mkv", "ffv1", "gray"),
    ("sixteen.mkv", "ffv1", "gray16le"),
    ("alpha.mov", "png", "rgba"),
    ("palette.gif", "gif", "gray"),
]
UNEVEN = [
    index / RATE for index in (0, 1, 2, 7, 8, 20, 21, 22, 23, 30, 40, 41, 42, 43, 60, 61, 62, 70, 71, 72)
]


def read_all(path):
    with open_source(path) as source:
        return list(source)


def landmarks(path):
    return aomtrack.find_faces(read_all(path)[0].pixels)[0].points


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return landmarks(write_video(tmp_path_factory.mktemp("clean") / "clean.mp4", faces(2)))


@pytest.mark.parametrize(("name", "codec", "pix_fmt"), KINDS)
def test_every_kind_reads_in_order_and_seeks_exactly(tmp_path, name, codec, pix_fmt):
    with open_source(write_video(tmp_path / name, numbered(30), codec, pix_fmt)) as source:
        assert source.frame_count == 30
        frames = list(source)
        assert (
            [number_of(frame.image) for frame in frames] == [frame.index for frame in frames] == [*range(30)]
        )
        assert [frame.timestamp for frame in frames] == pytest.approx(np.arange(30) / RATE)
        for index in (29, 0, 17, 16, 15, 26, 8, 9):
            source.seek(index)
            frame = source.read()
            assert (frame.index, frame.timestamp) == (index, pytest.approx(index / RATE))
            np.testing.assert_array_equal(frame.pixels, frames[index].pixels)


@pytest.mark.parametrize(("name", "codec", "pix_fmt"), KINDS[4:])
def test_every_kind_gives_the_landmarks_of_a_clean_copy(tmp_path, clean, name, codec, pix_fmt):
    # With fewer frames, x265 sometimes gives them times that cannot be written.
    assert nme(landmarks(write_video(tmp_path / name, faces(5), codec, pix_fmt)), clean) < 1


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
@pytest.mark.parametrize("start", [0, 5])
def test_uneven_and_late_frames_keep_their_times(tmp_path, suffix, start):
    times = [start + time for time in UNEVEN]
    with open_source(write_video(tmp_path / f"uneven{suffix}", numbered(20), times=times)) as source:
        assert [frame.timestamp for frame in source] == pytest.approx(UNEVEN)
        for index in range(19, -1, -3):
            source.seek(index)
            frame = source.read()
            assert number_of(frame.image) == index
            assert frame.timestamp == pytest.approx(UNEVEN[index]) == source.timestamp_of(index)


@pytest.mark.parametrize("rotation", [90, 180, 270])
def test_a_rotation_tag_is_applied(tmp_path, clean, rotation):
    stored = [np.rot90(image, -rotation // 90) for image in faces(2)]
    path = write_video(tmp_path / "phone.mov", stored, rotation=rotation)
    assert cv2.absdiff(read_all(path)[0].image, faces(2)[0]).mean() < 4
    assert nme(landmarks(path), clean) < 1


def test_a_mirror_tag_is_applied(tmp_path):
    path = write_video(tmp_path / "selfie.mov", [image[:, ::-1] for image in faces(2)], hflip=True)
    assert cv2.absdiff(read_all(path)[0].image, faces(2)[0]).mean() < 4


def test_pixels_are_made_square(tmp_path, clean):
    squeezed = [cv2.resize(image, (240, 240), interpolation=cv2.INTER_AREA) for image in faces(2)]
    assert nme(landmarks(write_video(tmp_path / "dv.mp4", squeezed, aspect=Fraction(4, 3))), clean) < 1


def test_odd_sizes(tmp_path, clean):
    path = write_video(tmp_path / "odd.mkv", [image[:-1, :-3] for image in faces(2)], pix_fmt="yuv444p")
    assert read_all(path)[0].image.shape == (239, 317, 3)
    assert nme(landmarks(path), clean) < 1


def test_joined_recordings_keep_one_size_and_one_clock(tmp_path, clean):
    larger = [cv2.resize(faces(2)[0], (480, 360), interpolation=cv2.INTER_CUBIC)] * 10
    parts = write_video(tmp_path / "a.ts", faces(2)[:1] * 10), write_video(tmp_path / "b.ts", larger)
    (joined := tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    frames = read_all(joined)
    assert [frame.timestamp for frame in frames] == pytest.approx(np.arange(20) / RATE)
    assert nme(aomtrack.find_faces(frames[-1].pixels)[0].points, clean) < 1


def test_a_stream_that_was_joined_between_key_frames_is_not_damaged(tmp_path):
    whole = write_video(tmp_path / "whole.ts", numbered(30)).read_bytes()
    (late := tmp_path / "late.ts").write_bytes(whole[len(whole) // 188 // 6 * 188 :])
    frames = read_all(late)
    assert (frames[0].timestamp, number_of(frames[0].image), len(frames)) == (0, 8, 22)


@pytest.mark.parametrize(
    "name", ["a b.mp4", "100%d.mp4", "take:1.mp4", "日本語 ё.mp4", "LOUD.MP4", "0", "demo"]
)
def test_awkward_names(tmp_path, monkeypatch, name):
    write_video(tmp_path / "plain.mp4", numbered(3)).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert len(read_all(Path(name))) == 3


@pytest.mark.parametrize(("name", "codec", "pix_fmt"), [KINDS[index] for index in (0, 1, 2, 4, 6, 8)])
def test_a_truncated_video_gives_what_it_has_and_then_says_where_it_broke(tmp_path, name, codec, pix_fmt):
    path = write_video(tmp_path / name, numbered(40), codec, pix_fmt)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10 | 1])
    frames = []
    with open_source(path) as source, pytest.raises(SourceError, match=r"after frame \d+, at 0\.\d\d s"):
        frames.extend(source)
    assert [number_of(frame.image) for frame in frames[:14]] == [*range(14)]


def test_reading_goes_on_past_damage_and_reports_it_at_the_end(tmp_path):
    path = write_video(tmp_path / "scratched.mp4", numbered(40))
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 2000] = bytes(2000)
    path.write_bytes(data)
    frames = []
    with open_source(path) as source, pytest.raises(SourceError, match="is damaged after frame"):
        frames.extend(source)
    assert number_of(frames[-1].image) == 39


@pytest.mark.parametrize(
    ("name", "contents", "cause"),
    [
        ("absent.mp4", None, "No such file"),
        ("empty.mp4", b"", "is empty"),
        ("page.mp4", b"<html>not found</html>", "not a video"),
        ("notes.txt", b"line of text\n" * 200, "not a video"),
    ],
)
def test_what_is_no_video_is_named(tmp_path, name, contents, cause):
    if contents is not None:
        (tmp_path / name).write_bytes(contents)
    with pytest.raises(SourceError, match=cause):
        open_source(tmp_path / name)


@pytest.mark.parametrize(("name", "codec", "pix_fmt"), [KINDS[index] for index in (0, 1, 4, 8)])
def test_any_damage_ends_in_frames_or_one_line(tmp_path, name, codec, pix_fmt):
    path = write_video(tmp_path / name, numbered(10), codec, pix_fmt)
    whole, random = np.fromfile(path, np.uint8), np.random.default_rng(0)
    for length in np.geomspace(10, len(whole), 25).astype(int):
        data = whole[:length].copy()
        data[random.integers(length, size=3)] = 255
        data.tofile(path)
        try:
            assert read_all(path)
        except SourceError as error:
            assert name in str(error) and "\n" not in str(error)


def test_damage_to_the_first_frame_is_not_passed_over(tmp_path):
    path = write_video(tmp_path / "start.mp4", numbered(20))
    data = bytearray(path.read_bytes())
    first = data.index(b"mdat") + 4
    data[first : first + 900] = b"\xff" * 900
    path.write_bytes(data)
    with pytest.raises(SourceError, match="damaged"):
        read_all(path)


def test_tags_that_are_not_utf8_do_no_harm(tmp_path):
    path = write_video(tmp_path / "old.avi", numbered(3), "mpeg4")
    path.write_bytes(path.read_bytes().replace(b"Lavf", "Café".encode("latin-1")))
    assert len(read_all(path)) == 3


def test_sound_alone_is_named(tmp_path):
    with av.open(str(tmp_path / "voice.mkv"), "w") as container:
        track = container.add_stream("pcm_s16le", 8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 800), np.int16), "s16", "mono")
        frame.rate = 8000
        container.mux(track.encode(frame))
    with pytest.raises(SourceError, match="only sound"):
        open_source(tmp_path / "voice.mkv")


def test_a_frame_over_the_limit_is_refused_on_opening(tmp_path):
    path = write_video(tmp_path / "wide.mkv", [np.zeros((2, base.MAX_FRAME_SIDE + 2, 3), np.uint8)], "ffv1")
    with pytest.raises(SourceError, match="16386×2: the largest frame"):
        open_source(path)
