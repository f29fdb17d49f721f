import copy
import dataclasses
import itertools
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

import aomtrack
from aomtrack import AomtrackError, Tracker, find_faces
from aomtrack.fitting import cascade_for
from aomtrack.landmarks import as_complex, jitter, nme, radius
from aomtrack.sources.video import VideoSource
from scenes import DEMO, EMPTY, FACE_WIDTH, POINTS, PORTRAIT, paste, places, scene, watch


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


def test_it_lets_go_at_a_cut_and_finds_the_face_again():
    tracker = Tracker()
    assert (tracker.update(EMPTY), tracker.state) == ([], "searching")
    assert (len(watch(tracker, PORTRAIT, 3)), tracker.state) == (1, "tracking")
    assert (tracker.update(EMPTY), tracker.state) == ([], "lost")
    assert [face.id for face in tracker.update(PORTRAIT)] == [0]
    assert (watch(tracker, EMPTY, 70), tracker.state) == ([], "searching")


# At 266, 283 and 294 the whole head passes for a doubtful face, which must not hide the real one.
@pytest.mark.parametrize("degrees", [*range(0, 360, 40), 266, 283, 294])
def test_a_face_is_found_any_way_up(degrees):
    turn = cv2.getRotationMatrix2D((320, 240), degrees, 0.8)
    frame, truth = cv2.warpAffine(PORTRAIT, turn, (640, 480)), POINTS @ turn[:, :2].T + turn[:, 2]
    for (face,) in (Tracker().update(frame), find_faces(frame)):
        assert nme(face.points, truth) < 4


def test_a_face_taller_than_the_frame_is_found_and_its_missing_points_are_not_visible():
    top, bottom = np.interp((0.08, 0.85), (0, 1), (POINTS[:, 1].min(), POINTS[:, 1].max())).astype(int)
    (face,) = Tracker().update(cv2.resize(PORTRAIT[top:bottom], None, fx=3, fy=3))
    assert nme(face.points, (POINTS - (0, top) + 0.5) * 3 - 0.5) < 6
    assert face.visibility[8] == 0 and face.visibility[30] > 0.8


def test_covered_points_are_not_visible():
    frame = PORTRAIT.copy()
    cv2.fillConvexPoly(frame, POINTS[[*range(2, 15), 29]].astype(np.int32), (220, 200, 170))
    (face,) = watch(Tracker(), frame, 4)
    assert face.visibility[48:].max() < 0.5 < face.visibility[36:48].min()
    # Her hair reaches the two ends of the jaw.
    assert Tracker().update(PORTRAIT)[0].visibility[[*range(1, 16), *range(17, 68)]].min() > 0.5


@pytest.mark.parametrize("wait", [1, 20])
@pytest.mark.parametrize(("width", "frames"), [(42, 60), (200, 15)])
def test_a_newcomer_is_found_in_time_in_1080p(width, frames, wait):
    tracker, one = Tracker(), paste(np.full((1080, 1920, 3), 90, np.uint8), 500, 500, 2)
    watch(tracker, one, wait)
    faces = watch(tracker, paste(one.copy(), 1290, 555, width / FACE_WIDTH), frames)
    assert places(faces) == pytest.approx({0: 500, 1: 1290}, abs=30)


def test_a_crowd_is_followed_whole_or_else_its_largest_faces_are():
    frame = np.full((1080, 1920, 3), 90, np.uint8)
    for index in range(66):
        paste(frame, 90 + index % 11 * 170, 90 + index // 11 * 175, 0.33 if index in (20, 40) else 0.48)
    tracker = Tracker()
    faces = watch(tracker, frame, 3)
    assert (len(faces), tracker.left_out, len(find_faces(frame))) == (64, 2, 66)
    assert min(np.ptp(face.points[:, 0]) for face in faces) > 0.42 * FACE_WIDTH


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


def test_stills_come_largest_first_down_to_32_pixels():
    frame = scene((100, 33 / FACE_WIDTH), (250, 0.5), (480, 0.9))
    assert places(find_faces(frame)) == pytest.approx({0: 480, 1: 250, 2: 100}, abs=15)
    assert places(find_faces(frame, min_face=64)) == pytest.approx({0: 480, 1: 250}, abs=15)
    assert places(find_faces(frame, max_faces=1)) == pytest.approx({0: 480}, abs=15)
    assert find_faces(EMPTY) == []
    assert len(find_faces(paste(np.full((3000, 4000, 3), 90, np.uint8), 3000, 2000, 33 / FACE_WIDTH))) == 1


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
        ({"smoothing": "x"}, "smoothing must be a number"),
        ({"fov": "1"}, "fov must be a number"),
        ({"model": 3}, "model must be a model or its path"),
        ({"detector": 3}, "detector must be a path"),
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
            errors = [nme(face.points, truth) for face in tracker.update(frame.pixels, frame.timestamp)]
            assert errors == [] if np.isnan(truth).any() else len(errors) == 1 and errors[0] < 8


@pytest.mark.parametrize("wait", [4, 5, 6])
def test_a_patch_over_one_eye_of_a_calm_face_is_noticed_at_once(wait):
    tracker, covered = Tracker(1), PORTRAIT.copy()
    cv2.rectangle(covered, (POINTS[36] - 14).astype(int), (POINTS[39] + (8, 14)).astype(int), (150,) * 3, -1)
    (before,) = watch(tracker, PORTRAIT, wait)
    assert tracker.update(covered)[0].visibility[36:42].mean() < before.visibility[36:42].mean()


@pytest.mark.parametrize("wait", [4, 5, 6])
def test_a_calm_face_that_starts_to_move_is_followed_in_that_frame(wait):
    tracker = Tracker(1, smoothing=0)
    (before,) = watch(tracker, PORTRAIT, wait)
    (after,) = tracker.update(np.roll(PORTRAIT, 5, axis=1))
    assert (after.points - before.points).mean(axis=0) == pytest.approx((5, 0), abs=0.3)


@pytest.mark.parametrize(("speed", "growth"), [(3, 0), (0, 0.012), (2, -0.008)])
def test_a_face_that_moves_or_grows_steadily_does_not_fall_behind(speed, growth):
    tracker, centre, faces, errors = Tracker(1, smoothing=0), POINTS.mean(axis=0), [], []
    for frame in range(30):
        matrix = cv2.getRotationMatrix2D(tuple(centre), 0, (1 + growth) ** frame)
        matrix[0, 2] += speed * frame
        faces += tracker.update(cv2.warpAffine(PORTRAIT, matrix, (640, 480)))
        errors.append(nme((faces[-1].points - matrix[:, 2]) / matrix[0, 0], faces[0].points))
    assert len(faces) == 30 and max(errors) < 1.5


def test_still_faces_that_are_hard_to_read_do_not_creep(shared_data):
    noise, strays = np.random.default_rng(0).normal(0, 2, (31, 360, 360)), []
    for path in sorted((shared_data / "diverse" / "train").glob("*.jpg"))[:30]:
        tracker, photo = Tracker(1), cv2.resize(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), (240, 240))
        frames = np.clip(np.pad(photo, 60, "edge") + noise, 0, 255).astype(np.uint8)
        track = [face.points for at in range(180) for face in tracker.update(frames[at % 31], at / 120)][60:]
        if track:
            strays.append(abs(track - np.mean(track, axis=0)).max() / radius(track[0]))
    assert len(strays) > 25 and np.percentile(strays, 75) < 0.02


def test_a_fitter_that_lands_elsewhere_keeps_the_id(shared_data):
    tracker = Tracker()
    with VideoSource(shared_data / "clips" / "talking_goatee.mpg") as source:
        for index in range(25):
            tracker.set_fitter("cascade" if index < 20 else "aam")
            assert [face.id for face in tracker.update(source.read().image)] == [0]


def test_a_cover_that_fades_in_is_noticed():
    tracker, covered = Tracker(1), PORTRAIT.copy()
    cv2.rectangle(covered, (POINTS[48] - 25).astype(int), (POINTS[54] + (25, 45)).astype(int), (200,) * 3, -1)
    watch(tracker, PORTRAIT, 10)
    for share in np.linspace(0, 1, 60):
        (face,) = tracker.update(cv2.addWeighted(covered, share, PORTRAIT, 1 - share, 0))
    assert face.visibility[48:].mean() < 0.5


def test_a_calm_face_does_not_drift_or_fall_behind_a_slow_move():
    tracker, errors = Tracker(1, smoothing=0), []
    for shift in np.arange(60) * 0.7:
        (face,) = tracker.update(cv2.warpAffine(PORTRAIT, np.array([[1, 0, shift], [0, 1, 0]]), (640, 480)))
        errors.append((face.points - POINTS).mean(axis=0) - (shift, 0))
    assert np.std(errors[5:], axis=0).max() < 0.1


def test_distant_faces_are_found_in_a_small_frame_that_has_no_nearer_one():
    frame = paste(EMPTY[:270, :480].copy(), 100, 130, 18 / FACE_WIDTH)
    assert len(Tracker().update(frame)) == len(find_faces(frame)) == 1
    assert Tracker(min_face=40).update(frame) == find_faces(frame, min_face=40) == []
    later = Tracker()
    later.update(EMPTY[:270, :480])
    assert len(watch(later, frame, 30)) == 1


def test_a_point_that_has_slid_out_of_the_frame_is_at_once_not_visible():
    tracker, outside = Tracker(1, smoothing=0), 0
    for shift in range(180, 300, 3):
        (face,) = tracker.update(cv2.warpAffine(PORTRAIT, np.array([[1.0, 0, shift], [0, 1, 0]]), (640, 480)))
        assert not face.visibility[face.points[:, 0] > 640].any()
        outside += face.box[2] > 640
    assert outside > 5


def test_distant_faces_that_are_left_out_stay_counted():
    frame, tracker = EMPTY[:270, :480].copy(), Tracker(1)
    for x in (100, 300):
        paste(frame, x, 130, 19 / FACE_WIDTH)
    assert {(len(tracker.update(frame)), tracker.left_out) for _ in range(150)} == {(1, 1)}


def test_a_fit_that_the_aom_doubts_has_less_merit():
    fit = cascade_for(aomtrack.load_model()).fit(PORTRAIT, as_complex(POINTS).copy())
    doubted = fit._replace(convergence=fit.convergence._replace(correlation=0.4))
    assert fit.merit == fit.logit > doubted.merit + 4


def test_with_no_smoothing_a_frame_is_the_whole_fit_of_its_start():
    tracker, cascade = Tracker(1, smoothing=0), cascade_for(aomtrack.load_model())
    for index, frame in enumerate(noisy(20)):
        (face,) = tracker.update(frame)
        start, *steps = face.convergence.shapes
        np.testing.assert_array_equal(as_complex(face.points), steps[-1])
        if index:
            again = cascade.run(
                cascade.tracking._replace(start_modes=0, frontal_modes=0), frame[..., None], start
            )
            np.testing.assert_allclose(again.convergence.shapes[1:], steps, atol=0.01)
            np.testing.assert_allclose(again.visibility, face.visibility, atol=0.01)


def test_a_jump_gets_a_second_pass_and_both_are_in_its_record():
    tracker = Tracker(1, smoothing=0)
    (before,) = watch(tracker, PORTRAIT, 3)
    (after,) = tracker.update(np.roll(PORTRAIT, 16, axis=1))
    shapes = after.convergence.shapes
    assert after.convergence.stages == 2 * before.convergence.stages
    assert (shapes[-1] - shapes[0]).mean() == pytest.approx(16, abs=0.5)


def test_a_fit_that_is_stuck_in_the_wrong_pose_is_found_afresh():
    tracker, cascade = Tracker(1, smoothing=0), cascade_for(aomtrack.load_model())
    watch(tracker, PORTRAIT, 3)
    (track,) = tracker._people.held
    profile = track.fit.region.centre + track.fit.region.radius * cascade.view_means[3]
    track.fit = cascade.run(cascade.finishing, PORTRAIT, profile)._replace(region=track.fit.region)
    (face,) = tracker.update(PORTRAIT)
    assert face.id == 0 and nme(face.points, POINTS) < 3


def test_a_mouth_stays_put_under_a_patch():
    tracker, hidden = Tracker(1), PORTRAIT.copy()
    cv2.rectangle(hidden, (POINTS[48] - 25).astype(int), (POINTS[54] + (45, 75)).astype(int), (200,) * 3, -1)
    (before,), (after,) = watch(tracker, PORTRAIT, 5), watch(tracker, hidden, 8)
    reported, fitted = (
        abs(shape - as_complex(before.points))[48:].mean()
        for shape in (as_complex(after.points), after.convergence.shapes[-1])
    )
    assert reported < 0.6 * fitted


def test_the_lower_lip_stays_below_a_real_tongue(shared_data):
    path, tracker = shared_data / "clips" / "extreme_expressions.mp4", Tracker(1)
    with VideoSource(path) as source:
        found = [tracker.update(frame.image)[0].points for frame in itertools.islice(source, 700, 758)]
    reference = np.load(path.with_suffix(".reference.npz"))["points"][738:758, 0]
    gaps = [
        np.linalg.norm(each[:, 66] - each[:, 62], axis=1).mean() for each in (np.array(found[38:]), reference)
    ]
    assert gaps[0] == pytest.approx(gaps[1], rel=0.25)


def test_lips_that_have_shut_read_as_shut(shared_data):
    tracker = Tracker()
    with VideoSource(shared_data / "clips" / "talking_goatee.mpg") as source:
        faces = [tracker.update(frame.pixels, frame.timestamp)[0] for frame in source]
    assert max(face.expression.mouth_opening for face in faces[66:71]) < 4


def test_new_settings_keep_each_persons_head():
    changed, left_alone = Tracker(), Tracker()
    for tracker in (changed, left_alone):
        watch(tracker, PORTRAIT, 40)
    changed.set_config(dataclasses.replace(changed.config, max_faces=3))
    np.testing.assert_array_equal(*(each.update(PORTRAIT)[0].pose.matrix for each in (changed, left_alone)))


@pytest.mark.parametrize("change", [{"model": 3}, {"model": "missing.npz"}, {"detector": __file__}])
def test_settings_that_cannot_be_used_change_nothing(change):
    tracker = Tracker()
    tracker.update(PORTRAIT)
    config = tracker.config
    with pytest.raises(AomtrackError):
        tracker.set_config(dataclasses.replace(config, smoothing=3, **change))
    assert tracker.config is config and [face.id for face in tracker.update(PORTRAIT)] == [0]


def test_a_model_with_other_signatures_keeps_the_faces_in_view():
    tracker, model = Tracker(), aomtrack.load_model()
    watch(tracker, PORTRAIT, 3)
    tracker.set_model(dataclasses.replace(model, views=model.views[:1]))
    assert [face.id for face in watch(tracker, PORTRAIT, 3)] == [0]


def test_a_faces_record_cannot_be_changed():
    with pytest.raises(ValueError, match="read-only"):
        Tracker().update(PORTRAIT)[0].convergence.shapes[-1] += 100


def test_a_copy_goes_on_alone_from_where_the_tracker_was():
    tracker, frames = Tracker(), noisy(20)
    for frame in frames[:10]:
        tracker.update(frame)
    twin = copy.deepcopy(tracker)
    there, here = ([each.update(frame)[0].points for frame in frames[10:]] for each in (twin, tracker))
    np.testing.assert_array_equal(there, here)
    assert twin.model is tracker.model


@pytest.mark.parametrize("timestamp", ["x", np.nan, np.inf])
def test_a_bad_timestamp_is_named(timestamp):
    with pytest.raises(AomtrackError, match="timestamp"):
        Tracker().update(PORTRAIT, timestamp)


@pytest.mark.parametrize("times", [(0, 1e-12, 1 / 30), (-1e308, 1e308, 1e308)])
def test_absurd_timestamps_do_not_lose_a_moving_face(times):
    tracker = Tracker(smoothing=0)
    for index, time in enumerate(times):
        (face,) = tracker.update(np.roll(PORTRAIT, 3 * index, axis=1), time)
    assert face.id == 0 and abs(face.convergence.shapes[0] - face.convergence.shapes[-1]).mean() < 30
    assert np.isfinite(face.pose.matrix).all() and np.isfinite(tracker._people.now)


def test_a_fit_that_slips_gets_a_second_opinion_at_once():
    tracker, cascade = Tracker(1, smoothing=0), cascade_for(aomtrack.load_model())
    watch(tracker, PORTRAIT, 3)
    (track,) = tracker._people.held
    profile = track.fit.region.centre + track.fit.region.radius * cascade.view_means[3]
    track.fit = track.fit._replace(convergence=cascade.run(cascade.finishing, PORTRAIT, profile).convergence)
    track.retry_at = np.inf
    assert nme(tracker.update(PORTRAIT)[0].points, POINTS) < 3


def test_a_man_who_turns_back_from_profile_is_not_left_there(shared_data):
    tracker = Tracker()
    with VideoSource(shared_data / "clips" / "beard_two_faces.mp4") as source:
        men = [tracker.update(frame.pixels, frame.timestamp)[0] for frame in itertools.islice(source, 112)]
    assert all(man.id == 0 and man.confidence > 0.85 for man in men[106:])


def test_a_weak_fit_straight_after_a_strong_one_is_let_go(monkeypatch):
    tracker = Tracker()
    watch(tracker, PORTRAIT, 3)
    follower, (track,) = tracker._follower, tracker._people.held
    weak = track.fit._replace(logit=0.0)
    monkeypatch.setattr(follower, "_fit", lambda *_: weak)
    assert follower.follow(EMPTY, track, track.seen_at + 1 / 30) is None
    track.fit = weak
    assert follower.follow(EMPTY, track, track.seen_at + 1 / 30)
