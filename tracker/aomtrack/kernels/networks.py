"""The gated networks on patch descriptors: the cascade's stages, the verifier and the blendshape model."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.compiler import kernel, shared, view
from aomtrack.kernels.lanes import LANES, clamp, pair_products, splat, to_floats, to_integers
from aomtrack.kernels.memory import address_of, load, load_pairs, on_stack, store
from aomtrack.kernels.patches import DESCRIPTORS_SIZE, NOTHING, SPARSE_STRIDE, describe_patches, place_of
from aomtrack.kernels.pinned import Pinned
from aomtrack.kernels.products import aligned, multiply
from aomtrack.kernels.pyramid import FINEST_STRIDE, CropPyramid
from aomtrack.kernels.shapes import Shape, ShapeBasis, placement, to_parameters, to_shape
from aomtrack.landmarks import POINT_COUNT
from aomtrack.model.cascade import Network
from aomtrack.model.layout import BOTH, CELLS, CHANNELS
from aomtrack.model.shape import SIMILARITY_MODES

Floats = NDArray[np.float32]

_CELL_COUNT = CELLS * CELLS
_PAIRS_SIZE = DESCRIPTORS_SIZE // 2
_LEVELS = 16384  # Descriptors lie within ±1, and are projected as int16.
_UNIT = 1 / POINT_COUNT**0.5  # A point's move for one unit of a similarity parameter.


class Scratch(NamedTuple):
    centres: NDArray[np.complex128]
    parameters: Floats
    inputs: Floats
    rows: Floats
    outputs: Floats


@view
def new_scratch(modes: int, width: int) -> Scratch:
    """Space to run any network whose first layer has at most `width` rows and columns."""
    return Scratch(
        np.empty(LANES, np.complex128),
        np.empty(modes, np.float32),
        aligned(np.empty(width + LANES, np.float32)),
        np.empty(width, np.float32),
        np.empty(width, np.float32),
    )


def for_kernels(network: Network) -> Network:
    """With its projections in the order in which `_project` reads them: by cell, and in pairs."""
    groups, rank, _, _ = network.projections.shape
    by_cell = network.projections.reshape(groups, rank, CHANNELS, _CELL_COUNT, LANES).swapaxes(2, 3)
    paired = by_cell.reshape(groups, rank, -1, 2, LANES).swapaxes(3, 4)
    return network._replace(projections=paired.reshape(network.projections.shape))


def finest_resolution(network: Network) -> float:
    """The pixels per rms that a crop needs for this network."""
    stride = FINEST_STRIDE if network.parities == BOTH else FINEST_STRIDE / SPARSE_STRIDE
    return float(stride * network.resolutions.max())


@shared
def _project(descriptors: Floats, network: Network, group: int, out: Floats) -> None:
    """Give each lane of one group its own gated projection."""
    codes, gate, pairs = network.projections[group], splat(1), on_stack(_PAIRS_SIZE, np.int32)
    scales, biases = network.projection_scales[group], network.projection_biases[group]
    for at in range(0, _PAIRS_SIZE, LANES):
        low, high = load(descriptors, 2 * at) * _LEVELS, load(descriptors, 2 * at + LANES) * _LEVELS
        store(pairs, at, (to_integers(low) & 0xFFFF) + to_integers(high) * 0x10000)
    for row in range(0, len(codes), 4):
        sum_1 = sum_2 = sum_3 = sum_4 = to_integers(splat(0))
        for index in range(0, len(descriptors), 2 * LANES):
            values, at = load(pairs, index >> 1), row * DESCRIPTORS_SIZE + index
            sum_1 += pair_products(load_pairs(codes, at), values)
            sum_2 += pair_products(load_pairs(codes, at + DESCRIPTORS_SIZE), values)
            sum_3 += pair_products(load_pairs(codes, at + 2 * DESCRIPTORS_SIZE), values)
            sum_4 += pair_products(load_pairs(codes, at + 3 * DESCRIPTORS_SIZE), values)
        for offset, sums in enumerate((sum_1, sum_2, sum_3, sum_4)):
            at = (row + offset) * LANES
            projection = to_floats(sums) * (1 / _LEVELS) * load(scales, at) + load(biases, at)
            if at == 0:
                gate = clamp(projection * network.patch_gating + 1, 0, 2)
            store(out, at, projection * gate)


@shared
def run_network(
    crop: CropPyramid, basis: ShapeBasis, network: Network, shape: Shape, scratch: Scratch
) -> tuple[complex, complex]:
    """Fill scratch.outputs, and scratch.parameters with the shape's. Returns its placement.

    The network is as `for_kernels` leaves it, with its arrays `side_by_side`.
    """
    centres, parameters, inputs, rows, outputs = scratch
    descriptors, weights = on_stack(DESCRIPTORS_SIZE, np.float32), address_of(network.projections)
    # Side by side, its arrays lie in the order of its fields. Each group prefetches a share of them.
    share = (address_of(network.second_scales) - weights) // len(network.anchors)
    origin, axis = placement(basis, shape)
    to_parameters(basis, shape, origin, axis, parameters)
    used = len(parameters)
    for index in range(used):
        inputs[index] = parameters[index] * network.parameter_gains[index]
    for group in range(len(network.anchors)):
        for lane in range(LANES):
            centres[lane] = shape[network.anchors[group, lane]]
        upcoming = weights + group * share, share
        describe_patches(
            crop, centres, axis * (1 / network.resolutions[group]), network.parities, descriptors, upcoming
        )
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
        moved,
    )


@view
def read_signals(
    crop: CropPyramid, bases: Floats, networks: Pinned[Network], shape: Shape, scratch: Scratch, out: Floats
) -> None:
    """Fill `out` with the outputs of one network for each basis, and then the shape's axis."""
    centres, parameters, inputs, rows, outputs = scratch
    scratch = Scratch(centres, parameters[: bases.shape[1] - 1], inputs, rows, outputs)
    done, axis = 0, 0j
    for part in range(len(bases)):
        network = networks[part]
        _, axis = run_network(crop, bases[part], network, shape, scratch)
        for index in range(len(network.second)):
            out[done + index] = outputs[index]
        done += len(network.second)
    out[done], out[done + 1] = axis.real, axis.imag


@kernel
def describe_at(
    crop: CropPyramid,
    centres: NDArray[np.complex128],
    axes: NDArray[np.complex128],
    parities: int,
    out: Floats,
    row: int,
) -> None:
    """For training: out[patch, row] gets the descriptor at centres[patch]. Each 16 patches share an axis."""
    descriptors = on_stack(DESCRIPTORS_SIZE, np.float32)
    for group in range(len(axes)):
        describe_patches(crop, centres[group * LANES :], axes[group], parities, descriptors, NOTHING)
        for lane in range(LANES):
            descriptor = out[group * LANES + lane, row]
            for channel in range(CHANNELS):
                for cell in range(_CELL_COUNT):
                    descriptor[channel * _CELL_COUNT + cell] = descriptors[
                        np.uintp(place_of(channel, cell) + lane)
                    ]
