"""The avatar's colours, painted on the mesh's vertices by where they lie on the average head."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from aomtrack import landmarks
from aomtrack.analysis.head_mesh import IRIS_DEGREES, PUPIL_DEGREES, HeadMesh, Part
from aomtrack.analysis.morphable import shipped_head

# Red, green and blue in linear light. The skin is a sculptor's clay, and nobody's own.
_CLAY, _LIPS, _BROWS, _LASHES = (0.56, 0.42, 0.35), (0.46, 0.2, 0.19), (0.1, 0.065, 0.05), (0.05, 0.03, 0.03)
_PARTS = {
    Part.SKIN: _CLAY,
    Part.MOUTH: (0.2, 0.04, 0.045),
    Part.EYE_SOCKET: (0.3, 0.13, 0.12),
    Part.GUMS: (0.42, 0.11, 0.12),
    Part.TEETH: (0.85, 0.82, 0.74),
}
_EYE = {  # By degrees from its axis.
    PUPIL_DEGREES - 1: (0.002, 0.002, 0.002),
    PUPIL_DEGREES + 1: (0.06, 0.17, 0.26),
    IRIS_DEGREES - 3: (0.04, 0.15, 0.3),
    IRIS_DEGREES - 0.5: (0.01, 0.025, 0.05),
    IRIS_DEGREES + 1.5: (0.78, 0.78, 0.78),
    50: (0.66, 0.62, 0.6),
    80: (0.35, 0.25, 0.24),
}
_BROW_HALF_HEIGHTS = (2.2, 2.6, 2.6, 1.8, 0.3)
_MOUTH_LIGHT_MM = 22.0  # Light fades over this depth behind the lips.
_FACE_DEPTH_MM = 18.0  # Features are not painted further behind their landmarks than this.


class Materials(NamedTuple):
    colours: NDArray[np.float32]
    """(vertices, 3)"""
    gloss: NDArray[np.float32]
    """(vertices,) the strength of highlights."""


def paint_materials(mesh: HeadMesh) -> Materials:
    marks, vertices, parts = shipped_head().mean, mesh.mean, mesh.parts
    colours, gloss = np.zeros((len(vertices), 3)), np.where(parts == Part.SKIN, 0.07, 0.0)
    for part, colour in _PARTS.items():
        colours[parts == part] = colour

    def tint(outline: NDArray[np.float32], colour: tuple[float, ...], reach: float, blur: float) -> None:
        """The skin within `reach` mm of an outline, as seen from the front."""
        near = np.flatnonzero((parts == Part.SKIN) & (vertices[:, 2] < outline[:, 2].max() + _FACE_DEPTH_MM))
        flat = outline[:, :2].copy()
        inside = np.array([cv2.pointPolygonTest(flat, at, True) for at in vertices[near, :2].tolist()])
        colours[near] += np.clip((inside[:, None] + reach) / blur + 0.5, 0, 1) * (colour - colours[near])

    tint(marks[landmarks.OUTER_LIPS], _LIPS, 0.2, 2)
    for brow in (marks[landmarks.LEFT_BROW], marks[landmarks.RIGHT_BROW]):
        # From the nose outwards: it starts clear of the other brow, and tapers.
        line = brow[abs(brow[:, 0]).argsort()]
        line[0], line[-1] = (line[0] + line[1]) / 2, (2 * line[-1] + line[-2]) / 3
        half = np.outer(_BROW_HALF_HEIGHTS, (0, 1, 0)).astype(np.float32)
        tint(np.vstack([line - half, (line + half)[::-1]]), _BROWS, 1, 4)
    for lids, part, centre in zip(
        (landmarks.LEFT_EYE, landmarks.RIGHT_EYE),
        (Part.LEFT_EYE, Part.RIGHT_EYE),
        mesh.eye_centres,
        strict=True,
    ):
        tint(marks[lids[:4]], _LASHES, 0.8, 1.5)
        x, y, z = (vertices[parts == part] - centre).T
        degrees = np.degrees(np.arctan2(np.hypot(x, y), -z))
        colours[parts == part] = np.transpose(
            [np.interp(degrees, list(_EYE), each) for each in zip(*_EYE.values(), strict=True)]
        )
        gloss[parts == part] = 0.1
    in_mouth = np.isin(parts, (Part.MOUTH, Part.GUMS, Part.TEETH))
    behind = vertices[in_mouth, 2:] - marks[landmarks.UPPER_LIP, 2]
    colours[in_mouth] *= np.exp(-np.maximum(behind - 6, 0) / _MOUTH_LIGHT_MM)
    return Materials(colours.astype(np.float32), gloss.astype(np.float32))
