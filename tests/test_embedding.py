"""What a program that embeds the library may give it, and what it is spared."""

import subprocess
import sys

import numpy as np
import PIL.ExifTags
import PIL.Image
import pytest

import aomtrack
from aomtrack.detection.proposals import Region
from aomtrack.fitting.mirror import Mirror
from aomtrack.landmarks import nme
from scenes import POINTS, PORTRAIT

RGB = PIL.Image.fromarray(PORTRAIT[..., ::-1].copy())
ON_A_SERVER = """
import sys
sys.modules.update(cv2=None, PyQt6=None)  # Importing one now fails, as with no libGL.
import numpy as np
import aomtrack

image, tracker = np.load(sys.argv[1]), aomtrack.Tracker()
for index in range(5):
    (face,) = tracker.update(np.roll(image, index, axis=1))
(still,) = aomtrack.find_faces(image)
print(len(face.to_dict()["blendshapes"]), face.mesh.vertices.shape[1], len(still.points))
"""
WITH_WARNINGS = """
import sys, PIL.Image
{importing}
from aomtrack.sources import open_source

open_source(sys.argv[1]).read()
PIL.Image.MAX_IMAGE_PIXELS = 640 * 480 - 1
PIL.Image.open(sys.argv[1]).close()
"""


def type_name(value):
    return type(value).__name__


def python(script, *arguments):
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def face():
    return aomtrack.find_faces(PORTRAIT)[0]


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    RGB.save(path := tmp_path_factory.mktemp("photo") / "a.png", compress_level=1)
    return path


def test_tracking_needs_neither_opencv_nor_qt(tmp_path):
    np.save(tmp_path / "a.npy", PORTRAIT)
    assert python(ON_A_SERVER, tmp_path / "a.npy").stdout.split() == ["52", "3", "68"]


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_a_mirror_is_a_flipped_copy(channels):
    frame = np.random.default_rng(0).integers(256, size=(20, 30, channels), dtype=np.uint8)
    image = Mirror(frame, Region(15 + 10j, 50)).image
    assert image.flags.c_contiguous and np.array_equal(image, frame[:, ::-1])


@pytest.mark.parametrize(("importing", "warned"), [("", True), ("import aomtrack_cli", False)])
def test_only_the_command_silences_pillow(photo, importing, warned):
    said = python(WITH_WARNINGS.format(importing=importing), photo).stderr
    assert ("DecompressionBombWarning" in said) == warned


def test_a_path_and_a_pil_image_give_what_the_array_gives(photo, face):
    for image in (photo, str(photo), RGB, RGB.convert("RGBA")):
        assert np.array_equal(aomtrack.find_faces(image)[0].points, face.points)
        assert np.array_equal(aomtrack.draw(image, face), aomtrack.draw(PORTRAIT, [face]))
        assert np.array_equal(aomtrack.fit(image, POINTS).points, aomtrack.fit(PORTRAIT, POINTS).points)
    assert nme(aomtrack.fit_ensemble([photo, RGB]).points, face.points).max() < 2


@pytest.mark.parametrize("mode", ["L", "P", "CMYK", "F"])
def test_a_pil_image_may_have_any_mode(face, mode):
    assert nme(aomtrack.find_faces(RGB.convert(mode))[0].points, face.points) < 2


def test_a_file_is_turned_upright_and_a_pil_image_is_not(tmp_path, face):
    exif = PIL.Image.Exif()
    exif[PIL.ExifTags.Base.Orientation] = 3
    RGB.rotate(180).save(path := tmp_path / "a.jpg", exif=exif, quality=95)
    assert nme(aomtrack.find_faces(path)[0].points, face.points) < 2
    with PIL.Image.open(path) as stored:
        assert nme(aomtrack.find_faces(stored)[0].points, np.subtract(RGB.size, 1) - face.points) < 2


def test_an_image_that_cannot_be_read_is_named(photo):
    with PIL.Image.open(photo) as closed:
        pass
    for image, words in (("absent.jpg", "absent.jpg"), (__file__, "not an image"), (closed, "closed")):
        with pytest.raises(aomtrack.AomtrackError, match=words):
            aomtrack.find_faces(image)


@pytest.mark.parametrize(
    "wrong", [None, 3, b"a.jpg", [[0, 1]], {"a": 1}, PIL.Image.new("RGB", (0, 0))], ids=type_name
)
def test_a_wrong_type_of_image_is_our_error(face, wrong):
    for call in (
        lambda: aomtrack.find_faces(wrong),
        lambda: aomtrack.draw(wrong, face),
        lambda: aomtrack.fit(wrong, POINTS),
        lambda: aomtrack.fit_ensemble(wrong),
        lambda: aomtrack.Tracker().update(wrong),
    ):
        with pytest.raises(aomtrack.AomtrackError):
            call()


@pytest.mark.parametrize("wrong", [None, 3, "face", POINTS, [None]], ids=type_name)
def test_only_faces_are_drawn(wrong):
    with pytest.raises(aomtrack.AomtrackError, match="Only a Face"):
        aomtrack.draw(PORTRAIT, wrong)


def test_a_face_is_no_start_for_a_fit(face):
    with pytest.raises(aomtrack.AomtrackError, match=r"face\.points"):
        aomtrack.fit(PORTRAIT, face)


@pytest.mark.parametrize("name", ["boxes", "max_faces", "fitter", "model", "detector", "min_face", "fov"])
@pytest.mark.parametrize("wrong", ["12", [3], object()], ids=type_name)
def test_a_wrong_type_of_setting_is_our_error(name, wrong):
    with pytest.raises(aomtrack.AomtrackError):
        aomtrack.find_faces(PORTRAIT, **{name: wrong})


@pytest.mark.parametrize("setting", [{"starts": 3}, {"form": ["paper"]}], ids=str)
def test_a_wrong_type_of_ensemble_setting_is_our_error(setting):
    with pytest.raises(aomtrack.AomtrackError):
        aomtrack.fit_ensemble([PORTRAIT, PORTRAIT], **setting)
