from dataclasses import replace

import numpy as np
import pytest

import aomtrack
from acted import acted, bump, clock, during, wave
from aomtrack import action_units, signals
from aomtrack.results.faces import FaceMaker

T = clock()


def spans(results, kind):
    events = results.events()
    return np.c_[events["start"], events["end"]][events["event"] == kind]


def kinds(results):
    return results.events()["event"].tolist()


@pytest.mark.parametrize("rate", [12, 30, 120])
def test_a_blink_is_one_event_and_a_long_closure_is_none(rate):
    times = clock(rate=rate)
    lids = bump(times, 1, 0.3) + 0.5 * bump(times, 3, 0.3) + during(times, 5, 7)
    lids[round(6.8 * rate)] = 0.7  # The flag flickers.
    results = acted(times, lids=lids)
    assert kinds(results) == ["blink", "blink", "eyes_closed"]
    assert results.people()["blinks_per_minute"] == pytest.approx(15, abs=0.01)
    np.testing.assert_allclose(spans(results, "blink"), [(1, 1.3), (3, 3.3)], atol=0.11)
    np.testing.assert_allclose(spans(results, "eyes_closed"), [(5, 7)], atol=0.01)


def test_a_wink_and_a_glance_down_are_not_blinks():
    assert kinds(acted(T, lids=np.array([bump(T, 1, 0.3), 0 * T]) + 0.6 * during(T, 4, 6))) == []


def test_noise_in_the_lids_is_not_taken_for_blinks():
    noise = np.random.default_rng(0).normal(size=len(T))
    assert kinds(acted(T, lids=0.05 * noise + bump(T, 3, 0.3))) == ["blink"]
    assert np.isnan(acted(T, lids=0.12 * noise).people()["blinks_per_minute"])


def test_a_rate_counts_only_the_time_in_which_the_eyes_are_seen():
    lids = np.where(during(T, 5, 8), np.nan, bump(T, 1, 0.3) + bump(T, 3, 0.3))
    results = acted(T, lids=lids, absent=during(T, 8, 9))
    people = {key: values[0] for key, values in results.people().items()}
    assert (people["seconds_in_view"], people["seconds_blinks_readable"]) == (9, 6)
    assert (people["blinks"], people["blinks_per_minute"], people["seconds_hidden"]) == (2, 20, 4)
    assert spans(results, "hidden").tolist() == [[5, 9]]


@pytest.mark.parametrize(("rate", "distance"), [(30, 2500), (5, 600)])
def test_a_face_too_small_or_too_slow_for_blinks_has_no_rate(rate, distance):
    times = clock(rate=rate)
    people = acted(times, lids=bump(times, 1, 0.4), distance=distance).people()
    assert np.isnan([people[key] for key in ("blinks", "blinks_per_minute", "share_talking")]).all()
    assert people["smiles_per_minute"] == 0


def test_talking_is_the_lips_going_to_and_fro_and_a_smile_is_not():
    speech, smile = 5 * abs(wave(T, 1, 4, 2)), np.minimum(3 * bump(T, 6, 2), 1)
    results = acted(T, lips=speech + 9 * smile, smile=0.15 + 0.8 * smile + 0.5 * bump(T, 2, 0.3))
    assert kinds(results) == ["talking", "smile"]
    np.testing.assert_allclose(
        [*spans(results, "talking"), *spans(results, "smile")], [(1, 3), (6, 8)], atol=0.2
    )
    assert acted(T, smile=0.9).people()["share_smiling"] == 1


@pytest.mark.parametrize(("turn", "tilt"), [(0, 0), (45, 0), (0, 90)])
def test_nods_and_shakes_are_about_the_heads_own_axes(turn, tilt):
    pitch = 4 * wave(T, 1, 2, 2) + 8 * bump(T, 3, 0.6) + 20 * np.clip(T - 8, 0, 0.5)
    yaw = turn + 5 * wave(T, 5, 2, 2) + 15 * bump(T, 6.8, 0.8)
    assert kinds(acted(T, pitch=pitch, yaw=yaw, roll=tilt)) == ["nod", "nod", "shake"]
    assert kinds(acted(T, yaw=turn, pan=5 * wave(T, 1, 6, 2), roll=tilt + 5 * wave(T, 5, 6, 2))) == []


def test_results_with_one_frame_or_no_face_have_tables():
    assert acted(T[:1]).people()["face_id"].tolist() == [0]
    nobody = acted(T, absent=True)
    assert {len(values) for values in (*nobody.events().values(), *nobody.people().values())} == {0}


def test_a_recordings_action_units_count_from_the_usual_face(tmp_path):
    results = acted(
        T, smile=0.2 + 0.4 * during(T, 2, 4), lids=during(T, 1, 9), lips=np.where(T < 9.5, 2, np.nan)
    )
    assert results.columns()["AU12_r"][[0, 90]].tolist() == [1, 3]
    tracked = replace(results, maker=FaceMaker.of(aomtrack.TrackerConfig(), (640, 480)))
    tracked.save(tmp_path / "out.csv")
    for columns in (tracked.columns(), aomtrack.read_results(tmp_path / "out.csv").columns()):
        assert [columns[key][[0, 90]].tolist() for key in ("AU12_r", "AU12_c")] == [[0, 2.5], [0, 1]]
        assert columns["AU45_r"][90] > 4 and columns["AU45_c"][[0, 90]].tolist() == [0, 1]
        assert np.isnan([columns["AU25_r"][-1], columns["AU25_c"][-1]]).all()


def test_the_model_measures_every_shape_of_every_action_unit():
    """One that it did not would be 0, where it must be empty."""
    weights = signals.weights(np.ones(signals.SIZE, np.float32), (True, True, True))
    assert action_units.activations(weights > 0, 25).tolist() == [1] * len(action_units.UNITS)
