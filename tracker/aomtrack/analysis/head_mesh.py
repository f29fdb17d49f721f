"""The whole head as a mesh, reduced from ICT-FaceKit. It has the modes of `MorphableHead`."""

import functools
from enum import IntEnum
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.analysis.morphable import IDENTITY_MODES

PUPIL_DEGREES, IRIS_DEGREES = 9.0, 23.5
"""From an eyeball's axis to the edge of each."""


class Part(IntEnum):
    SKIN = 0
    MOUTH = 1
    EYE_SOCKET = 2
    GUMS = 3
    """With the tongue."""
    TEETH = 4
    LEFT_EYE = 5
    """The image's left."""
    RIGHT_EYE = 6


class HeadMesh(NamedTuple):
    """In mm, in the axes of `MorphableHead`. The arrays are read-only."""

    mean: NDArray[np.float32]
    """(vertices, 3)"""
    modes: NDArray[np.float32]
    """(modes, vertices, 3)"""
    triangles: NDArray[np.int32]
    """(n, 3), anticlockwise from outside."""
    wire: NDArray[np.int32]
    """(n, 3): fewer triangles, over the face alone, for drawing on a picture."""
    parts: NDArray[np.uint8]
    """(vertices,) each one's `Part`."""
    names: NDArray[np.str_]
    """ARKit's name for each expression mode. The left and right halves of a shape may share one."""
    eye_centres: NDArray[np.float32]
    """(2, 3) on the mean head, the image's left first."""

    def shaped(self, identity: NDArray[np.float64], expression: NDArray[np.float64]) -> NDArray[np.float32]:
        """(vertices, 3) for coefficients in standard deviations."""
        vertices, term = self.mean.copy(), np.empty_like(self.mean)
        # Most expressions are at zero, and a matrix product would read them all, on several threads.
        for modes, weights in ((self.modes, identity), (self.modes[IDENTITY_MODES:], expression)):
            for index in np.flatnonzero(weights):
                vertices += np.multiply(modes[index], np.float32(weights[index]), out=term)
        return vertices


@functools.cache
def shipped_mesh() -> HeadMesh:
    with np.load(str(files("aomtrack_models") / "head_mesh.npz")) as arrays:
        modes = np.multiply(arrays["codes"].swapaxes(1, 2), arrays["step"], dtype=np.float32, order="C")
        mesh = HeadMesh(arrays["mean"], modes, *(arrays[name] for name in HeadMesh._fields[2:]))
    for array in mesh:
        array.flags.writeable = False
    return mesh
