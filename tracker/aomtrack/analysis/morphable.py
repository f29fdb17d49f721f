"""A small 3D morphable model, cut from ICT-FaceKit: the landmarks, and the cheek beside each jaw point."""

import functools
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import JAW, POINT_COUNT

Array = NDArray[np.float64]

CONTOUR_POINTS = np.array([*JAW[:8], *JAW[9:]])
"""The jaw points that slide to the silhouette when their side is turned away."""

IDENTITY_MODES = 30
EXPRESSION_DEVIATION = 0.25
"""Of a blendshape's weight."""
POINT_PRECISIONS = np.where(np.isin(range(POINT_COUNT), JAW), 0.4, 1) / 2.0
"""One over each landmark's noise in mm. Labellers agree least on the jaw."""
POSE_UNKNOWNS = 6


class MorphableHead(NamedTuple):
    """In mm, in the axes of `Head`. The 68 landmarks come first, and then the contour's candidates."""

    mean: NDArray[np.float32]
    """(vertices, 3)"""
    modes: NDArray[np.float32]
    """(modes, vertices, 3) for one standard deviation each: identity, and then expression."""

    @property
    def candidates(self) -> NDArray[np.intp]:
        """(16, candidates): for each of CONTOUR_POINTS, its own vertex and those that it may slide to."""
        others = np.arange(POINT_COUNT, len(self.mean)).reshape(len(CONTOUR_POINTS), -1)
        return np.column_stack([CONTOUR_POINTS, others])

    def with_offsets(self, offsets: Array) -> "MorphableHead":
        """With each landmark moved by (68, 3) mm. The cheek beside a jaw point follows it part of the way."""
        mean = self.mean.copy()
        mean[:POINT_COUNT] += offsets
        mean[self.candidates[:, 1:]] += offsets[CONTOUR_POINTS, None] * (0.5, 1, 0)
        return self._replace(mean=mean)

    def silhouette(self, vertices: NDArray[np.floating], yaws: Array) -> NDArray[np.intp]:
        """(n, 68) vertex numbers for n heads. Each far jaw point takes its outermost candidate."""
        candidates, yaws = self.candidates, yaws[:, None, None]
        x, z = vertices[:, candidates, 0], vertices[:, candidates, 2]
        sides = np.sign(self.mean[CONTOUR_POINTS, 0])
        outermost = (sides[:, None] * (x * np.cos(yaws) + z * np.sin(yaws))).argmax(axis=2)
        chosen = np.tile(np.arange(POINT_COUNT), (len(vertices), 1))
        chosen[:, CONTOUR_POINTS] = candidates[np.arange(len(sides)), outermost * (sides * yaws[:, 0] < 0)]
        return chosen


@functools.cache
def shipped_head() -> MorphableHead:
    with np.load(str(files("aomtrack_models") / "morphable_head.npz")) as arrays:
        return MorphableHead(arrays["mean"], arrays["modes"].astype(np.float32))


_TURNS_AND_SCALE = np.dstack([np.cross(np.eye(3), np.eye(3)[:, None]).swapaxes(1, 2), np.eye(3)]).reshape(
    3, -1
)


def jacobian(rotations: Array, points: Array, modes: NDArray[np.float32], weights: Array) -> Array:
    """(n, 136, unknowns): how n heads' weighted points move across the line of sight, in mm.

    The unknowns are the shift, the turn about each axis, the log of the scale, and the modes.
    `points` is (n, 68, 3), `modes` is (n, 68, 3, modes) and `weights` is (n, 68).
    """
    moves = np.concatenate([(points @ _TURNS_AND_SCALE).reshape(*points.shape, 4), modes], axis=3)
    shifts = np.broadcast_to(np.eye(2), (*weights.shape, 2, 2))
    design = np.concatenate([shifts, rotations[:, None, :2] @ moves], axis=3) * weights[..., None, None]
    return design.reshape(len(points), 2 * POINT_COUNT, -1)
