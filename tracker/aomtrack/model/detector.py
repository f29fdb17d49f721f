"""The detector: a small convolutional network."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import POINT_COUNT
from aomtrack.model.checks import require, require_array
from aomtrack.model.layout import LANES

FILTER_SIDE = 4


class Layer(NamedTuple):
    weights: NDArray[np.float32]
    """(side, side, channels in, channels out)"""
    biases: NDArray[np.float32]


class NetworkDetector(NamedTuple):
    """Zero-mean filters with a stride of 2, normalised for contrast, and then the layers.

    The first two layers are 3×3 with a stride of 2. Later 3×3 layers are residual, and the last is linear.
    """

    filters: NDArray[np.float32]
    """(4, 4, 1, 16)"""
    layers: tuple[Layer, ...]
    starts: NDArray[np.complex128]
    """(n, 68): the typical face, upright and in rms from its centre, at yaws evenly from -90° to 90°."""

    def check(self) -> None:
        require_array(self.filters, "detector's filters", np.float32, FILTER_SIDE, FILTER_SIDE, 1, LANES)
        require_array(self.starts, "detector's shapes", np.complex128, None, POINT_COUNT)
        require(len(self.layers) > 2, "its detector has too few layers")
        channels = LANES
        for index, (weights, biases) in enumerate(self.layers):
            side = 3 if index < 2 or weights.shape[:1] == (3,) else 1
            outputs = channels if side == 3 and index >= 2 else None
            require_array(weights, "detector's weights", np.float32, side, side, channels, outputs)
            require_array(biases, "detector's biases", np.float32, channels := weights.shape[3])
            require(channels % LANES == 0, "its detector does not fill whole vectors")
