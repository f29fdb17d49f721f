"""Each command, once: its name, keys and tooltip, what it does, and when it can. A view adds its own."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtGui import QAction, QKeySequence
from PyQt6.QtWidgets import QWidget

from aomtrack_gui.controls.dialogs import Dialogs
from aomtrack_gui.controls.icons import icon
from aomtrack_gui.session.session import Session
from aomtrack_gui.session.value import Value, connect_all
from aomtrack_gui.views.registry import Views
from aomtrack_gui.views.view import View

SKIP_SECONDS = 5


class Commands:
    def __init__(
        self,
        window: QWidget,
        session: Session,
        views: Views,
        dialogs: Dialogs,
        snapshot: Callable[[], object],
    ) -> None:
        self._window, self._session, self._views, self.dialogs = window, session, views, dialogs
        self.for_presentation: list[QAction] = []
        """Those that never open a dialog."""
        self._add_sources(dialogs)
        self._add_playback()
        self._add_views()
        self._add_tracking(dialogs)
        self._add_outputs(dialogs)
        self.snapshot = self.add("Save a snapshot", "S Ctrl+S", snapshot, short="Snapshot")
        player, feed = session.player, session.feed
        connect_all(
            self._refresh,
            *(player.source, player.pipeline, player.paused, session.view),
            *(session.setup.model, session.export.path, feed.centre, feed.pinned, session.review.percent),
        )
        connect_all(self._show_whether_playing, player.source, player.paused, views.changed)

    def add(
        self,
        text: str,
        keys: str,
        do: Callable[[], object],
        *,
        short: str = "",
        shows: Value[bool] | None = None,
        while_presenting: bool = True,
    ) -> QAction:
        """`keys` is space-separated. `short` is the name on a button. It is ticked while `shows` is true."""
        action = QAction(text, self._window)
        action.setShortcuts([QKeySequence(key) for key in keys.split()])
        action.setIconText(short)
        action.setIconVisibleInMenu(False)
        key = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(text.rstrip("…") + (f" ({key})" if key else ""))
        action.triggered.connect(lambda: do())
        if shows is not None:
            action.setCheckable(True)
            action.setAutoRepeat(False)
            shows.bind(action.setChecked)
            action.triggered.connect(lambda: action.setChecked(shows.value))
        self._window.addAction(action)
        if while_presenting and not text.endswith("…"):
            self.for_presentation.append(action)
        return action

    def switch(
        self,
        text: str,
        keys: str,
        value: Value[bool],
        do: Callable[[bool], object] | None = None,
        short: str = "",
    ) -> QAction:
        return self.add(text, keys, lambda: (do or value.set)(not value.value), short=short, shows=value)

    def _add_sources(self, dialogs: Dialogs) -> None:
        session, sources = self._session, self._session.sources
        self.camera = self.add("Use the camera", "Ctrl+K", sources.open_usual_camera)
        self.open_file = self.add("Open a video, photo or results…", "Ctrl+O", dialogs.open_file)
        self.open_folder = self.add("Open a folder of videos or photos…", "", dialogs.open_folder)
        self.open_url = self.add("Open a network stream…", "Ctrl+U", dialogs.open_url)
        self.demo = self.add("Play the demo", "Ctrl+D", sources.open_demo)
        self.stop = self.add("Stop", "Ctrl+W", sources.stop)
        self.stop.setIcon(icon("stop"))
        self.present = self.switch(
            "Give the talk, full screen", "F5 Shift+F5 F11", session.presenting, short="Present"
        )
        # A clicker's "blank" button sends B or a full stop.
        self.standby = self.switch("Standby clip", "B .", sources.standing_by, sources.set_standing_by)
        self.choose_standby = self.add("Choose the standby clip…", "", dialogs.choose_standby_clip)

    def _add_playback(self) -> None:
        session, player, views = self._session, self._session.player, self._views
        self.play = self.add("Play or pause", "Space", lambda: views.current.toggle_play())
        self.back = self.add("Step back", "Left", lambda: views.current.step(-1))
        self.forward = self.add("Step forward", "Right", lambda: views.current.step(1))
        self.back.setIcon(icon("back"))
        self.forward.setIcon(icon("forward"))
        self._play_icons = {True: icon("pause"), False: icon("play")}
        self.skip_back = self.add(
            f"Back {SKIP_SECONDS} s", "Shift+Left", partial(session.skip, -SKIP_SECONDS)
        )
        self.skip_on = self.add(
            f"Forward {SKIP_SECONDS} s", "Shift+Right", partial(session.skip, SKIP_SECONDS)
        )
        self.rewind = self.add("Go to the start", "Home", partial(player.seek, 0))
        self.slower = self.add("Slower", "[", partial(player.change_speed, -1))
        self.faster = self.add("Faster", "]", partial(player.change_speed, 1))
        self.loop = self.switch("Loop", "Ctrl+L", player.looping, player.set_looping)
        self.mute = self.switch("Mute", "Shift+M", session.settings.muted)

    def _add_views(self) -> None:
        session, settings = self._session, self._session.settings
        self.views = {name: self._add_view(view) for name, view in self._views.all.items()}
        self.next_cue = self.add("Next in the talk", "PgDown", partial(self._views.advance, 1))
        self.previous_cue = self.add("Back in the talk", "PgUp", partial(self._views.advance, -1))
        self.main_overlays = [
            self.switch("Points", "P", settings.points),
            self.switch("Contours", "C", settings.contours),
            self.switch("Pupils and gaze", "Shift+A", settings.gaze, short="Gaze"),
            self.switch("Id and confidence", "I", settings.labels, short="Labels"),
            self.switch("Mirror", "M", session.mirrored, session.set_mirrored),
        ]
        self.other_overlays = [
            self.switch("Picture", "Shift+P", settings.picture),
            self.switch("Mesh", "W", settings.mesh),
            self.switch("3D mesh", "Shift+W", settings.head_mesh),
            self.switch("Head axes", "A", settings.axes),
        ]

    def _add_view(self, view: View) -> QAction:
        on_show = Value(False)
        connect_all(lambda: on_show.set(view.on_show), self._session.view)
        return self.add(view.name, view.key, view.show, shows=on_show)

    def _add_tracking(self, dialogs: Dialogs) -> None:
        session = self._session
        self.search = self.add("Search afresh", "R", session.reset_tracker)
        self.pin = self.add("Keep this face primary, or choose the next", "N", session.pin_next)
        self.unpin = self.add("Choose the primary face automatically", "U", session.unpin)
        self.next_fitter = self.add("Next fitter", "T", session.setup.next_fitter)
        self.centre = self.add(
            "Calibrate, and centre the pose", "Z", session.calibrator.calibrate, short="Calibrate"
        )
        self.uncentre = self.add("Clear the calibration", "Shift+Z", partial(session.calibrator.use, None))
        self.save_calibration = self.add("Save the calibration…", "", dialogs.save_calibration)
        self.load_calibration = self.add("Load a calibration…", "", dialogs.load_calibration)
        self.load_model = self.add("Load a model…", "", dialogs.load_model)
        self.built_in_model = self.add("Use the built-in model", "", partial(session.setup.load_model, None))

    def _add_outputs(self, dialogs: Dialogs) -> None:
        session, recorder = self._session, self._session.recorder
        text = "Record the camera and its CSV"
        self.record = self.switch(text, "Ctrl+R", recorder.recording, recorder.set_recording, short="Record")
        self.record.setIcon(icon("record"))
        self.export = self.add(
            "Export the file's tracks or video…", "Ctrl+E", dialogs.export, short="Export…"
        )
        self.export_folder = self.add(
            "Export the folder into a batch's results…", "Ctrl+Shift+E", dialogs.export_folder
        )
        self.blur = self.add("Export with faces blurred…", "", dialogs.blur)
        self.report = self.add("Report on this video…", "", dialogs.report)
        self.report_on_results = self.add("Report on a folder of results…", "", dialogs.report_on_results)
        self.choose_folder = self.add("Folder for recordings and snapshots…", "", dialogs.choose_save_folder)
        self.streams = [
            self.add(
                f"Stream to {stream.protocol.label}…",
                "",
                partial(dialogs.toggle_stream, stream),
                shows=stream.sending,
            )
            for stream in session.streams
        ]
        self.stream_mirrors = [
            self.switch(f"Mirror the {stream.protocol.label} avatar", "", stream.mirror)
            for stream in session.streams
            if stream.protocol.mirrors
        ]
        settings = session.settings
        self.resume_streams = self.switch("Resume streams at start", "", settings.resume_streams)
        self.output_window = self.switch(
            "Output window, for OBS", "Shift+O", settings.output_window, short="Output window"
        )
        self.key_colour = self.add("Next key colour", "Shift+V", settings.next_key_colour)
        self.vmc_bones = self.switch("Turn the VMC avatar's head and eyes", "", settings.vmc_bones)

    def _refresh(self) -> None:
        session, player, frozen = self._session, self._session.player, self._views.current.frozen
        seekable, tracking = player.frame_count > 1, session.tracking
        for actions, enabled in (
            ([self.play], seekable or player.live or frozen),
            ([self.back, self.forward], seekable or frozen),
            ([self.skip_back, self.skip_on, self.rewind, self.slower, self.faster, self.loop], seekable),
            ([self.search, self.centre, self.pin], tracking),
            ([self.unpin], tracking and session.feed.pinned.value is not None),
            ([self.uncentre, self.save_calibration], session.feed.centre.value is not None),
            ([self.record], session.recorder.possible),
            ([self.export, self.blur], session.export.possible),
            ([self.report], session.export.possible and session.review.finished is not None),
            ([self.report_on_results], session.export.path.value is None),
            ([self.export_folder], session.export.possible and session.sources.folder is not None),
        ):
            for action in actions:
                action.setEnabled(enabled)

    def _show_whether_playing(self) -> None:
        if (
            wanted := self._play_icons[self._views.current.playing]
        ).cacheKey() != self.play.icon().cacheKey():
            self.play.setIcon(wanted)
