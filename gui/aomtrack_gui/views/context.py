"""What every view is given, and the pieces that several of them paint."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from PyQt6.QtCore import QRectF

from aomtrack.outputs.base import Result
from aomtrack_gui import theme
from aomtrack_gui.session.display_frame import DisplayFrame
from aomtrack_gui.session.images import to_bgra
from aomtrack_gui.session.session import Session
from aomtrack_gui.views.canvas import Canvas
from aomtrack_gui.views.overlay import draw_faces
from aomtrack_gui.views.painter import Align, bounds
from aomtrack_gui.views.viewport import Viewport, filling

_FIGURES_HEIGHT = 56
_TITLE_HEIGHT = 44


@dataclass(frozen=True)
class PaintContext:
    painter: Canvas
    session: Session
    display_frame: DisplayFrame
    presenting: bool

    @property
    def mirrored(self) -> bool:
        return self.session.mirrored.value

    @property
    def picture_hidden(self) -> bool:
        """Then nothing that is made of the camera's pixels may be painted."""
        return not self.session.settings.picture.value

    @cached_property
    def extent(self) -> QRectF:
        """The frame, in the landmarks' pixels."""
        return bounds(self.display_frame.result.frame.pixels)

    def draw_frame(self, area: QRectF) -> Viewport:
        """Paint the whole frame, with its faces."""
        viewport = Viewport.fitting(self.extent, area, self.mirrored)
        return self._paint(viewport, self.display_frame.result)

    def draw_pane(self, area: QRectF, result: Result | None = None) -> Viewport:
        """Paint the part of the frame that fills `area`. `result` defaults to the main tracker's."""
        points = self.display_frame.face.points if self.display_frame.face else None
        viewport = Viewport.fitting(filling(self.extent, area, points), area, self.mirrored)
        self.painter.box(area, theme.PANEL, 0)
        return self._paint(viewport, result or self.display_frame.result)

    def draw_picture(self, viewport: Viewport) -> None:
        if self.picture_hidden:
            self.painter.box(viewport.target, theme.PANEL, 0)
        elif self.session.setup.model.value is None:  # The kernels are still being loaded.
            self.painter.picture(to_bgra(self.display_frame.picture), viewport, self.extent)
        else:
            self.painter.frame(self.display_frame.picture, viewport, self.extent)

    def draw_absence(self, area: QRectF) -> Viewport:
        """The picture, and why there is nothing to show beside it."""
        painter, shown = self.painter, self.display_frame
        left, card = painter.columns(painter.inset(area, 0.6), 2, 3)
        painter.box(card, theme.PANEL)
        words = None
        if self.picture_hidden:
            words = "The picture is hidden", "This view is made of it. Shift+P shows it again."
        elif shown.face is None:
            title = "The primary face is hidden" if shown.result.faces else "No face in view"
            words = title, "This view comes to life when it has a face to fit."
        if words:
            above, below = painter.rows(painter.inset(card), 1, 1)
            painter.line(above, words[0], theme.TEXT, 22, Align.AlignHCenter | Align.AlignBottom, bold=True)
            painter.text(below, words[1], theme.MUTED, 14, Align.AlignHCenter | Align.AlignTop)
        return self.draw_pane(left)

    def draw_title(self, area: QRectF, title: str, line: str, colour: str = theme.TEXT) -> QRectF:
        """A title and a line over one part of a view. Returns the room under them."""
        head = QRectF(area.left(), area.top(), area.width(), _TITLE_HEIGHT * self.painter.scale)
        side = self.painter.margin / 2
        words = head.adjusted(side, 0, -side, -self.painter.margin / 3)
        self.painter.line(words, title, colour, 18, Align.AlignHCenter | Align.AlignTop, bold=True)
        self.painter.line(words, line, theme.MUTED, 13, Align.AlignHCenter | Align.AlignBottom)
        return area.adjusted(0, head.height(), 0, 0)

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
            above, below = cell.adjusted(0, 0, 0, split - cell.height()), cell.adjusted(0, split, 0, 0)
            self.painter.line(above, value, theme.TEXT, 21, Align.AlignHCenter | Align.AlignBottom, bold=True)
            self.painter.line(below, name, theme.MUTED, 12, Align.AlignHCenter | Align.AlignTop)

    def _paint(self, viewport: Viewport, result: Result) -> Viewport:
        self.draw_picture(viewport)
        if self.session.notice.value is None:
            draw_faces(self.painter, viewport, result, self.session)
        return viewport
