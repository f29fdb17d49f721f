"""Eyes and expressions on real clips whose right values are known, and on rendered ones."""

from pathlib import Path

import numpy as np
import pytest

import aomtrack
from aomtrack.blendshapes import INDICES, NAMES
from aomtrack.landmarks import as_complex
from aomtrack.sources import open_source
from aomtrack.sources.photo import read_image
from aomtrack.training.expressions import look_weights, of_eyes
from aomtrack.training.rendering import RestingFace
from scenes import PORTRAIT

HARD = Path(__file__).parents[2] / "shared" / "data" / "hard"
needs_data = pytest.mark.skipif(not HARD.exists(), reason="../shared/data is absent")


def tracked(name):
    tracker = aomtrack.Tracker()
    with open_source(HARD / name) as source:
        return [tracker.update(frame.image, frame.timestamp)[0] for frame in source]


def weights_of(faces):
    return dict(zip(NAMES, np.array([face.blendshapes.weights for face in faces]).T, strict=True))


@pytest.fixture(scope="module")
def read():
    person = RestingFace(PORTRAIT, as_complex(aomtrack.find_faces(PORTRAIT)[0].points))

    def read(look=(0, 0), turn=(0, 0, 0), **shapes):
        weights = look_weights(*look)
        for name, weight in shapes.items():
            weights[INDICES[name] if name in INDICES else of_eyes(name)] = weight
        made = person.render(weights, np.array(turn, float), np.random.default_rng(0), own_eyes=True)
        return aomtrack.find_faces(made.image)[0]

    return read


@pytest.mark.parametrize("name", ["mouthLeft", "mouthRight", "eyeWideLeft", "jawOpen"])
def test_a_rendered_shape_rises_from_rest(read, name):
    assert read(**{name: 0.9}).blendshapes[name] > read().blendshapes[name] + 0.25


def test_a_lowered_eye_is_open_and_has_a_gaze_but_a_winking_one_is_shut(read):
    glance = read(look=(0.2, 0.35))
    assert glance.eyes_closed == (False, False)
    assert glance.gaze.angles[1] > read().gaze.angles[1] + 0.1
    assert read(eyeBlinkRight=1).eyes_closed == (True, False)


@needs_data
def test_the_mouth_moves_sideways_and_a_smile_can_be_one_sided():
    shapes = weights_of(tracked("mouth_sideways.mp4"))
    for side, other, frames in (("Left", "Right", slice(12, 21)), ("Right", "Left", slice(44, 57))):
        assert shapes[f"mouth{side}"][frames].max() > 0.3 and shapes[f"mouth{other}"][frames].max() < 0.1
        assert (shapes[f"mouthSmile{other}"][frames] < 0.6 * shapes[f"mouthSmile{side}"][frames]).all()
    assert max(shapes["mouthLeft"][0], shapes["mouthRight"][0]) < 0.1


@needs_data
def test_a_stare_is_wide():
    shapes = weights_of(tracked("eyes_wide.mp4"))
    wide = (shapes["eyeWideLeft"] + shapes["eyeWideRight"]) / 2
    assert wide[11:15].min() > 0.3 and wide[:9].max() < 0.1


@needs_data
def test_eyes_behind_sunglasses_are_not_read():
    (face,) = aomtrack.find_faces(read_image(HARD / "sunglasses.png"))
    assert np.isnan([*face.pupils.ravel(), *face.gaze.angles, face.blendshapes["eyeBlinkLeft"]]).all()
    assert face.eyes_closed == (False, False) and np.isfinite(face.blendshapes["jawOpen"])


@needs_data
def test_a_mouth_behind_fingers_is_not_read():
    jaw = weights_of(tracked("fingers_over_mouth.mp4"))["jawOpen"]
    assert np.isnan(jaw[23:38]).all() and np.isfinite(jaw[0])


@needs_data
def test_eyes_that_are_shut_from_the_start_are_flagged():
    assert {face.eyes_closed for face in tracked("starts_shut.mp4")} == {(True, True)}


@needs_data
@pytest.mark.parametrize(
    "name",
    [
        "glasses_open_eyes.png",
        pytest.param("narrow_eyes.png", marks=pytest.mark.xfail(reason="a known fault: called shut")),
    ],
)
def test_narrow_eyes_have_a_gaze(name):
    (face,) = aomtrack.find_faces(read_image(HARD / name))
    assert face.eyes_closed == (False, False) and np.isfinite(face.gaze.angles).all()


@needs_data
@pytest.mark.xfail(reason="a known fault: eyes that look far down are often called shut")
def test_a_glance_down_is_no_blink():
    assert np.mean([any(face.eyes_closed) for face in tracked("glance_down.mp4")]) < 0.03


@needs_data
@pytest.mark.xfail(reason="a known fault: a nod reads as lowered brows")
def test_a_nod_is_no_frown():
    shapes = weights_of(tracked("nod_brows.mp4"))
    assert max(np.ptp(shapes["browDownLeft"]), np.ptp(shapes["browDownRight"])) < 0.25
