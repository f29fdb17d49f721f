"""What every view is given, and the pieces that several of them paint."""

from collections.abc import Sequence
from dataclasses import dataclass

from PyQt6.QtCore import QRectF

from aomtrack.outputs.base import Result
from aomtrack_gui import theme
from aomtrack_gui.session.display_frame import DisplayFrame
from aomtrack_gui.session.session import Session
from aomtrack_gui.views.overlay import draw_faces
from aomtrack_gui.views.painter import Align, Painter, bounds
from aomtrack_gui.views.viewport import Viewport, filling

_STATE_COLOURS = {"searching": theme.WARNING, "tracking": theme.GOOD, "lost": theme.BAD}
_FIGURES_HEIGHT = 62


@dataclass(frozen=True)
class PaintContext:
    painter: Painter
    session: Session
    display_frame: DisplayFrame
    presenting: bool

    @property
    def mirrored(self) -> bool:
        return self.session.mirrored.value

    @property
    def extent(self) -> QRectF:
        """The frame, in the landmarks' pixels."""
        return bounds(self.display_frame.result.frame.pixels)

    def draw_frame(self, area: QRectF) -> Viewport:
        """Paint the whole frame, with its faces and the tracker's state."""
        viewport = Viewport.fitting(self.extent, area, self.mirrored)
        return self._paint(viewport, viewport.target, self.display_frame.result)

    def draw_pane(self, area: QRectF, result: Result | None = None) -> Viewport:
        """Paint the part of the frame that fills `area`. `result` defaults to the main tracker's."""
        points = self.display_frame.face.points if self.display_frame.face else None
        viewport = Viewport.fitting(filling(self.extent, area, points), area, self.mirrored)
        self.painter.box(area, theme.PANEL, 0)
        return self._paint(viewport, area, result or self.display_frame.result)

    def split_off_figures(self, area: QRectF) -> tuple[QRectF, QRectF]:
        """What is left of `area`, and a strip along its foot for `draw_figures`."""
        height = _FIGURES_HEIGHT * self.painter.scale
        above = area.adjusted(0, 0, 0, -height - self.painter.margin * 0.6)
        return above, QRectF(area.left(), area.bottom() - height, area.width(), height)

    def draw_figures(self, area: QRectF, figures: Sequence[tuple[str, str]]) -> None:
        """A card of (value, name) pairs side by side."""
        self.painter.box(area, theme.PANEL)
        for cell, (value, name) in zip(self.painter.columns(area, *[1] * len(figures)), figures, strict=True):
            split = cell.height() * 0.6
            room = cell.width() / self.painter.font(22, bold=True).horizontalAdvance(value + " ")
            above, below = cell.adjusted(0, 0, 0, split - cell.height()), cell.adjusted(0, split, 0, 0)
            self.painter.text(
                above, value, theme.TEXT, 22 * min(room, 1), Align.AlignHCenter | Align.AlignBottom, bold=True
            )
            self.painter.text(below, name, theme.MUTED, 12, Align.AlignHCenter | Align.AlignTop)

    def _paint(self, viewport: Viewport, frame: QRectF, result: Result) -> Viewport:
        self.painter.picture(self.display_frame.bgra, viewport, self.extent)
        if self.session.notice.value is None and self.session.setup.model.value is not None:
            painter, state, room = self.painter, _state(result), self.painter.inset(frame)
            state_box = QRectF(room.topLeft(), painter.pill_size(state, room.width(), dot=True))
            pinned = self.display_frame.pinned is not None
            draw_faces(painter, viewport, result, self.session, pinned, state_box)
            painter.pill(room, Align.AlignLeft | Align.AlignTop, state, _STATE_COLOURS[result.state])
        return viewport


def _state(result: Result) -> str:
    count = len(result.faces)
    return f"Tracking {count} faces" if count > 1 else result.state.capitalize()
