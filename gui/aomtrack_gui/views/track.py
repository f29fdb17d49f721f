"""The picture and its faces; in stage mode, with the headline figures and the convergence of the fit."""

from PyQt6.QtCore import QRectF

from aomtrack_gui.session.metrics import milliseconds, per_second, rate_allowed
from aomtrack_gui.views import point_editor
from aomtrack_gui.views.context import PaintContext
from aomtrack_gui.views.convergence_chart import draw_convergence
from aomtrack_gui.views.viewport import Viewport


def paint(context: PaintContext, area: QRectF) -> Viewport:
    if not context.presenting:
        if draft := context.session.point_editor.draft.value:
            return point_editor.paint(context, area, draft)
        return context.draw_frame(area)
    painter = context.painter
    left, card = painter.columns(painter.inset(area, 0.6), 9, 4)
    draw_convergence(painter, card, context.display_frame.curve)
    above, strip = context.split_off_figures(left)
    reading = context.session.feed.reading
    context.draw_figures(
        strip,
        [
            (context.session.setup.fitter.value, "fitter"),
            (milliseconds(reading.fit_time), "to fit a frame"),
            (rate_allowed(reading.fit_time), "the fit would allow"),
            (
                per_second(reading.display_rate),
                "the camera's limit" if context.session.feed.camera_note else "on screen",
            ),
        ],
    )
    # One face may lose the picture's sides, but a group needs them.
    return (context.draw_frame if len(context.display_frame.result.faces) > 1 else context.draw_pane)(above)
