"""A small 3D morphable model, cut from ICT-FaceKit: the landmarks, and the cheek beside each jaw point."""

import functools
import os
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import JAW, POINT_COUNT

CONTOUR_POINTS = np.array([*JAW[:8], *JAW[9:]])
"""The jaw points that slide to the silhouette when their side is turned away."""

_IDENTITY_MODES = 30
_EXPRESSION_DEVIATION = 0.25
_CANDIDATES = 10
_BAND_MM = 3.5
_INNERMOST = 0.45  # Of the jaw point's distance from the midline, which keeps the nose and the lips out.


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


@functools.cache
def shipped_head() -> MorphableHead:
    with np.load(str(files("aomtrack_models") / "morphable_head.npz")) as arrays:
        return MorphableHead(arrays["mean"], arrays["modes"].astype(np.float32))


def reduce_ict_head(source: str | os.PathLike[str], target: str | os.PathLike[str]) -> None:
    """Write the file that `shipped_head` reads, from ICT-FaceKit's mesh and modes in an .npz."""
    to_our_axes = np.array([10, -10, -10], np.float32)
    with np.load(source) as ict:
        neutral, chosen = ict["neutral"] * to_our_axes, list(ict["landmarks68_jawline"])
        modes = np.vstack([ict["identity"][:_IDENTITY_MODES], ict["expressions"] * _EXPRESSION_DEVIATION])
        x, y, z = neutral[: ict["part_ranges"][0, 1]].T
    for jaw_x, jaw_y, jaw_z in neutral[chosen][CONTOUR_POINTS]:
        band = np.flatnonzero((abs(y - jaw_y) < _BAND_MM) & (x / jaw_x > _INNERMOST) & (z <= jaw_z))
        directions = np.radians(np.linspace(0, 85, _CANDIDATES))
        reach = np.outer(np.cos(directions), abs(x[band])) - np.outer(np.sin(directions), z[band])
        chosen += list(band[reach.argmax(axis=1)])
    np.savez_compressed(
        target, mean=neutral[chosen], modes=(modes[:, chosen] * to_our_axes).astype(np.float16)
    )
