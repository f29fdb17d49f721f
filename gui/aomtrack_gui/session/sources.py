"""Chooses the source: a camera by name, anything else by location, or the standby clip."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from psygnal import Signal

from aomtrack.results.formats import TABLE_FORMATS
from aomtrack.results.reading import read_results
from aomtrack.results.table import Results
from aomtrack.results.videos import check_video, find_video
from aomtrack.sources.base import State, Status
from aomtrack.sources.camera import CameraInfo, list_cameras
from aomtrack.sources.names import DEMO, is_camera, is_url
from aomtrack_gui.session.jobs import JobRunner
from aomtrack_gui.session.messages import Messages
from aomtrack_gui.session.player import Location, Player
from aomtrack_gui.session.settings import Settings
from aomtrack_gui.session.value import T, Value


class ResultsFile(NamedTuple):
    path: Path
    results: Results


class Sources:
    video_needed = Signal(object)
    """With results whose video was not found."""

    def __init__(self, jobs: JobRunner, settings: Settings, player: Player, messages: Messages) -> None:
        self._jobs, self._settings, self._player, self._messages = jobs, settings, player, messages
        self.cameras: Value[list[CameraInfo]] = Value([])
        self.standing_by = Value(False)
        self.listed: Value[dict[str, str]] = Value({})
        """The locations in the open folder of videos, each with a name to show."""
        self.folder: Path | None = None
        """That folder."""
        self.results: ResultsFile | None = None
        """Those that were opened with the video."""
        self._before_standby: Location | None = None
        settings.resolution.connect(self._reopen_camera)
        settings.fps.connect(self._reopen_camera)
        player.status.connect(self._fall_back)

    def open(self, location: Location) -> None:
        """A string of digits is a camera's number, as on the command line."""
        text = str(location)
        is_path = not (is_camera(text) or is_url(text) or text == DEMO)
        if is_path and os.path.isdir(text):  # noqa: PTH112 - it never raises
            self._look_first(lambda: _list_videos(Path(text)), lambda videos: self._open_folder(text, videos))
        elif is_path and Path(text).suffix.lower() in TABLE_FORMATS:
            self._look_first(lambda: _read_results(Path(text)), lambda found: self._open_results(*found))
        else:
            self._forget_files()
            self._play(int(location) if is_camera(text) else location)

    def open_results(self, results: ResultsFile, video: Path | str) -> None:
        """With the video that the user has chosen, if it is theirs."""
        self._look_first(
            lambda: check_video(Path(video), results.results), lambda _: self._open_results(results, video)
        )

    def _open_results(self, results: ResultsFile, video: Path | str | None) -> None:
        if video is None:
            self._player.status.set(Status(State.BROKEN, f"the video of {results.path} was not found"))
            self.video_needed.emit(results)
        else:
            self.results = results
            self._settings.add_recent(str(results.path.absolute()))
            self._play(str(Path(video).absolute()))

    @property
    def listed_number(self) -> int:
        """The open one's place in the list, or -1."""
        locations = list(self.listed.value)
        return (
            locations.index(self._player.location.value) if self._player.location.value in locations else -1
        )

    def open_listed(self, number: int) -> None:
        if 0 <= number < len(self.listed.value):
            self._play(list(self.listed.value)[number])

    def open_demo(self) -> None:
        self.open(DEMO)

    def stop(self) -> None:
        self.standing_by.set(False)
        self._forget_files()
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
            self._play(self._before_standby)

    def _play(self, location: Location) -> None:
        self.standing_by.set(False)
        self._player.open(location)

    def _forget_files(self) -> None:
        self.results = self.folder = None
        self.listed.set({})

    def _look_first(self, look: Callable[[], T], then: Callable[[T], object]) -> None:
        self.stop()
        status = self._player.status
        status.set(Status(State.OPENING))
        self._player.job.run("look", look, then, lambda fault: status.set(Status(State.BROKEN, fault)))

    def _open_folder(self, folder: str, videos: dict[str, str]) -> None:
        self.folder = Path(folder).absolute() if videos else None
        self.listed.set(videos)
        if videos:
            self._settings.add_recent(str(Path(folder).absolute()))
        self._play(next(iter(videos), folder))

    def _fall_back(self, status: Status | None) -> None:
        """The standby key must show something, even if the clip has been moved."""
        broken = status is not None and status.state == State.BROKEN
        if status and broken and self.standing_by.value and self._player.location.value != DEMO:
            self._messages.error(status.message)
            self._jobs.post(self._player.open, DEMO)

    def _reopen_camera(self) -> None:
        if isinstance(self._player.location.value, int):
            self._player.reopen()


def _list_videos(folder: Path) -> dict[str, str]:
    """Those of sub-folders too, and last the folder itself if it also holds photos."""
    from aomtrack.sources.media import find_media

    media = find_media(folder)
    videos = {str(path.absolute()): str(path.relative_to(folder)) for path in media.videos}
    has_photos = any(photo.parent == folder for photo in media.photos)
    return videos | {str(folder): "The photos"} if videos and has_photos else videos


def _read_results(path: Path) -> tuple[ResultsFile, Path | None]:
    results = read_results(path)
    return ResultsFile(path, results), find_video(path, results)
