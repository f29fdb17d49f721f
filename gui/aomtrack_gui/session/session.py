"""The whole state of the app, and the commands that reach across its parts."""

from collections.abc import Collection
from dataclasses import replace

from aomtrack.config import TrackerConfig
from aomtrack.errors import AomtrackError
from aomtrack.outputs.streams import PROTOCOLS
from aomtrack.results.store import corrections_folder
from aomtrack.sources.base import Source
from aomtrack_gui.session.avatar import Avatar
from aomtrack_gui.session.calibrator import Calibrator
from aomtrack_gui.session.display_frame import DisplayFrame, View
from aomtrack_gui.session.export import Export
from aomtrack_gui.session.extras import Extras
from aomtrack_gui.session.feed import Feed
from aomtrack_gui.session.jobs import JobRunner, Scheduler, Throttle
from aomtrack_gui.session.keep_awake import KeepAwake
from aomtrack_gui.session.learning import PERSONAL_FITTER, Learning, Phase
from aomtrack_gui.session.messages import Messages, listed
from aomtrack_gui.session.notices import Notices
from aomtrack_gui.session.player import Player
from aomtrack_gui.session.recorder import Recorder
from aomtrack_gui.session.review.editor import Editor
from aomtrack_gui.session.review.point_editor import PointEditor
from aomtrack_gui.session.review.review import Review
from aomtrack_gui.session.settings import KEY_COLOURS, Settings
from aomtrack_gui.session.shadow import Cover
from aomtrack_gui.session.shape_modes import ShapeModes
from aomtrack_gui.session.sources import Sources
from aomtrack_gui.session.stepper import FitStepper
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
        self.stepper = FitStepper(jobs, setup, messages)
        self.shape_modes = ShapeModes(jobs)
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

        self.view = Value(View.AVATAR if settings.start_on_avatar.value else View.TRACK)
        self.point_editor = PointEditor(self.review, self.editor, player, feed, self.view, messages)
        self.presenting = Value(False)
        self.presenter_screen = Value(False)
        """Whether the window stays up on another display while presenting."""
        self.cover = Value(Cover.SHADOW)
        self.mirrored = Value(False)
        self._notices = Notices(jobs, player, setup)
        self.notice = self._notices.current
        self._keep_awake = KeepAwake(jobs, messages)
        self._resume_after_freeze = False
        self._sought = 0
        self._previewing = Throttle(jobs, PREVIEW_AFTER, self._show_preview)

        connect_all(
            lambda: self.mirrored.set(self._mirror.value),
            player.source,
            settings.mirror_live,
            settings.mirror_files,
        )
        connect_all(
            self._configure_processor,
            self.view,
            player.pipeline,
            setup.model,
            setup.compared_fitter,
            setup.options,
            self.presenting,
            self.cover,
            self.learning.result,
        )
        connect_all(self._update_fast_forward, player.pipeline, player.speed, player.paused)
        player.source.connect(self._report_skipped_files)
        player.location.connect(self._clear_picture)
        player.seeking.connect(self._expect_seek)
        player.output_failed.connect(lambda _, message: messages.error(message))
        self.learning.error.connect(lambda error: self.view.set(View.LEARN) if error else None)
        self.view.connect(self._update_freeze)
        connect_all(
            lambda: settings.start_on_avatar.set(self.avatar_is_alone), self.view, settings.avatar_alone
        )
        settings.start_on_avatar.connect(self._save_if_hidden)
        settings.picture.connect(self._save_if_hidden)
        connect_all(self._prepare_avatar, self.view, settings.head_mesh, setup.model)
        self.view.connect(self._stop_shape_modes)
        setup.model.connect(lambda model: self.shape_modes.set_model(model.shape))
        feed.pinned.connect(self._report_unpinning)
        feed.display_frame.connect(self._follow_frame)
        feed.unreadable.connect(lambda names: messages.error(f"Skipped, as unreadable: {listed(names)}"))
        self.shape_modes.following.connect(lambda: self._follow_frame(feed.display_frame.value))
        self.presenting.connect(self._keep_awake.hold)
        # Stage mode has no sliders.
        self.presenting.connect(lambda on: self.shape_modes.following.set(True) if on else None)

    def start(self, source: str | None) -> None:
        if source is None:
            self.sources.open_usual_camera()
        else:
            self.sources.open(source)
        self.setup.prepare()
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
    def frozen(self) -> bool:
        return self.view.value == View.STEP

    @property
    def avatar_is_alone(self) -> bool:
        """Then nothing else is painted, since another program captures the picture."""
        return self.view.value == View.AVATAR and self.settings.avatar_alone.value

    def cycle_view(self, pages: int) -> None:
        views = list(View)
        self.view.set(views[(views.index(self.view.value) + pages) % len(views)])

    def toggle_freeze(self) -> None:
        self.view.set(View.TRACK if self.frozen else View.STEP)

    def toggle_play(self) -> None:
        if self.frozen:
            self.stepper.set_playing(not self.stepper.playing.value)
        else:
            self.player.set_paused(not self.player.paused.value)

    def step(self, steps: int) -> None:
        """By steps of the fit in a frozen frame, and otherwise by frames."""
        if self.frozen:
            self.stepper.step(steps)
            return
        if self.feed.processor:
            self.feed.processor.expect_step(steps)
        self.player.step(steps)

    def skip(self, seconds: float) -> None:
        if (shown := self.feed.display_frame.value) and (source := self.player.source.value):
            self.player.seek(shown.result.frame.index + round(seconds * source.frame_rate))

    def knock(self) -> None:
        self.view.set(View.STEP)
        self.stepper.knock()

    def toggle_shape_modes(self) -> None:
        self.view.set(View.SHAPES)
        self.shape_modes.set_playing(self.shape_modes.playing.value is None)

    def next_cover(self) -> None:
        """The first press shows the view."""
        if self.view.value == View.SHADOW:
            self.cover.set(Cover.PATCH if self.cover.value == Cover.SHADOW else Cover.SHADOW)
        self.view.set(View.SHADOW)

    def toggle_avatar_alone(self) -> None:
        alone = self.settings.avatar_alone
        alone.set(not (alone.value and self.view.value == View.AVATAR))
        self.view.set(View.AVATAR)

    def next_key_colour(self) -> None:
        names, chosen = list(KEY_COLOURS), self.settings.key_colour
        chosen.set(names[(names.index(chosen.value) + 1) % len(names)])

    def toggle_learning(self) -> None:
        self.view.set(View.LEARN)
        if self.learning.phase.value == Phase.COLLECTING:
            self.learning.finish()
        else:
            self.learning.start()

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
            self.messages.error("There is no face to pin")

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
            self.messages.info("Unpinned" if reviewing else "Unpinned: the nearest face is primary")

    def _prepare_avatar(self) -> None:
        if self.setup.model.value and (self.view.value == View.AVATAR or self.settings.head_mesh.value):
            self.avatar.prepare()

    def _stop_shape_modes(self) -> None:
        if self.shape_modes.playing.value is not None:
            self.shape_modes.set_playing(False)

    def _expect_seek(self, index: int) -> None:
        if self.feed.processor:
            self._sought = max(min(index, self.player.frame_count - 1), 0)
            self.feed.processor.expect_seek()
            self._previewing.request()

    def _show_preview(self) -> None:
        processor = self.feed.processor if self.view.value == View.TRACK else None
        if processor and (shown := processor.preview(self._sought)):
            self.feed.display_frame.set(shown)

    def _clear_picture(self) -> None:
        self._resume_after_freeze = False
        if self.frozen:
            self.view.set(View.TRACK)
        self.feed.clear()

    def _configure_processor(self) -> None:
        model, result = self.setup.model.value, self.learning.result.value
        if self.feed.processor is None or model is None:
            return
        comparisons = []
        if self.view.value == View.COMPARE:
            comparisons = [replace(self.setup.config, fitter=self.setup.compared_fitter.value)]
        elif self.view.value == View.LEARN and result:
            models = self.setup.generic.value, result.model
            unsmoothed = replace(self.setup.config, fitter=PERSONAL_FITTER, smoothing=0)
            comparisons = [replace(unsmoothed, model=each) for each in models]
        view = self.view.value
        extras = Extras(
            model,
            inside=view == View.INSIDE,
            curve=view == View.TRACK and self.presenting.value,
            cover=self.cover.value if view == View.SHADOW else None,
        )
        self.feed.processor.configure(extras, comparisons)

    def _update_fast_forward(self) -> None:
        if processor := self.feed.processor:
            was_fast_forward = processor.fast_forward
            processor.fast_forward = (
                not (self.player.live or self.player.paused.value) and self.player.speed.value > 1
            )
            if was_fast_forward:
                processor.catch_up()

    def _update_freeze(self, view: View) -> None:
        """A file pauses. A camera goes on behind the frozen frame, and so do its recording and streams."""
        if view == View.STEP and not self.player.live:
            self._resume_after_freeze = not self.player.paused.value
            self.player.set_paused(True)
        elif self._resume_after_freeze:
            self._resume_after_freeze = False
            self.player.set_paused(False)
        self.stepper.freeze(self.feed.display_frame.value if view == View.STEP else None)
        self._follow_frame(self.feed.display_frame.value)

    def _follow_frame(self, shown: DisplayFrame | None) -> None:
        if shown is None:
            return
        if self.frozen:
            self.feed.metrics.record_frozen(shown)
            frozen = self.stepper.display_frame
            moved = frozen and not self.player.live and frozen.result.frame is not shown.result.frame
            repinned = frozen and shown.pinned not in (None, frozen.pinned)
            if frozen is None or frozen.face is None or moved or repinned:
                self.stepper.freeze(shown)
        elif self.view.value == View.SHAPES and shown.face and (model := self.setup.model.value):
            self.shape_modes.follow(shown.face, model.shape)
