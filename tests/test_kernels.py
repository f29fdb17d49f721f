"""Each kernel of the cascade and of the detector, against plain NumPy."""

import numba
import numpy as np
import pytest
from scipy import ndimage, special

from aomtrack import load_model
from aomtrack.detection.network import packed
from aomtrack.fitting import cascade_for
from aomtrack.frames import checked_frame, face_crop
from aomtrack.kernels.arena import side_by_side
from aomtrack.kernels.convolution import find_peaks, resample, run_detector
from aomtrack.kernels.fit import NO_FINISH
from aomtrack.kernels.mesh import rasterise
from aomtrack.kernels.networks import describe_at
from aomtrack.kernels.products import multiply
from aomtrack.kernels.reading import read_box
from aomtrack.kernels.shapes import extent, nearest_view, simplify
from aomtrack.landmarks import as_complex
from aomtrack.model.layout import BOTH, CONTRAST_FLOOR, EVEN, ODD
from aomtrack.sources.demo import DemoSource
from plain_numpy import descriptors, halved, level_of

MODEL = load_model()
POSES = MODEL.cascade.shape
MODES = POSES.packed()
FRAME = DemoSource().render(20)
SHAPE = as_complex(DemoSource().truth(20))


def network_outputs(network, crop, shape):
    seen = descriptors(crop, POSES, shape, network.anchors, network.resolutions, network.parities)
    projected = np.einsum("grdl,gdl->grl", network.projections, seen) * network.projection_scales
    projected += network.projection_biases
    projected *= np.clip(1 + projected[:, :1], 0, 2)
    inputs = np.r_[POSES.parameters(shape) * network.parameter_gains, projected.ravel()]
    linear, gated = np.split(
        network.first @ inputs * network.first_scales + network.biases, [len(network.second)]
    )
    values, gates = np.split(gated, 2)
    return linear + network.second @ (values * gates.clip(-1, 1)) * network.second_scales


@pytest.mark.parametrize("step", range(1, 8))
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_reading_a_crop(step, channels):
    frame = np.random.default_rng(step).integers(256, size=(171, 253, channels), dtype=np.uint8)
    crop = read_box(frame, 0, 0, 999, 999, step)
    rows = [step // 4, step - 1 - step // 4] if 1 < step < 5 else [step // 2]
    pairs = {1: [[0, 0]], 2: [[0, 0], [1, 1]], 3: [[0, 1], [1, 2]]}.get(
        step, step // 2 - np.array([[2, 0], [1, -1]])
    )
    blocks = frame[: 171 // step * step, : 253 // step * step].reshape(171 // step, step, -1, step, channels)
    colours = np.ceil(blocks[:, rows].mean(axis=1))
    grey = colours[..., 0] if channels == 1 else (colours[..., :3] @ [29, 150, 77] + 128) // 256
    expected = np.floor(np.ceil(grey[..., pairs].mean(axis=3)).mean(axis=2))
    assert crop.corner + step * (0.5 + 0.5j) == np.mean(pairs) + 1j * np.mean(rows)
    for level in range(4):
        np.testing.assert_array_equal(level_of(crop, level), expected)
        expected = halved(expected)


@pytest.mark.parametrize(
    "view", [np.s_[:, ::-1], np.s_[::-1], np.s_[::2, ::3], np.s_[..., ::-1], np.s_[..., 1], np.s_[:, :9]]
)
@pytest.mark.parametrize("step", [1, 2])
def test_a_view_reads_as_its_copy_does(view, step):
    seen, copied = (
        read_box(checked_frame(image), 0, 0, 999, 999, step) for image in (FRAME[view], FRAME[view].copy())
    )
    np.testing.assert_array_equal(level_of(seen, 0), level_of(copied, 0))


@pytest.mark.parametrize("shift", [0, -330.3, 200.7j])
@pytest.mark.parametrize("parities", [EVEN, ODD, BOTH])
def test_patch_descriptors(shift, parities):
    shape, (anchors, resolutions, *_) = SHAPE + shift, MODEL.verifier
    crop, found = face_crop(FRAME, shape), np.empty((anchors.size, 1, 144), np.float32)
    describe_at(crop, shape[anchors.ravel()], POSES.placement(shape)[1] / resolutions, parities, found, 0)
    expected = descriptors(crop, POSES, shape, anchors, resolutions, parities)
    np.testing.assert_allclose(found.reshape(-1, 16, 144).swapaxes(1, 2), expected, atol=2e-3)


@pytest.mark.parametrize("shift", [5 - 4j, -290])
def test_every_stage_and_the_verifier(shift):
    cascade, route, start = (
        cascade_for(MODEL),
        np.arange(len(MODEL.cascade.stages), dtype=np.int32),
        SHAPE + shift,
    )
    fit = cascade.run(cascade.plan(route)._replace(iterations=NO_FINISH, start_modes=0), FRAME, start)
    crop, shapes = face_crop(FRAME, start), fit.convergence.shapes
    for stage, shape, moved in zip(MODEL.cascade.stages, shapes[:-1], shapes[1:], strict=True):
        step, (origin, axis) = network_outputs(stage, crop, shape), POSES.placement(shape)
        turn, move = as_complex(step[:4].reshape(2, 2)) / 68**0.5
        upright = POSES.instance(POSES.parameters(shape) + np.r_[0, 0, 0, 0, step[4:]])
        np.testing.assert_allclose(moved, origin + axis * (move + (1 + turn) * upright), atol=0.05)
    logit, closeness, *visible = network_outputs(MODEL.verifier, crop, fit.shape)
    assert (fit.logit, fit.closeness) == pytest.approx((logit, closeness), abs=0.05)
    np.testing.assert_allclose(fit.visibility, special.expit(visible) * (fit.shape.real > -0.5), atol=0.01)


def test_each_view_is_nearest_to_its_own_mean_at_any_roll():
    means = cascade_for(MODEL).view_means
    assert [nearest_view(means, 40j * mean + 300, 0) for mean in means] == list(range(5))


def test_the_detectors_input():
    crop, corner, axis = read_box(FRAME, 0, 0, 999, 999, 1), -4.2 + 50.3j, 1.2 + 0.4j
    at = corner + axis * (np.arange(37) + 1j * np.arange(20)[:, None])
    grey = ndimage.map_coordinates(level_of(crop, 0), [at.imag, at.real], order=1, cval=np.nan)
    np.testing.assert_allclose(resample(crop, corner, axis, 20, 37), 3 * (grey + 8) ** 0.25, atol=1e-3)


@pytest.mark.parametrize("cells", [(5, 5), (7, 13)])
def test_the_detectors_network(cells):
    image = np.random.default_rng(0).normal(8, 1, (8 * cells[0] + 3, 8 * cells[1] + 2)).astype(np.float32)
    image[:9, :20] = np.nan

    def convolve(maps, weights, stride, padding):
        padded = np.pad(maps, (padding, padding, (0, 0)))
        windows = np.lib.stride_tricks.sliding_window_view(padded, weights.shape[:2], (0, 1))
        return np.einsum("yxcij,ijco->yxo", windows[::stride, ::stride], weights)

    maps = convolve(image[:-1, :, None], MODEL.detector.filters, 2, (0, 0))
    maps = np.fmax(maps / np.sqrt((maps**2).mean(axis=2, keepdims=True) + CONTRAST_FLOOR), 0)
    *hidden, last = MODEL.detector.layers
    for index, (weights, biases) in enumerate(hidden):
        padding = ((1, 0), (0, 1), (1, 1))[min(index, 2)] if len(weights) == 3 else (0, 0)
        found = np.maximum(convolve(maps, weights, 1 + (index < 2), padding) + biases, 0)
        maps = found + maps if padding == (1, 1) else found
    expected = maps @ last.weights[0, 0] + last.biases
    np.testing.assert_allclose(run_detector(image, packed(MODEL.detector)), expected[..., :7], atol=0.05)


def test_a_peak_is_the_mean_of_the_cells_that_agree():
    outputs = np.full((4, 6, 7), -30, np.float32)
    outputs[1, 2], outputs[1, 3] = (5, 0.4, 0, 0.1, 1, 0, 0), (4, -0.4, 0, 0.3, 1, 0, 0)
    outputs[3, 5] = (-1, 0, 0.2, 0, 0, 1, 0.5)
    expected = [(5, 2.5, 1, 0.2, 1, 0, 0), (-1, 5, 3.2, 0, 0, 1, 0.5)]
    np.testing.assert_allclose(find_peaks(outputs, -2.0), expected, atol=1e-5)
    assert len(find_peaks(outputs, 0.0)) == 1
    assert len(find_peaks(outputs * 0, -1.0)) > 0


def test_cutting_a_shape_to_its_leading_parameters():
    origin, axis = POSES.placement(SHAPE)
    expected = origin + axis * POSES.instance(POSES.parameters(SHAPE)[:9])
    np.testing.assert_allclose(simplify(MODES, SHAPE, 9), expected, atol=1e-3)
    assert extent(SHAPE) == pytest.approx(
        (SHAPE.real.min(), SHAPE.imag.min(), SHAPE.real.max(), SHAPE.imag.max(), SHAPE.mean(), SHAPE.std())
    )


def test_rasterising_a_triangle():
    source, target = np.array([1.2 + 0.7j, 17.6 + 3.1j, 6.3 + 14.4j]), np.array([3 + 1j, 40 - 2j, 9 + 20j])
    owners, positions = rasterise(source, target, np.array([[0, 1, 2]], np.int32), 16, 20)
    y, x = np.mgrid[:16, :20]
    barycentric = np.stack([x, y, np.ones_like(x)], -1) @ np.linalg.inv(
        np.column_stack([source.real, source.imag, np.ones(3)])
    )
    inside = (barycentric >= 0).all(axis=-1)
    np.testing.assert_array_equal(owners == 0, inside)
    np.testing.assert_allclose(positions[inside], (barycentric @ target)[inside], atol=1e-4)


@numba.njit
def product(codes, scales, vector, out):
    multiply(codes, scales, vector, out)


@pytest.mark.parametrize(("rows", "columns"), [(1, 16), (6, 48), (8, 592), (3, 9008)])
def test_a_product_in_int16(rows, columns):
    random = np.random.default_rng(columns)
    codes = random.integers(-127, 128, (rows, columns), np.int8)
    scales, vector = random.random(rows, np.float32), random.standard_normal(columns, np.float32)
    found = np.empty(rows, np.float32)
    product(codes, scales, vector, found)
    np.testing.assert_allclose(found, codes @ vector * scales, atol=0.3 * columns**0.5)


def test_weights_keep_their_values_side_by_side():
    moved = side_by_side([MODEL.verifier, MODEL.verifier])
    np.testing.assert_equal(moved, [MODEL.verifier] * 2)
    assert moved[0].first is moved[1].first
    assert all(each.ctypes.data % 64 == 0 for each in moved[1] if isinstance(each, np.ndarray))
