"""The blendshape model: small networks that read the eyes and the mouth of any face model's fit."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.model.cascade import Network

FILE_NAME = "blendshapes.npz"
MODES = 48  # No face model has fewer, so its scratch space serves.


class Regressor(NamedTuple):
    basis: NDArray[np.float32]
    """(1 + MODES, 136): a packed shape model of its own, whose modes move only the points near its part."""
    network: Network


class BlendshapeModel(NamedTuple):
    regressors: tuple[Regressor, ...]
    """The image's left eye, its right eye and the mouth. `aomtrack.signals` names their outputs."""
