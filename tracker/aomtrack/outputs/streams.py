"""The primary face, sent over UDP to other programs as each frame is fitted."""

import socket
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import NDArray

from aomtrack.face import Face
from aomtrack.landmarks import POINT_COUNT
from aomtrack.outputs.avatar import AvatarFrame
from aomtrack.outputs.base import Output, OutputError, Result
from aomtrack.outputs.live_link import LiveLinkEncoder
from aomtrack.outputs.osc import SLOT, BundleTemplate, bundle
from aomtrack.outputs.vmc import VmcEncoder, VmcShapes
from aomtrack.pose import Pose
from aomtrack.signals import parts_seen

DEFAULT_HOST = "127.0.0.1"
OSC_PORT = 8338
OPENTRACK_PORT = 4242
VMC_PORT = 39539
LIVE_LINK_PORT = 11111

MM_PER_FACEOSC_UNIT = 144 / 40
"""An average face is 144 mm wide, and about 40 of FaceOSC's units."""
FACEOSC_SIZE = np.array([640, 480])
"""The picture that FaceOSC's patches expect."""


class Gesture(NamedTuple):
    """The distance between two points, plus an offset."""

    start: int
    end: int
    part: int
    """0 for the image's left eye, 1 for its right eye, or 2 for the lower face."""
    rest: float
    """What is sent while that part is hidden."""
    offset: float = 0.0
    """FaceOSC places its points differently. This brings a resting face to the value that it sends."""


GESTURES = {
    "mouth/width": Gesture(48, 54, 2, 14.5),
    "mouth/height": Gesture(62, 66, 2, 0.0),
    "eyebrow/left": Gesture(38, 20, 0, 6.75, 2.3),
    "eyebrow/right": Gesture(43, 23, 1, 6.75, 2.3),
    "eye/left": Gesture(38, 41, 0, 2.9, -0.65),
    "eye/right": Gesture(43, 46, 1, 2.9, -0.65),
    "jaw": Gesture(33, 8, 2, 21.9, 4.0),
    "nostrils": Gesture(31, 35, 2, 6.9, 0.4),
}
_GESTURE_STARTS, _GESTURE_ENDS, _GESTURE_PARTS, _GESTURE_RESTS, _GESTURE_OFFSETS = map(
    np.array, zip(*GESTURES.values(), strict=True)
)
_RAW_POINTS = np.delete(np.arange(POINT_COUNT), [60, 64])
_FLOATS = {
    **{"/pose/position": 2, "/pose/scale": 1, "/pose/orientation": 3},
    **{f"/gesture/{name}": 1 for name in GESTURES},
    "/raw": 2 * len(_RAW_POINTS),
}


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


class StreamOutput(Output):
    """Sends UDP packets about the primary face."""

    is_stream = True
    centre: Pose | None = None
    """The pose that counts as zero, in protocols that send a relative one. By default, the calibration's."""
    mirror = False
    """Whether left and right are swapped, in protocols that drive an avatar."""

    def __init__(self, address: str, default_port: int) -> None:
        host, port = parse_address(address, default_port)
        try:
            # Most receivers listen on IPv4 alone, so "localhost" must not become ::1.
            found = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
            family, _, _, _, destination = min(found, key=lambda each: each[0] != socket.AF_INET)
            self._socket = socket.socket(family, socket.SOCK_DGRAM)
        except (OSError, UnicodeError) as error:
            raise OutputError(f"cannot send to {host}: no such host") from error
        self._destination: tuple[object, ...] = destination
        self._socket.setblocking(False)

    def _centre_for(self, face: Face) -> Pose | None:
        return self.centre or (face.calibration.pose if face.calibration else None)

    def _send(self, packet: bytes) -> None:
        with suppress(OSError):  # No listener, no network or a full buffer: the next frame is worth more.
            self._socket.sendto(packet, self._destination)

    def close(self, complete: bool = True) -> None:
        self._socket.close()


class OpentrackOutput(StreamOutput):
    """opentrack's "UDP over network". With no primary face nothing is sent, so the view holds still."""

    def __init__(self, address: str = "") -> None:
        super().__init__(address, OPENTRACK_PORT)

    def write(self, result: Result) -> None:
        if face := result.primary:
            pose, centre = face.pose, self._centre_for(face)
            pose = pose.relative_to(centre) if centre else pose
            (x, y, z), (yaw, pitch, roll) = pose.position, np.degrees(pose.yaw_pitch_roll)
            self._send(struct.pack("<6d", x / 10, -y / 10, z / 10, yaw, -pitch, roll))


class OscOutput(StreamOutput):
    """A bundle for each frame, in FaceOSC's addresses."""

    def __init__(self, address: str = "") -> None:
        super().__init__(address, OSC_PORT)
        self._no_face = bundle([("/found", [0])])
        slots = [(name, [SLOT] * count) for name, count in _FLOATS.items()]
        self._template = BundleTemplate([("/found", [1]), *slots])

    def write(self, result: Result) -> None:
        face = result.primary
        self._send(self._template.fill(_faceosc(face, result.frame.size)) if face else self._no_face)


def _faceosc(face: Face, frame_size: tuple[int, int]) -> NDArray[np.float64]:
    """The values of `_FLOATS`, in its order."""
    pose = face.pose
    frontal = face.frontal_points()
    distances = np.hypot(*(frontal[_GESTURE_ENDS] - frontal[_GESTURE_STARTS]).T) / MM_PER_FACEOSC_UNIT
    gestures = np.maximum(distances + _GESTURE_OFFSETS, 0)
    if not all(seen := parts_seen(face.visibility)):
        gestures = np.where(np.take(seen, _GESTURE_PARTS), gestures, _GESTURE_RESTS)
    # The frame is scaled to fit FaceOSC's picture, and centred in it.
    zoom = (FACEOSC_SIZE / frame_size).min()
    shift = (FACEOSC_SIZE - 1) / 2 - zoom * (np.array(frame_size) - 1) / 2
    position = zoom * face.camera.project(pose.matrix[:, 3]) + shift
    scale = zoom * MM_PER_FACEOSC_UNIT * face.camera.focal / pose.position[2]
    raw = zoom * face.points[_RAW_POINTS] + shift
    return np.concatenate([position, (scale, *pose.angles), gestures, raw.ravel()])


class AvatarOutput(StreamOutput):
    """The head's rotation, the eyes and the expression."""

    def __init__(self, address: str, default_port: int, encoder: VmcEncoder | LiveLinkEncoder) -> None:
        super().__init__(address, default_port)
        self._encoder, self._avatar = encoder, AvatarFrame()

    def write(self, result: Result) -> None:
        face = result.primary
        self._avatar = (
            AvatarFrame.of(face, self._centre_for(face), self.mirror) if face else self._avatar.lost()
        )
        for packet in self._encoder.packets(self._avatar, result.frame.timestamp):
            self._send(packet)


class VmcOutput(AvatarOutput):
    def __init__(self, address: str = "") -> None:
        self.encoder = VmcEncoder()
        super().__init__(address, VMC_PORT, self.encoder)


class LiveLinkOutput(AvatarOutput):
    def __init__(self, address: str = "") -> None:
        super().__init__(address, LIVE_LINK_PORT, LiveLinkEncoder())


class StreamProtocol(NamedTuple):
    name: str
    """The command's option is `--name`."""
    label: str
    """For menus and messages."""
    description: str
    port: int
    open: Callable[[str], StreamOutput]
    """Takes an address, as `parse_address` does. It may block while it looks up the host."""
    mirrors: bool = False
    """Whether it has a mirror switch."""

    @property
    def default_address(self) -> str:
        return f"{DEFAULT_HOST}:{self.port}"


PROTOCOLS = (
    StreamProtocol("osc", "OSC", "Send FaceOSC messages", OSC_PORT, OscOutput),
    StreamProtocol("opentrack", "opentrack", "Send head pose to opentrack", OPENTRACK_PORT, OpentrackOutput),
    StreamProtocol("vmc", "VMC", "Drive an avatar in VSeeFace, Warudo or VNyan", VMC_PORT, VmcOutput, True),
    StreamProtocol("live-link", "Live Link", "Drive a face in Unreal", LIVE_LINK_PORT, LiveLinkOutput, True),
)
"""The command's options and the window's menu are made from this list."""


class StreamRequest(NamedTuple):
    """A stream that the user asked for."""

    protocol: StreamProtocol
    address: str
    mirror: bool = False
    vmc_shapes: VmcShapes | None = None
    vmc_bones: bool | None = None
    """None leaves these two as they are."""

    def open(self) -> StreamOutput:
        output = self.protocol.open(self.address)
        self.configure(output)
        return output

    def configure(self, output: StreamOutput) -> None:
        output.mirror = self.mirror
        if isinstance(output, VmcOutput):
            output.encoder.shapes = self.vmc_shapes or output.encoder.shapes
            output.encoder.bones = output.encoder.bones if self.vmc_bones is None else self.vmc_bones
