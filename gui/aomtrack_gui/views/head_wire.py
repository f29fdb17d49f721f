"""The fitted 3D head, as a wire mask on the picture."""

from typing import TYPE_CHECKING

import numpy as np

from aomtrack.analysis.head_mesh import shipped_mesh
from aomtrack_gui import theme
from aomtrack_gui.views.painter import Colour, Painter, qpoints
from aomtrack_gui.views.viewport import Viewport

if TYPE_CHECKING:
    from aomtrack.face import Face


def draw_head_wire(painter: Painter, viewport: Viewport, face: "Face", colour: Colour) -> None:
    """The triangles that face the camera."""
    vertices, wire = face.mesh.vertices, shipped_mesh().wire
    a, b, c = vertices[wire.T]
    facing = wire[(np.cross(b - a, c - a) * a).sum(axis=1) < 0]
    starts, ends = np.sort(facing[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)).T
    edges = np.column_stack(np.divmod(np.unique(starts * len(vertices) + ends), len(vertices)))
    if len(edges):
        painter.pen(theme.translucent(colour, 0.6), 1 / painter.scale)  # Qt is far slower on wider lines.
        painter.qt.drawLines(*qpoints(viewport.to_widget(face.camera.project(vertices[edges.ravel()]))))
