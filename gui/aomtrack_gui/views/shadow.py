"""The first paper's argument: a covered face, fitted on its brightness and on its orientations."""

from typing import TYPE_CHECKING, NamedTuple

from PyQt6.QtCore import QRectF

from aomtrack.fitting import fitter_for
from aomtrack.landmarks import Points, as_complex, as_points, nme
from aomtrack_gui import theme
from aomtrack_gui.controls.widgets import Bar, plain_label, spacer
from aomtrack_gui.session.covers import CloseUp, cast_shadow, lay_patch, phase_at
from aomtrack_gui.session.display_frame import DisplayFrame, ViewWork
from aomtrack_gui.session.jobs import ignore
from aomtrack_gui.views.context import PaintContext
from aomtrack_gui.views.marks import Marks
from aomtrack_gui.views.painter import bounds
from aomtrack_gui.views.view import Entries, View
from aomtrack_gui.views.viewport import Viewport, close_up

if TYPE_CHECKING:
    from aomtrack.face import Face
    from aomtrack.model.model import Model
    from aomtrack_gui.controls.commands import Commands


_SIDES = {
    "aam": ("Brightness", "Active Appearance Model", theme.WARNING),
    "project-out": ("Orientations", "Active Orientation Model", theme.ACCENT),
}
"""The paper's AAM-PO and AOM-PO, which differ only in their features."""
_CLOSE_UP_RADII = 4.0


class ShadowTrial(NamedTuple):
    covered: CloseUp
    """Its points are the tracker's fit of the clean picture, from which both fitters start."""
    fits: list[Points]

    @classmethod
    def of(cls, covered: CloseUp, model: "Model") -> "ShadowTrial":
        fits = (fitter_for(name, model).fit(covered.bgra, as_complex(covered.points)) for name in _SIDES)
        return cls(covered, [as_points(fit.shape) for fit in fits])

    @property
    def errors(self) -> list[float]:
        """In % of the eye span."""
        return [float(nme(fit, self.covered.points)) for fit in self.fits]


class ShadowView(View):
    name, key = "Why orientations", "7"
    title = "Why orientations?"
    lines = (
        "We cast a shadow. It changes the face's brightness, but few of its edges' directions.",
        "We lay a patch on it. The patch's edges point every way, so they tend to cancel out.",
    )

    def prepare(self) -> None:
        """A fitter works out its Hessians when it is first asked for."""
        if model := self.session.setup.model.value:
            self.session.jobs.run(
                "fitters", lambda: [fitter_for(name, model) for name in _SIDES], ignore, ignore
            )

    def work(self, model: "Model") -> ViewWork:
        cover = (cast_shadow, lay_patch)[self.cue]

        def trial(shown: DisplayFrame, face: "Face") -> ShadowTrial:
            close = CloseUp.of(shown, face.points)
            cover(close.bgra, phase_at(shown.result.frame.timestamp))
            return ShadowTrial.of(close, model)

        return ViewWork(trial)

    def add_controls(self, commands: "Commands", bar: Bar) -> Entries:
        swap = commands.add("Shadow or patch", "X", lambda: self.show(1 - self.cue if self.on_show else 0))
        bar.addAction(swap)
        bar.addWidget(spacer())
        bar.addWidget(plain_label("Both start from the fit of the uncovered face", muted=True))
        return [swap]

    def paint(self, context: PaintContext, area: QRectF) -> Viewport | None:
        painter, trial, face = context.painter, context.display_frame.extra, context.display_frame.face
        if not isinstance(trial, ShadowTrial) or face is None or context.picture_hidden:
            return context.draw_absence(area)
        halves, (bgra, start) = painter.columns(painter.inset(area, 0.6), 1, 1), trial.covered
        for half, fitter, fit, error in zip(halves, _SIDES, trial.fits, trial.errors, strict=True):
            feature, method, colour = _SIDES[fitter]
            pane, strip = context.split_off_figures(
                context.draw_title(half, feature, f"{method} ({fitter})", colour)
            )
            viewport = Viewport.fitting(
                close_up(start, bounds(bgra), pane, _CLOSE_UP_RADII), pane, context.mirrored
            )
            painter.picture(bgra, viewport)
            with painter.clipped(viewport.target):
                Marks(painter, viewport.to_widget(fit), face.visibility).contours(colour, 2.5)
            context.draw_figures(strip, [(f"{error:.0f}%", "of the eye span from the uncovered fit")])
        return None
