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
from aomtrack_gui.controls.widgets import Bar, add_entry, choice_menu, on_demand
from aomtrack_gui.session.player import SPEEDS
from aomtrack_gui.session.session import Session
from aomtrack_gui.session.settings import KEY_COLOURS, OUTPUT_CONTENTS, OUTPUT_SIZES
from aomtrack_gui.views.registry import Views

SPEED_NAMES = {speed: "Flat out" if speed == FLAT_OUT else f"{speed:g}×" for speed in SPEEDS}


class Menus:
    def __init__(self, window: QWidget, session: Session, views: Views, commands: Commands) -> None:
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
        self.speed = choice_menu("Speed", window, session.player.speed, SPEED_NAMES)
        self.resolution = choice_menu("Camera resolution", window, settings.resolution, sizes)
        self.fps = choice_menu("Camera frame rate", window, settings.fps, rates)
        shapes = {"presets": "VRM's presets, for any avatar", "arkit": "ARKit's 52, for perfect sync"}
        self.vmc_shapes = choice_menu("VMC shapes", window, settings.vmc_shapes, shapes)
        self.cameras = on_demand("Cameras", window, self._list_cameras)
        session.sources.cameras.connect(lambda: self.cameras.aboutToShow.emit())  # It may be open by then.
        self.recent = on_demand("Recent", window, self._list_recent)
        self.displays = on_demand("Display", window, self._list_displays)
        self.second = on_demand("Also plot", window, self._list_people)
        self.view_bars = {name: Bar() for name in views.all}
        of_view = {name: view.add_controls(c, self.view_bars[name]) for name, view in views.all.items()}

        def views_in(menu: str) -> list[QAction]:
            return [c.views[name] for name, view in views.all.items() if view.menu == menu]

        def their_commands(menu: str) -> list[QAction | QMenu]:
            return [each for name, view in views.all.items() if view.menu == menu for each in of_view[name]]

        self.playback = self._menu(
            "Playback",
            [c.play, c.back, c.forward, c.skip_back, c.skip_on, c.rewind],
            [self.speed, c.slower, c.faster, c.loop, c.mute],
        )
        self.source = self._menu(
            "&Source",
            [c.camera, self.cameras, self.resolution, self.fps],
            [c.open_file, c.open_folder, c.open_url, self.recent, c.demo],
            [self.playback, c.stop],
        )
        self.source.aboutToShow.connect(session.sources.look_for_cameras)
        self.overlay = self._menu("Overlay", c.main_overlays, c.other_overlays)
        self.panels = self._menu("Panels")
        self.view = self._menu(
            "&View", views_in("View"), their_commands("View"), [self.overlay, self.panels, self.second]
        )
        self.tracker = self._menu(
            "&Tracker",
            [c.pin, c.unpin, c.search],
            [c.centre, c.uncentre, c.save_calibration, c.load_calibration],
            [*views_in("Tracker"), *their_commands("Tracker")],
            [self.fitter, c.load_model, c.built_in_model],
        )
        self.fitter.addSeparator()
        self.fitter.addAction(c.next_fitter)
        self.output_look = self._menu(
            "Look of the output window",
            choice_menu(
                "", window, settings.output_content, {each: f"The {each}" for each in OUTPUT_CONTENTS}
            ).actions(),
            choice_menu(
                "", window, settings.output_size, {each: each.replace("x", "×") for each in OUTPUT_SIZES}
            ).actions(),
            [
                *choice_menu(
                    "", window, settings.key_colour, {each: f"On {each}" for each in KEY_COLOURS}
                ).actions(),
                c.key_colour,
            ],
        )
        self.output = self._menu(
            "&Output",
            [c.record, c.snapshot, c.choose_folder],
            [c.export, c.export_folder, c.blur],
            [c.report, c.report_on_results],
            [c.output_window, self.output_look],
            [*c.streams, c.resume_streams],
            [*c.stream_mirrors, self.vmc_shapes, c.vmc_bones],
        )
        self.presentation = self._menu(
            "&Present",
            [c.present, c.next_cue, c.previous_cue],
            [*views_in("Present"), self._menu("Experiments", their_commands("Present"))],
            [self.displays, c.standby, c.choose_standby],
        )
        self.help = self._menu("&Help")
        self.all = [self.source, self.view, self.tracker, self.output, self.presentation, self.help]

    def _menu(self, title: str, *groups: Iterable[QAction | QMenu]) -> QMenu:
        menu = QMenu(title, self._window)
        for group in groups:
            if not menu.isEmpty():
                menu.addSeparator()
            for entry in group:
                menu.addAction(entry.menuAction() if isinstance(entry, QMenu) else entry)
        return menu

    def _list_cameras(self, menu: QMenu) -> None:
        sources, location = self._session.sources, self._session.player.location.value
        for camera in sources.cameras.value:
            add_entry(menu, camera.name, partial(sources.open_camera, camera), camera.number == location)
        if not sources.cameras.value:
            add_entry(menu, "None found", lambda: None).setEnabled(False)

    def _list_recent(self, menu: QMenu) -> None:
        recent = self._session.settings.recent
        for entry in recent.value:
            name = entry if is_url(entry) else f"{Path(entry).name} — {Path(entry).parent}"
            add_entry(menu, name, partial(self._session.sources.open, entry))
        menu.addSeparator()
        add_entry(menu, "Clear the list", partial(recent.set, [])).setEnabled(bool(recent.value))

    def _list_displays(self, menu: QMenu) -> None:
        chosen = self._session.settings.stage_display
        add_entry(menu, "Automatic: the other display, if any", partial(chosen.set, ""), not chosen.value)
        for screen in QGuiApplication.screens():
            name = f"{screen.name()} ({screen.size().width()}×{screen.size().height()})"
            add_entry(menu, name, partial(chosen.set, screen.name()), screen.name() == chosen.value)

    def _list_people(self, menu: QMenu) -> None:
        feed, review = self._session.feed, self._session.review
        shown, people = feed.display_frame.value, review.people.value
        in_view = [face.id for face in shown.result.faces] if shown else []
        add_entry(menu, "Nobody", partial(feed.second.set, None), feed.second.value is None)
        for person in sorted(people.frames_of if people else in_view):
            add_entry(
                menu, review.label(person), partial(feed.second.set, person), person == feed.second.value
            )
