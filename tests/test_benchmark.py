import cv2
import numpy as np
import pytest

from aomtrack.training.labels import LabelledFace
from aomtrack_bench.footage.scene import Placement, Scene, portrait
from aomtrack_bench.runs import Report, Shot, frames_until, mean_error, race, share_held
from aomtrack_bench.sections import moved
from aomtrack_bench.sections.expressions import closures
from aomtrack_bench.sections.occlusion import APPROACH_FRAMES, off_edge
from drawn_head import view

FACE, OTHER = view(), view() + np.array([200, 0])
PICTURE = np.zeros((4, 4, 3), np.uint8)


@pytest.fixture
def marked(tmp_path):
    """A tilted face whose photo is black but for a white spot on the chin."""
    points = view((0, 0, 25), (30, 0, 300))
    y, x = np.indices((480, 640))
    spot = 255 * np.exp(-((x - points[8, 0]) ** 2 + (y - points[8, 1]) ** 2) / 50)
    cv2.imwrite(str(tmp_path / "spot.png"), spot.astype(np.uint8))
    return portrait(LabelledFace(tmp_path / "spot.png", points))


def scripted(truths, sightings):
    shots = [Shot(PICTURE, 0, np.array(truth)) for truth in truths]
    reports = iter(
        Report(1.0, np.reshape(list(seen.values()), (-1, 68, 2)), list(seen)) for seen in sightings
    )
    return race(shots, {"": lambda stretch: [next(reports) for _ in stretch]}, turn=2)[""]


@pytest.mark.parametrize(
    "place", [Placement(), Placement(200.3, 150.7, 60, -40), Placement(400, 200, 400, 30)]
)
def test_the_truth_moves_exactly_with_the_pixels(marked, place):
    canvas = np.zeros((480, 640, 3), np.uint8)
    marked.draw(canvas, place)
    moments = cv2.moments(canvas[..., 0])
    points = marked.points_at(place)
    assert np.array([moments["m10"], moments["m01"]]) / moments["m00"] == pytest.approx(points[8], abs=0.1)
    across, down = points[45] - points[36]
    assert np.degrees(np.arctan2(down, across)) == pytest.approx(place.roll, abs=0.01)


def test_motions_are_as_hard_as_stated():
    def film(motion):
        places, lights = zip(*map(motion, range(moved.FRAMES)), strict=True)
        return Placement(*np.transpose(places)), np.array(lights)

    for motion in (moved.sweep, moved.jerks):
        places, _ = film(motion)
        assert np.max(np.hypot(np.diff(places.x), np.diff(places.y)) / places.width[1:]) == pytest.approx(
            0.2, 0.01
        )
    places, lights = film(moved.all_at_once)
    assert (places.roll.min(), places.roll.max(), lights.min()) == pytest.approx((-45, 45, 0.15))
    assert places.width.max() / places.width.min() == pytest.approx(2)


def test_a_third_of_the_face_leaves_the_frame(marked):
    x = list(off_edge(0, marked))[APPROACH_FRAMES].truth[0, :, 0]
    assert -x.min() / np.ptp(x) == pytest.approx(1 / 3)


def test_footage_is_seeded_and_its_noise_is_fresh(marked):
    scene = Scene(1)
    first, second = scene.shoot((marked, None)), scene.shoot((marked, None))
    assert np.array_equal(first.image, Scene(1).shoot().image)
    assert np.std(first.image.astype(float) - second.image) == pytest.approx(3 * np.sqrt(2), abs=0.3)
    assert np.isnan(first.truth).all()


def test_lost_stray_and_doubled_frames_count_against_a_tracker():
    run = scripted(
        [[FACE]] * 4 + [[FACE * np.nan]],
        [{}, {0: FACE}, {0: FACE, 1: FACE + 1}, {0: OTHER}, {0: FACE}],
    )
    assert (share_held([run]), mean_error([run]), run.strays, run.doubles) == (0.5, 0, 2, 1)
    assert (frames_until(run.held[:, 0]), frames_until(run.held[3:, 0])) == (1, np.inf)


def test_a_flutter_is_one_closure():
    assert closures(np.array([1, 0.2, 0.6, 0.2, 1, 0.6, 1, 0.1, 1])) == [(1, 4), (7, 8)]
