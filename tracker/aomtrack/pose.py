"""Head pose in OpenFace's conventions: millimetres, +X to the image's right, +Y down, +Z away."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.errors import AomtrackError
from aomtrack.landmarks import Points

_OPENFACE_FOCAL_AT_640_480 = 500.0


class Camera(NamedTuple):
    """A pinhole camera, in pixels."""

    focal: float
    centre_x: float
    centre_y: float

    @classmethod
    def for_frame(cls, width: int, height: int, fov: float | None = None) -> "Camera":
        """A centred camera with `fov` horizontal degrees, or by default OpenFace's."""
        centre = (width - 1) / 2, (height - 1) / 2
        if fov is None:
            return AssumedCamera(_OPENFACE_FOCAL_AT_640_480 * (width / 640 + height / 480) / 2, *centre)
        if not 1 <= fov < 180:
            raise AomtrackError(f"the field of view must be at least 1 and under 180 degrees, not {fov:g}")
        return cls(width / 2 / math.tan(math.radians(fov) / 2), *centre)

    def project(self, positions: NDArray[np.float64]) -> Points:
        """(..., 3) mm in the camera's frame -> (..., 2) pixels."""
        return self.focal * positions[..., :2] / positions[..., 2:] + (self.centre_x, self.centre_y)


class AssumedCamera(Camera):
    """One whose focal length is a guess."""


def rotation_of(angles: NDArray[np.floating]) -> NDArray[np.floating]:
    """(..., 3) -> (..., 3, 3) Rx·Ry·Rz: the inverse of `Pose.angles`."""
    (cx, cy, cz), (sx, sy, sz) = np.moveaxis(np.cos(angles), -1, 0), np.moveaxis(np.sin(angles), -1, 0)
    rows = [
        [cy * cz, -cy * sz, sy],
        [cx * sz + sx * sy * cz, cx * cz - sx * sy * sz, -sx * cy],
        [sx * sz - cx * sy * cz, sx * cz + cx * sy * sz, cx * cy],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def yaw_pitch_roll(rotations: NDArray[np.floating]) -> NDArray[np.float64]:
    """(..., 3, 3) -> (..., 3), as `Pose.yaw_pitch_roll`."""
    across, ahead = rotations[..., 0, 2], rotations[..., 2, 2]
    pitch = np.arctan2(-rotations[..., 1, 2], np.hypot(across, ahead))
    roll = np.arctan2(rotations[..., 1, 0], rotations[..., 1, 1])
    return np.stack([np.arctan2(across, ahead), pitch, roll], axis=-1)


def line_of_sight(positions: NDArray[np.float64]) -> NDArray[np.float64]:
    """(3,) -> (3, 3), or (n, 3) -> (n, 3, 3), as `Pose.line_of_sight`."""
    x, y, z = positions.T / np.linalg.norm(positions, axis=-1)
    k = 1 / (1 + z)
    return np.array([[1 - k * x * x, -k * x * y, -x], [-k * x * y, 1 - k * y * y, -y], [x, y, z]]).T


@dataclass(frozen=True, eq=False)
class Pose:
    """Where a head is: a point X of the head is at R·X + t before the camera."""

    matrix: NDArray[np.float64]
    """(3, 4) [R | t], read-only."""
    _fitted: NDArray[np.float64] | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self.matrix.setflags(write=False)

    @classmethod
    def corrected(cls, matrix: NDArray[np.float64], fitted: NDArray[np.float64]) -> "Pose":
        pose = object.__new__(cls)  # A frozen dataclass's `__init__` takes as long as solving for it.
        object.__setattr__(pose, "__dict__", {"matrix": matrix, "_fitted": fitted})
        matrix.setflags(write=False)
        fitted.setflags(write=False)
        return pose

    @classmethod
    def from_angles(cls, angles: tuple[float, float, float], position: tuple[float, float, float]) -> "Pose":
        return cls(np.column_stack([rotation_of(np.array(angles, np.float64)), position]))

    @property
    def fitted(self) -> "Pose":
        """The pose that lays the head on the picture. Through an `AssumedCamera` its yaw can be less."""
        return self if self._fitted is None else Pose(self._fitted)

    @property
    def fitted_matrix(self) -> NDArray[np.float64]:
        return self.matrix if self._fitted is None else self._fitted

    @property
    def rotation(self) -> NDArray[np.float64]:
        return self.matrix[:, :3]

    @property
    def position(self) -> tuple[float, float, float]:
        """(Tx, Ty, Tz) of the face's centre, in mm for a face of average adult size."""
        x, y, z = self.matrix[:, 3].tolist()
        return x, y, z

    @property
    def angles(self) -> tuple[float, float, float]:
        """(Rx, Ry, Rz) in radians, R = Rx·Ry·Rz: nodding down, turning to the image's left, clockwise."""
        (xx, xy, xz, _), (_, _, yz, _), (_, _, zz, _) = self.matrix.tolist()
        return math.atan2(-yz, zz), math.atan2(xz, math.hypot(xx, xy)), math.atan2(-xy, xx)

    @property
    def yaw_pitch_roll(self) -> tuple[float, float, float]:
        """Radians with R = Ry·Rx·Rz, and the signs of `angles`. A nod is pitch however far the head turns."""
        yaw, pitch, roll = yaw_pitch_roll(self.rotation).tolist()
        return yaw, pitch, roll

    @property
    def degrees(self) -> tuple[float, float, float]:
        """`angles` in degrees: Rx, Ry, Rz."""
        pitch, yaw, roll = map(math.degrees, self.angles)
        return pitch, yaw, roll

    def apply(self, head_points: NDArray[np.float64]) -> NDArray[np.float64]:
        """(..., 3) in the head's frame -> (..., 3) in the camera's."""
        return head_points @ self.rotation.T + self.matrix[:, 3]

    def line_of_sight(self) -> NDArray[np.float64]:
        """(3, 3): the least rotation that turns the camera to look at the head."""
        return line_of_sight(self.matrix[:, 3])

    def relative_to(self, centre: "Pose") -> "Pose":
        """This pose in the axes of the head at `centre`, where all six values are zero."""
        moved = self.matrix.copy()
        moved[:, 3] -= centre.matrix[:, 3]
        return Pose(centre.rotation.T @ moved)

    def __repr__(self) -> str:
        yaw, pitch, roll = map(math.degrees, self.yaw_pitch_roll)
        x, y, z = self.position
        return (
            f"Pose(pitch={pitch:.1f}°, yaw={yaw:.1f}°, roll={roll:.1f}°, at=({x:.0f}, {y:.0f}, {z:.0f}) mm)"
        )
