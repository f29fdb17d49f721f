"""Every command of the app, once: its name, keys and tooltip, what it does, and when it can."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtGui import QAction, QKeySequence
from PyQt6.QtWidgets import QWidget

from aomtrack_gui.controls.dialogs import Dialogs
from aomtrack_gui.controls.icons import icon
from aomtrack_gui.session.display_frame import View
from aomtrack_gui.session.learning import Phase
from aomtrack_gui.session.session import Session
from aomtrack_gui.session.value import Value, connect_all

SKIP_SECONDS = 5

_VIEWS = {
    View.TRACK: "Track faces",
    View.INSIDE: "Inside the model",
    View.STEP: "Step through the fit",
    View.SHAPES: "Shape modes",
    View.COMPARE: "Two fitters side by side",
    View.LEARN: "Learn my face",
    View.SHADOW: "Brightness against orientations",
    View.AVATAR: "A 3D avatar",
}


class Commands:
    def __init__(
        self, window: QWidget, session: Session, dialogs: Dialogs, snapshot: Callable[[], object]
    ) -> None:
        self._window, self._session = window, session
        self.for_presentation: list[QAction] = []
        """Those that never open a dialog."""
        self._add_sources(dialogs)
        self._add_playback()
        self._add_views()
        self._add_tracking(dialogs)
        self._add_outputs(dialogs)
        self.snapshot = self.add("Save a snapshot", "S Ctrl+S", snapshot, short="Snapshot")
        player, learning = session.player, session.learning
        connect_all(
            self._refresh,
            *(player.source, player.pipeline, player.paused, session.view, session.stepper.playing),
            *(session.setup.model, session.export.path, session.feed.centre, session.feed.pinned),
            *(learning.phase, learning.result),
        )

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

    def _switch(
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
        self.present = self._switch("Stage mode", "F5 Shift+F5 F11", session.presenting, short="Present")
        # A clicker's "blank" button sends B or a full stop.
        self.standby = self._switch("Standby clip", "B .", sources.standing_by, sources.set_standing_by)
        self.choose_standby = self.add("Choose the standby clip…", "", dialogs.choose_standby_clip)

    def _add_playback(self) -> None:
        session, player = self._session, self._session.player
        self.play = self.add("Play or pause", "Space", session.toggle_play)
        self.back = self.add("Step back", "Left", partial(session.step, -1))
        self.forward = self.add("Step forward", "Right", partial(session.step, 1))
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
        self.loop = self._switch("Loop", "Ctrl+L", player.looping, player.set_looping)

    def _add_views(self) -> None:
        session, settings = self._session, self._session.settings
        self.views: dict[View, QAction] = {}
        for number, view in enumerate(View, 1):
            showing = Value(False)
            session.view.bind(partial(lambda view, showing, now: showing.set(now == view), view, showing))
            show = partial(session.view.set, view)
            self.views[view] = self.add(_VIEWS[view], str(number), show, short=view.value, shows=showing)
        self.next_view = self.add("Next view", "PgDown", partial(session.cycle_view, 1))
        self.previous_view = self.add("Previous view", "PgUp", partial(session.cycle_view, -1))
        self.freeze = self.add("Freeze the frame, or go on", "F", session.toggle_freeze, short="Unfreeze")
        self.knock = self.add("Knock the shape away", "K", session.knock, short="Knock it away")
        self.play_modes = self.add(
            "Play the shape modes, or stop", "Y", session.toggle_shape_modes, short="Play"
        )
        self.next_cover = self.add("Shadow or patch", "X", session.next_cover)
        self.avatar_alone = self.add(
            "The avatar alone, on a key colour",
            "V",
            session.toggle_avatar_alone,
            short="Alone",
            shows=settings.avatar_alone,
        )
        self.key_colour = self.add("Next key colour", "Shift+V", session.next_key_colour)
        self.overlays = [
            self._switch("Picture", "Shift+P", settings.picture),
            self._switch("Points", "P", settings.points),
            self._switch("Contours", "C", settings.contours),
            self._switch("Mesh", "W", settings.mesh),
            self._switch("3D mesh", "Shift+W", settings.head_mesh, short="3D"),
            self._switch("Id and confidence", "I", settings.labels, short="Labels"),
            self._switch("Head axes", "A", settings.axes, short="Axes"),
            self._switch("Mirror", "M", session.mirrored, session.set_mirrored),
        ]

    def _add_tracking(self, dialogs: Dialogs) -> None:
        session, learning = self._session, self._session.learning
        self.search = self.add("Search afresh", "R", session.reset_tracker)
        self.pin = self.add("Pin the primary face, then the next", "N", session.pin_next, short="Pin")
        self.unpin = self.add("Unpin", "U", session.unpin)
        self.next_fitter = self.add("Next fitter", "T", session.setup.next_fitter)
        self.next_compared = self.add(
            "Next fitter to compare with", "Shift+T", session.setup.next_compared_fitter
        )
        self.centre = self.add(
            "Calibrate, and centre the pose", "Z", session.calibrator.calibrate, short="Calibrate"
        )
        self.uncentre = self.add("Clear the calibration", "Shift+Z", partial(session.calibrator.use, None))
        self.save_calibration = self.add("Save the calibration…", "", dialogs.save_calibration)
        self.load_calibration = self.add("Load a calibration…", "", dialogs.load_calibration)
        self.learn = self.add("Start or finish learning", "L", session.toggle_learning)
        self.cancel_learning = self.add("Cancel learning", "", learning.cancel, short="Cancel")
        self.personal = self._switch("Use my model", "O", learning.in_use, learning.use)
        self.save_personal = self.add("Save my model…", "", dialogs.save_personal_model, short="Save…")
        self.forget_personal = self.add("Forget my model", "", learning.forget, short="Forget")
        self.load_model = self.add("Load a model…", "", dialogs.load_model)
        self.built_in_model = self.add("Use the built-in model", "", partial(session.setup.load_model, None))

    def _add_outputs(self, dialogs: Dialogs) -> None:
        session, recorder = self._session, self._session.recorder
        text = "Record the camera and its CSV"
        self.record = self._switch(text, "Ctrl+R", recorder.recording, recorder.set_recording, short="Record")
        self.record.setIcon(icon("record"))
        self.export = self.add(
            "Export the file's tracks or video…", "Ctrl+E", dialogs.export, short="Export…"
        )
        self.export_folder = self.add(
            "Export the folder into a batch's results…", "Ctrl+Shift+E", dialogs.export_folder
        )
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
            self._switch(f"Mirror the {stream.protocol.label} avatar", "", stream.mirror)
            for stream in session.streams
            if stream.protocol.mirrors
        ]
        self.vmc_bones = self._switch("Turn the VMC avatar's head and eyes", "", session.settings.vmc_bones)

    def _refresh(self) -> None:
        session, player, learning = self._session, self._session.player, self._session.learning
        seekable, collecting = player.frame_count > 1, learning.phase.value == Phase.COLLECTING
        tracking = player.pipeline.value is not None and session.setup.model.value is not None
        for actions, enabled in (
            ([self.play], seekable or player.live or session.frozen),
            ([self.back, self.forward], seekable or session.frozen),
            ([self.skip_back, self.skip_on, self.rewind, self.slower, self.faster, self.loop], seekable),
            ([self.search, self.centre, self.pin], tracking),
            ([self.unpin], tracking and session.feed.pinned.value is not None),
            ([self.uncentre, self.save_calibration], session.feed.centre.value is not None),
            ([self.learn], tracking and learning.phase.value != Phase.SOLVING),
            ([self.cancel_learning], learning.phase.value != Phase.IDLE),
            (
                [self.personal, self.save_personal, self.forget_personal],
                bool(learning.result.value) and not collecting,
            ),
            ([self.record], session.recorder.possible),
            ([self.export], session.export.possible),
            ([self.export_folder], session.export.possible and session.sources.folder is not None),
        ):
            for action in actions:
                action.setEnabled(enabled)
        running = player.source.value is not None and not player.paused.value
        self.play.setIcon(self._play_icons[session.stepper.playing.value if session.frozen else running])
        self.pin.setIconText("Pin" if session.feed.pinned.value is None else "Pin next")
        self.learn.setIconText("Finish" if collecting else "Start learning")
