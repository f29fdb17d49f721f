"""The manual, and what the program is."""

from importlib.metadata import version
from pathlib import Path

from PyQt6.QtCore import Qt, QUrl
from PyQt6.QtWidgets import QDialog, QMessageBox, QTextBrowser, QVBoxLayout, QWidget

_PACKAGE = Path(__file__).parents[1]
MANUAL = _PACKAGE / "manual" if (_PACKAGE / "manual").is_dir() else _PACKAGE.parents[1]
"""A wheel holds a copy of the checkout's pages."""
_ABOUT = """\
A real-time face tracker, built on Active Orientation Models. It works offline, and records or sends \
nothing until you ask.

The shipped models were trained on research-only data, so they are for non-commercial research. \
The 3D head is from ICT-FaceKit, under the MIT licence. Help > Models and their terms has the details.

This window uses PyQt6, which is under the GPL 3.0, and PyAV, whose wheels bundle the GPL's x264."""


class Manual(QDialog):
    def __init__(self, parent: QWidget, page: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("aomtrack manual")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.browser = QTextBrowser()
        self.browser.setSource(QUrl.fromLocalFile(str(MANUAL / page)))
        QVBoxLayout(self).addWidget(self.browser)
        self.resize(900, 680)


def show_about(parent: QWidget) -> None:
    box = QMessageBox(
        QMessageBox.Icon.NoIcon, "About aomtrack", f"aomtrack {version('aomtrack')}", parent=parent
    )
    box.setInformativeText(_ABOUT)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
