"""What to say in the picture area when there is no picture, or when it cannot be trusted."""

from enum import Enum
from typing import NamedTuple

from aomtrack.sources.base import State, Status
from aomtrack_gui.session.jobs import JobRunner
from aomtrack_gui.session.messages import sentence
from aomtrack_gui.session.player import Player
from aomtrack_gui.session.tracker_setup import TrackerSetup
from aomtrack_gui.session.value import Value, connect_all

OPENING_GRACE = 0.4
"""Seconds. A source that opens sooner gets no notice, which would only flash."""


class NoticeAction(Enum):
    RETRY = "Try again"
    CAMERA = "Use the camera"
    FILE = "Open a file…"
    DEMO = "Play the demo"
    DEFAULTS = "Try the default model and settings"


class Notice(NamedTuple):
    title: str
    detail: str = ""
    offers: tuple[NoticeAction, ...] = ()
    is_error: bool = True


_OTHER_SOURCES = (NoticeAction.FILE, NoticeAction.DEMO)
_ALL_SOURCES = (NoticeAction.CAMERA, *_OTHER_SOURCES)
_RETRYING = "Still trying."

_TITLES = {
    State.MISSING: "No {}",
    State.BUSY: "The {} is busy",
    State.DENIED: "No access to the {}",
    State.UNPLUGGED: "The {} is disconnected",
    State.STALLED: "The {} has stalled",
    State.BLACK: "The picture is black",
}


class Notices:
    def __init__(self, jobs: JobRunner, player: Player, setup: TrackerSetup) -> None:
        self._jobs, self._player, self._setup = jobs, player, setup
        self.current: Value[Notice | None] = Value(None)
        connect_all(self._update, player.status, setup.error)

    def _update(self) -> None:
        status = self._player.status.value
        if status and status.state == State.OPENING and not self._setup.error.value:
            self.current.set(None)
            self._jobs.later(OPENING_GRACE, lambda: self._show(status))
        else:
            self._show(status)

    def _show(self, status: Status | None) -> None:
        if status is self._player.status.value:
            self.current.set(_notice_for(status, self._player, self._setup.error.value))


def _notice_for(status: Status | None, player: Player, tracker_error: str) -> Notice | None:
    if tracker_error:
        return Notice("The tracker could not start", sentence(tracker_error), (NoticeAction.DEFAULTS,))
    if status is None:
        return Notice(
            "Nothing is open", "Choose a source, or drop a video or a photo here.", _ALL_SOURCES, False
        )
    if status.state == State.OPENING:
        return Notice(status.message or "Opening…", is_error=False)
    kind = "camera" if isinstance(player.location.value, int) else "stream"
    if status.state == State.BROKEN and (player.live or kind == "camera"):
        return Notice(
            f"The {kind} has failed", sentence(status.message), (NoticeAction.RETRY, *_OTHER_SOURCES)
        )
    if status.state == State.BROKEN:
        title = "Playback has stopped" if player.frame_count else "This cannot be played"
        return Notice(title, sentence(status.message), _ALL_SOURCES)
    if status.state in _TITLES:
        waits = status.state in (State.MISSING, State.BUSY)
        detail = f"{status.message} {_RETRYING}" if waits else status.message
        return Notice(_TITLES[status.state].format(kind), detail, _OTHER_SOURCES)
    return None
