"""Learning a set of stages by ridge regression on perturbed shapes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from aomtrack.frames import face_window
from aomtrack.kernels.lanes import LANES
from aomtrack.kernels.patches import DESCRIPTOR_SIZE
from aomtrack.kernels.stages import describe_shape, run_stages
from aomtrack.kernels.window import Window
from aomtrack.landmarks import as_complex
from aomtrack.model.layout import GATED_MODES
from aomtrack.model.quantising import quantise
from aomtrack.model.shape import SIMILARITY_MODES, ShapeModel
from aomtrack.model.stages import Stages
from aomtrack.training.parallel import each
from aomtrack.training.warping import Example

Floats = NDArray[np.float32]
Shapes = NDArray[np.complex128]


class Plan(NamedTuple):
    """One stage."""

    anchors: tuple[int, ...]
    density: float
    """Samples per rms."""
    ridge: float


FOLDS = 4
_RANK = 12
_GATED_RIDGE = 1.5
_PATCH_RIDGE = 5e-3
_PARAMETER_GAIN = 2.0
_ROBUSTNESS = 0.6  # An example weighs 1 / error to this power, so that hopeless ones do not spoil the rest.
_CHUNK = 8192


def learn_stages(
    model: ShapeModel,
    plans: Sequence[Plan],
    examples: Sequence[Example],
    starts: Shapes,
    report: Callable[[float], None],
) -> tuple[Stages, Shapes]:
    """A stage for each plan, and where each start ends up. The examples are in the order of their folds.

    An example moves through stages that were learned without its fold, so later stages meet the errors
    that an unseen face would bring.
    """
    folds = np.array([fold_of(example) for example in examples])
    bounds = np.searchsorted(folds, np.arange(FOLDS + 1))
    truths, modes = np.array([example.shape for example in examples]), model.packed()
    shapes, gates = starts.copy(), np.empty((len(examples), 2), np.float32)
    patches = max(len(plan.anchors) for plan in plans)
    space = np.empty((patches, len(examples), DESCRIPTOR_SIZE), np.float32)
    gains = np.r_[np.zeros(SIMILARITY_MODES), _PARAMETER_GAIN / model.deviations[SIMILARITY_MODES:]]
    learned: list[Stages] = []
    held_out: list[Stages] = []

    def advance(index: int) -> Window:
        window = face_window(examples[index].frame, shapes[index])
        if held_out:
            shapes[index] = run_stages(window, modes, held_out[folds[index]], shapes[index], 0)[-1]
        return window

    def advance_and_describe(index: int) -> None:
        window = advance(index)
        descriptors, gates[index] = describe_shape(window, modes, shapes[index], anchors, densities)
        space[: anchors.size, index] = _by_patch(descriptors)

    for plan in plans:
        anchors = np.array(plan.anchors, np.int32).reshape(-1, LANES)
        densities = np.full(len(anchors), plan.density, float)
        each(advance_and_describe, len(examples))
        residuals = (truths - shapes) / model.placement(shapes)[1]
        errors = abs(residuals).mean(axis=1)
        weights = np.maximum(errors, 0.7 * np.median(errors)) ** -_ROBUSTNESS
        weights = (weights / weights.sum()).astype(np.float32)
        codes, scales, projected = _learn_projections(model, plan, space, residuals, weights)
        inputs = np.hstack([(model.parameters(shapes) * gains).astype(np.float32), projected])
        shared = densities[0], np.int32(anchors.size), anchors.ravel(), codes, scales
        whole, *without_folds = (
            Stages(*shared, *descent, gains.astype(np.float32))  # type: ignore[arg-type]
            for descent in _learn_descents(
                inputs, gates, model.project(residuals), weights, bounds, plan.ridge
            )
        )
        learned.append(whole)
        held_out = [_stack([stage]) for stage in without_folds]
        report(len(learned) / len(plans))
    each(lambda index: advance(index).step, len(examples))
    return _stack(learned), shapes


def fold_of(example: Example) -> int:
    return example.person % FOLDS


def _stack(stages: Sequence[Stages]) -> Stages:
    """Single stages, whose arrays lack the leading axis, as one `Stages`."""

    def padded(arrays: Sequence[NDArray[np.generic]]) -> NDArray[np.generic]:
        stacked = np.zeros(
            (len(arrays), *map(max, zip(*map(np.shape, arrays), strict=True))), arrays[0].dtype
        )
        for target, array in enumerate(arrays):
            stacked[tuple([slice(target, target + 1)] + [slice(length) for length in array.shape])] = array
        return stacked

    return Stages(*map(padded, zip(*stages, strict=True)))  # type: ignore[arg-type]


def _by_patch(descriptors: Floats) -> Floats:
    """From the kernels' lanes to (patches, DESCRIPTOR_SIZE)."""
    return descriptors.reshape(-1, DESCRIPTOR_SIZE, LANES).swapaxes(1, 2).reshape(-1, DESCRIPTOR_SIZE)


def _learn_projections(
    model: ShapeModel, plan: Plan, descriptors: Floats, residuals: Shapes, weights: Floats
) -> tuple[NDArray[np.int8], Floats, Floats]:
    """Reduced-rank ridge from each patch onto the residuals of the landmarks near it.

    Returns the codes and scales as `Stages` holds them, and the projected descriptors in the kernel's order.
    """
    roots, mean = np.sqrt(weights)[:, None], as_complex(model.mean)
    targets = np.hstack([residuals.real, residuals.imag]).astype(np.float32)
    targets = (targets - weights @ targets) * roots
    codes = np.empty((len(plan.anchors) // LANES, _RANK, DESCRIPTOR_SIZE, LANES), np.int8)
    scales = np.empty((len(codes), _RANK, LANES), np.float32)
    projected = np.empty((len(codes), _RANK, LANES, len(weights)), np.float32)
    reach = max(0.25, 5 / plan.density)  # In rms; a coarse patch sees more landmarks.
    for patch, anchor in enumerate(plan.anchors):
        weighted, centre = descriptors[patch] * roots, (weights @ descriptors[patch]).astype(np.float64)
        covariance = weighted.T @ weighted - np.outer(centre, centre)
        nearness = np.tile(np.exp(-abs(mean - mean[anchor]) / reach) + 0.02, 2)
        cross = (weighted.T @ targets) * nearness
        ridged = covariance + _PATCH_RIDGE * np.eye(DESCRIPTOR_SIZE)
        strengths, directions = scipy.linalg.eigh(cross @ cross.T, ridged)
        strengths = np.maximum(strengths[-_RANK:] / strengths[-1], 1e-12)
        group, lane = divmod(patch, LANES)
        code, scale = quantise(directions[:, -_RANK:].T * strengths[:, None] ** 0.25)
        codes[group, :, :, lane], scales[group, :, lane] = code, scale
        projected[group, :, lane] = (code * scale[:, None]) @ descriptors[patch].T
    return codes, scales, projected.reshape(-1, len(weights)).T


def _learn_descents(
    inputs: Floats,
    gates: Floats,
    targets: NDArray[np.float64],
    weights: Floats,
    bounds: NDArray[np.intp],
    ridge: float,
) -> list[tuple[NDArray[np.int8], Floats, Floats]]:
    """The codes, scales and biases of [R₀; R₁; R₂]: from all the examples, and then without each fold."""
    centre, width = weights @ inputs, inputs.shape[1] + 1
    grams, crosses = np.zeros((FOLDS, 3 * width, 3 * width)), np.zeros((FOLDS, 3 * width, targets.shape[1]))
    for fold in range(FOLDS):
        for first in range(bounds[fold], bounds[fold + 1], _CHUNK):
            rows = slice(first, min(first + _CHUNK, bounds[fold + 1]))
            roots = np.sqrt(weights[rows, None])
            plain = np.hstack([(inputs[rows] - centre) * roots, roots])
            design = np.hstack([plain, plain * gates[rows, :1], plain * gates[rows, 1:]])
            grams[fold] += design.T @ design
            crosses[fold] += design.T @ (targets[rows] * roots).astype(np.float32)
    gram, cross = grams.sum(axis=0), crosses.sum(axis=0)
    gram += np.diag(np.r_[np.full(width - 1, ridge), 1e-6, np.full(2 * width, _GATED_RIDGE * ridge)])
    descents = []
    for left_out_gram, left_out_cross in [(0, 0), *zip(grams, crosses, strict=True)]:
        factor, right = (
            scipy.linalg.cholesky(gram - left_out_gram, check_finite=False),
            cross - left_out_cross,
        )
        gated = np.hsplit(scipy.linalg.cho_solve((factor, False), right[:, :GATED_MODES]).T, 3)
        # A leading block of a Cholesky factor is the factor of that block.
        ungated = scipy.linalg.cho_solve((factor[:width, :width], False), right[:width, GATED_MODES:]).T
        solution = np.vstack([gated[0], ungated, *gated[1:]])
        codes, scales = quantise(solution[:, :-1])
        descents.append((codes, scales, (solution[:, -1] - scales * (codes @ centre)).astype(np.float32)))
    return descents
