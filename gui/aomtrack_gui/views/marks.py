"""The marks on one face: contours, points, mesh, axes and the pin. Positions are in the widget's pixels."""

import itertools
import math

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QColor

from aomtrack.landmarks import CLOSED_CONTOURS, OPEN_CONTOURS, POINT_COUNT, Points
from aomtrack.outputs import drawing
from aomtrack_gui import theme
from aomtrack_gui.views.canvas import Canvas
from aomtrack_gui.views.painter import Colour, polygon

Visibility = NDArray[np.float32]

AXIS_COLOURS = tuple(QColor(*rgb).lighter(135).name() for rgb in drawing.AXIS_COLOURS)
"""Of the head's x, y and z axes, and so of pitch, yaw and roll: lightened, for a dark background."""
_HIDDEN_OPACITY = 0.2
ALL_VISIBLE = np.ones(POINT_COUNT, np.float32)
_FULL_WEIGHT_RADIUS = 85.0
_RADII_ACROSS_CORNERS = 4.1
_MIN_WEIGHT, _MAX_WEIGHT = 0.6, 1.2
_RIM = theme.translucent(theme.BACKDROP, 0.35)
_RIM_WIDTH = 2.0
_PIECES = 3
"""Straight pieces in the curve between two landmarks."""
# An eye or a lip is two arcs, so that its corners stay sharp.
_PATHS = [
    *map(list, OPEN_CONTOURS),
    *(list(ring[: len(ring) // 2 + 1]) for ring in CLOSED_CONTOURS),
    *([*ring[len(ring) // 2 :], ring[0]] for ring in CLOSED_CONTOURS),
]
_DOTS = np.arange(POINT_COUNT).repeat(2).reshape(-1, 2)
_IS_FINE = np.isin(np.arange(POINT_COUNT), np.concatenate(CLOSED_CONTOURS))
_FINE_DOTS, _OTHER_DOTS = _DOTS[_IS_FINE], _DOTS[~_IS_FINE]
"""The points of the eyes and lips lie close together."""
_OPAQUE = np.ones(POINT_COUNT)
_GAZE_COLOUR = QColor(*drawing.GAZE_COLOUR)


def _spline(path: list[int]) -> NDArray[np.float64]:
    """(samples, 68) weights of the landmarks, for a Catmull-Rom curve through `path`."""
    knots = np.pad(np.eye(POINT_COUNT)[path], ((1, 1), (0, 0)), "reflect", reflect_type="odd")
    powers = np.vander(np.arange(_PIECES) / _PIECES, 4)
    blend = powers @ np.array([[-1, 3, -3, 1], [2, -5, 4, -1], [-1, 0, 1, 0], [0, 2, 0, 0]]) / 2
    return np.vstack([*(blend @ knots[start : start + 4] for start in range(len(path) - 1)), knots[-2]])


_CURVES = np.vstack([_spline(path) for path in _PATHS])
_NEAREST = _CURVES.argmax(axis=1)
"""The landmark whose opacity each sample takes."""
_ENDS = np.cumsum([_PIECES * (len(path) - 1) + 1 for path in _PATHS]) - 1
_CURVE_PAIRS = np.delete(np.arange(len(_CURVES)), _ENDS)[:, None] + (0, 1)


class Marks:
    """Marks grow with the face's size on the screen, so as not to hide it. Hidden parts are faint."""

    def __init__(self, canvas: Canvas, points: Points, visibility: Visibility = ALL_VISIBLE) -> None:
        self._canvas, self.points, self.box = canvas, points, polygon(points).boundingRect()
        self.radius = math.hypot(self.box.width(), self.box.height()) / _RADII_ACROSS_CORNERS
        self._opacities = _HIDDEN_OPACITY + (1 - _HIDDEN_OPACITY) * visibility.astype(np.float64)
        self._weight = min(max(self.radius / (_FULL_WEIGHT_RADIUS * canvas.scale), _MIN_WEIGHT), _MAX_WEIGHT)

    def contours(self, colour: Colour, width: float = 2.0, *, rim: bool = True) -> None:
        """Smooth curves. A dark rim keeps them clear on a bright face and through a weak projector."""
        curves = _CURVES.dot(self.points), _CURVE_PAIRS, self._opacities[_NEAREST]
        if rim:
            self._canvas.lines(*curves, _RIM, _RIM_WIDTH * width * self._weight)
        self._canvas.lines(*curves, colour, width * self._weight)

    def dots(self, colour: Colour) -> None:
        for dots, width in ((_OTHER_DOTS, 3.4), (_FINE_DOTS, 2.2)):
            self._canvas.lines(self.points, dots, self._opacities, colour, width * self._weight)

    def mesh(self, triangles: NDArray[np.int32], colour: Colour) -> None:
        self._canvas.lines(
            self.points, edges_of(triangles), self._opacities, theme.translucent(colour, 0.55), self._weight
        )

    def axes(self, ends: Points) -> None:
        for tip, colour in enumerate(AXIS_COLOURS, 1):
            self._solid(ends, [(0, tip)], colour, 3 * self._weight)

    def gaze(self, lines: Points) -> None:
        pupils = range(0, 2 * len(lines), 2)
        if pupils:
            self._solid(lines, [(pupil, pupil + 1) for pupil in pupils], _GAZE_COLOUR, 1.5 * self._weight)
            self._solid(lines, [(pupil, pupil) for pupil in pupils], _GAZE_COLOUR, 4 * self._weight)

    def brackets(self, box: QRectF) -> None:
        """One at each corner."""
        (left, top, right, bottom), arm = box.getCoords(), min(box.width(), box.height()) / 5
        corners = itertools.product(((left, arm), (right, -arm)), ((top, arm), (bottom, -arm)))
        ends = np.array([[(x + dx, y), (x, y), (x, y + dy)] for (x, dx), (y, dy) in corners])
        for colour, width in ((theme.BACKDROP, 4.5), (theme.TEXT, 2)):
            self._solid(ends, [(at, at + 1) for at in range(12) if at % 3 < 2], colour, width)

    def _solid(self, points: Points, pairs: list[tuple[int, int]], colour: Colour, width: float) -> None:
        self._canvas.lines(points.reshape(-1, 2), np.array(pairs, np.int64), _OPAQUE, colour, width)


def edges_of(triangles: NDArray[np.integer]) -> NDArray[np.int64]:
    """(3n, 2). An edge that is there twice is still painted once."""
    return triangles.take([0, 1, 1, 2, 2, 0], axis=1).reshape(-1, 2).astype(np.int64)
