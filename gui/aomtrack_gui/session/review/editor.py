"""Makes and undoes corrections, and saves each at once."""

from collections.abc import Callable

from aomtrack.errors import AomtrackError
from aomtrack_gui.session.feed import Feed
from aomtrack_gui.session.messages import Messages
from aomtrack_gui.session.review.people import MAX_NAME_LENGTH, Correction, Kind, People
from aomtrack_gui.session.review.review import Review
from aomtrack_gui.session.review.saved import SavedCorrections


class Editor:
    def __init__(self, review: Review, feed: Feed, messages: Messages) -> None:
        self._review, self._feed, self._messages = review, feed, messages

    @property
    def chosen(self) -> int | None:
        """Whom the keys act on: the pinned person, or else the primary face."""
        shown = self._feed.display_frame.value
        return shown.face.id if shown and shown.face else self._feed.pinned.value

    def name(self, person: int, name: str) -> None:
        name = " ".join(name.replace("\0", "").encode(errors="replace").decode().split())
        if len(name) > MAX_NAME_LENGTH:
            self._messages.error(f"A name can have up to {MAX_NAME_LENGTH} characters")
        else:
            done = f"Face {person} is {name}" if name else f"Face {person} has no name"
            self._make(lambda people: Correction(Kind.NAME, people.place_of(person), name=name), done)

    def merge(self, person: int, into: int) -> None:
        self._make(
            lambda people: Correction(Kind.MERGE, people.place_of(person), people.place_of(into)),
            f"Merged {self._review.label(person)} into {self._review.label(into)}",
        )

    def split(self, person: int) -> None:
        if shown := self._feed.display_frame.value:
            index = shown.result.frame.index
            self._make(
                lambda people: Correction(Kind.SPLIT, people.place_of(person, index)),
                f"{self._review.label(person)} is someone else from frame {index + 1} on",
            )

    def delete(self, person: int) -> None:
        done = f"Deleted {self._review.label(person)}"
        self._make(lambda people: Correction(Kind.DELETE, people.place_of(person)), done)

    def choose_subject(self, person: int) -> None:
        done = f"{self._review.label(person)} is the subject"
        self._make(lambda people: Correction(Kind.SUBJECT, people.place_of(person)), done)

    def undo(self) -> None:
        self._change(lambda _, saved: _move_last(saved.made, saved.undone, "undo", "Undone"))

    def redo(self) -> None:
        self._change(lambda _, saved: _move_last(saved.undone, saved.made, "redo", "Redone"))

    def _make(self, correction_for: Callable[[People], Correction], done: str) -> None:
        def add(people: People, saved: SavedCorrections) -> str:
            made = [*saved.made, correction_for(people)]
            if refusal := People(people.tracks, made, people.names).unmatched.get(len(saved.made)):
                raise AomtrackError(refusal)
            saved.made, saved.undone = made, []
            return done

        self._change(add)

    def _change(self, change: Callable[[People, SavedCorrections], str]) -> None:
        people, saved = self._review.finished, self._review.saved
        if people is None or saved is None:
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
        self._review.people.set(self._review.corrected(people.tracks))


def _move_last(source: list[Correction], target: list[Correction], verb: str, done: str) -> str:
    if not source:
        raise AomtrackError(f"There is nothing to {verb}")
    target.append(source.pop())
    return f"{done}: {target[-1].kind}"
