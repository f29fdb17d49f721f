"""The menu bar. The toolbar's choosers share its menus."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from PyQt6.QtGui import QAction, QGuiApplication
from PyQt6.QtWidgets import QMenu, QWidget

from aomtrack.config import FITTER_NAMES
from aomtrack.pipeline import FLAT_OUT
from aomtrack.sources.camera import FRAME_RATES, RESOLUTIONS
from aomtrack.sources.names import is_url
from aomtrack_gui.controls.commands import Commands
from aomtrack_gui.controls.widgets import add_entry, choice_menu
from aomtrack_gui.session.player import SPEEDS
from aomtrack_gui.session.session import Session

SPEED_NAMES = {speed: "Flat out" if speed == FLAT_OUT else f"{speed:g}×" for speed in SPEEDS}


class Menus:
    def __init__(self, window: QWidget, session: Session, commands: Commands) -> None:
        self._window, self._session = window, session
        settings, c = session.settings, commands
        fitters = {name: name for name in FITTER_NAMES}
        sizes = {"": "Automatic"} | {
            f"{width}x{height}": f"{width}×{height}" for width, height in RESOLUTIONS
        }
        rates: dict[float, str] = {0: "Fastest"} | {rate: f"{rate} fps" for rate in FRAME_RATES}
        self.fitter = choice_menu(
            "Fitter", window, session.setup.fitter, fitters, lambda name: session.setup.change(fitter=name)
        )
        self.compared_fitter = choice_menu("Compare with", window, session.setup.compared_fitter, fitters)
        self.speed = choice_menu("Speed", window, session.player.speed, SPEED_NAMES)
        self.resolution = choice_menu("Camera resolution", window, settings.resolution, sizes)
        self.fps = choice_menu("Camera frame rate", window, settings.fps, rates)
        shapes = {"presets": "VRM's presets, for any avatar", "arkit": "ARKit's 52, for perfect sync"}
        self.vmc_shapes = choice_menu("VMC shapes", window, settings.vmc_shapes, shapes)
        self.cameras, self.recent = QMenu("Cameras", window), QMenu("Recent", window)
        self.displays = QMenu("Display", window)
        session.sources.cameras.bind(lambda _: self._list_cameras())
        self.cameras.aboutToShow.connect(self._list_cameras)
        self.recent.aboutToShow.connect(self._list_recent)
        self.displays.aboutToShow.connect(self._list_displays)

        self.source = self._menu(
            "&Source",
            [c.camera, self.cameras, self.resolution, self.fps],
            [c.open_file, c.open_folder, c.open_url, self.recent, c.demo],
            [c.stop],
        )
        self.source.aboutToShow.connect(session.sources.look_for_cameras)
        self.playback = self._menu(
            "&Playback",
            [c.play, c.back, c.forward, c.skip_back, c.skip_on, c.rewind],
            [self.speed, c.slower, c.faster, c.loop],
        )
        self.view = self._menu(
            "&View",
            c.views.values(),
            [c.next_view, c.previous_view],
            [c.freeze, c.knock, c.play_modes, c.next_cover],
            [c.avatar_alone, c.key_colour],
            c.overlays,
        )
        self.tracker = self._menu(
            "&Tracker",
            [self.fitter, self.compared_fitter, c.next_fitter, c.next_compared],
            [c.pin, c.unpin, c.search],
            [c.centre, c.uncentre, c.save_calibration, c.load_calibration],
            [c.learn, c.cancel_learning, c.personal, c.save_personal, c.forget_personal],
            [c.load_model, c.built_in_model],
        )
        self.output = self._menu(
            "&Output",
            c.streams,
            [*c.stream_mirrors, self.vmc_shapes, c.vmc_bones],
            [c.export, c.export_folder],
            [c.record, c.snapshot, c.choose_folder],
        )
        self.presentation = self._menu("Sta&ge", [c.present, self.displays], [c.standby, c.choose_standby])
        self.window = self._menu("&Window")
        self.help = self._menu("&Help")
        self.all = [
            self.source,
            self.playback,
            self.view,
            self.tracker,
            self.output,
            self.presentation,
            self.window,
            self.help,
        ]

    def _menu(self, title: str, *groups: Iterable[QAction | QMenu]) -> QMenu:
        menu = QMenu(title, self._window)
        for group in groups:
            if not menu.isEmpty():
                menu.addSeparator()
            for entry in group:
                menu.addAction(entry.menuAction() if isinstance(entry, QMenu) else entry)
        return menu

    def _list_cameras(self) -> None:
        sources, location = self._session.sources, self._session.player.location.value
        _empty(self.cameras)
        for camera in sources.cameras.value:
            add_entry(
                self.cameras, camera.name, partial(sources.open_camera, camera), camera.number == location
            )
        if not sources.cameras.value:
            add_entry(self.cameras, "None found", lambda: None).setEnabled(False)

    def _list_recent(self) -> None:
        recent = self._session.settings.recent
        _empty(self.recent)
        for entry in recent.value:
            name = entry if is_url(entry) else f"{Path(entry).name} — {Path(entry).parent}"
            add_entry(self.recent, name, partial(self._session.sources.open, entry))
        self.recent.addSeparator()
        add_entry(self.recent, "Clear the list", partial(recent.set, [])).setEnabled(bool(recent.value))

    def _list_displays(self) -> None:
        chosen = self._session.settings.stage_display
        _empty(self.displays)
        add_entry(
            self.displays, "Automatic: the other display, if any", partial(chosen.set, ""), not chosen.value
        )
        for screen in QGuiApplication.screens():
            name = f"{screen.name()} ({screen.size().width()}×{screen.size().height()})"
            add_entry(self.displays, name, partial(chosen.set, screen.name()), screen.name() == chosen.value)


def _empty(menu: QMenu) -> None:
    """Deletion is deferred, because one of the entries may be the one being triggered."""
    for action in menu.actions():
        menu.removeAction(action)
        action.deleteLater()
