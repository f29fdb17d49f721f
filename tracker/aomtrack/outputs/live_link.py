"""The packets of Epic's Live Link Face app, version 6, which Unreal Engine's ARKit plug-in receives."""

import math
import struct

from aomtrack.outputs.avatar import AvatarFrame

SUBJECT = b"aomtrack"
DEVICE_ID = b"7C1E5B0A-3F6D-4A52-9B68-A0D7AC4F0068"
"""Always the same, so that Unreal keeps its subject from run to run."""
TIMECODE_RATE = 60
EYE_YAW, EYE_PITCH = 0.58, 0.62
"""Radians for an `eyeLook` weight of 1, as an iPhone sends them."""

_VERSION = 6
_HEADER = bytes([_VERSION]) + b"".join(struct.pack(">i", len(text)) + text for text in (DEVICE_ID, SUBJECT))


class LiveLinkEncoder:
    def __init__(self) -> None:
        self._was_tracked = False

    def packets(self, avatar: AvatarFrame, timestamp: float) -> list[bytes]:
        frame, fraction = divmod(timestamp * TIMECODE_RATE, 1)
        packet = _HEADER + struct.pack(">ifii", int(frame) % 2**31, fraction, TIMECODE_RATE, 1)
        # A packet that ends here means "no face", and Unreal ignores it. So the first one relaxes the face.
        if avatar.tracked or self._was_tracked:
            # The head's angles are positive to the performer's left, up, and towards their right shoulder.
            head = [-angle for angle in avatar.head]
            eyes = [angle for look in avatar.looks for angle in _eye_angles(*look)]
            values = [*avatar.weights.tolist(), *head, *eyes]
            packet += struct.pack(f">B{len(values)}f", len(values), *values)
        self._was_tracked = avatar.tracked
        return [packet]


def _eye_angles(right: float, down: float) -> tuple[float, float, float]:
    """Yaw, pitch and roll. With yaw outermost, an eye that looks along a diagonal has some roll."""
    yaw, pitch = EYE_YAW * right, EYE_PITCH * down
    return yaw, pitch, math.atan(math.sin(yaw) * math.tan(pitch))
