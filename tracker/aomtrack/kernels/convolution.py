"""The detector's convolutional network. Maps are (rows, columns, channels), with channels in lanes.

Maps and weights are int16, whose products come two to a lane.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.compiler import kernel, shared, view
from aomtrack.kernels.lanes import (
    LANES,
    LARGEST_INT16,
    clamp,
    lane_numbers,
    pair_products,
    rectify,
    splat,
    sqrt,
    to_floats,
    to_integers,
    total,
)
from aomtrack.kernels.memory import load, load_one_pair, load_pairs, store
from aomtrack.kernels.pyramid import CropPyramid, level_for, sample
from aomtrack.kernels.reading import read_box
from aomtrack.model.detector import FILTER_SIDE
from aomtrack.model.layout import CONTRAST_FLOOR, DETECTOR_OUTPUTS, DETECTOR_STRIDE

Floats = NDArray[np.float32]

_BLOCK = 6  # Pixels at once: as many as hide the additions' latency and still fit in AVX2's registers.
_LINEAR, _RECTIFIED, _RESIDUAL, _NORMALISED = range(4)
_SPARSE_STEP = 5  # From this step a block of the frame gives only one row, so a sample takes four blocks.
IMAGE_LEVELS, MAP_LEVELS = 2048, 128  # For one unit of the input, and of a map.

Map = NDArray[np.int16]


class Layers(NamedTuple):
    """A `NetworkDetector`, with its filters as the first layer."""

    weights: Map
    """For each layer, each 16 output channels and each pair of inputs in turn: (16, 2)."""
    affines: Floats
    """For each 16 output channels in turn: the scales and biases that take their sums to a map's levels."""
    table: NDArray[np.int32]
    """(layers, 5): where each starts in those two, its side, and its channels in and out."""


@kernel
def resample(crop: CropPyramid, corner: complex, axis: complex, rows: int, columns: int) -> Floats:
    """The network's input: sample (y, x) is at corner + axis·(x + iy), and NaN off the frame.

    Grey levels become their fourth roots, so that contrast in shadow counts as it does in light.
    """
    image, level = np.empty(rows * columns + LANES, np.float32), level_for(crop, abs(axis))
    start, step = (corner - level.origin) * level.scale, axis * level.scale
    xs, ys = np.empty(columns + LANES, np.float32), np.empty(columns + LANES, np.float32)
    for row in range(rows):
        first = start + step * complex(0, row)
        for column in range(0, columns, LANES):
            along = lane_numbers() + column
            store(xs, column, along * step.real + first.real)
            store(ys, column, along * step.imag + first.imag)
        sample(crop.pixels, level, xs, ys, columns, image[row * columns :])
    for at in range(0, rows * columns, LANES):
        store(image, at, sqrt(sqrt(load(image, at) + 8)) * 3)
    return image[: rows * columns].reshape((rows, columns))


@shared
def _convolve_row(
    source: Map, pitch: int, stride: int, layers: Layers, layer: int, ending: int, count: int, out: Map
) -> None:
    """`count` pixels of one output row, then one of zeros, and up to _BLOCK - 2 more.

    `source` starts at the first pixel's corner, and its rows are `pitch` values apart.
    """
    weights, affines, table = layers
    side, inputs, channels = table[layer, 2], table[layer, 3], table[layer, 4]
    span, step = side * inputs, stride * inputs
    for first in range(0, channels, LANES):
        at = table[layer, 1] + 2 * first
        scale, bias = load(affines, at), load(affines, at + LANES)
        for column in range(0, count, _BLOCK):
            a = b = c = d = e = f = to_integers(splat(0))
            at = table[layer, 0] + side * span * first
            for row in range(side):
                for index in range(row * pitch + column * step, row * pitch + column * step + span, 2):
                    weight, at = load_pairs(weights, at), at + 2 * LANES
                    a += pair_products(load_one_pair(source, index), weight)
                    b += pair_products(load_one_pair(source, index + step), weight)
                    c += pair_products(load_one_pair(source, index + 2 * step), weight)
                    d += pair_products(load_one_pair(source, index + 3 * step), weight)
                    e += pair_products(load_one_pair(source, index + 4 * step), weight)
                    f += pair_products(load_one_pair(source, index + 5 * step), weight)
            for pixel, sums in enumerate((a, b, c, d, e, f)):
                target, value = (column + pixel) * channels + first, to_floats(sums) * scale + bias
                if ending == _NORMALISED:
                    square = total(value * value) * np.float32(1 / LANES / MAP_LEVELS**2)
                    value = value * (np.float32(1) / np.sqrt(square + np.float32(CONTRAST_FLOOR)))
                if ending != _LINEAR:
                    value = rectify(value) + 0.5
                if ending == _RESIDUAL:
                    value += to_floats(load(source, pitch + channels + target))
                store(out, target, to_integers(clamp(value, -LARGEST_INT16, LARGEST_INT16)))
        store(out, count * channels + first, to_integers(splat(0)))


@shared
def _clear_outside(image: Floats, top: int, count: int, row: Map) -> None:
    """Zero the pixels of the first map's row that saw past the frame's edge, as a corner of each tells."""
    for column in range(count):
        if np.isnan(image[top, 2 * column] + image[top + FILTER_SIDE - 1, 2 * column + FILTER_SIDE - 1]):
            store(row, column * LANES, to_integers(splat(0)))


@view
def _new_map(rows: int, columns: int, channels: int) -> tuple[Map, int]:
    """Zeros with a border, and slack for whole blocks; and the values from one row to the next."""
    pitch = (columns + 2 * _BLOCK + 2) * channels
    return np.zeros((rows + 2) * pitch, np.int16), pitch


@kernel
def run_detector(image: Floats, layers: Layers) -> Floats:
    """(rows, columns, outputs) for an image of (8·rows + 3, 8·columns + 2) samples. Its last row is slack."""
    height, width = (image.shape[0] - 2) // 2, (image.shape[1] - 2) // 2
    rounded = np.empty(image.size, np.int16)
    for first in range(0, image.size, LANES):
        at = min(first, image.size - LANES)
        store(rounded, at, to_integers(clamp(load(image, at) * IMAGE_LEVELS, 0, LARGEST_INT16)))
    # The first layer's map would not fit in the cache, so only the three rows that the second needs are kept.
    recent, recent_pitch = _new_map(1, width, LANES)
    channels = layers.table[1, 4]
    source, pitch = _new_map(height // 2, width // 2, channels)
    for row in range(height // 2):
        for at in range(0, recent_pitch, LANES):
            store(recent, at, load(recent, 2 * recent_pitch + at))
        for half in range(2):
            top, target = 4 * row + 2 * half, recent[(1 + half) * recent_pitch + LANES :]
            _convolve_row(
                rounded[top * image.shape[1] :], image.shape[1], 2, layers, 0, _NORMALISED, width, target
            )
            _clear_outside(image, top, width, target)
        target = source[(row + 1) * pitch + channels :]
        _convolve_row(recent, recent_pitch, 2, layers, 1, _RECTIFIED, width // 2, target)

    rows, columns = 2 * height // DETECTOR_STRIDE, 2 * width // DETECTOR_STRIDE
    for layer in range(2, len(layers.table)):
        residual = layer > 2 and layers.table[layer, 2] == 3
        ending = _RESIDUAL if residual else _LINEAR if layer == len(layers.table) - 1 else _RECTIFIED
        stride, corner = 2 if layer == 2 else 1, 0 if residual else pitch + channels
        channels = layers.table[layer, 4]
        out, out_pitch = _new_map(rows, columns, channels)
        for row in range(rows):
            target = out[(row + 1) * out_pitch + channels :]
            _convolve_row(
                source[corner + stride * row * pitch :], pitch, stride, layers, layer, ending, columns, target
            )
        source, pitch = out, out_pitch
    outputs = np.empty((rows, columns, DETECTOR_OUTPUTS), np.float32)
    for row in range(rows):
        for column in range(columns):
            at = (row + 1) * pitch + (column + 1) * channels
            for index in range(DETECTOR_OUTPUTS):
                outputs[row, column, index] = source[at + index] * (1 / MAP_LEVELS)
    return outputs


@kernel
def find_peaks(outputs: Floats, least: float) -> NDArray[np.float64]:
    """The cells whose logit is over `least` and their neighbours'.

    Each row is a cell's outputs averaged with its neighbours', with x and y counted from the first cell.
    """
    rows, columns, _ = outputs.shape
    peaks, count = np.zeros(((rows + 1) * (columns + 1) // 4 + 1, DETECTOR_OUTPUTS)), 0
    for row in range(rows):
        for column in range(columns):
            logit, is_peak = outputs[row, column, 0], True
            if not logit > least or count == len(peaks):
                continue
            peak, weights = peaks[count], 0.0
            for index in range(DETECTOR_OUTPUTS):
                peak[index] = 0
            for y in range(max(row - 1, 0), min(row + 2, rows)):
                for x in range(max(column - 1, 0), min(column + 2, columns)):
                    weight = np.exp(min(outputs[y, x, 0], 2) - min(logit, 2))
                    is_peak, weights = is_peak and outputs[y, x, 0] <= logit, weights + weight
                    for index in range(DETECTOR_OUTPUTS):
                        peak[index] += weight * (outputs[y, x, index] + x * (index == 1) + y * (index == 2))
            for index in range(DETECTOR_OUTPUTS):
                peak[index] /= weights
            peak[0], count = logit, count + is_peak
    return peaks[:count]


@kernel
def detect(
    frame: NDArray[np.uint8],
    layers: Layers,
    corner: complex,
    spacing: float,
    rows: int,
    columns: int,
    least: float,
) -> NDArray[np.float64]:
    """`find_peaks` in these rows and columns of cells, whose samples are `spacing` pixels apart."""
    cell, step = DETECTOR_STRIDE * spacing, max(int(min(spacing, max(spacing / 2, _SPARSE_STEP))), 1)
    left, top = corner.real - cell / 2, corner.imag - cell / 2
    crop = read_box(frame, left, top, left + (columns + 1) * cell, top + (rows + 1) * cell, step)
    height, width = DETECTOR_STRIDE * rows + 3, DETECTOR_STRIDE * columns + 2
    image = resample(crop, corner - spacing * (0.5 + 0.5j), complex(spacing), height, width)
    return find_peaks(run_detector(image, layers), least)
