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
FIGURES_HEIGHT = 62


@dataclass(frozen=True)
class Scene:
    ink: Ink
    session: Session
    shot: Shot
    on_stage: bool

    @property
    def mirrored(self) -> bool:
        return self.session.mirrored.value

    def whole(self, area: QRectF) -> Viewport:
        return Viewport.fitting(bounds(self.shot.bgra), area, self.mirrored)

    def cropped(self, area: QRectF) -> Viewport:
        """Fills a tall pane with a wide picture, panning only as far as it must to keep the face in."""
        points = self.shot.face.points if self.shot.face else None
        return Viewport.fitting(filling(bounds(self.shot.bgra), area, points), area, self.mirrored)

    def picture(self, viewport: Viewport, result: Result | None = None) -> Viewport:
        """The frame, with the faces and the tracker's state from `result`: by default the shot's own."""
        result = result or self.shot.result
        self.ink.picture(self.shot.bgra, viewport)
        if self.session.notice.value is None and self.session.fitting.model.value is not None:
            draw_faces(self.ink, viewport, result, self.session)
            corner = Align.AlignLeft | Align.AlignTop
            self.ink.pill(
                self.ink.inset(viewport.target), corner, _state(result), _STATE_COLOURS[result.state]
            )
        return viewport

    def split_off_figures(self, area: QRectF, rows: int = 1) -> tuple[QRectF, QRectF]:
        """What is left of `area`, and a strip along its foot for `figures`."""
        height = FIGURES_HEIGHT * self.ink.scale * rows
        above = area.adjusted(0, 0, 0, -height - self.ink.margin * 0.6)
        return above, QRectF(area.left(), area.bottom() - height, area.width(), height)

    def figures(self, area: QRectF, figures: Sequence[tuple[str, str]], opacity: float = 1.0) -> None:
        """A card of (value, name) pairs side by side."""
        self.ink.box(area, theme.translucent(theme.PANEL, opacity))
        for cell, (value, name) in zip(self.ink.columns(area, *[1] * len(figures)), figures, strict=True):
            split = cell.height() * 0.6
            room = cell.width() / self.ink.font(22, bold=True).horizontalAdvance(value + " ")
            above, below = cell.adjusted(0, 0, 0, split - cell.height()), cell.adjusted(0, split, 0, 0)
            self.ink.text(
                above, value, theme.TEXT, 22 * min(room, 1), Align.AlignHCenter | Align.AlignBottom, bold=True
            )
            self.ink.text(below, name, theme.MUTED, 12, Align.AlignHCenter | Align.AlignTop)


def _state(result: Result) -> str:
    count = len(result.faces)
    return f"Tracking {count} faces" if count > 1 else result.state.capitalize()
