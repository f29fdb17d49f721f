"""The shape model: the mean face, moved along its leading modes."""

from PyQt6.QtCore import QRectF

from aomtrack_gui import theme
from aomtrack_gui.session.modes import MODE_COUNT, REACH
from aomtrack_gui.views.ink import Align
from aomtrack_gui.views.overlay import draw_contours, draw_mesh, draw_points
from aomtrack_gui.views.scene import Scene
from aomtrack_gui.views.viewport import Viewport

_MODEL_FRAME = QRectF(-1.5, -1.3, 4, 4)
"""In face radii, with the half pixel that a viewport adds."""


def paint(scene: Scene, area: QRectF) -> Viewport:
    ink, modes, model = scene.ink, scene.session.modes, scene.session.fitting.model.value
    left, card = ink.columns(ink.inset(area, 0.6), 2, 3)
    if scene.on_stage:
        card, strip = scene.split_off_figures(card)
        _draw_weights(scene, strip)
    ink.box(card, theme.PANEL)
    if model:
        viewport = Viewport.fitting(_MODEL_FRAME, ink.inset(card), scene.mirrored)
        points = viewport.to_canvas(modes.shape(model.shape))
        ink.painter.save()
        ink.painter.setClipRect(card)
        draw_contours(ink, viewport.to_canvas(model.shape.mean), theme.DISABLED, 1.5)
        draw_mesh(ink, points, model.shape.triangles, theme.translucent(theme.ACCENT, 0.5))
        draw_contours(ink, points, theme.ACCENT, 2.5)
        draw_points(ink, points, theme.TEXT)
        ink.painter.restore()
    caption = f"The mean shape (grey), moved along its first {MODE_COUNT} modes"
    ink.text(ink.inset(card), caption, align=Align.AlignHCenter | Align.AlignBottom)
    return scene.pane(left)


def _draw_weights(scene: Scene, strip: QRectF) -> None:
    """The stage has no sliders."""
    ink = scene.ink
    ink.box(strip, theme.PANEL)
    cells = ink.columns(ink.inset(strip), *[1] * MODE_COUNT)
    for cell, weight in zip(cells, scene.session.modes.weights.value, strict=True):
        gauge, label = ink.rows(cell, 1, 2)
        ink.bar(gauge, 0.5, 0.5 + weight / (2 * REACH), theme.ACCENT)
        ink.text(label, f"{weight:+z.1f} σ")
