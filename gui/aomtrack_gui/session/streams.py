"""Live streams to other programs. Once started, a stream goes on through changes of source."""

from collections.abc import Iterable

from aomtrack.outputs.streams import StreamOutput, StreamProtocol, StreamRequest
from aomtrack.outputs.vmc import VmcShapes
from aomtrack_gui.session.feed import Feed
from aomtrack_gui.session.jobs import CancellableJob, JobRunner
from aomtrack_gui.session.messages import Messages
from aomtrack_gui.session.player import Player
from aomtrack_gui.session.settings import Settings
from aomtrack_gui.session.value import Value, connect_all


class StreamSender:
    def __init__(
        self,
        protocol: StreamProtocol,
        settings: Settings,
        jobs: JobRunner,
        player: Player,
        feed: Feed,
        messages: Messages,
    ) -> None:
        self.protocol, self.address = protocol, settings.addresses[protocol.name]
        self.mirror = settings.stream_mirrors.get(protocol.name, Value(False))
        self._settings, self._player, self._feed, self._messages = settings, player, feed, messages
        self.sending = Value(False)
        self._output: StreamOutput | None = None
        self._job = CancellableJob(jobs)
        player.pipeline.connect(self._open_output)
        player.output_failed.connect(lambda output: self.stop() if output is self._output else None)
        connect_all(self._configure, feed.centre, self.mirror, settings.vmc_shapes, settings.vmc_bones)
        resumed = settings.resumed[protocol.name]
        if settings.resume_streams.value and resumed.value:
            self.start(self.address.value)
        connect_all(
            lambda: resumed.set(settings.resume_streams.value and self.sending.value),
            settings.resume_streams,
            self.sending,
        )

    def start_if_in(self, requests: Iterable[StreamRequest]) -> None:
        """The command line's options, which replace the remembered ones."""
        for request in requests:
            if request.protocol == self.protocol:
                self.mirror.set(request.mirror)
                if request.vmc_shapes:
                    self._settings.vmc_shapes.set(request.vmc_shapes.value)
                if request.vmc_bones is not None:
                    self._settings.vmc_bones.set(request.vmc_bones)
                self.start(request.address)

    def start(self, address: str) -> None:
        self.stop()
        self.address.set(address)
        self.sending.set(True)
        self._open_output()

    def stop(self) -> None:
        if self._output and (pipeline := self._player.pipeline.value):
            pipeline.remove_output(self._output)
        self.sending.set(False)
        self._output = None
        self._job.cancel()

    def _open_output(self) -> None:
        """Each pipeline closes its outputs, so each gets a new one. Looking up a host can block."""
        self._output, self._job, address = None, self._job.replace(), self.address.value
        if self.sending.value:
            self._job.run(
                "stream",
                lambda: self.protocol.open(address),
                self._add,
                self._fail,
                lambda late: late.close(),
            )

    def _add(self, output: StreamOutput) -> None:
        if pipeline := self._player.pipeline.value:
            self._output = output
            self._configure()
            pipeline.add_output(output)
        else:
            output.close()

    def _fail(self, message: str) -> None:
        self.stop()
        self._messages.error(message)

    def _configure(self) -> None:
        if self._output:
            self._output.centre = self._feed.centre.value
            shapes, bones = VmcShapes(self._settings.vmc_shapes.value), self._settings.vmc_bones.value
            request = StreamRequest(self.protocol, self.address.value, self.mirror.value, shapes, bones)
            request.configure(self._output)
