import itertools

import cv2
import numpy as np
import pytest
from scipy.ndimage import center_of_mass

import aomtrack
from aomtrack.fitting import ensemble
from aomtrack.fitting.admm import Problem, shrink, shrink_singular_values, solve
from aomtrack.sources.demo import DemoSource
from aomtrack_bench.footage.deformation import perform, wobble
from aomtrack_bench.footage.scene import Sprite

DEMO = DemoSource((480, 360))
FRAMES = range(0, 96, 8)
IMAGES, TRUTH = [DEMO.render(index) for index in FRAMES], np.array([DEMO.truth(index) for index in FRAMES])
SHAPE = aomtrack.load_model().shape


def test_the_soft_thresholds():
    np.testing.assert_array_equal(shrink(np.array([-3, -0.5, 0, 1, 2.5]), 1), [-2, 0, 0, 0, 1.5])
    for size in ((6, 40), (40, 6)):
        matrix = np.random.default_rng(0).normal(size=size)
        left, strengths, right = np.linalg.svd(matrix, full_matrices=False)
        shrunk, rank = shrink_singular_values(matrix, strengths[3] + 1e-9)
        np.testing.assert_allclose(shrunk, left * np.maximum(strengths - strengths[3], 0) @ right, atol=1e-7)
        assert rank == 3


@pytest.mark.parametrize("in_basis", [True, False])
def test_the_solver_separates_planted_appearance_motion_and_outliers(in_basis):
    random, (frames, length, count) = np.random.default_rng(0), (40, 600, 8)
    basis = np.linalg.qr(random.normal(size=(length, 10)))[0].T
    low_rank = random.normal(size=(frames, 2)) @ basis[:2]
    sparse = random.normal(0, 0.2, (frames, length)) * (random.random((frames, length)) < 0.03)
    jacobian = random.normal(size=(count, length)) / length**0.5
    shapes = np.outer(random.normal(size=frames), random.normal(size=count))
    steps = random.normal(0, 0.1, (frames, count))
    start, features = shapes - steps, low_rank + sparse - steps @ jacobian
    problem = Problem(features, jacobian, basis if in_basis else None, start, start, 0.1, length**-0.5, 0)
    solution = solve(problem, 60)
    assert (solution.appearance_rank, solution.shape_rank) == (2, 1)
    np.testing.assert_allclose(solution.sparse, sparse, atol=1e-3)
    if in_basis:  # Without one, a move that goes with an appearance cannot be told from it.
        np.testing.assert_allclose(solution.steps, steps, atol=1e-6)

    def objective(steps, low_rank):
        outliers = abs(features + steps @ jacobian - low_rank).sum() / length**0.5
        return (
            np.linalg.norm(low_rank, "nuc") + 0.1 * np.linalg.norm((start + steps)[:, 4:], "nuc") + outliers
        )

    assert objective(solution.steps, solution.low_rank) < objective(steps, low_rank) + 1e-6
    assert abs(solve(problem._replace(anchor=1e9), 20).steps).max() < 1e-6


@pytest.mark.parametrize("form", ensemble.FORMS)
def test_each_form_makes_disturbed_starts_agree(form):
    random = np.random.default_rng(0)
    starts = TRUTH + np.tensordot(random.normal(0, 2, (len(TRUTH), 12)), SHAPE.basis[:12], 1)
    fitted = aomtrack.fit_ensemble(iter(IMAGES), iter(starts), form=form)
    assert wobble(fitted.points, TRUTH, SHAPE) < 0.6 * wobble(starts, TRUTH, SHAPE)
    assert 1 <= fitted.appearance_rank < len(IMAGES) / 2
    assert fitted.aligned.shape == fitted.grey.shape == (len(IMAGES), *fitted.mask.shape)
    gap = fitted.aligned - fitted.low_rank - fitted.sparse
    assert np.linalg.norm(gap) < 0.25 * np.linalg.norm(fitted.aligned)


def test_an_occluder_goes_into_the_sparse_part():
    images, (x, y) = [image.copy() for image in IMAGES], TRUTH[3, 57].astype(int)
    images[3][y - 20 : y + 20, x - 40 : x + 40] = np.random.default_rng(0).integers(0, 255, (40, 80, 1))
    fitted = aomtrack.fit_ensemble(images, TRUTH)
    assert fitted.errors.argmax() == 3
    upper, lower = np.array_split(abs(fitted.sparse[3]), 2)
    assert lower.sum() > 1.5 * upper.sum()


def test_with_no_starts_it_finds_the_faces_in_images_of_any_kind():
    fitted = aomtrack.fit_ensemble([IMAGES[0], IMAGES[1][:300, :, 1], IMAGES[0]])
    assert aomtrack.landmarks.nme(fitted.points, TRUTH[[0, 1, 0]]).max() < 5


@pytest.mark.parametrize("form", ensemble.FORMS)
def test_blank_images_give_finite_points(form):
    assert np.isfinite(aomtrack.fit_ensemble([0 * IMAGES[0]] * 2, TRUTH[[0, 0]], form=form).points).all()


@pytest.mark.parametrize(
    ("images", "options", "message"),
    [
        (IMAGES[:1], {}, "at least 2 images, not 1"),
        (itertools.repeat(IMAGES[0]), {"starts": itertools.repeat(TRUTH[0])}, "at most 500"),
        (IMAGES, {"starts": TRUTH[:3]}, "one start for each image"),
        (IMAGES[:3], {"starts": TRUTH}, "one start for each image"),
        (IMAGES, {"starts": TRUTH * np.nan}, "finite"),
        ([IMAGES[0], 0 * IMAGES[0]], {}, r"No face was found in images\[1\]"),
        ([None], {}, "NumPy array"),
        (IMAGES, {"form": "zhao"}, "choose from anchored"),
    ],
)
def test_bad_input_is_named(images, options, message):
    with pytest.raises(aomtrack.AomtrackError, match=message):
        aomtrack.fit_ensemble(images, **options)


def test_a_synthetic_performance_carries_its_labels_exactly():
    y, x = np.indices((300, 300))
    points = 150 + 45 * SHAPE.mean
    spot = 255 * np.exp(-((x - points[28, 0]) ** 2 + (y - points[28, 1]) ** 2) / 8)
    face = Sprite(np.dstack([spot, spot, spot, x * 0 + 255]).astype(np.uint8), 130, points)
    for shot in perform(face, SHAPE, 5, seed=0):
        labelled = shot.truth[0, 28]
        around = cv2.getRectSubPix(shot.image[..., 0], (15, 15), tuple(labelled)).clip(40) - 40.0
        assert center_of_mass(around) == pytest.approx((7, 7), abs=0.4)
