"""The Virtual Motion Capture protocol: the head and eye bones, and ARKit's shapes ("perfect sync")."""

import math

from aomtrack.blendshapes import NAMES
from aomtrack.outputs.avatar import Angles, AvatarFrame
from aomtrack.outputs.osc import SLOT, BundleTemplate, Message

BONES = {"Head": (0.0, 0.075, 0.01), "LeftEye": (-0.016, 0.06, 0.02), "RightEye": (0.016, 0.06, 0.02)}
"""Metres from the parent bone, in a typical humanoid. Some receivers apply them, and zeros sink the head."""

_LOADED, _CALIBRATED, _NORMAL_MODE = 1, 3, 0
_HALF = len(NAMES) // 2


class VmcEncoder:
    """A frame is three bundles, so that each fits in an Ethernet frame."""

    def __init__(self) -> None:
        bones: list[Message] = [("/VMC/Ext/Bone/Pos", (name, *at, *[SLOT] * 4)) for name, at in BONES.items()]
        self._bones = [
            BundleTemplate(
                [
                    ("/VMC/Ext/OK", (_LOADED, _CALIBRATED, _NORMAL_MODE, tracked)),
                    ("/VMC/Ext/T", (SLOT,)),
                    *bones,
                ]
            )
            for tracked in (0, 1)
        ]
        shapes: list[Message] = [("/VMC/Ext/Blend/Val", (name, SLOT)) for name in NAMES]
        self._first_shapes = BundleTemplate(shapes[:_HALF])
        self._last_shapes = BundleTemplate([*shapes[_HALF:], ("/VMC/Ext/Blend/Apply", ())])

    def packets(self, avatar: AvatarFrame, timestamp: float) -> list[bytes]:
        rotations = [part for angles in (avatar.head, *avatar.eyes) for part in _quaternion(angles)]
        return [
            self._bones[avatar.tracked].fill([timestamp, *rotations]),
            self._first_shapes.fill(avatar.weights[:_HALF]),
            self._last_shapes.fill(avatar.weights[_HALF:]),
        ]


def _quaternion(angles: Angles) -> tuple[float, float, float, float]:
    """The x, y, z and w of Rx·Ry·Rz. Unity's axes are the negatives of ours, which leaves it unchanged."""
    (cx, sx), (cy, sy), (cz, sz) = ((math.cos(angle / 2), math.sin(angle / 2)) for angle in angles)
    return (
        sx * cy * cz + cx * sy * sz,
        cx * sy * cz - sx * cy * sz,
        cx * cy * sz + sx * sy * cz,
        cx * cy * cz - sx * sy * sz,
    )
