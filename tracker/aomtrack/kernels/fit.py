"""A whole fit in one call: read the frame, run the stages, finish by project-out, and verify."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined, kernel
from aomtrack.kernels.iteration import Solver, iterate
from aomtrack.kernels.linearisation import residual_product
from aomtrack.kernels.memory import on_stack
from aomtrack.kernels.networks import Floats, new_scratch, read_signals, run_network, take_step
from aomtrack.kernels.pinned import Pinned
from aomtrack.kernels.reading import face_box, read_box
from aomtrack.kernels.shapes import Shape, ShapeBasis, extent, nearest_view, simplify
from aomtrack.landmarks import POINT_COUNT
from aomtrack.model.cascade import Network

Shapes = NDArray[np.complex128]
Verdict = tuple[float, float, Floats]

NO_FINISH = -1
STRANGE, FAMILIAR = 0.7, 0.8  # The correlations between which a personal model's finish is faded in.
_PULL, _LONGEST_PULL = (
    0.6,
    0.003,
)  # A share, and in rms: enough to stop creep, and too little to hold back a smile.
_LEAST_CORRELATION = 0.25  # Under it the AOM overrules the verifier.
_LEAST_RADIUS, _LARGEST_RADIUS = 2.0, 1e5  # Pixels.
_NO_FACE = -30.0


class Plan(NamedTuple):
    """What one call does."""

    route: NDArray[np.int32]
    """The stages to run."""
    iterations: int
    """The most of the finish. With 0 the AOM only measures the fit, and with NO_FINISH it is left out."""
    start_modes: int
    """The start is cut to this many parameters, unless this is 0."""
    resolution: float
    finest: float
    """For the crop, as `face_box` takes them."""
    margin: float
    """In rms round the start."""
    verified_under: float = np.inf
    """The likeness to the last fit under which the verifier runs. It always does at the frame's edge."""
    skipped: int = 0
    """So many of the route's first stages are not run. They repeat the steps of an earlier fit."""
    frontal_modes: int = 0
    """So many more parameters are kept of a start that was last fitted in the frontal view."""


class Parts(NamedTuple):
    """A model as `fit_face` takes it."""

    basis: ShapeBasis
    stages: Pinned[Network]
    verifier: Network
    readers: Pinned[Network]
    """The blendshape model's networks,"""
    signal_bases: NDArray[np.float32]
    """and the shape model of each."""
    signal_count: int
    width: int
    """The most rows or columns in any network."""
    view_means: NDArray[np.complex128]
    solvers: Pinned[Solver]
    """One for each view, and then the personal model's if there is one."""
    is_personal: bool


@inlined
def _pull_back(result: Shape, expected: Shape) -> complex:
    """Move `expected` a little towards an earlier `result`, once that is aligned with it by a similarity.

    The last stages hardly correct some modes, which would creep. Returns the similarity's scale and roll.
    """
    centre, old_centre, product, square = 0j, 0j, 0j, 1e-12
    for point in range(POINT_COUNT):
        centre += expected[point] * (1 / POINT_COUNT)
        old_centre += result[point] * (1 / POINT_COUNT)
    for point in range(POINT_COUNT):
        old = result[point] - old_centre
        product, square = product + expected[point] * old.conjugate(), square + old.real**2 + old.imag**2
    axis = product * (1 / square)
    longest = _LONGEST_PULL * np.sqrt((axis.real**2 + axis.imag**2) * square / POINT_COUNT)
    for point in range(POINT_COUNT):
        gap = centre + axis * (result[point] - old_centre) - expected[point]
        expected[point] += gap * min(_PULL, longest / np.sqrt(gap.real**2 + gap.imag**2 + 1e-12))
    return axis


@inlined
def _longest_move(expected: Shape, shape: Shape) -> float:
    square = 0.0
    for point in range(POINT_COUNT):
        gap = shape[point] - expected[point]
        square = max(square, gap.real**2 + gap.imag**2)
    return np.sqrt(square)


@kernel
def fit_face(
    frame: NDArray[np.uint8],
    model: Pinned[Parts],
    plan: Plan,
    start: Shape,
    zoom: float,
    move: complex,
    last_view: int,
    last_features: Floats,
    last_coefficients: Floats,
    earlier: Shapes,
) -> tuple[
    Shapes,
    float,
    float,
    tuple[complex, float],
    Verdict | None,
    tuple[int, Floats, Floats, Floats, float, float],
]:
    """Fit from `zoom`·`start` + `move`. `earlier` has the shapes of the fit that any skipped stages repeat.

    Returns the start with the shape after each step, the finish's correlation and last move, the result's
    centroid and radius, and then the other fields of a `ScoredFit`: the verifier's, if it ran, and the rest.
    """
    parts, stages = model[0], len(plan.route)
    basis, personal = parts.basis, len(parts.view_means)
    shapes = np.empty((1 + stages + max(plan.iterations, 0), POINT_COUNT), np.complex128)
    modes = plan.start_modes + plan.frontal_modes * (last_view == 0)
    cut = simplify(basis, start, modes) if plan.start_modes else start
    expected = on_stack(POINT_COUNT, np.complex128)
    for point in range(POINT_COUNT):
        expected[point], shapes[0, point] = zoom * start[point] + move, zoom * cut[point] + move
    if plan.skipped:
        axis = _pull_back(earlier[-1], expected)
        for stage in range(plan.skipped + 1):
            for point in range(POINT_COUNT):
                shapes[stage, point] = expected[point] + axis * (earlier[stage, point] - earlier[-1, point])
    left, top, right, bottom, step = face_box(shapes[plan.skipped], plan.resolution, plan.finest, plan.margin)
    crop, scratch = read_box(frame, left, top, right, bottom, step), new_scratch(len(basis) - 1, parts.width)
    for stage in range(plan.skipped, stages):
        origin, axis = run_network(crop, basis, parts.stages[plan.route[stage]], shapes[stage], scratch)
        take_step(basis, origin, axis, scratch, shapes[stage + 1])

    view = nearest_view(parts.view_means, shapes[stages], last_view)
    done, last_move, correlation, features, coefficients = 0, 0.0, 1.0, scratch.rows[:0], scratch.rows[:0]
    if plan.iterations != NO_FINISH:
        rows, own, familiarity = shapes[stages:], np.empty((2, POINT_COUNT), np.complex128), 0.0
        if view == 0 and plan.iterations and parts.is_personal:
            for point in range(POINT_COUNT):
                own[0, point] = rows[0, point]
            familiarity = iterate(crop, parts.solvers[personal], None, own)[2]
        share = min(max((familiarity - STRANGE) / (FAMILIAR - STRANGE), 0), 1)
        done, last_move, correlation, features, coefficients = iterate(
            crop, parts.solvers[view], None, rows[:2] if share == 1 else rows
        )
        for point in range(POINT_COUNT if share else 0):
            rows[done, point] += share * (own[1, point] - rows[done, point])

    shape, logit, closeness = shapes[stages + done], np.nan, np.nan
    left, top, right, bottom, centre, radius = extent(shape)
    in_frame = min(left, top, frame.shape[1] - 1 - right, frame.shape[0] - 1 - bottom) > 0
    likeness = 0.0
    if view == last_view and (len(features), len(coefficients)) == (
        len(last_features),
        len(last_coefficients),
    ):
        likeness = residual_product(features, coefficients, last_features, last_coefficients)
    verified = not (in_frame and likeness >= plan.verified_under)
    innovation = _longest_move(expected, shape) / radius if in_frame else np.inf
    visibility = np.empty(POINT_COUNT * verified, np.float32)
    if verified:
        run_network(crop, basis, parts.verifier, shape, scratch)
        for point in range(POINT_COUNT):
            x, y = shape[point].real + 0.5, shape[point].imag + 0.5
            inside = 0 <= x <= frame.shape[1] and 0 <= y <= frame.shape[0]
            visibility[point] = 1 / (1 + np.exp(-scratch.outputs[2 + point])) if inside else 0
        logit, closeness = float(scratch.outputs[0]), float(scratch.outputs[1])
        # The verifier has never seen a collapsed shape or a blank, and may say anything of them.
        if not (
            correlation > _LEAST_CORRELATION and _LEAST_RADIUS < radius < _LARGEST_RADIUS and logit == logit
        ):
            logit = closeness = _NO_FACE
    signals = np.empty(0 if plan.iterations == NO_FINISH else parts.signal_count, np.float32)
    if len(signals):
        read_signals(crop, parts.signal_bases, parts.readers, shape, scratch, signals)
    verdict = (logit, closeness, visibility) if verified else None
    rest = view, features, coefficients, signals, innovation, likeness
    return shapes[: stages + done + 1], correlation, last_move, (centre, radius), verdict, rest
