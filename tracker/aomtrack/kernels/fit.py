"""A whole fit in one call: read the frame, run the stages, finish by project-out, and verify."""

from typing import Any, NamedTuple

import numpy as np
from numba.typed import List
from numpy.typing import NDArray

from aomtrack.kernels.compiler import kernel
from aomtrack.kernels.iteration import Solver, iterate
from aomtrack.kernels.networks import Floats, new_scratch, read_signals, run_network, take_step
from aomtrack.kernels.reading import face_box, read_box
from aomtrack.kernels.shapes import Shape, ShapeBasis, extent, nearest_view, simplify
from aomtrack.landmarks import POINT_COUNT
from aomtrack.model.cascade import Network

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
    """The least that the crop has, in pixels per rms."""
    margin: float
    """In rms round the start."""
    verified: bool = True
    """If not, the verifier runs only at the frame's edge. Without it there are no logits or visibility."""


class Parts(NamedTuple):
    """A model as `fit_face` takes it. Its lists cost a call nothing, however many arrays they hold."""

    basis: ShapeBasis
    networks: list[Network]
    """The stages, then the blendshape model's, and last the verifier."""
    width: int
    """The most rows or columns in any of them."""
    view_means: NDArray[np.complex128]
    solvers: list[Solver]
    """One for each view, and then the personal model's if there is one."""
    signal_bases: NDArray[np.float32]
    """The shape model of each of the blendshape model's networks."""
    signal_count: int


def typed_list(items: list[Any]) -> Any:
    """Numba's own constructor would compile in every process."""
    held = _repeat(items[0], len(items))
    for index, item in enumerate(items):
        _put(held, index, item)
    return held


@kernel
def _repeat(item: Any, count: int) -> Any:
    items = List()
    for _ in range(count):
        items.append(item)
    return items


@kernel
def _put(items: Any, index: int, item: Any) -> None:
    items[index] = item


@kernel
def fit_face(
    frame: NDArray[np.uint8], parts: Parts, plan: Plan, start: Shape, move: complex, last_view: int
) -> tuple[
    NDArray[np.complex128], float, float, complex, float, float, float, Floats, int, Floats, Floats, Floats
]:
    """Fit from `start` + `move`.

    Returns the start with the shape after each step, the finish's correlation and last move, the result's
    centroid and radius, and then the other fields of a `ScoredFit`.
    """
    basis, stages = parts.basis, len(plan.route)
    shapes = np.empty((1 + stages + max(plan.iterations, 0), POINT_COUNT), np.complex128)
    cut = simplify(basis, start, plan.start_modes) if plan.start_modes else start
    for point in range(POINT_COUNT):
        shapes[0, point] = cut[point] + move
    left, top, right, bottom, step = face_box(shapes[0], plan.resolution, plan.margin)
    crop, scratch = read_box(frame, left, top, right, bottom, step), new_scratch(len(basis) - 1, parts.width)
    for stage in range(stages):
        origin, axis = run_network(crop, basis, parts.networks[plan.route[stage]], shapes[stage], scratch)
        take_step(basis, origin, axis, scratch, shapes[stage + 1])

    view = nearest_view(parts.view_means, shapes[stages], last_view)
    done, last_move, correlation, features, coefficients = 0, 0.0, 1.0, scratch.rows[:0], scratch.rows[:0]
    if plan.iterations != NO_FINISH:
        rows, own, familiarity = shapes[stages:], np.empty((2, POINT_COUNT), np.complex128), 0.0
        if view == 0 and plan.iterations and len(parts.solvers) > len(parts.view_means):
            for point in range(POINT_COUNT):
                own[0, point] = rows[0, point]
            familiarity = iterate(crop, parts.solvers[-1], None, own)[2]
        share = min(max((familiarity - STRANGE) / (FAMILIAR - STRANGE), 0), 1)
        done, last_move, correlation, features, coefficients = iterate(
            crop, parts.solvers[view], None, rows[:2] if share == 1 else rows
        )
        for point in range(POINT_COUNT if share else 0):
            rows[done, point] += share * (own[1, point] - rows[done, point])

    shape, logit, closeness = shapes[stages + done], np.nan, np.nan
    left, top, right, bottom, centre, radius = extent(shape)
    verified = plan.verified or not (
        min(left, top, frame.shape[1] - 1 - right, frame.shape[0] - 1 - bottom) > 0
    )
    visibility = np.empty(POINT_COUNT * verified, np.float32)
    if verified:
        run_network(crop, basis, parts.networks[-1], shape, scratch)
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
        read_signals(crop, parts.signal_bases, parts.networks, shape, scratch, signals)
    steps = shapes[: stages + done + 1]
    return (
        steps,
        correlation,
        last_move,
        centre,
        radius,
        logit,
        closeness,
        visibility,
        view,
        features,
        coefficients,
        signals,
    )
