"""Keeps the screen awake during a talk."""

from threading import Event

from aomtrack.errors import AomtrackError
from aomtrack_gui.session.jobs import JobRunner, ignore
from aomtrack_gui.session.messages import Messages


class KeepAwake:
    def __init__(self, jobs: JobRunner, messages: Messages) -> None:
        self._jobs, self._messages = jobs, messages
        self._released = Event()

    def hold(self, held: bool) -> None:
        self._released.set()
        if held:
            released = self._released = Event()
            self._jobs.run("awake", lambda: _stay_awake(released), ignore, self._messages.error)


def _stay_awake(released: Event) -> None:
    """On a thread of its own, because asking the desktop can block."""
    from wakepy import keep

    with keep.presenting(on_fail="pass") as mode:
        if not mode.active:
            raise AomtrackError("this desktop may still let the screen sleep: check its power settings")
        released.wait()
