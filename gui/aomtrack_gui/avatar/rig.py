"""Posing the avatar's mesh from a face's pose, blendshapes and gaze."""

from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from aomtrack.analysis.head_mesh import HeadMesh, Part
from aomtrack.analysis.morphable import EXPRESSION_DEVIATION
from aomtrack.blendshapes import INDICES, NAMES

if TYPE_CHECKING:
    from aomtrack.face import Face

Array = NDArray[np.float64]

_AHEAD = np.array([0.0, 0.0, -1.0])
_EYE_REACH = np.sin(np.radians([32, 22]))  # Sideways, and up or down.
_PIVOT = np.array([0, 35, -15], np.float32)  # The top of the spine, in mm.
_NECK_NORMAL = np.array([0, 0.87, 0.5], np.float32)  # Across the plane from under the chin to the nape.
_NECK_MM = (35.0, 105.0)  # Along that normal: where the neck starts to lag the head, and where it ends.
_SHOULDERS_SHARE = 0.4  # Of the head's turn about the vertical.


class Posture(NamedTuple):
    """By default, at rest and facing the viewer."""

    rotation: Array = np.eye(3)
    weights: Array = np.zeros(len(NAMES))
    look: Array = _AHEAD
    """A unit vector in the head's axes."""

    @classmethod
    def of(cls, face: "Face") -> "Posture":
        """The avatar faces the viewer when the person faces the lens, or sits as they were calibrated."""
        pose = face.pose if face.calibration else face.pose.fitted
        rest = face.calibration.pose.rotation if face.calibration else pose.line_of_sight()
        return cls(rest.T @ pose.rotation, _weights(face), _look(face))


def _weights(face: "Face") -> Array:
    weights = np.nan_to_num(face.blendshapes.weights)
    for side, closed in zip(("Right", "Left"), face.eyes_closed, strict=True):
        blink = weights[INDICES[f"eyeBlink{side}"]] = max(weights[INDICES[f"eyeBlink{side}"]], closed)
        # Each of these moves the same lids, which would otherwise pass through each other.
        weights[[INDICES[f"eye{shape}{side}"] for shape in ("Squint", "Wide", "LookDown", "LookUp")]] *= (
            1 - blink
        )
    weights[INDICES["mouthClose"]] = min(weights[INDICES["mouthClose"]], weights[INDICES["jawOpen"]])
    return weights


def _look(face: "Face") -> Array:
    """Both eyes share one direction, since an error in either would look like a squint."""
    vectors = face.gaze.vectors[np.isfinite(face.gaze.vectors[:, 0])]
    if not len(vectors):
        return _AHEAD
    across = np.clip((vectors.mean(axis=0) @ face.pose.fitted.rotation)[:2], -_EYE_REACH, _EYE_REACH)
    return np.append(across, -np.sqrt(1 - across @ across))


class Rig:
    def __init__(self, mesh: HeadMesh) -> None:
        self._mesh, self._shapes = mesh, [INDICES[name] for name in mesh.names]
        self._eyes = [np.flatnonzero(mesh.parts == part) for part in (Part.LEFT_EYE, Part.RIGHT_EYE)]
        down = np.interp(mesh.mean @ _NECK_NORMAL, _NECK_MM, (0, 1)) * (mesh.parts == Part.SKIN)
        self._lag = (down * down * (3 - 2 * down)).astype(np.float32)[:, None]

    def vertices(self, posture: Posture) -> NDArray[np.float32]:
        """(vertices, 3) mm about the top of the spine, in the viewer's axes."""
        vertices = self._mesh.shaped(np.zeros(0), posture.weights[self._shapes] / EXPRESSION_DEVIATION)
        axis = np.cross(_AHEAD, posture.look)
        swivel = _rotation(axis / np.sinc(np.arcsin(np.linalg.norm(axis)) / np.pi))
        for eye, centre in zip(self._eyes, self._mesh.eye_centres, strict=True):
            vertices[eye] = (vertices[eye] - centre) @ swivel.T + centre
        vertices -= _PIVOT
        turn = cv2.Rodrigues(posture.rotation)[0].ravel()
        head, shoulders = _rotation(turn), _rotation(turn * (0, _SHOULDERS_SHARE, 0))
        return vertices @ head.T + self._lag * (vertices @ (shoulders - head).T)


def _rotation(vector: NDArray[np.floating | np.integer]) -> NDArray[np.float32]:
    return cv2.Rodrigues(vector)[0].astype(np.float32)
