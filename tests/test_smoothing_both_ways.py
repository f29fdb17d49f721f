import numpy as np
import pytest

from aomtrack.results.smoothing import smoothed

NOISE = 0.05


def through(move, times):
    """The mean of eight columns that make this move, each with noise of its own."""
    noise = np.random.default_rng(0).normal(0, NOISE, (len(times), 8))
    return smoothed(times, move[:, None] + noise, [0]).mean(axis=1)


@pytest.mark.parametrize("rate", [25, 30, 120])
def test_noise_goes_and_a_tremor_and_a_flash_stay_where_they_were(rate):
    times = np.arange(2 * rate) / rate
    assert abs(np.diff(through(0 * times, times))).mean() < NOISE / 8**0.5 / 4
    tremor = np.sin(2 * np.pi * 5 * times)
    flash = np.sin(np.pi * np.clip((times - 1) / 0.2, 0, 1))
    for move in (tremor, flash):
        assert abs(through(move, times) - move).max() < 0.15


def test_a_steady_drift_has_no_lag_even_at_its_ends_or_with_uneven_times():
    times = np.cumsum(np.random.default_rng(1).choice([1 / 30, 1 / 15, 2.0], 60, p=[0.6, 0.35, 0.05]))
    assert abs(through(3 * times, times) - 3 * times).max() < NOISE


def test_one_part_rests_while_another_moves():
    times = np.arange(90) / 30
    values = np.random.default_rng(0).normal(0, NOISE, (90, 16))
    values[:, :8] += np.sin(30 * times)[:, None]
    assert smoothed(times, values, [0, 8])[:, 8:].std() < NOISE / 2


@pytest.mark.parametrize(("count", "interval", "strength"), [(5, 1 / 30, 1), (40, 1.0, 1), (40, 1 / 30, 0)])
def test_too_few_frames_or_no_smoothing_leave_the_fits_alone(count, interval, strength):
    values = np.random.default_rng(0).normal(size=(count, 2))
    assert np.array_equal(smoothed(interval * np.arange(count), values, [0], strength), values)
