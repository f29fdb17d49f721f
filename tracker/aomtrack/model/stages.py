"""The cascade's learned matrices."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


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
    """(stages, 2·modes, modes + groups·rank·16): R₀ above R₁."""
    descent_scales: NDArray[np.float32]
    """(stages, 2·modes)"""
    biases: NDArray[np.float32]
    """(stages, 2·modes)"""
    parameter_gains: NDArray[np.float32]
    """(stages, modes): brings the shape parameters to the scale of the other inputs."""
