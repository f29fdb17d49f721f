"""The Virtual Motion Capture protocol: the head and eye bones, and VRM's presets or ARKit's shapes."""

import math
from collections.abc import Sequence
from enum import StrEnum

from aomtrack.blendshapes import NAMES
from aomtrack.outputs.avatar import Angles, AvatarFrame
from aomtrack.outputs.osc import SLOT, BundleTemplate, Message
from aomtrack.outputs.vrm import PRESETS, preset_weights

BONES = {"Head": (0.0, 0.044, 0.0), "LeftEye": (-0.016, 0.06, 0.02), "RightEye": (0.016, 0.06, 0.02)}
"""Metres from the parent bone. The protocol cannot leave them out, and some receivers apply them.

Avatars' heads are 2 to 86 mm above their necks, so the middle of that range is the least wrong.
"""
EYE_TURN = math.radians(10)
"""For an `eyeLook` weight of 1. That is as far as a VRM's eye bones are made to turn."""

_LOADED, _CALIBRATED, _NORMAL_MODE = 1, 3, 0
_SHAPES_IN_A_BUNDLE = 26  # It then fits in an Ethernet frame.


class VmcShapes(StrEnum):
    """Only one kind is sent, since an avatar that has both would move twice."""

    PRESETS = "presets"
    ARKIT = "arkit"


class VmcEncoder:
    """`shapes` and `bones` may be changed between frames."""

    def __init__(self) -> None:
        self.shapes = VmcShapes.PRESETS
        self.bones = True
        bones: list[Message] = [("/VMC/Ext/Bone/Pos", (name, *at, *[SLOT] * 4)) for name, at in BONES.items()]
        self._states = {
            (tracked, with_bones): BundleTemplate(
                [
                    ("/VMC/Ext/OK", (_LOADED, _CALIBRATED, _NORMAL_MODE, int(tracked))),
                    ("/VMC/Ext/T", (SLOT,)),
                    *(bones if with_bones else ()),
                ]
            )
            for tracked in (False, True)
            for with_bones in (False, True)
        }
        self._shapes = {
            VmcShapes.PRESETS: _ShapeBundles(PRESETS),
            VmcShapes.ARKIT: _ShapeBundles([name[0].upper() + name[1:] for name in NAMES]),
        }
        self._last_sent: VmcShapes | None = None

    def packets(self, avatar: AvatarFrame, timestamp: float) -> list[bytes]:
        shapes, bones = self.shapes, self.bones  # Another thread may change them.
        eyes = [(EYE_TURN * right, EYE_TURN * down, 0.0) for right, down in avatar.looks]
        rotations = [part for angles in (avatar.head, *eyes) for part in _quaternion(angles)]
        packets = [self._states[avatar.tracked, bones].fill([timestamp, *(rotations if bones else ())])]
        if (
            self._last_sent and self._last_sent != shapes
        ):  # A receiver keeps each weight until it is sent again.
            packets += self._shape_packets(self._last_sent, AvatarFrame())
        self._last_sent = shapes
        return packets + self._shape_packets(shapes, avatar)

    def _shape_packets(self, shapes: VmcShapes, avatar: AvatarFrame) -> list[bytes]:
        weights = avatar.weights.tolist() if shapes == VmcShapes.ARKIT else preset_weights(avatar)
        return self._shapes[shapes].fill(weights)


class _ShapeBundles:
    def __init__(self, names: Sequence[str]) -> None:
        self._parts = [
            slice(at, at + _SHAPES_IN_A_BUNDLE) for at in range(0, len(names), _SHAPES_IN_A_BUNDLE)
        ]
        bundles: list[list[Message]] = [
            [("/VMC/Ext/Blend/Val", (name, SLOT)) for name in names[part]] for part in self._parts
        ]
        bundles[-1].append(("/VMC/Ext/Blend/Apply", ()))
        self._templates = [BundleTemplate(bundle) for bundle in bundles]

    def fill(self, weights: Sequence[float]) -> list[bytes]:
        return [each.fill(weights[part]) for each, part in zip(self._templates, self._parts, strict=True)]


def _quaternion(angles: Angles) -> tuple[float, float, float, float]:
    """The x, y, z and w of Ry·Rx·Rz. Unity's axes are the negatives of ours, which leaves it unchanged."""
    (cy, sy), (cx, sx), (cz, sz) = ((math.cos(angle / 2), math.sin(angle / 2)) for angle in angles)
    return (
        sx * cy * cz + cx * sy * sz,
        cx * sy * cz - sx * cy * sz,
        cx * cy * sz - sx * sy * cz,
        cx * cy * cz + sx * sy * sz,
    )
