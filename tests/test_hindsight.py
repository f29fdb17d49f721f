import itertools
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import aomtrack
from aomtrack.finders import finder_for
from aomtrack.results import hindsight, linking, pictures
from aomtrack.results.grouping import Evidence, group
from aomtrack.sources import open_source
from aomtrack.sources.demo import DemoSource
from aomtrack_cli.main import app
from media import faces, write_video

ARRIVAL = 9


def tracked(path, **options):
    return aomtrack.track_video(path, corrections=False, **options)


@pytest.fixture(scope="module")
def arrival(tmp_path_factory):
    """A second face appears beside the first."""
    images = [
        cv2.hconcat([image, image[:, ::-1] * (index >= ARRIVAL)]) for index, image in enumerate(faces(40))
    ]
    return write_video(tmp_path_factory.mktemp("hindsight") / "arrival.mp4", images)


@pytest.fixture
def late(monkeypatch):
    """The tracker's search does not look again until frame 25."""
    find = aomtrack.Tracker._find_faces

    def seldom(tracker, *arguments, **options):
        if not tracker.tracks or tracker._timestamp >= 1:
            find(tracker, *arguments, **options)

    monkeypatch.setattr(aomtrack.Tracker, "_find_faces", seldom)


@pytest.mark.parametrize("kept", [60, 3], ids=["from memory", "decoded again"])
def test_a_newcomer_is_tracked_back_to_where_they_appeared_and_no_further(arrival, late, monkeypatch, kept):
    monkeypatch.setattr(pictures, "MAX_FRAMES", kept)
    with open_source(arrival) as source:
        tracker = finder_for(source, aomtrack.TrackerConfig())
        assert sum(len(tracker.update(frame.pixels, frame.timestamp)) == 2 for frame in source) <= 15
    found = tracked(arrival).faces
    assert found["frame"][found["id"] == 1].tolist() == [*range(ARRIVAL, 40)]
    assert found["primary"].tolist() == (found["id"] == 0).tolist()


def test_no_frame_gets_more_faces_than_the_limit(arrival, late):
    assert tracked(arrival, max_faces=1).faces["frame"].tolist() == [*range(40)]


def test_a_doubtful_span_is_fitted_again_from_its_far_side(tmp_path, monkeypatch):
    video, report = write_video(tmp_path / "a.mp4", faces(20)), aomtrack.Tracker._report
    right = tracked(video).columns()

    def stuck(tracker, *arguments):
        face = report(tracker, *arguments)
        if not 0.3 < tracker._timestamp < 0.5:
            return face
        return replace(
            face, confidence=0.6, convergence=face.convergence._replace(shapes=face.convergence.shapes + 9)
        )

    monkeypatch.setattr(aomtrack.Tracker, "_report", stuck)
    mended = tracked(video).columns()
    assert mended["confidence"].min() > 0.9 and mended["x_30"] == pytest.approx(right["x_30"], abs=0.5)


def test_rows_are_the_same_however_they_are_batched_and_raw_with_no_smoothing(tmp_path, monkeypatch):
    video = write_video(tmp_path / "a.mp4", faces(40))
    whole = tracked(video).columns()
    monkeypatch.setattr(hindsight, "BATCH", 7)
    monkeypatch.setattr(hindsight, "LOOK_BACK", 0)
    batched = tracked(video).columns()
    assert batched["frame"].tolist() == [*range(1, 41)] and batched["y_57"] == pytest.approx(
        whole["y_57"], abs=0.1
    )
    with open_source(video) as source:
        tracker = finder_for(source, aomtrack.TrackerConfig(smoothing=0))
        raw = [tracker.update(frame.pixels, frame.timestamp)[0] for frame in source]
    unsmoothed = tracked(video, smoothing=0).columns()
    assert unsmoothed["y_57"] == pytest.approx([face.points[57, 1] for face in raw], abs=0.006)
    assert unsmoothed["jawOpen"] == pytest.approx([face.blendshapes["jawOpen"] for face in raw], abs=0.001)


@pytest.mark.parametrize("most_known", [256, 2])
def test_someone_who_keeps_coming_back_has_one_id(tmp_path, monkeypatch, most_known):
    monkeypatch.setattr(linking, "MOST_KNOWN", most_known)
    image = DemoSource((320, 240)).render(0)
    found = tracked(write_video(tmp_path / "a.mp4", ([image] * 20 + [0 * image] * 2) * 3)).faces
    assert len(found) == 60 and len(set(found["id"])) == 1


@pytest.mark.parametrize(("clip", "frames"), [("back_turned.mp4", [90]), ("twelve_people.mp4", [30] * 12)])
def test_each_person_has_one_id_of_their_own(shared_data, clip, frames):
    assert np.bincount(tracked(shared_data / "hard" / clip).faces["id"]).tolist() == frames


def test_a_personal_model_links_people_too(tmp_path):
    video = write_video(tmp_path / "a.mp4", faces(120)[::3])
    app(["personalise", str(video), "-o", str(tmp_path / "me.npz")], standalone_mode=False)
    assert tracked(video, model=tmp_path / "me.npz").faces["id"].tolist() == [0] * 40


def people_of(scores, ids, frames=None):
    evidence = Evidence(scores, set(range(len(ids))), {each: {face_id} for each, face_id in enumerate(ids)})
    return group(np.array(frames or range(len(ids))), np.arange(len(ids)), evidence).tolist()


def test_looks_join_and_part_what_the_tracker_had():
    assert people_of({(0, 1): 1, (0, 2): 9, (1, 2): 1}, ids=[0, 1, 0]) == [0, 0, 0]
    assert people_of({(0, 1): -1, (0, 2): 9}, ids=[0, 0, 0]) == [0, 1, 0]
    assert people_of({(0, 1): 9}, ids=[0, 1], frames=[0, 0]) == [0, 1]


def test_a_crowd_needs_better_odds_and_a_look_alike_does_not_join_two_strangers():
    assert people_of({(0, 1): 1, (2, 3): 2}, ids=range(5)) == [0, 1, 2, 2, 3]
    assert people_of({(0, 1): 9, (0, 2): 9, (1, 2): 9, (2, 3): 5}, ids=range(4)) == [0, 0, 0, 1]


def test_two_look_alikes_side_by_side_stay_two_through_hundreds_of_tracklets():
    pairs = itertools.combinations(range(300), 2)
    scores = {(one, other): 1 if (one - other) % 2 else 9 for one, other in pairs}
    assert people_of(scores, ids=[0, 1] * 150, frames=[each // 2 for each in range(300)]) == [0, 1] * 150


@settings(max_examples=50, deadline=None, derandomize=True, database=None)
@given(
    st.sets(st.tuples(st.integers(0, 9), st.integers(0, 5))),
    st.dictionaries(st.tuples(st.integers(0, 5), st.integers(0, 5)), st.floats(-3, 12)),
)
def test_no_frame_has_a_person_twice_and_ids_count_up_as_people_appear(seen, scores):
    frames, tracklets = np.array(sorted(seen), int).reshape(-1, 2).T
    ids = group(
        frames, tracklets, Evidence(scores, set(range(6)), {each: {each} for each in range(6)})
    ).tolist()
    assert len(set(zip(frames.tolist(), ids, strict=True))) == len(ids)
    firsts = [frames[ids.index(person)] for person in range(len(set(ids)))]
    assert firsts == sorted(firsts)
