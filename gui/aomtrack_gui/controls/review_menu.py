"""The Review menu: jumping to what is worth a look, and correcting who is who."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QInputDialog, QMenu, QMessageBox, QWidget

from aomtrack.errors import AomtrackError
from aomtrack_gui.controls.commands import Commands
from aomtrack_gui.controls.widgets import add_entry
from aomtrack_gui.session.messages import listed
from aomtrack_gui.session.review.course import Event
from aomtrack_gui.session.session import Session
from aomtrack_gui.session.value import connect_all

_EVENT_KEYS = {Event.GAP: "G", Event.DOUBTFUL: "D", Event.BLINK: "E"}


class ReviewMenu(QMenu):
    def __init__(self, window: QWidget, session: Session, commands: Commands) -> None:
        super().__init__("&Review", window)
        self._window, self._session = window, session
        review, editor, add = session.review, session.editor, partial(commands.add, while_presenting=False)
        self._for_a_person: dict[str, tuple[str, Callable[[int], object]]] = {
            "Name this person…": ("F2", self._ask_for_name),
            "Merge into another person…": ("Ctrl+J", self._ask_whom_to_merge_into),
            "Split at this frame": ("Ctrl+T", editor.split),
            "Delete this person": ("Del", editor.delete),
            "Make this person primary in exports": ("Ctrl+P", editor.choose_subject),
            "Move the points, and refit": ("Ctrl+M", session.point_editor.start),
            "Start or end a bad span here": ("Ctrl+B", editor.mark_bad),
        }
        whole = review.whole_plots
        self._looking = [
            add(f"{word} {event.value}", prefix + key, partial(review.jump, event, not prefix))
            for event, key in _EVENT_KEYS.items()
            for word, prefix in (("Next", ""), ("Previous", "Shift+"))
        ] + [add("Plot the whole file", "Ctrl+G", lambda: whole.set(not whole.value), shows=whole)]
        self._correcting: list[QAction] = [
            *(
                add(text, keys, partial(self._for_chosen, do))
                for text, (keys, do) in self._for_a_person.items()
            ),
            add("Undo", "Ctrl+Z", editor.undo),
            add("Redo", "Ctrl+Shift+Z Ctrl+Y", editor.redo),
        ]
        self._accept = add("Refit from the moved points", "Return Enter", session.point_editor.accept)
        self._cancel = add("Cancel the moved points or the span", "Esc", self._cancel_edit)
        for action in self._correcting:
            action.setAutoRepeat(False)  # A held key would delete one person after another.
        sources = session.sources
        self._listing = [
            add(
                "Next video in the folder",
                "Ctrl+Down",
                lambda: sources.open_listed(sources.listed_number + 1),
            ),
            add("Previous video", "Ctrl+Up", lambda: sources.open_listed(sources.listed_number - 1)),
        ]
        for group in (self._looking, self._correcting, [self._accept, self._cancel], self._listing):
            self.addSeparator()
            self.addActions(group)
        connect_all(
            self._refresh,
            review.people,
            review.percent,
            sources.listed,
            session.point_editor.draft,
            editor.span_start,
        )

    def show_for(self, person: int, place: QPoint) -> None:
        menu = QMenu(self._window)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for text, (_, do) in self._for_a_person.items():
            add_entry(menu, text, partial(do, person)).setEnabled(bool(self._session.review.finished))
        menu.popup(place)

    def may_quit(self) -> bool:
        """If some corrections still cannot be saved, it asks, and closes the window itself on a yes."""
        review = self._session.review
        for saved in review.unsaved:
            with suppress(AomtrackError):
                saved.save()
        if not (unsaved := review.unsaved):
            return True

        def discard() -> None:
            for saved in unsaved:
                saved.discard_unsaved()
            self._session.jobs.later(0, self._window.close)

        self._session.presenting.set(False)
        box = QMessageBox(QMessageBox.Icon.Warning, "Corrections are not saved", "", parent=self._window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(
            f"The corrections to {listed([saved.recording for saved in unsaved])} cannot be saved in"
            f" {unsaved[0].path.parent}. An export would still have them. Quit, and lose them?"
        )
        box.setDefaultButton(box.addButton("Go back", QMessageBox.ButtonRole.RejectRole))
        if button := box.addButton("Quit and lose them", QMessageBox.ButtonRole.DestructiveRole):
            button.clicked.connect(discard)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.open()
        return False

    def _refresh(self) -> None:
        review, draft = self._session.review, self._session.point_editor.draft.value
        for actions, enabled in (
            ([self._accept], draft),
            ([self._cancel], draft or self._session.editor.span_start.value),
            (self._looking, review.people.value),
            (self._correcting, review.finished),
            (self._listing, self._session.sources.listed.value),
        ):
            for action in actions:
                action.setEnabled(bool(enabled))

    def _cancel_edit(self) -> None:
        self._session.point_editor.cancel()
        self._session.editor.span_start.set(None)

    def _for_chosen(self, do: Callable[[int], object]) -> None:
        editor = self._session.editor
        if (start := editor.span_start.value) and do == editor.mark_bad:  # Its other end may have no face.
            do(start.person)
        elif (person := editor.chosen) is None:
            self._session.messages.error("Choose a person first: click their face, or the name of their lane")
        else:
            do(person)

    def _ask_for_name(self, person: int) -> None:
        if people := self._session.review.finished:
            dialog = self._dialog("Name", f"The name of face {person}:")
            dialog.setTextValue(people.results.names.get(person, ""))
            dialog.textValueSelected.connect(partial(self._session.editor.name, person))
            dialog.open()

    def _ask_whom_to_merge_into(self, person: int) -> None:
        if (people := self._session.review.finished) is None:
            return
        others = {
            f"Face {each}  {people.results.names.get(each, '')}": each for each in people.never_with(person)
        }
        if not others:
            self._session.messages.error(
                f"Nobody else can be {people.label(person)}: all share a frame with them"
            )
            return
        dialog = self._dialog("Merge", f"Face {person} is the same person as:")
        dialog.setOption(QInputDialog.InputDialogOption.UseListViewForComboBoxItems)
        dialog.setComboBoxItems(others)
        dialog.setTextValue(next(iter(others)))
        dialog.textValueSelected.connect(lambda text: self._session.editor.merge(person, others[text]))
        dialog.open()

    def _dialog(self, title: str, question: str) -> QInputDialog:
        dialog = QInputDialog(self._window)
        dialog.setWindowTitle(title)
        dialog.setLabelText(question)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        return dialog
