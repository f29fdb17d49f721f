"""What to say in the picture area when there is no picture, or when it cannot be trusted."""

from enum import Enum
from typing import NamedTuple

from aomtrack.sources.base import State, Status
from aomtrack_gui.session.messages import sentence


class Offer(Enum):
    CAMERA = "Use the camera"
    FILE = "Open a file…"
    DEMO = "Play the demo"
    DEFAULTS = "Use the built-in model"


class Notice(NamedTuple):
    title: str
    detail: str = ""
    offers: tuple[Offer, ...] = ()
    is_fault: bool = True


_ELSEWHERE = (Offer.FILE, Offer.DEMO)
_ANYWHERE = (Offer.CAMERA, *_ELSEWHERE)
_RETRYING = "The picture will come up by itself when it can."

_TITLES = {
    State.MISSING: "No {}",
    State.BUSY: "The {} is busy",
    State.DENIED: "The {} is not allowed",
    State.UNPLUGGED: "The {} has gone",
    State.STALLED: "The {} has stalled",
    State.BLACK: "The picture is black",
}


def notice_for(status: Status | None, is_camera: bool, tracker_fault: str) -> Notice | None:
    if tracker_fault:
        return Notice("The tracker could not start", sentence(tracker_fault), (Offer.DEFAULTS,))
    if status is None:
        return Notice(
            "Nothing is open", "Choose a source, or drop a video or a photo here.", _ANYWHERE, False
        )
    if status.state == State.OPENING:
        return Notice(status.message or "Opening…", is_fault=False)
    if status.state == State.BROKEN:
        return Notice("This cannot be played", sentence(status.message), _ANYWHERE)
    if title := _TITLES.get(status.state):
        waits = status.state in (State.MISSING, State.BUSY)
        detail = f"{status.message} {_RETRYING}" if waits else status.message
        return Notice(title.format("camera" if is_camera else "stream"), detail, _ELSEWHERE)
    return None
