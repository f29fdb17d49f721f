"""Inside the model: what the fitter sees, what the model makes of it, and where the two agree."""

from PyQt6.QtCore import QRectF

from aomtrack_gui import theme
from aomtrack_gui.session.images import hue_wheel
from aomtrack_gui.views.context import PaintContext
from aomtrack_gui.views.painter import Align, bounds
from aomtrack_gui.views.viewport import Viewport

_CAPTIONS = (
    "1  The face, on the mean shape",
    "2  Each edge's direction, as a hue",
    "3  What the model makes of it",
    "4  Orange: outliers, which cancel",
)
_WHEEL_SIDE = 34


def paint(context: PaintContext, area: QRectF) -> Viewport:
    painter, images = context.painter, context.display_frame.inside
    if images is None or context.picture_hidden:
        return context.draw_absence(area)
    left, right = painter.columns(painter.inset(area, 0.6), 2, 3)
    cells = [cell for row in painter.rows(right, 1, 1) for cell in painter.columns(row, 1, 1)]
    for cell, image, caption in zip(cells, images, _CAPTIONS, strict=True):
        painter.tile(cell, image, caption, context.mirrored)
    _draw_legend(context, cells[1])
    return context.draw_pane(left)


def _draw_legend(context: PaintContext, cell: QRectF) -> None:
    """The edge of a dark disc, as the model sees it: each direction in its hue."""
    painter, wheel, side = context.painter, hue_wheel(), _WHEEL_SIDE * context.painter.scale
    room = painter.inset(cell, 0.6)
    place = QRectF(room.right() - side, room.bottom() - side - 34 * painter.scale, side, side)
    painter.picture(wheel, Viewport(bounds(wheel), place, context.mirrored))
    under = QRectF(place.left() - side / 4, place.bottom(), 1.4 * side, 12 * painter.scale)
    painter.line(under, "direction", theme.MUTED, 10, Align.AlignCenter)
