"""The 3D measurements that a `Face` makes when they are first read, and the head that each track learns."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.analysis import head_fit
from aomtrack.analysis.expression import measure_expression
from aomtrack.analysis.head_mesh import shipped_mesh
from aomtrack.analysis.head_pose import blended, estimate_pose, frontal_points, points_3d, pose_axes
from aomtrack.analysis.head_shape import HeadShape, KeyView
from aomtrack.face import Expression, Mesh
from aomtrack.landmarks import Points
from aomtrack.model.head import Head
from aomtrack.model.model import Model
from aomtrack.pose import Camera, Pose

Visibility = NDArray[np.float32]

_EASING = 1.0  # Seconds over which a newly learned shape takes over, so that the pose never steps.
_VIEWS_FROM_A_SIDE = 6
# ICT's head looks slightly up from where people hold theirs, and from the zero of AFLW2000's angles.
_LEVELLING = Pose.from_angles((math.radians(1.8), 0, 0), (0, 0, 0))


class HeadGeometry(NamedTuple):
    camera: Camera
    rigid: bool
    """Whether the pose is that of the model's own head, and not of one that is learned for the person."""
    earlier: HeadShape
    shape: HeadShape
    share: float = 1.0
    """How far `shape` has taken over from `earlier`."""

    @classmethod
    def average(cls, model: Model, camera: Camera) -> "HeadGeometry":
        rigid = bool(model.rigid_head)
        points = model.head.points if rigid else _LEVELLING.apply(model.head.points)
        shape = HeadShape(Head(np.ascontiguousarray(points)))  # `blend` does not check that.
        return cls(camera, rigid, shape, shape)

    def with_view(self, points: Points, visibility: Visibility) -> "HeadGeometry":
        """With the head's shape learned from these points too."""
        average = self.shape.average
        views = (*self.shape.views, KeyView(average, points, visibility, self.camera))
        return HeadGeometry(self.camera, self.rigid, self.shape, HeadShape(average, views))

    @property
    def head(self) -> Head:
        """The landmarks at rest, on which the pose is solved."""
        if self.rigid:
            return self.shape.average
        if self.share == 1:
            return self.shape.head
        if self.share == 0:
            return self.earlier.head
        return blended(self.earlier.head, self.shape.head, self.share)

    def pose(self, points: Points, visibility: Visibility) -> Pose:
        return estimate_pose(points, self.head, self.camera, None if self.rigid else visibility)

    def expression(self, points: Points, pose: Pose) -> Expression:
        return measure_expression(points, self.head, self.camera, pose)

    def frontal_points(self, points: Points, pose: Pose) -> Points:
        return frontal_points(points, self.head, self.camera, pose)

    def pose_axes(self, points: Points, pose: Pose) -> Points:
        return pose_axes(points, self.head, self.camera, pose)

    def points_3d(self, points: Points, pose: Pose) -> NDArray[np.float64]:
        return points_3d(points, self.head, self.camera, pose, self.shape.adapted.depth_gains)

    def mesh(self, points: Points, visibility: Visibility, pose: Pose) -> Mesh:
        adapted, mesh = self.shape.adapted, shipped_mesh()
        identity = self.earlier.identity + self.share * (self.shape.identity - self.earlier.identity)
        at_rest, placement = self.shape.at_rest(identity)
        seen = head_fit.Observation(points, visibility, self.camera, pose.fitted)
        vertices = mesh.shaped(identity, head_fit.fit_expression(adapted.morphable, at_rest, seen))
        matrix = pose.fitted_matrix @ _square(placement) @ _square(adapted.placement)
        return Mesh(head_fit.transformed(vertices, matrix), mesh.triangles)


class HeadLearner:
    """Learns one track's head from a few views of each side, at intervals that double."""

    def __init__(self) -> None:
        self._average: HeadGeometry | None = None
        self._geometry: HeadGeometry
        self._schedule: dict[int, tuple[float, int]] = {}  # For each side: when a view is due, and how many.
        self._learned_at = -math.inf

    def update(
        self, average: HeadGeometry, points: Points, visibility: Visibility, side: int, now: float
    ) -> HeadGeometry:
        """This frame's geometry. It only keeps points: the fitting is left until a face is read."""
        if average is not self._average:  # A new track, model or frame size.
            self._average = self._geometry = average
            self._schedule, self._learned_at = {}, -math.inf
        if (since := now - self._learned_at) < _EASING:
            return HeadGeometry(*self._geometry[:-1], since / _EASING)
        due, count = self._schedule.get(side, (now, 0))
        if now < due:
            return self._geometry
        self._schedule[side] = (
            now + _EASING * 2**count if count + 1 < _VIEWS_FROM_A_SIDE else math.inf,
            count + 1,
        )
        self._geometry, self._learned_at = self._geometry.with_view(points, visibility), now
        return self._geometry._replace(share=0.0)


def _square(matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.vstack([matrix, (0, 0, 0, 1)])
