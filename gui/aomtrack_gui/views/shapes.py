"""The shape model: the mean face, moved along its leading modes."""

from PyQt6.QtCore import QRectF

from aomtrack_gui import theme
from aomtrack_gui.session.shape_modes import MAX_WEIGHT, MODE_COUNT
from aomtrack_gui.views.context import PaintContext
from aomtrack_gui.views.marks import draw_contours, draw_mesh, draw_points
from aomtrack_gui.views.painter import Align
from aomtrack_gui.views.viewport import Viewport

_MODEL_FRAME = QRectF(-1.5, -1.3, 4, 4)
"""In face radii, with the half pixel that a viewport adds."""


def paint(context: PaintContext, area: QRectF) -> Viewport:
    painter, modes, model = context.painter, context.session.shape_modes, context.session.setup.model.value
    left, card = painter.columns(painter.inset(area, 0.6), 2, 3)
    if context.presenting:
        card, strip = context.split_off_figures(card)
        _draw_weights(context, strip)
    painter.box(card, theme.PANEL)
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
    caption = f"The mean shape (grey), moved along its first {MODE_COUNT} modes"
    painter.text(painter.inset(card), caption, align=Align.AlignHCenter | Align.AlignBottom)
    return context.draw_pane(left)


def _draw_weights(context: PaintContext, strip: QRectF) -> None:
    """Gauges in place of the sliders, which stage mode lacks."""
    painter = context.painter
    painter.box(strip, theme.PANEL)
    cells = painter.columns(painter.inset(strip), *[1] * MODE_COUNT)
    for cell, weight in zip(cells, context.session.shape_modes.weights.value, strict=True):
        gauge, label = painter.rows(cell, 1, 2)
        painter.gauge(gauge, 0.5, 0.5 + weight / (2 * MAX_WEIGHT), theme.ACCENT)
        painter.text(label, f"{weight:+z.1f} σ")
