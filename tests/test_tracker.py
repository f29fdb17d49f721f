import dataclasses
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

import aomtrack
from aomtrack import AomtrackError, Tracker, find_faces
from aomtrack.detection.templates import TemplateProposer
from aomtrack.landmarks import jitter, nme
from aomtrack.sources.demo import DemoSource
from aomtrack.sources.video import VideoSource

DEMO = DemoSource()
PORTRAIT, POINTS = DEMO.render(0), DEMO.truth(0)
HEAD = PORTRAIT[60:400, 170:470]
EMPTY = np.full((480, 640, 3), 90, np.uint8)


def scene(*heads):
    """Heads at (x, scale), later ones in front."""
    frame = EMPTY.copy()
    for x, scale in heads:
        matrix = np.array([[scale, 0, x - 150 * scale], [0, scale, 240 - 170 * scale]])
        cv2.warpAffine(HEAD, matrix, (640, 480), frame, borderMode=cv2.BORDER_TRANSPARENT)
    return frame


def places(faces):
    return {face.id: face.points[:, 0].mean() for face in faces}


def noisy(count):
    random = np.random.default_rng(0)
    return [
        np.clip(PORTRAIT[..., 1] + random.normal(0, 5, (480, 640)), 0, 255).astype(np.uint8)
        for _ in range(count)
    ]


def test_it_holds_the_demo_from_its_first_frame_through_shadow_and_occluder():
    tracker = Tracker()
    for index in range(0, DEMO.frame_count, 2):
        (face,) = tracker.update(DEMO.render(index), index / 30)
        assert face.id == 0
        assert nme(face.points, DEMO.truth(index)) < 6


def test_a_still_face_does_not_drift_and_smoothing_steadies_it():
    frames = noisy(60)
    raw, smoothed = (
        np.array([tracker.update(frame)[0].points for frame in frames])
        for tracker in (Tracker(1, smoothing=0), Tracker(1))
    )
    assert nme(raw[-10:].mean(axis=0), raw[5:15].mean(axis=0)) < 0.3
    assert jitter(smoothed) < 0.4 * jitter(raw)


def test_smoothing_does_not_lag_behind_a_fast_move():
    raw, smoothed = Tracker(1, smoothing=0), Tracker(1)
    for x in range(150, 500, 20):
        frame = scene((x, 0.7))
        assert nme(smoothed.update(frame)[0].points, raw.update(frame)[0].points) < 1


def test_the_detector_rests_while_every_face_is_held(monkeypatch):
    tracker = Tracker(max_faces=1)
    tracker.update(PORTRAIT)
    monkeypatch.setattr(TemplateProposer, "_peaks", lambda *_: pytest.fail("the detector ran"))
    assert all(tracker.update(DEMO.render(index)) for index in range(40))


def test_it_lets_go_at_a_cut_and_finds_the_face_again():
    tracker = Tracker()
    assert (tracker.update(EMPTY), tracker.state) == ([], "searching")
    assert (len(tracker.update(PORTRAIT)), tracker.state) == (1, "tracking")
    assert (tracker.update(PORTRAIT[::-1]), tracker.state) == ([], "lost")
    assert [face.id for face in tracker.update(PORTRAIT)] == [0]
    for _ in range(70):
        assert tracker.update(EMPTY) == []
    assert tracker.state == "searching"
    assert [face.id for face in tracker.update(PORTRAIT)] == [1]
    tracker.reset()
    assert [face.id for face in tracker.update(PORTRAIT)] == [0]


def test_the_largest_face_is_primary_until_another_is_picked():
    tracker, frame = Tracker(), scene((150, 0.6), (450, 0.9))
    large, small = tracker.update(frame)
    assert large.points[0, 0] > small.points[0, 0]
    tracker.set_primary(small.id)
    assert [face.id for face in tracker.update(frame)] == [small.id, large.id]
    assert places(Tracker(max_faces=1).update(frame))[0] == pytest.approx(450, abs=15)


@pytest.mark.parametrize("wait", [1, 9, 17])
def test_a_newcomer_is_found_within_a_second_and_is_not_primary(wait):
    tracker, both = Tracker(), scene((150, 0.5), (450, 0.9))
    for _ in range(wait):
        tracker.update(scene((150, 0.5)))
    faces = [tracker.update(both) for _ in range(30)][-1]
    assert [face.id for face in faces] == [0, 1]
    assert places(faces) == pytest.approx({0: 150, 1: 450}, abs=15)


def test_faces_keep_their_ids_as_they_cross():
    tracker = Tracker()
    for offset in range(200, -201, -8):
        faces = tracker.update(scene((320 - offset, 0.55), (320 + offset, 0.65)))
        assert len(faces) < 2 or nme(faces[0].points, faces[1].points) > 30
    assert places(faces) == pytest.approx({0: 120, 1: 520}, abs=15)


def test_a_face_that_hides_for_a_second_is_primary_again():
    tracker, both = Tracker(), scene((150, 0.6), (450, 0.9))
    tracker.update(both)
    for _ in range(30):
        assert [face.id for face in tracker.update(scene((150, 0.6)))] == [1]
    assert [face.id for face in [tracker.update(both) for _ in range(3)][-1]] == [0, 1]


def test_a_change_of_frame_size_keeps_the_face():
    tracker = Tracker()
    tracker.update(PORTRAIT)
    (face,) = tracker.update(cv2.resize(PORTRAIT, None, fx=1.5, fy=1.5))
    assert face.id == 0
    assert nme(face.points, (POINTS + 0.5) * 1.5 - 0.5) < 4


def test_grey_and_bgra_frames_and_flipped_views():
    expected = find_faces(PORTRAIT)[0].points
    assert nme(expected, POINTS) < 3
    for image in (cv2.cvtColor(PORTRAIT, cv2.COLOR_BGR2GRAY), cv2.cvtColor(PORTRAIT, cv2.COLOR_BGR2BGRA)):
        assert nme(find_faces(image)[0].points, expected) < 0.3
    assert nme(aomtrack.landmarks.mirrored(find_faces(PORTRAIT[:, ::-1])[0].points, 640), expected) < 1


def test_stills_come_largest_first_and_small_faces_need_min_face():
    frame = scene((100, 0.2), (250, 0.5), (480, 0.9))
    assert places(find_faces(frame)) == pytest.approx({0: 480, 1: 250}, abs=15)
    assert places(find_faces(frame, min_face=24)) == pytest.approx({0: 480, 1: 250, 2: 100}, abs=15)
    assert places(find_faces(frame, max_faces=1)) == pytest.approx({0: 480}, abs=15)
    assert find_faces(EMPTY) == find_faces(PORTRAIT[::-1]) == []


def test_a_face_never_changes_and_threads_agree():
    frames, model = [DEMO.render(index) for index in range(30)], aomtrack.load_model()

    def follow(_):
        tracker = Tracker(model=model)
        return [
            (face, face.points.copy(), face.convergence.steps)
            for frame in frames
            for face in tracker.update(frame)
        ]

    with ThreadPoolExecutor(3) as threads:
        first, *others = threads.map(follow, range(3))
    for run in others:
        for (face, _, _), (_, points, steps) in zip(first, run, strict=True):
            np.testing.assert_array_equal(face.points, points)
            np.testing.assert_array_equal(face.convergence.steps, steps)
    with pytest.raises(ValueError, match="read-only"):
        face.points[0] = 0
    with pytest.raises(dataclasses.FrozenInstanceError):
        face.id = 7


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (None, "NoneType"),
        (PORTRAIT / 255, "float64"),
        (PORTRAIT[..., :2], r"\(480, 640, 2\)"),
        (PORTRAIT[:0], r"\(0, 640, 3\)"),
        (np.broadcast_to(np.uint8(0), (9000, 9000)), "too large"),
    ],
)
def test_a_bad_frame_is_named(frame, cause):
    with pytest.raises(AomtrackError, match=cause):
        Tracker().update(frame)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"max_faces": 0}, "number of faces"),
        ({"fitter": "best"}, "no fitter 'best'"),
        ({"smoothing": -1}, "Smoothing"),
        ({"min_face": 2}, "smallest face"),
        ({"detector": "missing.onnx"}, "missing.onnx: cannot read"),
        ({"detector": __file__}, "not a YuNet"),
    ],
)
def test_a_bad_setting_is_named(settings, cause):
    with pytest.raises(AomtrackError, match=cause):
        Tracker(**settings)


def test_yunet(shared_data, capfd):
    detector = shared_data / "peers" / "face_detection_yunet_2023mar.onnx"
    assert nme(find_faces(PORTRAIT[..., 1], detector=detector)[0].points, POINTS) < 3
    assert len(Tracker(detector=detector).update(scene((150, 0.6), (450, 0.9)))) == 2
    assert not capfd.readouterr().err


@pytest.mark.parametrize(
    "clip", ["talking_glasses.mpg", "head_turns.avi", "changing_light.wmv", "face_then_none.mov"]
)
def test_real_clips(shared_data, clip):
    path, tracker = shared_data / "clips" / clip, Tracker()
    with VideoSource(path) as source:
        for truth in np.load(path.with_suffix(".reference.npz"))["points"][:300, 0]:
            frame = source.read()
            errors = [nme(face.points, truth) for face in tracker.update(frame.image, frame.timestamp)]
            assert errors == [] if np.isnan(truth).any() else len(errors) == 1 and errors[0] < 8
