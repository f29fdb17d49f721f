"""What the tracker does about fits that a hand or a tongue has led off."""

import itertools

import cv2
import numpy as np
import pytest

from aomtrack import Tracker, load_model
from aomtrack.fitting import cascade_for
from aomtrack.landmarks import JAW_DROP, as_complex, as_points, nme
from aomtrack.sources import open_source
from aomtrack.tracking.covered import CoveredPoints
from aomtrack.tracking.jaw import JawCheck
from scenes import POINTS, PORTRAIT, watch

MODEL = load_model()
SHAPE = as_complex(POINTS)
MOUTH = np.arange(68) >= 48
MOUTH_COVERED = np.where(MOUTH, 0.05, 1).astype(np.float32)


def carried(measured, frames=1, *, seen_first=True, visibility=MOUTH_COVERED):
    covered = CoveredPoints()
    if seen_first:
        assert covered.carried(MODEL, SHAPE, np.ones(68, np.float32), 1 / 30) is SHAPE
    return [covered.carried(MODEL, measured, visibility, 1 / 30) for _ in range(frames)][-1]


def test_covered_points_move_with_the_rest_and_not_with_the_fit():
    moved = (SHAPE - SHAPE.mean()) * 1.05 * np.exp(0.1j) + SHAPE.mean() + 12 - 7j
    found = carried(moved + 20 * MOUTH)
    np.testing.assert_allclose(found[~MOUTH], moved[~MOUTH])
    assert abs(found - moved).max() < 0.5


@pytest.mark.parametrize(
    "case", [{"frames": 121}, {"seen_first": False}, {"visibility": np.zeros(68, np.float32)}]
)
def test_the_fit_stands_after_a_long_cover_or_with_nothing_to_go_by(case):
    np.testing.assert_array_equal(carried(SHAPE + 20 * MOUTH, **case), SHAPE + 20 * MOUTH)


def test_the_far_side_of_a_profile_is_left_to_the_fit():
    profile = 60 * cascade_for(MODEL).view_means[3] + 300
    np.testing.assert_array_equal(carried(profile), profile)


def test_a_tracked_mouth_stays_put_under_a_patch():
    tracker, hidden = Tracker(1), PORTRAIT.copy()
    cv2.rectangle(hidden, (POINTS[48] - 25).astype(int), (POINTS[54] + (45, 75)).astype(int), (200,) * 3, -1)
    (before,), (after,) = watch(tracker, PORTRAIT, 5), watch(tracker, hidden, 8)
    moves = (
        abs(shape - as_complex(before.points))[MOUTH].mean()
        for shape in (as_complex(after.points), after.convergence.shapes[-1])
    )
    assert next(moves) < 0.5 * next(moves)


def test_the_lower_lip_stays_below_a_real_tongue(shared_data):
    path, tracker = shared_data / "clips" / "extreme_expressions.mp4", Tracker(1)
    with open_source(path) as source:
        found = [tracker.update(frame.image)[0].points for frame in itertools.islice(source, 700, 758)]
    reference = np.load(path.with_suffix(".reference.npz"))["points"][738:758, 0]
    gaps = [
        np.linalg.norm(each[:, 66] - each[:, 62], axis=1).mean() for each in (np.array(found[38:]), reference)
    ]
    assert gaps[0] == pytest.approx(gaps[1], rel=0.25)


@pytest.mark.parametrize("seconds", [1 / 30, 0.3])
def test_a_jaw_that_is_stuck_open_is_shut_and_a_right_one_is_kept(seconds):
    cascade = cascade_for(MODEL)
    right = cascade.follow(PORTRAIT, SHAPE)
    stuck = cascade.run(cascade.finishing, PORTRAIT, right.shape + 0.3j * SHAPE.std() * JAW_DROP)
    assert nme(as_points(stuck.shape), POINTS) > 4
    mended = JawCheck(right).better_fit(cascade, PORTRAIT, stuck, seconds)
    assert nme(as_points(mended.shape), as_points(right.shape)) < 1
    assert JawCheck(right).better_fit(cascade, PORTRAIT, right, seconds) is None
