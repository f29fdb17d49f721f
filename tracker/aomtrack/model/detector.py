"""The linear classifiers that find faces and vouch for fits."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import POINT_COUNT
from aomtrack.model.checks import require, require_array, require_indices
from aomtrack.model.layout import DESCRIPTOR_SIZE, LANES, TEMPLATE_CELLS, TEMPLATE_CHANNELS, TEMPLATES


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
            self.weights,
            "templates",
            np.float32,
            TEMPLATE_CHANNELS,
            TEMPLATE_CELLS,
            TEMPLATE_CELLS,
            TEMPLATES,
        )
        require_array(self.biases, "template biases", np.float32, TEMPLATES)
        require_array(self.starts, "template shapes", np.complex128, TEMPLATES, POINT_COUNT)


class Verifier(NamedTuple):
    """The log-odds that a fit lies on a face, as a linear function of the patches at its landmarks."""

    anchors: NDArray[np.int32]
    """(groups, 16) landmarks."""
    densities: NDArray[np.float64]
    """(groups,) samples per rms."""
    codes: NDArray[np.int8]
    """(3, groups·144·16): the weights, and those that count in proportion to the turn t and to |t|."""
    scales: NDArray[np.float32]
    biases: NDArray[np.float32]

    def check(self) -> None:
        require_array(self.anchors, "verifier's landmarks", np.int32, None, LANES)
        require_indices(self.anchors, "verifier's landmarks", POINT_COUNT)
        require_array(self.densities, "verifier's densities", np.float64, len(self.anchors))
        require_array(self.codes, "verifier's weights", np.int8, 3, self.anchors.size * DESCRIPTOR_SIZE)
        require_array(self.scales, "verifier's scales", np.float32, 3)
        require_array(self.biases, "verifier's biases", np.float32, 3)
        require((self.densities > 0).all(), "its verifier's densities are out of range")
