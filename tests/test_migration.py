"""Models saved in older formats open whole, and fit as they did."""

import re

import numpy as np
import pandas as pd
import pytest

from aomtrack import Tracker, find_faces, load_model, save_model
from aomtrack.errors import ModelError
from aomtrack.fitting import cascade_for
from aomtrack.frames import FACE_RESOLUTION, face_crop
from aomtrack.kernels.fit import NO_FINISH
from aomtrack.landmarks import as_complex, nme
from aomtrack.model.file import model_digest
from aomtrack.sources import open_source
from plain_numpy import descriptors
from scenes import POINTS, PORTRAIT, watch

SHAPE = load_model().shape


@pytest.fixture(scope="module")
def old():
    """Format 1's arrays: the shipped frontal AOM, with random stages, verifier and templates."""
    random, model = np.random.default_rng(0), load_model()

    def codes(*shape):
        return random.integers(-127, 128, shape, np.int8)

    def floats(scale, *shape):
        return (scale * random.uniform(0.5, 1, shape)).astype(np.float32)

    parts = {"shape": SHAPE._asdict(), "head": model.head._asdict()}
    for name in ("appearances", "grey_appearances"):
        for level, (frame, *rest) in enumerate(getattr(model.views[0], name)):
            parts[f"{name}.{level}"] = dict(zip(("components", "variances", "noise"), rest, strict=True))
            parts[f"{name}.{level}.frame"] = dict(zip(("density", *frame._fields[1:]), frame, strict=True))
    for name, count in (("approach", 1), ("stages", 2), ("polish", 1)):
        parts[name] = {
            "densities": random.uniform(15, 40, count),
            "patch_counts": np.array([32, 16][:count], np.int32),
            "anchors": random.integers(68, size=(count, 32), dtype=np.int32),
            "projections": codes(count, 2, 12, 144, 16),
            "projection_scales": floats(3e-3, count, 2, 12, 16),
            "descents": codes(count, 144, 464),
            "descent_scales": floats(4e-5, count, 144),
            "biases": floats(0.02, count, 144),
            "parameter_gains": np.tile(np.r_[0, 0, 0, 0, 2 / SHAPE.deviations[4:]], (count, 1)).astype(
                np.float32
            ),
        }
        # Steps in scale and roll are now taken about the shape, not the mean: the same to first order only.
        parts[name]["descent_scales"][:, [0, 1, 80, 81, 112, 113]] = parts[name]["biases"][
            :, [0, 1, 80, 81, 112, 113]
        ] = 0
    parts["verifier"] = {
        "anchors": random.integers(68, size=(2, 16), dtype=np.int32),
        "densities": np.array([10.0, 20.0]),
        "codes": codes(3, 2 * 144 * 16),
        "scales": floats(3e-3, 3),
        "biases": floats(2, 3),
    }
    starts = np.tile(as_complex(SHAPE.mean), (9, 1))
    parts["detector"] = {"weights": floats(0.1, 5, 10, 10, 9), "biases": floats(-9, 9), "starts": starts}
    arrays = {
        f"model.{part}.{field}": value for part, fields in parts.items() for field, value in fields.items()
    }
    return arrays | {"aomtrack_format": 1}


def opened(arrays, folder):
    np.savez(folder / "old.npz", **arrays)
    return load_model(folder / "old.npz")


def gates(shape):
    upright = shape / SHAPE.placement(shape)[1]
    turn, gap = (upright[30] - upright[[0, 16]].mean()).real, (upright[66] - upright[62]).imag
    return np.clip([turn / 0.45, (gap - 0.1) / 0.3], -1, 1)


@pytest.mark.parametrize("turn", [-4, -1, 0.3, 1.5])
def test_stages_and_verifier_compute_what_format_1_did(old, tmp_path, turn):
    cascade, (origin, axis) = cascade_for(opened(old, tmp_path)), SHAPE.placement(as_complex(POINTS))
    start = origin + axis * SHAPE.instance(np.array([0, 0, 0, 0, turn, 0.3, 0.5]))
    fit = cascade.run(
        cascade.tracking._replace(
            iterations=NO_FINISH,
            start_modes=0,
            frontal_modes=0,
            resolution=FACE_RESOLUTION,
            finest=FACE_RESOLUTION,
        ),
        PORTRAIT,
        start,
    )
    crop, shapes = face_crop(PORTRAIT, start), fit.convergence.shapes
    assert len(shapes) == 3
    for index, shape in enumerate(shapes[:-1]):
        stage = {name.rpartition(".")[2]: array[index] for name, array in old.items() if ".stages." in name}
        groups, parameters = stage["patch_counts"] // 16, SHAPE.parameters(shape)
        seen = descriptors(crop, SHAPE, shape, stage["anchors"], [stage["densities"]] * groups)
        projected = (
            np.einsum("grdl,gdl->grl", stage["projections"][:groups], seen)
            * stage["projection_scales"][:groups]
        )
        inputs = np.r_[parameters * stage["parameter_gains"], projected.ravel()]
        steps = stage["descents"][:, : len(inputs)] @ inputs * stage["descent_scales"] + stage["biases"]
        parameters += steps[:80] + np.pad(gates(shape) @ steps[80:].reshape(2, 32), (0, 48))
        origin, axis = SHAPE.placement(shape)
        assert abs(shapes[index + 1] - shape).mean() > 1
        np.testing.assert_allclose(shapes[index + 1], origin + axis * SHAPE.instance(parameters), atol=0.15)
    anchors, densities, codes, scales, biases = (array for name, array in old.items() if ".verifier." in name)
    terms, t = (
        codes @ descriptors(crop, SHAPE, fit.shape, anchors, densities).ravel() * scales + biases,
        gates(fit.shape)[0],
    )
    assert fit.logit == pytest.approx(terms @ [1, t, abs(t)], abs=0.1)


def test_a_migrated_model_saves_whole(old, tmp_path):
    model = opened(old, tmp_path)
    save_model(model, tmp_path / "new.npz")
    assert model_digest(load_model(tmp_path / "new.npz")) == model_digest(model)
    np.testing.assert_array_equal(model.detector.filters, load_model().detector.filters)
    assert [len(route) for route in model.cascade[2:5]] == [1, 2, 1]
    assert len(model.views[0].grey_appearances) == 3


@pytest.mark.parametrize(
    "name", ["model.stages.descents", "model.polish.anchors", "model.verifier.codes", "model.shape.basis"]
)
@pytest.mark.parametrize("missing", [False, True])
def test_a_damaged_format_1_model_is_refused(old, tmp_path, name, missing):
    damaged = {key: value for key, value in old.items() if key != name} | (
        {} if missing else {name: old[name][:, :-1]}
    )
    with pytest.raises(ModelError, match="damaged"):
        opened(damaged, tmp_path)


@pytest.fixture(scope="module")
def format_3(tmp_path_factory):
    save_model(load_model(), path := tmp_path_factory.mktemp("model") / "new.npz")
    with np.load(path) as saved:
        arrays = {
            name: saved[name] for name in saved if not re.search("thresholds|frontal_modes|rigid_head", name)
        }
    return arrays | {"aomtrack_format": 3, "model.cascade.skippable": 2}


def test_a_format_3_model_gets_the_thresholds_that_it_was_used_with(format_3, tmp_path):
    assert model_digest(opened(format_3, tmp_path)) == model_digest(load_model())


def test_a_format_3_model_that_began_in_format_1_takes_the_shipped_detector(format_3, tmp_path):
    arrays = {name: array for name, array in format_3.items() if ".detector." not in name}
    model = opened(arrays | {"model.templates.weights": np.zeros(1)}, tmp_path)
    assert nme(watch(Tracker(model=model), PORTRAIT, 5)[0].points, POINTS) < 3


def test_format_2_was_never_released(format_3, tmp_path):
    with pytest.raises(ModelError, match="no release"):
        opened(format_3 | {"aomtrack_format": 2}, tmp_path)


def test_the_released_model_gives_the_released_result(shared_data):
    (path,), (result,) = ((shared_data / "released").glob(pattern) for pattern in ("*.npz", "*.csv"))
    model, table = load_model(path), pd.read_csv(result, skipinitialspace=True)
    np.testing.assert_array_equal(model.personal.centre, np.load(path)["model.personal.centre"])
    tracker = Tracker(model=model, smoothing=0)
    with open_source(shared_data / "clips" / "talking_goatee.mpg") as source:
        faces = [tracker.update(frame.pixels, frame.timestamp)[0] for frame in source]
    points = np.stack([table.filter(regex=f"^{axis}_") for axis in "xy"], axis=-1)
    assert nme(np.array([face.points for face in faces]), points).max() < 0.2
    np.testing.assert_allclose([face.confidence for face in faces], table["confidence"], atol=0.01)
    np.testing.assert_allclose([face.pose.angles for face in faces], table.filter(regex="pose_R"), atol=0.01)
    assert nme(find_faces(PORTRAIT, model=model)[0].points, POINTS) < 3
