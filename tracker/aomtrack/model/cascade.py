"""The learned networks: the cascade's regression stages, and the verifier."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import POINT_COUNT
from aomtrack.model.checks import require, require_array, require_indices
from aomtrack.model.layout import BOTH, DESCRIPTOR_SIZE, LANES
from aomtrack.model.shape import ShapeModel

WARM_MODES = 14
"""How many shape parameters a warm start keeps. Feeding a whole fit back as the next start makes it drift."""
FRONTAL_MODES = 18
"""The same for a frontal face, which a hand then leads off less. With so many, a profile would be lost."""

_LONGEST_ROUTE = 64


class Network(NamedTuple):
    """R·u + b + W₂·((W₁·u + b₁) ⊙ clip(G·u + c, -1, 1)): a linear map that varies with what is seen.

    u is a shape's parameters, followed by a projection of the descriptor of each patch on its landmarks.
    """

    anchors: NDArray[np.int32]
    """(groups, 16): the landmark at the centre of each patch."""
    resolutions: NDArray[np.float64]
    """(groups,) samples per rms."""
    parities: int
    """The colours of each patch's chequerboard that it reads: EVEN, ODD or BOTH."""
    projections: NDArray[np.int8]
    """(groups, rank, 144, 16)"""
    projection_scales: NDArray[np.float32]
    """(groups, rank, 16)"""
    projection_biases: NDArray[np.float32]
    patch_gating: float
    """A patch's projections are scaled by clip(1 + this·the first, 0, 2), which can mute a covered patch."""
    parameter_gains: NDArray[np.float32]
    """(modes,): brings the shape parameters to the scale of the other inputs."""
    first: NDArray[np.int8]
    """(outputs + 2·gates, modes + groups·rank·16): R above W₁ above G."""
    first_scales: NDArray[np.float32]
    biases: NDArray[np.float32]
    second: NDArray[np.int8]
    """(outputs, gates): W₂."""
    second_scales: NDArray[np.float32]

    def check(self, modes: int, outputs: int) -> None:
        require_array(self.projections, "projections", np.int8, None, None, DESCRIPTOR_SIZE, LANES)
        require_array(self.second, "gated weights", np.int8, outputs, None)
        (groups, rank), gates = self.projections.shape[:2], self.second.shape[1]
        rows = outputs + 2 * gates
        require_array(self.anchors, "patch landmarks", np.int32, groups, LANES)
        require_indices(self.anchors, "patch landmarks", POINT_COUNT)
        require_array(self.resolutions, "patch resolutions", np.float64, groups)
        require(0 < self.parities <= BOTH, "its patch parities are out of range")
        require_array(self.projection_scales, "projection scales", np.float32, groups, rank, LANES)
        require_array(self.projection_biases, "projection biases", np.float32, groups, rank, LANES)
        require(0 <= self.patch_gating <= 1, "its patch gating is out of range")
        require_array(self.parameter_gains, "parameter gains", np.float32, modes)
        require_array(self.first, "regressors", np.int8, rows, modes + groups * rank * LANES)
        require_array(self.first_scales, "regressor scales", np.float32, rows)
        require_array(self.biases, "regressor biases", np.float32, rows)
        require_array(self.second_scales, "gated scales", np.float32, outputs)
        require(rank % 4 == modes % LANES == gates % LANES == 0, "its networks do not fill whole vectors")
        require((self.resolutions > 0).all(), "its patch resolutions are out of range")


class Cascade(NamedTuple):
    """Each stage gives a step in the parameters of `shape`. A route lists the stages to run, in order."""

    shape: ShapeModel
    """Of faces at every yaw."""
    stages: tuple[Network, ...]
    coarse: NDArray[np.int32]
    """The route that brings a rough start near."""
    tracking: NDArray[np.int32]
    """The route from a warm start."""
    refinement: NDArray[np.int32]
    """A second route from near, whose results a still image averages with the first's."""
    frontal_modes: int
    """How many shape parameters a warm start keeps of a face that was last fitted in the frontal view."""

    def check(self) -> None:
        self.shape.check()
        require(self.stages, "it has no stages")
        for stage in self.stages:
            stage.check(len(self.shape.basis), len(self.shape.basis))
        for route in (self.coarse, self.tracking, self.refinement):
            require_array(route, "routes", np.int32, None)
            require_indices(route, "routes", len(self.stages))
            require(len(route) <= _LONGEST_ROUTE, "its routes are too long")
        require(WARM_MODES <= self.frontal_modes <= len(self.shape.basis), "its warm start is out of range")
