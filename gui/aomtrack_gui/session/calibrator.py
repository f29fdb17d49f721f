"""Sets, saves and loads the calibration: a person's resting face, gaze and centred pose."""

from dataclasses import replace
from pathlib import Path

from aomtrack.analysis.rest import calibration_of
from aomtrack.blendshapes import NAMES
from aomtrack.calibration import Calibration
from aomtrack.errors import AomtrackError
from aomtrack_gui.session.feed import Feed
from aomtrack_gui.session.jobs import JobRunner
from aomtrack_gui.session.messages import Messages
from aomtrack_gui.session.tracker_setup import TrackerSetup
from aomtrack_gui.session.value import Value

_NEUTRAL = Calibration((0.0,) * len(NAMES), (0, 0, 0, 0), (0, 0, 0), (0, 0, 0))


class Calibrator:
    def __init__(self, jobs: JobRunner, feed: Feed, setup: TrackerSetup, messages: Messages) -> None:
        self._jobs, self._feed, self._setup, self._messages = jobs, feed, setup, messages
        self._current: Value[Calibration | None] = Value(None)
        self._current.connect(lambda calibration: feed.centre.set(calibration and calibration.pose))
        setup.options.bind(lambda options: self._current.set(options.calibration))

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
            self.use(calibration)
            self._messages.info(f"Using {path}")

        self._jobs.run("calibration", lambda: Calibration.load(path), use, self._messages.error)
