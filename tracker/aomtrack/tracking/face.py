"""What the tracker reports."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from aomtrack.fitting.protocol import Convergence
from aomtrack.landmarks import POINT_COUNT, Points
from aomtrack.model.head import Head
from aomtrack.tracking.expression import Expression, measure_expression
from aomtrack.tracking.pose import Camera, Pose, estimate_pose


@dataclass(frozen=True, eq=False)
class Face:
    """One face in one frame. It never changes once returned."""

    id: int
    """Counts from 0, and stays with a face from frame to frame."""
    points: Points = field(repr=False)
    """(68, 2) x and y, read-only; (0, 0) is the first pixel's centre."""
    confidence: float
    """In [0, 1]. A face is let go under one half."""
    convergence: Convergence = field(repr=False)
    camera: Camera = field(repr=False)
    head: Head = field(repr=False)

    @classmethod
    def of(
        cls,
        number: int,
        shape: NDArray[np.complex128],
        confidence: float,
        convergence: Convergence,
        camera: Camera,
        head: Head,
    ) -> "Face":
        """A face that takes over `shape`, the kernels' complex points."""
        points = shape.view(np.float64).reshape(POINT_COUNT, 2)
        points.flags.writeable = False
        return cls(number, points, confidence, convergence, camera, head)

    @cached_property
    def pose(self) -> Pose:
        return estimate_pose(self.points, self.head, self.camera)

    @cached_property
    def expression(self) -> Expression:
        return measure_expression(self.points, self.head, self.camera, self.pose)
