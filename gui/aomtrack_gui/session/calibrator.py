"""Sets, saves and loads the calibration: a person's resting face, gaze and centred pose.

Each camera and each recording has its own, since another source shows another person or another seat.
"""

from dataclasses import replace
from pathlib import Path

from aomtrack.analysis.rest import calibration_of
from aomtrack.blendshapes import NAMES
from aomtrack.calibration import Calibration
from aomtrack.errors import AomtrackError
from aomtrack.files import writing
from aomtrack.sources import Source, open_source
from aomtrack.sources.identity import identity_of
from aomtrack_gui.session.feed import Feed
from aomtrack_gui.session.jobs import JobRunner
from aomtrack_gui.session.messages import Messages
from aomtrack_gui.session.player import Player
from aomtrack_gui.session.settings import Settings
from aomtrack_gui.session.tracker_setup import TrackerSetup
from aomtrack_gui.session.value import Value

_NEUTRAL = Calibration((0.0,) * len(NAMES), (0, 0, 0, 0), (0, 0, 0), (0, 0, 0))


class Calibrator:
    def __init__(
        self,
        jobs: JobRunner,
        settings: Settings,
        player: Player,
        feed: Feed,
        setup: TrackerSetup,
        messages: Messages,
    ) -> None:
        self._jobs, self._feed, self._setup, self._messages = jobs, feed, setup, messages
        self._settings = settings
        self._given = setup.options.value.calibration
        """The command line's. It holds for every source, until the user changes the calibration."""
        self._path: Path | None = None
        """Where that of the open source is kept."""
        self._current = Value(self._given)
        self._current.bind(lambda calibration: feed.centre.set(calibration.pose if calibration else None))
        setup.options.connect(lambda options: self._keep(options.calibration))
        player.source.connect(self._follow_source)

    def calibrate(self) -> None:
        """From the face on show. One in a mask or dark glasses can still centre its pose."""
        shown = self._feed.display_frame.value
        if (face := shown.face if shown else None) is None:
            self._messages.error("There is no face to take the centre from")
            return
        try:
            self.use(calibration_of(face))
            self._messages.info("Calibrated: this pose is the centre, and this face is at rest")
        except AomtrackError as error:
            pose = face.pose
            self.use(replace(self._current.value or _NEUTRAL, angles=pose.angles, position=pose.position))
            self._messages.error(f"Only the pose is centred. {error}")

    def use(self, calibration: Calibration | None) -> None:
        self._setup.change(calibration=calibration)

    def save(self, path: Path) -> None:
        """Replaces any file at `path`, so the caller must ask first."""
        if calibration := self._current.value:
            self._jobs.run(
                "save",
                lambda: calibration.save(path),
                lambda _: self._messages.info(f"Saved {path}"),
                self._messages.error,
            )

    def load(self, path: str) -> None:
        def use(calibration: Calibration) -> None:
            if self._path is None:
                self._messages.error("First open the camera or the recording that the calibration is for")
                return
            self.use(calibration)
            self._messages.info(f"Using {path}")

        self._jobs.run("calibration", lambda: Calibration.load(path), use, self._messages.error)

    def of_video(self, video: Path) -> Calibration | None:
        """Any thread may ask. It reads some of the file."""
        with open_source(video) as source:
            return self._given or self._stored(self._path_for(source), live=False)

    def _path_for(self, source: Source) -> Path:
        return self._settings.folder / "calibrations" / f"{identity_of(source)}.json"

    def _follow_source(self, source: Source | None) -> None:
        self._path = self._path_for(source) if source else None
        calibration = self._given
        if source and self._path and not calibration:
            try:
                calibration = self._stored(self._path, source.live)
            except AomtrackError as error:
                self._messages.error(str(error))
            if calibration:
                kind = "camera" if source.live else "recording"
                self._messages.info(f"Using your calibration of this {kind}. Shift+Z clears it.")
        self._current.set(calibration)
        self.use(calibration)

    def _stored(self, path: Path, live: bool) -> Calibration | None:
        """Earlier releases kept one calibration for every source. It goes to the first camera."""
        options = dict(self._settings.tracker.value)
        with writing(path):
            if path.exists():
                return Calibration.load(path)
        if not (live and (unclaimed := options.pop("calibration", None))):
            return None
        calibration = Calibration.from_dict(unclaimed)
        calibration.save(path)
        self._settings.tracker.set(options)
        return calibration

    def _keep(self, calibration: Calibration | None) -> None:
        if calibration == self._current.value:
            return
        given, self._given = self._given, None
        self._current.set(calibration)
        if given and not calibration:  # The source's own was not in use, so it is not the one to clear.
            return
        try:
            if self._path and calibration:
                calibration.save(self._path)
            elif self._path:
                with writing(self._path):
                    self._path.unlink(missing_ok=True)
        except AomtrackError as error:
            self._jobs.post(self._messages.error, f"The calibration will not be remembered: {error}")
