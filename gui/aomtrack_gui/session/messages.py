"""Brief messages: a line over the picture, where a dialog would get in the way."""

from collections.abc import Sequence
from typing import NamedTuple

from aomtrack_gui.session.jobs import JobRunner
from aomtrack_gui.session.value import Value

INFO_SECONDS = 4.0
ERROR_SECONDS = 10.0
_MAX_LISTED = 5


def sentence(message: str) -> str:
    """Capitalise one of the library's lower-case errors, unless it starts with a file name."""
    first = message.partition(" ")[0]
    return message[:1].upper() + message[1:] if first.rstrip(":").isalpha() else message


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    more = len(names) - _MAX_LISTED
    return ", ".join(names[:_MAX_LISTED]) + (f" and {more} more" if more > 0 else "")


class Message(NamedTuple):
    text: str
    is_error: bool = False


class Messages:
    def __init__(self, jobs: JobRunner) -> None:
        self._jobs = jobs
        self.current: Value[Message | None] = Value(None)

    def info(self, text: str) -> None:
        self._show(Message(text), INFO_SECONDS)

    def error(self, text: str, seconds: float = ERROR_SECONDS) -> None:
        self._show(Message(sentence(text), is_error=True), seconds)

    def _show(self, message: Message, seconds: float) -> None:
        self.current.set(None)
        self.current.set(message)
        self._jobs.later(seconds, lambda: self._expire(message))

    def _expire(self, message: Message) -> None:
        if self.current.value is message:
            self.current.set(None)
