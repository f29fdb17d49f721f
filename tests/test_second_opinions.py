"""What the tracker does about fits that a hand or a tongue has led off."""

import numpy as np
import pytest

from aomtrack import load_model
from aomtrack.fitting import cascade_for
from aomtrack.landmarks import JAW_DROP, as_complex, as_points, nme
from aomtrack.tracking.covered import CoveredPoints
from aomtrack.tracking.jaw import JawCheck
from scenes import POINTS, PORTRAIT

MODEL = load_model()
SHAPE = as_complex(POINTS)
MOUTH = np.arange(68) >= 48
MOUTH_COVERED = np.where(MOUTH, 0.05, 1).astype(np.float32)


def test_covered_points_move_with_the_rest_and_not_with_the_fit():
    moved = (SHAPE - SHAPE.mean()) * 1.05 * np.exp(0.1j) + SHAPE.mean() + 12 - 7j
    carried = CoveredPoints(MODEL.cascade.shape).carried(POINTS, moved + 20 * MOUTH, MOUTH_COVERED, 1 / 30)
    np.testing.assert_allclose(carried[~MOUTH], moved[~MOUTH])
    assert abs(carried - moved).max() < 0.5


def test_the_fits_own_guess_takes_over_in_some_seconds():
    covered, points, measured = CoveredPoints(MODEL.cascade.shape), POINTS, SHAPE + 20 * MOUTH
    for _ in range(300):
        points = as_points(covered.carried(points, measured, MOUTH_COVERED, 1 / 30))
    assert abs(as_complex(points) - measured).max() < 0.5


def test_a_clear_face_and_the_far_side_of_a_profile_are_left_to_the_fit():
    covered, profile = CoveredPoints(MODEL.cascade.shape), 60 * cascade_for(MODEL).view_means[3] + 300
    assert covered.carried(POINTS, SHAPE, np.ones(68, np.float32), 1 / 30) is SHAPE
    assert covered.carried(POINTS, profile, MOUTH_COVERED, 1 / 30) is profile


@pytest.mark.parametrize("seconds", [1 / 30, 0.3])
def test_a_jaw_that_is_stuck_open_is_shut_and_a_right_one_is_kept(seconds):
    cascade = cascade_for(MODEL)
    right = cascade.follow(PORTRAIT, SHAPE)
    stuck = cascade.run(cascade.finishing, PORTRAIT, right.shape + 0.3j * SHAPE.std() * JAW_DROP)
    assert nme(as_points(stuck.shape), POINTS) > 4
    mended = JawCheck(right).better_fit(cascade, PORTRAIT, stuck, seconds)
    assert nme(as_points(mended.shape), as_points(right.shape)) < 1
    assert JawCheck(right).better_fit(cascade, PORTRAIT, right, seconds) is None
