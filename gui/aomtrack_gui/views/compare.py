"""Two fitters side by side, on the same frames."""

from PyQt6.QtCore import QRectF

from aomtrack_gui import theme
from aomtrack_gui.session.meters import milliseconds, rate_allowed
from aomtrack_gui.views.scene import Scene
from aomtrack_gui.views.viewport import Viewport

_TITLE_HEIGHT = 36


def paint(scene: Scene, area: QRectF) -> Viewport:
    ink, fitting = scene.ink, scene.session.fitting
    reading = scene.session.feed.reading
    left, right = ink.columns(ink.inset(area, 0.6), 1, 1)
    if len(scene.shot.rivals) == 1:
        fit_time = reading.rivals[0].fit_time if reading.rivals else None
        scene.pane(_frame(scene, right, fitting.rival.value, fit_time), scene.shot.rivals[0])
    return scene.pane(_frame(scene, left, fitting.fitter.value, reading.fit_time))


def _frame(scene: Scene, half: QRectF, fitter: str, fit_time: float | None) -> QRectF:
    """Paint a half's title and figures, and say where its picture goes."""
    title = QRectF(half.left(), half.top(), half.width(), _TITLE_HEIGHT * scene.ink.scale)
    scene.ink.text(title, fitter, theme.TEXT, 20, bold=True)
    pane, strip = scene.split_off_figures(half.adjusted(0, title.height(), 0, 0))
    scene.figures(
        strip, [(milliseconds(fit_time), "to fit a frame"), (rate_allowed(fit_time), "it would allow")]
    )
    return pane
