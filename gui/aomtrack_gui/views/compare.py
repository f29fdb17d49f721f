"""Two fitters side by side, on the same frames."""

from PyQt6.QtCore import QRectF

from aomtrack_gui import theme
from aomtrack_gui.session.metrics import milliseconds, rate_allowed
from aomtrack_gui.views.context import PaintContext
from aomtrack_gui.views.viewport import Viewport

_TITLE_HEIGHT = 36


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
    title = QRectF(half.left(), half.top(), half.width(), _TITLE_HEIGHT * context.painter.scale)
    context.painter.text(title, fitter, theme.TEXT, 20, bold=True)
    pane, strip = context.split_off_figures(half.adjusted(0, title.height(), 0, 0))
    context.draw_figures(
        strip, [(milliseconds(fit_time), "to fit a frame"), (rate_allowed(fit_time), "it would allow")]
    )
    return pane
