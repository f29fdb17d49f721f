"""Every view, and which one is on show."""

from psygnal import Signal

from aomtrack_gui.session.session import Session
from aomtrack_gui.session.value import connect_all
from aomtrack_gui.views import avatar, compare, ensemble, inside, learn, shadow, shapes, step, track
from aomtrack_gui.views.view import View

VIEWS: tuple[type[View], ...] = (
    track.TrackView,
    shadow.ShadowView,
    inside.InsideView,
    shapes.ShapesView,
    step.StepView,
    ensemble.EnsembleView,
    avatar.AvatarView,
    compare.CompareView,
    learn.LearnView,
)
"""In the order of the talk, and of the menus."""


class Views:
    changed = Signal()
    """Another view is on show, or the one on show must be painted again."""

    def __init__(self, session: Session) -> None:
        self.all = {kind.name: kind(session) for kind in VIEWS}
        self.talk = [view for view in self.all.values() if view.in_talk]
        self.current = self.all[session.view.value]
        self._last_slide = 0
        for view in self.all.values():
            view.changed.connect(self.changed)
        session.view.bind(self._switch)
        connect_all(lambda: self.current.refresh(), session.setup.model, session.presenting)
        connect_all(
            lambda: self._prepare_next() if session.presenting.value else None,
            session.setup.model,
            session.presenting,
        )

    def cue_after(self, way: int) -> tuple[View, int] | None:
        """The talk's next cue, or with -1 its previous one. From a view outside it, where it was left."""
        view, slide = self.current, self._last_slide + way
        if not view.in_talk:
            return self.talk[self._last_slide], 0
        if 0 <= view.cue + way < len(view.lines):
            return view, view.cue + way
        if 0 <= slide < len(self.talk):
            return self.talk[slide], 0 if way > 0 else len(self.talk[slide].lines) - 1
        return None

    def advance(self, way: int) -> None:
        if coming := self.cue_after(way):
            coming[0].show(coming[1])
        self._prepare_next()

    def _prepare_next(self) -> None:
        if (coming := self.cue_after(1)) and coming[0] is not self.current:
            coming[0].prepare()

    def _switch(self, name: str) -> None:
        earlier, self.current = self.current, self.all[name]
        if earlier is not self.current:
            earlier.leave()
            earlier.cue = earlier.opening_cue
        if self.current.in_talk:
            self._last_slide = self.talk.index(self.current)
        self.current.enter()
        self.current.refresh()
