"""A whole fit in one call: read the frame, run the stages, finish by project-out, and verify."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.compiler import kernel
from aomtrack.kernels.iteration import Solver, iterate
from aomtrack.kernels.networks import Floats, new_scratch, read_signals, run_network, take_step
from aomtrack.kernels.pinned import Pinned
from aomtrack.kernels.reading import face_box, read_box
from aomtrack.kernels.shapes import Shape, ShapeBasis, extent, nearest_view, simplify
from aomtrack.landmarks import POINT_COUNT
from aomtrack.model.cascade import Network

Shapes = NDArray[np.complex128]

NO_FINISH = -1
STRANGE, FAMILIAR = 0.7, 0.8  # The correlations between which a personal model's finish is faded in.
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
    frontal_modes: int = 0
    """Takes the place of `start_modes` for a start that was last fitted in the frontal view, unless 0."""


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


@kernel
def fit_face(
    frame: NDArray[np.uint8], model: Pinned[Parts], plan: Plan, start: Shape, move: complex, last_view: int
) -> tuple[Shapes, float, float, tuple[complex, float], float, float, Floats, int, Floats, Floats]:
    """Fit from `start` + `move`.

    Returns the start with the shape after each step, the finish's correlation and last move, the result's
    centroid and radius, and then the fields of a `ScoredFit` from its logit to its signals.
    """
    parts, stages = model[0], len(plan.route)
    basis, personal = parts.basis, len(parts.view_means)
    shapes = np.empty((1 + stages + max(plan.iterations, 0), POINT_COUNT), np.complex128)
    modes = plan.frontal_modes if last_view == 0 and plan.frontal_modes else plan.start_modes
    cut = simplify(basis, start, modes) if modes else start
    for point in range(POINT_COUNT):
        shapes[0, point] = cut[point] + move
    left, top, right, bottom, step = face_box(shapes[0], plan.resolution, plan.finest, plan.margin)
    crop, scratch = read_box(frame, left, top, right, bottom, step), new_scratch(len(basis) - 1, parts.width)
    for stage in range(stages):
        origin, axis = run_network(crop, basis, parts.stages[plan.route[stage]], shapes[stage], scratch)
        take_step(basis, origin, axis, scratch, shapes[stage + 1])

    view = nearest_view(parts.view_means, shapes[stages], last_view)
    done, last_move, correlation, features = 0, 0.0, 1.0, scratch.rows[:0]
    if plan.iterations != NO_FINISH:
        rows, own, familiarity = shapes[stages:], np.empty((2, POINT_COUNT), np.complex128), 0.0
        if view == 0 and plan.iterations and parts.is_personal:
            for point in range(POINT_COUNT):
                own[0, point] = rows[0, point]
            familiarity = iterate(crop, parts.solvers[personal], None, own)[2]
        share = min(max((familiarity - STRANGE) / (FAMILIAR - STRANGE), 0), 1)
        done, last_move, correlation, features = iterate(
            crop, parts.solvers[view], None, rows[:2] if share == 1 else rows
        )
        for point in range(POINT_COUNT if share else 0):
            rows[done, point] += share * (own[1, point] - rows[done, point])

    shape, visibility = shapes[stages + done], np.empty(POINT_COUNT, np.float32)
    _, _, _, _, centre, radius = extent(shape)
    run_network(crop, basis, parts.verifier, shape, scratch)
    for point in range(POINT_COUNT):
        x, y = shape[point].real + 0.5, shape[point].imag + 0.5
        inside = 0 <= x <= frame.shape[1] and 0 <= y <= frame.shape[0]
        visibility[point] = 1 / (1 + np.exp(-scratch.outputs[2 + point])) if inside else 0
    logit, closeness = float(scratch.outputs[0]), float(scratch.outputs[1])
    # The verifier has never seen a collapsed shape or a blank, and may say anything of them.
    if not (correlation > _LEAST_CORRELATION and _LEAST_RADIUS < radius < _LARGEST_RADIUS and logit == logit):
        logit = closeness = _NO_FACE
    signals = np.empty(0 if plan.iterations == NO_FINISH else parts.signal_count, np.float32)
    if len(signals):
        read_signals(crop, parts.signal_bases, parts.readers, shape, scratch, signals)
    record = shapes[: stages + done + 1], correlation, last_move, (centre, radius)
    return (*record, logit, closeness, visibility, view, features, signals)
