"""One person's head at rest: the morphable head's identity, solved from key views when it is first needed."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aomtrack.analysis import head_fit
from aomtrack.analysis.head_pose import estimate_pose
from aomtrack.analysis.morphable import IDENTITY_MODES, Array
from aomtrack.landmarks import POINT_COUNT, Points
from aomtrack.model.head import Head
from aomtrack.pose import Camera

_VIEW_WEIGHT = 0.4


class KeyView:
    """The points of one frame. Each view is measured against the average head, in any order."""

    def __init__(
        self, average: Head, points: Points, visibility: NDArray[np.float32], camera: Camera
    ) -> None:
        self._average, self._seen = average, (points, visibility, camera)

    @cached_property
    def evidence(self) -> Array:
        points, visibility, camera = self._seen
        pose = estimate_pose(points, self._average, camera, visibility)
        seen = head_fit.Observation(*self._seen, pose.fitted)
        return head_fit.identity_evidence(head_fit.adapted_to(self._average).morphable, seen)


class HeadShape:
    """It never changes. With no views it is the average head."""

    def __init__(self, average: Head, views: tuple[KeyView, ...] = ()) -> None:
        self.average, self.views = average, views

    def __getstate__(self) -> dict[str, Any]:
        return {"average": self.average, "views": (), "identity": self.identity}

    @cached_property
    def identity(self) -> Array:
        """The modes' coefficients, in standard deviations."""
        if not self.views:
            return np.zeros(IDENTITY_MODES)
        # Much of a fit's error is the same in each view of a person, so n views count as far fewer.
        evidence = np.sum([view.evidence for view in self.views], axis=0)
        evidence *= _VIEW_WEIGHT / math.sqrt(len(self.views))
        return np.linalg.solve(evidence[:, :-1] + np.eye(IDENTITY_MODES), evidence[:, -1])

    @cached_property
    def head(self) -> Head:
        return Head(self.at_rest(self.identity)[0][:POINT_COUNT]) if self.identity.any() else self.average

    @cached_property
    def adapted(self) -> head_fit.AdaptedHead:
        return head_fit.adapted_to(self.average)

    def at_rest(self, identity: Array) -> tuple[Array, Array]:
        """The morphable head's vertices, and the (3, 4) similarity that they were moved by.

        That keeps the average head's size, centre and axes, so that learning a head hardly moves its pose.
        """
        mean, modes = self.adapted.morphable
        vertices = mean + np.einsum("m,mva->va", identity, modes[:IDENTITY_MODES])
        placement = head_fit.similarity(vertices[:POINT_COUNT], self.average.points)
        return head_fit.transformed(vertices, placement), placement
