"""The picture and its faces; in stage mode, with the headline figures."""

from PyQt6.QtCore import QRectF

from aomtrack_gui.session.metrics import milliseconds, per_second, rate_allowed
from aomtrack_gui.views.context import PaintContext
from aomtrack_gui.views.viewport import Viewport


def paint(context: PaintContext, area: QRectF) -> Viewport:
    if not context.presenting:
        return context.draw_frame(area)
    above, strip = context.split_off_figures(area)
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
    return context.draw_frame(above)
