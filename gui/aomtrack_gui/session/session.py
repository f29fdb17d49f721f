"""The whole state of the app, and the commands that reach across its parts."""

from collections.abc import Collection

from aomtrack.config import TrackerConfig
from aomtrack.errors import AomtrackError
from aomtrack.outputs.streams import PROTOCOLS
from aomtrack.results.store import corrections_folder
from aomtrack.sources.base import Source
from aomtrack_gui.session.avatar import Avatar
from aomtrack_gui.session.calibrator import Calibrator
from aomtrack_gui.session.display_frame import TRACK, ViewWork
from aomtrack_gui.session.export import Export
from aomtrack_gui.session.feed import Feed
from aomtrack_gui.session.jobs import JobRunner, Scheduler, Throttle
from aomtrack_gui.session.keep_awake import KeepAwake
from aomtrack_gui.session.learning import Learning
from aomtrack_gui.session.messages import Messages, listed
from aomtrack_gui.session.notices import Notices
from aomtrack_gui.session.player import Player
from aomtrack_gui.session.recorder import Recorder
from aomtrack_gui.session.review.editor import Editor
from aomtrack_gui.session.review.point_editor import PointEditor
from aomtrack_gui.session.review.review import Review
from aomtrack_gui.session.settings import Settings
from aomtrack_gui.session.sources import Sources
from aomtrack_gui.session.streams import StreamSender
from aomtrack_gui.session.tracker_setup import TrackerSetup
from aomtrack_gui.session.value import Value, connect_all

QUIT_TIMEOUT = 0.7
WRITING_TIMEOUT = 30.0
"""Seconds that quitting waits for threads: briefly, unless one has a file to finish."""
SETTINGS_ERROR_SECONDS = 30.0
PREVIEW_AFTER = 0.06
"""Seconds. A quicker seek shows no preview, which would only flash."""


class Session:
    def __init__(
        self, scheduler: Scheduler, settings: Settings, config: TrackerConfig, given: Collection[str] = ()
    ) -> None:
        self.settings = settings
        jobs = self.jobs = JobRunner(scheduler)
        messages = self.messages = Messages(jobs)
        feed = self.feed = Feed(jobs)
        player = self.player = Player(jobs, settings, feed.attach)
        self.sources = Sources(jobs, settings, player, messages)
        setup = self.setup = TrackerSetup(jobs, player, messages, settings.tracker, config, given)
        self.calibrator = Calibrator(jobs, settings, player, feed, setup, messages)
        self.avatar = Avatar(jobs, messages)
        self.learning = Learning(jobs, player, setup, messages)
        self.recorder = Recorder(jobs, settings, player, setup, messages)
        self.review = Review(
            jobs, player, self.sources, setup, feed, messages, corrections_folder(settings.folder)
        )
        self.editor = Editor(self.review, feed, messages)
        self.export = Export(jobs, player, self.sources, setup, self.calibrator, self.review, messages)
        self.streams = [
            StreamSender(protocol, settings, jobs, player, feed, messages) for protocol in PROTOCOLS
        ]

        self.view = Value(TRACK)
        """The name of the one on show."""
        self.view_work = Value(ViewWork())
        self.seen = Value(True)
        """Whether any of the app's windows is on a screen, and not minimised or covered."""
        self.point_editor = PointEditor(self.review, self.editor, player, feed, self.view, messages)
        self.presenting = Value(False)
        self.presenter_screen = Value(False)
        """Whether the window stays up on another display while presenting."""
        self.mirrored = Value(False)
        self._notices = Notices(jobs, player, setup)
        self.notice = self._notices.current
        self._keep_awake = KeepAwake(jobs, messages)
        self._sought = 0
        self._previewing = Throttle(jobs, PREVIEW_AFTER, self._show_preview)

        connect_all(
            lambda: self.mirrored.set(self._mirror.value),
            player.source,
            settings.mirror_live,
            settings.mirror_files,
        )
        connect_all(self._configure_processor, player.pipeline, self.view_work)
        connect_all(self._update_skipping, self.seen, player.pipeline, player.speed, player.paused)
        player.source.connect(self._report_skipped_files)
        player.location.connect(feed.clear)
        player.seeking.connect(self._expect_seek)
        player.output_failed.connect(lambda _, message: messages.error(message))
        settings.start_on_avatar.connect(self._save_if_hidden)
        settings.picture.connect(self._save_if_hidden)
        connect_all(self._prepare_head_mesh, settings.head_mesh, setup.model)
        feed.pinned.connect(self._report_unpinning)
        feed.unreadable.connect(lambda names: messages.error(f"Skipped, as unreadable: {listed(names)}"))
        self.presenting.connect(self._keep_awake.hold)
        self.presenting.connect(player.set_in_talk)

    def start(self, source: str | None) -> None:
        if source is None:
            self.sources.open_usual_camera()
        else:
            self.sources.open(source)
        self.setup.prepare()
        if resumed := [
            each.protocol.label for each in self.streams if self.settings.resumed[each.protocol.name].value
        ]:
            self.messages.info(f"Sending {listed(resumed)}. See Output > Resume streams at start.")
        if remembered := self.setup.remembered_in_use:
            self.messages.info(f"As you last set: {listed(remembered)}. See Tracker > Settings.")
        if self.settings.load_error:
            self.messages.error(self.settings.load_error, SETTINGS_ERROR_SECONDS)

    def close(self) -> None:
        """Raises AomtrackError if the settings cannot be saved, but only after all else is done."""
        writing = self.recorder.writing or self.export.path.value is not None
        self.presenting.set(False)
        self.export.cancel()
        self.review.cancel()
        self.player.stop()
        self.jobs.close(WRITING_TIMEOUT if writing else QUIT_TIMEOUT)
        self.settings.save()

    @property
    def tracking(self) -> bool:
        return self.player.pipeline.value is not None and self.setup.model.value is not None

    def toggle_play(self) -> None:
        self.player.set_paused(not self.player.paused.value)

    def step(self, steps: int) -> None:
        if self.feed.processor:
            self.feed.processor.expect_step(steps)
        self.player.step(steps)

    def skip(self, seconds: float) -> None:
        if (shown := self.feed.display_frame.value) and (source := self.player.source.value):
            self.player.seek(shown.result.frame.index + round(seconds * source.frame_rate))

    def set_mirrored(self, mirrored: bool) -> None:
        self._mirror.set(mirrored)

    def toggle_pin(self, face_id: int) -> None:
        if self.feed.processor:
            self.feed.processor.toggle_pin(face_id)

    def pin_next(self) -> None:
        shown = self.feed.display_frame.value
        if self.feed.processor and shown and shown.result.faces:
            self.feed.processor.pin_next()
        else:
            self.messages.error("There is no face to make primary")

    def unpin(self) -> None:
        if self.feed.processor:
            self.feed.processor.unpin()

    def reset_tracker(self) -> None:
        if self.feed.processor:
            self.feed.processor.reset_tracker()

    @property
    def _mirror(self) -> Value[bool]:
        return self.settings.mirror_live if self.player.live else self.settings.mirror_files

    def _save_if_hidden(self) -> None:
        """At once, so that not even a crash reveals the picture at the next start."""
        if self.settings.start_on_avatar.value or not self.settings.picture.value:
            try:
                self.settings.save()
            except AomtrackError as error:
                self.messages.error(f"The next start may show the picture: {error}")

    def _report_skipped_files(self, source: Source | None) -> None:
        if source and source.skipped:
            names = [f"{each.path.name} ({each.reason})" for each in source.skipped]
            self.messages.info(f"Not opened: {listed(names)}")

    def _report_unpinning(self, pinned: int | None) -> None:
        """A seek or a reset also ends a pin, which the user may not expect."""
        reviewing, shown = self.review.people.value, self.feed.display_frame.value
        if reviewing and self.messages.current.value:  # It tells of the correction that ended the pin.
            return
        if pinned is None and shown and not shown.result.still:
            self.messages.info("The primary face is chosen automatically again")

    def _prepare_head_mesh(self) -> None:
        if self.setup.model.value and self.settings.head_mesh.value:
            self.avatar.prepare()

    def _expect_seek(self, index: int) -> None:
        if self.feed.processor:
            self._sought = max(min(index, self.player.frame_count - 1), 0)
            self.feed.processor.expect_seek()
            self._previewing.request()

    def _show_preview(self) -> None:
        processor = self.feed.processor if self.view.value == TRACK else None
        if processor and (shown := processor.preview(self._sought)):
            self.feed.display_frame.set(shown)

    def _configure_processor(self) -> None:
        if self.feed.processor:
            self.feed.processor.configure(self.view_work.value)

    def _update_skipping(self) -> None:
        if processor := self.feed.processor:
            was_skipping = processor.fast_forward or not processor.seen
            processor.seen = self.seen.value
            processor.fast_forward = (
                not (self.player.live or self.player.paused.value) and self.player.speed.value > 1
            )
            if was_skipping:
                processor.catch_up()
