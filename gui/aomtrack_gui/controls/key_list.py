"""The list of keys, read from the menus so that it is never out of date."""

from collections.abc import Sequence

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QKeySequence, QShortcut
from PyQt6.QtWidgets import QDialog, QFormLayout, QHBoxLayout, QMenu, QWidget

from aomtrack_gui import theme
from aomtrack_gui.controls.widgets import plain_label

_ROWS_IN_A_COLUMN = 32
_POINTER = {
    "Click a face": "Pin it as the primary face, or unpin it",
    "Drag": "Move the frozen shape",
    "Esc": "Leave stage mode",
}


class KeyList(QDialog):
    def __init__(self, parent: QWidget, menus: Sequence[QMenu]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        QShortcut(QKeySequence("?"), self).activated.connect(self.close)
        columns = QHBoxLayout(self)
        columns.setContentsMargins(24, 12, 24, 20)
        columns.setSpacing(36)
        form = None
        for title, keys in (
            {menu.title().replace("&", ""): _keys_of(menu) for menu in menus} | {"Also": _POINTER}
        ).items():
            if form is None or form.rowCount() + len(keys) >= _ROWS_IN_A_COLUMN:
                form = QFormLayout()
                form.setHorizontalSpacing(14)
                form.setVerticalSpacing(4)
                columns.addLayout(form)
            heading = plain_label(title)
            heading.setStyleSheet(f"color: {theme.ACCENT}; font-weight: bold; padding-top: 8px")
            heading.setIndent(0)
            form.addRow(heading)
            for key, meaning in keys.items():
                form.addRow(plain_label(key), plain_label(meaning, muted=True))


def _keys_of(menu: QMenu) -> dict[str, str]:
    return {
        action.shortcut().toString(QKeySequence.SequenceFormat.NativeText): action.text().rstrip("…")
        for action in menu.actions()
        if not action.shortcut().isEmpty()
    }
