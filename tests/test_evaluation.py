import cv2
import numpy as np
import pytest

from aomtrack.landmarks import eye_span
from aomtrack.training.error_plot import cumulative_share, draw_error_curves
from aomtrack.training.evaluation import Score, evaluate, matching_face, skin_brightness
from aomtrack.training.labels import LabelledFace
from drawn_head import HEAD, view


def off_by(points, nme):
    return points + np.array([nme / 100 * eye_span(points), 0])


def test_each_labelled_face_is_scored_and_grouped(tmp_path):
    image = np.full((480, 640, 3), 200, np.uint8)
    image[:, :200] = 50
    cv2.imwrite(str(tmp_path / "three.png"), image)
    dark, turned, missed = view() - (220, 0), view((0, 25, 0)), view() + np.array([220, 0])
    faces = [LabelledFace(tmp_path / "three.png", points) for points in (dark, turned, missed)]
    searches, progress = [], []

    def find(image):
        searches.append(image)
        return [off_by(turned, 10), off_by(dark, 2), dark - (0, 400)]

    result = evaluate(faces, find, HEAD, progress.append)
    assert result.errors == pytest.approx([2, 10, np.nan], nan_ok=True)
    assert result.score == pytest.approx(Score(faces=3, found=2, mean=6, median=6, failure_rate=2 / 3))
    assert {name: score.mean for name, score in result.by_yaw().items()} == pytest.approx(
        {"yaw under 10°": 2, "yaw 20 to 30°": 10}
    )
    assert {name: score.faces for name, score in result.by_brightness().items()} == {
        "skin L* under 40": 1,
        "skin L* over 70": 2,
    }
    assert (len(searches), progress[-1]) == (1, 1)


def test_a_shape_elsewhere_or_of_another_size_is_no_match():
    face = view()
    huge = (face - face.mean(axis=0)) * 3 + face.mean(axis=0)
    assert matching_face(np.array([huge, face + 100]), face) is None
    assert matching_face(np.array([huge, face + 9, face + 1]), face) == 2


def test_with_nothing_found_everything_fails():
    assert Score.of(np.full(4, np.nan)) == pytest.approx((4, 0, np.nan, np.nan, 1), nan_ok=True)


def test_brightness_is_cie_lightness_even_off_the_edge():
    mid_grey = np.full((50, 50, 3), 119, np.uint8)
    assert skin_brightness(mid_grey, view()) == pytest.approx(50, abs=0.5)


def test_faces_not_found_hold_the_curve_down():
    assert cumulative_share([3, 1, np.nan, 2], [0, 2, 100]) == pytest.approx([0, 0.5, 0.75])


def test_a_better_curve_is_drawn_higher():
    def height_at_the_middle(errors):
        column = draw_error_curves({"fitter": errors})[:, 500]
        return -np.ptp(column, axis=1).argmax()

    assert height_at_the_middle([1, 1]) > height_at_the_middle([1, 9]) > height_at_the_middle([9, np.nan])
