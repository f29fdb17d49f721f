"""Live streams to other programs. Once asked for, a stream goes on through changes of source."""

from collections.abc import Callable

from aomtrack.outputs.base import Output
from aomtrack.outputs.streams import OpentrackOutput
from aomtrack_gui.session.feed import Feed
from aomtrack_gui.session.jobs import Jobs
from aomtrack_gui.session.messages import Messages
from aomtrack_gui.session.observable import Value
from aomtrack_gui.session.player import Player


class Stream:
    def __init__(
        self,
        name: str,
        connect: Callable[[str], Output],
        address: Value[str],
        jobs: Jobs,
        player: Player,
        feed: Feed,
        messages: Messages,
    ) -> None:
        self.name, self.address = name, address
        self._connect, self._jobs, self._player, self._feed, self._messages = (
            connect,
            jobs,
            player,
            feed,
            messages,
        )
        self.sending = Value(False)
        self._output: Output | None = None
        self._turn = 0
        player.pipeline.subscribe(lambda _: self._attach())
        player.output_faults.when(lambda fault: fault[0] is self._output, self.stop)
        feed.centre.subscribe(lambda _: self._recentre())

    def start(self, address: str) -> None:
        self.stop()
        self.address.set(address)
        self.sending.set(True)
        self._attach()

    def stop(self) -> None:
        if self._output and (pipeline := self._player.pipeline.value):
            pipeline.remove_output(self._output)
        self.sending.set(False)
        self._attach()

    def _attach(self) -> None:
        """Each pipeline gets an output of its own, as it closes it. Looking up a host can block."""
        self._output = None
        turn = self._turn = self._turn + 1
        if not self.sending.value:
            return
        address = self.address.value

        def add(output: Output) -> None:
            if turn == self._turn and (pipeline := self._player.pipeline.value):
                self._output = output
                self._recentre()
                pipeline.add_output(output)
            else:
                output.close()

        def refuse(message: str) -> None:
            if turn == self._turn:
                self.stop()
                self._messages.complain(message)

        self._jobs.run("stream", lambda: self._connect(address), add, refuse)

    def _recentre(self) -> None:
        if isinstance(self._output, OpentrackOutput):
            self._output.centre = self._feed.centre.value
