"""The main window: it puts the picture area, bars, menus and panels together."""

from functools import partial

from PyQt6.QtCore import QByteArray, QEvent, QMimeData, Qt, pyqtSignal
from PyQt6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PyQt6.QtWidgets import QDialog, QMainWindow, QMenuBar, QVBoxLayout, QWidget

from aomtrack.sources.base import Source
from aomtrack_gui.controls.commands import Commands
from aomtrack_gui.controls.dialogs import Dialogs
from aomtrack_gui.controls.help import Manual, show_about
from aomtrack_gui.controls.key_list import KeyList
from aomtrack_gui.controls.lanes import LaneArea
from aomtrack_gui.controls.menus import Menus
from aomtrack_gui.controls.review_menu import ReviewMenu
from aomtrack_gui.controls.toolbar import MainBar
from aomtrack_gui.controls.tracker_dialog import TrackerDialog
from aomtrack_gui.controls.transport import ExportBar, Transport
from aomtrack_gui.exposure import Exposure
from aomtrack_gui.output_window import OutputWindow
from aomtrack_gui.panels.convergence import ConvergencePanel
from aomtrack_gui.panels.panel import Panel
from aomtrack_gui.panels.speed import SpeedPanel
from aomtrack_gui.panels.traces import ColumnPanel, OpeningsPanel, PosePanel
from aomtrack_gui.panels.videos import VideoList
from aomtrack_gui.presentation import PresentationWindow, choose_screen, presenter_screen
from aomtrack_gui.session.notices import NoticeAction
from aomtrack_gui.session.session import Session
from aomtrack_gui.sound import Sound
from aomtrack_gui.views.picture_area import PictureArea
from aomtrack_gui.views.registry import Views

_SIZE = (1280, 720)
_ROOM_FOR_TITLE_BAR = 30
_PANEL_WIDTH = 320
_PANELS_AT_FIRST = 4
_PLACING_DELAY = 0.3
"""Seconds. A window manager ignores a move until it has placed the window itself."""


class MainWindow(QMainWindow):
    closed = pyqtSignal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        views = self.views = Views(session)
        self.picture_area = PictureArea(session, views)
        self._dialogs = Dialogs(self, session)
        self.commands = Commands(self, session, views, self._dialogs, self._snapshot)
        self.tracker_dialog = TrackerDialog(self, session.setup, self._dialogs)
        self.menus = Menus(self, session, views, self.commands)
        self.toolbar = MainBar(session, views, self.commands, self.menus)
        self.transport = Transport(session, self.commands, self.menus)
        self.review_menu = ReviewMenu(self, session, self.commands)
        self.menus.all.insert(self.menus.all.index(self.menus.output), self.review_menu)
        self.lane_area = LaneArea(session, self.transport.timeline, self.review_menu.show_for)
        self.video_list = VideoList(session)
        self.export_bar = ExportBar(session)
        self.panels: list[Panel] = [
            panel(session) for panel in (SpeedPanel, ConvergencePanel, PosePanel, OpeningsPanel, ColumnPanel)
        ]
        self._floating: list[Panel] = []
        self._put_away: list[Panel] = []
        self._lay_out()
        self._finish_menus()
        self.presentation = PresentationWindow(session, views, self.commands.for_presentation)
        self.output_window = OutputWindow(session, self.commands.for_presentation)
        self.sound = Sound(self, session)
        self.setAcceptDrops(True)

        self.picture_area.card.accepted.connect(self._run_notice_action)
        session.player.source.bind(
            lambda source: self.setWindowTitle(f"{session.player.title} – aomtrack" if source else "aomtrack")
        )
        session.presenting.connect(self._switch_windows)
        session.view.bind(self._show_bar)
        session.player.source.bind(self._offer_review)
        self._use_default_layout()
        self.restoreGeometry(QByteArray.fromBase64(session.settings.geometry.value.encode()))
        self.restoreState(QByteArray.fromBase64(session.settings.layout.value.encode()))
        self.video_list.refresh()
        exposure = Exposure(self, session.seen)
        for window in (self, self.presentation, self.output_window):
            exposure.watch(window)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        if event and not self.review_menu.may_quit():
            event.ignore()
            return
        if not self.session.presenting.value:
            self._remember_layout()
        self.session.presenting.set(False)
        self.output_window.hide()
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
        for bar in (*self.menus.view_bars.values(), self.transport, self.lane_area, self.export_bar):
            column.addWidget(bar)
        self.setCentralWidget(middle)
        self.addToolBar(self.toolbar)
        self.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, self.video_list)

    def _finish_menus(self) -> None:
        menus, add = self.menus, partial(self.commands.add, while_presenting=False)
        menus.panels.addActions(filter(None, (panel.toggleViewAction() for panel in self.panels)))
        for menu, actions in {
            menus.panels: [add("Hide all panels, or show them", "H", self._toggle_panels)],
            menus.view: [add("Reset settings and layout", "", self._reset)],
            menus.source: [self.commands.add("Quit", "Ctrl+Q", self.close)],
            menus.tracker: [add("Settings…", "Ctrl+,", self.tracker_dialog.show)],
            menus.help: [
                add("Manual", "", lambda: Manual(self, "docs/live.md").show()),
                self.commands.add("List the keys", "? F1", self._list_keys),
                add(
                    "Models and their terms",
                    "",
                    lambda: Manual(self, "models/aomtrack_models/CARD.md").show(),
                ),
                add("About aomtrack", "", partial(show_about, self)),
            ],
        }.items():
            menu.addSeparator()
            menu.addActions(actions)
        bar = QMenuBar()
        for menu in menus.all:
            bar.addMenu(menu)
        self.setMenuBar(bar)

    def _show_bar(self, shown: str) -> None:
        # Hidden first, or two bars would squeeze the picture for a moment.
        for name, bar in sorted(self.menus.view_bars.items(), key=lambda entry: entry[0] == shown):
            bar.setHidden(name != shown)

    def _offer_review(self, source: Source | None) -> None:
        """The menu is there only while there is something to review."""
        if entry := self.review_menu.menuAction():
            entry.setVisible(bool(source and source.paths) or bool(self.session.sources.listed.value))

    def _list_keys(self) -> None:
        c = self.commands
        basics = (
            c.camera,
            c.open_file,
            c.play,
            c.centre,
            c.record,
            c.snapshot,
            c.present,
            c.next_cue,
            c.standby,
        )
        KeyList(self if self.isVisible() else self.presentation, basics, self.menus.all).show()

    def _use_default_layout(self) -> None:
        for number, panel in enumerate(self.panels):
            panel.setFloating(False)
            self.removeDockWidget(panel)
            self.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, panel)
            panel.setVisible(number < _PANELS_AT_FIRST)
        self.resizeDocks(self.panels, [_PANEL_WIDTH] * len(self.panels), Qt.Orientation.Horizontal)
        if screen := self.screen():
            room = screen.availableSize()
            self.resize(min(_SIZE[0], room.width()), min(_SIZE[1], room.height() - _ROOM_FOR_TITLE_BAR))

    def _toggle_panels(self) -> None:
        on_show = [panel for panel in self.panels if not panel.isHidden()]
        for panel in on_show or self._put_away or self.panels[:_PANELS_AT_FIRST]:
            panel.setVisible(not on_show)
        self._put_away = on_show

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
