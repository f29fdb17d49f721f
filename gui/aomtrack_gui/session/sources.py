"""Chooses the source: a camera by name, anything else by location, or the standby clip."""

from aomtrack.sources.base import State, Status
from aomtrack.sources.camera import CameraInfo, list_cameras
from aomtrack.sources.names import DEMO, is_camera
from aomtrack_gui.session.jobs import JobRunner
from aomtrack_gui.session.messages import Messages
from aomtrack_gui.session.player import Location, Player
from aomtrack_gui.session.settings import Settings
from aomtrack_gui.session.value import Value


class Sources:
    def __init__(self, jobs: JobRunner, settings: Settings, player: Player, messages: Messages) -> None:
        self._jobs, self._settings, self._player, self._messages = jobs, settings, player, messages
        self.cameras: Value[list[CameraInfo]] = Value([])
        self.standing_by = Value(False)
        self._before_standby: Location | None = None
        settings.resolution.connect(self._reopen_camera)
        settings.fps.connect(self._reopen_camera)
        player.status.connect(self._fall_back)

    def open(self, location: Location) -> None:
        """A string of digits is a camera's number, as on the command line."""
        self.standing_by.set(False)
        self._player.open(int(location) if is_camera(str(location)) else location)

    def open_demo(self) -> None:
        self.open(DEMO)

    def stop(self) -> None:
        self.standing_by.set(False)
        self._player.stop()

    def open_camera(self, camera: CameraInfo) -> None:
        self._settings.camera.set(camera.name)
        self.open(camera.number)

    def open_usual_camera(self) -> None:
        """The one last chosen, by name since numbers change from day to day; failing that, the first."""
        self.stop()
        self._player.status.set(Status(State.OPENING))

        def choose(cameras: list[CameraInfo]) -> None:
            self.cameras.set(cameras)
            usual = [camera for camera in cameras if camera.name == self._settings.camera.value] or cameras
            self.open(usual[0].number if usual else 0)

        self._player.job.run("cameras", list_cameras, choose, lambda _: choose([]), discard=self.cameras.set)

    def look_for_cameras(self) -> None:
        self._jobs.run("cameras", list_cameras, self.cameras.set, self._messages.error)

    def set_standing_by(self, standing_by: bool) -> None:
        """Loop the standby clip, or the demo if none was chosen; or go back to what was showing before."""
        if standing_by == self.standing_by.value:
            return
        if standing_by:
            self._before_standby = self._player.location.value
            self.standing_by.set(True)
            self._player.open(self._settings.standby_clip.value or DEMO, always_loop=True)
        elif self._before_standby is None:
            self.open_usual_camera()
        else:
            self.open(self._before_standby)

    def _fall_back(self, status: Status | None) -> None:
        """The standby key must show something, even if the clip has been moved."""
        broken = status is not None and status.state == State.BROKEN
        if status and broken and self.standing_by.value and self._player.location.value != DEMO:
            self._messages.error(status.message)
            self._jobs.post(self._player.open, DEMO)

    def _reopen_camera(self) -> None:
        if isinstance(self._player.location.value, int):
            self._player.reopen()
