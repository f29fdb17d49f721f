"""A close-up of one face, with points to drag."""

from PyQt6.QtCore import QRectF

from aomtrack_gui import theme
from aomtrack_gui.session.review.point_editor import Draft
from aomtrack_gui.views.context import PaintContext
from aomtrack_gui.views.marks import Marks
from aomtrack_gui.views.painter import Align, qpoints
from aomtrack_gui.views.viewport import Viewport, close_up

_RADII_IN_VIEW = 4.5
_HINT = "Drag a point, or anywhere else to move them all. Enter refits onwards from here, and Esc cancels."


def paint(context: PaintContext, area: QRectF, draft: Draft) -> Viewport:
    painter = context.painter
    region = close_up(draft.original, context.extent, area, _RADII_IN_VIEW)
    viewport = Viewport.fitting(region, area, context.mirrored)
    context.draw_picture(viewport)
    points = viewport.to_widget(draft.points)
    Marks(painter, points).contours(theme.ACCENT)
    painter.dots(qpoints(points), theme.BACKDROP, 4.5)
    painter.dots(qpoints(points), theme.YELLOW, 3)
    painter.pill(painter.inset(area), Align.AlignBottom, _HINT)
    return viewport
