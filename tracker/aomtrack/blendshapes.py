"""ARKit's 52 blendshapes. Their "Left" is the performer's own, which is the image's right."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

# fmt: off
NAMES = (
    "eyeBlinkLeft", "eyeLookDownLeft", "eyeLookInLeft", "eyeLookOutLeft", "eyeLookUpLeft",
    "eyeSquintLeft", "eyeWideLeft",
    "eyeBlinkRight", "eyeLookDownRight", "eyeLookInRight", "eyeLookOutRight", "eyeLookUpRight",
    "eyeSquintRight", "eyeWideRight",
    "jawForward", "jawLeft", "jawRight", "jawOpen",
    "mouthClose", "mouthFunnel", "mouthPucker", "mouthLeft", "mouthRight",
    "mouthSmileLeft", "mouthSmileRight", "mouthFrownLeft", "mouthFrownRight",
    "mouthDimpleLeft", "mouthDimpleRight", "mouthStretchLeft", "mouthStretchRight",
    "mouthRollLower", "mouthRollUpper", "mouthShrugLower", "mouthShrugUpper",
    "mouthPressLeft", "mouthPressRight", "mouthLowerDownLeft", "mouthLowerDownRight",
    "mouthUpperUpLeft", "mouthUpperUpRight",
    "browDownLeft", "browDownRight", "browInnerUp", "browOuterUpLeft", "browOuterUpRight",
    "cheekPuff", "cheekSquintLeft", "cheekSquintRight", "noseSneerLeft", "noseSneerRight", "tongueOut",
)
"""In Live Link's order."""
# fmt: on
INDICES = {name: index for index, name in enumerate(NAMES)}


def opposite(name: str) -> str:
    """The shape that this one becomes in a mirror."""
    return name.replace("Left", "Right") if name.endswith("Left") else name.replace("Right", "Left")


MIRROR = np.array([INDICES[opposite(name)] for name in NAMES])
"""`weights[MIRROR]` is the expression's mirror image."""


class Blendshapes(Mapping[str, float]):
    """Each name's weight, from 0 to 1, or NaN where that part of the face is hidden."""

    def __init__(self, weights: NDArray[np.float64]) -> None:
        weights.flags.writeable = False
        self.weights = weights
        """(52,) in the order of NAMES, read-only."""

    def __getitem__(self, name: str) -> float:
        return self.weights.item(INDICES[name])

    def __iter__(self) -> Iterator[str]:
        return iter(NAMES)

    def __len__(self) -> int:
        return len(NAMES)

    def __repr__(self) -> str:
        return f"Blendshapes({', '.join(f'{name}={weight:.2f}' for name, weight in self.items() if weight)})"
