"""What to say in the picture area when there is no picture, or when it cannot be trusted."""

from enum import Enum
from typing import NamedTuple

from aomtrack.sources.base import State, Status
from aomtrack_gui.session.fitting import Fitting
from aomtrack_gui.session.jobs import Jobs
from aomtrack_gui.session.messages import sentence
from aomtrack_gui.session.observable import Value, on_any
from aomtrack_gui.session.player import Player

OPENING_GRACE = 0.4
"""Seconds. A source that opens sooner gets no notice, which would only flash."""


class Offer(Enum):
    CAMERA = "Use the camera"
    FILE = "Open a file…"
    DEMO = "Play the demo"
    DEFAULTS = "Try the default model and settings"


class Notice(NamedTuple):
    title: str
    detail: str = ""
    offers: tuple[Offer, ...] = ()
    is_fault: bool = True


_ELSEWHERE = (Offer.FILE, Offer.DEMO)
_ANYWHERE = (Offer.CAMERA, *_ELSEWHERE)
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
    def __init__(self, jobs: Jobs, player: Player, fitting: Fitting) -> None:
        self._jobs, self._player, self._fitting = jobs, player, fitting
        self.current: Value[Notice | None] = Value(None)
        on_any(self._update, player.status, fitting.fault)

    def _update(self) -> None:
        status = self._player.status.value
        if status and status.state == State.OPENING and not self._fitting.fault.value:
            self.current.set(None)
            self._jobs.later(OPENING_GRACE, lambda: self._show(status))
        else:
            self._show(status)

    def _show(self, status: Status | None) -> None:
        if status is self._player.status.value:
            self.current.set(_notice_for(status, self._player, self._fitting.fault.value))


def _notice_for(status: Status | None, player: Player, tracker_fault: str) -> Notice | None:
    if tracker_fault:
        return Notice("The tracker could not start", sentence(tracker_fault), (Offer.DEFAULTS,))
    if status is None:
        return Notice(
            "Nothing is open", "Choose a source, or drop a video or a photo here.", _ANYWHERE, False
        )
    if status.state == State.OPENING:
        return Notice(status.message or "Opening…", is_fault=False)
    if status.state == State.BROKEN:
        title = "Playback has stopped" if player.frame_count else "This cannot be played"
        return Notice(title, sentence(status.message), _ANYWHERE)
    if status.state in _TITLES:
        kind = "camera" if isinstance(player.location.value, int) else "stream"
        waits = status.state in (State.MISSING, State.BUSY)
        detail = f"{status.message} {_RETRYING}" if waits else status.message
        return Notice(_TITLES[status.state].format(kind), detail, _ELSEWHERE)
    return None
