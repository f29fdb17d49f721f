"""The whole state of the app, and the commands that reach across its parts."""

from typing import Any

from aomtrack.outputs.streams import OpentrackOutput, OscOutput
from aomtrack_gui.session.export import Export
from aomtrack_gui.session.feed import Feed
from aomtrack_gui.session.fitting import Fitting
from aomtrack_gui.session.jobs import Jobs, Scheduler
from aomtrack_gui.session.learning import PERSONAL_FITTER, Learning, Phase
from aomtrack_gui.session.messages import Messages
from aomtrack_gui.session.modes import Modes
from aomtrack_gui.session.notices import Notices
from aomtrack_gui.session.observable import Value, on_any
from aomtrack_gui.session.player import Player
from aomtrack_gui.session.probe import Probe
from aomtrack_gui.session.recorder import Recorder
from aomtrack_gui.session.settings import Settings
from aomtrack_gui.session.shot import Shot, View
from aomtrack_gui.session.sources import Sources
from aomtrack_gui.session.streams import Stream
from aomtrack_gui.session.wakefulness import Wakefulness

QUIT_PATIENCE = 0.7
WRITING_PATIENCE = 30.0
"""Seconds that quitting waits for threads: briefly, unless one has a file to finish."""


class Session:
    def __init__(self, scheduler: Scheduler, settings: Settings, tracker_options: dict[str, Any]) -> None:
        self.settings = settings
        jobs = self.jobs = Jobs(scheduler)
        messages = self.messages = Messages(jobs)
        feed = self.feed = Feed(jobs)
        player = self.player = Player(jobs, settings, feed.attach)
        self.sources = Sources(jobs, settings, player, messages)
        fitting = self.fitting = Fitting(jobs, player, messages, tracker_options)
        self.probe = Probe(jobs, fitting, messages)
        self.modes = Modes()
        self.learning = Learning(jobs, player, fitting, messages)
        self.recorder = Recorder(jobs, settings, player, messages)
        self.export = Export(jobs, player, fitting, messages)
        self.osc = Stream("OSC", OscOutput, settings.osc_address, jobs, player, feed, messages)
        self.opentrack = Stream(
            "opentrack", OpentrackOutput, settings.opentrack_address, jobs, player, feed, messages
        )

        self.view = Value(View.TRACK)
        self.on_stage = Value(False)
        self.mirrored = Value(False)
        self.notice = Notices(jobs, player, fitting).current
        self._resume_after_freeze = False

        on_any(
            lambda: self.mirrored.set(self._mirror.value),
            player.source,
            settings.mirror_live,
            settings.mirror_files,
        )
        on_any(
            self._brief_analyst,
            self.view,
            player.pipeline,
            fitting.model,
            fitting.rival,
            self.learning.lesson,
        )
        on_any(self._pace_analyst, player.pipeline, player.speed, player.paused)
        player.location.subscribe(lambda _: self._clear_picture())
        player.output_faults.subscribe(lambda fault: messages.complain(fault[1]))
        self.learning.fault.when(bool, lambda: self.view.set(View.LEARN))
        self.view.subscribe(self._freeze_or_thaw)
        feed.shot.subscribe(self._take)
        self.modes.following.subscribe(lambda _: self._take(feed.shot.value))
        self.on_stage.subscribe(Wakefulness(jobs, messages).hold)
        self.on_stage.when(bool, lambda: self.modes.following.set(True))  # The stage has no sliders.

    def start(self, source: str | None) -> None:
        if source is None:
            self.sources.open_usual_camera()
        else:
            self.sources.open(source)
        self.fitting.prepare()

    def close(self) -> None:
        """Raises OSError if the settings cannot be saved, but only after all else is done."""
        writing = self.recorder.writing or self.export.path.value is not None
        self.on_stage.set(False)
        self.export.cancel()
        self.player.stop()
        self.jobs.close(WRITING_PATIENCE if writing else QUIT_PATIENCE)
        self.settings.save()

    @property
    def frozen(self) -> bool:
        return self.view.value == View.STEP

    def turn_page(self, pages: int) -> None:
        views = list(View)
        self.view.set(views[(views.index(self.view.value) + pages) % len(views)])

    def toggle_freeze(self) -> None:
        self.view.set(View.TRACK if self.frozen else View.STEP)

    def toggle_play(self) -> None:
        if self.frozen:
            self.probe.set_playing(not self.probe.playing.value)
        else:
            self.player.set_paused(not self.player.paused.value)

    def step(self, steps: int) -> None:
        """By iterations in a frozen frame, and otherwise by frames."""
        (self.probe if self.frozen else self.player).step(steps)

    def skip(self, seconds: float) -> None:
        if (shot := self.feed.shot.value) and (source := self.player.source.value):
            self.player.seek(shot.result.frame.index + round(seconds * source.frame_rate))

    def knock(self) -> None:
        self.view.set(View.STEP)
        self.probe.knock()

    def toggle_learning(self) -> None:
        self.view.set(View.LEARN)
        if self.learning.phase.value == Phase.GATHERING:
            self.learning.finish()
        else:
            self.learning.start()

    def set_mirrored(self, mirrored: bool) -> None:
        self._mirror.set(mirrored)

    def choose_primary(self, face_id: int) -> None:
        if self.feed.analyst:
            self.feed.analyst.choose_primary(face_id)

    def search_afresh(self) -> None:
        if self.feed.analyst:
            self.feed.analyst.search_afresh()

    def centre_pose(self) -> None:
        if (shot := self.feed.shot.value) and shot.face:
            self.feed.centre.set(shot.face.pose)
            self.messages.say("This pose is now the centre")
        else:
            self.messages.complain("There is no face to take the centre from")

    @property
    def _mirror(self) -> Value[bool]:
        return self.settings.mirror_live if self.player.live else self.settings.mirror_files

    def _clear_picture(self) -> None:
        self._resume_after_freeze = False
        if self.frozen:
            self.view.set(View.TRACK)
        self.feed.clear()

    def _brief_analyst(self) -> None:
        model, lesson = self.fitting.model.value, self.learning.lesson.value
        if self.feed.analyst is None or model is None:
            return
        rivals = []
        if self.view.value == View.COMPARE:
            rivals = [self.fitting.recipe(fitter=self.fitting.rival.value)]
        elif self.view.value == View.LEARN and lesson:
            models = self.fitting.generic.value, lesson.model
            bare = {"fitter": PERSONAL_FITTER, "smoothing": 0, "max_faces": 1}
            rivals = [self.fitting.recipe(model=each, **bare) for each in models]
        self.feed.analyst.ask_for(model if self.view.value == View.INSIDE else None, rivals)

    def _pace_analyst(self) -> None:
        if analyst := self.feed.analyst:
            was_hurried = analyst.hurried
            analyst.hurried = (
                not (self.player.live or self.player.paused.value) and self.player.speed.value > 1
            )
            if was_hurried:
                analyst.catch_up()

    def _freeze_or_thaw(self, view: View) -> None:
        """A file pauses. A camera goes on behind the frozen frame, and so do its recording and streams."""
        if view == View.STEP and not self.player.live:
            self._resume_after_freeze = not self.player.paused.value
            self.player.set_paused(True)
        elif self._resume_after_freeze:
            self._resume_after_freeze = False
            self.player.set_paused(False)
        self.probe.freeze(self.feed.shot.value if view == View.STEP else None)
        self._take(self.feed.shot.value)

    def _take(self, shot: Shot | None) -> None:
        if shot is None:
            return
        if self.frozen:
            self.feed.meters.note_unwanted(shot)
            held = self.probe.shot
            moved = held and not self.player.live and held.result.frame is not shot.result.frame
            if held is None or held.face is None or moved:
                self.probe.freeze(shot)
        elif self.view.value == View.SHAPES and shot.face and (model := self.fitting.model.value):
            self.modes.follow(shot.face, model.shape)
