"""The same covered face twice: fitted on its brightness, and on its orientations."""

from PyQt6.QtCore import QRectF

from aomtrack_gui import theme
from aomtrack_gui.session.shadow import FITTERS, SIDE
from aomtrack_gui.views.context import PaintContext
from aomtrack_gui.views.marks import draw_contours
from aomtrack_gui.views.painter import bounds
from aomtrack_gui.views.viewport import Viewport, close_up

_SIDES = (
    ("Brightness", "Active Appearance Model", theme.WARNING),
    ("Orientations", "Active Orientation Model", theme.ACCENT),
)
_CLOSE_UP_RADII = 4.0


def paint(context: PaintContext, area: QRectF) -> Viewport | None:
    painter, trial, face = context.painter, context.display_frame.trial, context.display_frame.face
    if trial is None or face is None or context.picture_hidden:
        return context.draw_absence(area)
    halves = painter.columns(painter.inset(area, 0.6), 1, 1)
    for half, fitter, side, fit, error in zip(halves, FITTERS, _SIDES, trial.fits, trial.errors, strict=True):
        feature, method, colour = side
        pane, strip = context.split_off_figures(
            context.draw_title(half, feature, f"{method} ({fitter})", colour)
        )
        region = close_up(trial.start, QRectF(0, 0, SIDE, SIDE), pane, _CLOSE_UP_RADII)
        viewport = Viewport.fitting(region, pane, context.mirrored)
        painter.picture(trial.bgra, viewport, bounds(trial.bgra))
        painter.qt.save()
        painter.qt.setClipRect(viewport.target)
        draw_contours(painter, viewport.to_widget(fit), colour, 2.5, face.visibility)
        painter.qt.restore()
        context.draw_figures(strip, [(f"{error:.0f}%", "of the eye span from the uncovered fit")])
    return None
