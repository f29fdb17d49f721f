"""The controls that belong to each view, in a bar under the picture."""

from functools import partial

from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtWidgets import QGridLayout, QSlider, QWidget

from aomtrack_gui.controls.commands import Commands
from aomtrack_gui.controls.menus import Menus
from aomtrack_gui.controls.widgets import Bar, menu_button, plain_label, spacer
from aomtrack_gui.session.display_frame import View
from aomtrack_gui.session.session import Session
from aomtrack_gui.session.shape_modes import MAX_WEIGHT, MODE_COUNT, ShapeModes
from aomtrack_gui.session.stepper import FitStepper

_NOTCHES_PER_DEVIATION = 20


def view_bars(session: Session, commands: Commands, menus: Menus) -> dict[View, Bar]:
    """Each shows itself with its view."""
    c, bars = commands, {view: Bar() for view in View}
    bars[View.TRACK].addActions(c.overlays)
    bars[View.TRACK].addWidget(spacer())
    bars[View.TRACK].addActions([c.pin, c.unpin, c.search, c.centre])

    bars[View.INSIDE].addActions(c.overlays)
    bars[View.INSIDE].addWidget(spacer())
    bars[View.INSIDE].addWidget(plain_label("Try a hand over part of your face", muted=True))

    bars[View.STEP].addWidget(plain_label("Step "))
    bars[View.STEP].addWidget(StepSlider(session.stepper))
    bars[View.STEP].addWidget(plain_label("  Drag the shape away, and let go  ", muted=True))
    bars[View.STEP].addActions([c.knock, c.freeze])

    _add_modes(bars[View.SHAPES], session.shape_modes)
    bars[View.SHAPES].addAction(c.play_modes)
    session.shape_modes.playing.bind(
        lambda mode: c.play_modes.setIconText("Play" if mode is None else "Stop")
    )

    bars[View.SHADOW].addAction(c.next_cover)
    bars[View.SHADOW].addWidget(spacer())
    bars[View.SHADOW].addWidget(plain_label("Both start from the fit of the uncovered face", muted=True))

    bars[View.AVATAR].addActions(c.overlays)
    bars[View.AVATAR].addWidget(spacer())
    bars[View.AVATAR].addActions([c.centre, c.avatar_alone, c.key_colour])
    session.settings.key_colour.bind(lambda name: c.key_colour.setIconText(f"On {name}"))

    comparison = menu_button(menus.compared_fitter, "Choose the fitter on the right")
    session.setup.compared_fitter.bind(lambda name: comparison.setText(f"Compare with: {name}"))
    bars[View.COMPARE].addActions(c.overlays)
    bars[View.COMPARE].addWidget(spacer())
    bars[View.COMPARE].addWidget(comparison)

    bars[View.LEARN].addActions([c.learn, c.cancel_learning])
    if start := bars[View.LEARN].widgetForAction(c.learn):
        start.setObjectName("primary")
    bars[View.LEARN].addWidget(spacer())
    bars[View.LEARN].addActions([c.personal, c.save_personal, c.forget_personal])

    def show_only(shown: View) -> None:
        # Hidden first, or two bars would squeeze the picture for a moment.
        for view in sorted(bars, key=lambda view: view == shown):
            bars[view].setHidden(view != shown)

    session.view.connect(show_only)
    for view in set(View) - {session.view.value}:
        bars[view].hide()
    return bars


class StepSlider(QSlider):
    def __init__(self, stepper: FitStepper) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._stepper = stepper
        self.setToolTip("The stage or iteration on show (Left and Right; Space plays them)")
        self.setPageStep(1)
        self.valueChanged.connect(stepper.show_step)
        stepper.changed.connect(self._follow)

    def _follow(self) -> None:
        with QSignalBlocker(self):
            self.setRange(0, self._stepper.trajectory.step_count if self._stepper.trajectory else 0)
            self.setValue(round(self._stepper.position))


def _add_modes(bar: Bar, modes: ShapeModes) -> None:
    holder = QWidget()
    holder.setSizePolicy(spacer().sizePolicy())
    grid = QGridLayout(holder)
    grid.setContentsMargins(0, 0, 8, 0)
    grid.setVerticalSpacing(4)
    sliders = [QSlider(Qt.Orientation.Horizontal) for _ in range(MODE_COUNT)]
    reach = round(MAX_WEIGHT * _NOTCHES_PER_DEVIATION)
    for mode, slider in enumerate(sliders):
        slider.setRange(-reach, reach)
        slider.setMinimumWidth(40)
        slider.setToolTip(f"Mode {mode + 1}, from −{MAX_WEIGHT:g} to +{MAX_WEIGHT:g} standard deviations")
        slider.valueChanged.connect(
            partial(lambda mode, at: modes.set_weight(mode, at / _NOTCHES_PER_DEVIATION), mode)
        )
        slider.sliderPressed.connect(modes.hold)
        row, column = divmod(mode, MODE_COUNT // 2)
        label = plain_label(muted=True)
        modes.names.bind(partial(lambda label, mode, names: label.setText(f" {names[mode]}"), label, mode))
        grid.addWidget(label, row, 2 * column)
        grid.addWidget(slider, row, 2 * column + 1)

    def follow(weights: tuple[float, ...]) -> None:
        for slider, weight in zip(sliders, weights, strict=True):
            with QSignalBlocker(slider):
                slider.setValue(round(weight * _NOTCHES_PER_DEVIATION))

    modes.weights.connect(follow)
    bar.addWidget(holder)
    tip = "Let the primary face move the sliders"
    following = bar.add_command(
        "Follow the face", tip, lambda: modes.following.set(not modes.following.value)
    )
    following.setCheckable(True)
    modes.following.bind(following.setChecked)
    bar.add_command("Mean", "Set every mode to zero", modes.zero)
