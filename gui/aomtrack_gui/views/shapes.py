"""The shape model: the mean face, moved along its leading modes."""

from typing import TYPE_CHECKING

from PyQt6.QtCore import QRectF, QSignalBlocker, Qt
from PyQt6.QtWidgets import QGridLayout, QSlider, QWidget

from aomtrack_gui import theme
from aomtrack_gui.controls.widgets import Bar, plain_label, spacer
from aomtrack_gui.session.session import Session
from aomtrack_gui.session.shape_modes import MAX_WEIGHT, MODE_COUNT, ShapeModes
from aomtrack_gui.session.value import connect_all
from aomtrack_gui.views.context import PaintContext
from aomtrack_gui.views.marks import Marks
from aomtrack_gui.views.painter import Align, Painter
from aomtrack_gui.views.view import Entries, View
from aomtrack_gui.views.viewport import Viewport

if TYPE_CHECKING:
    from aomtrack_gui.controls.commands import Commands


_MODEL_FRAME = QRectF(-1.4, -1.2, 3.8, 3.8)
"""In face radii, with the half pixel that a viewport adds."""
_NOTCHES_PER_DEVIATION = 20


class ShapesView(View):
    name, key = "The shape model", "4"
    title = "The shape model"
    lines = (
        "Faces differ from the mean shape in a few ways, called modes. This is the strongest.",
        "The second mode. Nobody designed the modes: they were learned from labelled photos.",
        "The third mode. Each one accounts for less than the one before.",
        "A face's shape is the mean shape, plus a little of each mode.",
    )
    opening_cue = 3

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        modes = self.modes = ShapeModes(session.jobs)
        session.setup.model.connect(lambda model: modes.set_model(model.shape))
        connect_all(self._follow, session.feed.display_frame, modes.following)
        connect_all(self.repaint, modes.weights, modes.playing)

    def enter(self) -> None:
        if self.cue == self.opening_cue:
            self.modes.following.set(True)
            self._follow()
        else:
            self.modes.play([self.cue])

    def leave(self) -> None:
        self.modes.hold()

    def add_controls(self, commands: "Commands", bar: Bar) -> Entries:
        modes = self.modes
        bar.addWidget(_sliders(modes))
        following = bar.add_command(
            "Follow the face",
            "Let the primary face move the sliders",
            lambda: modes.following.set(not modes.following.value),
        )
        following.setCheckable(True)
        modes.following.bind(following.setChecked)
        bar.add_command("Mean", "Set every mode to zero", modes.zero)
        play = commands.add("Play the shape modes, or stop", "Y", self._toggle_modes)
        modes.playing.bind(lambda mode: play.setIconText("Play" if mode is None else "Stop"))
        bar.addAction(play)
        return [play]

    def paint(self, context: PaintContext, area: QRectF) -> Viewport:
        painter, modes, model = context.painter, self.modes, self.session.setup.model.value
        left, card = painter.columns(painter.inset(area, 0.6), 1, 2)
        painter.box(card, theme.PANEL)
        card, listing = painter.columns(card, 5, 2)
        _draw_weights(painter, painter.inset(listing), modes)
        if model:
            viewport = Viewport.fitting(_MODEL_FRAME, painter.inset(card), context.mirrored)
            marks = Marks(painter, viewport.to_widget(modes.shape(model.shape)))
            with painter.clipped(card):
                Marks(painter, viewport.to_widget(model.shape.mean)).contours(theme.DISABLED, 1.5)
                marks.mesh(model.shape.triangles, theme.translucent(theme.ACCENT, 0.5))
                marks.contours(theme.ACCENT, 2.5)
                marks.dots(theme.TEXT)
        caption = (
            "Blue follows the face. Grey is the mean." if modes.following.value else "Grey is the mean shape."
        )
        painter.line(painter.inset(card), caption, theme.MUTED, 14, Align.AlignHCenter | Align.AlignBottom)
        return context.draw_pane(left)

    def _toggle_modes(self) -> None:
        was_playing = self.modes.playing.value is not None
        self.show()
        if not was_playing:
            self.modes.play(range(MODE_COUNT))

    def _follow(self) -> None:
        shown, model = self.display_frame, self.session.setup.model.value
        if self.on_show and shown and shown.face and model:
            self.modes.follow(shown.face, model.shape)


def _draw_weights(painter: Painter, area: QRectF, modes: ShapeModes) -> None:
    for mode, row in enumerate(painter.rows(area, *[1] * MODE_COUNT)):
        weight, lit = modes.weights.value[mode], modes.playing.value in (None, mode)
        label = QRectF(row.left(), row.center().y() - 15 * painter.scale, row.width(), 20 * painter.scale)
        painter.line(label, f"{weight:+z.1f} σ", theme.MUTED, 11, Align.AlignRight | Align.AlignVCenter)
        name, colour = label.adjusted(0, 0, -38 * painter.scale, 0), theme.TEXT if lit else theme.DISABLED
        painter.line(name, modes.names.value[mode], colour, 14, Align.AlignLeft | Align.AlignVCenter)
        gauge = QRectF(row.left(), label.bottom() + 2 * painter.scale, row.width(), 6 * painter.scale)
        painter.gauge(gauge, 0.5, 0.5 + weight / (2 * MAX_WEIGHT), theme.ACCENT)


def _sliders(modes: ShapeModes) -> QWidget:
    holder = spacer()
    grid = QGridLayout(holder)
    grid.setContentsMargins(0, 0, 8, 0)
    grid.setVerticalSpacing(4)
    reach = round(MAX_WEIGHT * _NOTCHES_PER_DEVIATION)

    def add(mode: int) -> None:
        def follow(weights: tuple[float, ...]) -> None:
            with QSignalBlocker(slider):
                slider.setValue(round(weights[mode] * _NOTCHES_PER_DEVIATION))

        slider, label = QSlider(Qt.Orientation.Horizontal), plain_label(muted=True)
        slider.setRange(-reach, reach)
        slider.setMinimumWidth(40)
        slider.setToolTip(f"Mode {mode + 1}, from −{MAX_WEIGHT:g} to +{MAX_WEIGHT:g} standard deviations")
        slider.valueChanged.connect(lambda at: modes.set_weight(mode, at / _NOTCHES_PER_DEVIATION))
        slider.sliderPressed.connect(modes.hold)
        modes.weights.connect(follow)
        modes.names.bind(lambda names: label.setText(f" {names[mode]}"))
        row, column = divmod(mode, MODE_COUNT // 2)
        grid.addWidget(label, row, 2 * column)
        grid.addWidget(slider, row, 2 * column + 1)

    for mode in range(MODE_COUNT):
        add(mode)
    return holder
