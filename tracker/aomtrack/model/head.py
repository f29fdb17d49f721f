"""The rigid 3D face on which head pose is solved."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import POINT_COUNT, radius

RIGID_POINTS = np.array([27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 39, 42, 45])
"""The nose and the eye corners: fixed to the skull, where the jaw's labels slide along the outline."""

STEADY_POINTS = np.array([0, 1, 2, 3, 13, 14, 15, 16, *RIGID_POINTS])
"""The points that expressions move least. The jaw beside the ears adds a long lever."""

_PLAUSIBLE_RADIUS_MM = (10.0, 250.0)


class Head(NamedTuple):
    points: NDArray[np.float64]
    """(68, 3) mm about their centroid, facing the camera: +X to the image's right, +Y down, +Z away."""

    @property
    def depth(self) -> NDArray[np.float64]:
        """(68,) each landmark's Z, in units of the frontal shape's radius. The nose tip is negative."""
        return self.points[:, 2] / radius(self.points[:, :2])

    def check(self) -> None:
        """Raise ValueError unless the kernels can safely use this head."""
        if self.points.shape != (POINT_COUNT, 3) or self.points.dtype != np.float64:
            raise ValueError(f"the head must be {POINT_COUNT} by 3 float64 values")
        smallest, largest = _PLAUSIBLE_RADIUS_MM
        if not (np.isfinite(self.points).all() and smallest < radius(self.points[STEADY_POINTS]) < largest):
            raise ValueError("the head is not the size of a face in millimetres")
