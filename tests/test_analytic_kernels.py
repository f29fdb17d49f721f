"""The grid, linearisation and iteration kernels, each against a few lines of NumPy."""

import cv2
import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from aomtrack import load_model
from aomtrack.fitting.gauss_newton import GaussNewton, Method, Schedule
from aomtrack.frames import checked_frame, face_crop
from aomtrack.kernels.grid import sample_face
from aomtrack.kernels.linearisation import jacobian
from aomtrack.kernels.orientation import NOISE_FLOOR
from aomtrack.landmarks import as_complex, as_points
from aomtrack.model.reference import with_ring
from aomtrack.sources.demo import DemoSource

MODEL = load_model()
SHAPE, MODES, APPEARANCE = MODEL.shape, MODEL.shape.packed(), MODEL.views[0].appearances[1]
FRAME, COUNT = APPEARANCE.frame, 12
MOVES = as_complex(SHAPE.basis[:COUNT])
BENT = SHAPE.instance(0.7 * SHAPE.deviations[:COUNT] * np.random.default_rng(0).normal(size=COUNT))


def clouds(blur):
    noise = cv2.GaussianBlur(np.random.default_rng(1).normal(size=(140, 140)), (0, 0), blur)
    return (128 + 40 * noise / noise.std()).clip(0, 255).astype(np.uint8)


def sampled(image, shape, channels=2):
    return sample_face(face_crop(checked_frame(image), shape), MODES, FRAME.grid(channels), shape)


def numpy_warp(image, shape):
    y, x = np.nonzero(FRAME.owners >= 0)
    corners = FRAME.triangles[FRAME.owners[y, x]]
    at = FRAME.vertices[corners]
    weights = np.linalg.solve(
        np.stack([at.real, at.imag, at.real**0], 1), np.stack([x, y, x**0], 1)[..., None]
    )
    positions = (with_ring(shape)[corners] * weights[..., 0]).sum(axis=1)
    grey = np.full(FRAME.owners.shape, np.nan)
    grey[y, x] = map_coordinates(image.astype(float), [positions.imag, positions.real], order=1, cval=np.nan)
    return grey


def unit(*channels):
    vector = np.pad(channels, ((0, 0), (0, FRAME.grid().size - len(channels[0])))).ravel()
    return vector / np.linalg.norm(vector)


@pytest.mark.parametrize("centre", [70 + 70j, 12 + 60j], ids=["inside", "over the edge"])
def test_sampling_and_both_kinds_of_feature(centre):
    image, shape, mask = clouds(2), centre + 20 * np.exp(0.3j) * BENT, FRAME.mask()
    grey, (warped, orientations) = numpy_warp(image, shape), sampled(image, shape)
    assert np.isnan(grey[mask]).any() == (centre.real < 20)
    np.testing.assert_allclose(warped[mask], grey[mask], atol=0.01)

    down, across = (2 * np.nan_to_num(slope[mask]) for slope in np.gradient(grey))
    size = np.hypot(across, down)
    soft = np.sqrt(size**2 + size.mean() ** 2 + NOISE_FLOOR)
    np.testing.assert_allclose(orientations, unit(across / soft, down / soft), atol=5e-5)
    centred = np.nan_to_num(grey[mask] - np.nanmean(grey[mask]))
    np.testing.assert_allclose(sampled(image, shape, 1)[1], unit(centred), atol=1e-5)


def test_the_warp_jacobian_matches_finite_differences():
    ramp = np.tile(np.arange(140), (140, 1))  # Warping it gives each pixel's x.
    shape, mask = 70 + 70j + FRAME.resolution * as_complex(SHAPE.mean), FRAME.mask()
    for move, analytic in zip(FRAME.resolution * MOVES, FRAME.warp_jacobian(MOVES), strict=True):
        for image, along in zip((ramp, ramp.T), analytic, strict=True):
            change = numpy_warp(image, shape + 0.01 * move) - numpy_warp(image, shape)
            np.testing.assert_allclose(along[: mask.sum()], change[mask] / 0.01, atol=1e-4)


@pytest.mark.parametrize("channels", [1, 2], ids=["grey", "orientations"])
def test_the_jacobian_matches_finite_differences(channels):
    image, axis, step = clouds(5), 20 * np.exp(0.3j), 0.1
    shape = 70 + 70j + axis * as_complex(SHAPE.mean)
    features = sampled(image, shape, channels)[1]
    analytic = jacobian(FRAME.stencil(), FRAME.warp_jacobian(MOVES), features)
    for mode, (move, row) in enumerate(zip(MOVES, analytic, strict=True)):
        after, before = (sampled(image, shape + way * step * axis * move, channels)[1] for way in (1, -1))
        numeric, row = (after - before) / (2 * step), row - features * (features @ row)  # z stays unit.
        # As in the paper, J moves orientations about but does not turn them, so only shifts are exact.
        exact = channels == 1 or mode in (2, 3)
        assert numeric @ row / (row @ row) == pytest.approx(1, abs=0.15)
        assert np.corrcoef(numeric, row)[0, 1] > (0.93 if exact else 0.6)


def numpy_step(method, schedule, z, parameters):
    """Δp, from the paper's equations with our priors."""
    basis = APPEARANCE.components.astype(float).T
    shares = APPEARANCE.variances / (APPEARANCE.variances + schedule.softness * APPEARANCE.noise)
    explained = basis @ (shares * (basis.T @ z))
    t = basis[:, 0] if method is Method.PROJECT_OUT else explained / np.linalg.norm(explained)
    j = jacobian(FRAME.stencil(), FRAME.warp_jacobian(MOVES), t.astype(np.float32)).T.astype(float)
    prior = np.diag(np.r_[0, 0, 0, 0, schedule.prior * APPEARANCE.noise / SHAPE.deviations[4:COUNT] ** 2])
    if method is Method.SIMULTANEOUS:  # One system for Δp and c, with z on the template's scale.
        both, penalty = np.hstack([j, basis]), np.diag(np.r_[np.diag(prior), 1 / shares - 1])
        pull = both.T @ z / np.linalg.norm(explained) + np.pad(prior @ parameters, (0, len(shares)))
        return np.linalg.solve(both.T @ both + penalty, pull)[:COUNT]
    pj = j - basis[:, 1:] * shares[1:] @ (basis[:, 1:].T @ j) if method is Method.PROJECT_OUT else j
    inverse = np.linalg.inv(j.T @ pj + prior)
    scale = (1 - t @ j @ inverse @ j.T @ t) / (z @ t - z @ pj @ inverse @ j.T @ t)  # Equation 13.
    return inverse @ (scale * pj.T @ z - j.T @ t + prior @ parameters)  # Equation 12.


@pytest.fixture(scope="module")
def astronaut():
    demo = DemoSource()
    start = as_complex(demo.truth(5)) + 2 - 1j
    return face_crop(demo.render(5), start), start


def one_step(level, crop, start):
    shapes = np.array([start, start])
    assert level.extend(crop, shapes, 0)[0] == 1
    return shapes[1]


@pytest.mark.parametrize("method", Method)
def test_one_iteration(method, astronaut):
    (crop, start), schedule = astronaut, Schedule(COUNT, 1, 0, prior=50, softness=30, gain=0.8)
    z = sample_face(crop, MODES, FRAME.grid(), start)[1]
    step = numpy_step(method, schedule, z, SHAPE.parameters(start)[:COUNT])
    expected = -schedule.gain * SHAPE.placement(start)[1] * (step @ MOVES)
    level = GaussNewton(SHAPE, APPEARANCE, schedule, method)
    moved = one_step(level, crop, start)
    assert np.linalg.norm(moved - start - expected) < 0.03 * np.linalg.norm(expected)  # int8.
    explained = np.linalg.norm(APPEARANCE.components[: 32 if method is Method.PROJECT_OUT else None] @ z)
    assert level.correlation(crop, start) == pytest.approx(explained, abs=0.005)


def test_composing_carries_the_step_through_the_current_warp(astronaut):
    crop, start = astronaut
    origin, axis = SHAPE.placement(start)
    mean, stretch = as_complex(SHAPE.mean), np.array([1.1, 0.9])
    start = origin + axis * as_complex(as_points(mean) * stretch)  # An affine warp composes exactly.
    axis = SHAPE.placement(start)[1]
    added, composed = (
        (one_step(GaussNewton(SHAPE, APPEARANCE, schedule), crop, start) - start) / axis
        for schedule in (Schedule(COUNT, 1, 0, compositional=choice) for choice in (False, True))
    )
    carried = as_complex(as_points(added) * stretch) / SHAPE.placement(as_complex(SHAPE.mean * stretch))[1]
    np.testing.assert_allclose(composed, SHAPE.project(carried)[:COUNT] @ MOVES, atol=1e-4)
    assert abs(composed - added).max() > 1e-3
