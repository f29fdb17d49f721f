"""A frozen frame, close up, with the fit at one of its iterations."""

from PyQt6.QtCore import QRectF

from aomtrack.landmarks import nme
from aomtrack_gui import theme
from aomtrack_gui.views.ink import Align
from aomtrack_gui.views.overlay import colour_of, draw_contours, draw_mesh, draw_points
from aomtrack_gui.views.scene import Scene
from aomtrack_gui.views.viewport import Viewport, close_up

_CLOSE_UP_RADII = 5.0


def paint(scene: Scene, area: QRectF) -> Viewport:
    ink, probe, face = scene.ink, scene.session.probe, scene.shot.face
    if face is None:
        return scene.whole(area)
    left, right = ink.columns(ink.inset(area, 0.6), 5, 2)
    pane, strip = scene.split_off_figures(left)
    region = close_up(face.points, scene.extent, pane, _CLOSE_UP_RADII)
    viewport = Viewport.fitting(region, pane, scene.mirrored)
    ink.picture(scene.shot.bgra, viewport, scene.extent)
    _draw_shapes(scene, viewport, colour_of(face).name())
    ink.pill(ink.inset(pane), Align.AlignLeft | Align.AlignTop, "Frozen", theme.ACCENT)

    descent, iteration = probe.descent if probe.loose is None else None, round(probe.position)
    inside = descent.insides[iteration] if descent else None
    upper, lower = ink.rows(right, 1, 1)
    ink.tile(upper, inside and inside.face, "Shape-free face", scene.mirrored)
    ink.tile(lower, inside and inside.agreement, "Agreement", scene.mirrored)
    shape = probe.shape
    scene.figures(
        strip,
        [
            (f"{iteration} of {descent.iterations}" if descent else "–", "iteration"),
            (f"{descent.steps[iteration - 1]:.2f}%" if descent and iteration else "–", "step, of eye span"),
            ("–" if shape is None else f"{nme(shape, face.points):.1f}%", "from the tracked fit"),
        ],
    )
    return viewport


def _draw_shapes(scene: Scene, viewport: Viewport, colour: str) -> None:
    ink, probe, model = scene.ink, scene.session.probe, scene.session.fitting.model.value
    if (shape := probe.shape) is None:
        return
    ink.painter.save()
    ink.painter.setClipRect(viewport.target)
    if probe.descent and probe.loose is None:
        draw_contours(ink, viewport.to_canvas(probe.descent.shapes[0]), theme.translucent(theme.TEXT, 0.5), 1)
    points = viewport.to_canvas(shape)
    if scene.session.settings.mesh.value and model:
        draw_mesh(ink, points, model.shape.triangles, colour)
    draw_contours(ink, points, colour)
    draw_points(ink, points, theme.TEXT)
    ink.painter.restore()
