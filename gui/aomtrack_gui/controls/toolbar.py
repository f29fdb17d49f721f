"""The bar along the top: the source, the views, and the outputs."""

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtWidgets import QToolBar

from aomtrack_gui import theme
from aomtrack_gui.controls.commands import Commands
from aomtrack_gui.controls.menus import Menus
from aomtrack_gui.controls.widgets import literal, menu_button, plain_label, spacer
from aomtrack_gui.session.messages import listed
from aomtrack_gui.session.session import Session
from aomtrack_gui.session.value import connect_all
from aomtrack_gui.views.registry import Views

_SOURCE_WIDTH = 190


class MainBar(QToolBar):
    def __init__(self, session: Session, views: Views, commands: Commands, menus: Menus) -> None:
        super().__init__("Toolbar")
        self.setObjectName("toolbar")
        self.setMovable(False)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setIconSize(QSize(14, 14))
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)

        self.source = menu_button(menus.source, "Choose a camera, a file or the demo")
        self.source.setFixedWidth(_SOURCE_WIDTH)
        session.player.source.bind(lambda _: self._name_source(session.player.title or "Choose a source"))
        sending = plain_label()
        sending.setStyleSheet(f"color: {theme.PINK}")

        def name_streams() -> None:
            """A bare view has no room for indicators."""
            names = [
                each.protocol.label for each in session.streams if each.sending.value and views.current.bare
            ]
            sending.setText(f"  Sending {listed(names)}" if names else "")

        connect_all(
            name_streams,
            session.view,
            session.settings.avatar_alone,
            *(each.sending for each in session.streams),
        )

        self.addWidget(self.source)
        self.addSeparator()
        self.addActions(commands.views[name] for name, view in views.all.items() if view.menu == "View")
        self.addWidget(sending)
        self.addWidget(spacer())
        self.addActions([commands.record, commands.export, commands.snapshot])
        self.addSeparator()
        self.addAction(commands.present)

    def _name_source(self, name: str) -> None:
        shortened = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, _SOURCE_WIDTH - 36)
        self.source.setText(literal(shortened))
