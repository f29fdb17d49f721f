import struct
import zlib

import cv2
import numpy as np
import PIL.Image
import pytest

from aomtrack.sources import SourceError, open_source
from aomtrack.sources.photo import image_size, read_image
from media import faces, number_of, numbered

STORED_FOR_ORIENTATION = {
    2: np.fliplr,
    3: lambda image: np.rot90(image, 2),
    4: np.flipud,
    5: lambda image: image.swapaxes(0, 1),
    6: np.rot90,
    7: lambda image: np.rot90(image, 2).swapaxes(0, 1),
    8: lambda image: np.rot90(image, -1),
}
QUICK = {
    ".jpg": {"quality": 95},
    ".webp": {"quality": 95, "method": 0},
    ".avif": {"quality": 95, "speed": 10},
    ".heic": {"quality": 80, "enc_params": {"preset": "ultrafast"}},
}


def save(path, image):
    path.write_bytes(cv2.imencode(path.suffix.lower(), image)[1].tobytes())
    return path


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".avif", ".heic"])
@pytest.mark.parametrize("orientation", STORED_FOR_ORIENTATION)
def test_exif_orientation_is_applied(tmp_path, suffix, orientation):
    upright = faces(1)[0][60:124, 100:196]
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    stored = PIL.Image.fromarray(STORED_FOR_ORIENTATION[orientation](upright[..., ::-1]).copy())
    stored.save(tmp_path / f"photo{suffix}", exif=exif.tobytes(), **QUICK.get(suffix, {}))
    assert image_size(tmp_path / f"photo{suffix}") == (96, 64)
    assert cv2.absdiff(read_image(tmp_path / f"photo{suffix}"), upright).mean() < 4


@pytest.mark.parametrize("name", ["a b 50%d: 写真.PNG", "scan.tiff"])
def test_sixteen_bits_alpha_and_grey(tmp_path, name):
    image = faces(1)[0]
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    for stored, expected in [
        (image.astype(np.uint16) * 257, image),
        (cv2.cvtColor(image, cv2.COLOR_BGR2BGRA), image),
        (grey.astype(np.uint16) * 257, np.dstack([grey] * 3)),
    ]:
        np.testing.assert_array_equal(read_image(save(tmp_path / name, stored)), expected)


def test_a_folder_is_read_in_natural_order(tmp_path):
    for index, image in enumerate(numbered(12)):
        save(tmp_path / f"{'Ff'[index % 2]}rame{index}.{('png', 'PNG')[index % 2]}", image)
    (tmp_path / "._frame1.png").write_bytes(b"what macOS leaves on a memory stick")
    source = open_source(tmp_path, frame_rate=10)
    assert not source.stills and open_source(tmp_path).stills
    assert [(number_of(frame.image), frame.timestamp) for frame in source] == [(n, n / 10) for n in range(12)]


def test_bad_images_in_a_folder_are_named_after_the_rest_are_read(tmp_path):
    for index, image in enumerate(numbered(3)):
        save(tmp_path / f"{index}.png", image)
    (tmp_path / "1.png").write_bytes(b"")
    frames = []
    with pytest.raises(SourceError, match=r"1\.png is empty"):
        frames.extend(open_source(tmp_path))
    assert [frame.index for frame in frames] == [0, 2]


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".bmp", ".webp"])
def test_half_an_image_is_refused_with_no_other_noise(tmp_path, capfd, suffix):
    path = save(tmp_path / f"half{suffix}", faces(1)[0])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(SourceError, match="damaged"):
        read_image(path)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("side", [9000, 60000])
def test_a_huge_image_is_refused_from_its_header(tmp_path, side):
    path = save(tmp_path / "huge.png", faces(1)[0])
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">2I", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    with pytest.raises(SourceError, match="67 megapixels"):
        read_image(path)


def test_an_empty_folder_is_named(tmp_path):
    with pytest.raises(SourceError, match="holds no images"):
        open_source(tmp_path)
