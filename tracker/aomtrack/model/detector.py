"""The linear classifiers that find faces and vouch for fits."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import POINT_COUNT
from aomtrack.model.checks import require, require_array, require_indices
from aomtrack.model.layout import CHANNELS, DESCRIPTOR_SIZE, LANES, TEMPLATE_CELLS, TEMPLATES


class Detector(NamedTuple):
    """Templates that slide over a map of orientation cells."""

    weights: NDArray[np.float32]
    """(channels, cells, cells, templates)"""
    biases: NDArray[np.float32]
    """(templates,)"""
    starts: NDArray[np.complex128]
    """(templates, 68): each template's typical face, in rms from its centre."""

    def check(self) -> None:
        require_array(
            self.weights, "templates", np.float32, CHANNELS, TEMPLATE_CELLS, TEMPLATE_CELLS, TEMPLATES
        )
        require_array(self.biases, "template biases", np.float32, TEMPLATES)
        require_array(self.starts, "template shapes", np.complex128, TEMPLATES, POINT_COUNT)


class Verifier(NamedTuple):
    """The log-odds that a fit lies on a face, as a linear function of the patches at its landmarks."""

    anchors: NDArray[np.int32]
    """(groups, 16) landmarks."""
    densities: NDArray[np.float64]
    """(groups,) samples per rms."""
    weights: NDArray[np.float32]
    """(groups, 144·16)"""
    bias: float

    def check(self) -> None:
        require_array(self.anchors, "verifier's landmarks", np.int32, None, LANES)
        require_indices(self.anchors, "verifier's landmarks", POINT_COUNT)
        require_array(self.densities, "verifier's densities", np.float64, len(self.anchors))
        require_array(
            self.weights, "verifier's weights", np.float32, len(self.anchors), DESCRIPTOR_SIZE * LANES
        )
        require((self.densities > 0).all() and np.isfinite(self.bias), "its verifier is out of range")
