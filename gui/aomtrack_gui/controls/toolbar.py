"""The bar along the top: the source, the views, and the outputs."""

from PyQt6.QtCore import QSize, Qt
from PyQt6.QtWidgets import QToolBar

from aomtrack_gui.controls.commands import Commands
from aomtrack_gui.controls.menus import Menus
from aomtrack_gui.controls.widgets import literal, menu_button, spacer
from aomtrack_gui.session.session import Session

_SOURCE_WIDTH = 190


class MainBar(QToolBar):
    def __init__(self, session: Session, commands: Commands, menus: Menus) -> None:
        super().__init__("Toolbar")
        self.setObjectName("toolbar")
        self.setMovable(False)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setIconSize(QSize(14, 14))
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)

        self.source = menu_button(menus.source, "Choose a camera, a file or the demo")
        self.source.setFixedWidth(_SOURCE_WIDTH)
        session.player.source.bind(lambda _: self._name_source(session.player.title or "Choose a source"))
        self.fitter = menu_button(menus.fitter, "Choose the fitter (T takes the next)")
        session.setup.fitter.bind(lambda name: self.fitter.setText(f"Fitter: {name}"))

        self.addWidget(self.source)
        self.addWidget(self.fitter)
        self.addSeparator()
        self.addActions(commands.views.values())
        self.addWidget(spacer())
        self.addActions([commands.record, commands.export, commands.snapshot])
        self.addSeparator()
        self.addAction(commands.present)

    def _name_source(self, name: str) -> None:
        shortened = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, _SOURCE_WIDTH - 36)
        self.source.setText(literal(shortened))
