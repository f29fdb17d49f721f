"""Learning the cascade's stages by ridge regression on perturbed shapes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from aomtrack.frames import face_window
from aomtrack.kernels.lanes import LANES
from aomtrack.kernels.patches import DESCRIPTOR_SIZE
from aomtrack.kernels.stages import describe_shape, run_stages
from aomtrack.landmarks import POINT_COUNT
from aomtrack.model.quantising import quantise
from aomtrack.model.shape import SIMILARITY_MODES, ShapeModel, as_complex
from aomtrack.model.stages import Stages
from aomtrack.training.parallel import each
from aomtrack.training.warping import Example

Floats = NDArray[np.float32]
Shapes = NDArray[np.complex128]

SPARSE = (0, 3, 6, 10, 13, 16, 19, 24, 27, 30, 36, 45, 48, 51, 54, 57)
MEDIUM = (
    0,
    2,
    4,
    6,
    8,
    10,
    12,
    14,
    16,
    17,
    19,
    21,
    22,
    24,
    26,
    27,
    30,
    31,
    33,
    35,
    36,
    39,
    42,
    45,
    48,
    50,
    52,
    54,
    56,
    58,
    62,
    66,
)
DENSE = tuple(point for point in range(POINT_COUNT) if point not in (28, 33, 60, 64))


class Plan(NamedTuple):
    anchors: tuple[int, ...]
    density: float
    ridge: float
    reach: float


PLANS = [
    Plan(SPARSE, 7, 0.01, 1.0),
    Plan(MEDIUM, 10, 0.01, 0.5),
    Plan(DENSE, 15, 0.05, 0.25),
    Plan(DENSE, 22, 0.1, 0.25),
    Plan(DENSE, 32, 0.2, 0.25),
    Plan(DENSE, 46, 0.4, 0.25),
]
RANK = 12
FOLDS = 4
PATCH_RIDGE = 5e-3
WHITENING = 0.25
FLOOR = 0.02
POWER = 1.0
GAIN = 2.0


def draw_starts(model: ShapeModel, truths: Shapes, random: np.random.Generator) -> Shapes:
    """Starts as a detector or the last frame would give them, from near to barely within reach."""
    count = len(truths)
    own = model.parameters(truths)[:, :10]
    blend = np.where(random.random(count) < 0.35, np.nan, random.random(count) ** 2 * 0.7)[:, None]
    parameters = np.nan_to_num(own + blend * (random.permutation(own) - own))
    spread = np.exp(random.uniform(np.log(0.25), np.log(2.2), (count, 1)))
    shift, turn = random.normal(size=(2, count, 1)) + 1j * random.normal(size=(2, count, 1))
    origins, axes = model.placement(truths)
    return origins + axes * (
        0.16 * spread * shift
        + np.exp((0.06 * turn.real + 0.1j * turn.imag) * spread) * model.instance(parameters)
    )


def learn_stages(
    model: ShapeModel,
    examples: Sequence[Example],
    folds: NDArray[np.intp],
    random: np.random.Generator,
    report: Callable[[float], None],
) -> Stages:
    """One stage for each of PLANS, from a start in each example. A face's copies share a fold.

    An example moves through stages that were learned without its fold, so later stages meet the errors
    that an unseen face would bring.
    """
    order = np.argsort(folds, kind="stable")
    examples, folds = [examples[index] for index in order], folds[order]
    bounds = np.searchsorted(folds, np.arange(FOLDS + 1))
    truths, modes = np.array([example.shape for example in examples]), model.packed()
    shapes = draw_starts(model, truths, random)
    space = np.empty((len(DENSE), len(examples), DESCRIPTOR_SIZE), np.float32)
    stages, held_out = _empty_stages(model), [_empty_stages(model) for _ in range(FOLDS)]
    turns = np.empty(len(examples), np.float32)

    def advance_and_describe(index: int) -> None:
        window = face_window(examples[index].frame, shapes[index])
        if stage:
            trace = np.stack([shapes[index]] * 2)
            run_stages(window, modes, held_out[folds[index]], stage - 1, trace)
            shapes[index] = trace[1]
        descriptors, turns[index] = describe_shape(
            window, modes, shapes[index], anchors.reshape(-1, LANES), densities
        )
        space[: len(anchors), index] = by_patch(descriptors)

    for stage, plan in enumerate(PLANS):
        anchors, densities = (
            np.array(plan.anchors, np.int32),
            np.full(len(plan.anchors) // LANES, plan.density, float),
        )
        each(advance_and_describe, len(examples))
        residuals = (truths - shapes) / model.placement(shapes)[1]
        errors = abs(residuals).mean(axis=1)
        weights = np.maximum(errors, 0.7 * np.median(errors)) ** -POWER
        weights = (weights / weights.sum()).astype(np.float32)
        codes, scales, projected = _learn_projections(model, plan, space, residuals, weights)
        gains = np.r_[np.zeros(SIMILARITY_MODES), GAIN / model.deviations[SIMILARITY_MODES:]]
        inputs = np.hstack([(model.parameters(shapes) * gains).astype(np.float32), projected])
        descents = _learn_descents(inputs, turns, model.project(residuals), weights, bounds, plan.ridge)
        for target, (descent_codes, descent_scales, biases) in zip(
            [stages, *held_out], descents, strict=True
        ):
            target.densities[stage], target.patch_counts[stage] = plan.density, len(anchors)
            target.anchors[stage, : len(anchors)], target.parameter_gains[stage] = anchors, gains
            target.projections[stage, : len(codes)], target.projection_scales[stage, : len(codes)] = (
                codes,
                scales,
            )
            target.descents[stage, :, : inputs.shape[1]] = descent_codes
            target.descent_scales[stage], target.biases[stage] = descent_scales, biases
        report((stage + 1) / len(PLANS))
    return stages


def by_patch(descriptors: Floats) -> Floats:
    """From the kernels' lanes to (patches, DESCRIPTOR_SIZE)."""
    return descriptors.reshape(-1, DESCRIPTOR_SIZE, LANES).swapaxes(1, 2).reshape(-1, DESCRIPTOR_SIZE)


def _empty_stages(model: ShapeModel) -> Stages:
    count, modes, groups = len(PLANS), len(model.basis), len(DENSE) // LANES
    return Stages(
        densities=np.zeros(count),
        patch_counts=np.zeros(count, np.int32),
        anchors=np.zeros((count, len(DENSE)), np.int32),
        projections=np.zeros((count, groups, RANK, DESCRIPTOR_SIZE, LANES), np.int8),
        projection_scales=np.zeros((count, groups, RANK, LANES), np.float32),
        descents=np.zeros((count, 2 * modes, modes + len(DENSE) * RANK), np.int8),
        descent_scales=np.zeros((count, 2 * modes), np.float32),
        biases=np.zeros((count, 2 * modes), np.float32),
        parameter_gains=np.zeros((count, modes), np.float32),
    )


def _learn_projections(
    model: ShapeModel, plan: Plan, descriptors: Floats, residuals: Shapes, weights: Floats
) -> tuple[NDArray[np.int8], Floats, Floats]:
    """Reduced-rank ridge from each patch onto the residuals of the landmarks near it.

    Returns the codes and scales as `Stages` holds them, and the projected descriptors in the kernel's order.
    """
    roots, mean = np.sqrt(weights)[:, None], as_complex(model.mean)
    targets = np.hstack([residuals.real, residuals.imag]).astype(np.float32)
    targets = (targets - weights @ targets) * roots
    codes = np.empty((len(plan.anchors) // LANES, RANK, DESCRIPTOR_SIZE, LANES), np.int8)
    scales = np.empty((len(codes), RANK, LANES), np.float32)
    projected = np.empty((len(codes), RANK, LANES, len(weights)), np.float32)
    for patch, anchor in enumerate(plan.anchors):
        weighted, centre = descriptors[patch] * roots, (weights @ descriptors[patch]).astype(np.float64)
        covariance = weighted.T @ weighted - np.outer(centre, centre)
        nearness = np.tile(np.exp(-abs(mean - mean[anchor]) / plan.reach) + FLOOR, 2)
        cross = (weighted.T @ targets) * nearness
        ridged = covariance + PATCH_RIDGE * np.eye(DESCRIPTOR_SIZE)
        strengths, directions = scipy.linalg.eigh(cross @ cross.T, ridged)
        strengths = np.maximum(strengths[-RANK:] / strengths[-1], 1e-12)
        group, lane = divmod(patch, LANES)
        code, scale = quantise(directions[:, -RANK:].T * strengths[:, None] ** WHITENING)
        codes[group, :, :, lane], scales[group, :, lane] = code, scale
        projected[group, :, lane] = (code * scale[:, None]) @ descriptors[patch].T
    return codes, scales, projected.reshape(-1, len(weights)).T


def _learn_descents(
    inputs: Floats,
    turns: Floats,
    targets: NDArray[np.float64],
    weights: Floats,
    bounds: NDArray[np.intp],
    ridge: float,
) -> list[tuple[NDArray[np.int8], Floats, Floats]]:
    """The codes, scales and biases of [R₀; R₁]: from all the examples, and then without each fold."""
    centre, width = weights @ inputs, inputs.shape[1] + 1
    grams, crosses = np.zeros((FOLDS, 2 * width, 2 * width)), np.zeros((FOLDS, 2 * width, targets.shape[1]))
    for fold in range(FOLDS):
        for first in range(bounds[fold], bounds[fold + 1], 8192):
            rows = slice(first, min(first + 8192, bounds[fold + 1]))
            roots = np.sqrt(weights[rows, None])
            plain = np.hstack([(inputs[rows] - centre) * roots, roots])
            design = np.hstack([plain, plain * turns[rows, None]])
            grams[fold] += design.T @ design
            crosses[fold] += design.T @ (targets[rows] * roots).astype(np.float32)
    gram, cross = grams.sum(axis=0), crosses.sum(axis=0)
    penalty = np.diag(np.tile(np.r_[np.full(width - 1, ridge), 1e-6], 2))
    descents = []
    for left_out_gram, left_out_cross in [(0, 0), *zip(grams, crosses, strict=True)]:
        factor = scipy.linalg.cho_factor(gram - left_out_gram + penalty, check_finite=False)
        solution = np.vstack(np.hsplit(scipy.linalg.cho_solve(factor, cross - left_out_cross).T, 2))
        codes, scales = quantise(solution[:, :-1])
        descents.append((codes, scales, (solution[:, -1] - scales * (codes @ centre)).astype(np.float32)))
    return descents
