"""Each kernel of the cascade, the detector and the smoother, against plain NumPy."""

import numpy as np
import pytest
from scipy import ndimage, signal

from aomtrack import load_model
from aomtrack.frames import checked_frame, face_window, read_window
from aomtrack.kernels.mesh import rasterise
from aomtrack.kernels.shapes import extent, simplify
from aomtrack.kernels.smoothing import smooth
from aomtrack.kernels.stages import describe_shape, run_stages, weigh_evidence
from aomtrack.kernels.templates import cell_map, match_templates
from aomtrack.landmarks import as_complex
from aomtrack.model.layout import GATED_MODES
from aomtrack.sources.demo import DemoSource

MODEL = load_model()
MODES = MODEL.shape.packed()
FRAME = DemoSource().render(20)
SHAPE = as_complex(DemoSource().truth(20))


def level_of(window, level):
    first, width, height = window.levels[level]
    return (window.pixels[first : first + width * height] & 255).reshape(height, width).astype(float)


def halved(grey):
    grey = grey[: len(grey) // 2 * 2, : grey.shape[1] // 2 * 2]
    return (grey[::2, ::2] + grey[1::2, ::2] + grey[::2, 1::2] + grey[1::2, 1::2] + 2) // 4


def patch(window, centre, axis):
    """(9, 4, 4)"""
    level = int(np.clip(np.floor(np.log2(abs(axis) / window.step / 0.8)), 0, 5))
    y, x = np.mgrid[:14, :14] - 6.5
    at = (centre + axis * (x + 1j * y) - window.corner) / (window.step * 2**level) - (0.5 + 0.5j)
    grey = ndimage.map_coordinates(level_of(window, level), [at.imag, at.real], order=1, cval=np.nan)
    gradient = np.nan_to_num(grey[1:-1, 2:] - grey[1:-1, :-2]) + 1j * np.nan_to_num(
        grey[2:, 1:-1] - grey[:-2, 1:-1]
    )
    typical = abs(gradient)[np.indices((12, 12)).sum(axis=0) % 2 == 0].mean()
    z = gradient / np.sqrt(abs(gradient) ** 2 + typical**2 + 0.25)
    channels = [part for power in range(1, 5) for part in ((z**power).real, (z**power).imag)] + [abs(z) ** 2]
    tents = np.maximum(1 - abs(np.arange(12) - np.array([[1], [4], [7], [10]])) / 3, 0) / 3
    return tents @ np.array(channels) @ tents.T


def descriptors(window, shape, anchors, densities):
    """(groups, 144, 16)"""
    axis = MODEL.shape.placement(shape)[1].item()
    groups = zip(anchors.reshape(-1, 16), densities, strict=False)
    return np.array(
        [[patch(window, shape[at], axis / density).ravel() for at in group] for group, density in groups]
    ).swapaxes(1, 2)


def gates(shape):
    upright = shape / MODEL.shape.placement(shape)[1]
    turn, gap = (upright[30] - upright[[0, 16]].mean()).real, (upright[66] - upright[62]).imag
    return np.clip([turn / 0.45, (gap - 0.1) / 0.3], -1, 1)


@pytest.mark.parametrize("step", range(1, 8))
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_reading_a_window(step, channels):
    frame = np.random.default_rng(step).integers(256, size=(171, 253, channels), dtype=np.uint8)
    window = read_window(frame, 0, 0, 999, 999, step)
    grey = frame[..., 0] if channels == 1 else (frame[..., :3] @ [29, 150, 77] + 128) // 256
    rows = [step // 4, step - 1 - step // 4] if 1 < step < 5 else [step // 2]
    columns = [step // 2 - 1, step // 2] if step > 1 else [0]
    blocks = grey[: 171 // step * step, : 253 // step * step].reshape(171 // step, step, -1, step)
    expected = np.floor(blocks[:, rows][..., columns].mean(axis=(1, 3)) + 0.5)
    assert window.corner + step * (0.5 + 0.5j) == np.mean(columns) + 1j * np.mean(rows)
    for level in range(4):
        np.testing.assert_array_equal(level_of(window, level), expected)
        expected = halved(expected)


@pytest.mark.parametrize(
    "view", [np.s_[:, ::-1], np.s_[::-1], np.s_[::2, ::3], np.s_[..., ::-1], np.s_[..., 1], np.s_[:, :9]]
)
@pytest.mark.parametrize("step", [1, 2])
def test_a_view_reads_as_its_copy_does(view, step):
    seen, copied = (
        read_window(checked_frame(image), 0, 0, 999, 999, step) for image in (FRAME[view], FRAME[view].copy())
    )
    np.testing.assert_array_equal(level_of(seen, 0), level_of(copied, 0))


@pytest.mark.parametrize("shift", [0, -330.3, 200.7j])
def test_patch_descriptors(shift):
    shape, (anchors, densities, *_) = SHAPE + shift, MODEL.verifier
    window = face_window(FRAME, shape)
    found, found_gates = describe_shape(window, MODES, shape, anchors, densities)
    np.testing.assert_allclose(
        found.reshape(-1, 144, 16), descriptors(window, shape, anchors, densities), atol=2e-3
    )
    np.testing.assert_allclose(found_gates, gates(shape), atol=1e-5)


@pytest.mark.parametrize("stages", [MODEL.approach, MODEL.stages], ids=["approach", "tracking"])
def test_every_stage(stages):
    window, count = face_window(FRAME, SHAPE), len(MODEL.shape.basis)
    shapes = run_stages(window, MODES, stages, SHAPE + 5 - 4j, 0)
    for stage, shape in enumerate(shapes[:-1]):
        groups, parameters = stages.patch_counts[stage] // 16, MODEL.shape.parameters(shape)
        seen = descriptors(window, shape, stages.anchors[stage], [stages.densities[stage]] * groups)
        projected = (
            np.einsum("grdl,gdl->grl", stages.projections[stage, :groups], seen)
            * stages.projection_scales[stage, :groups]
        )
        inputs = np.r_[parameters * stages.parameter_gains[stage], projected.ravel()]
        updates = (
            stages.descents[stage, :, : len(inputs)] @ inputs * stages.descent_scales[stage]
            + stages.biases[stage]
        )
        parameters += updates[:count]
        parameters[:GATED_MODES] += gates(shape) @ updates[count:].reshape(2, -1)
        origin, axis = MODEL.shape.placement(shape)
        np.testing.assert_allclose(
            shapes[stage + 1], origin + axis * MODEL.shape.instance(parameters), atol=0.02
        )


def test_the_verifier():
    window, (anchors, densities, codes, scales, biases) = face_window(FRAME, SHAPE), MODEL.verifier
    terms, turn = (
        codes @ descriptors(window, SHAPE, anchors, densities).ravel() * scales + biases,
        gates(SHAPE)[0],
    )
    assert weigh_evidence(window, MODES, MODEL.verifier, SHAPE) == pytest.approx(
        terms @ [1, turn, abs(turn)], abs=0.02
    )


def test_cutting_a_shape_to_its_leading_parameters():
    origin, axis = MODEL.shape.placement(SHAPE)
    expected = origin + axis * MODEL.shape.instance(MODEL.shape.parameters(SHAPE)[:9])
    np.testing.assert_allclose(simplify(MODES, SHAPE, 9), expected, atol=1e-3)
    assert extent(SHAPE) == pytest.approx(
        (SHAPE.real.min(), SHAPE.imag.min(), SHAPE.real.max(), SHAPE.imag.max(), SHAPE.std())
    )


def test_the_cell_map_is_a_tiling_of_patches():
    window, corner, axis = read_window(FRAME, 0, 0, 999, 999, 1), 100.2 + 50.3j, 2.7 + 0.4j
    tiles = [
        [patch(window, corner + 12 * axis * complex(x + 0.5, y + 0.5), axis) for x in range(7)]
        for y in range(3)
    ]
    np.testing.assert_allclose(
        cell_map(window, corner, axis, 3, 7)[:, :-1], np.block(tiles)[[0, 1, 2, 3, 8]], atol=2e-3
    )


def test_template_peaks():
    (weights, biases, _), random = MODEL.detector, np.random.default_rng(0)
    cells = random.normal(0, 0.2, (len(weights), 21, 28)).astype(np.float32)
    scores = np.array(
        [
            signal.correlate(cells[:, :-1], weights[..., template], "valid")[0] + bias
            for template, bias in enumerate(biases)
        ]
    )
    best, threshold = scores.max(axis=0), float(np.median(scores.max(axis=0)))
    rows, columns = np.nonzero((best == ndimage.maximum_filter(best, 3)) & (best > threshold))
    expected = np.column_stack([best[rows, columns], scores.argmax(axis=0)[rows, columns], rows, columns])
    assert len(expected) > 3
    np.testing.assert_allclose(match_templates(cells, weights, biases, threshold), expected, atol=1e-3)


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


def test_smoothing():
    measured = SHAPE * (1.01 + 0.002j) + np.random.default_rng(0).normal(size=68)
    settings = np.array([[0.2, 0.02], [0.1, 0.01], [0.3, 0.03]])
    (old_origin, old_axis), (origin, axis) = MODEL.shape.placement(SHAPE), MODEL.shape.placement(measured)

    def share(distance, lag, noise):
        return 1 - np.exp(-0.04 / lag * (1 + (distance / noise) ** 2))

    upright, change = (
        (SHAPE - old_origin) / old_axis,
        (measured - origin) / axis - (SHAPE - old_origin) / old_axis,
    )
    for part, setting in zip((np.s_[:30], np.s_[30:]), settings, strict=False):
        upright[part] += change[part] * share(np.sqrt(np.mean(abs(change[part]) ** 2)), *setting)
    head = share(np.hypot(abs(origin - old_origin), abs(axis - old_axis)) / abs(axis), *settings[-1])
    expected = old_origin + head * (origin - old_origin) + (old_axis + head * (axis - old_axis)) * upright
    np.testing.assert_allclose(
        smooth(MODES, SHAPE, measured, 0.04, np.array([0, 30, 68], np.int32), settings), expected, atol=1e-4
    )
