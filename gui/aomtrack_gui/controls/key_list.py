"""The list of keys: first the few that everyone needs, and then each menu's, read from the menus."""

from collections.abc import Iterable, Iterator, Sequence

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction, QKeySequence, QShortcut
from PyQt6.QtWidgets import QDialog, QFormLayout, QMenu, QTabWidget, QVBoxLayout, QWidget

from aomtrack_gui.controls.widgets import plain_label

_POINTER = {
    "Click a face": "Make it the primary face",
    "Shift+click": "Plot it beside the primary face",
    "Esc": "Leave the full screen",
}


class KeyList(QDialog):
    def __init__(self, parent: QWidget, basics: Iterable[QAction], menus: Sequence[QMenu]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        QShortcut(QKeySequence("?"), self).activated.connect(self.close)
        tabs = QTabWidget()
        tabs.setUsesScrollButtons(False)
        pages = {menu.title().replace("&", ""): dict(_keys_of(menu.actions())) for menu in menus}
        for title, keys in ({"Basics": dict(_keys_of(basics)) | _POINTER} | pages).items():
            page = QWidget()
            form = QFormLayout(page)
            form.setContentsMargins(20, 16, 20, 16)
            form.setHorizontalSpacing(24)
            for key, meaning in keys.items():
                form.addRow(plain_label(key), plain_label(meaning, muted=True))
            tabs.addTab(page, title)
        QVBoxLayout(self).addWidget(tabs)


def _keys_of(actions: Iterable[QAction]) -> Iterator[tuple[str, str]]:
    for action in actions:
        if menu := action.menu():
            yield from _keys_of(menu.actions())
        elif not action.shortcut().isEmpty():
            yield (
                action.shortcut().toString(QKeySequence.SequenceFormat.NativeText),
                action.text().rstrip("…"),
            )
