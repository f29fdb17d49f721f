"""The appearance model of the first paper's section 3.1: uncentred PCA of gradient orientations."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.model.checks import require, require_array
from aomtrack.model.reference import Grid, ReferenceFrame


class AppearanceModel(NamedTuple):
    """The `aam` baseline's models are the same, but of grey levels, with one channel in place of two."""

    frame: ReferenceFrame
    components: NDArray[np.float16]
    """Φ_Z transposed, (q, channels·size). The first is the template t."""
    variances: NDArray[np.float64]
    """(q,) the mean squared coefficient of each component."""
    noise: float
    """The variance, for one feature, of what the components leave unexplained."""

    def grid(self) -> Grid:
        grid = self.frame.grid()
        return grid._replace(channels=self.components.shape[1] // grid.size)

    def check(self, channels: int = 2) -> None:
        self.frame.check()
        length = channels * self.frame.grid().size
        require_array(self.components, "appearance components", np.float16, None, length)
        require_array(self.variances, "appearance variances", np.float64, len(self.components))
        require(
            (self.variances > 0).all() and 0 < self.noise < 1, "its appearance variances are out of range"
        )
