import cv2
import numpy as np
import pytest

import aomtrack
from aomtrack import landmarks
from aomtrack.blendshapes import INDICES, NAMES
from aomtrack.landmarks import as_complex, as_points
from aomtrack.sources.demo import DemoSource
from aomtrack.training.expressions import look_of, look_weights, of_eyes, random_expression, random_turn
from aomtrack.training.rendering import RestingFace


@pytest.fixture(scope="module")
def face():
    image = DemoSource().render(0)
    return RestingFace(image, as_complex(aomtrack.find_faces(image)[0].points))


def render(face, look=(0, 0), turn=(0, 0, 0), own_eyes=False, **shapes):
    weights = look_weights(*look)
    for name, weight in shapes.items():
        weights[INDICES[name] if name in INDICES else of_eyes(name)] = weight
    return face.render(weights, np.array(turn, float), np.random.default_rng(0), own_eyes=own_eyes)


def grey_at(rendering, point):
    grey = cv2.cvtColor(rendering.image, cv2.COLOR_BGR2GRAY)
    return float(cv2.getRectSubPix(grey, (1, 1), (point.real, point.imag))[0, 0])


def test_at_rest_it_is_the_photo_with_its_own_points(face):
    rest = render(face, own_eyes=True)
    zoom = rest.shape.std() / face.shape.std()
    shifts = rest.shape - zoom * face.shape
    assert shifts.std() < 0.01
    matrix = np.array([[zoom, 0, shifts[0].real], [0, zoom, shifts[0].imag]])
    assert abs(cv2.warpAffine(face.image, matrix, rest.image.shape[:2]).astype(int) - rest.image).mean() < 3
    assert np.isnan(rest.pupils).all()


def test_a_wink_shuts_one_eye_and_a_stare_shows_white_above_the_iris(face):
    wink, stare = render(face, eyeBlinkRight=1), render(face, eyeWide=1)
    assert wink.openings == pytest.approx([0, 1], abs=0.01)
    assert abs(wink.shape[37] - wink.shape[41]) < 0.2 * abs(wink.shape[44] - wink.shape[46])
    above = stare.shape[[37, 38]].mean() - stare.pupils[0]
    assert abs(above) > 1.4 * abs(render(face).shape[[37, 38]].mean() - render(face).pupils[0])
    assert grey_at(stare, (stare.pupils[0] + 2 * stare.shape[39]) / 3) > 1.5 * grey_at(stare, stare.pupils[0])


def test_gaze_and_pupils_follow_the_look_and_the_turn(face):
    ahead, aside, turned = render(face), render(face, look=(0.4, 0)), render(face, turn=(0.3, 0.3, 0))
    assert (aside.gaze - ahead.gaze).real == pytest.approx(np.sin(0.4), abs=0.05)
    assert ((aside.pupils - ahead.pupils).real > 2).all()
    assert turned.gaze - ahead.gaze == pytest.approx(-0.29 + 0.29j, abs=0.06)
    assert turned.yaw - ahead.yaw == pytest.approx(0.3, abs=0.05)
    assert look_of(look_weights(-0.3, 0.5))[1] == pytest.approx(np.sin(0.5))


def test_the_tracker_finds_random_expressions_where_their_labels_are(face):
    random, errors = np.random.default_rng(0), []
    for _ in range(12):
        weights = random_expression(random)
        assert weights.shape == (len(NAMES),) and 0 <= weights.min() <= weights.max() <= 1
        made = face.render(weights, random_turn(random), random)
        errors.append(landmarks.nme(aomtrack.find_faces(made.image)[0].points, as_points(made.shape)))
    assert np.median(errors) < 5


def test_an_open_mouth_is_not_at_rest(face):
    gaping = render(face, jawOpen=0.5)
    assert not RestingFace(gaping.image, gaping.shape).is_resting()
