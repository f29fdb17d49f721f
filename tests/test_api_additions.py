import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

import aomtrack
from aomtrack.finders import StillFinder
from aomtrack.landmarks import nme
from aomtrack.outputs import OutputError, open_file_output
from aomtrack.outputs.drawing import GAZE_COLOUR, GAZE_LENGTH, gaze_lines
from aomtrack.pipeline import Pipeline
from aomtrack.signals import UNKNOWN, Gaze
from aomtrack.sources import open_source
from aomtrack.sources.demo import DemoSource
from media import faces, result


@pytest.fixture(scope="module")
def face():
    return aomtrack.find_faces(faces(1)[0])[0]


def test_dir_lists_the_public_names():
    assert {"Tracker", "find_faces", "draw", "AomtrackError"} <= set(dir(aomtrack))
    assert all(getattr(aomtrack, name).__module__.startswith("aomtrack.") for name in dir(aomtrack))


def test_to_dict_is_plain_and_says_what_json_lines_says(tmp_path, face):
    output = open_file_output(path := tmp_path / "out.jsonl", DemoSource())
    output.write(result(faces(1)[0], [face]))
    output.close()
    (line,) = json.loads(path.read_text())["faces"]
    plain = face.to_dict()
    assert json.loads(json.dumps(plain, allow_nan=False)) == plain
    assert plain.pop("box") == list(face.box) and line.pop("blinks") == []
    assert list(plain) == list(line)
    for key, value in line.items():
        if isinstance(value, dict):
            # A file's action units are five times its rounded weights, rounded again.
            assert plain[key] == pytest.approx(value, abs=0.008)
        else:
            np.testing.assert_allclose(np.array(plain[key], float), np.array(value, float), atol=0.06)


@pytest.mark.parametrize("conversion", [cv2.COLOR_BGR2RGB, cv2.COLOR_BGR2GRAY, cv2.COLOR_BGR2BGRA])
def test_draw_marks_a_copy_of_any_image(face, conversion):
    image = np.asfortranarray(cv2.cvtColor(faces(1)[0], conversion))
    image.flags.writeable = False
    drawn, plain = aomtrack.draw(image, [face]), aomtrack.draw(image, [])
    assert drawn.shape == (240, 320, 3) and (plain == np.atleast_3d(image)[:, :, :3]).all()
    change = cv2.absdiff(drawn, plain).max(axis=2)
    across, down = np.rint(face.points).astype(int).T
    assert np.median(change[down, across]) > 40 and not change[:, :60].any()


def test_draw_shows_the_pupils_and_the_gaze(face):
    lines = gaze_lines(face)
    assert np.array_equal(lines[:, 0], face.pupils) and not len(gaze_lines(replace(face, signals=UNKNOWN)))
    across, down = np.rint(face.pupils).astype(int).T
    assert aomtrack.draw(faces(1)[0], face)[down, across, ::-1].tolist() == [list(GAZE_COLOUR)] * 2

    aside = replace(face, points=face.points + 150)
    to_lens = -aside.points_3d[[37, 43]] / np.linalg.norm(aside.points_3d[[37, 43]], axis=1, keepdims=True)
    for vectors, reach in ((to_lens, 0), (to_lens + np.array([0.5, 0, 0]), 0.5 * GAZE_LENGTH)):
        vars(aside)["gaze"] = Gaze((0, 0), vectors)
        moves = np.diff(gaze_lines(aside), axis=1)[:, 0] / np.linalg.norm(face.points[27] - face.points[8])
        assert moves == pytest.approx(np.array([[reach, 0]] * 2), abs=0.02)


def test_draw_refuses_what_is_no_image(face):
    with pytest.raises(aomtrack.AomtrackError, match="uint8"):
        aomtrack.draw(faces(1)[0] / 255, [face])


def test_boxes_choose_the_faces_and_their_order(face):
    image = np.hstack([faces(1)[0]] * 3 + [np.zeros((240, 320, 3), np.uint8)])
    first, _, third, empty = (np.add(face.box, (320 * n, 0, 320 * n, 0)) for n in range(4))
    loose = np.add(first, (-15, -35, 20, 10))
    found = aomtrack.find_faces(image, boxes=[third, empty, loose, (-900, -900, -800, -800)])
    assert [each.id for each in found] == [0, 2] and sum(each.primary for each in found) == 1
    assert nme(found[0].points - (640, 0), face.points) < 2 > nme(found[1].points, face.points)
    assert [each.id for each in aomtrack.find_faces(image, boxes=[third, loose], max_faces=1)] == [1]
    assert aomtrack.find_faces(image, boxes=[]) == []


def test_a_face_in_a_box_may_lie_on_its_side(face):
    points = np.column_stack([face.points[:, 1], 319 - face.points[:, 0]])
    (found,) = aomtrack.find_faces(np.rot90(faces(1)[0]), boxes=[(*points.min(axis=0), *points.max(axis=0))])
    assert nme(found.points, points) < 2


@pytest.mark.parametrize(
    ("boxes", "cause"),
    [
        ((10, 10, 90, 90), "a list of"),
        ([(10, 10, 90, 90), (1, 2)], "a list of"),
        ([(10, 10, 90, 90), (100, 80, 60, 60)], "Box 1"),
        ([(0.2, 0.2, 0.6, 0.7)], "in pixels"),
        ([(0, 0, np.nan, 90)], "within"),
        ([(0, 0, 1e12, 90)], "within"),
        (np.ones((10_001, 4)), "too many"),
    ],
)
def test_bad_boxes_are_named(boxes, cause):
    with pytest.raises(aomtrack.AomtrackError, match=cause):
        aomtrack.find_faces(faces(1)[0], boxes=boxes)


def test_a_photo_is_annotated_and_a_video_is_refused(tmp_path, face):
    cv2.imwrite(str(photo := tmp_path / "in.png"), faces(1)[0])
    source = open_source(photo)
    outputs = [open_file_output(tmp_path / name, source) for name in ("out.png", "out.JPG")]
    Pipeline(source, StillFinder(), outputs).run()
    assert (cv2.imread(str(tmp_path / "out.png")) == aomtrack.draw(faces(1)[0], [face])).all()
    assert (tmp_path / "out.JPG").read_bytes().startswith(b"\xff\xd8")
    with pytest.raises(OutputError, match="one photo"):
        open_file_output(tmp_path / "clip.png", DemoSource())
    with pytest.raises(OutputError, match="an input"):
        open_file_output(photo, open_source(photo), force=True)
