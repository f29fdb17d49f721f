"""The cascade's learned stages: Δp = (R₀ + t·R₁)·[projected patch descriptors, p, 1]."""

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined, kernel, shared
from aomtrack.kernels.lanes import LANES, load, splat, store
from aomtrack.kernels.patches import DESCRIPTOR_SIZE, SCRATCH_SIZE, describe_patches
from aomtrack.kernels.products import aligned, multiply
from aomtrack.kernels.shapes import Modes, Shape, inverse, placement, to_parameters, to_shape
from aomtrack.kernels.window import Window
from aomtrack.landmarks import JAW, NOSE_TIP
from aomtrack.model.stages import Stages

_JAW_START, _JAW_END = JAW[0], JAW[-1]
_FULL_TURN = 0.45  # The nose tip's offset, in rms, at which t reaches ±1.
_DESCRIPTORS = DESCRIPTOR_SIZE * LANES


@inlined
def turn(shape: Shape, axis: complex) -> float:
    """t in [-1, 1]: the nose tip's sideways offset from the middle of the jaw, a stand-in for yaw."""
    offset = (shape[NOSE_TIP] - (shape[_JAW_START] + shape[_JAW_END]) * 0.5) * inverse(axis)
    return max(-1.0, min(1.0, offset.real / _FULL_TURN))


@shared
def _project(
    descriptors: NDArray[np.float32],
    codes: NDArray[np.int8],
    scales: NDArray[np.float32],
    out: NDArray[np.float32],
) -> None:
    """Give each lane's descriptor its own projection: codes is (rank, DESCRIPTOR_SIZE, LANES), 4 divides rank."""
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
    window: Window, modes: Modes, stages: Stages, first: int, shapes: NDArray[np.complex128]
) -> None:
    """Run len(shapes) - 1 stages from `first` on. shapes[0] is the start, and each stage fills the next row."""
    count, rank = len(modes) - 1, stages.projections.shape[2]
    scratch = aligned(np.empty(SCRATCH_SIZE + LANES, np.float32))
    descriptors = aligned(np.empty(_DESCRIPTORS + LANES, np.float32))
    inputs = aligned(np.empty(stages.descents.shape[2] + LANES, np.float32))
    updates, centres = np.empty(2 * count, np.float32), np.empty(LANES, np.complex128)
    parameters = np.empty(count, np.float32)
    for done in range(len(shapes) - 1):
        stage, shape = first + done, shapes[done]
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
        for index in range(2 * count):
            updates[index] += stages.biases[stage, index]
        turned = turn(shape, axis)
        for index in range(count):
            parameters[index] += updates[index] + turned * updates[count + index]
        to_shape(modes, parameters, origin, axis, scratch, shapes[done + 1])


@kernel
def describe_shape(
    window: Window, modes: Modes, shape: Shape, anchors: NDArray[np.int32], densities: NDArray[np.float64]
) -> tuple[NDArray[np.float32], float]:
    """The descriptors, (groups, DESCRIPTOR_SIZE·LANES), at (groups, LANES) landmarks; and t."""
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
    return descriptors, turn(shape, axis)
