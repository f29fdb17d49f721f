"""What every view is given, and the pieces that several of them paint."""

from collections.abc import Sequence
from dataclasses import dataclass

from PyQt6.QtCore import QRectF

from aomtrack.outputs.base import Result
from aomtrack_gui import theme
from aomtrack_gui.session.session import Session
from aomtrack_gui.session.shot import Shot
from aomtrack_gui.views.ink import Align, Ink, bounds
from aomtrack_gui.views.overlay import draw_faces
from aomtrack_gui.views.viewport import Viewport, filling

_STATE_COLOURS = {"searching": theme.WARNING, "tracking": theme.GOOD, "lost": theme.BAD}
_FIGURES_HEIGHT = 62


@dataclass(frozen=True)
class Scene:
    ink: Ink
    session: Session
    shot: Shot
    on_stage: bool

    @property
    def mirrored(self) -> bool:
        return self.session.mirrored.value

    @property
    def extent(self) -> QRectF:
        """The frame, in the landmarks' pixels."""
        return bounds(self.shot.result.frame.pixels)

    def whole(self, area: QRectF) -> Viewport:
        """Paint the whole frame, with its faces and the tracker's state."""
        viewport = Viewport.fitting(self.extent, area, self.mirrored)
        return self._paint(viewport, viewport.target, self.shot.result)

    def pane(self, area: QRectF, result: Result | None = None) -> Viewport:
        """Paint the part of the frame that fills a pane, with the faces of `result` or else the shot's."""
        points = self.shot.face.points if self.shot.face else None
        viewport = Viewport.fitting(filling(self.extent, area, points), area, self.mirrored)
        self.ink.box(area, theme.PANEL, 0)
        return self._paint(viewport, area, result or self.shot.result)

    def split_off_figures(self, area: QRectF) -> tuple[QRectF, QRectF]:
        """What is left of `area`, and a strip along its foot for `figures`."""
        height = _FIGURES_HEIGHT * self.ink.scale
        above = area.adjusted(0, 0, 0, -height - self.ink.margin * 0.6)
        return above, QRectF(area.left(), area.bottom() - height, area.width(), height)

    def figures(self, area: QRectF, figures: Sequence[tuple[str, str]]) -> None:
        """A card of (value, name) pairs side by side."""
        self.ink.box(area, theme.PANEL)
        for cell, (value, name) in zip(self.ink.columns(area, *[1] * len(figures)), figures, strict=True):
            split = cell.height() * 0.6
            room = cell.width() / self.ink.font(22, bold=True).horizontalAdvance(value + " ")
            above, below = cell.adjusted(0, 0, 0, split - cell.height()), cell.adjusted(0, split, 0, 0)
            self.ink.text(
                above, value, theme.TEXT, 22 * min(room, 1), Align.AlignHCenter | Align.AlignBottom, bold=True
            )
            self.ink.text(below, name, theme.MUTED, 12, Align.AlignHCenter | Align.AlignTop)

    def _paint(self, viewport: Viewport, frame: QRectF, result: Result) -> Viewport:
        self.ink.picture(self.shot.bgra, viewport, self.extent)
        if self.session.notice.value is None and self.session.fitting.model.value is not None:
            draw_faces(self.ink, viewport, result, self.session)
            corner = Align.AlignLeft | Align.AlignTop
            self.ink.pill(self.ink.inset(frame), corner, _state(result), _STATE_COLOURS[result.state])
        return viewport


def _state(result: Result) -> str:
    count = len(result.faces)
    return f"Tracking {count} faces" if count > 1 else result.state.capitalize()
