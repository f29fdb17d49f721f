"""Faces drawn over the picture."""

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QColor, QPolygonF

from aomtrack.landmarks import CLOSED_CONTOURS, OPEN_CONTOURS, Points, radius
from aomtrack.outputs import drawing
from aomtrack_gui import theme
from aomtrack_gui.session.session import Session
from aomtrack_gui.views.painter import Align, Colour, Painter, qpoints
from aomtrack_gui.views.viewport import Viewport

if TYPE_CHECKING:
    from aomtrack.face import Face
    from aomtrack.outputs.base import Result

AXIS_COLOURS = tuple(QColor(*rgb).lighter(135).name() for rgb in drawing.AXIS_COLOURS)
"""Of the head's x, y and z axes, and so of pitch, yaw and roll: lightened, for a dark ground."""
_FULL_WEIGHT_RADIUS = 60.0
"""On a face that is smaller on the screen, the lines thin so as not to hide it."""
_LIGHTEST = 0.5
_RIM = theme.translucent(theme.BACKDROP, 0.45)
_RIM_WIDTH = 1.8


def colour_of(face: "Face") -> QColor:
    return QColor(*drawing.face_colour(face.id))


def draw_faces(painter: Painter, viewport: Viewport, result: "Result", session: Session) -> None:
    settings, model = session.settings, session.setup.model.value
    painter.qt.save()
    painter.qt.setClipRect(viewport.target)
    for face in reversed(result.faces):  # The primary face goes on top.
        points, colour = viewport.to_widget(face.points), colour_of(face)
        if settings.mesh.value and model:
            draw_mesh(painter, points, model.shape.triangles, colour)
        if settings.contours.value:
            draw_contours(painter, points, colour)
        if settings.points.value:
            draw_points(painter, points, theme.TEXT if settings.contours.value else colour)
        if settings.axes.value:
            _draw_axes(painter, viewport.to_widget(face.pose_axes()))
        if settings.labels.value:
            _draw_label(painter, viewport, points, face, len(result.faces) > 1 and face is result.faces[0])
    painter.qt.restore()


def draw_contours(painter: Painter, points: Points, colour: Colour, width: float = 2.0) -> None:
    """A dark rim keeps the lines clear on a bright face and through a weak projector."""
    corners = qpoints(points)
    lines = [QPolygonF(corners[contour.start : contour.stop]) for contour in OPEN_CONTOURS]
    loops = [QPolygonF(corners[contour.start : contour.stop]) for contour in CLOSED_CONTOURS]
    width *= _weight(painter, points)
    for pen in ((_RIM, width * _RIM_WIDTH), (colour, width)):
        painter.pen(*pen)
        for line in lines:
            painter.qt.drawPolyline(line)
        for loop in loops:
            painter.qt.drawPolygon(loop)


def draw_points(painter: Painter, points: Points, colour: Colour) -> None:
    painter.dots(qpoints(points), colour, 2.0 * _weight(painter, points))


def draw_mesh(painter: Painter, points: Points, triangles: NDArray[np.int32], colour: Colour) -> None:
    painter.pen(theme.translucent(colour, 0.55), _weight(painter, points))
    painter.qt.drawLines(*qpoints(points[_edge_ends(triangles.astype(np.intp).tobytes())]))


@lru_cache(maxsize=2)
def _edge_ends(triangles: bytes) -> NDArray[np.intp]:
    """Each edge once, as a flat run of pairs."""
    edges = np.frombuffer(triangles, np.intp).reshape(-1, 3)[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
    return np.unique(np.sort(edges), axis=0).ravel()


def _weight(painter: Painter, points: Points) -> float:
    return min(max(float(radius(points)) / (_FULL_WEIGHT_RADIUS * painter.scale**0.5), _LIGHTEST), 1.0)


def _draw_axes(painter: Painter, ends: Points) -> None:
    origin, *tips = qpoints(ends)
    for tip, colour in zip(tips, AXIS_COLOURS, strict=True):
        painter.pen(colour, 3)
        painter.qt.drawLine(origin, tip)


def _draw_label(painter: Painter, viewport: Viewport, points: Points, face: "Face", marked: bool) -> None:
    words = f"Face {face.id} · {face.confidence:.0%}{' · primary' if marked else ''}"
    metrics, within = painter.font(), viewport.target
    width, height = metrics.horizontalAdvance(words) + 40 * painter.scale, 2 * metrics.height()
    left = min(max(points[:, 0].mean() - width / 2, within.left()), within.right() - width)
    top = min(max(points[:, 1].max() + painter.margin / 2, within.top()), within.bottom() - height)
    painter.pill(QRectF(left, top, width, height), Align.AlignCenter, words, colour_of(face))
