"""The cascade's learned stages: Δp = (R₀ + t·R₁ + m·R₂)·[p, projected patch descriptors, 1]."""

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined, kernel, shared
from aomtrack.kernels.lanes import LANES, load, splat, store
from aomtrack.kernels.patches import DESCRIPTOR_SIZE, SCRATCH_SIZE, describe_patches
from aomtrack.kernels.products import aligned, multiply
from aomtrack.kernels.shapes import Modes, Shape, inverse, placement, to_parameters, to_shape
from aomtrack.kernels.window import Window
from aomtrack.landmarks import JAW, LOWER_LIP, NOSE_TIP, UPPER_LIP
from aomtrack.model.detector import Verifier
from aomtrack.model.layout import GATED_MODES
from aomtrack.model.stages import Stages

_JAW_START, _JAW_END = JAW[0], JAW[-1]
_FULL_TURN = 0.45  # The nose tip's offset, in rms, at which t reaches ±1.
_USUAL_GAP, _FULL_GAPE = 0.1, 0.3  # In rms.
_DESCRIPTORS = DESCRIPTOR_SIZE * LANES


@inlined
def _gates(shape: Shape, axis: complex) -> tuple[float, float]:
    """t and m in [-1, 1]: the nose tip's offset from the jaw's middle, and the gap between the lips."""
    back = inverse(axis)
    turn = ((shape[NOSE_TIP] - (shape[_JAW_START] + shape[_JAW_END]) * 0.5) * back).real / _FULL_TURN
    gape = (((shape[LOWER_LIP] - shape[UPPER_LIP]) * back).imag - _USUAL_GAP) / _FULL_GAPE
    return max(-1.0, min(1.0, turn)), max(-1.0, min(1.0, gape))


@shared
def _project(
    descriptors: NDArray[np.float32],
    codes: NDArray[np.int8],
    scales: NDArray[np.float32],
    out: NDArray[np.float32],
) -> None:
    """Give each lane its own projection. `codes` is (rank, DESCRIPTOR_SIZE, LANES), 4 dividing rank."""
    for row in range(0, len(codes), 4):
        sum_1 = sum_2 = sum_3 = sum_4 = splat(0)
        for index in range(0, _DESCRIPTORS, LANES):
            values, at = load(descriptors, index), row * _DESCRIPTORS + index
            sum_1 += load(codes, at) * values
            sum_2 += load(codes, at + _DESCRIPTORS) * values
            sum_3 += load(codes, at + 2 * _DESCRIPTORS) * values
            sum_4 += load(codes, at + 3 * _DESCRIPTORS) * values
        for offset, sums in enumerate((sum_1, sum_2, sum_3, sum_4)):
            store(out, (row + offset) * LANES, sums * load(scales, (row + offset) * LANES))


@kernel
def run_stages(
    window: Window, modes: Modes, stages: Stages, start: Shape, spare_rows: int
) -> NDArray[np.complex128]:
    """The start and the shape after each stage, followed by `spare_rows` for the caller to fill."""
    shapes = np.empty((1 + len(stages.densities) + spare_rows, len(start)), np.complex128)
    for point in range(len(start)):
        shapes[0, point] = start[point]
    count, rank = len(modes) - 1, stages.projections.shape[2]
    scratch = aligned(np.empty(SCRATCH_SIZE + LANES, np.float32))
    descriptors = aligned(np.empty(_DESCRIPTORS + LANES, np.float32))
    inputs = aligned(np.empty(stages.descents.shape[2] + LANES, np.float32))
    updates, centres = np.empty(count + 2 * GATED_MODES, np.float32), np.empty(LANES, np.complex128)
    parameters = np.empty(count, np.float32)
    for stage in range(len(stages.densities)):
        shape = shapes[stage]
        origin, axis = placement(modes, shape)
        to_parameters(modes, shape, origin, axis, scratch, parameters)
        for index in range(count):
            inputs[index] = parameters[index] * stages.parameter_gains[stage, index]
        used = count
        for group in range(stages.patch_counts[stage] // LANES):
            for lane in range(LANES):
                centres[lane] = shape[stages.anchors[stage, group * LANES + lane]]
            describe_patches(window, centres, axis * (1 / stages.densities[stage]), scratch, descriptors)
            _project(
                descriptors,
                stages.projections[stage, group],
                stages.projection_scales[stage, group],
                inputs[used:],
            )
            used += rank * LANES
        multiply(stages.descents[stage], stages.descent_scales[stage], inputs[:used], updates)
        for index in range(len(updates)):
            updates[index] += stages.biases[stage, index]
        turn, gape = _gates(shape, axis)
        for index in range(count):
            parameters[index] += updates[index]
        for index in range(GATED_MODES):
            parameters[index] += turn * updates[count + index] + gape * updates[count + GATED_MODES + index]
        to_shape(modes, parameters, origin, axis, scratch, shapes[stage + 1])
    return shapes


@kernel
def describe_shape(
    window: Window, modes: Modes, shape: Shape, anchors: NDArray[np.int32], densities: NDArray[np.float64]
) -> tuple[NDArray[np.float32], tuple[float, float]]:
    """The descriptors, (groups, DESCRIPTOR_SIZE·LANES), at (groups, LANES) landmarks; and the gates."""
    scratch = aligned(np.empty(SCRATCH_SIZE + LANES, np.float32))
    descriptors = aligned(np.empty(len(anchors) * _DESCRIPTORS + LANES, np.float32)).reshape(
        (-1, _DESCRIPTORS)
    )
    centres = np.empty(LANES, np.complex128)
    _, axis = placement(modes, shape)
    for group in range(len(anchors)):
        for lane in range(LANES):
            centres[lane] = shape[anchors[group, lane]]
        describe_patches(window, centres, axis * (1 / densities[group]), scratch, descriptors[group])
    return descriptors, _gates(shape, axis)


@kernel
def weigh_evidence(window: Window, modes: Modes, verifier: Verifier, shape: Shape) -> float:
    """The verifier's linear function of the descriptors at `shape`."""
    descriptors, (turn, _) = describe_shape(window, modes, shape, verifier.anchors, verifier.densities)
    terms, biases = np.empty(3, np.float32), verifier.biases
    multiply(verifier.codes, verifier.scales, descriptors.reshape(-1), terms)
    return terms[0] + biases[0] + turn * (terms[1] + biases[1]) + abs(turn) * (terms[2] + biases[2])
