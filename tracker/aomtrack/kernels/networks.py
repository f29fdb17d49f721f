"""The gated networks on patch descriptors: the cascade's stages, the verifier and the blendshape model."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.compiler import kernel, shared, view
from aomtrack.kernels.lanes import LANES, clamp, load, splat, store
from aomtrack.kernels.patches import DESCRIPTOR_SIZE, SCRATCH_SIZE, describe_patches
from aomtrack.kernels.products import aligned, multiply
from aomtrack.kernels.pyramid import CropPyramid
from aomtrack.kernels.shapes import Shape, ShapeBasis, placement, to_parameters, to_shape
from aomtrack.landmarks import POINT_COUNT
from aomtrack.model.cascade import Network
from aomtrack.model.shape import SIMILARITY_MODES

Floats = NDArray[np.float32]

_DESCRIPTORS = DESCRIPTOR_SIZE * LANES
_UNIT = 1 / POINT_COUNT**0.5  # A point's move for one unit of a similarity parameter.


class Scratch(NamedTuple):
    samples: Floats
    descriptors: Floats
    centres: NDArray[np.complex128]
    parameters: Floats
    inputs: Floats
    rows: Floats
    outputs: Floats


@view
def new_scratch(modes: int, width: int) -> Scratch:
    """Space to run any network whose first layer has at most `width` rows and columns."""
    return Scratch(
        aligned(np.empty(SCRATCH_SIZE + LANES, np.float32)),
        aligned(np.empty(_DESCRIPTORS + LANES, np.float32)),
        np.empty(LANES, np.complex128),
        np.empty(modes, np.float32),
        aligned(np.empty(width + LANES, np.float32)),
        np.empty(width, np.float32),
        np.empty(width, np.float32),
    )


@shared
def _project(descriptors: Floats, network: Network, group: int, out: Floats) -> None:
    """Give each lane of one group its own gated projection."""
    codes, gate = network.projections[group], splat(1)
    scales, biases = network.projection_scales[group], network.projection_biases[group]
    for row in range(0, len(codes), 4):
        sum_1 = sum_2 = sum_3 = sum_4 = splat(0)
        for index in range(0, _DESCRIPTORS, LANES):
            values, at = load(descriptors, index), row * _DESCRIPTORS + index
            sum_1 += load(codes, at) * values
            sum_2 += load(codes, at + _DESCRIPTORS) * values
            sum_3 += load(codes, at + 2 * _DESCRIPTORS) * values
            sum_4 += load(codes, at + 3 * _DESCRIPTORS) * values
        for offset, sums in enumerate((sum_1, sum_2, sum_3, sum_4)):
            at = (row + offset) * LANES
            projection = sums * load(scales, at) + load(biases, at)
            if at == 0:
                gate = clamp(projection * network.patch_gating + 1, 0, 2)
            store(out, at, projection * gate)


@shared
def run_network(
    crop: CropPyramid, basis: ShapeBasis, network: Network, shape: Shape, scratch: Scratch
) -> tuple[complex, complex]:
    """Fill scratch.outputs, and scratch.parameters with the shape's. Returns its placement."""
    samples, descriptors, centres, parameters, inputs, rows, outputs = scratch
    origin, axis = placement(basis, shape)
    to_parameters(basis, shape, origin, axis, samples, parameters)
    used = len(parameters)
    for index in range(used):
        inputs[index] = parameters[index] * network.parameter_gains[index]
    for group in range(len(network.anchors)):
        for lane in range(LANES):
            centres[lane] = shape[network.anchors[group, lane]]
        describe_patches(crop, centres, axis * (1 / network.resolutions[group]), samples, descriptors)
        _project(descriptors, network, group, inputs[used:])
        used += network.projections.shape[1] * LANES
    multiply(network.first, network.first_scales, inputs[:used], rows)
    count, gates = network.second.shape
    for at in range(count, count + gates, LANES):
        gate = clamp(load(rows, at + gates) + load(network.biases, at + gates), -1, 1)
        store(inputs, at - count, (load(rows, at) + load(network.biases, at)) * gate)
    multiply(network.second, network.second_scales, inputs[:gates], outputs)
    for index in range(count):
        outputs[index] += rows[index] + network.biases[index]
    return origin, axis


@shared
def take_step(basis: ShapeBasis, origin: complex, axis: complex, scratch: Scratch, moved: Shape) -> None:
    """Move the shape that a stage has just run on. The first four outputs move it as a rigid whole."""
    parameters, step = scratch.parameters, scratch.outputs
    for index in range(SIMILARITY_MODES, len(parameters)):
        parameters[index] += step[index]
    origin += axis * complex(step[2] * _UNIT, step[3] * _UNIT)
    to_shape(
        basis,
        parameters,
        origin,
        axis * complex(1 + step[0] * _UNIT, step[1] * _UNIT),
        scratch.samples,
        moved,
    )


@view
def read_signals(
    crop: CropPyramid, bases: Floats, networks: list[Network], shape: Shape, scratch: Scratch, out: Floats
) -> None:
    """Fill `out` with the outputs of one network for each basis, and then the shape's axis.

    They are the networks just before the last.
    """
    samples, descriptors, centres, parameters, inputs, rows, outputs = scratch
    scratch = Scratch(samples, descriptors, centres, parameters[: bases.shape[1] - 1], inputs, rows, outputs)
    done, axis = 0, 0j
    for part in range(len(bases)):
        network = networks[len(networks) - 1 - len(bases) + part]
        _, axis = run_network(crop, bases[part], network, shape, scratch)
        for index in range(len(network.second)):
            out[done + index] = outputs[index]
        done += len(network.second)
    out[done], out[done + 1] = axis.real, axis.imag


@kernel
def describe_at(
    crop: CropPyramid, centres: NDArray[np.complex128], axes: NDArray[np.complex128], out: Floats, row: int
) -> None:
    """For training: out[patch, row] gets the descriptor at centres[patch]. Each 16 patches share an axis."""
    samples = aligned(np.empty(SCRATCH_SIZE + LANES, np.float32))
    descriptors = aligned(np.empty(_DESCRIPTORS + LANES, np.float32))
    for group in range(len(axes)):
        describe_patches(crop, centres[group * LANES :], axes[group], samples, descriptors)
        for lane in range(LANES):
            descriptor = out[group * LANES + lane, row]
            for index in range(DESCRIPTOR_SIZE):
                descriptor[index] = descriptors[index * LANES + lane]
