"""The cascade's learned matrices."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import POINT_COUNT
from aomtrack.model.checks import require, require_array, require_indices
from aomtrack.model.layout import DESCRIPTOR_SIZE, GATED_MODES, LANES


class Stages(NamedTuple):
    """Every stage's arrays, stacked and padded with zeros. Patches come in groups of 16."""

    densities: NDArray[np.float64]
    """(stages,) samples per rms."""
    patch_counts: NDArray[np.int32]
    """(stages,)"""
    anchors: NDArray[np.int32]
    """(stages, patches): the landmark at the centre of each patch."""
    projections: NDArray[np.int8]
    """(stages, groups, rank, 144, 16)"""
    projection_scales: NDArray[np.float32]
    """(stages, groups, rank, 16)"""
    descents: NDArray[np.int8]
    """(stages, rows, modes + groups·rank·16): R₀, and then the first GATED_MODES rows of R₁ and of R₂."""
    descent_scales: NDArray[np.float32]
    """(stages, rows)"""
    biases: NDArray[np.float32]
    """(stages, rows)"""
    parameter_gains: NDArray[np.float32]
    """(stages, modes): brings the shape parameters to the scale of the other inputs."""

    def check(self, modes: int) -> None:
        require_array(self.projections, "projections", np.int8, None, None, None, DESCRIPTOR_SIZE, LANES)
        (count, groups, rank), rows = self.projections.shape[:3], modes + 2 * GATED_MODES
        require_array(self.projection_scales, "projection scales", np.float32, count, groups, rank, LANES)
        require_array(self.densities, "stage densities", np.float64, count)
        require_array(self.patch_counts, "patch counts", np.int32, count)
        require_indices(self.patch_counts, "patch counts", groups * LANES + 1)
        require_array(self.anchors, "patch landmarks", np.int32, count, groups * LANES)
        require_indices(self.anchors, "patch landmarks", POINT_COUNT)
        require_array(self.descents, "descent matrices", np.int8, count, rows, modes + groups * rank * LANES)
        require_array(self.descent_scales, "descent scales", np.float32, count, rows)
        require_array(self.biases, "stage biases", np.float32, count, rows)
        require_array(self.parameter_gains, "parameter gains", np.float32, count, modes)
        require(rank % 4 == 0 and modes % LANES == 0, "its stages do not fill whole vectors")
        require((self.densities > 0).all(), "its stage densities are out of range")
