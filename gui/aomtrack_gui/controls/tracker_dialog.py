"""Every option of the tracker, changed while it runs."""

from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import QSignalBlocker
from PyQt6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QHBoxLayout,
    QPushButton,
    QWidget,
)

from aomtrack.config import FITTER_NAMES, TrackerConfig
from aomtrack.limits import MAX_FACES, MAX_FRAME_SIDE, MAX_SMOOTHING, MIN_FACE
from aomtrack_gui.controls.dialogs import Dialogs
from aomtrack_gui.controls.widgets import literal, plain_label
from aomtrack_gui.session.tracker_setup import TrackerSetup

_WIDEST_FOV = 179
_USUAL_FOV, _USUAL_MIN_FACE = 65, 40


class TrackerDialog(QDialog):
    """A change takes effect at once, so there is nothing to accept. `fields` has a widget for each option."""

    def __init__(self, parent: QWidget, setup: TrackerSetup, dialogs: Dialogs) -> None:
        super().__init__(parent)
        self.setWindowTitle("Tracker settings")
        self._setup = setup
        self.fields: dict[str, QWidget] = {}
        self._form = QFormLayout(self)
        self._form.setContentsMargins(20, 18, 20, 16)
        self._form.setHorizontalSpacing(18)

        fitter = QComboBox()
        fitter.addItems(FITTER_NAMES)
        fitter.textActivated.connect(lambda name: setup.change(fitter=name))
        self._add("fitter", "Fitter", fitter, fitter.setCurrentText)
        self._add_number("max_faces", "Most faces", 1, MAX_FACES, tip="With more in view, the largest win")
        self._add_number(
            "smoothing", "Smoothing", 0, MAX_SMOOTHING, step=0.25, tip="More is steadier, and lags"
        )
        self._add_number("min_face", "Smallest face", MIN_FACE, MAX_FRAME_SIDE, " px", usual=_USUAL_MIN_FACE)
        self._add_number("fov", "Field of view", 1, _WIDEST_FOV, "°", usual=_USUAL_FOV, tip="For head pose")
        thorough = QCheckBox("Search a camera's frames as hard as a file's")
        thorough.clicked.connect(lambda on: setup.change(thorough=on))
        self._add("thorough", "Thorough", thorough, thorough.setChecked)
        self._add_file("model", "Model", dialogs.load_model, lambda: setup.load_model(None))
        self._add_file("detector", "Detector", dialogs.load_detector, lambda: setup.load_detector(None))
        self._add_file(
            "calibration", "Calibration", dialogs.load_calibration, lambda: setup.change(calibration=None)
        )

        self._form.addRow(plain_label("Changes apply at once, and are remembered.", muted=True))
        buttons = QDialogButtonBox()
        for text, role, do in (
            ("All defaults", QDialogButtonBox.ButtonRole.ResetRole, setup.prepare_with_defaults),
            ("Close", QDialogButtonBox.ButtonRole.RejectRole, self.close),
        ):
            buttons.addButton(_button(text, do), role)
        self._form.addRow(buttons)

    def _add(self, name: str, label: str, field: QWidget, show: Callable[..., object]) -> None:
        def follow(options: TrackerConfig) -> None:
            with QSignalBlocker(field):
                show(getattr(options, name))

        self.fields[name] = field
        self._form.addRow(label, field)
        self._setup.options.bind(follow)

    def _add_number(
        self,
        name: str,
        label: str,
        low: int,
        high: int,
        unit: str = "",
        *,
        step: float = 1,
        usual: int = 0,
        tip: str = "",
    ) -> None:
        """With a `usual` value the option can be automatic, and starts from that value when it is not."""
        box, automatic, field = QDoubleSpinBox(), QCheckBox("Automatic"), QWidget()
        box.setDecimals(0 if step == 1 else 2)
        box.setRange(low, high)
        box.setSingleStep(step)
        box.setSuffix(unit)
        box.setValue(usual)
        box.setKeyboardTracking(False)
        field.setToolTip(tip)
        _row(field, box, *[automatic] * bool(usual))

        def change() -> None:
            value = round(box.value()) if step == 1 else box.value()
            self._setup.change(**{name: None if automatic.isChecked() else value})

        def show(value: float | None) -> None:
            automatic.setChecked(value is None)
            box.setEnabled(value is not None)
            with QSignalBlocker(box):
                box.setValue(box.value() if value is None else value)

        box.valueChanged.connect(change)
        automatic.clicked.connect(change)
        self._add(name, label, field, show)

    def _add_file(
        self, name: str, label: str, choose: Callable[[], object], clear: Callable[[], object]
    ) -> None:
        chooser, default, field = _button("", choose), _button("Default", clear), QWidget()
        _row(field, chooser, default)

        def show(path: object) -> None:
            other = "Choose a file…" if path is None else "In use"
            chooser.setText(literal(Path(path).name[-40:]) if isinstance(path, str | Path) else other)
            default.setEnabled(path is not None)

        self._add(name, label, field, show)


def _button(text: str, do: Callable[[], object]) -> QPushButton:
    button = QPushButton(text)
    button.setAutoDefault(False)  # Enter ends the typing of a number.
    button.clicked.connect(lambda: do())
    return button


def _row(field: QWidget, first: QWidget, *others: QWidget) -> None:
    row = QHBoxLayout(field)
    row.setContentsMargins(0, 0, 0, 0)
    row.addWidget(first, stretch=1)
    for widget in others:
        row.addWidget(widget)
