"""What the tracker reports."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from aomtrack import action_units
from aomtrack.blendshapes import Blendshapes
from aomtrack.calibration import Calibration
from aomtrack.convergence import Convergence
from aomtrack.errors import AomtrackError
from aomtrack.landmarks import Points
from aomtrack.lazy import lazy
from aomtrack.pose import Camera, Pose
from aomtrack.signals import UNKNOWN, Gaze, Seen, Signals, eyes_closed, gaze, parts_seen, pupils, weights

_SHUT_GAP = 3.5  # In mm.


class _Distances(NamedTuple):
    left_eye: float
    """The gap between the lids."""
    right_eye: float
    mouth_opening: float
    """The gap between the lips."""
    mouth_width: float
    left_brow: float
    """The height of the brow's middle above the eye's corners, which a blink does not move."""
    right_brow: float


class Expression(_Distances):
    """Distances in mm on a face of average adult size, whatever its pose and distance."""

    @lazy
    def eyes_closed(self) -> tuple[bool, bool]:
        """Its face's. One that was made from numbers alone has only the lids' gaps to go by."""
        return self.left_eye < _SHUT_GAP, self.right_eye < _SHUT_GAP


class Mesh(NamedTuple):
    """A whole head, with its neck, eyeballs and teeth."""

    vertices: NDArray[np.float64]
    """(n, 3) mm in the camera's axes, read-only."""
    triangles: NDArray[np.int32]
    """(m, 3) vertex numbers, anticlockwise from outside. They are the same for every face."""


class Geometry(Protocol):
    """Measures a face in 3D. `aomtrack.analysis.geometry` implements it."""

    @property
    def camera(self) -> Camera: ...

    def pose(self, points: Points, visibility: NDArray[np.float32]) -> Pose: ...

    def points_3d(self, points: Points, pose: Pose) -> NDArray[np.float64]: ...

    def mesh(self, points: Points, visibility: NDArray[np.float32], pose: Pose) -> Mesh: ...

    def expression(self, points: Points, pose: Pose) -> Expression: ...

    def frontal_points(self, points: Points, pose: Pose) -> Points: ...

    def pose_axes(self, points: Points, pose: Pose) -> Points: ...


@dataclass(frozen=True, eq=False, init=False)
class Face:
    """One face in one frame. It never changes once returned."""

    id: int
    """Counts from 0, and stays with a person from frame to frame."""
    points: Points = field(repr=False)
    """(68, 2) x and y, read-only; (0, 0) is the first pixel's centre."""
    confidence: float
    """In [0, 1]. Tracking stops when it falls below 0.5."""
    convergence: Convergence = field(repr=False)
    visibility: NDArray[np.float32] = field(repr=False)
    """(68,) from 0 to 1, read-only. It is low where a point is turned away, covered or out of frame."""
    primary: bool = field(repr=False)
    """Whether streams follow this face. No face is primary while the primary person is briefly hidden."""
    geometry: Geometry = field(repr=False)
    signals: Signals = field(repr=False)
    """What the blendshape model read from the picture, laid out as in `aomtrack.signals`."""
    calibration: Calibration | None = field(repr=False)
    """The tracker's, if this is the primary face. `blendshapes` and `gaze` allow for it."""

    def __init__(
        self,
        id: int,
        points: Points,
        confidence: float,
        convergence: Convergence,
        visibility: NDArray[np.float32],
        primary: bool,
        geometry: Geometry,
        signals: Signals = UNKNOWN,
        calibration: Calibration | None = None,
    ) -> None:
        # A frozen dataclass's own takes three times as long.
        fields = {
            "id": id,
            "points": points,
            "confidence": confidence,
            "convergence": convergence,
            "visibility": visibility,
            "primary": primary,
            "geometry": geometry,
            "signals": signals,
            "calibration": calibration,
        }
        object.__setattr__(self, "__dict__", fields)
        for array in (points, visibility, signals, convergence.shapes):
            array.setflags(write=False)

    def __getstate__(self) -> dict[str, Any]:
        """The mesh is large, and can be fitted again."""
        return {name: value for name, value in vars(self).items() if name != "mesh"}

    @property
    def camera(self) -> Camera:
        return self.geometry.camera

    @property
    def box(self) -> tuple[float, float, float, float]:
        """The left, top, right and bottom of the points, in pixels."""
        (left, top), (right, bottom) = self.points.min(axis=0).tolist(), self.points.max(axis=0).tolist()
        return left, top, right, bottom

    @lazy
    def pose(self) -> Pose:
        return self.geometry.pose(self.points, self.visibility)

    @lazy
    def points_3d(self) -> NDArray[np.float64]:
        """(68, 3) mm in the camera's axes, read-only. `camera.project` gives `points` back."""
        points = self.geometry.points_3d(self.points, self.pose)
        points.setflags(write=False)
        return points

    @lazy
    def mesh(self) -> Mesh:
        mesh = self.geometry.mesh(self.points, self.visibility, self.pose)
        mesh.vertices.flags.writeable = False
        return mesh

    @lazy
    def expression(self) -> Expression:
        expression = self.geometry.expression(self.points, self.pose)
        vars(expression)["eyes_closed"] = self.eyes_closed
        return expression

    @property
    def visible_expression(self) -> Expression:
        """`expression`, with NaN in place of the guesses for a hidden eye or mouth."""
        left, right, mouth = self._seen
        if left and right and mouth:
            return self.expression
        pairs = zip(self.expression, (left, right, mouth, mouth, left, right), strict=True)
        return Expression(*(value if seen else math.nan for value, seen in pairs))

    def to_dict(self) -> dict[str, Any]:
        """The face in plain lists and numbers, unrounded, under the keys of JSON Lines. NaN becomes None."""
        graded, present = action_units.as_columns(np.array([*self.action_units.values()]), self.eyes_closed)
        return {
            "id": self.id,
            "confidence": float(self.confidence),
            "position": list(self.pose.position),
            "rotation": list(self.pose.angles),
            "points": self.points.tolist(),
            "expression": dict(zip(Expression._fields, _plain(self.visible_expression), strict=True)),
            "eyes_closed": list(self.eyes_closed),
            "primary": bool(self.primary),
            "visibility": self.visibility.tolist(),
            "gaze_vectors": _plain(self.gaze.vectors),
            "gaze_angles": _plain(self.gaze.angles),
            "pupils": _plain(self.pupils),
            "blendshapes": dict(zip(self.blendshapes, _plain(self.blendshapes.weights), strict=True)),
            "points_3d": self.points_3d.tolist(),
            "yaw_pitch_roll": list(self.pose.yaw_pitch_roll),
            "action_units": dict(zip(action_units.INTENSITIES, _plain(graded), strict=True)),
            "action_units_present": dict(zip(action_units.PRESENCES, _plain(present), strict=True)),
            "box": list(self.box),
        }

    @property
    def eyes_closed(self) -> tuple[bool, bool]:
        """The image's left and right. A hidden eye does not count as closed."""
        return eyes_closed(self.signals, self._seen)

    @lazy
    def pupils(self) -> Points:
        """(2, 2) pixels, the image's left first, read-only. NaN for a hidden eye."""
        return pupils(self.signals, self._seen, self.points)

    @lazy
    def gaze(self) -> Gaze:
        rest = self.calibration.gaze_offsets if self.calibration else (0j, 0j)
        return gaze(self.signals, self._seen, self.points, self.camera, rest)

    @lazy
    def blendshapes(self) -> Blendshapes:
        return Blendshapes(
            weights(self.signals, self._seen, self.calibration.rest if self.calibration else None)
        )

    @property
    def action_units(self) -> dict[str, float]:
        """Estimates from 0 to 5, by names such as "AU12". NaN for a unit that is hidden."""
        found = action_units.activations(self.blendshapes.weights, self.visible_expression.mouth_opening)
        return dict(zip(action_units.UNITS, action_units.intensities(found).tolist(), strict=True))

    @lazy
    def _seen(self) -> Seen:
        return parts_seen(self.visibility)

    def project(self, points_on_the_head: ArrayLike) -> Points:
        """(..., 3) mm in the head's axes -> (..., 2) pixels.

        The origin is the middle of the 68 points. On a head that faces the camera, +X is to the image's
        right, +Y is down, and +Z is towards the back of the head.
        """
        try:
            points = np.asarray(points_on_the_head, np.float64)
        except (TypeError, ValueError) as error:
            raise AomtrackError("Points on the head must be numbers, shaped (..., 3).") from error
        if points.shape[-1:] != (3,):
            raise AomtrackError(f"Points on the head must be shaped (..., 3), not {points.shape}.")
        return self.camera.project(self.pose.fitted.apply(points))

    def frontal_points(self) -> Points:
        """(68, 2) mm: the face as seen from straight ahead, with its expression kept."""
        return self.geometry.frontal_points(self.points, self.pose)

    def pose_axes(self) -> Points:
        """(4, 2) pixels to draw: the nose tip, then the ends of the head's right, down and forward axes."""
        return self.geometry.pose_axes(self.points, self.pose)


def _plain(values: ArrayLike) -> list[Any]:
    array = np.asarray(values, np.float64)
    return np.where(np.isnan(array), np.array(None), array).tolist()
