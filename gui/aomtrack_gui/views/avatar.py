"""The primary face's avatar: beside the picture and the blendshapes, or alone on a key colour."""

from typing import TYPE_CHECKING

from PyQt6.QtCore import QRectF
from PyQt6.QtGui import QColor

from aomtrack_gui import theme
from aomtrack_gui.controls.widgets import Bar, spacer
from aomtrack_gui.session.session import Session
from aomtrack_gui.session.settings import KEY_COLOURS
from aomtrack_gui.session.value import connect_all
from aomtrack_gui.views.blendshape_bars import draw_blendshapes
from aomtrack_gui.views.canvas import Canvas
from aomtrack_gui.views.context import PaintContext
from aomtrack_gui.views.painter import bounds
from aomtrack_gui.views.view import Entries, View
from aomtrack_gui.views.viewport import Viewport

if TYPE_CHECKING:
    from aomtrack_gui.controls.commands import Commands


_SPARE_WIDTH = 1.2  # The head is narrower than its square picture, whose sides may be cut.


class AvatarView(View):
    name, key, menu = "Avatar", "8", "View"
    title = "The whole face"
    lines = ("The pose, the gaze and ARKit's blendshapes drive a 3D head, with no GPU.",)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        settings = session.settings
        if settings.start_on_avatar.value:
            session.view.set(self.name)
        connect_all(
            lambda: settings.start_on_avatar.set(self.on_show and self.bare),
            session.view,
            settings.avatar_alone,
        )
        connect_all(self.repaint, settings.avatar_alone, settings.key_colour)
        connect_all(lambda: self.prepare() if self.on_show else None, session.view, session.setup.model)

    def show(self, cue: int | None = None) -> None:
        if cue is not None:  # The talk's slide has its caption, whatever a stream last wanted.
            self.session.settings.avatar_alone.set(False)
        super().show(cue)

    def prepare(self) -> None:
        if self.session.setup.model.value:
            self.session.avatar.prepare()

    def add_controls(self, commands: "Commands", bar: Bar) -> Entries:
        alone = commands.add(
            "The avatar alone, on a key colour",
            "V",
            self._toggle_alone,
            shows=self.session.settings.avatar_alone,
        )
        bar.addActions(commands.main_overlays)
        bar.addWidget(spacer())
        bar.addActions([commands.centre, commands.output_window])
        return [alone]

    def paint(self, context: PaintContext, area: QRectF) -> Viewport:
        painter = context.painter
        picture, card, bars = painter.columns(painter.inset(area, 0.6), 4, 5, 3)
        painter.box(card, theme.PANEL)
        if not draw_head(
            painter, card.adjusted(painter.margin / 2, 0, -painter.margin / 2, 0), self.session, theme.PANEL
        ):
            painter.text(card, "Preparing the 3D head…", theme.MUTED, 16)
        draw_blendshapes(painter, bars, context.display_frame.face, context.mirrored)
        return context.draw_pane(picture)

    @property
    def bare(self) -> bool:
        return self.session.settings.avatar_alone.value

    def paint_bare(self, painter: Canvas, area: QRectF) -> None:
        colour = KEY_COLOURS[self.session.settings.key_colour.value]
        painter.qt.fillRect(area, QColor(colour))
        draw_head(painter, area, self.session, colour)

    def _toggle_alone(self) -> None:
        self.session.settings.avatar_alone.set(not (self.on_show and self.bare))
        self.show()


def draw_head(painter: Canvas, area: QRectF, session: Session, background: str) -> bool:
    """It stands on the area's foot. Returns whether it is ready."""
    shown = session.feed.display_frame.value
    size = max(int(min(area.height(), area.width() * _SPARE_WIDTH)), 1)
    target = QRectF(round(area.center().x() - size / 2), round(area.bottom()) - size, size, size)
    side = round(size * painter.ratio)
    face = shown.face if shown and not session.notice.value else None
    bgra = session.avatar.picture(face, side, QColor(background).rgba())
    if bgra is not None:
        with painter.clipped(area):
            painter.picture(bgra, Viewport(bounds(bgra), target, session.mirrored.value))
    return bgra is not None
