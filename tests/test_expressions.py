import numpy as np
import pytest

from aomtrack import find_faces
from aomtrack.analysis.blinks import Blink, BlinkDetector
from aomtrack.analysis.expression import measure_expression
from aomtrack.face import Expression
from drawn_head import CAMERA, HEAD, view

NEUTRAL = Expression(left_eye=8, right_eye=8, mouth_opening=0, mouth_width=54, left_brow=22, right_brow=22)


@pytest.mark.parametrize(
    ("degrees", "position"),
    [((0, 0, 0), (0, 0, 500)), ((25, -30, 40), (150, -80, 350)), ((-20, 35, -90), (-500, 0, 2000))],
)
@pytest.mark.parametrize(
    ("moved", "by", "change"),
    [
        ([37, 38], (0, 8), {"left_eye": 0}),
        ([43, 44], (0, 10), {"right_eye": 0}),
        ([65, 66, 67], (0, 20), {"mouth_opening": 20}),
        ([54], (6, 0), {"mouth_width": 60}),
        (range(17, 22), (0, -5), {"left_brow": 27}),
        (range(22, 27), (0, 3), {"right_brow": 19}),
    ],
)
def test_each_movement_changes_its_own_measure_in_any_pose(degrees, position, moved, by, change):
    face = HEAD.points.copy()
    face[moved, :2] += by
    measured = measure_expression(view(degrees, position, face), HEAD, CAMERA)
    assert measured == pytest.approx(NEUTRAL._replace(**change), abs=0.01)


def blinks(left, right=None, rate=10):
    detector = BlinkDetector()
    return [
        blink
        for frame, eyes in enumerate(zip(left, left if right is None else right, strict=True))
        for blink in detector.update(NEUTRAL._replace(left_eye=eyes[0], right_eye=eyes[1]), frame / rate)
    ]


def test_a_blink_is_one_event_for_each_eye():
    assert blinks([9, 9, 3, 1, 3, 9, 9]) == [Blink("left", 0.2, 0.5), Blink("right", 0.2, 0.5)]


def test_a_wink_names_its_eye():
    assert blinks([9] * 5, [9, 9, 2, 9, 9]) == [Blink("right", 0.2, 0.3)]


def test_narrow_eyes_are_open_and_can_blink():
    assert len(blinks([4.5] * 20 + [1] + [4.5] * 20)) == 2


def test_noise_a_stare_and_slow_narrowing_are_no_blinks():
    assert blinks(8 + np.random.default_rng(0).normal(0, 0.5, 500)) == []
    assert blinks([9] * 10 + [15] * 30 + [9] * 60) == []
    assert blinks([*np.linspace(9, 4, 100), *np.linspace(4, 9, 100)]) == []


def test_a_long_closure_is_one_blink():
    assert blinks([9] * 5 + [1] * 50 + [9], [9] * 56) == [Blink("left", 0.5, 5.5)]


def test_a_faces_own_expression_carries_what_was_read_from_its_picture(shared_data):
    (face,) = find_faces(shared_data / "hard" / "shut.png")
    for given in (face, face.expression):
        detector = BlinkDetector()
        assert detector.update(given, 0.0) == [] and detector.closed == face.eyes_closed == (True, True)
        assert len(detector.update(NEUTRAL, 0.1)) == 2


def test_the_state_shows_while_the_eye_is_closed_and_survives_odd_input():
    detector = BlinkDetector()
    for opening, time in ((9, 1.0), (np.nan, 1.1), (9, 1.1), (1, 0.5)):
        assert detector.update(NEUTRAL._replace(left_eye=opening), time) == []
    assert detector.closed == (True, False)
