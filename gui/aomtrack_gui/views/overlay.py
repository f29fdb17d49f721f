"""A frame's faces, drawn over the picture. Small faces and crowds get lighter marks and shorter labels."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PyQt6.QtCore import QRectF, QSizeF
from PyQt6.QtGui import QColor

from aomtrack.landmarks import Points, radius
from aomtrack.outputs.drawing import face_colour
from aomtrack_gui import theme
from aomtrack_gui.session.session import Session
from aomtrack_gui.views import marks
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
_TAG_TEXT_SIZE = 10
_LABEL_GAP = 3
_PIN_MARGIN = 5


class _ScreenFace(NamedTuple):
    face: "Face"
    points: Points
    box: NDArray[np.float64]
    small: bool
    detailed: bool
    pinned: bool


def colour_of(face: "Face") -> QColor:
    return QColor(*face_colour(face.id))


def draw_faces(
    painter: Painter, viewport: Viewport, result: "Result", session: Session, pinned: bool, reserved: QRectF
) -> None:
    """`pinned` says that the primary face is pinned. Labels keep out of `reserved`."""
    crowd = len(result.faces) > MAX_DETAILED_FACES
    # By id, so that labels keep their places when faces change in size or order.
    faces = sorted(result.faces, key=lambda face: (not face.primary, face.id))
    located = [_locate(painter, viewport, face, crowd, pinned and face.primary) for face in faces]
    in_view = [each for each in located if viewport.target.intersects(_rect(each.box))]
    painter.qt.save()
    painter.qt.setClipRect(viewport.target)
    for each in reversed(in_view):  # The primary face goes on top.
        _draw_marks(painter, viewport, each, session)
    if session.settings.labels.value and in_view:
        _draw_labels(painter, viewport.target, in_view, reserved, name_primary=len(faces) > 1)
    painter.qt.restore()


def _locate(painter: Painter, viewport: Viewport, face: "Face", crowd: bool, pinned: bool) -> _ScreenFace:
    points = viewport.to_widget(face.points)
    margin = _PIN_MARGIN * painter.scale if pinned else 0
    box = np.concatenate([points.min(axis=0) - margin, points.max(axis=0) + margin])
    small = float(radius(points)) < SMALL_RADIUS * painter.scale**0.5
    return _ScreenFace(face, points, box, small, not small and (face.primary or not crowd), pinned)


def _rect(box: NDArray[np.float64]) -> QRectF:
    left, top, right, bottom = box.tolist()
    return QRectF(left, top, right - left, bottom - top)


def _draw_marks(painter: Painter, viewport: Viewport, located: _ScreenFace, session: Session) -> None:
    settings, model, face, points = session.settings, session.setup.model.value, located.face, located.points
    colour, contours = colour_of(face), settings.contours.value
    contours_alone = contours and located.small
    if settings.mesh.value and model and not contours_alone:
        marks.draw_mesh(painter, points, model.shape.triangles, colour, face.visibility)
    if contours:
        draw_contours = marks.draw_contours if located.detailed else marks.draw_thin_contours
        draw_contours(painter, points, colour, visibility=face.visibility)
    if settings.points.value and not contours_alone:
        draw_points = marks.draw_points if located.detailed else marks.draw_square_points
        draw_points(painter, points, theme.TEXT if contours else colour, face.visibility)
    if settings.axes.value:
        marks.draw_axes(painter, points, viewport.to_widget(face.pose_axes()))
    if located.pinned:
        marks.draw_pin(painter, located.box)


def _draw_labels(
    painter: Painter, within: QRectF, faces: list[_ScreenFace], reserved: QRectF, name_primary: bool
) -> None:
    """A full label where the face is detailed or primary and there is room, and otherwise its id alone."""
    captions = [_caption(each, name_primary) if each.detailed or each.face.primary else "" for each in faces]
    font = painter.font(_TAG_TEXT_SIZE, bold=True)
    sizes = [[QSizeF(font.horizontalAdvance(f" {each.face.id} "), font.height())] for each in faces]
    for forms, caption in zip(sizes, captions, strict=True):
        if caption:
            forms.insert(0, painter.pill_size(caption, within.width(), dot=True))
    boxes = np.array([each.box for each in faces])
    placements = place_labels(boxes, sizes, within, reserved, _LABEL_GAP * painter.scale)
    for each, caption, placement in zip(faces, captions, placements, strict=True):
        if placement is None:
            continue
        if caption and placement.choice == 0:
            painter.pill(placement.rect, Align.AlignCenter, caption, colour_of(each.face))
        else:
            painter.qt.fillRect(placement.rect, theme.translucent(theme.BACKDROP, 0.8))
            painter.text(placement.rect, str(each.face.id), theme.TEXT, _TAG_TEXT_SIZE, bold=True)


def _caption(located: _ScreenFace, name_primary: bool) -> str:
    face = located.face
    role = " · pinned" if located.pinned else " · primary" if face.primary and name_primary else ""
    return f"Face {face.id} · {face.confidence:.0%}{role}"
