"""Files with several pictures, tiles or high dynamic range, and stepping through folders."""

import queue
import threading

import numpy as np
import PIL.Image
import pillow_heif
import pytest

from aomtrack.pipeline import Pipeline
from aomtrack.sources import SourceError, open_source
from aomtrack.sources.photo import read_image
from media import faces, number_of, numbered

QUICK_HEIF = {"quality": 80, "enc_params": {"preset": "ultrafast"}}


def save_all(path, count, **options):
    first, *rest = map(PIL.Image.fromarray, numbered(count))
    first.save(path, save_all=True, append_images=rest, **options)
    return path


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.webp", {"lossless": True}), ("a.png", {}), ("a.avif", {"quality": 100, "speed": 10})],
)
def test_an_animation_is_a_video_with_its_own_times(tmp_path, name, options):
    with open_source(save_all(tmp_path / name, 4, duration=[40, 80, 200, 40], **options)) as source:
        assert not source.stills and source.frame_count == 4
        frames = list(source)
        assert [number_of(frame.image) for frame in frames] == [0, 1, 2, 3]
        assert [frame.timestamp for frame in frames] == pytest.approx([0, 0.04, 0.12, 0.32])
        for index in (1, 3, 0):
            source.seek(index)
            np.testing.assert_array_equal(source.read().image, frames[index].image)


@pytest.mark.parametrize("name", ["a.webp", "a.png", "a.avif", "a.tif"])
def test_a_cut_file_of_several_pictures_is_reported(tmp_path, name):
    path = save_all(tmp_path / name, 6, duration=40, speed=10)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 7 // 10])
    with pytest.raises(SourceError, match=r"damaged|cut short"), open_source(path) as source:
        list(source)


@pytest.mark.parametrize(("name", "options"), [("a.tif", {}), ("a.heic", QUICK_HEIF)])
def test_each_page_is_a_photo(tmp_path, name, options):
    path = save_all(tmp_path / name, 3, **options)
    save_all(tmp_path / "b.png", 1)
    with open_source(path) as source:
        assert source.stills and [number_of(frame.image) for frame in source] == [0, 1, 2]
    with open_source(tmp_path) as source:
        assert [frame.page for frame in source] == [0, 1, 2, None]


def test_a_tiled_heic_is_put_together_and_turned(tmp_path):
    upright, exif = faces(1)[0], PIL.Image.Exif()
    exif[0x0112] = 6
    stored = PIL.Image.fromarray(np.rot90(upright[..., ::-1]).copy())
    stored.save(tmp_path / "IMG_1.HEIC", exif=exif.tobytes(), tile_size=128, **QUICK_HEIF)
    if b"grid" not in (tmp_path / "IMG_1.HEIC").read_bytes():
        pytest.skip("this version of pillow-heif cannot write tiles")
    assert abs(read_image(tmp_path / "IMG_1.HEIC").astype(int) - upright).mean() < 4


def test_an_hdr_photo_is_tone_mapped(tmp_path):
    level = 106  # In PQ, the 39 cd/m² that 128 stands for.
    photo = pillow_heif.from_bytes("RGB", (64, 64), bytes([level]) * 64 * 64 * 3)
    photo.save(tmp_path / "a.hif", transfer_characteristics=16, color_primaries=9, **QUICK_HEIF)
    assert abs(read_image(tmp_path / "a.hif").astype(int) - 128).max() <= 3


def test_stepping_goes_past_damaged_photos_in_both_directions(tmp_path):
    for index, image in enumerate(numbered(7)):
        PIL.Image.fromarray(image).save(tmp_path / f"{index}.png")
    for index in (0, 2, 3, 6):
        (tmp_path / f"{index}.png").write_bytes((tmp_path / f"{index}.png").read_bytes()[:200])
    events = queue.SimpleQueue()
    pipeline = Pipeline(
        open_source(tmp_path),
        None,
        interactive=True,
        on_result=lambda result: events.put(result.frame.index),
        on_status=lambda status: status.message and events.put(status.message.count(".png")),
    )
    pipeline.set_paused(True)
    (thread := threading.Thread(target=pipeline.run)).start()
    try:
        seen = [pipeline.step(by) or events.get(timeout=10) for by in (1, 1, -1, -1, 1, 1, 1, -1)]
    finally:
        pipeline.stop()
        thread.join()
    assert seen[:6] == [1, 4, 1, 1, 4, 5]
    assert seen[6:] == [4, 4]  # All four are named at the end, and a step back from there works.


@pytest.mark.parametrize("zeroed", [slice(4096, 4608), slice(4096, None)])
def test_a_jpeg_with_a_zeroed_sector_is_refused(tmp_path, capfd, zeroed):
    PIL.Image.fromarray(faces(1)[0]).save(path := tmp_path / "a.jpg")
    data = np.fromfile(path, np.uint8)
    data[zeroed] = 0
    data.tofile(path)
    with pytest.raises(SourceError, match="damaged"):
        read_image(path)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("options", [{}, {"tile_size": 128}])
def test_a_heic_with_a_zeroed_sector_is_refused_but_its_metadata_may_hold_zeros(tmp_path, options):
    exif = PIL.Image.Exif()
    exif[0x927C] = bytes(999)
    PIL.Image.fromarray(faces(1)[0]).save(path := tmp_path / "a.heic", exif=exif, **options, **QUICK_HEIF)
    assert bytes(999) in path.read_bytes() and read_image(path).shape == faces(1)[0].shape
    data = np.fromfile(path, np.uint8)
    data[4096:4608] = 0
    data.tofile(path)
    with pytest.raises(SourceError, match="damaged"):
        read_image(path)


@pytest.mark.parametrize("options", [{}, {"optimize": True}, {"progressive": True}])
def test_a_jpeg_may_hold_zeros_of_its_own(tmp_path, options):
    PIL.Image.new("RGB", (800, 800)).save(path := tmp_path / "a.jpg", comment=bytes(999), **options)
    path.write_bytes(path.read_bytes()[:-2] + bytes(999) + b"\xff\xd9" + bytes(999) + b"trailer")
    assert read_image(path).shape == (800, 800, 3)
