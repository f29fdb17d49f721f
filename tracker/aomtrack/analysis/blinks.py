"""Blinks as events, from `Face.eyes_closed`."""

from typing import Literal, NamedTuple

from aomtrack.face import Expression, Face

Eye = Literal["left", "right"]
_EYES: tuple[Eye, Eye] = ("left", "right")


class Blink(NamedTuple):
    """One closure of one eye, in the timestamps' seconds. A wink has no partner in the other eye."""

    eye: Eye
    start: float
    end: float


class ClosureTimer:
    """Times the closures of one face's eyes."""

    def __init__(self) -> None:
        self._since: dict[Eye, float] = {}

    def update(self, eyes_closed: tuple[bool, bool], timestamp: float) -> tuple[Blink, ...]:
        """The blinks that ended on this frame."""
        ended = []
        for eye, closed in zip(_EYES, eyes_closed, strict=True):
            if closed:
                self._since.setdefault(eye, timestamp)
            elif eye in self._since:
                ended.append(Blink(eye, self._since.pop(eye), timestamp))
        return tuple(ended)


class BlinkDetector:
    """The blinks of one face, as the command and the window report them. Use a new one after a seek."""

    def __init__(self) -> None:
        self.closed = False, False
        """Whether the image's left and right eyes are closed now."""
        self._timer = ClosureTimer()

    def update(self, face: Face | Expression, timestamp: float) -> list[Blink]:
        """The blinks that ended on this frame."""
        self.closed = face.eyes_closed
        return list(self._timer.update(self.closed, timestamp))
