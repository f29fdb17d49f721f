"""The built-in detector: a small convolutional network that gives a place, a size, a roll and a yaw."""

import math

import numpy as np
from numpy.typing import NDArray

from aomtrack.detection.proposals import Proposal, Region, Tile
from aomtrack.kernels.convolution import Layers, find_peaks, resample, run_detector
from aomtrack.kernels.reading import read_box
from aomtrack.model.detector import Layer, NetworkDetector
from aomtrack.model.layout import DETECTOR_RESOLUTION, DETECTOR_STRIDE, LANES

_SMALLEST_FACE = 20  # Samples across a tile's smallest face.
_MARGIN = 14  # Samples of context round a tile,
_OVERHANG = 2  # and past the frame's edge.
_FEWEST_CELLS = 5  # Each way, which leaves room for a face larger than the frame.
_SPARSE_STEP = 5  # From this step a block of the frame gives only one row, so a sample takes four blocks.
_WEIGHTS = 1.5, 0.6  # Of a logit under zero and over it: animals score highly too, but few faces score low.
_CAUTION = 1.5  # Taken from every proposal's bonus.


def packed(detector: NetworkDetector) -> Layers:
    layers = [Layer(detector.filters, np.zeros(LANES, np.float32)), *detector.layers]
    blocks = [
        np.vstack([biases, weights.reshape(-1, len(biases))])
        .reshape(-1, len(biases) // LANES, LANES)
        .swapaxes(0, 1)
        for weights, biases in layers
    ]
    starts = np.cumsum([0, *(block.size for block in blocks)])
    table = [(start, *layer.weights.shape[1:]) for start, layer in zip(starts, layers, strict=False)]
    return Layers(np.concatenate([block.ravel() for block in blocks]), np.array(table, np.int32))


class NetworkProposer:
    def __init__(self, detector: NetworkDetector, least_logit: float) -> None:
        self._layers, self._starts = packed(detector), detector.starts
        self._least = least_logit

    def propose(self, frame: NDArray[np.uint8], tile: Tile) -> list[Proposal]:
        spacing = tile.face / _SMALLEST_FACE
        left, top, right, bottom, _ = tile.padded(_MARGIN * spacing, _OVERHANG * spacing, *frame.shape[:2])
        cell = DETECTOR_STRIDE * spacing
        columns = max(math.ceil((right - left) / cell), _FEWEST_CELLS)
        rows = max(math.ceil((bottom - top) / cell), _FEWEST_CELLS)
        corner = complex(left + right - columns * cell - 1, top + bottom - rows * cell - 1) / 2
        step = max(int(min(spacing, max(spacing / 2, _SPARSE_STEP))), 1)
        crop = read_box(frame, left - cell, top - cell, right + cell, bottom + cell, step)
        size = DETECTOR_STRIDE * rows + 3, DETECTOR_STRIDE * columns + 2
        image = resample(crop, corner - spacing * (0.5 + 0.5j), complex(spacing), *size)
        proposals = []
        for logit, x, y, size, cosine, sine, yaw in find_peaks(
            run_detector(image, self._layers), self._least
        ).tolist():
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
