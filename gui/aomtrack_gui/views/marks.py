"""The marks on one face: contours, points, mesh, axes and the pin. Positions are in the widget's pixels."""

import itertools
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtGui import QColor, QPolygonF

from aomtrack.landmarks import CLOSED_CONTOURS, OPEN_CONTOURS, POINT_COUNT, Points, radius
from aomtrack.outputs import drawing
from aomtrack_gui import theme
from aomtrack_gui.views.painter import Colour, Painter, qpoints

Visibility = NDArray[np.float32]

AXIS_COLOURS = tuple(QColor(*rgb).lighter(135).name() for rgb in drawing.AXIS_COLOURS)
"""Of the head's x, y and z axes, and so of pitch, yaw and roll: lightened, for a dark background."""
OPACITIES = (0.2, 0.42, 0.7, 1.0)
"""From hidden to visible. There are few, so that marks can be drawn in batches."""
ALL_VISIBLE = np.ones(POINT_COUNT, np.float32)
_FULL_WEIGHT_RADIUS = 85.0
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
_SEGMENTS = np.array([pair for path in _PATHS for pair in itertools.pairwise(path)])
_FINE = np.isin(np.arange(POINT_COUNT), np.concatenate(CLOSED_CONTOURS))
"""The eyes and lips, whose points lie close together."""


def _spline(path: list[int]) -> NDArray[np.float64]:
    """(samples, 68) weights of the landmarks, for a Catmull-Rom curve through `path`."""
    knots = np.pad(np.eye(POINT_COUNT)[path], ((1, 1), (0, 0)), "reflect", reflect_type="odd")
    powers = np.vander(np.arange(_PIECES) / _PIECES, 4)
    blend = powers @ np.array([[-1, 3, -3, 1], [2, -5, 4, -1], [-1, 0, 1, 0], [0, 2, 0, 0]]) / 2
    return np.vstack([*(blend @ knots[start : start + 4] for start in range(len(path) - 1)), knots[-2]])


_SPLINES = [_spline(path) for path in _PATHS]


def draw_contours(
    painter: Painter, points: Points, colour: Colour, width: float = 2.0, visibility: Visibility = ALL_VISIBLE
) -> None:
    """Smooth curves. A dark rim keeps them clear on a bright face and through a weak projector."""
    levels, runs = _opacity_levels(visibility).tolist(), []
    for path, spline in zip(_PATHS, _SPLINES, strict=True):
        curve, start = qpoints(spline @ points), 0
        for level, group in itertools.groupby(min(levels[a], levels[b]) for a, b in itertools.pairwise(path)):
            end = start + _PIECES * len(list(group))
            runs.append((OPACITIES[level], QPolygonF(curve[start : end + 1])))
            start = end
    width *= _weight(painter, points)
    for pen in ((_RIM, width * _RIM_WIDTH), (colour, width)):
        painter.pen(*pen)
        for opacity, line in runs:
            painter.qt.setOpacity(opacity)
            painter.qt.drawPolyline(line)
    painter.qt.setOpacity(1)


def draw_thin_contours(painter: Painter, points: Points, colour: Colour, visibility: Visibility) -> None:
    """Separate segments with no rim, which Qt draws several times faster."""
    painter.pen(colour, max(0.7 * painter.scale, 1) / painter.scale)
    for chosen in _by_opacity(painter, visibility[_SEGMENTS].min(axis=1)):
        painter.qt.drawLines(*qpoints(points[_SEGMENTS[chosen].ravel()]))


def draw_points(
    painter: Painter, points: Points, colour: Colour, visibility: Visibility = ALL_VISIBLE
) -> None:
    size = _weight(painter, points)
    for chosen in _by_opacity(painter, visibility):
        painter.dots(qpoints(points[chosen & ~_FINE]), colour, 1.7 * size)
        painter.dots(qpoints(points[chosen & _FINE]), colour, 1.1 * size)


def draw_square_points(painter: Painter, points: Points, colour: Colour, visibility: Visibility) -> None:
    """Faster than round ones, and at this size no different to the eye."""
    painter.pen(colour, 3.0 * _weight(painter, points))
    for chosen in _by_opacity(painter, visibility):
        painter.qt.drawPoints(QPolygonF(qpoints(points[chosen])))


def draw_mesh(
    painter: Painter,
    points: Points,
    triangles: NDArray[np.int32],
    colour: Colour,
    visibility: Visibility = ALL_VISIBLE,
) -> None:
    edges = _edges(triangles.astype(np.intp).tobytes())
    painter.pen(theme.translucent(colour, 0.55), _weight(painter, points))
    for chosen in _by_opacity(painter, visibility[edges].min(axis=1)):
        painter.qt.drawLines(*qpoints(points[edges[chosen].ravel()]))


def draw_axes(painter: Painter, points: Points, ends: Points) -> None:
    origin, *tips = qpoints(ends)
    width = 3 * _weight(painter, points)
    for tip, colour in zip(tips, AXIS_COLOURS, strict=True):
        painter.pen(colour, width)
        painter.qt.drawLine(origin, tip)


def draw_gaze(painter: Painter, points: Points, lines: Points) -> None:
    size, colour = _weight(painter, points), QColor(*drawing.GAZE_COLOUR)
    painter.pen(colour, 1.5 * size)
    for line in lines:
        painter.qt.drawLine(*qpoints(line))
    painter.dots(qpoints(lines[:, 0]), colour, 2 * size)


def draw_pin(painter: Painter, box: NDArray[np.float64]) -> None:
    """A bracket at each corner of (left, top, right, bottom)."""
    left, top, right, bottom = box
    arm = min(right - left, bottom - top) / 5
    brackets = [
        QPolygonF(qpoints(np.array([(x + dx, y), (x, y), (x, y + dy)])))
        for x, dx in ((left, arm), (right, -arm))
        for y, dy in ((top, arm), (bottom, -arm))
    ]
    for pen in ((theme.BACKDROP, 4.5), (theme.TEXT, 2)):
        painter.pen(*pen)
        for bracket in brackets:
            painter.qt.drawPolyline(bracket)


def _opacity_levels(visibility: Visibility) -> NDArray[np.intp]:
    return np.rint(visibility * (len(OPACITIES) - 1)).astype(np.intp)


def _by_opacity(painter: Painter, visibility: Visibility) -> Iterator[NDArray[np.bool_]]:
    """Set each opacity that is needed in turn, and yield a mask of the items that have it."""
    levels = _opacity_levels(visibility)
    for level in sorted(set(levels.tolist())):
        painter.qt.setOpacity(OPACITIES[level])
        yield levels == level
    painter.qt.setOpacity(1)


@lru_cache(maxsize=2)
def _edges(triangles: bytes) -> NDArray[np.intp]:
    """(n, 2): each edge once."""
    edges = np.frombuffer(triangles, np.intp).reshape(-1, 3)[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
    return np.unique(np.sort(edges), axis=0)


def _weight(painter: Painter, points: Points) -> float:
    """Marks grow with the face's size on the screen, so as not to hide a small one."""
    weight = float(radius(points)) / (_FULL_WEIGHT_RADIUS * painter.scale)
    return min(max(weight, _MIN_WEIGHT), _MAX_WEIGHT)
