"""The second paper's ensemble-specific model: one person's appearance and shapes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.model.appearance import AppearanceModel
from aomtrack.model.checks import require, require_array

_LARGEST_PARAMETER = 1e3


class PersonalModel(NamedTuple):
    appearance: AppearanceModel
    centre: NDArray[np.float64]
    """(modes,) the person's mean shape parameters."""
    variations: NDArray[np.float64]
    """(rank, modes): their principal directions, each as long as its standard deviation."""

    def check(self, modes: int) -> None:
        self.appearance.check()
        require_array(self.centre, "personal shape parameters", np.float64, modes)
        require_array(self.variations, "personal shape modes", np.float64, None, modes)
        largest = max(abs(self.centre).max(), abs(self.variations).max())
        require(largest < _LARGEST_PARAMETER, "its personal shapes are out of range")
