"""Inside the model: what the fitter sees, what the model makes of it, and where the two disagree."""

from typing import TYPE_CHECKING

from PyQt6.QtCore import QRectF

from aomtrack_gui import theme
from aomtrack_gui.controls.widgets import Bar, plain_label, spacer
from aomtrack_gui.session.covers import CloseUp, lay_hand, phase_at
from aomtrack_gui.session.display_frame import DisplayFrame, ViewWork
from aomtrack_gui.session.images import InsideImages, hue_wheel, inside_images
from aomtrack_gui.views.context import PaintContext
from aomtrack_gui.views.painter import Align, bounds
from aomtrack_gui.views.view import Entries, View
from aomtrack_gui.views.viewport import Viewport

if TYPE_CHECKING:
    from aomtrack.face import Face
    from aomtrack.model.model import Model
    from aomtrack_gui.controls.commands import Commands


_CAPTIONS = (
    "1  The face, on the mean shape",
    "2  Each edge's direction, as a hue",
    "3  What the model makes of it",
    "4  Outliers, if any, in orange",
)
_TILES_AT_CUE = (2, 3, 4, 4)
_HAND_CUE = 3
_WHEEL_SIDE = 34


class InsideView(View):
    name, key = "What the model sees", "2"
    title = "What the model sees"
    lines = (
        "It flattens the face onto the mean shape, and keeps only the direction of each edge.",
        "It redraws those directions from what it has learned of faces.",
        "Where a whole region disagrees with the redrawing, that region is an outlier.",
        "We draw a hand into what it sees. It still redraws a face, so the hand is an outlier.",
    )
    opening_cue = 2

    def work(self, model: "Model") -> ViewWork:
        def images(shown: DisplayFrame, face: "Face") -> InsideImages:
            if self.cue != _HAND_CUE:
                return inside_images(shown.result.frame.pixels, face.points, model)
            close = CloseUp.of(shown, face.points)
            lay_hand(close.bgra, phase_at(shown.result.frame.timestamp))
            return inside_images(*close, model)

        return ViewWork(images)

    def add_controls(self, commands: "Commands", bar: Bar) -> Entries:
        bar.addActions(commands.main_overlays)
        bar.addWidget(spacer())
        bar.addWidget(plain_label("Try a hand over part of your face", muted=True))
        return ()

    def paint(self, context: PaintContext, area: QRectF) -> Viewport:
        painter, images = context.painter, context.display_frame.extra
        if not isinstance(images, InsideImages) or context.picture_hidden:
            return context.draw_absence(area)
        left, right = painter.columns(painter.inset(area, 0.6), 2, 3)
        cells = [cell for row in painter.rows(right, 1, 1) for cell in painter.columns(row, 1, 1)]
        for number, (cell, image, caption) in enumerate(zip(cells, images, _CAPTIONS, strict=True)):
            if number < _TILES_AT_CUE[self.cue]:
                painter.tile(cell, image, caption, context.mirrored)
            else:
                painter.box(cell, theme.PANEL)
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
