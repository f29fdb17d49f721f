"""Inside the model: what the fitter sees, what the model makes of it, and where the two agree."""

from PyQt6.QtCore import QRectF

from aomtrack_gui.views.context import PaintContext
from aomtrack_gui.views.viewport import Viewport

_CAPTIONS = (
    "Shape-free face",
    "Orientation, as hue",
    "Model's reconstruction",
    "Agreement: orange is an outlier",
)


def paint(context: PaintContext, area: QRectF) -> Viewport:
    painter = context.painter
    left, right = painter.columns(painter.inset(area, 0.6), 2, 3)
    cells = [cell for row in painter.rows(right, 1, 1) for cell in painter.columns(row, 1, 1)]
    images = context.display_frame.inside or (None,) * len(cells)
    for cell, image, caption in zip(cells, images, _CAPTIONS, strict=True):
        painter.tile(cell, image, caption, context.mirrored)
    return context.draw_pane(left)
