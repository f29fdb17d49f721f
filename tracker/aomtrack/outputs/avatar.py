"""What the avatar streams send of a face. Left and right are the performer's own."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.blendshapes import INDICES, MIRROR, NAMES
from aomtrack.face import Face
from aomtrack.pose import Pose

Angles = tuple[float, float, float]
"""As `Pose.yaw_pitch_roll`: radians of turning to the performer's right, nodding down, and tilting left."""


class AvatarFrame(NamedTuple):
    """The defaults are an avatar at rest."""

    tracked: bool = False
    weights: NDArray[np.float64] = np.zeros(len(NAMES))
    """(52,) in the order of `aomtrack.blendshapes.NAMES`."""
    head: Angles = (0.0, 0.0, 0.0)
    eyes_closed: tuple[bool, bool] = (False, False)
    """The left and right."""

    @classmethod
    def of(cls, face: Face, centre: Pose | None, mirror: bool) -> "AvatarFrame":
        """A hidden eye or mouth is at rest."""
        weights, (right, left) = np.fmax(face.blendshapes.weights, 0), face.eyes_closed
        yaw, pitch, roll = (face.pose.relative_to(centre) if centre else face.pose).yaw_pitch_roll
        if mirror:
            return cls(True, weights[MIRROR], (-yaw, pitch, -roll), (right, left))
        return cls(True, weights, (yaw, pitch, roll), (left, right))

    def lost(self) -> "AvatarFrame":
        """The face relaxes, and the head stays where it was."""
        return AvatarFrame(head=self.head)

    def weight(self, name: str) -> float:
        return self.weights.item(INDICES[name])

    @property
    def looks(self) -> tuple[tuple[float, float], tuple[float, float]]:
        """How far the left and the right eye look to the right, and down: from -1 to 1, as their lids do."""
        return self._look("Left", "In", "Out"), self._look("Right", "Out", "In")

    def _look(self, side: str, rightward: str, leftward: str) -> tuple[float, float]:
        right, left, down, up = (
            self.weight(f"eyeLook{way}{side}") for way in (rightward, leftward, "Down", "Up")
        )
        return right - left, down - up
