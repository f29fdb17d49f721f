"""The questions that come before a report or a blurred copy. None blocks."""

from collections.abc import Callable, Iterable
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QListWidget,
    QListWidgetItem,
    QMessageBox,
    QVBoxLayout,
    QWidget,
)

from aomtrack_gui.controls.widgets import plain_label


class WhoIsClear(QDialog):
    """Nobody is, until they are ticked."""

    def __init__(self, parent: QWidget, names: Iterable[str]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Blur faces")
        self.list = QListWidget()
        for name in sorted(set(names)):
            QListWidgetItem(name, self.list).setCheckState(Qt.CheckState.Unchecked)
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.addWidget(plain_label("Everyone is blurred. Tick anyone who is to be left clear:"))
        layout.addWidget(self.list)
        layout.addWidget(plain_label("Blurring is no guarantee of anonymity. Watch the result.", muted=True))
        layout.addWidget(buttons)

    @property
    def ticked(self) -> frozenset[str]:
        items = filter(None, map(self.list.item, range(self.list.count())))
        return frozenset(item.text() for item in items if item.checkState() == Qt.CheckState.Checked)


def replace_report_box(parent: QWidget, folder: Path, replace: Callable[[], object]) -> QMessageBox:
    box = QMessageBox(QMessageBox.Icon.Warning, "Replace the report?", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{folder} already holds a report. Replace its page, tables and ELAN files?")
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    if button := box.addButton("Replace", QMessageBox.ButtonRole.DestructiveRole):
        button.clicked.connect(lambda: replace())
    return box
