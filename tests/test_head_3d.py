import pickle
from dataclasses import replace

import numpy as np
import pytest

import aomtrack
from aomtrack.analysis import head_fit
from aomtrack.analysis.geometry import HeadGeometry, HeadLearner
from aomtrack.analysis.head_mesh import Part, shipped_mesh
from aomtrack.analysis.morphable import EXPRESSION_DEVIATION, IDENTITY_MODES
from aomtrack.pose import Camera, Pose
from aomtrack.sources.demo import DemoSource
from drawn_head import CAMERA

VISIBLE = np.ones(68, np.float32)
IDENTITY = np.random.default_rng(0).normal(0, 1, IDENTITY_MODES)


@pytest.fixture(scope="module")
def average():
    return HeadGeometry.average(aomtrack.load_model(), CAMERA)


def posed(average, degrees, identity=0 * IDENTITY, **shapes):
    """A morphable head's landmarks, in the camera's axes."""
    modes = head_fit.adapted_to(average.head).morphable.modes[IDENTITY_MODES:, :68]
    weights = np.array([shapes.get(name, 0) for name in shipped_mesh().names]) / EXPRESSION_DEVIATION
    points = average.shape.at_rest(identity)[0][:68] + np.tensordot(weights, modes, 1)
    return Pose.from_angles(np.radians(degrees), (20, -10, 550)).apply(points)


@pytest.mark.parametrize("yaw", [-88, -60, 0, 30, 75, 88])
def test_the_pose_is_right_and_the_expression_in_range_out_to_profile(average, yaw):
    points = CAMERA.project(posed(average, (0, yaw, 0)))
    assert average.pose(points, VISIBLE).fitted.degrees == pytest.approx((0, yaw, 0), abs=0.1)
    points += np.random.default_rng(0).normal(0, 0.5, points.shape)
    frontal = average.frontal_points(points, average.pose(points, VISIBLE))
    assert abs(frontal - average.head.points[:, :2]).max() < 5


@pytest.mark.parametrize("roll", [0, 90, 180])
@pytest.mark.parametrize("yaw", [-75, 20, 50])
def test_a_turn_seen_through_a_longer_lens_than_was_assumed_keeps_its_yaw(average, yaw, roll):
    turned = Pose.from_angles((0, np.radians(yaw), 0), (0, 0, 0)).apply(average.head.points - (0, 0, 80))
    lens = Camera(4 * CAMERA.focal, *CAMERA[1:])
    points = lens.project(Pose.from_angles((0, 0, np.radians(roll)), (0, 0, 1600)).apply(turned))
    assumed, told = (average._replace(camera=each) for each in (CAMERA, Camera(*CAMERA)))
    pose, plain = assumed.pose(points, VISIBLE), told.pose(points, VISIBLE)
    errors = [abs(np.degrees(np.arcsin(-each.rotation[2, 0])) - yaw) for each in (pose, plain)]
    assert errors[0] < min(errors[1], 3)
    assert np.array_equal(pose.fitted.matrix, plain.matrix)
    assert np.array_equal(assumed.points_3d(points, pose), told.points_3d(points, plain))
    assert np.array_equal(
        *(each.mesh(points, VISIBLE, own).vertices for each, own in ((assumed, pose), (told, plain)))
    )


def test_a_longer_lens_than_was_assumed_does_not_widen_the_head(average):
    points = Camera(4 * CAMERA.focal, *CAMERA[1:]).project(np.add(average.head.points, (0, 0, 2000)))
    assumed, told = (
        abs(
            average._replace(camera=camera).with_view(points, VISIBLE).head.points - average.head.points
        ).max()
        for camera in (CAMERA, Camera(*CAMERA))
    )
    assert assumed < told / 2


def test_hidden_points_hardly_move_the_pose(average):
    points, visibility = CAMERA.project(posed(average, (0, 0, 0))), VISIBLE.copy()
    points[42:48] += 8
    visibility[42:48] = 0
    errors = [np.abs(average.pose(points, each).degrees).max() for each in (visibility, VISIBLE)]
    assert errors[0] < errors[1] / 4


def test_3d_points_project_onto_the_points_and_follow_the_jaw_back(average):
    truth = posed(average, (5, 8, 20), jawOpen=0.8)
    points, pose = CAMERA.project(truth), Pose.from_angles(np.radians((5, 8, 20)), (20, -10, 550))
    found = average.points_3d(points, pose)
    assert CAMERA.project(found) == pytest.approx(points)
    assert abs(found - truth)[8, 2] < abs(pose.apply(average.head.points) - truth)[8, 2] * 0.6


def test_a_track_learns_its_head_gradually_from_few_views(average):
    learner, errors = HeadLearner(), []
    truth = average.shape.at_rest(IDENTITY)[0][:68]
    for frame in range(3000):
        side = frame // 20 % 3 - 1
        if frame % 20 == 0:
            points = CAMERA.project(posed(average, (0, 25 * side, 0), IDENTITY))
        geometry = learner.update(average, points, VISIBLE, side, frame / 10)
        errors.append(np.linalg.norm(geometry.head.points - truth, axis=1)[17:].mean())
    assert errors[-1] < 0.6 * errors[0] and np.abs(np.diff(errors)).max() < 0.1 * errors[0]
    assert len(geometry.shape.views) == 18 and len(pickle.dumps(geometry)) < 4000
    assert np.array_equal(pickle.loads(pickle.dumps(geometry)).head.points, geometry.head.points)


def test_the_mesh_lies_on_the_face_and_opens_its_mouth(average):
    def fitted(**shapes):
        truth = posed(average, (0, 15, 0), **shapes)
        points = CAMERA.project(truth)
        assert average.pose(points, VISIBLE).degrees == pytest.approx((0, 15, 0), abs=1.5)
        vertices = average.mesh(
            points, VISIBLE, Pose.from_angles(np.radians((0, 15, 0)), (20, -10, 550))
        ).vertices
        assert np.linalg.norm(vertices[:, None] - truth[17:], axis=2).min(axis=0).mean() < 4
        return np.ptp(vertices[shipped_mesh().parts == Part.TEETH, 1])

    assert fitted(jawOpen=0.8) > fitted() + 15


def test_a_face_pickles_without_its_mesh_and_fits_it_again():
    tracker, demo = aomtrack.Tracker(), DemoSource()
    face = [tracker.update(demo.render(index), index / 2) for index in range(4)][-1][0]
    unread = replace(face)
    assert face.mesh.triangles.max() == len(face.mesh.vertices) - 1
    assert not (face.mesh.vertices.flags.writeable or face.points_3d.flags.writeable)
    assert len(pickle.dumps(face)) < len(pickle.dumps(unread)) + 3000 < 25_000
    assert pickle.loads(pickle.dumps(face)).mesh.vertices == pytest.approx(face.mesh.vertices)
    tracker.update(demo.render(5), 9.0)
    assert np.array_equal(unread.pose.matrix, face.pose.matrix)


@pytest.mark.parametrize("aside", [-200, 100])
def test_a_head_that_only_moves_aside_gains_no_yaw(average, aside):
    points = CAMERA.project(np.add(average.head.points, (aside, 0, 400)))
    assert average.pose(points, VISIBLE).degrees == pytest.approx((0, 0, 0), abs=0.2)
