"""The built-in detector: a small convolutional network that gives a place, a size, a roll and a yaw."""

import math

import numpy as np
from numpy.typing import NDArray

from aomtrack.detection.proposals import Proposal, Region, Tile
from aomtrack.kernels.arena import side_by_side
from aomtrack.kernels.compiler import bound
from aomtrack.kernels.convolution import IMAGE_LEVELS, MAP_LEVELS, Layers, detect
from aomtrack.kernels.reading import FRAME
from aomtrack.model.detector import Layer, NetworkDetector
from aomtrack.model.layout import DETECTOR_RESOLUTION, DETECTOR_STRIDE, LANES

_SMALLEST_FACE = 20  # Samples across a tile's smallest face.
_MARGIN = 14  # Samples of context round a tile,
_OVERHANG = 2  # and past the frame's edge.
_FEWEST_CELLS = 5  # Each way, which leaves room for a face larger than the frame.
_WEIGHT_LEVELS = 8192
_WEIGHTS = 1.5, 0.6  # Of a logit under zero and over it: animals score highly too, but few faces score low.
_CAUTION = 1.5  # Taken from every proposal's bonus.


def packed(detector: NetworkDetector) -> Layers:
    weights, affines, table = list[np.ndarray](), list[np.ndarray](), []
    for number, layer in enumerate([Layer(detector.filters, np.zeros(LANES, np.float32)), *detector.layers]):
        table.append((sum(map(np.size, weights)), sum(map(np.size, affines)), *layer.weights.shape[1:]))
        units = abs(layer.weights).max(axis=(0, 1, 2)).clip(1e-20) / _WEIGHT_LEVELS
        codes = np.round(layer.weights / units).reshape(-1, 2, len(units) // LANES, LANES)
        weights.append(codes.transpose(2, 0, 3, 1).ravel())
        affine = np.array([units * (1 if number else MAP_LEVELS / IMAGE_LEVELS), layer.biases * MAP_LEVELS])
        affines.append(affine.reshape(2, -1, LANES).swapaxes(0, 1).ravel())
    return Layers(
        np.concatenate(weights).astype(np.int16),
        np.concatenate(affines).astype(np.float32),
        np.array(table, np.int32),
    )


class NetworkProposer:
    def __init__(self, detector: NetworkDetector, least_logit: float) -> None:
        self._layers, self._starts = side_by_side(packed(detector)), detector.starts
        self._least = float(least_logit)
        self._detect = bound(detect, FRAME, self._layers, 0j, 1.0, 0, 0, self._least)

    def propose(self, frame: NDArray[np.uint8], tile: Tile) -> list[Proposal]:
        spacing = tile.face / _SMALLEST_FACE
        left, top, right, bottom, _ = tile.padded(_MARGIN * spacing, _OVERHANG * spacing, *frame.shape[:2])
        cell = DETECTOR_STRIDE * spacing
        columns = max(math.ceil((right - left) / cell), _FEWEST_CELLS)
        rows = max(math.ceil((bottom - top) / cell), _FEWEST_CELLS)
        corner = complex(left + right - columns * cell - 1, top + bottom - rows * cell - 1) / 2
        peaks, proposals = self._detect(frame, self._layers, corner, spacing, rows, columns, self._least), []
        for logit, x, y, size, cosine, sine, yaw in peaks.tolist():
            centre = corner + cell * complex(x + 0.5, y + 0.5)
            radius, roll = (
                spacing * DETECTOR_RESOLUTION * math.exp(min(max(size, -1), 1)),
                math.atan2(sine, cosine),
            )
            typical = self._starts[round(min(max(yaw / math.pi + 0.5, 0), 1) * (len(self._starts) - 1))]
            start = centre + radius * complex(math.cos(roll), math.sin(roll)) * typical
            proposals.append(
                Proposal(start, Region(centre, radius), logit, logit * _WEIGHTS[logit > 0] - _CAUTION)
            )
        return proposals
