"""The 3D measurements that a `Face` makes when they are first read."""

from typing import NamedTuple

from aomtrack.analysis.expression import measure_expression
from aomtrack.analysis.head_pose import estimate_pose, frontal_points, pose_axes
from aomtrack.face import Expression
from aomtrack.landmarks import Points
from aomtrack.model.head import Head
from aomtrack.pose import Camera, Pose


class HeadGeometry(NamedTuple):
    head: Head
    camera: Camera

    def pose(self, points: Points) -> Pose:
        return estimate_pose(points, self.head, self.camera)

    def expression(self, points: Points, pose: Pose) -> Expression:
        return measure_expression(points, self.head, self.camera, pose)

    def frontal_points(self, points: Points, pose: Pose) -> Points:
        return frontal_points(points, self.head, self.camera, pose)

    def pose_axes(self, points: Points, pose: Pose) -> Points:
        return pose_axes(points, self.head, self.camera, pose)
