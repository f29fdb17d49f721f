"""The primary face, sent over UDP to other programs as each frame is fitted."""

import socket
import struct
from contextlib import suppress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import numpy as np
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import OscMessageBuilder

from aomtrack.landmarks import POINT_COUNT
from aomtrack.outputs.base import Output, OutputError, Result
from aomtrack.tracking.pose import Pose, frontal_points

if TYPE_CHECKING:
    from aomtrack.tracking.face import Face

DEFAULT_HOST = "127.0.0.1"
OSC_PORT = 8338
OPENTRACK_PORT = 4242

MM_PER_FACEOSC_UNIT = 144 / 40
"""An average face is 144 mm wide, and about 40 of FaceOSC's units."""
GESTURES = {
    "mouth/width": (48, 54),
    "mouth/height": (62, 66),
    "eyebrow/left": (38, 20),
    "eyebrow/right": (43, 23),
    "eye/left": (38, 41),
    "eye/right": (43, 46),
    "jaw": (33, 8),
    "nostrils": (31, 35),
}
_GESTURE_STARTS, _GESTURE_ENDS = np.array(list(GESTURES.values())).T
_RAW_POINTS = np.delete(np.arange(POINT_COUNT), [60, 64])


def parse_address(address: str, default_port: int) -> tuple[str, int]:
    """HOST:PORT, HOST, :PORT or PORT. An IPv6 host goes in brackets."""
    address = address.strip()
    try:
        parts = urlsplit(f"//:{address}" if address.isdecimal() else f"//{address}")
        if parts.port != 0 and not parts.path:
            return parts.hostname or DEFAULT_HOST, parts.port or default_port
    except ValueError:
        pass
    raise OutputError(f"{address!r} is not HOST:PORT with a port from 1 to 65535")


class _Stream(Output):
    urgent = True

    def __init__(self, address: str, default_port: int) -> None:
        host, port = parse_address(address, default_port)
        try:
            # Most receivers listen on IPv4 alone, so "localhost" must not become ::1.
            found = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
            family, _, _, _, self._destination = min(found, key=lambda each: each[0] != socket.AF_INET)
            self._socket = socket.socket(family, socket.SOCK_DGRAM)
        except (OSError, UnicodeError) as error:
            raise OutputError(f"cannot send to {host}: no such host") from error
        self._socket.setblocking(False)

    def _send(self, packet: bytes) -> None:
        with suppress(OSError):  # No listener, no network or a full buffer: the next frame is worth more.
            self._socket.sendto(packet, self._destination)

    def close(self, complete: bool = True) -> None:
        self._socket.close()


class OpentrackOutput(_Stream):
    """opentrack's "UDP over network". With no face nothing is sent, so the view holds still."""

    def __init__(self, address: str = "") -> None:
        super().__init__(address, OPENTRACK_PORT)
        self.centre: Pose | None = None

    def write(self, result: Result) -> None:
        if result.faces:
            pose, centre = result.faces[0].pose, self.centre
            pose = pose.relative_to(centre) if centre else pose
            (x, y, z), (pitch, yaw, roll) = pose.position, pose.degrees
            self._send(struct.pack("<6d", x / 10, -y / 10, z / 10, yaw, -pitch, roll))


class OscOutput(_Stream):
    """A bundle for each frame, in FaceOSC's addresses."""

    def __init__(self, address: str = "") -> None:
        super().__init__(address, OSC_PORT)

    def write(self, result: Result) -> None:
        bundle = OscBundleBuilder(IMMEDIATELY)
        bundle.add_content(_message("/found", [min(len(result.faces), 1)], "i"))
        if result.faces:
            for address, values in _faceosc(result.faces[0]).items():
                bundle.add_content(_message(address, values, "f"))
        self._send(bundle.build().dgram)


def _message(address: str, values: list[float], kind: str) -> OscMessage:
    message = OscMessageBuilder(address)
    for value in values:
        message.add_arg(value, kind)
    return message.build()


def _faceosc(face: "Face") -> dict[str, list[float]]:
    pose = face.pose
    frontal = frontal_points(face.points, face.head, face.camera, pose) / MM_PER_FACEOSC_UNIT
    spans = np.hypot(*(frontal[_GESTURE_ENDS] - frontal[_GESTURE_STARTS]).T).tolist()
    return {
        "/pose/position": face.camera.project(np.array(pose.position)).tolist(),
        "/pose/scale": [MM_PER_FACEOSC_UNIT * face.camera.focal / pose.position[2]],
        "/pose/orientation": list(pose.angles),
        **{f"/gesture/{name}": [span] for name, span in zip(GESTURES, spans, strict=True)},
        "/raw": face.points[_RAW_POINTS].ravel().tolist(),
    }
