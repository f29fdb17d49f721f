"""What the avatar streams send of a face. Left and right are the performer's own."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.blendshapes import INDICES, MIRROR, NAMES
from aomtrack.face import Face
from aomtrack.pose import Pose

EYE_PITCH, EYE_YAW = 0.62, 0.58
"""Radians for an `eyeLook` weight of 1, as an iPhone sends them."""

Angles = tuple[float, float, float]
"""As `Pose.angles`: radians of nodding down, turning to the performer's right, and tilting to their left."""


class AvatarFrame(NamedTuple):
    """The defaults are an avatar at rest."""

    tracked: bool = False
    weights: NDArray[np.float64] = np.zeros(len(NAMES))
    """(52,) in the order of `aomtrack.blendshapes.NAMES`."""
    head: Angles = (0.0, 0.0, 0.0)

    @classmethod
    def of(cls, face: Face, centre: Pose | None, mirror: bool) -> "AvatarFrame":
        """A hidden eye or mouth is at rest."""
        weights = np.fmax(face.blendshapes.weights, 0)
        pitch, yaw, roll = (face.pose.relative_to(centre) if centre else face.pose).angles
        if mirror:
            return cls(True, weights[MIRROR], (pitch, -yaw, -roll))
        return cls(True, weights, (pitch, yaw, roll))

    def lost(self) -> "AvatarFrame":
        """The face relaxes, and the head stays where it was."""
        return AvatarFrame(head=self.head)

    @property
    def eyes(self) -> tuple[Angles, Angles]:
        """The left and right, relative to the head. They come from the weights, so that the lids agree."""
        return self._eye("Left", "In", "Out"), self._eye("Right", "Out", "In")

    def _eye(self, side: str, rightward: str, leftward: str) -> Angles:
        down, up, right, left = (
            self.weights.item(INDICES[f"eyeLook{way}{side}"]) for way in ("Down", "Up", rightward, leftward)
        )
        return EYE_PITCH * (down - up), EYE_YAW * (right - left), 0.0
