"""The main window: it puts the canvas, bars, menus and panels together."""

from PyQt6.QtCore import QByteArray, QMimeData, Qt, pyqtSignal
from PyQt6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PyQt6.QtWidgets import QDialog, QMainWindow, QMenuBar, QVBoxLayout, QWidget

from aomtrack_gui.controls.commands import Commands
from aomtrack_gui.controls.dialogs import Dialogs
from aomtrack_gui.controls.key_list import KeyList
from aomtrack_gui.controls.menus import Menus
from aomtrack_gui.controls.toolbar import MainBar
from aomtrack_gui.controls.transport import ExportBar, Transport
from aomtrack_gui.controls.view_bars import view_bars
from aomtrack_gui.panels.convergence import ConvergencePanel
from aomtrack_gui.panels.panel import Panel
from aomtrack_gui.panels.speed import SpeedPanel
from aomtrack_gui.panels.traces import ConfidencePanel, ExpressionPanel, PosePanel
from aomtrack_gui.session.notices import Offer
from aomtrack_gui.session.session import Session
from aomtrack_gui.stage import Stage, choose_screen
from aomtrack_gui.views.canvas import Canvas

_SIZE = (1280, 720)
_ROOM_FOR_TITLE_BAR = 30
_PANEL_WIDTH = 320
_PLACING_DELAY = 0.3
"""Seconds. A window manager ignores a move until it has placed the window itself."""


class MainWindow(QMainWindow):
    closed = pyqtSignal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.canvas = Canvas(session)
        self._dialogs = Dialogs(self, session)
        self.commands = Commands(self, session, self._dialogs, self._snapshot)
        self.menus = Menus(self, session, self.commands)
        self.toolbar = MainBar(session, self.commands, self.menus)
        self.view_bars = view_bars(session, self.commands, self.menus)
        self.transport = Transport(session, self.commands, self.menus)
        self.export_bar = ExportBar(session)
        self.panels: list[Panel] = [
            panel(session)
            for panel in (SpeedPanel, ConvergencePanel, ConfidencePanel, PosePanel, ExpressionPanel)
        ]
        self._floating: list[Panel] = []
        self._lay_out()
        self._finish_menus()
        self.stage = Stage(session, self.commands.for_stage)
        self.setAcceptDrops(True)

        self.canvas.card.accepted.connect(self._accept)
        session.player.source.bind(
            lambda source: self.setWindowTitle(f"{session.player.title} – aomtrack" if source else "aomtrack")
        )
        session.on_stage.subscribe(self._swap_with_stage)
        self._arrange_as_new()
        self.restoreGeometry(QByteArray.fromBase64(session.settings.geometry.value.encode()))
        self.restoreState(QByteArray.fromBase64(session.settings.layout.value.encode()))

    def closeEvent(self, event: QCloseEvent | None) -> None:
        if not self.session.on_stage.value:
            self._remember_layout()
        self.session.on_stage.set(False)
        self.closed.emit()

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and _dropped(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event and (location := _dropped(event.mimeData())):
            event.setDropAction(Qt.DropAction.CopyAction)  # After a move, the sender deletes the file.
            event.accept()
            self.session.sources.open(location)

    def _lay_out(self) -> None:
        middle = QWidget()
        column = QVBoxLayout(middle)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.canvas, stretch=1)
        for bar in (*self.view_bars.values(), self.transport, self.export_bar):
            column.addWidget(bar)
        self.setCentralWidget(middle)
        self.addToolBar(self.toolbar)

    def _finish_menus(self) -> None:
        menus, add = self.menus, self.commands.add
        for panel in self.panels:
            menus.window.addAction(panel.toggleViewAction())
        menus.window.addSeparator()
        menus.window.addAction(add("Show or hide all panels", "H", self._toggle_panels, on_stage=False))
        menus.window.addAction(add("Reset settings and layout", "", self._reset, on_stage=False))
        menus.window.addSeparator()
        menus.window.addAction(add("Quit", "Ctrl+Q", self.close))
        menus.help.addAction(add("List the keys…", "? F1", lambda: KeyList(self, menus.all).show()))
        bar = QMenuBar()
        for menu in menus.all:
            bar.addMenu(menu)
        self.setMenuBar(bar)

    def _arrange_as_new(self) -> None:
        for panel in self.panels:
            panel.setFloating(False)
            self.removeDockWidget(panel)
            self.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, panel)
            panel.show()
        self.resizeDocks(self.panels, [_PANEL_WIDTH] * len(self.panels), Qt.Orientation.Horizontal)
        if screen := self.screen():
            room = screen.availableSize()
            self.resize(min(_SIZE[0], room.width()), min(_SIZE[1], room.height() - _ROOM_FOR_TITLE_BAR))

    def _toggle_panels(self) -> None:
        show = all(panel.isHidden() for panel in self.panels)
        for panel in self.panels:
            panel.setVisible(show)

    def _reset(self) -> None:
        self.session.settings.reset()
        self.showNormal()
        self._arrange_as_new()
        self.session.messages.say("Settings and layout are as new")

    def _remember_layout(self) -> None:
        self.session.settings.geometry.set(self.saveGeometry().toBase64().data().decode())
        self.session.settings.layout.set(self.saveState().toBase64().data().decode())

    def _snapshot(self) -> None:
        if self.session.feed.shot.value is None:
            self.session.messages.complain("There is no picture to save")
        else:
            self.session.recorder.save_snapshot(
                (self.stage if self.session.on_stage.value else self.canvas).snapshot()
            )

    def _accept(self, offer: Offer) -> None:
        {
            Offer.CAMERA: self.session.sources.open_usual_camera,
            Offer.FILE: self._dialogs.open_file,
            Offer.DEMO: self.session.sources.open_demo,
            Offer.DEFAULTS: self.session.fitting.prepare_with_defaults,
        }[offer]()

    def _swap_with_stage(self, on_stage: bool) -> None:
        """The window hides behind the stage, with all its dialogs and panels, so that none can cover it."""
        if on_stage:
            self._remember_layout()
            for dialog in self.findChildren(QDialog):
                dialog.close()
            self.stage.raise_on(choose_screen(self.session.settings.stage_display.value, self.screen()))
            self._floating = [panel for panel in self.panels if panel.isFloating() and not panel.isHidden()]
            for widget in (*self._floating, self):
                widget.hide()
        else:
            for widget in (self, *self._floating):
                widget.show()
            self.activateWindow()
            self.stage.hide()
            self.session.jobs.later(_PLACING_DELAY, self._come_into_view)

    def _come_into_view(self) -> None:
        """The window may have been left on the display that has gone."""
        main = QGuiApplication.primaryScreen()
        if main and QGuiApplication.screenAt(self.geometry().center()) is None:
            room = main.availableGeometry()
            self.resize(self.size().boundedTo(room.size()))
            self.move(room.topLeft())


def _dropped(data: QMimeData | None) -> str:
    urls = data.urls() if data else []
    return (urls[0].toLocalFile() or urls[0].toString()) if urls else ""
