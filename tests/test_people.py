"""Ids by looks, and the primary face."""

import itertools
import pickle

import cv2
import numpy as np
import pytest

from aomtrack import Tracker
from aomtrack.landmarks import nme
from aomtrack.sources import open_source
from scenes import DEMO, EMPTY, places, scene, watch

SMALL, LARGE = (150, 0.6, 1), (450, 0.9, 2)


def ids(faces):
    return [face.id for face in faces]


def primary(faces):
    return [face.id for face in faces if face.primary]


@pytest.mark.parametrize("gap", [0, 1, 30])
def test_a_stranger_in_the_same_place_gets_a_new_id(gap):
    tracker = Tracker()
    watch(tracker, scene((320, 0.9, 1)), 5)
    for _ in range(gap):
        tracker.update(EMPTY)
    assert ids(watch(tracker, scene((320, 0.9, 2)), 3)) == [1]


@pytest.mark.parametrize("seconds", [5, 300])
def test_a_person_who_comes_back_elsewhere_keeps_their_id(seconds):
    tracker = Tracker()
    tracker.update(scene(SMALL, LARGE), 0)
    tracker.update(EMPTY, 0.1)
    tracker.update(EMPTY, seconds - 1)
    assert places(tracker.update(scene((150, 0.7, 2), (470, 0.8, 1)), seconds)) == pytest.approx(
        {0: 150, 1: 470}, abs=15
    )
    tracker.reset()
    assert ids(tracker.update(scene(SMALL))) == [0]


def test_faces_keep_their_ids_as_they_cross():
    tracker = Tracker()
    for offset in range(200, -201, -8):
        faces = tracker.update(scene((320 - offset, 0.55, 1), (320 + offset, 0.65, 2)))
        assert len(faces) < 2 or nme(faces[0].points, faces[1].points) > 30
    assert places(faces) == pytest.approx({0: 120, 1: 520}, abs=15)


@pytest.mark.parametrize("max_faces", [1, 64])
def test_a_larger_face_takes_over_after_a_second_and_a_passer_by_does_not(max_faces):
    tracker, alone, both = Tracker(max_faces), scene(SMALL), scene(SMALL, LARGE)
    watch(tracker, alone, 20)
    assert all(primary(tracker.update(frame)) == [0] for frame in [both] * 25 + [alone] * 10 + [both] * 25)
    faces = watch(tracker, both, 25)
    assert (places(faces)[faces[0].id], faces[0].primary) == (pytest.approx(450, abs=15), True)
    assert (len(faces), tracker.left_out) == ((1, 1) if max_faces == 1 else (2, 0))


def test_a_face_that_is_only_a_little_larger_does_not_take_over():
    tracker = Tracker()
    watch(tracker, scene((150, 0.7, 1)), 20)
    assert primary(watch(tracker, scene((150, 0.7, 1), (450, 0.78, 2)), 70)) == [0]


def test_nobody_is_primary_while_the_primary_face_hides_briefly():
    tracker = Tracker()
    assert primary(watch(tracker, scene(SMALL, LARGE), 10)) == [0]
    for _ in range(30):
        faces = tracker.update(scene(SMALL))
        assert (ids(faces), primary(faces)) == ([1], [])
    faces = watch(tracker, scene(SMALL, LARGE), 3)
    assert (ids(faces), primary(faces)) == ([0, 1], [0])
    assert primary(watch(tracker, scene(SMALL), 70)) == [1]


@pytest.mark.parametrize("other", [(150, 0.6, 2), (450, 0.6, 2)], ids=["in place", "elsewhere"])
def test_at_a_cut_the_new_face_is_primary_at_once(other):
    tracker = Tracker()
    for shot, frame in enumerate([scene(SMALL), scene(other)] * 2):
        assert [primary(tracker.update(frame)) for _ in range(40)][2:] == [[shot % 2]] * 38


def test_a_pin_follows_a_person_who_leaves_and_comes_back():
    tracker = Tracker()
    tracker.update(scene(SMALL, LARGE))
    tracker.set_primary(7)
    assert tracker.pinned is None
    tracker.set_primary(1)
    assert ids(watch(tracker, scene(SMALL, LARGE), 60)) == [1, 0]
    assert primary(watch(tracker, scene(LARGE), 150)) == []
    back = scene((160, 0.9, 2), (480, 0.6, 1))
    faces = watch(tracker, back, 50)
    assert (ids(faces), primary(faces), tracker.pinned) == ([1, 0], [1], 1)
    tracker.set_primary(None)
    assert primary(watch(tracker, back, 35)) == [0]


def test_a_face_carries_no_signature():
    (face,) = Tracker().update(scene(LARGE))
    assert len(pickle.dumps(face)) < 12_000


def test_real_strangers_differ_and_a_smile_changes_nobody(shared_data):
    photos = [
        (cv2.imread(str(path)), cv2.imread(str(path).replace("neutral", "smiling")))
        for path in sorted((shared_data / "studio").glob("*neutral_front.jpg"))[-10:]
    ]
    tracker, clock = Tracker(), itertools.count(0, 1 / 30)
    for expression in (0, 1):
        for number, person in enumerate(photos):
            assert ids([tracker.update(person[expression], next(clock)) for _ in range(4)][-1]) == [number]


@pytest.mark.parametrize(("gap", "place"), [(0, 760), (9, 150)])
def test_a_stranger_who_follows_someone_in_fast_motion_gets_a_new_id(shared_data, gap, place):
    def shown(photo, x):
        scale = 300 / len(photo)
        matrix = np.array([[scale, 0, x - scale * photo.shape[1] / 2], [0, scale, 30]])
        return cv2.warpAffine(photo, matrix, (960, 360), borderMode=cv2.BORDER_REPLICATE)

    photos = [
        cv2.imread(str(path)) for path in sorted((shared_data / "studio").glob("*neutral_front.jpg"))[:13]
    ]
    merged = 0
    for first, second in itertools.pairwise(photos):
        tracker = Tracker()
        for x in range(600, 760, 20):
            tracker.update(shown(first, x))
        for _ in range(gap):
            tracker.update(np.full((360, 960, 3), 200, np.uint8))
        merged += ids(watch(tracker, shown(second, place), 12)) == [0]
    assert merged <= 2


@pytest.mark.parametrize("thorough", [False, True])
@pytest.mark.parametrize("picture", ["pixels", "image"])
def test_three_people_have_three_ids_and_the_nearest_is_primary(shared_data, thorough, picture):
    tracker = Tracker(thorough=thorough)
    with open_source(shared_data / "clips" / "three_faces.avi") as source:
        frames = [tracker.update(getattr(frame, picture), frame.timestamp) for frame in source]
    assert len({face.id for faces in frames for face in faces}) == 3
    nearest = [
        faces[0].primary and faces[0] is max(faces, key=lambda face: face.points.var(axis=0).sum())
        for faces in frames
        if faces
    ]
    assert sum(nearest) > 0.9 * len(frames)


@pytest.mark.parametrize(
    ("clip", "count"),
    [
        ("hard/twelve_people.mp4", 12),
        ("hard/dark_noisy.mp4", 1),
        ("hard/interlaced.mp4", 1),
        ("hard/nod_brows.mp4", 1),
        ("clips/beard_two_faces.mp4", 2),
    ],
)
def test_each_person_in_a_clip_has_one_id(shared_data, clip, count):
    tracker = Tracker()
    with open_source(shared_data / clip) as source:
        assert (
            len({face.id for frame in source for face in tracker.update(frame.pixels, frame.timestamp)})
            == count
        )


def test_a_dissolve_ends_on_a_new_id():
    tracker, first, second = Tracker(), scene((320, 0.9, 1)), scene((320, 0.9, 2))
    second[..., 0] //= 2
    watch(tracker, first, 20)
    for share in np.linspace(0, 1, 15):
        tracker.update(cv2.addWeighted(first, 1 - share, second, share, 0))
    assert ids(watch(tracker, second, 5)) not in ([0], [])


@pytest.mark.parametrize("interval", [1 / 240, 1, 1000 / 30])
def test_one_person_has_one_id_at_any_frame_rate(interval):
    tracker, step = Tracker(), 30 if interval == 1 else 4
    frames = (DEMO.render(index) for index in range(0, DEMO.frame_count, step))
    assert {tuple(ids(tracker.update(frame, n * interval))) for n, frame in enumerate(frames)} == {(0,)}


def swaying(frame, large_sways):
    sway = 12 * np.sin(frame / 5)
    return scene((150 + sway, 0.6, 1), (450 + sway * large_sways, 0.9, 2))


@pytest.mark.parametrize("max_faces", [1, 64])
def test_a_face_that_has_never_moved_yields_to_one_that_does(max_faces):
    tracker = Tracker(max_faces)
    leaders = [tracker.update(swaying(frame, False))[0].points[:, 0].mean() for frame in range(120)]
    assert min(leaders[:75]) > 400 and max(leaders[100:]) < 200


def test_a_person_who_sits_still_stays_primary():
    tracker = Tracker()
    assert all(primary(tracker.update(swaying(frame, frame < 20))) == [0] for frame in range(150))


def test_the_talker_takes_over_from_a_poster(shared_data):
    tracker = Tracker()
    with open_source(shared_data / "hard" / "poster.mp4") as source:
        talker, poster = [tracker.update(frame.pixels, frame.timestamp) for frame in source][-1]
    assert talker.primary and np.ptp(talker.points[:, 0]) < np.ptp(poster.points[:, 0])


def test_the_papers_fitter_tells_people_apart_as_the_cascade_does(shared_data):
    tracker = Tracker(fitter="project-out")
    with open_source(shared_data / "hard" / "dissolves.mp4") as source:
        ids = [face.id for frame in source for face in tracker.update(frame.pixels, frame.timestamp)]
    assert ids == sorted(ids) and len(set(ids)) == 8
