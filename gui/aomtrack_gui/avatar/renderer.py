"""Lighting the posed mesh, and drawing it."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from aomtrack.analysis.head_mesh import shipped_mesh
from aomtrack_gui.avatar.materials import paint_materials
from aomtrack_gui.avatar.rig import Posture, Rig

# Towards each light, and its red, green and blue: a warm key, a cool fill, and a rim from each side behind.
_LIGHTS = {
    (-0.45, -0.5, -0.74): (1.0, 0.93, 0.84),
    (0.75, 0.1, -0.65): (0.2, 0.25, 0.33),
    (0.8, -0.35, 0.5): (0.45, 0.6, 0.85),
    (-0.85, -0.2, 0.5): (0.25, 0.22, 0.2),
}
_DIRECTIONS, _POWERS = np.array(list(_LIGHTS), np.float32), np.array(list(_LIGHTS.values()), np.float32)
_HALFWAY = np.array([-0.24, -0.27, -0.932], np.float32)  # Between the key light and the viewer.
_AMBIENT, _SHININESS, _GAMMA = 0.07, 24, 2.2
_MOST_SAMPLES = 1080  # Along a side. With more, a frame would not be drawn in 1/60 s.
_DISTANCE_MM = 900.0
_TOP_MM, _SPAN_MM = -195.0, 300.0  # The picture's top edge, from the top of the spine, and its height.


class Renderer:
    """Making one loads the mesh and compiles the kernels, which can take a few seconds."""

    def __init__(self) -> None:
        from aomtrack.kernels import rasteriser  # The window does not wait for Numba.

        self._kernels, self._mesh = rasteriser, shipped_mesh()
        self._rig, self._materials = Rig(self._mesh), paint_materials(self._mesh)
        self.render(Posture(), 8, 0)

    def render(self, posture: Posture, side: int, background: int) -> NDArray[np.uint8]:
        """Square BGRA, unmirrored, to be shown `side` pixels wide. `background` is 0xAARRGGBB."""
        image = self._sample(posture, min(2 * side, _MOST_SAMPLES), background)
        return cast(NDArray[np.uint8], cv2.resize(image, (side, side))) if side < len(image) else image

    def _sample(self, posture: Posture, side: int, background: int) -> NDArray[np.uint8]:
        vertices, corners = self._rig.vertices(posture), np.empty((len(self._mesh.mean), 7), np.float32)
        seen = vertices[:, :2] * (_DISTANCE_MM / (_DISTANCE_MM + vertices[:, 2:]))
        corners[:, :2] = (seen - (-_SPAN_MM / 2, _TOP_MM)) * (side / _SPAN_MM)
        corners[:, 2], corners[:, 3:6], corners[:, 6] = vertices[:, 2], self._lit(vertices)[:, ::-1], 255
        image = np.full((side, side, 1), background, np.uint32).view(np.uint8)
        depths = np.full((side, side), np.inf, np.float32)
        self._kernels.draw_triangles(corners, self._mesh.triangles, depths, image)
        return image

    def _lit(self, vertices: NDArray[np.float32]) -> NDArray[np.float32]:
        normals, (colours, gloss) = (
            self._kernels.unit_normals(vertices, self._mesh.triangles),
            self._materials,
        )
        diffuse = np.maximum(normals @ _DIRECTIONS.T, 0) @ _POWERS + _AMBIENT
        highlights = gloss * np.maximum(np.einsum("va,a->v", normals, _HALFWAY), 0.1) ** _SHININESS
        return 1 + 253 * np.minimum(colours * diffuse + highlights[:, None], 1) ** (1 / _GAMMA)
