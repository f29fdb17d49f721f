"""The main window: it puts the picture area, bars, menus and panels together."""

from PyQt6.QtCore import QByteArray, QEvent, QMimeData, Qt, pyqtSignal
from PyQt6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PyQt6.QtWidgets import QDialog, QMainWindow, QMenuBar, QVBoxLayout, QWidget

from aomtrack_gui.controls.commands import Commands
from aomtrack_gui.controls.dialogs import Dialogs
from aomtrack_gui.controls.key_list import KeyList
from aomtrack_gui.controls.lanes import LaneArea
from aomtrack_gui.controls.menus import Menus
from aomtrack_gui.controls.review_menu import ReviewMenu
from aomtrack_gui.controls.toolbar import MainBar
from aomtrack_gui.controls.tracker_dialog import TrackerDialog
from aomtrack_gui.controls.transport import ExportBar, Transport
from aomtrack_gui.controls.view_bars import view_bars
from aomtrack_gui.panels.convergence import ConvergencePanel
from aomtrack_gui.panels.panel import Panel
from aomtrack_gui.panels.speed import SpeedPanel
from aomtrack_gui.panels.traces import ConfidencePanel, ExpressionPanel, PosePanel
from aomtrack_gui.panels.videos import VideoList
from aomtrack_gui.presentation import PresentationWindow, choose_screen, presenter_screen
from aomtrack_gui.session.notices import NoticeAction
from aomtrack_gui.session.session import Session
from aomtrack_gui.views.picture_area import PictureArea

_SIZE = (1280, 720)
_ROOM_FOR_TITLE_BAR = 30
_PANEL_WIDTH = 320
_UNTABBED_PANELS = 2
_PLACING_DELAY = 0.3
"""Seconds. A window manager ignores a move until it has placed the window itself."""


class MainWindow(QMainWindow):
    closed = pyqtSignal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.picture_area = PictureArea(session)
        self._dialogs = Dialogs(self, session)
        self.commands = Commands(self, session, self._dialogs, self._snapshot)
        self.tracker_dialog = TrackerDialog(self, session.setup, self._dialogs)
        self.menus = Menus(self, session, self.commands)
        self.toolbar = MainBar(session, self.commands, self.menus)
        self.view_bars = view_bars(session, self.commands, self.menus)
        self.transport = Transport(session, self.commands, self.menus)
        self.review_menu = ReviewMenu(self, session, self.commands)
        self.menus.all.insert(self.menus.all.index(self.menus.playback) + 1, self.review_menu)
        self.lane_area = LaneArea(session, self.transport.timeline, self.review_menu.show_for)
        self.video_list = VideoList(session)
        self.export_bar = ExportBar(session)
        self.panels: list[Panel] = [
            panel(session)
            for panel in (SpeedPanel, ConvergencePanel, ConfidencePanel, PosePanel, ExpressionPanel)
        ]
        self._floating: list[Panel] = []
        self._lay_out()
        self._finish_menus()
        self.presentation = PresentationWindow(session, self.commands.for_presentation)
        self.setAcceptDrops(True)

        self.picture_area.card.accepted.connect(self._run_notice_action)
        session.player.source.bind(
            lambda source: self.setWindowTitle(f"{session.player.title} – aomtrack" if source else "aomtrack")
        )
        session.presenting.connect(self._switch_windows)
        self._use_default_layout()
        self.restoreGeometry(QByteArray.fromBase64(session.settings.geometry.value.encode()))
        self.restoreState(QByteArray.fromBase64(session.settings.layout.value.encode()))
        self.video_list.refresh()

    def closeEvent(self, event: QCloseEvent | None) -> None:
        if event and not self.review_menu.may_quit():
            event.ignore()
            return
        if not self.session.presenting.value:
            self._remember_layout()
        self.session.presenting.set(False)
        self.closed.emit()

    def changeEvent(self, event: QEvent | None) -> None:
        if event and event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.session.editor.take_up_others()
        super().changeEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and _dropped_location(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event and (location := _dropped_location(event.mimeData())):
            event.setDropAction(Qt.DropAction.CopyAction)  # After a move, the sender deletes the file.
            event.accept()
            self.session.sources.open(location)

    def _lay_out(self) -> None:
        middle = QWidget()
        column = QVBoxLayout(middle)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.picture_area, stretch=1)
        for bar in (*self.view_bars.values(), self.transport, self.lane_area, self.export_bar):
            column.addWidget(bar)
        self.setCentralWidget(middle)
        self.addToolBar(self.toolbar)
        self.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, self.video_list)

    def _finish_menus(self) -> None:
        menus, add = self.menus, self.commands.add
        for panel in self.panels:
            menus.window.addAction(panel.toggleViewAction())
        menus.window.addSeparator()
        menus.window.addAction(
            add("Show or hide all panels", "H", self._toggle_panels, while_presenting=False)
        )
        menus.window.addAction(add("Reset settings and layout", "", self._reset, while_presenting=False))
        menus.window.addSeparator()
        menus.window.addAction(add("Quit", "Ctrl+Q", self.close))
        menus.help.addAction(add("List the keys", "? F1", self._list_keys))
        menus.tracker.addSeparator()
        menus.tracker.addAction(add("Settings…", "Ctrl+,", self.tracker_dialog.show))
        bar = QMenuBar()
        for menu in menus.all:
            bar.addMenu(menu)
        self.setMenuBar(bar)

    def _list_keys(self) -> None:
        KeyList(self if self.isVisible() else self.presentation, self.menus.all).show()

    def _use_default_layout(self) -> None:
        for panel in self.panels:
            panel.setFloating(False)
            self.removeDockWidget(panel)
            self.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, panel)
            panel.show()
        # Three at a time: the traces share one place, as tabs.
        first, *others = self.panels[_UNTABBED_PANELS:]
        for panel in others:
            self.tabifyDockWidget(first, panel)
        first.raise_()
        self.resizeDocks(self.panels, [_PANEL_WIDTH] * len(self.panels), Qt.Orientation.Horizontal)
        self.resizeDocks([self.panels[1], first], [_PANEL_WIDTH] * 2, Qt.Orientation.Vertical)
        if screen := self.screen():
            room = screen.availableSize()
            self.resize(min(_SIZE[0], room.width()), min(_SIZE[1], room.height() - _ROOM_FOR_TITLE_BAR))

    def _toggle_panels(self) -> None:
        show = all(panel.isHidden() for panel in self.panels)
        for panel in self.panels:
            panel.setVisible(show)

    def _reset(self) -> None:
        self.session.settings.reset()
        self.session.setup.prepare_with_defaults()
        self.showNormal()
        self._use_default_layout()
        self.session.messages.info("Settings and layout are as new")

    def _remember_layout(self) -> None:
        self.session.settings.geometry.set(self.saveGeometry().toBase64().data().decode())
        self.session.settings.layout.set(self.saveState().toBase64().data().decode())

    def _snapshot(self) -> None:
        if self.session.feed.display_frame.value is None:
            self.session.messages.error("There is no picture to save")
        else:
            self.session.recorder.save_snapshot(
                (self.presentation if self.session.presenting.value else self.picture_area).snapshot()
            )

    def _run_notice_action(self, offer: NoticeAction) -> None:
        {
            NoticeAction.RETRY: self.session.player.reopen,
            NoticeAction.CAMERA: self.session.sources.open_usual_camera,
            NoticeAction.FILE: self._dialogs.open_file,
            NoticeAction.DEMO: self.session.sources.open_demo,
            NoticeAction.DEFAULTS: self.session.setup.prepare_with_defaults,
        }[offer]()

    def _switch_windows(self, presenting: bool) -> None:
        """The window goes to the presenter's display. With only one it hides, so as not to cover the view."""
        if presenting:
            self._remember_layout()
            for dialog in self.findChildren(QDialog):
                dialog.close()
            stage = choose_screen(self.session.settings.stage_display.value, self.screen())
            own = presenter_screen(stage, self.screen())
            self.session.presenter_screen.set(own is not None)
            self._floating = [panel for panel in self.panels if panel.isFloating() and not panel.isHidden()]
            for panel in self._floating:
                panel.hide()
            if own and own is not self.screen():
                self.move(own.availableGeometry().topLeft())
            self.presentation.show_on(stage)
            self.setVisible(own is not None)
        else:
            self.session.presenter_screen.set(False)
            for dialog in self.presentation.findChildren(QDialog):
                dialog.close()
            for widget in (self, *self._floating):
                widget.show()
            self.activateWindow()
            self.presentation.hide()
            self.session.jobs.later(_PLACING_DELAY, self._move_on_screen)

    def _move_on_screen(self) -> None:
        """The window may have been left on the display that has gone."""
        main = QGuiApplication.primaryScreen()
        if main and QGuiApplication.screenAt(self.geometry().center()) is None:
            room = main.availableGeometry()
            self.resize(self.size().boundedTo(room.size()))
            self.move(room.topLeft())


def _dropped_location(data: QMimeData | None) -> str:
    urls = data.urls() if data else []
    return (urls[0].toLocalFile() or urls[0].toString()) if urls else ""
