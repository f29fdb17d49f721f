"""Two fitters side by side, on the same frames."""

from dataclasses import replace
from typing import TYPE_CHECKING

from PyQt6.QtCore import QRectF

from aomtrack.config import FITTER_NAMES
from aomtrack.landmarks import nme
from aomtrack_gui.controls.widgets import Bar, choice_menu, menu_button, spacer
from aomtrack_gui.session.display_frame import ViewWork
from aomtrack_gui.session.metrics import milliseconds, rate_allowed
from aomtrack_gui.session.session import Session
from aomtrack_gui.session.value import connect_all
from aomtrack_gui.views.context import PaintContext
from aomtrack_gui.views.headings import FITTER_LINES
from aomtrack_gui.views.view import Entries, View
from aomtrack_gui.views.viewport import Viewport

if TYPE_CHECKING:
    from aomtrack.model.model import Model
    from aomtrack_gui.controls.commands import Commands


class CompareView(View):
    name, key, in_talk = "Two fitters", "5", False
    title = "Two fitters"
    lines = ("The same frames, fitted in two ways.",)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        connect_all(self.refresh, session.setup.compared_fitter, session.setup.options)

    def work(self, model: "Model") -> ViewWork:
        setup = self.session.setup
        return ViewWork(comparisons=(replace(setup.config, fitter=setup.compared_fitter.value),))

    def add_controls(self, commands: "Commands", bar: Bar) -> Entries:
        setup = self.session.setup
        menu = choice_menu("Compare with", bar, setup.compared_fitter, {name: name for name in FITTER_NAMES})
        button = menu_button(menu, "Choose the fitter on the right")
        setup.compared_fitter.bind(lambda name: button.setText(f"Compare with: {name}"))
        bar.addActions(commands.main_overlays)
        bar.addWidget(spacer())
        bar.addWidget(button)
        return [commands.add("Next fitter to compare with", "Shift+T", setup.next_compared_fitter)]

    def paint(self, context: PaintContext, area: QRectF) -> Viewport:
        painter, setup, reading = context.painter, self.session.setup, self.session.feed.reading
        left, right = painter.columns(painter.inset(area, 0.6), 1, 1)
        shown = context.display_frame
        if len(shown.comparisons) == 1:
            fit_time = reading.comparisons[0].fit_time if reading.comparisons else None
            other = shown.comparisons[0].primary
            apart = f"{nme(other.points, shown.face.points):.1f}%" if other and shown.face else "–"
            pane = _frame(
                context, right, setup.compared_fitter.value, fit_time, (apart, "of the eye span apart")
            )
            context.draw_pane(pane, shown.comparisons[0])
        allowed = rate_allowed(reading.fit_time), "it would allow"
        return context.draw_pane(_frame(context, left, setup.fitter.value, reading.fit_time, allowed))


def _frame(
    context: PaintContext, half: QRectF, fitter: str, fit_time: float | None, figure: tuple[str, str]
) -> QRectF:
    """Paint a half's title and figures, and say where its picture goes."""
    pane, strip = context.split_off_figures(context.draw_title(half, fitter, FITTER_LINES[fitter]))
    context.draw_figures(strip, [(milliseconds(fit_time), "to fit a frame"), figure])
    return pane
