"""The shape model: the mean face, moved along its leading modes."""

from PyQt6.QtCore import QRectF

from aomtrack_gui import theme
from aomtrack_gui.session.shape_modes import MAX_WEIGHT, MODE_COUNT
from aomtrack_gui.views.context import PaintContext
from aomtrack_gui.views.marks import draw_contours, draw_mesh, draw_points
from aomtrack_gui.views.painter import Align
from aomtrack_gui.views.viewport import Viewport

_MODEL_FRAME = QRectF(-1.4, -1.2, 3.8, 3.8)
"""In face radii, with the half pixel that a viewport adds."""


def paint(context: PaintContext, area: QRectF) -> Viewport:
    painter, modes, model = context.painter, context.session.shape_modes, context.session.setup.model.value
    left, card = painter.columns(painter.inset(area, 0.6), 1, 2)
    painter.box(card, theme.PANEL)
    card, listing = painter.columns(card, 5, 2)
    _draw_weights(context, painter.inset(listing))
    if model:
        viewport = Viewport.fitting(_MODEL_FRAME, painter.inset(card), context.mirrored)
        points = viewport.to_widget(modes.shape(model.shape))
        painter.qt.save()
        painter.qt.setClipRect(card)
        draw_contours(painter, viewport.to_widget(model.shape.mean), theme.DISABLED, 1.5)
        draw_mesh(painter, points, model.shape.triangles, theme.translucent(theme.ACCENT, 0.5))
        draw_contours(painter, points, theme.ACCENT, 2.5)
        draw_points(painter, points, theme.TEXT)
        painter.qt.restore()
    playing = modes.playing.value
    caption = "The mean shape is grey" if playing is None else modes.names.value[playing]
    painter.line(painter.inset(card), caption, theme.MUTED, 14, Align.AlignHCenter | Align.AlignBottom)
    return context.draw_pane(left)


def _draw_weights(context: PaintContext, area: QRectF) -> None:
    painter, modes = context.painter, context.session.shape_modes
    for mode, row in enumerate(painter.rows(area, *[1] * MODE_COUNT)):
        weight, lit = modes.weights.value[mode], modes.playing.value in (None, mode)
        label = QRectF(row.left(), row.center().y() - 15 * painter.scale, row.width(), 20 * painter.scale)
        colour = theme.TEXT if lit else theme.DISABLED
        painter.line(label, modes.names.value[mode], colour, 14, Align.AlignLeft | Align.AlignVCenter)
        painter.line(label, f"{weight:+z.1f} σ", theme.MUTED, 11, Align.AlignRight | Align.AlignVCenter)
        gauge = QRectF(row.left(), label.bottom() + 2 * painter.scale, row.width(), 6 * painter.scale)
        painter.gauge(gauge, 0.5, 0.5 + weight / (2 * MAX_WEIGHT), theme.ACCENT)
