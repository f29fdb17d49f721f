"""The same-person model: a small network that weighs the evidence that a face is a known person's."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

FILE_NAME = "same_person.npz"


class Dense(NamedTuple):
    weights: NDArray[np.float32]
    """(outputs, inputs)"""
    biases: NDArray[np.float32]


class SamePersonModel(NamedTuple):
    """Three layers, the first two rectified. `aomtrack.kernels.looks` lists the evidence that they take."""

    whitening: NDArray[np.float32]
    """(2, traits, traits): by how one person's traits scatter in one good light, and in any other."""
    first: Dense
    second: Dense
    last: Dense
