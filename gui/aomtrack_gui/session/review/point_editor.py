"""One face's points in one frame, while the user drags them to where they belong."""

from dataclasses import dataclass, replace

import numpy as np

from aomtrack.landmarks import Points, radius
from aomtrack_gui.session.display_frame import TRACK
from aomtrack_gui.session.feed import Feed
from aomtrack_gui.session.messages import Messages
from aomtrack_gui.session.player import Player
from aomtrack_gui.session.review.editor import Editor
from aomtrack_gui.session.review.review import Review
from aomtrack_gui.session.value import Value

_REACH = 0.1
"""In radii: a press this near to a point takes it, and any other takes the whole face."""


@dataclass(frozen=True, eq=False)
class Draft:
    person: int
    frame: int
    original: Points
    points: Points


class PointEditor:
    def __init__(
        self,
        review: Review,
        editor: Editor,
        player: Player,
        feed: Feed,
        view: Value[str],
        messages: Messages,
    ) -> None:
        self._review, self._editor, self._player, self._feed = review, editor, player, feed
        self._view, self._messages = view, messages
        self.draft: Value[Draft | None] = Value(None)
        self._held: int | slice = slice(None)
        review.people.connect(self.cancel)
        view.connect(self.cancel)
        player.paused.connect(lambda paused: None if paused else self.cancel())
        feed.display_frame.connect(self._cancel_on_another_frame)

    def start(self, person: int) -> None:
        shown = self._feed.display_frame.value
        face = next((face for face in shown.result.faces if face.id == person), None) if shown else None
        if not self._player.paused.value:
            self._messages.error("First pause on the frame whose points are wrong")
        elif shown is None or face is None:
            self._messages.error(f"{self._review.label(person)} is not in this frame")
        else:
            self._view.set(TRACK)
            self.draft.set(Draft(person, shown.result.frame.index, face.points, face.points))

    def grab(self, place: Points) -> None:
        if draft := self.draft.value:
            distances = np.linalg.norm(draft.points - place, axis=1)
            self._held = (
                int(distances.argmin()) if distances.min() < _REACH * radius(draft.points) else slice(None)
            )

    def drag(self, move: Points) -> None:
        if draft := self.draft.value:
            points = draft.points.copy()
            points[self._held] += move
            self.draft.set(replace(draft, points=points))

    def accept(self) -> None:
        if draft := self.draft.value:
            self.cancel()
            if not np.array_equal(draft.points, draft.original):
                self._editor.refit(draft.person, draft.frame, draft.points)

    def cancel(self) -> None:
        self.draft.set(None)

    def _cancel_on_another_frame(self) -> None:
        draft, shown = self.draft.value, self._feed.display_frame.value
        if draft and not (shown and shown.result.frame.index == draft.frame):
            self.cancel()
