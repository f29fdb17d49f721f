"""A frozen frame, close up, with the fit after one of its stages or iterations."""

from PyQt6.QtCore import QRectF

from aomtrack.landmarks import as_points, nme
from aomtrack_gui import theme
from aomtrack_gui.session.stepper import FitTrajectory
from aomtrack_gui.views.context import PaintContext
from aomtrack_gui.views.convergence_chart import draw_convergence
from aomtrack_gui.views.marks import Visibility, draw_contours, draw_mesh, draw_points
from aomtrack_gui.views.overlay import colour_of
from aomtrack_gui.views.painter import Align
from aomtrack_gui.views.viewport import Viewport, close_up

_CLOSE_UP_RADII = 4.4


def paint(context: PaintContext, area: QRectF) -> Viewport:
    painter, stepper, face = context.painter, context.session.stepper, context.display_frame.face
    if face is None:
        return context.draw_absence(area)
    left, right = painter.columns(painter.inset(area, 0.6), 9, 4)
    pane, strip = context.split_off_figures(left)
    region = close_up(face.points, context.extent, pane, _CLOSE_UP_RADII)
    viewport = Viewport.fitting(region, pane, context.mirrored)
    context.draw_picture(viewport)
    _draw_shapes(context, viewport, colour_of(face).name(), face.visibility)
    title = "The tracker's fit" if stepper.is_trackers_fit else "A new fit"
    painter.pill(painter.inset(pane), Align.AlignLeft | Align.AlignBottom, title, colour_of(face))
    painter.pill(painter.inset(pane), Align.AlignRight | Align.AlignBottom, "Its start", theme.YELLOW)

    trajectory, step = stepper.trajectory if stepper.dragged is None else None, round(stepper.position)
    if not (context.presenting or context.picture_hidden):
        tiles, right = painter.rows(right, 1, 3)
        inside, (first, second) = trajectory and trajectory.insides[step], painter.columns(tiles, 1, 1)
        painter.tile(first, inside.face if inside else None, "On the mean shape", context.mirrored)
        painter.tile(second, inside.agreement if inside else None, "Outliers", context.mirrored)
    if trajectory:
        draw_convergence(painter, right, trajectory.curve, step)
    else:
        painter.box(right, theme.PANEL)
    shape, tracked = stepper.shape, as_points(face.convergence.shapes[-1])
    context.draw_figures(
        strip,
        [
            _progress(trajectory, step),
            ("–" if shape is None else f"{nme(shape, tracked):.1f}%", "from the tracker's result"),
        ],
    )
    return viewport


def _progress(trajectory: FitTrajectory | None, step: int) -> tuple[str, str]:
    """A figure and its caption. Stages and iterations are counted separately."""
    if trajectory is None or step == 0:
        return "Start" if trajectory else "–", "of the fit"
    is_stage = trajectory.is_stage[step - 1]
    same_kind = trajectory.is_stage == is_stage
    return f"{same_kind[:step].sum()} of {same_kind.sum()}", "learned stage" if is_stage else "iteration"


def _draw_shapes(context: PaintContext, viewport: Viewport, colour: str, visibility: Visibility) -> None:
    painter, stepper, model = context.painter, context.session.stepper, context.session.setup.model.value
    if (shape := stepper.shape) is None:
        return
    painter.qt.save()
    painter.qt.setClipRect(viewport.target)
    if stepper.trajectory and stepper.dragged is None:
        start = viewport.to_widget(stepper.trajectory.shapes[0])
        draw_contours(painter, start, theme.translucent(theme.YELLOW, 0.75), visibility=visibility)
    points = viewport.to_widget(shape)
    if context.session.settings.mesh.value and model:
        draw_mesh(painter, points, model.shape.triangles, colour, visibility)
    draw_contours(painter, points, colour, 2.5, visibility)
    draw_points(painter, points, theme.TEXT, visibility)
    painter.qt.restore()
