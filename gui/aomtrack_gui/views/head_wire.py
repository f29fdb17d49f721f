"""The fitted 3D head, as a wire mask on the picture."""

from typing import TYPE_CHECKING

import numpy as np

from aomtrack.analysis.head_mesh import shipped_mesh
from aomtrack_gui import theme
from aomtrack_gui.views.canvas import Canvas
from aomtrack_gui.views.marks import edges_of
from aomtrack_gui.views.painter import Colour
from aomtrack_gui.views.viewport import Viewport

if TYPE_CHECKING:
    from aomtrack.face import Face


def draw_head_wire(painter: Canvas, viewport: Viewport, face: "Face", colour: Colour) -> None:
    """The triangles that face the camera."""
    vertices, wire = face.mesh.vertices, shipped_mesh().wire
    a, b, c = vertices[wire.T]
    facing = wire[(np.cross(b - a, c - a) * a).sum(axis=1) < 0]
    points = viewport.to_widget(face.camera.project(vertices))
    painter.lines(
        points, edges_of(facing), np.ones(len(points)), theme.translucent(colour, 0.6), 1 / painter.scale
    )
