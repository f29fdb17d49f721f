"""Small builders that the bars and panels share."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtGui import QAction, QActionGroup
from PyQt6.QtWidgets import QLabel, QMenu, QSizePolicy, QToolBar, QToolButton, QWidget

from aomtrack_gui.session.value import T, Value


def plain_label(text: str = "", *, muted: bool = False) -> QLabel:
    """A label that never takes its text for markup, as a file's name might be taken."""
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setText(text)
    if muted:
        label.setObjectName("muted")
    return label


def literal(text: str) -> str:
    """Text for a menu or a button, where a lone ampersand would mark a shortcut and a tab a column."""
    return " ".join(text.replace("&", "&&").split())


def spacer() -> QWidget:
    widget = QWidget()
    widget.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
    return widget


def menu_button(menu: QMenu, tip: str) -> QToolButton:
    button = QToolButton()
    button.setObjectName("chooser")
    button.setMenu(menu)
    button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    button.setToolTip(tip)
    return button


def add_entry(menu: QMenu, text: str, do: Callable[[], object], checked: bool | None = None) -> QAction:
    action = QAction(literal(text), menu)
    action.setCheckable(checked is not None)
    action.setChecked(bool(checked))
    action.triggered.connect(lambda: do())
    menu.addAction(action)
    return action


def on_demand(title: str, parent: QWidget, fill: Callable[[QMenu], object]) -> QMenu:
    """A menu that is filled afresh each time that it opens."""

    def refill() -> None:
        for action in menu.actions():
            menu.removeAction(action)
            action.deleteLater()  # It may be the one that is being triggered.
        fill(menu)

    menu = QMenu(title, parent)
    menu.aboutToShow.connect(refill)
    return menu


def choice_menu(
    title: str,
    parent: QWidget,
    value: Value[T],
    names: dict[T, str],
    choose: Callable[[T], object] | None = None,
) -> QMenu:
    """A menu of radio entries that shows `value`. A click sets it, or calls `choose` if that is given."""
    menu, choose = QMenu(title, parent), choose or value.set
    group = QActionGroup(menu)
    for choice, name in names.items():
        action = add_entry(menu, name, partial(choose, choice), checked=False)
        group.addAction(action)
        value.bind(lambda now, action=action, choice=choice: action.setChecked(now == choice))  # type: ignore[misc]
    return menu


class Bar(QToolBar):
    """A row of controls that folds what does not fit into a menu."""

    def __init__(self) -> None:
        super().__init__()
        self.setIconSize(QSize(16, 16))

    def add_button(self, action: QAction) -> QAction | None:
        """Returns a handle that hides the button alone. Hiding `action` would take its key away too."""
        button = QToolButton()
        button.setDefaultAction(action)
        return self.addWidget(button)

    def add_command(self, text: str, tip: str, do: Callable[[], object]) -> QAction:
        action = QAction(text, self)
        action.setToolTip(tip)
        action.triggered.connect(lambda: do())
        self.addAction(action)
        return action
