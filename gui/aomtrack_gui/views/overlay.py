"""A frame's faces, drawn over the picture. Small faces and crowds get lighter marks and shorter labels."""

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QColor, QImage, QPainter

from aomtrack.limits import MAX_FACES
from aomtrack.outputs.drawing import face_colour, gaze_lines
from aomtrack.outputs.label_layout import Box, place_labels, with_forehead
from aomtrack.results.index import DOUBTFUL
from aomtrack_gui import theme
from aomtrack_gui.session.session import Session
from aomtrack_gui.views.canvas import Canvas
from aomtrack_gui.views.head_wire import draw_head_wire
from aomtrack_gui.views.marks import Marks
from aomtrack_gui.views.painter import Painter, font_of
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


class _ScreenFace(NamedTuple):
    face: "Face"
    marks: Marks
    box: QRectF
    small: bool
    detailed: bool
    dotted: bool
    pinned: bool


def colour_of(face: "Face") -> QColor:
    return QColor(*face_colour(face.id))


def draw_faces(
    painter: Canvas, viewport: Viewport, result: "Result", session: Session, *, bare: bool = False
) -> None:
    """`bare` is for a key colour. It has no labels or brackets, and is white, which no chroma key removes."""
    pinned = not bare and session.feed.pinned.value is not None
    crowd = len(result.faces) > MAX_DETAILED_FACES
    # By id, so that labels keep their places when faces change in size or order.
    faces = sorted(result.faces, key=lambda face: (not face.primary, face.id))
    located = [_locate(painter, viewport, face, crowd, pinned and face.primary) for face in faces]
    in_view = [each for each in located if viewport.target.intersects(each.box)]
    labelled = in_view
    if session.presenting.value and not 1 < len(faces) <= MAX_DETAILED_FACES:
        # An audience needs labels only to tell a few people apart, or to be warned.
        labelled = [
            each for each in in_view if each.face.primary and (crowd or each.face.confidence < DOUBTFUL)
        ]
    with painter.clipped(viewport.target):
        for each in reversed(in_view):  # The primary face goes on top.
            colour = QColor(theme.TEXT) if bare else colour_of(each.face).lighter(115)
            _draw_marks(painter, viewport, each, colour, session)
        if session.settings.labels.value and labelled and not bare:
            _draw_labels(
                painter, viewport.target, labelled, session.review.label, name_primary=len(faces) > 1
            )


def _locate(painter: Canvas, viewport: Viewport, face: "Face", crowd: bool, pinned: bool) -> _ScreenFace:
    marks = Marks(painter, viewport.to_widget(face.points), face.visibility)
    margin = _PIN_MARGIN * painter.scale if pinned else 0
    box = marks.box.adjusted(-margin, -margin, margin, margin)
    size = marks.radius / painter.scale**0.5
    detailed = size >= SMALL_RADIUS and (face.primary or not crowd)
    return _ScreenFace(
        face, marks, box, size < SMALL_RADIUS, detailed, detailed and size >= DOTTED_RADIUS, pinned
    )


def _draw_marks(
    painter: Canvas, viewport: Viewport, located: _ScreenFace, colour: QColor, session: Session
) -> None:
    settings, model, face, marks = session.settings, session.setup.model.value, located.face, located.marks
    contours = settings.contours.value
    if settings.mesh.value and model and not (contours and located.small):
        marks.mesh(model.shape.triangles, colour)
    if settings.head_mesh.value and located.detailed and session.avatar.renderer.value:
        draw_head_wire(painter, viewport, face, theme.TEXT if contours else colour)
    if contours:
        marks.contours(colour, 2.0 if located.detailed else 1.5, rim=located.detailed)
    if settings.points.value and (located.dotted or not contours):
        marks.dots(theme.TEXT if contours else colour)
    if settings.gaze.value and located.detailed:
        marks.gaze(viewport.to_widget(gaze_lines(face)))
    if settings.axes.value:
        marks.axes(viewport.to_widget(face.pose_axes()))
    if located.pinned:
        marks.brackets(located.box)


def _draw_labels(
    painter: Canvas,
    within: QRectF,
    faces: list[_ScreenFace],
    name_of: Callable[[int], str],
    name_primary: bool,
) -> None:
    """A full label where the face is detailed or primary and there is room, and otherwise its id alone."""
    scale, ratio = painter.scale, painter.ratio
    forms: list[list[QImage]] = []
    for each in faces:
        face, doubtful = each.face, each.face.confidence < DOUBTFUL
        forms.append([_tag(face.id, doubtful, scale, ratio)])
        if each.detailed or face.primary:
            caption = _caption(each, name_of(face.id), name_primary)
            forms[-1].insert(0, _label(caption, round(face.confidence, 2), face.id, doubtful, scale, ratio))
    boxes = [with_forehead(_box(each.box), each.marks.points) for each in faces]
    sizes = [[(image.width() / ratio, image.height() / ratio) for image in images] for images in forms]
    for images, place in zip(
        forms, place_labels(boxes, sizes, _box(within), _LABEL_GAP * scale), strict=True
    ):
        if place:
            left, top, _, _ = place.box
            painter.qt.drawImage(round(left), round(top), images[place.choice])


def _box(area: QRectF) -> Box:
    return area.left(), area.top(), area.right(), area.bottom()


@lru_cache(maxsize=MAX_FACES)
def _tag(face_id: int, doubtful: bool, scale: float, ratio: float) -> QImage:
    font = font_of(_TAG_TEXT_SIZE * scale, bold=True)[1]
    image, area = _clear_image(font.horizontalAdvance(f" {face_id} "), font.height(), ratio)
    with QPainter(image) as qt:
        qt.fillRect(area, theme.translucent(theme.BACKDROP, 0.6))
        Painter(qt, scale).text(
            area, str(face_id), theme.BAD if doubtful else theme.TEXT, _TAG_TEXT_SIZE, bold=True
        )
    return image


@lru_cache(maxsize=MAX_FACES)
def _label(
    caption: str, confidence: float, face_id: int, doubtful: bool, scale: float, ratio: float
) -> QImage:
    """The bar under the words is the confidence, and is empty at one half, where tracking stops."""
    font = font_of(_LABEL_TEXT_SIZE * scale)[1]
    image, area = _clear_image(font.horizontalAdvance(caption) + 18 * scale, 1.8 * font.height(), ratio)
    with QPainter(image) as qt:
        painter = Painter(qt, scale)
        painter.box(area, theme.translucent(theme.BACKDROP, 0.78), 5)
        words = area.adjusted(0, 0, 0, -4 * scale)
        painter.text(words, caption, theme.WARNING if doubtful else theme.TEXT, _LABEL_TEXT_SIZE)
        bar = QRectF(9 * scale, area.bottom() - 5.5 * scale, area.width() - 18 * scale, 2 * scale)
        painter.gauge(
            bar, 0, 2 * confidence - 1, theme.WARNING if doubtful else QColor(*face_colour(face_id))
        )
    return image


def _clear_image(width: float, height: float, ratio: float) -> tuple[QImage, QRectF]:
    image = QImage(round(width * ratio), round(height * ratio), QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(ratio)
    image.fill(0)
    return image, QRectF(0, 0, width, height)


def _caption(located: _ScreenFace, name: str, name_primary: bool) -> str:
    face = located.face
    role = " · primary" if located.pinned or (face.primary and name_primary) else ""
    return (
        f"{name[:_LONGEST_NAME]} · {face.confidence:.0%}{' · doubtful' * (face.confidence < DOUBTFUL)}{role}"
    )
