"""Two fitters side by side, on the same frames."""

from PyQt6.QtCore import QRectF

from aomtrack_gui.session.metrics import milliseconds, rate_allowed
from aomtrack_gui.views.context import PaintContext
from aomtrack_gui.views.headings import FITTER_LINES
from aomtrack_gui.views.viewport import Viewport


def paint(context: PaintContext, area: QRectF) -> Viewport:
    painter, setup = context.painter, context.session.setup
    reading = context.session.feed.reading
    left, right = painter.columns(painter.inset(area, 0.6), 1, 1)
    if len(context.display_frame.comparisons) == 1:
        fit_time = reading.comparisons[0].fit_time if reading.comparisons else None
        context.draw_pane(
            _frame(context, right, setup.compared_fitter.value, fit_time),
            context.display_frame.comparisons[0],
        )
    return context.draw_pane(_frame(context, left, setup.fitter.value, reading.fit_time))


def _frame(context: PaintContext, half: QRectF, fitter: str, fit_time: float | None) -> QRectF:
    """Paint a half's title and figures, and say where its picture goes."""
    pane, strip = context.split_off_figures(context.draw_title(half, fitter, FITTER_LINES[fitter]))
    context.draw_figures(
        strip, [(milliseconds(fit_time), "to fit a frame"), (rate_allowed(fit_time), "it would allow")]
    )
    return pane
