"""A frame's faces, drawn over the picture. Small faces and crowds get lighter marks and shorter labels."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import QRectF, QSizeF
from PyQt6.QtGui import QColor

from aomtrack.landmarks import Points, radius
from aomtrack.outputs.drawing import face_colour, gaze_lines
from aomtrack.results.index import DOUBTFUL
from aomtrack_gui import theme
from aomtrack_gui.session.session import Session
from aomtrack_gui.views import marks
from aomtrack_gui.views.head_wire import draw_head_wire
from aomtrack_gui.views.label_layout import place_labels
from aomtrack_gui.views.painter import Align, Painter
from aomtrack_gui.views.viewport import Viewport

if TYPE_CHECKING:
    from aomtrack.face import Face
    from aomtrack.outputs.base import Result

MAX_DETAILED_FACES = 6
"""With more in view, only the primary face is drawn in full."""
SMALL_RADIUS = 24.0
"""Pixels on the screen. On a smaller face, points and a mesh would hide the contours."""
DOTTED_RADIUS = 55.0
"""On a smaller face, dots would hide the eyes and lips that the contours outline."""
_TAG_TEXT_SIZE, _LABEL_TEXT_SIZE = 10, 12
_LONGEST_NAME = 30
_LABEL_GAP = 6
_PIN_MARGIN = 5
_FOREHEAD = 0.55
"""Its height, as a share of that of the points, which end at the brows."""


class _ScreenFace(NamedTuple):
    face: "Face"
    points: Points
    box: NDArray[np.float64]
    small: bool
    detailed: bool
    dotted: bool
    pinned: bool


def colour_of(face: "Face") -> QColor:
    return QColor(*face_colour(face.id))


def draw_faces(
    painter: Painter, viewport: Viewport, result: "Result", session: Session, *, bare: bool = False
) -> None:
    """`bare` leaves out what is for the user alone: labels, and the brackets round a chosen face."""
    pinned = not bare and session.feed.pinned.value is not None
    crowd = len(result.faces) > MAX_DETAILED_FACES
    # By id, so that labels keep their places when faces change in size or order.
    faces = sorted(result.faces, key=lambda face: (not face.primary, face.id))
    located = [_locate(painter, viewport, face, crowd, pinned and face.primary) for face in faces]
    in_view = [each for each in located if viewport.target.intersects(_rect(each.box))]
    labelled = in_view
    if session.presenting.value and (
        crowd or len(faces) == 1
    ):  # An audience needs ids only to tell a few apart.
        labelled = [
            each for each in in_view if each.face.primary and (crowd or each.face.confidence < DOUBTFUL)
        ]
    with painter.clipped(viewport.target):
        for each in reversed(in_view):  # The primary face goes on top.
            _draw_marks(painter, viewport, each, session)
        if session.settings.labels.value and labelled and not bare:
            _draw_labels(
                painter, viewport.target, labelled, session.review.label, name_primary=len(faces) > 1
            )


def _locate(painter: Painter, viewport: Viewport, face: "Face", crowd: bool, pinned: bool) -> _ScreenFace:
    points = viewport.to_widget(face.points)
    margin = _PIN_MARGIN * painter.scale if pinned else 0
    box = np.concatenate([points.min(axis=0) - margin, points.max(axis=0) + margin])
    size = float(radius(points)) / painter.scale**0.5
    detailed = size >= SMALL_RADIUS and (face.primary or not crowd)
    return _ScreenFace(
        face, points, box, size < SMALL_RADIUS, detailed, detailed and size >= DOTTED_RADIUS, pinned
    )


def _rect(box: NDArray[np.float64]) -> QRectF:
    left, top, right, bottom = box.tolist()
    return QRectF(left, top, right - left, bottom - top)


def _draw_marks(painter: Painter, viewport: Viewport, located: _ScreenFace, session: Session) -> None:
    settings, model, face, points = session.settings, session.setup.model.value, located.face, located.points
    colour, contours = colour_of(face).lighter(115), settings.contours.value
    contours_alone = contours and located.small
    if settings.mesh.value and model and not contours_alone:
        marks.draw_mesh(painter, points, model.shape.triangles, colour, face.visibility)
    if settings.head_mesh.value and located.detailed and session.avatar.renderer.value:
        draw_head_wire(painter, viewport, face, theme.TEXT if contours else colour)
    if contours:
        draw_contours = marks.draw_contours if located.detailed else marks.draw_thin_contours
        draw_contours(painter, points, colour, visibility=face.visibility)
    if settings.points.value and (located.dotted or not contours):
        draw_points = marks.draw_points if located.detailed else marks.draw_square_points
        draw_points(painter, points, theme.TEXT if contours else colour, face.visibility)
    if settings.gaze.value and located.detailed:
        marks.draw_gaze(painter, points, viewport.to_widget(gaze_lines(face)))
    if settings.axes.value:
        marks.draw_axes(painter, points, viewport.to_widget(face.pose_axes()))
    if located.pinned:
        marks.draw_pin(painter, located.box)


def _draw_labels(
    painter: Painter,
    within: QRectF,
    faces: list[_ScreenFace],
    name_of: Callable[[int], str],
    name_primary: bool,
) -> None:
    """A full label where the face is detailed or primary and there is room, and otherwise its id alone."""
    captions = [
        _caption(each, name_of(each.face.id), name_primary) if each.detailed or each.face.primary else ""
        for each in faces
    ]
    font = painter.font(_TAG_TEXT_SIZE, bold=True)
    sizes = [[QSizeF(font.horizontalAdvance(f" {each.face.id} "), font.height())] for each in faces]
    for forms, caption in zip(sizes, captions, strict=True):
        if caption:
            font = painter.font(_LABEL_TEXT_SIZE)
            forms.insert(
                0, QSizeF(font.horizontalAdvance(caption) + 1.5 * painter.margin, 1.8 * font.height())
            )
    boxes = np.array([each.box for each in faces])
    boxes[:, 1] -= _FOREHEAD * (boxes[:, 3] - boxes[:, 1])
    placements = place_labels(boxes, sizes, within, _LABEL_GAP * painter.scale)
    for each, caption, placement in zip(faces, captions, placements, strict=True):
        if placement is None:
            continue
        if caption and placement.choice == 0:
            _draw_label(painter, placement.rect, caption, each.face)
        else:
            painter.qt.fillRect(placement.rect, theme.translucent(theme.BACKDROP, 0.6))
            colour = theme.BAD if each.face.confidence < DOUBTFUL else theme.TEXT
            painter.line(
                placement.rect, str(each.face.id), colour, _TAG_TEXT_SIZE, Align.AlignCenter, bold=True
            )


def _draw_label(painter: Painter, rect: QRectF, caption: str, face: "Face") -> None:
    """The bar under the words is the confidence, and is empty at one half, where tracking stops."""
    doubtful, scale = face.confidence < DOUBTFUL, painter.scale
    painter.box(rect, theme.translucent(theme.BACKDROP, 0.78), 5)
    words = rect.adjusted(0, 0, 0, -4 * scale)
    painter.line(
        words, caption, theme.WARNING if doubtful else theme.TEXT, _LABEL_TEXT_SIZE, Align.AlignCenter
    )
    bar = QRectF(rect.left() + 9 * scale, rect.bottom() - 5.5 * scale, rect.width() - 18 * scale, 2 * scale)
    painter.gauge(bar, 0, 2 * face.confidence - 1, theme.WARNING if doubtful else colour_of(face))


def _caption(located: _ScreenFace, name: str, name_primary: bool) -> str:
    face = located.face
    role = " · primary" if located.pinned or (face.primary and name_primary) else ""
    return (
        f"{name[:_LONGEST_NAME]} · {face.confidence:.0%}{' · doubtful' * (face.confidence < DOUBTFUL)}{role}"
    )
