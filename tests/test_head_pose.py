import cv2
import numpy as np
import pytest

import aomtrack
from aomtrack.analysis.head_pose import estimate_pose, frontal_points, pose_axes
from aomtrack.errors import AomtrackError
from aomtrack.model.head import STEADY_POINTS, Head
from aomtrack.pose import Camera, Pose
from aomtrack.sources import open_source
from drawn_head import CAMERA, HEAD, view

REAL_FRAMES = {"ahead": 0, "down": 587, "up": 656, "to the image's left": 435, "to the image's right": 506}


def test_known_poses_are_recovered_anywhere_in_the_frame():
    random = np.random.default_rng(0)
    for _ in range(300):
        degrees = random.uniform((-50, -70, -179), (50, 70, 179))
        position = random.uniform((-0.5, -0.4, 1), (0.5, 0.4, 1)) * random.uniform(250, 3000)
        truth = Pose.from_angles(np.radians(degrees), position)
        if truth.rotation[:, 2] @ position < 0.4 * np.linalg.norm(position):
            continue  # Seen in profile or from behind.
        pose = estimate_pose(view(degrees, position), HEAD, CAMERA)
        assert pose.degrees == pytest.approx(degrees, abs=0.01)
        assert pose.position == pytest.approx(position, abs=0.1)


def test_the_kernel_finds_the_same_least_squares_pose_as_opencv():
    points = view((12, 5, 8), (40, -40, 450)) + np.random.default_rng(0).normal(0, 2, (68, 2))
    lens = np.array([[CAMERA.focal, 0, CAMERA.centre_x], [0, CAMERA.focal, CAMERA.centre_y], [0, 0, 1]])
    _, turn, position = cv2.solvePnP(HEAD.points[STEADY_POINTS], points[STEADY_POINTS], lens, None)
    pose = estimate_pose(points, HEAD, CAMERA)
    assert pose.rotation == pytest.approx(cv2.Rodrigues(turn)[0], abs=1e-4)
    assert pose.position == pytest.approx(position.ravel(), abs=0.05)


def test_signs_are_those_of_openface():
    def nose_moves(degrees):
        points = view(degrees)
        return points[30] - points[[0, 16]].mean(axis=0) - (view()[30] - view()[[0, 16]].mean(axis=0))

    assert nose_moves((20, 0, 0))[1] > 10
    assert nose_moves((0, 20, 0))[0] < -10
    clockwise = view((0, 0, 20))
    assert clockwise[45, 1] > clockwise[36, 1] + 10


def test_jaw_lips_lids_and_brows_do_not_move_the_pose():
    face = HEAD.points.copy()
    face[[*range(5, 12), *range(55, 60), 65, 66, 67, 37, 38, 43, 44], 1] += 15
    face[17:27, 1] -= 8
    assert estimate_pose(view((5, 20, 0), face=face), HEAD, CAMERA).degrees == pytest.approx(
        (5, 20, 0), abs=0.01
    )


def test_a_pose_is_measured_from_the_chosen_centre():
    centre = Pose.from_angles((0.3, -0.4, 0.1), (100, 50, 600))
    move = Pose.from_angles((0, 0.2, 0), (0, 0, -30))
    moved = Pose(np.column_stack([centre.rotation @ move.rotation, centre.apply(np.array(move.position))]))
    assert centre.relative_to(centre).matrix == pytest.approx(np.eye(3, 4))
    assert moved.relative_to(centre).matrix == pytest.approx(move.matrix)


def test_axes_start_at_the_nose_and_point_where_it_does():
    points = view((0, 30, 0))
    tip, right, down, forward = pose_axes(points, HEAD, CAMERA, estimate_pose(points, HEAD, CAMERA))
    assert tip == pytest.approx(points[30])
    assert forward[0] < tip[0] - 20 < tip[0] + 20 < right[0]
    assert down[1] > tip[1] + 40


def test_frontal_points_undo_the_pose():
    points = view((20, -35, 60), (120, 60, 400))
    frontal = frontal_points(points, HEAD, CAMERA, estimate_pose(points, HEAD, CAMERA))
    assert frontal == pytest.approx(HEAD.points[:, :2], abs=0.01)


def test_cameras():
    assert Camera.for_frame(640, 480) == (500, 319.5, 239.5)
    assert Camera.for_frame(1280, 720).focal == 875
    assert Camera.for_frame(1000, 500, fov=90).focal == pytest.approx(500)
    for fov in (0, 180, float("nan")):
        with pytest.raises(AomtrackError, match="field of view"):
            Camera.for_frame(640, 480, fov)


def test_senseless_points_never_raise_but_a_wrong_shape_does():
    random = np.random.default_rng(0)
    for points in (np.zeros((68, 2)), random.normal(0, 1e9, (68, 2)), random.normal(300, 50, (68, 2))):
        assert np.isfinite(estimate_pose(points, HEAD, CAMERA).matrix).all()
    assert np.isnan(estimate_pose(np.full((68, 2), np.nan), HEAD, CAMERA).angles).all()
    with pytest.raises(ValueError, match="68"):
        estimate_pose(np.zeros((5, 2)), HEAD, CAMERA)


@pytest.mark.parametrize("yaw", [-80, -50, 50, 80])
def test_the_far_jaw_does_not_move_the_pose_of_a_turned_head(yaw):
    points = view((0, yaw, 0))
    far = np.s_[:4] if yaw > 0 else np.s_[13:17]
    points[far, 0] = points[27, 0]
    assert estimate_pose(points, HEAD, CAMERA).degrees == pytest.approx((0, yaw, 0), abs=0.1)


@pytest.mark.parametrize(
    "points", [HEAD.points[:60], HEAD.points.astype(np.float32), HEAD.points * 0, HEAD.points * np.nan]
)
def test_a_damaged_head_is_refused(points):
    with pytest.raises(ValueError, match="head"):
        Head(points).check()


def test_every_sign_on_real_frames(shared_data):
    with open_source(shared_data / "clips" / "head_turns.avi") as source:
        pictures = {}
        for name, index in REAL_FRAMES.items():
            source.seek(index)
            pictures[name] = source.read().image
    ahead = pictures["ahead"]
    for name, degrees, scale, shift in (("clockwise", -20, 1, 0), ("nearer", 0, 1.3, 0), ("moved", 0, 1, 50)):
        matrix = cv2.getRotationMatrix2D((320, 240), degrees, scale) + np.array([0, 0, shift])
        pictures[name] = cv2.warpAffine(ahead, matrix, (640, 480))
    poses = {name: aomtrack.find_faces(picture)[0].pose for name, picture in pictures.items()}
    turned = {name: np.subtract(pose.degrees, poses["ahead"].degrees) for name, pose in poses.items()}
    moved = {name: np.subtract(pose.position, poses["ahead"].position) for name, pose in poses.items()}
    assert turned["down"][0] > 8 and turned["up"][0] < -8
    assert turned["to the image's left"][1] > 12 and turned["to the image's right"][1] < -12
    assert turned["clockwise"][2] == pytest.approx(20, abs=3)
    assert moved["nearer"][2] < -50
    assert moved["moved"][0] > 25 and moved["moved"][1] > 25
