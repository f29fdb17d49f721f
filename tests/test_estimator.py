"""The estimator, on made-up tracks."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aomtrack import load_model, signals
from aomtrack.landmarks import as_complex
from aomtrack.tracking.estimator import Estimator, Filter

MODEL = load_model().cascade.shape
FILTER = Filter(MODEL, 1.0)
REST = 60 * as_complex(MODEL.mean) + 300 + 200j
MOUTH = np.arange(68) >= 48
CLEAR, QUIET = np.ones(68, np.float32), np.zeros(signals.SIZE, np.float32)

quick = settings(max_examples=25, derandomize=True, deadline=None, database=None)
seeds, noises, rates = st.integers(0, 999), st.floats(0.01, 0.5), st.sampled_from([15, 30, 60, 240])


def noisy(shapes, noise, seed=0):
    return shapes + noise * np.random.default_rng(seed).standard_normal((*np.shape(shapes), 2)) @ (1, 1j)


def estimates(shapes, rate=30, visibility=CLEAR, estimator=None, shared=FILTER, **options):
    estimator, found = estimator or Estimator(), []
    for shape in shapes:
        estimator.update(shared, np.ascontiguousarray(shape), visibility, QUIET, 1 / rate, **options)
        found.append(as_complex(estimator.points))
    return np.array(found)


def settled(noise=0.05):
    estimates(noisy([REST] * 30, noise), estimator=(estimator := Estimator()))
    return estimator


def wobble(track):
    return abs(np.diff(track[-20:], axis=0)).mean()


@quick
@given(seeds, noises, rates)
def test_a_still_face_is_steadied_whatever_its_noise(seed, noise, rate):
    fits = noisy([REST] * 60, noise, seed)
    assert wobble(estimates(fits, rate)) < 0.25 * wobble(fits)


@pytest.mark.parametrize(("before", "after"), [(0.02, 0.1), (0.5, 0.02)])
def test_the_noise_is_followed_as_the_footage_changes(before, after):
    estimator, fits = settled(before), noisy([REST] * 240, after)
    assert wobble(estimates(fits, estimator=estimator)) < 0.15 * wobble(fits)
    moved = REST + 20 * after * MOUTH
    assert abs(estimates([moved], estimator=estimator)[0] - moved)[MOUTH].mean() < 4 * after


@quick
@given(seeds, noises, st.floats(0.5, 5), st.sampled_from([MOUTH, np.ones(68)]))
def test_a_movement_well_over_the_noise_is_kept(seed, noise, hertz, part):
    true = REST + 25 * noise * np.sin(2 * np.pi * hertz * np.arange(90) / 30)[:, None] * part
    errors = estimates(noisy(true, noise, seed), estimator=settled(noise)) - true
    assert abs(errors[:, MOUTH].mean(axis=1)).mean() < 0.25 * 25 * noise


def test_a_slow_movement_is_not_trailed_by_a_whole_gate():
    true = REST + 0.1 * np.arange(60)[:, None] * MOUTH
    errors = estimates(noisy(true, 0.05), estimator=settled()) - true
    assert abs(errors[30:, MOUTH].mean()) < 0.2


@quick
@given(seeds, st.lists(st.floats(-40, 40), min_size=1, max_size=12))
def test_no_jumps_leave_the_estimate_far_from_the_fit(seed, places):
    fits = noisy(REST + np.array(places)[:, None] * MOUTH, 0.05, seed)
    assert abs(estimates(fits, estimator=settled()) - fits).mean(axis=1).max() < 0.6


@quick
@given(seeds, st.floats(0.2, 20), st.floats(-3, 3), st.complex_numbers(max_magnitude=4000))
def test_place_size_and_roll_change_nothing(seed, scale, roll, shift):
    fits, axis = (
        noisy(REST + np.sin(np.arange(40) / 3)[:, None] * MOUTH, 0.1, seed),
        scale * np.exp(1j * roll),
    )
    np.testing.assert_allclose((estimates(fits * axis + shift) - shift) / axis, estimates(fits), atol=0.02)


def test_more_smoothing_is_steadier():
    fits = noisy([REST] * 60, 0.1)
    less, usual, more = (wobble(estimates(fits, shared=Filter(MODEL, each))) for each in (0.3, 1, 3))
    assert less > usual > more


@quick
@given(st.complex_numbers(min_magnitude=100, max_magnitude=1500), rates)
def test_steady_motion_is_predicted_and_dies_away(velocity, rate):
    estimator = settled()
    estimates(REST + velocity * np.arange(40)[:, None] / rate, rate, estimator=estimator)
    assert estimator.move(1 / rate) == pytest.approx(velocity / rate, rel=0.2)
    assert abs(estimator.move(1000)) == pytest.approx(abs(estimator.move(2)), rel=0.01)


def test_noise_predicts_no_motion():
    assert abs(settled(0.3).move(1 / 30)) < 0.01


@pytest.mark.parametrize("hidden", [0.05, 0.25])
@quick
@given(st.floats(0.9, 1.1), st.floats(-0.2, 0.2), st.complex_numbers(max_magnitude=30))
def test_covered_points_move_with_the_head_and_not_with_the_fit(hidden, scale, roll, shift):
    moved = (REST - REST.mean()) * scale * np.exp(1j * roll) + REST.mean() + shift
    visibility = np.where(MOUTH, np.float32(hidden), CLEAR)
    (found,) = estimates([moved + 20 * MOUTH], visibility=visibility, estimator=settled())
    assert abs(found - moved).max() < 0.5


@pytest.mark.parametrize("case", ["for long", "from the start", "turned away"])
def test_the_fit_of_a_hidden_point_stands_when_there_is_nothing_to_carry(case):
    found = estimates(
        [REST + 20 * MOUTH] * (100 if case == "for long" else 1),
        visibility=np.where(MOUTH, np.float32(0), CLEAR),
        estimator=Estimator() if case == "from the start" else settled(),
        is_frontal=case != "turned away",
    )
    np.testing.assert_allclose(found[-1], REST + 20 * MOUTH, atol=0.3)


def test_signals_are_steadied_and_keep_a_blink_of_one_frame():
    measured = np.random.default_rng(0).normal(0.1, 0.015, (120, signals.SIZE)).astype(np.float32)
    measured[:, signals.SHUT] = -6
    measured[110, [0, signals.SHUT]] = 0.9, 2
    estimator, found = Estimator(), []
    for each in measured:
        estimator.update(FILTER, REST, CLEAR, each, 1 / 30)
        found.append(estimator.signals)
    blink, shut = np.array(found).T[[0, signals.SHUT]]
    assert wobble(np.array(found)[:110]) < 0.15 * wobble(measured[:110])
    assert blink[110] > 0.89 and blink[111] < 0.2 and np.flatnonzero(shut > 0).tolist() == [110]


def test_a_track_that_starts_in_fast_motion_does_not_take_that_for_noise():
    true = REST + 200 * np.cos(np.arange(20) / 5)[:, None]
    assert abs(estimates(noisy(true, 0.05)) - true).mean(axis=1).max() < 0.3


def test_frames_that_come_in_a_bunch_predict_no_leap():
    estimates(REST + 3 * np.arange(10)[:, None], estimator=(estimator := settled()))
    estimates([REST + 30], rate=1000, estimator=estimator)
    assert abs(estimator.move(1 / 30)) < 6


def test_a_part_that_never_rests_is_not_taken_for_noisy():
    true = REST + 1.5 * np.sin(2 * np.pi * 3 * np.arange(90) / 15)[:, None] * (np.arange(68) >= 60)
    errors = estimates(noisy(true, 0.05), 15) - true
    assert abs(errors[30:, 60:]).mean() < 0.45
