"""Passing messages: a line over the picture, where a dialog would get in the way."""

from typing import NamedTuple

from aomtrack_gui.session.jobs import Jobs
from aomtrack_gui.session.observable import Value

NEWS_SECONDS = 4.0
FAULT_SECONDS = 10.0


def sentence(message: str) -> str:
    """The library words its errors for a terminal, in lower case. A file name at the start keeps its case."""
    first = message.partition(" ")[0]
    return message[:1].upper() + message[1:] if first.rstrip(":").isalpha() else message


class Message(NamedTuple):
    text: str
    is_fault: bool = False


class Messages:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self.current: Value[Message | None] = Value(None)

    def say(self, text: str) -> None:
        self._show(Message(text), NEWS_SECONDS)

    def complain(self, text: str) -> None:
        self._show(Message(sentence(text), is_fault=True), FAULT_SECONDS)

    def _show(self, message: Message, seconds: float) -> None:
        self.current.set(None)
        self.current.set(message)
        self._jobs.later(seconds, lambda: self._expire(message))

    def _expire(self, message: Message) -> None:
        if self.current.value is message:
            self.current.set(None)
