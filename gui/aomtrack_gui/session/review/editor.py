"""Makes and undoes corrections, and saves each at once."""

from collections.abc import Callable
from typing import NamedTuple

from aomtrack.errors import AomtrackError
from aomtrack.landmarks import Points
from aomtrack.results.corrections import Correction, Kind, checked_name
from aomtrack.results.footprints import Footprint
from aomtrack.results.people import People
from aomtrack.results.store import Corrections
from aomtrack_gui.session.feed import Feed
from aomtrack_gui.session.messages import Messages
from aomtrack_gui.session.review.review import Review
from aomtrack_gui.session.value import Value


class SpanStart(NamedTuple):
    person: int
    frame: int


class Editor:
    def __init__(self, review: Review, feed: Feed, messages: Messages) -> None:
        self._review, self._feed, self._messages = review, feed, messages
        self.span_start: Value[SpanStart | None] = Value(None)
        """One end of a bad span, while the user goes to the other."""
        review.people.connect(lambda: self.span_start.set(None))

    @property
    def chosen(self) -> int | None:
        """Whom the keys act on: the pinned person, or else the primary face."""
        shown = self._feed.display_frame.value
        return shown.face.id if shown and shown.face else self._feed.pinned.value

    def name(self, person: int, typed: str) -> None:
        def correction(people: People) -> tuple[Correction, str]:
            name = checked_name(typed)
            done = f"Face {person} is {name}" if name else f"Face {person} has no name"
            return Correction(Kind.NAME, people.footprint_of(person), name=name), done

        self._make(correction)

    def merge(self, person: int, into: int) -> None:
        self._make(
            lambda people: (
                Correction(Kind.MERGE, people.footprint_of(person), people.footprint_of(into)),
                f"Merged {people.label(person)} into {people.label(into)}",
            )
        )

    def split(self, person: int) -> None:
        def correction(people: People) -> tuple[Correction, str]:
            later = people.footprint_of(person, self._frame)
            if people.footprint_of(person).first == later.first:
                raise AomtrackError(f"{people.label(person)} is not seen before this frame")
            return Correction(
                Kind.SPLIT, later
            ), f"{people.label(person)} is someone else from frame {later.first + 1} on"

        self._make(correction)

    def delete(self, person: int) -> None:
        self._make(
            lambda people: (
                Correction(Kind.DELETE, people.footprint_of(person)),
                f"Deleted {people.label(person)}",
            )
        )

    def choose_subject(self, person: int) -> None:
        self._make(
            lambda people: (
                Correction(Kind.SUBJECT, people.footprint_of(person)),
                f"{people.label(person)} is primary in exports",
            )
        )

    def mark_bad(self, person: int) -> None:
        """The first call marks one end of the span, and the second the other."""
        if (start := self.span_start.value) is None:
            self.span_start.set(SpanStart(person, self._frame))
            return
        self.span_start.set(None)
        first, last = sorted((start.frame, self._frame))
        self._make(
            lambda people: (
                Correction(Kind.BAD, people.footprint_of(start.person, first, last)),
                f"Frames {first + 1} to {last + 1} no longer have {people.label(start.person)}",
            )
        )

    def refit(self, person: int, frame: int, points: Points) -> None:
        """Fitting reads the video, so it is first done in the background. The tracks remember it."""
        people, tracks, saved = self._review.finished, self._review.tracks, self._review.saved
        if not (people and tracks and saved):
            return
        onwards = Footprint(people.footprint_of(person, frame).runs[:1])
        correction = Correction(Kind.REFIT, onwards, points=tuple(map(tuple, points.round(2).tolist())))
        made, done = [*saved.made, correction], f"Refitted {people.label(person)} from frame {frame + 1} on"
        self._messages.info("Refitting…")
        self._review.job.run(
            "refit",
            lambda: tracks.corrected(made),
            lambda _: self._make(lambda _: (correction, done)),
            self._messages.error,
        )

    def undo(self) -> None:
        def change(people: People, saved: Corrections) -> str:
            undone = saved.undo()
            is_held = any(each["id"] == undone.id for each in people.tracks.corrections)
            return f"Undone: {undone}" + ". This results file still holds it: open the video itself" * is_held

        self._change(change)

    def redo(self) -> None:
        self._change(lambda _, saved: f"Redone: {saved.redo()}")

    def take_up_others(self) -> None:
        """Show the corrections that another window has made or undone meanwhile."""
        tracks, saved = self._review.tracks, self._review.saved
        if not (self._review.finished and tracks and saved):
            return
        before = saved.made
        try:
            saved.load()
            if saved.made != before:
                self._review.people.set(tracks.corrected(saved.made))
                self._messages.info("The corrections were changed in another window")
        except AomtrackError as error:
            self._messages.error(str(error))

    @property
    def _frame(self) -> int:
        shown = self._feed.display_frame.value
        return shown.result.frame.index if shown else 0

    def _make(self, correction_for: Callable[[People], tuple[Correction, str]]) -> None:
        """It is made from the people on show, whatever another window has done to them since."""

        def add(people: People, saved: Corrections) -> str:
            assert self._review.tracks
            correction, done = correction_for(people)
            if refusal := self._review.tracks.corrected([*saved.made, correction]).refused.get(correction):
                raise AomtrackError(f"That cannot be done: {refusal}")
            saved.add(correction)
            return done

        self._change(add)

    def _change(self, change: Callable[[People, Corrections], str]) -> None:
        people, tracks, saved = self._review.finished, self._review.tracks, self._review.saved
        if not (people and tracks and saved):
            return
        try:
            saved.load()
            self._messages.info(change(people, saved))
        except AomtrackError as error:
            self._messages.error(str(error))
            return
        try:
            saved.save()
        except AomtrackError as error:
            self._messages.error(f"The correction is made, but not saved: {error}")
        self._review.people.set(tracks.corrected(saved.made))
