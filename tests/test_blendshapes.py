import json
import math
import pickle
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

import aomtrack
from aomtrack import blendshapes, signals
from aomtrack.blendshapes import NAMES
from aomtrack.fitting import cascade_for
from aomtrack.landmarks import as_complex, mirrored_shape
from aomtrack.model.blendshapes import MODES
from aomtrack.model.file import load_blendshape_model
from aomtrack.pose import Camera
from aomtrack.sources.photo import read_image
from scenes import EMPTY, PORTRAIT, scene, watch

DATA = Path(__file__).parents[2] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.exists(), reason="../shared/data is absent")


@pytest.fixture(scope="module")
def face():
    return aomtrack.find_faces(PORTRAIT)[0]


def hiding(face, points):
    return replace(face, visibility=np.where(np.isin(range(68), points), np.float32(0), face.visibility))


def test_the_shipped_networks_fit_the_kernels_and_the_layout():
    sizes = (signals.EYE_SIZE, signals.EYE_SIZE, len(signals.MOUTH_SHAPES))
    for (basis, network), size in zip(load_blendshape_model().regressors, sizes, strict=True):
        network.check(MODES, size)
        assert basis.shape == (1 + MODES, 136)


def test_a_smiling_portrait(face):
    shapes = face.blendshapes
    assert list(shapes) == list(NAMES) and len(set(NAMES)) == 52
    assert ((shapes.weights >= 0) & (shapes.weights <= 1)).all()
    assert min(shapes["mouthSmileLeft"], shapes["mouthSmileRight"]) > 0.6
    assert shapes["tongueOut"] == 0 and shapes["mouthPucker"] < 0.1 and face.eyes_closed == (False, False)
    eyes = face.points[36:48].reshape(2, 6, 2).mean(axis=1)
    assert np.linalg.norm(face.pupils - eyes, axis=1).max() < 0.05 * np.linalg.norm(eyes[0] - eyes[1])
    assert np.abs(face.gaze.angles).max() < 0.3
    np.testing.assert_allclose(np.linalg.norm(face.gaze.vectors, axis=1), 1)
    assert dict(pickle.loads(pickle.dumps(face)).blendshapes) == dict(shapes)


def test_a_mirror_swaps_the_sides(face):
    fitter, shape = cascade_for(aomtrack.load_model()), as_complex(face.points)
    plain, mirrored = (
        signals.weights(fitter.verify(image, each[None], 0, 0).signals, (True, True, True))
        for image, each in ((PORTRAIT, shape), (PORTRAIT[:, ::-1], mirrored_shape(shape, PORTRAIT.shape[1])))
    )
    np.testing.assert_allclose(plain[:14], mirrored[blendshapes.MIRROR][:14], atol=0.05)
    np.testing.assert_allclose(plain, mirrored[blendshapes.MIRROR], atol=0.2)


def test_pupils_and_gaze_follow_the_irises(face):
    y, x = np.mgrid[: PORTRAIT.shape[0], : PORTRAIT.shape[1]].astype(np.float32)
    width = np.linalg.norm(face.points[39] - face.points[36])
    near = sum(np.exp(-((np.hypot(x - px, y - py) / (0.35 * width)) ** 4)) for px, py in face.pupils)
    moved = aomtrack.find_faces(
        cv2.remap(PORTRAIT, np.float32(x - 0.15 * width * near), y, cv2.INTER_LINEAR)
    )[0]
    assert (moved.pupils[:, 0] - face.pupils[:, 0] > 0.06 * width).all()
    assert moved.gaze.angles[0] - face.gaze.angles[0] > 0.12
    # The image's right is the performer's left.
    before, after = (e.blendshapes["eyeLookOutLeft"] - e.blendshapes["eyeLookInLeft"] for e in (face, moved))
    assert after > before + 0.07


def test_an_eye_that_looks_at_the_lens_points_at_the_camera_wherever_it_is(face):
    camera, read = Camera(300.0, 0.0, 50.0), face.signals
    vectors = signals.gaze(read, (True, True, True), face.points, camera, signals.gaze_offsets(read)).vectors
    rays = np.c_[face.points[list(signals.EYE_CORNERS)].mean(axis=1) - camera[1:], [camera.focal] * 2]
    np.testing.assert_allclose(vectors, -rays / np.linalg.norm(rays, axis=1, keepdims=True), atol=1e-6)


@pytest.mark.parametrize(
    ("logits", "seen", "closed"),
    [
        ((5, -9), (True, True), (True, False)),
        ((5, -1), (True, True), (True, True)),
        ((1, -9), (True, True), (False, False)),
        ((1, -9), (True, False), (True, False)),
        ((-1, 9), (True, False), (False, False)),
    ],
)
def test_a_doubtful_eye_goes_with_the_other_if_that_is_seen(logits, seen, closed):
    read = np.zeros(signals.SIZE, np.float32)
    read[[signals.SHUT, signals.EYE_SIZE + signals.SHUT]] = logits
    assert signals.eyes_closed(read, (*seen, True)) == closed


def test_hidden_parts_have_no_values(face):
    masked = hiding(face, range(48, 68))
    empty = {name for name, weight in masked.blendshapes.items() if math.isnan(weight)}
    assert set(signals.MOUTH_SHAPES) <= empty and not any(name.startswith(("eye", "brow")) for name in empty)
    patched = hiding(face, range(36, 42))
    empty = {name for name, weight in patched.blendshapes.items() if math.isnan(weight)}
    assert empty == set(signals.EYE_SHAPES) - {"browInnerUp"}
    assert np.isnan(patched.pupils[0]).all() and np.isnan(patched.gaze.vectors[0]).all()
    assert np.isfinite([*patched.pupils[1], *patched.gaze.angles]).all()
    assert np.isnan(hiding(face, range(36, 48)).gaze.angles).all()


@needs_data
def test_shut_eyes_are_flagged_on_a_photo_and_for_as_long_as_they_last():
    image, tracker = read_image(DATA / "hard" / "shut.png"), aomtrack.Tracker()
    for face in aomtrack.find_faces(image) + [tracker.update(image, second)[0] for second in range(60)]:
        assert face.eyes_closed == (True, True) and np.isnan(face.gaze.angles).all()
        assert face.blendshapes["eyeBlinkLeft"] > 0.7
    with pytest.raises(aomtrack.AomtrackError, match="must be open"):
        tracker.calibrate()


@needs_data
def test_a_wink_shuts_the_performers_own_eye():
    shut, image = read_image(DATA / "hard" / "shut.png"), PORTRAIT.copy()
    source, target = (aomtrack.find_faces(each)[0].points for each in (shut, image))
    matrix = cv2.estimateAffinePartial2D(source[[36, 39]], target[[36, 39]])[0]
    centre, width = target[[36, 39]].mean(axis=0), np.linalg.norm(target[39] - target[36])
    mask = cv2.circle(np.zeros(image.shape[:2], np.uint8), centre.astype(int), int(0.8 * width), 255, -1)
    lid = cv2.warpAffine(shut, matrix, image.shape[1::-1])
    face = aomtrack.find_faces(cv2.seamlessClone(lid, image, mask, centre.astype(int), cv2.NORMAL_CLONE))[0]
    assert face.eyes_closed == (True, False)
    assert face.blendshapes["eyeBlinkRight"] > 0.6 > 0.4 > face.blendshapes["eyeBlinkLeft"]


def test_a_calibration_puts_the_primary_face_at_rest(tmp_path):
    frame, tracker = scene((170, 0.9), (480, 0.6)), aomtrack.Tracker()
    before = watch(tracker, frame, 30)
    tracker.calibrate().save(tmp_path / "rest.json")
    loaded = aomtrack.Calibration.load(tmp_path / "rest.json")
    assert loaded == tracker.calibration == tracker.config.calibration
    for face, other in (tracker.update(frame), watch(aomtrack.Tracker(calibration=loaded), frame, 30)):
        moderate = (before[0].blendshapes.weights > 0.1) & (before[0].blendshapes.weights < 0.7)
        assert face.blendshapes.weights[moderate].max() < 0.1
        assert np.median(face.blendshapes.weights) < 0.01
        assert np.abs(face.pose.relative_to(face.calibration.pose).degrees).max() < 0.5
        x, y = (face.camera[1:] - face.points[[39, 42]].mean(axis=0)) / face.camera.focal
        np.testing.assert_allclose(face.gaze.angles, np.arctan([x, y]), atol=0.02)
        assert other.calibration is None and other.blendshapes["mouthSmileLeft"] > 0.5
    tracker.calibration = None
    assert tracker.update(frame)[0].blendshapes["mouthSmileLeft"] > 0.5
    tracker.update(EMPTY)
    with pytest.raises(aomtrack.AomtrackError, match="in view"):
        tracker.calibrate()


GOOD = aomtrack.Calibration((0,) * 52, (0, 0, 0, 0), (0, 0, 0), (0, 0, 500)).to_dict()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot read"),
        ("frame,id", "not JSON"),
        pytest.param("[" * 50_000, "not JSON", id="deep"),
        pytest.param(" " * 70_000, "too large", id="large"),
        ([1], "not an aomtrack calibration"),
        (GOOD | {"aomtrack_calibration": 2}, "newer"),
        (GOOD | {"blendshapes": {}}, "no eyeBlinkLeft"),
        (GOOD | {"gaze": 3}, "wrong type"),
        (GOOD | {"angles": [0, math.nan, 0]}, "angles must be 3 numbers"),
        (GOOD | {"blendshapes": dict.fromkeys(NAMES, 1)}, "from 0 to 0.9"),
    ],
)
def test_a_bad_calibration_file_is_refused_by_name(tmp_path, content, message):
    path = tmp_path / "rest.json"
    if content is not None:
        path.write_text(content if isinstance(content, str) else json.dumps(content))
    with pytest.raises(aomtrack.AomtrackError, match=f"rest.json: .*{message}"):
        aomtrack.Calibration.load(path)
