import dataclasses

import cv2
import numpy as np
import pytest

import aomtrack
from aomtrack.config import FITTER_NAMES
from aomtrack.landmarks import as_points, nme
from aomtrack.sources import open_source
from aomtrack.sources.demo import DemoSource
from aomtrack.training.labels import LabelledFace
from aomtrack_bench.bench import Bench
from aomtrack_bench.data import Data
from aomtrack_bench.experiments import fitters
from aomtrack_bench.runs import Shot

DEMO = DemoSource((480, 360))
IMAGE, TRUTH = DEMO.render(5), DEMO.truth(5)
START = TRUTH + np.array([6, -4])


@pytest.mark.parametrize("name", FITTER_NAMES)
def test_a_fit_recovers_a_shifted_start_and_reports_every_iteration(name):
    fit = aomtrack.fit(IMAGE, START, fitter=name)
    assert nme(fit.points, TRUTH) < 5 < 8 < nme(START, TRUTH)
    np.testing.assert_array_equal(fit.shapes[0], START)
    assert len(fit.convergence.steps) == len(fit.shapes) - 1 > 1
    assert 0.6 < fit.convergence.correlation <= 1


@pytest.mark.parametrize("name", FITTER_NAMES)
def test_every_fitter_tracks(name):
    tracker = aomtrack.Tracker(max_faces=1, fitter=name, smoothing=0)
    for index in range(20):
        (face,) = tracker.update(DEMO.render(index))
        assert face.id == 0
        assert nme(face.points, DEMO.truth(index)) < 6


@pytest.mark.parametrize("name", FITTER_NAMES)
@pytest.mark.parametrize(
    ("image", "start"),
    [(np.zeros_like(IMAGE), TRUTH), (IMAGE, TRUTH + 5000), (IMAGE[:1, :1], TRUTH), (IMAGE, TRUTH / 1000)],
    ids=["blank", "outside", "one pixel", "tiny shape"],
)
def test_with_nothing_to_see_a_fit_stays_finite_and_matches_nothing(name, image, start):
    fit = aomtrack.fit(image, start, fitter=name)
    assert np.isfinite(fit.shapes).all()
    assert fit.convergence.correlation < 0.5
    assert not fit.convergence.converged


@pytest.mark.parametrize("name", FITTER_NAMES)
def test_a_fit_converges_on_a_face_and_not_on_noise_or_one_upside_down(name):
    noise = np.random.default_rng(0).integers(256, size=IMAGE.shape, dtype=np.uint8)
    fits = (aomtrack.fit(image, TRUTH, fitter=name) for image in (IMAGE, noise, IMAGE[::-1]))
    assert [fit.convergence.converged for fit in fits] == [True, False, False]


@pytest.mark.parametrize("name", FITTER_NAMES)
def test_a_face_has_the_convergence_of_its_own_fit(name):
    for (face,) in (aomtrack.find_faces(IMAGE, fitter=name), aomtrack.Tracker(fitter=name).update(IMAGE)):
        record = face.convergence
        np.testing.assert_array_equal(as_points(record.shapes[-1]), face.points)
        assert record.correlation == pytest.approx(
            aomtrack.fit(IMAGE, face.points).convergence.correlation, abs=0.05
        )
        assert (record.stages > 0) == (name == "cascade")
        assert record.iterations > 0 and len(record.steps) == record.stages + record.iterations


def test_orientations_survive_side_light_where_grey_levels_do_not():
    images = [fitters.side_lit(IMAGE, TRUTH, np.random.default_rng(seed)) for seed in range(5)]
    errors = {
        name: np.median([nme(aomtrack.fit(image, START, fitter=name).points, TRUTH) for image in images])
        for name in ("alternating", "project-out", "aam")
    }
    assert max(errors["alternating"], errors["project-out"]) < 8 < errors["aam"]


def test_aam_says_when_the_model_has_no_grey_levels():
    model = aomtrack.load_model()
    model = dataclasses.replace(model, views=(model.views[0]._replace(grey_appearances=()),))
    with pytest.raises(aomtrack.AomtrackError, match="no grey-level appearance"):
        aomtrack.Tracker(fitter="aam", model=model)


@pytest.mark.parametrize("clip", ["talking_glasses.mpg", "talking_goatee.mpg"])
@pytest.mark.parametrize("name", ["project-out", "alternating"])
def test_the_papers_fitters_hold_the_talking_clips(shared_data, clip, name):
    path, tracker = shared_data / "clips" / clip, aomtrack.Tracker(max_faces=1, fitter=name)
    with open_source(path) as source:
        points = np.array([tracker.update(frame.pixels, frame.timestamp)[0].points for frame in source])
    reference = np.load(path.with_suffix(".reference.npz"))["points"][:, 0]
    assert np.mean(nme(points, reference) < 8) >= 0.98


def test_the_experiment_prints_every_fitter_and_draws_its_curves(tmp_path, monkeypatch, capsys):
    cv2.imwrite(str(tmp_path / "face.png"), IMAGE)
    bench = Bench(Data(tmp_path), aomtrack.load_model(), pictures=tmp_path)
    bench.data.face_sets = {"common": [LabelledFace(tmp_path / "face.png", TRUTH)]}
    shots = [Shot(DEMO.render(index), index / 30, DEMO.truth(index)[None]) for index in range(4)]
    monkeypatch.setattr(bench.data, "clip", lambda _: iter(shots))
    fitters.run(bench)
    printed = capsys.readouterr().out
    assert all(printed.count(f"| {name} |") == 2 for name in FITTER_NAMES)
    assert "| the start | 0%" in printed
    assert len(list(tmp_path.glob("fitters-common-*.png"))) == len(fitters.CONDITIONS)
