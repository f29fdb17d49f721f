"""Gaze, pupils, blendshapes and 3D points in the three tables."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

import aomtrack
from aomtrack.blendshapes import NAMES
from aomtrack.finders import StillFinder
from aomtrack.outputs import open_file_output
from aomtrack.pipeline import Pipeline
from aomtrack.pose import Pose
from aomtrack.sources import open_source
from aomtrack.sources.demo import DemoSource
from media import faces, result

GAZE = ["gaze_0_x", "gaze_0_y", "gaze_0_z", "gaze_1_x", "gaze_1_y", "gaze_1_z"]
PUPILS = ["left_pupil_x", "left_pupil_y", "right_pupil_x", "right_pupil_y"]


@pytest.fixture(scope="module")
def face():
    return aomtrack.find_faces(faces(1)[0])[0]


def tables(folder, frames):
    for kind in ("csv", "npz", "jsonl"):
        output = open_file_output(folder / f"out.{kind}", DemoSource())
        for index, found in enumerate(frames):
            output.write(result(faces(1)[0], found, index))
        output.close()
    lines = [json.loads(line)["faces"] for line in (folder / "out.jsonl").read_text().splitlines()]
    return pd.read_csv(folder / "out.csv"), np.load(folder / "out.npz"), lines


def test_each_format_holds_the_whole_face(tmp_path, face):
    moved = replace(face, id=1, points=face.points + 9, primary=False)
    table, arrays, lines = tables(tmp_path, [[moved], [moved], [], [moved, face], []])
    row, described = table.iloc[4], lines[3][1]
    in_3d = [[row[f"{axis}_{point}"] for axis in "XYZ"] for point in range(68)]
    described["blendshapes"] = [described["blendshapes"][name] for name in NAMES]
    for key, cells, value, step in (
        ("gaze_vectors", np.reshape(row[GAZE], (2, 3)), face.gaze.vectors, 1e-4),
        ("gaze_angles", row[["gaze_angle_x", "gaze_angle_y"]], face.gaze.angles, 1e-4),
        ("pupils", np.reshape(row[PUPILS], (2, 2)), face.pupils, 0.01),
        ("blendshapes", row[list(NAMES)], face.blendshapes.weights, 0.001),
        ("points_3d", in_3d, face.points_3d, 0.1),
        ("yaw_pitch_roll", row[["yaw", "pitch", "roll"]], face.pose.yaw_pitch_roll, 1e-4),
        ("visibility", row.filter(like="visibility_"), face.visibility, 0.01),
    ):
        assert np.isfinite(value).all()
        np.testing.assert_allclose([cells, arrays[key][4], described[key]], [value] * 3, atol=0.6 * step)
        assert np.isnan(arrays[key][[2, 5]]).all()
    assert table.loc[[2, 5], "visibility_0":].isna().all(axis=None)


def test_a_hidden_mouth_and_eye_are_empty(tmp_path, face):
    visibility = np.ones(68, np.float32)
    visibility[36:42] = visibility[48:] = 0
    covered = replace(face, visibility=visibility)
    table, arrays, ((described,),) = tables(tmp_path, [[covered]])
    empty = set(table.columns[table.iloc[0].isna()])
    assert empty >= {"jawOpen", "mouthSmileLeft", "mouth_opening", "mouth_width", "eyeBlinkRight", "left_eye"}
    assert empty & {*GAZE, *PUPILS} == {*GAZE[:3], *PUPILS[:2]}
    assert not empty & {"eyeBlinkLeft", "right_eye", "gaze_angle_x", "x_48", "X_48"}
    assert not {"nan", "null"} & set((tmp_path / "out.csv").read_text().split(","))
    assert np.isnan(arrays["blendshapes"][0]).tolist() == [name in empty for name in NAMES]
    for plain in (described, covered.to_dict()):
        assert [plain["blendshapes"]["jawOpen"], plain["expression"]["left_eye"], *plain["pupils"][0]] == [
            None
        ] * 4


def test_a_photo_has_its_closed_flags(tmp_path, face, monkeypatch):
    monkeypatch.setattr(type(face), "eyes_closed", (True, False))
    table, arrays, ((described,),) = tables(tmp_path, [[replace(face)]])
    assert table.loc[0, ["left_eye_closed", "right_eye_closed"]].tolist() == [1, 0]
    assert arrays["eyes_closed"][0].tolist() == described["eyes_closed"] == [True, False]


def test_the_first_releases_columns_keep_their_places(tmp_path):
    cv2.imwrite(str(photo := tmp_path / "photo.png"), faces(1)[0])
    source = open_source(photo)
    Pipeline(source, StillFinder(), [open_file_output(tmp_path / "out.csv", source)]).run()
    table = pd.read_csv(tmp_path / "out.csv")
    assert list(table)[146:157] == [
        *("y_67", "left_eye", "right_eye", "mouth_opening", "mouth_width", "left_brow", "right_brow"),
        *("left_eye_closed", "right_eye_closed", "primary", "file"),
    ]
    assert table.file[0] == str(photo)


@pytest.mark.parametrize("yaw", [-100, 0, 45, 85])
def test_pitch_is_the_nod_however_far_the_head_is_turned(yaw):
    angles = np.radians([yaw, 12, -7])
    pose = Pose(np.column_stack([Rotation.from_euler("YXZ", angles).as_matrix(), (0, 0, 500)]))
    assert pose.yaw_pitch_roll == pytest.approx(angles)
    assert f"pitch=12.0°, yaw={yaw:.1f}°, roll=-7.0°" in repr(pose)
