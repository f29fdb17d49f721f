import os
import wave

import av
import numpy as np
import PIL.Image
import pytest

from aomtrack.sources import SourceError, open_source
from aomtrack.sources.folders import walk
from aomtrack.sources.media import Kind, find_media, kind_of
from media import numbered, write_video

needs_links = pytest.mark.skipif(os.name == "nt", reason="needs symbolic links and pipes")


def photo(path, format="JPEG"):
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(next(numbered(1))).save(path, format)
    return path


@pytest.mark.parametrize(
    ("name", "written_as", "codec", "pix_fmt"),
    [
        ("MOV001.MOD", "a.vob", "mpeg2video", "yuv420p"),
        ("MOV001.TOD", "a.m2ts", "mpeg2video", "yuv420p"),
        ("tape.dv", "a.dv", "dvvideo", "yuv420p"),
        ("a.m2v", "a.m2v", "mpeg2video", "yuv420p"),
        ("a.h264", "a.h264", "libx264", "yuv420p"),
        ("a.mjpeg", "a.mjpeg", "mjpeg", "yuvj420p"),
        ("a.y4m", "a.y4m", "rawvideo", "yuv420p"),
        ("a.gif", "a.gif", "gif", "gray"),
        ("a.jpg", "a.mp4", "libx264", "yuv420p"),
    ],
)
def test_a_video_is_known_by_its_contents(tmp_path, name, written_as, codec, pix_fmt):
    path = write_video(
        tmp_path / written_as, numbered(4, (720, 576) if "dv" in codec else (96, 64)), codec, pix_fmt
    )
    for each in (name, "no suffix", "clip.dat"):
        path = path.rename(tmp_path / each)
        assert kind_of(path) is Kind.VIDEO
        with open_source(path) as source:
            assert len(list(source)) == 4


@pytest.mark.parametrize("format", ["JPEG", "PNG", "HEIF", "AVIF", "GIF", "TGA", "PPM"])
@pytest.mark.parametrize("name", ["IMG_1", "a.mp4"])
def test_a_photo_is_known_by_its_contents(tmp_path, name, format):
    assert kind_of(photo(tmp_path / name, format)) is Kind.PHOTO
    assert [frame.path for frame in open_source(tmp_path / name)] == [tmp_path / name]


def test_text_sound_and_data_are_neither(tmp_path):
    photo(tmp_path / "preview.NEF", "TIFF")
    for name, text in {
        "notes.txt": "a line of text\n" * 300,
        "table.csv": "BMI,age\n" + "21.5,40\n" * 300,
        "list.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\na.ts\n",
        "code.ts": "export const a = 1;\n",
        "drawing.svg": "<svg xmlns='http://www.w3.org/2000/svg'/>",
        "empty.log": "",
    }.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "wide.txt").write_text("a line of text\n" * 300, "utf-16")
    (tmp_path / "noise.bin").write_bytes(np.random.default_rng(0).bytes(16_000))
    np.savez(tmp_path / "result.npz", points=np.zeros((50, 68, 2)))
    with wave.open(str(tmp_path / "voice.wav"), "w") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    with av.open(str(tmp_path / "voice.wav")) as sound, av.open(str(tmp_path / "voice.mp4"), "w") as copy:
        track = copy.add_stream("aac", 8000, layout="mono")
        copy.mux([packet for frame in (*sound.decode(audio=0), None) for packet in track.encode(frame)])
    media = find_media(tmp_path)
    assert media.photos == media.videos == []
    assert {each.path for each in media.skipped} == set(tmp_path.iterdir())


@pytest.mark.parametrize("contents", [b"", bytes(5000), b"<html>Not found</html>", b"\xff\xd8\xff\xe0\0"])
@pytest.mark.parametrize(("name", "kind"), [("a.MP4", Kind.VIDEO), ("a.jpg", Kind.PHOTO)])
def test_a_damaged_file_is_a_failure_and_is_not_skipped(tmp_path, name, kind, contents):
    (path := tmp_path / name).write_bytes(contents)
    assert kind_of(path) is kind
    with pytest.raises(SourceError, match=name):
        list(open_source(path))


@needs_links
def test_links_are_followed_once_and_loops_are_named(tmp_path):
    root = tmp_path / "root"
    for path in (root / "z/10.jpg", root / "z/2.jpg", tmp_path / "elsewhere/b.jpg", tmp_path / "outside.jpg"):
        photo(path)
    links = {"a": "z", "linked": "../elsewhere", "linked/back": "../root", "up": "..", "z/self": "."}
    for name, target in links.items():
        (root / name).symlink_to(target)
    listing = walk(root)
    assert listing.files == [root / "linked/b.jpg", root / "z/2.jpg", root / "z/10.jpg"]
    assert [each.path for each in listing.skipped] == [root / name for name in links if name != "linked"]


@needs_links
def test_broken_links_and_pipes_do_not_stop_the_search(tmp_path):
    (tmp_path / "gone.mp4").symlink_to("nowhere")
    (tmp_path / "loop").symlink_to("loop")
    os.mkfifo(tmp_path / "pipe")
    media = find_media(tmp_path)
    assert media.videos == [tmp_path / "gone.mp4"]
    assert [each.path.name for each in media.skipped] == ["loop", "pipe"]


def test_a_folder_that_cannot_be_read_is_a_fault(tmp_path):
    assert walk(tmp_path / "gone").faults[0].startswith(f"cannot read {tmp_path / 'gone'}: ")


def test_a_folder_of_photos_says_what_it_skipped(tmp_path):
    for name in ("a.jpg", ".b.jpg", "more/c.jpg", "._a.jpg"):
        photo(tmp_path / name)
    write_video(tmp_path / "clip.mp4", numbered(2))
    (tmp_path / "notes.txt").write_text("notes")
    source = open_source(tmp_path)
    assert source.photos == (tmp_path / "a.jpg",)
    assert {each.path.name: each.reason for each in source.skipped} == {
        ".b.jpg": "hidden",
        "clip.mp4": "a video",
        "more": "a sub-folder",
        "notes.txt": "not a photo or a video",
    }
