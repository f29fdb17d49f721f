"""The detector's convolutional network. Maps are (rows, columns, channels), with channels in lanes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined, kernel, shared, view
from aomtrack.kernels.lanes import LANES, lane_numbers, load, load_one, rectify, splat, sqrt, store, total
from aomtrack.kernels.products import aligned
from aomtrack.kernels.pyramid import CropPyramid, level_for, sample
from aomtrack.model.layout import CONTRAST_FLOOR, DETECTOR_OUTPUTS, DETECTOR_STRIDE

Floats = NDArray[np.float32]

_BLOCK = 6  # Pixels at once: as many as hide the additions' latency and still fit in AVX2's registers.
_LINEAR, _RECTIFIED, _RESIDUAL = range(3)


class Layers(NamedTuple):
    """A `NetworkDetector`, with its filters as the first layer."""

    weights: Floats
    """For each layer and each 16 output channels in turn: their biases, and then their weights."""
    table: NDArray[np.int32]
    """(layers, 4): where each starts in `weights`, its side, and its channels in and out."""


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
    source: Floats, pitch: int, stride: int, layers: Layers, layer: int, ending: int, count: int, out: Floats
) -> None:
    """`count` pixels of one output row, and up to _BLOCK - 1 more.

    `source` starts at the first pixel's corner, and its rows are `pitch` values apart.
    """
    weights, at, side = layers.weights, layers.table[layer, 0], layers.table[layer, 1]
    span, step, channels = (
        side * layers.table[layer, 2],
        stride * layers.table[layer, 2],
        layers.table[layer, 3],
    )
    for first in range(0, channels, LANES):
        for column in range(0, count, _BLOCK):
            a = b = c = d = e = f = load(weights, at)
            weight_at = at + LANES
            for row in range(side):
                for index in range(row * pitch + column * step, row * pitch + column * step + span):
                    weight, weight_at = load(weights, weight_at), weight_at + LANES
                    a, b = a + load_one(source, index) * weight, b + load_one(source, index + step) * weight
                    c += load_one(source, index + 2 * step) * weight
                    d += load_one(source, index + 3 * step) * weight
                    e += load_one(source, index + 4 * step) * weight
                    f += load_one(source, index + 5 * step) * weight
            for pixel, value in enumerate((a, b, c, d, e, f)):
                target = (column + pixel) * channels + first
                if ending != _LINEAR:
                    value = rectify(value)
                if ending == _RESIDUAL:
                    value += load(source, pitch + channels + target)
                store(out, target, value)
        at += (1 + side * span) * LANES


@inlined
def _normalise(row: Floats, count: int) -> None:
    """Divide each pixel by its contrast, and rectify it. One that saw past the frame's edge becomes zero."""
    for at in range(0, count * LANES, LANES):
        values = load(row, at)
        contrast = np.sqrt(total(values * values) * np.float32(1 / LANES) + np.float32(CONTRAST_FLOOR))
        store(row, at, rectify(values * (np.float32(1) / contrast)))


@view
def _new_map(rows: int, columns: int, channels: int) -> tuple[Floats, int]:
    """Zeros with a border, and slack for whole blocks; and the values from one row to the next."""
    pitch = (columns + 2 * _BLOCK + 2) * channels
    return aligned(np.zeros((rows + 2) * pitch + LANES, np.float32)), pitch


@shared
def _clear_slack(row: Floats, count: int, channels: int) -> None:
    for at in range(count * channels, (count + 1) * channels, LANES):
        store(row, at, splat(0))


@kernel
def run_detector(image: Floats, layers: Layers) -> Floats:
    """(rows, columns, outputs) for an image of (8·rows + 3, 8·columns + 2) samples. Its last row is slack."""
    height, width = (image.shape[0] - 2) // 2, (image.shape[1] - 2) // 2
    padded = image.reshape(-1)
    # The first layer's map would not fit in the cache, so only the three rows that the second needs are kept.
    recent, recent_pitch = _new_map(1, width, LANES)
    channels = layers.table[1, 3]
    source, pitch = _new_map(height // 2, width // 2, channels)
    for row in range(height // 2):
        for at in range(0, recent_pitch, LANES):
            store(recent, at, load(recent, 2 * recent_pitch + at))
        for half in range(2):
            target = recent[(1 + half) * recent_pitch + LANES :]
            _convolve_row(
                padded[(4 * row + 2 * half) * image.shape[1] :],
                image.shape[1],
                2,
                layers,
                0,
                _LINEAR,
                width,
                target,
            )
            _normalise(target, width)
        target = source[(row + 1) * pitch + channels :]
        _convolve_row(recent, recent_pitch, 2, layers, 1, _RECTIFIED, width // 2, target)
        _clear_slack(target, width // 2, channels)

    rows, columns = 2 * height // DETECTOR_STRIDE, 2 * width // DETECTOR_STRIDE
    for layer in range(2, len(layers.table)):
        residual = layer > 2 and layers.table[layer, 1] == 3
        ending = _RESIDUAL if residual else _LINEAR if layer == len(layers.table) - 1 else _RECTIFIED
        stride, corner, channels = (
            2 if layer == 2 else 1,
            0 if residual else pitch + channels,
            layers.table[layer, 3],
        )
        out, out_pitch = _new_map(rows, columns, channels)
        for row in range(rows):
            target = out[(row + 1) * out_pitch + channels :]
            _convolve_row(
                source[corner + stride * row * pitch :], pitch, stride, layers, layer, ending, columns, target
            )
            _clear_slack(target, columns, channels)
        source, pitch = out, out_pitch
    outputs = np.empty((rows, columns, DETECTOR_OUTPUTS), np.float32)
    for row in range(rows):
        for column in range(columns):
            for index in range(DETECTOR_OUTPUTS):
                outputs[row, column, index] = source[(row + 1) * pitch + (column + 1) * channels + index]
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
